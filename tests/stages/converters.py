"""Sound releases whose derived columns come from Bilby's and PESummary's own converters."""

from multiprocessing.pool import ThreadPool
from unittest.mock import patch

import numpy as np

ROWS = 60
PRECESSING = {
    **dict.fromkeys(("a_1", "a_2"), (0, 0.99)),
    **dict.fromkeys(("tilt_1", "tilt_2"), (0, np.pi)),
    **dict.fromkeys(("phi_12", "phi_jl"), (0, 2 * np.pi)),
}
ALIGNED = {"chi_1": (-0.5, 0.5), "chi_2": (-0.05, 0.05)}
EXTRINSIC = {"theta_jn": (0, np.pi), "psi": (0, np.pi), "phase": (0, 2 * np.pi), "ra": (1, 2), "dec": (-1, 0)}
EXTRINSIC |= {"geocent_time": (1.26e9 + 0.3, 1.26e9 + 0.4), "luminosity_distance": (300, 1500)}
BLACK_HOLES = {"chirp_mass": (25, 35), "mass_ratio": (0.3, 1), **EXTRINSIC}
NEUTRON_STARS = BLACK_HOLES | {"chirp_mass": (1.197, 1.198), "luminosity_distance": (20, 55), "mass_ratio": (0.7, 1)}
NEUTRON_STARS |= dict.fromkeys(("lambda_1", "lambda_2"), (0, 5000))
# A pair is a range to draw from, and a number is fixed.
RUNS = {
    "precessing": BLACK_HOLES | PRECESSING,
    "distant": BLACK_HOLES | PRECESSING | {"chirp_mass": (80, 140), "luminosity_distance": (2000, 16_000)},
    "aligned": BLACK_HOLES | ALIGNED,
    "aligned, one sign": BLACK_HOLES | {"chi_1": (0.2, 0.8), "chi_2": (-0.8, -0.1)},
    "aligned, single spin": BLACK_HOLES | ALIGNED | {"chi_2": 0},
    "single spin": BLACK_HOLES | PRECESSING | {"a_2": 0, "tilt_2": 0, "phi_12": 0},
    "zero spin with free angles": BLACK_HOLES | PRECESSING | {"a_1": 0},
    "no spin": BLACK_HOLES | dict.fromkeys(PRECESSING, 0),
    "one spin aligned": BLACK_HOLES | PRECESSING | {"tilt_2": 0},
    "neutron stars": NEUTRON_STARS | ALIGNED,
    "nearly equal neutron stars": NEUTRON_STARS | ALIGNED | {"mass_ratio": (1 - 1e-6, 1)},
    "counterpart": NEUTRON_STARS | PRECESSING | {"ra": 3.44616, "dec": -0.408084, "luminosity_distance": 40.7},
    "neutron star and black hole": NEUTRON_STARS | ALIGNED | {"chirp_mass": (3, 4), "mass_ratio": (0.1, 0.3)},
    "no tides": BLACK_HOLES | ALIGNED | {"lambda_1": 0, "lambda_2": 0},
    "equal masses": BLACK_HOLES | dict.fromkeys(PRECESSING, 0) | {"mass_ratio": 1},
    "fixed extrinsics": BLACK_HOLES | ALIGNED | {name: sum(ends) / 2 for name, ends in EXTRINSIC.items()},
    "fixed intrinsics": EXTRINSIC | {"chirp_mass": 30, "mass_ratio": 0.6} | dict.fromkeys(PRECESSING, 0.4),
    "masses alone": BLACK_HOLES | dict.fromkeys(PRECESSING, 0.4) | {n: sum(e) / 2 for n, e in EXTRINSIC.items()},
}
RUNS["neutron star and black hole"] |= {"lambda_1": 0, "luminosity_distance": (150, 450)}


def draw(run, seed=0, rows=ROWS):
    random = np.random.default_rng(seed)
    return {
        name: ends[0] + (ends[1] - ends[0]) * random.beta(3, 3, rows)
        if isinstance(ends, tuple)
        else np.full(rows, float(ends))
        for name, ends in run.items()
    }


def declared(run, label="A"):
    """The fixed parameters, as a metafile records their priors."""
    fixed = {name: value for name, value in run.items() if not isinstance(value, tuple)}
    return {f"{label}/priors/analytic/{name}": f"DeltaFunction(peak={value})" for name, value in fixed.items()}


def by_bilby(sampled):
    from bilby.gw import conversion
    from pandas import DataFrame

    convert = (
        conversion.generate_all_bns_parameters if "lambda_2" in sampled else conversion.generate_all_bbh_parameters
    )
    frame = convert(DataFrame(sampled | {"reference_frequency": 20.0})).select_dtypes("number")
    return {name: frame[name].to_numpy(float) for name in frame}


def by_pesummary(columns, **options):
    from pesummary.gw.conversions import convert, evolve

    settings = {"sampler": {}, "meta_data": {"f_ref": 20.0, "f_low": 20.0}}
    options["approximant"] = "IMRPhenomNSBH" if "lambda_2" in columns else "IMRPhenomXPHM"
    start = evolve._get_start_freq_from_approximant

    def of_numbers(name, *frequencies):
        """It takes float() of an array, which NumPy 2.4 refuses."""
        return start(name, *(np.asarray(each).item() for each in frequencies))

    # Its pool of one would import it all again.
    with (
        patch.object(evolve, "_get_start_freq_from_approximant", of_numbers),
        patch("multiprocessing.Pool", ThreadPool),
    ):
        converted = convert({name: each.copy() for name, each in columns.items()}, extra_kwargs=settings, **options)
    return {name: np.asarray(column, float) for name, column in converted.items()}


def by_catalogue_recipe(from_bilby, cosmology="Planck15_lal"):
    """GWTC-2.1 and GWTC-3: Bilby's columns, with the redshift and source masses made anew in another cosmology."""
    kept = {name: column for name, column in from_bilby.items() if name != "redshift" and "_source" not in name}
    return by_pesummary(kept, cosmology=cosmology)
