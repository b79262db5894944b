"""Measured collectives, each posed as the one collective of a one-layer model."""
import csv
from collections.abc import Mapping
from pathlib import Path

from validation.library import Library

GIB_PER_GB = 1e9 / 2**30
LARGE_BYTES = 16 * 2**20

# The first whose name begins the row's card. Two of the machines have 200G ports where the preset has 400G.
CLUSTERS: list[tuple[str, dict[str, object]]] = [
    ("H100-80GB (GCP A3 Mega", {"cluster": "h100", "inter_gib_per_s": 25 * GIB_PER_GB}),
    ("GH200", {"cluster": "h100", "node_size": 4, "inter_gib_per_s": 25 * GIB_PER_GB}),
    ("H100", {"cluster": "h100"}),
    ("H200", {"cluster": "h200"}),
    ("H800", {"cluster": "h800"}),
    ("A100", {"cluster": "a100-80g"}),
    ("B200", {"cluster": "b200"}),
]
LAYER: dict[str, object] = {"layers": 1, "hidden": 1, "seq_len": 1, "attn_params_b": 0,
                            "layer_activation_gib": 0}

# DeepEP's benchmark: 4,096 tokens of DeepSeek-V3, each sent to 8 experts.
DEEPEP_TOKENS, DEEPEP_HIDDEN, DEEPEP_TOPK = 4096, 7168, 8


def cluster_of(row: Mapping[str, str]) -> dict[str, object]:
    settings = next(settings for start, settings in CLUSTERS if row["card"].startswith(start))
    return {**LAYER, **settings, "cards": row["ranks"]}


def experts_on(ranks: int) -> dict[str, object]:
    return {"experts": 256, "expert_params_b": 0, "ep": ranks}


def predict_us(library: Library, row: Mapping[str, str]) -> float:
    ranks, values = int(row["ranks"]), int(row["bytes"]) // 2
    posed: dict[str, tuple[str, dict[str, object]]] = {
        "all_gather": ("layer_gather_ms", {"attn_params_b": values / 1e9}),
        "reduce_scatter": ("layer_scatter_ms", {"attn_params_b": values / 1e9}),
        "all_reduce": ("layer_allreduce_ms", {"attn_params_b": values / 1e9, "fsdp": 1}),
        "alltoall": ("layer_dispatch_ms", {**experts_on(ranks), "topk": 1, "seq_len": values}),
    }
    column, settings = posed[row["op"]]
    return 1000 * library.evaluate({**cluster_of(row), **settings}, column)[0]


def predict_deepep_gb_per_s(library: Library, row: Mapping[str, str]) -> float:
    """DeepEP divides by the time a token's copies: one for each rank, or node, that has an expert for it."""
    ranks = int(row["ranks"])
    places = ranks if row["op"].endswith("nvlink") else ranks // int(row["ranks_per_node"])
    copies = places * (1 - (1 - 1 / places) ** DEEPEP_TOPK)
    settings = {**cluster_of(row), **experts_on(ranks), "dispatcher": "deepep", "topk": DEEPEP_TOPK,
                "seq_len": DEEPEP_TOKENS, "hidden": DEEPEP_HIDDEN}
    sent_gb = copies * DEEPEP_TOKENS * DEEPEP_HIDDEN * 2 / 1e9
    return sent_gb / (library.evaluate(settings, "layer_dispatch_ms")[0] / 1000)


def compare_collectives(library: Library, path: Path) -> dict[str, list[tuple[float, float]]]:
    """(predicted, measured) by group: times for NCCL, rates for DeepEP."""
    groups: dict[str, list[tuple[float, float]]] = {"large": [], "small": [], "deepep": []}
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["op"].startswith("deepep"):
                groups["deepep"].append((predict_deepep_gb_per_s(library, row), float(row["busbw_GBps"])))
            else:
                group = "large" if int(row["bytes"]) >= LARGE_BYTES else "small"
                groups[group].append((predict_us(library, row), float(row["time_us"])))
    return groups
