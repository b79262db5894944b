"""Fits the time model's constants to the runs, each held near a prior and inside a physical range."""
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from validation.library import Library
from validation.runs import THROUGHPUT, Run, predict

Vector = NDArray[np.float64]

# The scatter of runs that are configured as stated. Beyond it a run counts less and less (Cauchy's loss),
# since some are not.
SCATTER = 0.07
STEP = 1e-4


@dataclass(frozen=True)
class Constant:
    name: str
    prior: float
    least: float
    most: float
    spread: float  # the standard deviation of the prior's logarithm
    clusters: tuple[str, ...] = ()  # none for all

    def applies(self, run: Run) -> bool:
        return not self.clusters or run.cells["cluster"] in self.clusters


A100, HOPPER, B200, MI300X, ASCEND = ("a100-80g",), ("h100", "h800"), ("b200",), ("mi300x",), ("ascend-910c",)

# A card's matmul_efficiency ends at its best measured product (stas00/ml-engineering) plus five points, since
# the operands' traffic is costed apart. A card's own constant comes after the general one that it replaces.
CONSTANTS = [
    Constant("hbm_efficiency", 0.8, 0.4, 0.92, 0.06),
    Constant("expert_efficiency", 0.85, 0.5, 1, 0.2),
    Constant("fp8_efficiency", 0.9, 0.6, 1, 0.15),
    Constant("operand_exposure", 0.5, 0.01, 1, 0.6),
    Constant("eager_traffic", 4, 1, 8, 0.5),
    Constant("alltoall_efficiency", 0.7, 0.3, 1, 0.3),
    Constant("overlap_efficiency", 0.85, 0.5, 0.99, 0.15),
    Constant("launch_us", 20, 3, 80, 0.6),
    Constant("matmul_efficiency", 0.8, 0.2, 0.92, 0.15, A100),
    Constant("attention_efficiency", 0.6, 0.1, 0.8, 0.4, A100),
    Constant("matmul_efficiency", 0.72, 0.2, 0.85, 0.15, HOPPER),
    Constant("attention_efficiency", 0.33, 0.1, 0.8, 0.4, HOPPER),
    Constant("vendor_attention_efficiency", 0.55, 0.1, 0.8, 0.2, HOPPER),
    Constant("matmul_efficiency", 0.68, 0.2, 0.83, 0.15, B200),
    Constant("attention_efficiency", 0.16, 0.1, 0.8, 0.4, B200),
    Constant("vendor_attention_efficiency", 0.5, 0.1, 0.8, 0.2, B200),
    Constant("matmul_efficiency", 0.48, 0.2, 0.56, 0.15, MI300X),
    Constant("attention_efficiency", 0.2, 0.1, 0.8, 0.4, MI300X),
    Constant("matmul_efficiency", 0.8, 0.2, 0.95, 0.15, ASCEND),
    Constant("vendor_attention_efficiency", 0.45, 0.1, 0.8, 0.2, ASCEND),
    Constant("hbm_efficiency", 0.75, 0.4, 0.9, 0.2, ASCEND),
    Constant("operand_exposure", 0.4, 0.1, 1, 0.8, ASCEND),
]
PRIOR_LOGS = np.log([constant.prior for constant in CONSTANTS])
SPREADS = np.array([constant.spread for constant in CONSTANTS])


def constants_of(run: Run, logs: Vector) -> dict[str, float]:
    return {constant.name: float(value) for constant, value in zip(CONSTANTS, np.exp(logs))
            if constant.applies(run)}


def predict_with(library: Library, run: Run, logs: Vector) -> float:
    return predict(library, run, THROUGHPUT, constants_of(run, logs))


def misfit(library: Library, run: Run, logs: Vector) -> float:
    error = np.log(predict_with(library, run, logs) / run.throughput) / SCATTER
    return float(np.sign(error) * np.sqrt(3 * np.log1p(error * error / 2)))


def fit(library: Library, runs: Sequence[Run]) -> Vector:
    """The logarithms of CONSTANTS. It starts from the priors, so it knows nothing of other runs."""
    def residuals(logs: Vector) -> Vector:
        return np.concatenate([[misfit(library, run, logs) for run in runs], (logs - PRIOR_LOGS) / SPREADS])

    def slopes(logs: Vector) -> Vector:
        rows = np.zeros((len(runs), len(CONSTANTS)))
        lowered = logs - STEP * np.eye(len(CONSTANTS))  # downwards, since several ranges end at 1
        for i, run in enumerate(runs):
            here = misfit(library, run, logs)
            for j, constant in enumerate(CONSTANTS):
                if constant.applies(run):
                    rows[i, j] = (here - misfit(library, run, lowered[j])) / STEP
        return np.vstack([rows, np.diag(1 / SPREADS)])

    bounds = np.log([[constant.least for constant in CONSTANTS], [constant.most for constant in CONSTANTS]])
    return np.asarray(least_squares(residuals, PRIOR_LOGS, slopes, bounds=bounds, ftol=1e-3, max_nfev=30).x)


def cross_validate(library: Library, runs: Sequence[Run]) -> list[dict[str, float]]:
    """For each run, the constants fitted without any run of its publisher."""
    fits = {publisher: fit(library, [run for run in runs if run.publisher != publisher])
            for publisher in sorted({run.publisher for run in runs})}
    return [constants_of(run, fits[run.publisher]) for run in runs]
