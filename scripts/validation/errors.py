"""Relative errors and their summary."""
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Summary:
    count: int
    median_pct: float
    p90_pct: float
    worst_pct: float
    bias_pct: float  # the median of the signed errors; above 0 the model is too high


def summarise(pairs: Sequence[tuple[float, float]]) -> Summary:
    """Takes (predicted, measured)."""
    signed_pct = np.array([100 * (predicted / measured - 1) for predicted, measured in pairs])
    median, p90, worst = np.percentile(np.abs(signed_pct), [50, 90, 100])
    return Summary(len(pairs), float(median), float(p90), float(worst), float(np.median(signed_pct)))
