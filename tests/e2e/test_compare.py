"""Why one plan beats another, in compare and in a sweep's summary."""
import json
import re

import pytest

from program import parse_csv

JOB = dict(model="llama-3-8b", cluster="h100", seq_len=4096)
PARAMS = 8_030_261_248  # Llama 3 8B's published count
GIB = 2**30


def compare(shardplan, *plans, **settings):
    return json.loads(shardplan("compare", *plans, "--json", **settings).stdout)


def terms(breakdown):
    return {term["name"]: term for term in breakdown["terms"]}


def test_full_recompute_costs_a_forward_pass_and_saves_activations(shardplan):
    found = compare(shardplan, "c8-fsdp8", "c8-fsdp8-full", **JOB)
    assert [tuple(row.values()) for row in found["settings"]] == [("recompute", "none", "full"),
                                                                  ("recompute_layers", "0", "32")]
    largest = found["time"]["terms"][0]
    assert (found["time"]["unit"], largest["name"], largest["a"]) == ("s/step", "recompute_s", 0)
    assert 0.25 < largest["b"] / found["a"]["compute_s"] < 0.36  # a third, less the head's share
    assert found["gain_pct"] < 0 and found["main_reason"] == "less recompute"
    assert terms(found["memory"])["activation_gib"]["change"] < 0


def test_twice_the_cards_halve_the_weights_and_are_compared_by_token(shardplan):
    found = compare(shardplan, "c8-fsdp8", "c16-fsdp16", **JOB, param_bytes=4)
    assert terms(found["memory"])["weights_gib"]["change"] == pytest.approx(-4 * PARAMS / 16 / GIB, rel=1e-3)
    assert found["time"]["unit"] == "s/Mtoken" and found["main_reason"] == "more cards"
    assert found["time"]["b"] == pytest.approx(found["b"]["step_s"] * 1e6 / (16 * 4096))
    assert sum(term["change"] for term in found["time"]["terms"]) == pytest.approx(found["time"]["change"])


def test_the_terms_add_up_and_the_largest_comes_first(shardplan):
    found = compare(shardplan, "c32-fsdp32-ep8-efsdp4-cp2-full-so", "c32-fsdp4-ep4-efsdp2-tp2-pp4",
                    **{**JOB, "model": "qwen3-30b-a3b"}, global_batch=64)
    for breakdown, column in (found["time"], "step_s"), (found["memory"], "peak_gib"):
        changes = [term["change"] for term in breakdown["terms"]]
        assert len(changes) > 3 and changes == sorted(changes, key=abs, reverse=True)
        assert sum(changes) == pytest.approx(found["b"][column] - found["a"][column])


@pytest.mark.parametrize("error_pct, within", [(5, False), (60, True)])
def test_a_gain_within_the_error_is_called_that(shardplan, error_pct, within):
    said = shardplan("compare", "c8-fsdp8-full", "c8-fsdp8", **JOB, time_error_pct=error_pct).stdout
    assert re.search(r"B is [23]\d\.\d% faster, mainly through less recompute", said)
    assert ("within the model's error" in said) == within


def test_rows_files_and_names_are_plans(shardplan, tmp_path):
    shardplan("sweep", "-o", "ranked.csv", **JOB, cards=8, fsdp=8, cp=1, micro_batch=1, recompute="none")
    same = compare(shardplan, "c8-fsdp8", "ranked.csv:1")
    assert (same["settings"], same["time"]["terms"], same["main_reason"]) == ([], [], None)
    (tmp_path / "long.json").write_text(json.dumps({**JOB, "cards": 8, "seq_len": 8192}))
    assert {"name": "seq_len", "a": "4096", "b": "8192"} in compare(shardplan, "ranked.csv:1",
                                                                    "long.json")["settings"]
    assert "ranked.csv" in shardplan.refusal("compare", "ranked.csv:1", "ranked.csv:999")
    assert "c8-fsdp3" in shardplan.refusal("compare", "ranked.csv:1", "c8-fsdp3")


