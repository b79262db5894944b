"""Shards, and merging them."""
import json
import shutil

import pytest

from program import read_csv
from sheet_oracle import WORKED

RANGE = dict(WORKED, cards="1024..2048", baseline="c2048-fsdp2048-ep128-efsdp16-full")
SCENARIOS = {
    "a range": (RANGE, 3, 0),
    "phases": (dict(model="qwen3-30b-a3b", cluster="h100", seq_len=4096, max_cards=32, pp="auto",
                    global_batch=192, require="mfu_pct>=5", fronts=3), 4, 0),
    "columns and a cut": (dict(RANGE, columns="peak_gib,cards", max_rows=9, decimal_comma=True), 2, 0),
    "unfit rows": (dict(WORKED, include_unfit=True), 2, 0),
    "empty shards": (dict(WORKED, ep="128,256", cp=1), 7, 0),
    "nothing fits": (dict(WORKED, cards="128,256"), 3, 1),
}


def sweep_shards(shardplan, count, stem="part", **scenario):
    names = [f"{stem}-{k}.csv" for k in range(count)]
    for k, name in enumerate(names):
        shardplan("sweep", "-o", name, shard=f"{k}/{count}", **scenario)
    return names


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_merge_gives_what_one_sweep_does(shardplan, tmp_path, name):
    scenario, count, status = SCENARIOS[name]
    parts = sweep_shards(shardplan, count, **scenario)
    whole = shardplan("sweep", "-o", "ranked.csv", status=status, **scenario)
    files = [tmp_path / "ranked.csv", tmp_path / "ranked.run.json"]
    want = [path.read_bytes() for path in files]
    for path in files:
        path.unlink()
    merged = shardplan("merge", *reversed(parts), "-o", "ranked.csv", status=status)
    assert [path.read_bytes() for path in files] == want
    # How many plans the bounds spared is a fact of one run, which a merge does not know.
    summary = [line for line in whole.stderr.splitlines() if not line.startswith("Timed ")]
    assert merged.stderr.splitlines() == summary
    if name == "empty shards":
        assert any(read_csv(tmp_path / part) == [] for part in parts)


def test_flags_shape_the_merged_output(shardplan):
    parts = sweep_shards(shardplan, 2, **WORKED)
    shape = dict(columns="all", max_rows=5, semicolons=True)
    assert shardplan("merge", *parts, **shape).stdout == shardplan("sweep", **WORKED, **shape).stdout


@pytest.fixture
def parts(shardplan):
    return sweep_shards(shardplan, 3, **RANGE)


def test_a_missing_shard(shardplan, parts, tmp_path):
    assert "missing: 1/3" in shardplan.refusal("merge", parts[0], parts[2], "-o", "ranked.csv")
    assert not (tmp_path / "ranked.csv").exists()


def test_a_repeated_shard(shardplan, parts, tmp_path):
    for ending in ("csv", "run.json"):
        shutil.copy(tmp_path / f"part-1.{ending}", tmp_path / f"copy.{ending}")
    assert "shard 1/3 is repeated" in shardplan.refusal("merge", *parts, "copy.csv")


@pytest.mark.parametrize("change, cause", [(dict(shard="2/3", hbm_gib=95), "hbm_gib"),
                                           (dict(shard="2/3", fronts=1), "fronts"),
                                           (dict(shard="2/4"), "one of 4 shards"),
                                           ({}, "is not a shard")], ids=str)
def test_a_foreign_shard(shardplan, parts, change, cause):
    shardplan("sweep", "-o", parts[2], **{**RANGE, **change})
    message = shardplan.refusal("merge", *parts)
    assert parts[2] in message and cause in message


def test_an_edited_shard(shardplan, parts, tmp_path):
    path = tmp_path / parts[1]
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert "part-1.csv: was edited" in shardplan.refusal("merge", *parts)


def test_a_shard_of_another_version(shardplan, parts, tmp_path):
    path = tmp_path / "part-1.run.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "program_version": "0.0.1"}))
    assert "shardplan 0.0.1" in shardplan.refusal("merge", *parts)


def test_the_output_never_replaces_a_shard(shardplan, parts, tmp_path):
    before = (tmp_path / parts[0]).read_bytes()
    shardplan.refusal("merge", *parts, "-o", parts[0])
    assert (tmp_path / parts[0]).read_bytes() == before
