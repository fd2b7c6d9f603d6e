"""How a detector responds to a wave, and when the wave reaches it."""

from collections.abc import Iterable, Mapping

import lal
import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats

EXTRINSIC = ("luminosity_distance", "ra", "dec", "psi", "geocent_time")
EARTH_RADIUS = 0.0214  # light seconds
SIDEREAL_RATE = 7.292115855e-5  # radians per second
_RUN = 128


def sidereal_angle(gps_time: float) -> float:
    """Right ascension less terrestrial longitude."""
    return float(lal.GreenwichMeanSiderealTime(gps_time) % (2 * np.pi))


def delay(name: str, longitude: Floats, declination: Floats) -> Floats:
    """After the geocentre, in seconds."""
    x, y, z = -lal.cached_detector_by_prefix[name].location / lal.C_SI
    return np.asarray(
        np.hypot(x, y) * np.cos(declination) * np.cos(longitude - np.arctan2(y, x)) + z * np.sin(declination)
    )


def response(name: str, longitude: Floats, declination: Floats) -> Floats:
    """F+ and Fx at polarisation angle zero, and the delay after the geocentre in seconds, along a new last axis."""
    detector = lal.cached_detector_by_prefix[name]
    cos_lon, sin_lon, cos_dec, sin_dec = np.cos(longitude), np.sin(longitude), np.cos(declination), np.sin(declination)
    west = np.stack([sin_lon, -cos_lon, np.zeros_like(cos_lon)], axis=-1)
    north = np.stack([-sin_dec * cos_lon, -sin_dec * sin_lon, cos_dec], axis=-1)
    tensor = np.asarray(detector.response, dtype=np.float64)
    along_west, along_north = west @ tensor, north @ tensor
    plus = (along_west * west - along_north * north).sum(axis=-1)
    cross = 2 * (along_west * north).sum(axis=-1)
    return np.stack([plus, cross, delay(name, longitude, declination)], axis=-1)


def projections(names: Iterable[str], columns: Mapping[str, Floats], start: float) -> tuple[Floats, Floats]:
    """By detector and row of `EXTRINSIC`: (F+, Fx) over the distance, and the arrival in seconds after GPS `start`."""
    distance, ra, dec, psi, time = (columns[name] for name in EXTRINSIC)
    merger = time - start
    longitude = ra - sidereal_angle(start) - SIDEREAL_RATE * merger
    f_plus, f_cross, delays = np.array([response(name, longitude, dec) for name in names]).transpose(2, 0, 1)
    pattern = (f_plus + 1j * f_cross) * np.exp(-2j * psi) / distance
    return np.stack([pattern.real, pattern.imag], axis=-1), merger + delays


def time_shifts(frequencies: Floats, times: Floats) -> Complexes:
    """exp(-2 pi i f t) by time and frequency, as the products of a coarse and a fine run of the even frequencies."""
    turns = -2j * np.pi * times[:, None, None]
    products = np.exp(turns * frequencies[::_RUN, None]) * np.exp(turns * (frequencies[:_RUN] - frequencies[0]))
    return np.asarray(products.reshape(len(times), -1)[:, : len(frequencies)])
