"""Runs a launch folder's scripts against a stand-in for torchrun, and reads what a trainer would get."""
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

TRAINERS = ["torchtitan", "torchtitan-npu", "mindspeed-llm", "mindspeed-mm", "veomni", "megatron"]
RECORDER = "#!/bin/sh\nprintf '%s\\0' \"$#\" \"$@\"\nenv -0\n"


def cluster_of(trainer):
    return "ascend-910c" if "npu" in trainer or "mindspeed" in trainer else "h100"


@dataclass
class Started:
    """The words and the environment that torchrun was given."""
    words: list
    env: dict

    @property
    def flags(self):
        """Each --flag with the words after it; True for one that has none."""
        found = {}
        for word in self.words:
            if word.startswith("--"):
                name = word[2:]
                assert name not in found, f"{word} is given twice"
                found[name] = []
            elif found:
                found[name].append(word)
        return {name: after[0] if after else True for name, after in found.items()}


def stand_in(folder, name, script):
    """Puts a program in a folder beside the launch folder, and returns a PATH that finds it first."""
    tools = Path(folder).parent / "tools"
    tools.mkdir(exist_ok=True)
    (tools / name).write_text(script)
    (tools / name).chmod(0o755)
    return f"{tools}:{os.environ['PATH']}"


def run_script(folder, script="launch.sh", *args, **env):
    path = stand_in(folder, "torchrun", RECORDER)
    return subprocess.run(["bash", Path(folder) / script, *args], cwd=Path(folder).parent,
                          capture_output=True, encoding="utf-8", env={"PATH": path, **env}, timeout=60)


def start(folder, script="launch.sh", *args, **env):
    done = run_script(folder, script, *args, **(env or {"NODE_RANK": "0", "MASTER_ADDR": "node0"}))
    assert done.returncode == 0, done.stderr
    count, *rest = done.stdout.split("\0")[:-1]
    return Started(rest[:int(count)], dict(pair.split("=", 1) for pair in rest[int(count):]))


class UniqueKeys(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which would hide a section that was written twice."""

    def construct_mapping(self, node, deep=False):
        keys = [key.value for key, _ in node.value]
        assert len(keys) == len(set(keys)), keys
        return super().construct_mapping(node, deep)


def read_yaml(folder):
    return yaml.load((Path(folder) / "train.yaml").read_text(encoding="utf-8"), UniqueKeys)


def parse_toml(text):
    return pytest.importorskip("tomllib", reason="needs Python 3.11").loads(text)


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def check_syntax(folder):
    """Every file passes the checker of its language."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    scripts = [path for path in files if path.suffix in (".sh", ".sbatch")]
    assert len(scripts) == 3
    checked = subprocess.run(["shellcheck", *scripts], stdout=subprocess.PIPE, stderr=sys.stderr,
                             encoding="utf-8", env={**os.environ, "LC_ALL": "C.UTF-8"})
    assert checked.returncode == 0, checked.stdout
    parsers = {".json": json.loads, ".toml": parse_toml, ".py": lambda text: compile(text, "file", "exec"),
               ".yaml": lambda text: yaml.load(text, UniqueKeys), ".txt": str.splitlines}
    for path in files:
        if path not in scripts and path.suffix != ".bin":
            assert parsers[path.suffix](path.read_text(encoding="utf-8"))
