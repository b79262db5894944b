"""The program's figures against the formula sheet."""
import json
import random

import pytest

import sheet_oracle
from sheet_oracle import WORKED, WORKED_PLAN

TIME_PARTS = ("compute_s", "recompute_s", "exposed_comm_s", "exposed_swap_s", "optimizer_s", "bubble_s")


def flows(name, *counts):
    return {f"{name}_{tier}_flows": str(count) for tier, count in zip(sheet_oracle.TIERS, counts)}


# As the simulator's page prints them: the text gives the precision.
PUBLISHED = {
    "memory": ({}, dict(domain_cards="2048", total_weights_gib="30784.34", total_static_gib="123137.37",
                        total_gib="123455.18", peak_gib="74.5865")),
    "fsdp": ({}, dict(flows("fsdp", 1920, 126, 1), fsdp_gib_per_s="82.58", fsdp_comm_ms="6.786",
                      fsdp_bottleneck="node")),
    "nodes of 8": (dict(node_size=8), dict(flows("fsdp", 1792, 254, 1), fsdp_gib_per_s="85.34",
                                           fsdp_comm_ms="6.567", fsdp_bottleneck="node")),
    "efsdp": ({}, dict(flows("efsdp", 0, 14, 1), efsdp_recv_mib="1888.3", efsdp_gib_per_s="171.43",
                       efsdp_comm_ms="10.757", efsdp_bottleneck="supernode")),
    "ep at full rate": (dict(bandwidth_util=1), dict(flows("ep", 15, 112, 0), ep_gib_per_s="178.87",
                                                     ep_comm_ms="1.950", ep_bottleneck="supernode")),
    "ep 2048": (dict(ep=2048, efsdp=1), dict(flows("ep", 15, 1008, 1024), ep_bottleneck="inter")),
    "fsdp 256": (dict(fsdp=256), flows("fsdp", 240, 15, 0)),
}


@pytest.mark.parametrize("case", PUBLISHED)
def test_published_figures(shardplan, case):
    changes, published = PUBLISHED[case]
    settings = {**WORKED, **WORKED_PLAN, **changes}
    for got in (shardplan.eval(**settings), sheet_oracle.figures(**settings)):
        for column, text in published.items():
            value, decimals = got[column], len(text.partition(".")[2])
            assert (value if isinstance(value, str) else f"{value:.{decimals}f}") == text, column


def test_the_preset_is_the_worked_model(shardplan):
    cluster = {name: value for name, value in WORKED.items() if name.endswith(("_size", "_per_s", "hbm_gib"))}
    assert (shardplan.eval(model="deepseek-v4-10t", cards=2048, **cluster, **WORKED_PLAN)
            == shardplan.eval(**WORKED, **WORKED_PLAN))


def random_settings(rng):
    """Degrees need not be valid: eval gives the sheet's figures for any."""
    node = rng.choice([1, 4, 6, 8, 16])
    layers, experts = rng.randint(1, 96), rng.choice([6, 8, 64, 160, 2048])
    settings = dict(
        attn_params_b=rng.uniform(0.01, 2), expert_params_b=rng.uniform(0.001, 0.3), experts=experts,
        layers=layers, topk=rng.randint(1, 6), seq_len=rng.choice([1000, 2048, 32768]),
        hidden=rng.choice([1024, 2880, 7168]), layer_activation_gib=rng.uniform(0, 8), node_size=node,
        supernode_size=node * rng.choice([1, 3, 8, 48]), node_gib_per_s=rng.uniform(20, 900),
        supernode_gib_per_s=rng.uniform(20, 400), inter_gib_per_s=rng.uniform(1, 100),
        bandwidth_util=rng.uniform(0.3, 1), micro_batch=rng.choice([1, 1, 3]),
        fsdp=rng.choice([1, 2, 7, 24, 256, 3072]), ep=rng.choice([1, 2, 5, 32, 160]),
        efsdp=rng.choice([1, 3, 16, 100]), cp=rng.choice([1, 1, 2, 3, 8]),
        recompute=rng.choice(["none", "full"]), swap_optimizer=rng.random() < 0.5,
        swap_activation=rng.random() < 0.5)
    extras = dict(dispatch_hidden=3072, param_bytes=2, grad_bytes=2, optimizer_bytes=12, prefetch_units=2.5,
                  allgather_bytes=rng.choice([1, 4]), workspace_gib=rng.uniform(0, 5),
                  swap_optimizer_resident_gib=rng.uniform(0, 13),
                  swap_activation_resident_gib=rng.uniform(0, 3))
    if settings["recompute"] == "full":
        extras["recompute_layers"] = rng.randint(1, layers)
    return {**settings, **{name: value for name, value in extras.items() if rng.random() < 0.3}}


def test_random_plans_match_the_oracle(shardplan):
    rng = random.Random(20240)
    for _ in range(250):
        settings = random_settings(rng)
        got = shardplan.eval(**settings)
        for column, want in sheet_oracle.figures(**settings).items():
            assert got[column] == pytest.approx(want, rel=1e-9, abs=1e-12), f"{column} of {settings}"
        assert got["tensor_gib"] == got["reserved_gib"] == got["peak_gib"]
        assert sum(got[part] for part in TIME_PARTS) == pytest.approx(got["step_s"], rel=1e-12)


def axes_of(row):
    return tuple(str(row[axis]).lower()
                 for axis in ("fsdp", "ep", "efsdp", "cp", "recompute", "swap_optimizer", "swap_activation"))


@pytest.mark.parametrize("changes", [{}, dict(cards=96, layers=3), dict(cards=384, layers=12, host_gib=20),
                                     dict(cards=3072, experts=1536)], ids=str)
def test_a_sweep_finds_the_plans_that_the_oracle_does(shardplan, tmp_path, changes):
    scenario = {**WORKED, **changes}
    valid = list(sheet_oracle.valid_plans(scenario))
    fitting = [plan for plan in valid if sheet_oracle.fits(**scenario, **plan)]
    if not changes:
        assert (len(valid), len(fitting)) == (26936, 455)
    assert fitting

    rows = shardplan.sweep(fronts="all", **scenario)
    assert sorted(map(axes_of, rows)) == sorted(map(axes_of, fitting))
    shardplan("sweep", "-o", "ranked.csv", **scenario)
    counts = json.loads((tmp_path / "ranked.run.json").read_text())["counts"]
    assert (counts["plans"], counts["fitting"]) == (len(valid), len(fitting))


def test_a_broken_rule_is_a_warning_under_the_sheet(shardplan):
    done = shardplan("eval", "--json", status=(0, 1), **{**WORKED, **WORKED_PLAN, "ep": 96})
    assert "warning" in done.stderr and json.loads(done.stdout)["ep"] == 96
