"""The tutorial's commands work as they are written."""
import json
import os
import re
import subprocess

from program import ROOT, read_csv

QWEN3_30B = {
    "model_type": "qwen3_moe", "num_hidden_layers": 48, "hidden_size": 2048, "num_attention_heads": 32,
    "num_key_value_heads": 4, "head_dim": 128, "intermediate_size": 6144, "moe_intermediate_size": 768,
    "num_experts": 128, "num_experts_per_tok": 8, "vocab_size": 151936,
}


def test_the_tutorial_ends_in_a_launch(binary, tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    (tmp_path / "config.json").write_text(json.dumps(QWEN3_30B))
    (tmp_path / "job.json").write_text(re.search(r"```json\n(.*?)```", page, re.S)[1])
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    path = f"{binary.parent}:{os.environ['PATH']}"
    subprocess.run(["sh", "-e"], input=script, text=True, cwd=tmp_path, env={**os.environ, "PATH": path},
                   check=True)

    assert float(read_csv(tmp_path / "fewest.csv")[0]["train_days"]) <= 30
    assert read_csv(tmp_path / "ranked.csv")[0]["plan_id"] in (tmp_path / "run" / "launch.sh").read_text()
