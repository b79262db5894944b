"""Run records, and plans that are taken from a stored result."""
import csv
import json
import shutil

import pytest

from program import read_csv
from sheet_oracle import WORKED

SCENARIOS = {
    "sheet": WORKED,
    "phases": dict(model="qwen3-30b-a3b", cluster="ascend-910c", seq_len=4096, max_cards=48, pp="auto",
                   tp="1,2", global_batch_tokens="1M..2M", train_tokens="1T", require="mfu_pct>=5",
                   name="名字 \"=1\""),
    "dialect": dict(WORKED, decimal_comma=True, bom=True, max_rows=20, columns="plan_id,step_s"),
}


@pytest.fixture
def ranked(shardplan, tmp_path):
    """The rows of ranked.csv."""
    shardplan("sweep", "-o", "ranked.csv", **WORKED)
    return read_csv(tmp_path / "ranked.csv")


def save(path, rows, delimiter=",", encoding="utf-8"):
    with open(path, "w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def as_a_spreadsheet_saves(cell, decimal_mark):
    if cell in ("true", "false"):
        return cell.upper()
    return f"{float(cell):.6G}".replace(".", decimal_mark) if cell[0].isdigit() else cell


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_record_reproduces_both_files_also_in_place(shardplan, tmp_path, name):
    shardplan("sweep", "-o", "first.csv", **SCENARIOS[name])
    want = [(tmp_path / f"first.{ending}").read_bytes() for ending in ("csv", "run.json")]
    for stem in ("second", "first"):
        shardplan("sweep", "first.run.json", "-o", f"{stem}.csv", threads=3)
        assert [(tmp_path / f"{stem}.{ending}").read_bytes() for ending in ("csv", "run.json")] == want


def test_a_record_counts_the_rows_and_keeps_the_warnings(shardplan, tmp_path):
    shardplan("sweep", "-o", "ranked.csv", **WORKED, max_rows=3)
    record = json.loads((tmp_path / "ranked.run.json").read_text())
    assert record["counts"]["rows"] == 3 and "max_rows" in record["warnings"][0]


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_a_pipe_has_no_record(shardplan, tmp_path, output):
    assert shardplan("sweep", "-o", output, **WORKED).stdout == shardplan("sweep", **WORKED).stdout
    assert not list(tmp_path.iterdir())


def test_an_output_never_replaces_the_scenario(shardplan, tmp_path):
    (tmp_path / "job.run.json").write_text(json.dumps(WORKED))
    assert "job.run.json" in shardplan.refusal("sweep", "job.run.json", "-o", "job.csv")
    assert json.loads((tmp_path / "job.run.json").read_text()) == WORKED


@pytest.mark.parametrize("name", ["sheet", "phases"])
def test_a_plan_by_row_and_by_id(shardplan, tmp_path, name):
    shardplan("sweep", "-o", "ranked.csv", **SCENARIOS[name])
    rows = read_csv(tmp_path / "ranked.csv")
    for number in (1, len(rows) // 2, len(rows)):
        row = rows[number - 1]
        got = shardplan.eval(plan=f"ranked.csv:{number}", status=0)
        assert (got["plan_id"], f"{got['step_s']:.6f}") == (row["plan_id"], row["step_s"])
        assert shardplan.eval(plan=f"ranked.csv:{row['plan_id']}") == got
        assert shardplan.eval("ranked.run.json", plan=row["plan_id"]) == got


def test_flags_go_on_top_of_a_stored_plan(shardplan, tmp_path):
    scenario = dict(model="llama-3-8b", cluster="h100", seq_len=2048, cards=16)
    shardplan("sweep", "-o", "ranked.csv", **scenario, recompute="none", fsdp=16, cp=1, micro_batch=1)
    for change in (dict(seq_len=8192), dict(recompute="full"), dict(cluster="b200"), dict(cards=32, fsdp=32)):
        assert shardplan.eval(plan="ranked.csv:1", **change) == shardplan.eval(**{**scenario, **change})


@pytest.mark.parametrize("reference, cause", [
    ("ranked.csv:0", "from 1 to"), ("ranked.csv:100000", "from 1 to"), ("ranked.csv:1.5", "from 1 to"),
    ("ranked.csv:", "from 1 to"), ("ranked.csv", "which row?"),
    ("ranked.csv:c2048-fsdp1", "no row has the plan_id"), ("absent.csv:1", "absent.csv"),
    ("ranked.run.json:1", "name the result's CSV")])
def test_a_bad_reference(shardplan, ranked, reference, cause):
    assert cause in shardplan.refusal("eval", plan=reference)


def test_a_missing_record(shardplan, tmp_path, ranked):
    (tmp_path / "ranked.run.json").unlink()
    assert "ranked.run.json is missing" in shardplan.refusal("eval", plan="ranked.csv:1")


@pytest.mark.parametrize("delimiter, decimal_mark, encoding", [(",", ".", "utf-8-sig"), (";", ",", "cp1252"),
                                                               (";", ".", "utf-8"), ("\t", ".", "utf-16")])
def test_a_sorted_and_saved_result_counts_rows_as_they_stand(shardplan, tmp_path, ranked, delimiter,
                                                             decimal_mark, encoding):
    rows = [dict({column: as_a_spreadsheet_saves(cell, decimal_mark) for column, cell in row.items()},
                 remark="ok")
            for row in sorted(ranked, key=lambda row: float(row["peak_gib"]))]
    assert rows[0]["plan_id"] != ranked[0]["plan_id"]
    save(tmp_path / "ranked.csv", rows, delimiter, encoding)
    done = shardplan("eval", "--json", plan="ranked.csv:1")
    assert json.loads(done.stdout)["plan_id"] == rows[0]["plan_id"] and "saved again" in done.stderr


@pytest.mark.parametrize("delimiter, marks", [(",", ",."), (";", ".,"), (";", ",.")])
def test_a_result_saved_with_grouped_thousands(shardplan, tmp_path, ranked, delimiter, marks):
    def formatted(cell):
        number = f"{float(cell):,.{len(cell.partition('.')[2])}f}" if cell[0].isdigit() else cell
        return number.translate(str.maketrans(",.", marks))
    rows = [{column: formatted(cell) for column, cell in row.items()} for row in ranked]
    save(tmp_path / "ranked.csv", rows, delimiter)
    assert shardplan.eval(plan="ranked.csv:2")["plan_id"] == ranked[1]["plan_id"]


def test_deleted_rows_draw_a_warning(shardplan, tmp_path, ranked):
    save(tmp_path / "ranked.csv", ranked[3:8])
    done = shardplan("eval", plan="ranked.csv:1")
    assert ranked[3]["plan_id"] in done.stdout and "warning: ranked.csv has 5 rows" in done.stderr


def test_an_edited_figure_is_refused_by_line(shardplan, tmp_path, ranked):
    ranked[4]["peak_gib"] = "12.5"
    save(tmp_path / "ranked.csv", ranked)
    assert 'ranked.csv:6: peak_gib is "12.5"' in shardplan.refusal("eval", plan="ranked.csv:1")


@pytest.mark.parametrize("other", [dict(hbm_gib=97), dict(inter_gib_per_s=49), dict(experts=1536),
                                   dict(fronts=2), dict(objectives="min:peak_gib", fronts="all")], ids=str)
def test_another_runs_record_is_refused(shardplan, tmp_path, other):
    shardplan("sweep", "-o", "ranked.csv", **WORKED, fronts="all")
    shardplan("sweep", "-o", "other.csv", **{**WORKED, "fronts": "all", **other})
    shutil.copy(tmp_path / "other.run.json", tmp_path / "ranked.run.json")
    assert "record" in shardplan.refusal("eval", plan="ranked.csv:1")


def test_a_result_without_plan_ids(shardplan, tmp_path, ranked):
    shardplan("sweep", "-o", "narrow.csv", **WORKED, columns="peak_gib,tokens_per_s")
    assert shardplan.eval(plan="narrow.csv:7")["plan_id"] == ranked[6]["plan_id"]
    save(tmp_path / "narrow.csv", read_csv(tmp_path / "narrow.csv")[::-1])
    assert "has no plan_id column" in shardplan.refusal("eval", plan="narrow.csv:7")
