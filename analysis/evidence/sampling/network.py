"""A small neural network that foretells ln L. It only decides which draws to evaluate, so it cannot bias a result."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from math import prod

import numpy as np

from gwaudit.analysis.arrays import Floats, RealSingles
from gwaudit.analysis.evidence.sampling.weights import resample

_WIDTH, _STEPS, _BATCH = 40, 400, 256
_RATE, _WARM_UP, _DECAY = 0.02, 20, 0.3
_OPTIMISM, _STEEPEST = 0.6, 1.6  # the second bounds the pull of one value


def regression(
    features: Floats, values: Floats, weights: Floats, rng: np.random.Generator
) -> Callable[[Floats], Floats]:
    """Two tanh layers, fitted by AdamW to features [point, feature] of order one.

    With e = prediction - value, the loss is e + exp(-a e) / a. It is least at ln mean(exp(a value)) / a, so the
    prediction errs upwards wherever the values scatter.
    """
    inputs, targets = features.astype(np.float32), values.astype(np.float32)
    shapes = [(inputs.shape[1], _WIDTH), (_WIDTH, _WIDTH), (_WIDTH,), (_WIDTH,), (_WIDTH,), (1,)]
    ends = list(accumulate(map(prod, shapes), initial=0))
    flat, gradient, momentum, square = np.zeros((4, ends[-1]), dtype=np.float32)
    layers, slopes = (
        [whole[start:end].reshape(shape) for (start, end), shape in zip(pairwise(ends), shapes, strict=True)]
        for whole in (flat, gradient)
    )
    first, second, last, first_bias, second_bias, mean = layers
    for matrix in (first, second):
        matrix[:] = rng.standard_normal(matrix.shape) / np.sqrt(len(matrix))
    mean[:] = np.average(values, weights=weights)

    def forward(batch: RealSingles) -> tuple[RealSingles, RealSingles, RealSingles]:
        inner = np.tanh(batch @ first + first_bias)
        outer = np.tanh(inner @ second + second_bias)
        return inner, outer, outer @ last + mean

    ones = np.ones(_BATCH, dtype=np.float32)
    for step, rows in enumerate(resample(weights, _STEPS * _BATCH, rng).reshape(_STEPS, _BATCH), 1):
        batch = inputs.take(rows, axis=0)
        inner, outer, predicted = forward(batch)
        by_output = 1 - np.exp(np.minimum(_OPTIMISM * (targets[rows] - predicted), _STEEPEST))
        by_outer = (1 - outer * outer) * by_output[:, None] * last
        by_inner = (1 - inner * inner) * (by_outer @ second.T)
        factors = [(batch.T, by_inner), (inner.T, by_outer), (by_output, outer), (ones, by_inner), (ones, by_outer)]
        for slope, (left, right) in zip(slopes, [*factors, (ones, by_output[:, None])], strict=True):
            np.matmul(left, right, out=slope)
        rate = _RATE * min(step / _WARM_UP, 1) * (1 - step / _STEPS)
        momentum += 0.1 * (gradient - momentum)
        square += 0.01 * (gradient * gradient - square)
        flat[: ends[2]] *= 1 - rate * _DECAY
        flat -= rate * (1 - 0.99**step) ** 0.5 * momentum / (np.sqrt(square) + 1e-6)
    return lambda new: forward(new.astype(np.float32))[2].astype(np.float64)
