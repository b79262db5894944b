"""The formula sheet in NumPy, one array of plans per card count: what a planner would write instead.

usage: sheet_numpy.py FIRST_CARDS LAST_CARDS HBM_GIB HOST_GIB
It does the work of sheet_loop.c and prints the same three numbers.
"""

from __future__ import annotations

import sys

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

GIB = 2.0**30
NODE, SUPERNODE, EXPERTS, SEQ_LEN = 16, 1024, 2048, 2048
ATTN_PARAMS, EXPERT_PARAMS, LAYERS, ACTIVATION_GIB = 0.301e9, 0.066e9, 61, 5.21
HIDDEN, DISPATCH_HIDDEN, TOPK = 7168, 3072, 30
NODE_GIB_PER_S, SUPERNODE_GIB_PER_S, INTER_GIB_PER_S, UTILISATION = 100, 200, 50, 0.8
RECOMPUTE, SWAP_OPTIMIZER, SWAP_ACTIVATION = (np.arange(8)[:, None] & bit > 0 for bit in (1, 2, 4))


def layouts(cards: int) -> tuple[Floats, Floats, Floats, Floats]:
    """fsdp, ep, efsdp and cp of every valid layout."""
    small = np.arange(1, int(cards**0.5) + 1)
    small = small[cards % small == 0]
    divisors = np.union1d(small, cards // small)
    cps, eps = divisors[SEQ_LEN % divisors == 0], divisors[EXPERTS % divisors == 0]
    nested = divisors[:, None] % divisors == 0
    fsdp, group = (divisors[index] for index in np.nonzero(nested | nested.T))
    has_cp = cards % (np.maximum(fsdp, group)[:, None] * cps) == 0
    has_ep = group[:, None] % eps == 0
    pair, cp, ep = np.nonzero(has_cp[:, :, None] & has_ep[:, None, :])
    return fsdp[pair] * 1.0, eps[ep] * 1.0, group[pair] / eps[ep], cps[cp] * 1.0


def collective_s(payload: Floats | float, n: Floats, f1: Floats, f2: Floats, f3: Floats) -> Floats:
    s_per_gib = np.maximum(f1 / NODE_GIB_PER_S + f2 / SUPERNODE_GIB_PER_S, f3 / INTER_GIB_PER_S)
    seconds: Floats = payload / n / GIB * s_per_gib / UTILISATION
    return seconds


def all_to_all_s(payload: float, n: Floats) -> Floats:
    f2 = np.maximum(np.minimum(n, SUPERNODE) - NODE, 0)
    return collective_s(payload, n, np.minimum(n - 1, NODE - 1), f2, np.maximum(n - SUPERNODE, 0))


def all_gather_s(payload: Floats | float, n: Floats, stride: Floats | float) -> Floats:
    node, supernode = np.maximum(NODE / stride, 1), np.maximum(SUPERNODE / stride, 1)
    f3 = np.maximum(n / supernode - 1, 0)
    f2 = np.maximum(np.minimum(n, supernode) / node - 1, 0) * (f3 + 1)
    return collective_s(payload, n, np.maximum(n - 1 - f2 - f3, 0), f2, f3)


def main(first: int, last: int, hbm_gib: float, host_gib: float) -> None:
    plans, fitting, comm_s = 0, 0, 0.0
    for cards in range(first, last + 1, NODE):
        fsdp, ep, efsdp, cp = layouts(cards)
        local_experts = EXPERT_PARAMS * EXPERTS / ep
        weights = (ATTN_PARAMS / fsdp + local_experts / efsdp) * LAYERS * 4 / GIB
        activation = ACTIVATION_GIB / cp * np.where(RECOMPUTE, 1, LAYERS)
        inputs = SEQ_LEN * HIDDEN * LAYERS * 2 / GIB
        prefetch = (ATTN_PARAMS + local_experts) * 2 / GIB
        swapped = SWAP_OPTIMIZER * 2 * weights + SWAP_ACTIVATION * inputs
        peak = 4 * weights + activation + inputs + 3 * prefetch - swapped
        layout_s = all_to_all_s(SEQ_LEN * DISPATCH_HIDDEN * 2 * TOPK, ep)
        layout_s += all_gather_s(ATTN_PARAMS * 2, fsdp, 1.0) + all_gather_s(local_experts * 2, efsdp, ep)
        plans += peak.size
        fitting += int(np.count_nonzero((peak <= hbm_gib) & (swapped <= host_gib)))
        comm_s += float(layout_s.sum()) * len(RECOMPUTE)
    print(plans, fitting, f"{comm_s:.6e}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4]))
