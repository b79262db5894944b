"""Flags, help, lists and exit statuses."""
import json
import re
import shlex

import pytest

from program import flags
from sheet_oracle import WORKED, WORKED_PLAN

SMALL = ["--model", "llama-3-8b", "--cluster", "h100", "--cards", "16"]
PLAN = [*SMALL, "--seq-len", "4096"]


def test_version(shardplan):
    assert re.fullmatch(r"shardplan \d+\.\d+\.\d+\n", shardplan("--version").stdout)


def test_no_command_prints_the_help_as_an_error(shardplan):
    done = shardplan(status=2)
    assert done.stdout == "" and done.stderr == shardplan("--help").stdout


def test_every_command_has_help_with_examples(shardplan):
    commands = re.findall(r"^  (\w+)  ", shardplan("--help").stdout.split("Examples")[0], re.MULTILINE)
    assert {"sweep", "eval", "merge", "list"} <= set(commands)
    for command in commands:
        text = shardplan(command, "--no-such-flag", "--help").stdout
        assert text.startswith(f"Usage: shardplan {command} ")
        assert f"shardplan {command} " in text.split("Examples")[1]
        assert shardplan("help", command).stdout == text


def test_the_examples_of_the_help_run(shardplan, tmp_path):
    for name in ("export.json", "scenario.json"):
        (tmp_path / name).write_text(json.dumps({**WORKED, **WORKED_PLAN}))
    shardplan("sweep", "scenario.json", "--shard", "1/2", "-o", "part-1.csv")
    (tmp_path / "jobs.csv").write_text("name,cards\nsmall,8\nlarge,16\n")
    for part in (0, 1):
        shardplan("batch", "jobs.csv", "-o", f"part-{part}", shard=f"{part}/2", model="llama-3-8b",
                  seq_len=4096)
    for command in ("merge", "list", "sweep", "eval"):
        examples = shardplan(command, "--help").stdout.split("Examples")[1].replace("\\\n", "")
        lines = re.findall(r"^  shardplan (.*)", examples, re.MULTILINE)
        assert lines
        for line in lines:
            shardplan(*shlex.split(line), status=(0, 1) if command == "eval" else 0)


@pytest.mark.parametrize("spelling", [["--seq-len=4096"], ["--seq_len", "4096"], ["--seq-len", "4k"]])
def test_spellings_of_a_flag(shardplan, spelling):
    assert shardplan.eval(*SMALL, *spelling) == shardplan.eval(*PLAN)


@pytest.mark.parametrize("words, value", [(["--swap-optimizer"], True), (["--swap-optimizer", "true"], True),
                                          (["--swap-optimizer", "false"], False),
                                          (["--swap-optimizer=no"], False)])
def test_booleans(shardplan, words, value):
    assert shardplan.eval(*words, *PLAN)["swap_optimizer"] is value


def test_a_bare_boolean_leaves_the_scenario_alone(shardplan, tmp_path):
    (tmp_path / "job.json").write_text(json.dumps({**WORKED, **WORKED_PLAN}))
    assert shardplan.eval("--swap-activation", "job.json")["plan_id"].endswith("efsdp16-full-sa")


def test_flags_override_the_file(shardplan, tmp_path):
    (tmp_path / "job.json").write_text(json.dumps({**WORKED, **WORKED_PLAN}))
    want = shardplan.eval(**{**WORKED, **WORKED_PLAN, "layers": 30})
    assert shardplan.eval("--layers", 30, "job.json") == want


