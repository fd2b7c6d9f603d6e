"""Integrals over a finished map, whose density is taken to be bilinear between its nodes, and its modes."""

from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats, Integers
from gwaudit.analysis.evidence.results import EvidenceMap

Range = tuple[float, float]
_LEAST_DIP = np.log(2)  # a peak is a mode of its own if the pass to a higher one lies this far below it, in ln density
_DIP_ERRORS = 4.0  # the highest and lowest of a few dozen rows differ by three by chance
_LEAST_MODE = 1e-3  # of the posterior
_FINE = 2001


@dataclass(frozen=True, eq=False)
class Area:
    """Part of the map, as each node's weight in an integral over it. A mode also has the nodes that it owns."""

    mass_ratio: Range
    chi_eff: Range
    weights: Floats
    nodes: Flags | None = None


def node_weights(nodes: Floats, low: float, high: float) -> Floats:
    """Weights that integrate a piecewise-linear function exactly between two limits."""
    steps = np.diff(nodes)
    start, end = (np.clip((limit - nodes[:-1]) / steps, 0, 1) for limit in (low, high))
    right = steps * (end**2 - start**2) / 2
    return np.asarray(np.append(steps * (end - start) - right, 0) + np.insert(right, 0, 0))


def quantiles(nodes: Floats, density: Floats, shares: list[float]) -> Floats:
    fine = np.linspace(nodes[0], nodes[-1], _FINE)
    height = np.interp(fine, nodes, density)
    below = np.insert(np.cumsum(height[1:] + height[:-1]), 0, 0)
    return np.asarray(np.interp(np.array(shares) * below[-1], below, fine))


def _interpolation_error(heights: Floats) -> Floats:
    """By node, how far the area under straight lines exceeds that under exponentials through the same heights."""
    half_step = np.maximum(np.abs(np.diff(np.log(np.maximum(heights, 1e-300)))) / 2, 1e-9)
    excess = np.pad(1 - np.tanh(half_step) / half_step, 1, mode="edge")
    return np.asarray((excess[1:] + excess[:-1]) / 2)


