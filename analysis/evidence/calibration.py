"""Calibration error as Bilby and LALInference model it: h (1 + dA) (2 + i dphi) / (2 - i dphi).

dA and dphi are not-a-knot cubic splines in ln f through their values at the nodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline

from gwaudit.analysis.arrays import Complexes, Floats

_KNOTS_PER_NODE = 10  # a curve is straight between knots, to a part in a thousand of its size
_CURVES, _ROWS_PER_DRAW = 256, 32


@dataclass(frozen=True, eq=False)
class Calibration:
    """One detector's nodes in Hz. `mean` and `sigma` are their Gaussian prior, by (dA, dphi) and node, if known."""

    nodes: Floats
    mean: Floats | None = None
    sigma: Floats | None = None

    @classmethod
    def from_envelope(cls, nodes: Floats, envelope: Floats, corrects_data: bool) -> Calibration:
        """The envelope's columns are frequency, then amplitude and phase at the median, -1 sigma and +1 sigma."""
        amplitude, phase = envelope[:, 1::2], envelope[:, 2::2]
        curves = np.array([1 / amplitude - 1, -phase] if corrects_data else [amplitude - 1, phase])
        at_nodes = CubicSpline(np.log(envelope[:, 0]), curves, axis=1)(np.log(nodes))
        return cls(nodes, at_nodes[..., 0], np.abs(at_nodes[..., 2] - at_nodes[..., 1]) / 2)

    def basis(self, frequencies: Floats) -> Floats:
        """By node and frequency: node values times this give the curve."""
        return np.ascontiguousarray(CubicSpline(np.log(self.nodes), np.eye(len(self.nodes)))(np.log(frequencies)).T)


def calibration_factor(values: Floats, basis: Floats) -> Complexes:
    """`values` are by (dA, dphi), any further axes and node; the result has frequency in place of node."""
    amplitude, phase = values @ basis
    scale = (1 + amplitude) / (4 + phase * phase)
    factor = np.empty(scale.shape, dtype=np.complex128)
    factor.real, factor.imag = scale * (4 - phase * phase), 4 * scale * phase
    return factor


class CalibrationDraws:
    """Inner products under curves drawn from each detector's prior. A few knots carry a smooth curve's sums."""

    def __init__(self, priors: Sequence[Calibration | None], frequencies: Floats, rng: np.random.Generator) -> None:
        count = _KNOTS_PER_NODE * max(len(prior.nodes) for prior in priors if prior)
        knots = np.geomspace(frequencies[0], frequencies[-1], count)
        places = np.clip(np.log(frequencies), *np.log(knots[[0, -1]]))
        spline = make_interp_spline(np.log(knots), np.zeros(count), k=1)
        self._to_knots = spline.design_matrix(places, spline.t, 1).T.tocsr()
        self._priors = [(prior, prior.basis(knots)) if prior else None for prior in priors]
        self._rng, self._uses = rng, 0
        self._factors = np.ones((len(priors), _CURVES, count), dtype=np.complex128)
        self._squares = np.ones(self._factors.shape)

    def products(self, overlap: Complexes, power: Floats) -> tuple[Floats, Floats]:
        """<d|h> and <h|h> by detector and curve, from 4 df d* h / S and 4 df |h|^2 / S by detector and frequency."""
        if self._uses % _ROWS_PER_DRAW == 0:  # fresh ones, so that their own error averages out over a posterior
            self._draw()
        self._uses += 1
        at_knots = [np.asarray(self._to_knots @ each.T).T[..., None] for each in (overlap, power)]
        return (self._factors @ at_knots[0])[..., 0].real, (self._squares @ at_knots[1])[..., 0]

    def _draw(self) -> None:
        for factors, known in zip(self._factors, self._priors, strict=True):
            if known:
                prior, basis = known
                assert prior.mean is not None and prior.sigma is not None
                normal = self._rng.standard_normal((2, _CURVES, len(prior.nodes)))
                factors[:] = calibration_factor(prior.mean[:, None] + prior.sigma[:, None] * normal, basis)
        self._squares = np.abs(self._factors) ** 2
