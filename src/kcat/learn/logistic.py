"""Calibration: from a score to the log-odds that it speaks true."""

import numpy as np

from kcat.core.arrays import Bools, Floats, sigmoid


def logistic_line(
    scores: Floats,
    truth: Floats | Bools,
    weights: Floats | float,
    usual: tuple[float, float],
    pull: tuple[float, float],
) -> tuple[float, float]:
    """The slope and intercept with the least log loss, each pulled towards its usual value."""
    inputs = np.column_stack([scores, np.ones(len(scores))])
    line, prior = np.array(usual), np.diag(pull)
    for _ in range(30):  # Newton's method, in steps that cannot overshoot far
        fitted = sigmoid(inputs @ line)
        gradient = inputs.T @ (weights * (fitted - truth)) + prior @ (line - usual)
        curvature = inputs.T * (weights * fitted * (1 - fitted)) @ inputs + prior
        step = np.linalg.solve(curvature, gradient)
        line = line - step / max(1.0, np.abs(inputs @ step).max(initial=0) / 4)
    return float(line[0]), float(line[1])
