"""A stated setting changes the result or draws a warning, and never both.

Every row of settings.def is tried in each situation below. A failure asks for a row in engine/input/idle.def.
"""
import json
import re
import shutil

import pytest

from program import ROOT, parse_csv, read_csv

# These groups of settings.def are tried on each kind of model, and the others in each situation.
MODEL_GROUPS = {"MODEL", "TOTALS", "ARCH"}

ROW = re.compile(r'^SP_SETTING\(\w+, "(\w+)", (\w+), (\w+), (\w+), '
                 r'([^,]+), ([^,]+), "([^"]*)", "[^"]*", "([^"]*)"', re.M)

# Values to try where the table's own would not do.
VALUES = dict(
    cluster=["h100", "b200"], hbm_gib=[1, 200], headroom_gib=[1, 78], node_size=[2, 4],
    supernode_size=[32, 64], host_gib=[0, 1000], name=["a", "b"], assumed=["hbm_gib", "peak_tflops"],
    cards_per_package=[2, 4], cards=[8, 64], max_cards=[8, 128], cards_step=[16, 24], seq_len=[1024],
    global_batch=[512], global_batch_tokens=["2048k"], train_tokens=["2T"], allgather_bytes=[1],
    reduce_scatter_bytes=[1], loss_chunks=[2], recompute_layers=[1, 2, "auto"], objectives=["min:peak_gib"],
    require=["mfu_pct>=99"], baseline=["BASELINE"], fronts=[2], columns=["cards"], max_rows=[1], threads=[1],
    shard=["0/2", "1/2"], pp_layout=["balanced", "9+7", "auto"], route_nodes=[1, 2],
    recompute_modules=["norm", "attention+activation"], offload_modules=["norm", "attention"],
    offload_layers=[1, 2, "auto"], supernode_use=[8, 16, "auto"], model=["qwen3-32b"], model_family=["other"],
    matrix_cores=[1, 1000],
    layer_pattern=["gqa+mlp,mlp"], mtp_pattern=["mlp"], dense_layer_ids=["0..7"])

# The formulas always read these, but what they change need not be what limits a given plan. Each must have an
# effect in some situation.
MAY_NOT_BIND = {"chip", "cards_per_package", "supernode_size", "full_mesh", "assumed", "alltoall_efficiency",
                "root_unit", "keep_logits", "max_cards", "graphs", "softmax_share", "exchange_efficiency",
                "ring_stall_us", "deepep_gain", "compile"}

# It lifts the limits of a trainer's classes, which none of these situations meets.
LIFTS_LIMITS = {"own_model"}

# They change how a result is worded or how fast it comes, and no figure.
WORDING = {"name", "assumed", "cards_per_package", "baseline"}
SPEED = {"threads", "kernel"}


def values_of(name, group, kind, form, least, most, words):
    if name in VALUES:
        return VALUES[name]
    auto = ["auto"] if form == "AXIS" else []
    if kind == "FLAG":
        return ["false", "true", *auto]
    if kind == "CHOICE":
        return [*words.split(","), *auto]
    if form == "AXIS":
        return [1, 2, 4, 8, *auto]
    if kind == "WHOLE" and group in MODEL_GROUPS:
        return [2, 16]
    assert kind == "REAL", f"{name} needs values to try"
    return [max(float(least), 0.011), min(float(most), 1000)]


TABLE = (ROOT / "model/schema/settings.def").read_text()
ROWS = ROW.findall(TABLE)
SETTINGS = {name: values_of(name, group, kind, form, least, most, words)
            for name, group, kind, form, least, most, _, words in ROWS}
DIMENSIONS = [row[0] for row in ROWS if row[1] in MODEL_GROUPS]
DEFAULTS = {row[0]: row[6] for row in ROWS}

DENSE = dict(model="llama-3.2-1b", cluster="h100", seq_len=4096, cards=8)
MOE = dict(model="olmoe-1b-7b", cluster="ascend-950dt", seq_len=4096, cards=64, supernode_size=16)
TOTALS = dict(layers=8, hidden=2048, attn_params_b=0.1, expert_params_b=0.01, experts=16, topk=2,
              layer_activation_gib=1, cluster="h100", seq_len=4096, cards=16)
EVERY_AXIS = dict(MOE, tp=2, pp=2, cp=2, ep=16, global_batch=128, recompute="full", swap_optimizer=True,
                  swap_activation=True, reshard=True, precision="fp8", train_tokens="1T")
MODULES = dict(MOE, framework="megatron", cluster="gb200", supernode_size=24, fsdp=1, tp=2, ep=32,
               dispatcher="hybridep", global_batch=128, offload_modules="qkv",
               recompute="selective", swap_optimizer=True, precision="nvfp4",
               launch_us=1, allocator_slack=0.1)