def test_a_name_with_dots_is_a_plan_and_no_file(shardplan):
    job = dict(model="qwen3-30b-a3b", cluster="h100", framework="megatron", seq_len=4096, global_batch=64)
    names = ["c16-fsdp1-ep8-sel-re.norm.activation", "c16-fsdp1-ep8-pp2-layout25.23"]
    for name in names:
        assert shardplan.eval(plan=name, **job)["plan_id"] == name
        shardplan("launch", "-o", name + ".run", plan=name, **job)
    assert all(name in shardplan("compare", *names, **job).stdout for name in names)
    assert "which row?" in shardplan.refusal("eval", plan="c16-fsdp1-ep8.csv", **job)


def test_the_baseline_has_its_main_reason(shardplan):
    said = shardplan("sweep", **JOB, cards=8, global_batch=8, baseline="c8-fsdp8-full").stderr
    assert "the faster plan has less recompute" in said


def test_the_summary_leaves_out_rows_that_save_next_to_nothing(shardplan):
    done = shardplan("sweep", **JOB, cards=256, fronts=1)
    rows = parse_csv(done.stdout)
    least_gib = min(float(row["peak_gib"]) for row in rows)
    hbm_gib = 100 * float(rows[0]["peak_gib"]) / float(rows[0]["hbm_pct"])
    leanest = next(row for row in rows if float(row["peak_gib"]) <= least_gib + 0.02 * hbm_gib)
    assert leanest is not rows[-1] and re.search(rf"Leanest +{leanest['plan_id']} ", done.stderr)
    shown = re.findall(r"^[ >]+\d+ +(c256\S+)", done.stderr, re.MULTILINE)
    assert (shown[0], shown[-1]) == (rows[0]["plan_id"], leanest["plan_id"])


def closed_axes(shardplan, **settings):
    said = shardplan("sweep", **JOB, cards=8, **settings).stderr
    return set(re.findall(r"\w+", said.partition("Not searched")[2].partition("the command")[0]))


def test_the_summary_names_the_closed_axes(shardplan):
    plain = closed_axes(shardplan)
    assert {"tp", "pp", "pp_chunks", "loss_chunks"} <= plain
    assert not plain & {"cp", "dispatcher", "fp8_params"}
    stated = closed_axes(shardplan, tp="auto", pp=1)
    assert "loss_chunks" in stated and not stated & {"tp", "pp", "pp_chunks"}


def test_the_summary_says_what_optimize_would_gain(shardplan):
    job = dict(JOB, cards=8, global_batch=64)
    done = shardplan("sweep", **job, columns="plan_id,tokens_per_s,recommended")
    swept = next(float(row["tokens_per_s"]) for row in parse_csv(done.stdout) if row["recommended"] == "true")
    gain_pct, plan, trainer = re.search(r"gains (\d+)% on .* with\s+(\S+)\s+\[(\S+)\]", done.stderr).groups()
    named = shardplan.eval(plan=plan, framework=trainer, **job)
    assert named["fits"] and round(100 * (named["tokens_per_s"] / swept - 1)) == int(gain_pct) > 0
    fastest = max(float(row["tokens_per_s"]) for row in shardplan.sweep(search="all", **job))
    assert fastest > named["tokens_per_s"] - 0.1


def test_the_summary_says_when_optimize_would_gain_nothing(shardplan):
    job = dict(JOB, model="llama-3.2-1b", cards=1, framework="torchtitan", micro_batch=1)
    assert "gains nothing" in shardplan("sweep", **job).stderr


def test_a_chunked_loss_is_named_where_the_logits_do_not_fit(shardplan):
    # 131,072 tokens by 128,256 words are 63 GiB in fp32, before their gradient.
    job = {**JOB, "seq_len": 131072, "cards": 8, "cp": 1}
    assert re.search(r"Wider search +--loss-chunks 8 finds", shardplan("sweep", status=1, **job).stderr)
    shardplan("sweep", **job, loss_chunks=8)