@pytest.mark.parametrize("words, cause", [
    (["swep"], "did you mean sweep?"),
    (["--cards", "8", "sweep"], "a command must come before --cards"),
    (["sweep", *SMALL, "--seq-lne", "8"], "did you mean --seq-len?"),
    (["sweep", *PLAN, "--ouptut", "x.csv"], "did you mean --output?"),
    (["sweep", *PLAN, "-threads", "2"], "did you mean --threads?"),
    (["sweep", *PLAN, "-x"], "unknown flag -x"),
    (["sweep", *PLAN, "--cards", "32"], "--cards is given twice"),
    (["sweep", *PLAN, "--seq_len=8"], "--seq-len is given twice"),
    (["sweep", *PLAN, "-o", "a.csv", "--output", "b.csv"], "--output is given twice"),
    (["sweep", *PLAN, "--ep", "--cp", "2"], "--ep needs a value"),
    (["sweep", *PLAN, "-o"], "--output needs a value"),
    (["sweep", *PLAN, "--compile", "maybe"], "maybe"),
    (["sweep", *PLAN, "--layers", "61.5"], "61.5"),
    (["sweep", *PLAN, "--hbm-gib", "-1"], "hbm_gib"),
    (["sweep", *flags(**{**WORKED, "topk": 4096})], "topk"),
    (["sweep", *PLAN, "--encoding", "klingon"], "klingon"),
    (["sweep", *PLAN, "--columns", "plan_id,peak_gb"], "did you mean peak_gib?"),
    (["sweep", *PLAN, "--columns", "cards,cards"], "cards is named twice"),
    (["sweep", *PLAN, "--columns", "train_days"], "needs train_tokens"),
    (["sweep", *PLAN, "--baseline", "fastest"], "baseline"),
    (["sweep", *PLAN, "--pp", "2"], "global"),
    (["sweep", *PLAN, "--tp", "3"], "3 must divide heads 32"),
    (["sweep", *PLAN, "--ep", "2"], "a model without experts"),
    (["sweep", *PLAN, "--framework", "veomni", "--tp", "2"], "megatron"),
    (["sweep", *PLAN, "-o", "x.json"], "a result is a CSV"),
    (["sweep", "a.json", "b.json"], 'unexpected argument "b.json"'),
    (["sweep", "absent.json"], "absent.json"),
    (["eval", *PLAN, "--lang", "fr"], "must be en or zh"),
    (["eval", *PLAN, "--json=perhaps"], "must be true or false"),
    (["eval", *PLAN, "--fsdp", "3"], "fsdp"),
    (["merge"], "an argument is missing"),
    (["merge", "a.csv", "--cards", "8"], "merge does not take --cards"),
    (["list", "model"], "did you mean models?"),
    (["list", "clusters", "h1000"], "did you mean h100?"),
])
def test_bad_input_is_refused_with_its_cause(shardplan, tmp_path, words, cause):
    done = shardplan(*words, status=2)
    assert cause in done.stderr and done.stdout == ""
    assert not list(tmp_path.iterdir())


def test_eval_prints_a_plan_that_does_not_fit_and_exits_1(shardplan):
    assert shardplan.eval(*PLAN, hbm_gib=8, status=1)["fits"] is False
    assert shardplan.eval(*PLAN, status=0)["fits"] is True


def test_list_columns_names_every_key_of_eval(shardplan):
    listed = re.findall(r"^  (\w+)", shardplan("list", "columns").stdout, re.MULTILINE)
    figures = shardplan.eval(*PLAN)
    assert sorted(listed) == sorted(figures)
    assert not any(isinstance(value, (dict, list)) for value in figures.values())


def test_list_settings_names_every_flag_of_the_help(shardplan):
    listed = re.findall(r"^  (\w+)", shardplan("list", "settings").stdout, re.MULTILINE)
    part = shardplan("sweep", "--help").stdout.split("Settings (")[1].split("Examples")[0]
    in_help = re.findall(r"--([\w-]+)", part)
    assert "seq_len" in listed and sorted(listed) == sorted(name.replace("-", "_") for name in in_help)


def test_lists_of_presets_and_trainers(shardplan):
    assert re.search(r"^llama-3-8b +8.03B ", shardplan("list", "models").stdout, re.MULTILINE)
    assert re.search(r"^ascend-950dt .*\*", shardplan("list", "clusters").stdout, re.MULTILINE)
    assert re.search(r"host_gib +128 GiB +assumed", shardplan("list", "clusters", "h100").stdout)
    assert shardplan("list", "clusters", "h100").stdout in shardplan("list", "clusters", "--sources").stdout
    assert re.search(r"^veomni .*\n(  .*\n)*  lacks +tp above 1", shardplan("list", "frameworks").stdout,
                     re.MULTILINE)
