"""The ranks of a CSV against DEAP's non-dominated sort, on the values as they are printed."""
import pytest

from program import ROOT

base = pytest.importorskip("deap.base")
tools = pytest.importorskip("deap.tools")

SHEET = ROOT / "scripts" / "benchmark" / "scenario.json"


class Row:
    def __init__(self, fitness, printed_rank):
        self.fitness = fitness
        self.printed_rank = printed_rank


@pytest.mark.parametrize("objectives", [
    "max:tokens_per_s,min:peak_gib",
    "max:tokens_per_s,min:peak_gib,min:cards",
    "max:mfu_pct,min:hbm_pct,min:cp,min:host_used_gib",
    "min:step_s,max:margin_gib,min:cards,min:ep_comm_ms,max:fsdp",
])
def test_ranks_are_those_of_deap(shardplan, objectives):
    pairs = [item.split(":") for item in objectives.split(",")]
    fitness = type("Fitness", (base.Fitness,), {"weights": [1 if way == "max" else -1 for way, _ in pairs]})
    settings = dict(cards="1536,2048,3072,4096", objectives=objectives, columns="all")
    printed = shardplan.sweep(SHEET, fronts="all", **settings)
    rows = [Row(fitness([float(row[name]) for _, name in pairs]), int(row["pareto_rank"])) for row in printed]
    assert len(rows) > 2000

    for rank, front in enumerate(tools.sortLogNondominated(rows, len(rows)), start=1):
        assert {row.printed_rank for row in front} == {rank}
    first_three = [row for row in printed if int(row["pareto_rank"]) <= 3]
    assert shardplan.sweep(SHEET, fronts=3, **settings) == first_three


def test_bytes_do_not_depend_on_threads_or_kernel(shardplan):
    def csv(**settings):
        return shardplan("sweep", model="qwen3-30b-a3b", cluster="h100", cards="24..48", seq_len=4096,
                         tp="auto", **settings).stdout

    want = csv(kernel="reference", threads=2)
    assert want.count("\n") > 100
    for settings in (dict(threads=1), dict(threads=5), dict(threads=2, kernel="portable")):
        assert csv(**settings) == want
