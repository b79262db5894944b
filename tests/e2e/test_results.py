"""The examples in results/ are what the program writes today."""
import os
import subprocess

from program import ROOT


def test_the_examples_are_current(binary, tmp_path):
    subprocess.run([ROOT / "scripts" / "results", tmp_path], env={**os.environ, "SHARDPLAN": str(binary)},
                   check=True)
    written = list(tmp_path.iterdir())
    assert written
    for path in written:
        assert path.read_bytes() == (ROOT / "results" / path.name).read_bytes(), "run scripts/results"