SITUATIONS = {
    "one dense plan on a node": ("eval", DENSE),
    "one plan with every axis": ("eval", EVERY_AXIS),
    "one plan of modules": ("eval", MODULES),
    "one plan across the network": ("eval", dict(MOE, cluster="h100", supernode_size=0, tp=16, ep=16,
                                                 dispatcher="deepep")),
    "one plan without ep": ("eval", MOE),
    "one plan of fused kernels": ("eval", dict(DENSE, cards=16, compile=True, vendor_kernels=True)),
    "one plan of totals": ("eval", dict(TOTALS, ep=16)),
    "one plan of the sheet": ("eval", dict(MOE, accounting="sheet", ep=32)),
    "a dense sweep": ("sweep", dict(DENSE, model="llama-3-8b", cards="8..24", cp=1, micro_batch=1, fronts=1)),
    "a sweep with experts": ("sweep", dict(MOE, hbm_gib=16, micro_batch=1, ep="1,32", fsdp=16, fronts=1)),
    "a sweep of totals": ("sweep", dict(TOTALS, hbm_gib=10, cp=2, fronts=1)),
    "a sweep for torchtitan": ("sweep", dict(DENSE, framework="torchtitan", global_batch=128, fronts=1)),
    "a sweep for veomni": ("sweep", dict(MOE, framework="veomni", global_batch=128, fronts=1)),
    "a launch": ("launch", dict(DENSE, cards=16, framework="torchtitan", tokenizer="t", data="d")),
}


def idle_in(said):
    lists = re.findall(r"^warning: ([\w, ]+) ha(?:s|ve) no effect", said, re.M)
    return {name for names in lists for name in names.split(", ")}


def launch_file(path):
    """Its content, without the record of the settings and the digest of that."""
    if path.name == "launch.json":
        return dict(json.loads(path.read_text()), settings=None, origins=None)
    return None if path.name == "shardplan-written.json" else path.read_bytes()


RUNS = {}


def run_once(shardplan, command, options, settings):
    """The finished process, and a launch's files. Every setting is compared with the same few plain runs."""
    key = (command, *options, repr(settings))
    if key not in RUNS:
        shutil.rmtree(shardplan.folder / "run", ignore_errors=True)
        done = shardplan(command, *options, status=(0, 2) if command == "launch" else (0, 1, 2), **settings)
        RUNS[key] = done, [launch_file(path) for path in sorted(shardplan.folder.glob("run/*.*"))]
    return RUNS[key]


def outcome(shardplan, command, settings, name):
    """The result without what merely repeats the setting, or None for a refusal; and standard error."""
    if command == "launch":
        done, files = run_once(shardplan, command, ["-o", "run"], settings)
        result = [done.stdout, *files]
    elif name in WORDING or name in ("columns", "bom", "semicolons", "decimal_comma"):
        done, _ = run_once(shardplan, command, [], settings)
        result = done.stdout
    else:
        options = ["--json"] if command == "eval" else ["--columns", "all", "--quiet"]
        done, _ = run_once(shardplan, command, options, settings)
        rows = parse_csv(done.stdout) if command == "sweep" else [json.loads(done.stdout or "{}")]
        result = [{key: row[key] for key in row if key not in (name, "runs_on", "plan_id")} for row in rows]
    if name in WORDING:
        result = [result, [line for line in done.stderr.splitlines()[1:] if "no effect" not in line]]
    return None if done.returncode == 2 else result, done.stderr


def trials(shardplan, command, settings, name):
    """Each value, whether it changed the result, whether it was refused by name, and standard error."""
    plain, _ = outcome(shardplan, command, settings, name)
    for value in SETTINGS[name]:
        if value == "BASELINE":
            value = shardplan.eval(**SITUATIONS["one plan of totals"][1])["plan_id"]
        result, said = outcome(shardplan, command, {**settings, name: value}, name)
        # A dimension may be refused for the lack of another, such as dense_layers without ffn_hidden.
        is_refused = result is None and (name in DIMENSIONS or name in said.replace("-", "_"))
        yield value, result not in (plain, None), is_refused, said


def problem_with(shardplan, command, settings, name):
    is_heeded = name in MAY_NOT_BIND | LIFTS_LIMITS or (name in SPEED and command == "sweep")
    for value, has_effect, is_refused, said in trials(shardplan, command, settings, name):
        is_warned = name in idle_in(said)
        if is_warned and has_effect and name not in settings:
            return f"{name} {value} has an effect, and a warning says that it has none"
        is_answered = has_effect or is_refused or is_warned or "a pipeline needs global_batch" in said
        opens_axis = value == "auto" and DEFAULTS[name] not in ("", "auto")
        if opens_axis and not is_answered and name not in MAY_NOT_BIND:
            return f"{name} auto has no effect, and draws no warning"
        is_heeded |= is_answered
    return None if is_heeded else f"{name} has no effect, and draws no warning"


def test_every_row_of_the_table_is_read():
    assert len(ROWS) == len(re.findall(r"^SP_SETTING\(", TABLE, re.M))


@pytest.mark.parametrize("situation", SITUATIONS)
def test_each_setting_has_an_effect_or_draws_a_warning(shardplan, situation):
    command, settings = SITUATIONS[situation]
    result, said = outcome(shardplan, command, settings, "cards")
    assert result and idle_in(said) == set()
    problems = [problem_with(shardplan, command, settings, name) for name in SETTINGS
                if name not in DIMENSIONS]
    assert not any(problems), "\n".join(filter(None, problems))