class Surface:
    def __init__(self, found: EvidenceMap) -> None:
        self.mass_ratio, self.chi_eff, self.density = found.mass_ratio, found.chi_eff, found.posterior_density
        self._cell_error = np.where(self.density > 0, found.ln_evidence_error, 0.0)
        self._row_error = found.strip_error
        self._interpolation_error = _interpolation_error(self.marginals()[0])
        self.whole = self.rectangle(None, None)

    def rectangle(self, mass_ratio: Range | None, chi_eff: Range | None) -> Area:
        """Cut down to the map; None spans it."""
        q, chi = (
            (float(max(wanted[0], nodes[0])), float(min(wanted[1], nodes[-1])))
            for wanted, nodes in ((mass_ratio or (0, 1), self.mass_ratio), (chi_eff or (-1, 1), self.chi_eff))
        )
        return Area(q, chi, node_weights(self.mass_ratio, *q)[:, None] * node_weights(self.chi_eff, *chi))

    def contains(self, area: Area, places: Floats) -> Flags:
        """A place on the line between two rectangles is in the upper one."""
        axes = list(zip(places.T, (self.mass_ratio, self.chi_eff), (area.mass_ratio, area.chi_eff), strict=True))
        if area.nodes is not None:
            row, column = (np.searchsorted((nodes[1:] + nodes[:-1]) / 2, values) for values, nodes, _ in axes)
            return np.asarray(area.nodes[row, column] & self.contains(self.whole, places))
        inside = [(low <= at) & ((at < high) | (at == high) & (high == nodes[-1])) for at, nodes, (low, high) in axes]
        return np.asarray(inside[0] & inside[1])

    def marginals(self, nodes: Flags | None = None) -> tuple[Floats, Floats]:
        """The densities in mass ratio and in chi_eff, of the whole map or of these nodes."""
        density = self.density if nodes is None else self.density * nodes
        return density @ node_weights(self.chi_eff, -1, 1), node_weights(self.mass_ratio, 0, 1) @ density

    def probability(self, area: Area) -> float:
        return float(min((area.weights * self.density).sum(), 1.0))

    def probability_error(self, area: Area) -> float:
        share = self.probability(area)
        rest = np.maximum(self.whole.weights - area.weights, 0)
        if not 0 < share < 1 or not (rest * self.density).any():
            return 0.0
        return share * (1 - share) * self.ln_ratio_error(area.weights, rest)

    def ln_ratio_error(self, first: Floats, second: Floats) -> float:
        """Of the ratio of two integrals, given by their weights. The rows of a map are independent runs."""
        return float(np.sqrt(sum(self._relative_variance(weights) for weights in (first, second))))

    def _relative_variance(self, weights: Floats) -> float:
        # A part of a row rests on its share of the row's samples, yet is no less sure than its cells are.
        masses = weights * self.density / (weights * self.density).sum()  # scaled, so that a far tail cannot underflow
        by_row = masses.sum(axis=1)
        across = node_weights(self.chi_eff, *self.whole.chi_eff)
        whole_rows = self.density @ across * (weights / across).max(axis=1) / (weights * self.density).sum()
        as_counts = self._row_error**2 * by_row * whole_rows
        as_cells = np.maximum((masses * self._cell_error).sum(axis=1), self._row_error * by_row) ** 2
        between_rows = (by_row @ self._interpolation_error) ** 2
        return float(np.minimum(as_counts, as_cells).sum() + between_rows)

    def peak(self, area: Area) -> tuple[float, float]:
        """The highest node that counts in the area, moved onto its edge if it lies just outside."""
        row, column = np.unravel_index(np.argmax(np.where(area.weights > 0, self.density, -1)), self.density.shape)
        if area.nodes is not None:
            return float(self.mass_ratio[row]), float(self.chi_eff[column])
        return float(np.clip(self.mass_ratio[row], *area.mass_ratio)), float(
            np.clip(self.chi_eff[column], *area.chi_eff)
        )

    def modes(self) -> list[Area]:
        """By falling probability. The bounds of each enclose its central 95% along each axis."""
        basins = _basins(self.density, self._cell_error)
        areas = [self._mode(basins == peak) for peak in np.unique(basins[self.density > 0])]
        return sorted((a for a in areas if self.probability(a) >= _LEAST_MODE), key=self.probability, reverse=True)

    def _mode(self, nodes: Flags) -> Area:
        by_q, by_chi = self.marginals(nodes)
        q, chi = quantiles(self.mass_ratio, by_q, [0.025, 0.975]), quantiles(self.chi_eff, by_chi, [0.025, 0.975])
        return Area((float(q[0]), float(q[1])), (float(chi[0]), float(chi[1])), self.whole.weights * nodes, nodes)


def _basins(density: Floats, error: Floats) -> Integers:
    """Flood from the top. Each node gets the flat index of its peak; a peak behind a shallow dip joins the higher."""
    basins = np.full(density.shape, -1)
    heights, errors = np.log(np.maximum(density, 1e-300)).ravel(), error.ravel()
    for node in np.argsort(-heights, kind="stable")[: np.count_nonzero(density)]:
        row, column = divmod(int(node), density.shape[1])
        # A ridge may cross two columns from one row to the next.
        around = np.s_[max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3]
        peaks = sorted(set(basins[around].ravel().tolist()) - {-1}, key=lambda peak: (-heights[peak], peak))
        for lower in peaks[1:]:
            needed = max(_LEAST_DIP, _DIP_ERRORS * np.hypot(errors[lower], errors[node]))
            if heights[lower] - heights[node] < needed:
                basins[basins == lower] = peaks[0]
        uphill = np.argmax(np.where(basins[around] >= 0, density[around], -1))
        basins[row, column] = basins[around].flat[uphill] if peaks else node
    return basins
