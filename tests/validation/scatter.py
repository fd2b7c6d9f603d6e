"""The scatter of ln Z over many seeds against its reported error, for GW151226 and a faint, light, unequal binary."""

import numpy as np

from gwaudit.analysis.priors.binary import Prior
from gwaudit.analysis.study.files import read_study
from tests.evidence.events import REFERENCE, SOURCE, at_snr, data_folder, point_of, simulated
from tests.stages.followup.studies import run
from tests.validation.common import finish, header, row, timed

SEEDS, FAINT_SEEDS = range(40), range(20)


def summary(runs):
    """Mean ln Z, its standard deviation, and the root mean square of the reported errors."""
    values, errors = np.array([(run.ln_evidence, run.ln_evidence_error) for run in runs]).T
    return values.mean(), values.std(ddof=1), np.sqrt(np.mean(errors**2))


def scatter(problem, point, seeds):
    runs = [timed(problem, point, seed)[0] for seed in seeds]
    assert not any(run.flags for run in runs)
    return summary(runs)


def honest(name, mean, spread, error):
    row(name, f"{mean:.3f}", f"{spread:.3f}", f"{error:.3f}", f"{spread / error:.2f}")
    return 1 / 1.5 < spread / error < 1.5


def main():
    study = read_study(data_folder().resolve().parent / "studies/gw151226.toml")
    found = list(map(summary, zip(*(run(study.followup, seed=seed)[1].evidence for seed in SEEDS), strict=True)))
    header("Evidence", "Mean ln Z", "Scatter", "Reported error", "Ratio")
    passed = [honest(f"GW151226 at {name}", *each) for name, each in zip("AB", found, strict=True)]
    passed += [abs(each[0] - reference) < 0.08 for each, reference in zip(found, REFERENCE, strict=True)]
    prior = Prior(chirp_mass=(5.0, 15.0), luminosity_distance=(20.0, 3000.0))
    source = at_snr(10, prior, SOURCE | {"chirp_mass": 7.0, "mass_ratio": 0.15}, duration=16.0)
    faint = scatter(simulated(prior, source, 1, duration=16.0), point_of(source), FAINT_SEEDS)
    finish(honest("SNR 10, chirp mass 7, q 0.15", *faint) and all(passed))


if __name__ == "__main__":
    main()
