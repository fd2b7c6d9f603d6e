"""GW151226 against its reference evidences, and the scatter over 20 seeds against the reported error."""

import numpy as np

from tests.evidence.events import REFERENCE, A, B, data_folder, gw151226
from tests.validation.common import finish, header, row, timed


def scatter(problem, point, seeds):
    """Mean ln Z, its standard deviation, the root mean square of the reported errors, and the mean CPU time."""
    runs, costs = zip(*(timed(problem, point, seed) for seed in seeds), strict=True)
    assert not any(run.flags for run in runs)
    values, errors = np.array([(run.ln_evidence, run.ln_evidence_error) for run in runs]).T
    return values.mean(), values.std(ddof=1), np.sqrt(np.mean(errors**2)), np.mean(costs)


def main():
    problem, passed = gw151226(data_folder()), True
    header("Point", "Reference", "Mean ln Z", "Scatter", "Reported error", "Ratio", "CPU s")
    for name, point in (("B", B), ("A", A)):
        mean, spread, error, cost = scatter(problem, point, range(20))
        row(
            name,
            REFERENCE[point],
            f"{mean:.3f}",
            f"{spread:.3f}",
            f"{error:.3f}",
            f"{spread / error:.2f}",
            f"{cost:.1f}",
        )
        passed &= abs(mean - REFERENCE[point]) < 0.15 and 1 / 1.5 < spread / error < 1.5
    finish(passed)


if __name__ == "__main__":
    main()
