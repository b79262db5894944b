"""The error on a run after `shardplan calibrate` has seen other runs of its publisher on its cluster."""
import csv
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from validation.library import Library
from validation.runs import THROUGHPUT, Run

Pairs = list[tuple[float, float]]


def predict_calibrated(library: Library, program: Path, run: Run, seen: Sequence[Run]) -> float:
    rows = [{**other.settings, f"measured_{THROUGHPUT}": str(other.throughput)} for other in seen]
    with TemporaryDirectory() as folder:
        table, cluster = Path(folder, "runs.csv"), Path(folder, "cluster.json")
        with table.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, sorted({key for row in rows for key in row}))
            writer.writeheader()
            writer.writerows(rows)
        done = subprocess.run([program, "calibrate", "--runs", table, "--quiet", "-o", cluster],
                              capture_output=True, text=True)
        if done.returncode != 0:
            raise ValueError(done.stderr.strip())
        return library.evaluate({**run.settings, "cluster": cluster}, THROUGHPUT)[0]


def compare_calibrated(library: Library, program: Path, runs: Sequence[Run]) -> tuple[Pairs, Pairs]:
    """(predicted, measured) after all the other runs, and after the one halfway round the publisher's list.

    The next in the list would flatter the fit: it is often the same run with one option changed.
    """
    def site(run: Run) -> tuple[str, str | None]:
        return run.publisher, run.cells.get("cluster")

    by_others: Pairs = []
    by_one: Pairs = []
    for index, run in enumerate(runs):
        others = [other for other in (*runs[index + 1:], *runs[:index]) if site(other) == site(run)]
        if others:
            opposite = others[len(others) // 2]
            by_others.append((predict_calibrated(library, program, run, others), run.throughput))
            by_one.append((predict_calibrated(library, program, run, [opposite]), run.throughput))
    return by_others, by_one
