"""Files of jobs, and what tests ask of the folders that they become."""
import csv
import os

from program import read_csv

SMALL = {"model": "llama-3.2-1b", "cluster": "h100", "cards": 8, "seq_len": 2048, "global_batch": 64}
TOO_LARGE = {**SMALL, "model": "llama-3.1-405b"}


def write_rows(path, rows, delimiter=",", encoding="utf-8"):
    """Writes dicts as a CSV with the union of their keys."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    with open(path, "w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, names, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def job(name, **settings):
    return {"name": name, **SMALL, **settings}


def run_batch(shardplan, rows, folder, *args, status=0, **settings):
    """Returns the summary's rows."""
    write_rows(shardplan.folder / "jobs.csv", rows)
    shardplan("batch", "jobs.csv", "-o", folder, *args, status=status, **settings)
    return read_csv(shardplan.folder / folder / "summary.csv")


def contents(folder):
    """Every entry of a folder, hidden ones too, with its bytes."""
    return {path.name: path.read_bytes() if path.is_file() else None for path in folder.iterdir()}


def environment(program, **more):
    """For a script that must run this program."""
    return {**os.environ, "SHARDPLAN": str(program), **more}