@pytest.mark.parametrize("model", ["llama-3.2-1b", "gpt-oss-20b", "deepseek-v3.2", "deepseek-v4-flash",
                                   "qwen3-next-80b-a3b", "nemotron-3-nano", "totals"])
def test_each_dimension_has_an_effect_or_draws_a_warning(shardplan, model):
    settings = TOTALS if model == "totals" else dict(DENSE, model=model)
    problems = [problem_with(shardplan, "eval", settings, name) for name in DIMENSIONS
                if name != "model_family"]  # only launch reads it
    assert not any(problems), "\n".join(filter(None, problems))


@pytest.mark.parametrize("name", sorted(MAY_NOT_BIND))
def test_a_setting_that_may_not_bind_does_so_somewhere(shardplan, name):
    assert any(has_effect for command, settings in SITUATIONS.values()
               for _, has_effect, _, _ in trials(shardplan, command, settings, name))


def warnings_in(done):
    return [line for line in done.stderr.splitlines() if "no effect" in line or "probably meant" in line]


def test_settings_with_one_cause_share_a_warning(shardplan):
    [said] = warnings_in(shardplan("sweep", **TOTALS, tp="auto", pp="auto"))
    assert said.startswith("warning: tp, pp have no effect with accounting sheet")


def test_a_file_is_heard_but_may_describe_more_of_the_cluster_than_the_job_uses(shardplan, tmp_path):
    (tmp_path / "job.json").write_text(json.dumps(dict(DENSE, inter_gib_per_s=10, async_tp=True, tp=1)))
    assert idle_in(shardplan("eval", "job.json").stderr) == {"async_tp"}


def test_a_record_and_its_plans_draw_no_new_warnings(shardplan):
    settings = dict(MOE, tp="1,2", async_tp=True, dispatcher="mc2", ep="1,8", cp=1, fronts=2, max_rows=50,
                    require="tp<=1,ep<=1", framework="generic", expert_imbalance=1.5)
    assert warnings_in(shardplan("sweep", "-o", "r.csv", **settings)) == []
    for line in ("sweep r.run.json", "eval --plan r.csv:1", "launch --plan r.csv:1"):
        assert warnings_in(shardplan(*line.split())) == [], line
    assert idle_in(shardplan("eval", "--plan", "r.csv:1", cp_style="ulysses").stderr) == {"cp_style"}


def test_a_batch_warns_for_the_jobs_that_a_flag_does_not_reach(shardplan, tmp_path):
    (tmp_path / "jobs.csv").write_text("name,model\ndense,llama-3.2-1b\nsparse,olmoe-1b-7b\n")
    shardplan("batch", "jobs.csv", "-o", "out", cluster="h100", cards=8, seq_len=4096, expert_imbalance=2)
    rows = read_csv(tmp_path / "out/summary.csv")
    assert ["expert_imbalance has no effect" in row["warnings"] for row in rows] == [True, False]


def test_a_fit_warns_of_the_flags_that_reach_no_run(shardplan, tmp_path):
    (tmp_path / "runs.csv").write_text("model,cards,ep,measured_tokens_per_s_per_card\n"
                                       "llama-3.2-1b,8,,30000\nolmoe-1b-7b,8,8,20000\n")
    done = shardplan("calibrate", "--runs", "runs.csv", cluster="h100", seq_len=4096, expert_imbalance=2,
                     fronts=3, train_tokens="1T", cards=16, inter_gib_per_s=10)
    assert idle_in(done.stderr) == {"fronts", "train_tokens", "cards"}


@pytest.mark.parametrize("line, settings, words", [
    ("sweep -o r.xlsx --bom", DENSE, "bom has no effect on a workbook"),
    ("launch --data d", DENSE, "--data has no effect without -o"),
    ("launch -o run --no-trainer --tokenizer t", DENSE, "--tokenizer has no effect with --no-trainer"),
    ("launch --hosts hosts.csv --rank 0", {}, "--rank has no effect without a plan"),
    ("eval --train-tokens 1T --goodput-pct 0.9", DENSE, "0.9 is taken as 0.9%; 90 was probably meant"),
    ("sweep --time-error-pct 0.3", DENSE, "time_error_pct is a percentage, so 0.3 is taken as 0.3%; 30 was"),
    ("sweep --require cards<=8,mfu_pct>=0.25", DENSE, "mfu_pct is a percentage, so 0.25 is taken as 0.25%"),
    ("eval --train-tokens 1T --goodput-pct 90 --memory-error-pct 1", DENSE, None),
])
def test_other_slips_draw_one_warning(shardplan, tmp_path, line, settings, words):
    (tmp_path / "hosts.csv").write_text("server_id,device_id\na,0\n")
    said = warnings_in(shardplan(*line.split(), **settings))
    assert [words in text for text in said] == [True] if words else said == []
