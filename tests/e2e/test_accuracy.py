"""Holds the figures of docs/accuracy.md, so that accuracy cannot slip unnoticed."""
import json
import subprocess
import sys

import pytest

from program import ROOT

pytestmark = pytest.mark.no_sanitizer  # Python loads the library


def validate(binary, *args):
    command = [sys.executable, "-B", ROOT / "scripts" / "validate", "--build", binary.parent, *args]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def figures(binary):
    return json.loads(validate(binary, "--json"))


@pytest.mark.parametrize("name, rows, median_pct, p90_pct", [
    ("Throughput", 86, 6, 23),
    ("Throughput, calibrated on the publisher's other runs", 83, 6, 22),
    ("Throughput, calibrated on one of them", 83, 6.5, 23),
    ("Reserved memory", 38, 5, 16),
    ("Live tensors", 11, 1, 1),
    ("Collectives of 16 MiB and more", 45, 12, 40),
    ("DeepEP's rate", 8, 5, 15),
])
def test_errors_stay_within_their_bounds(figures, name, rows, median_pct, p90_pct):
    figure = figures["Figure"][name]
    assert figure["count"] == rows
    assert figure["median_pct"] <= median_pct
    assert figure["p90_pct"] <= p90_pct


def test_runs_of_one_series_are_ordered(figures):
    assert figures["Pairs"]["ordered"] >= 0.9 * figures["Pairs"]["count"] > 0


def test_the_manual_has_the_current_figures(binary):
    manual = (ROOT / "docs" / "accuracy.md").read_text(encoding="utf-8").splitlines()
    assert [line for line in validate(binary).splitlines() if line not in manual] == []
