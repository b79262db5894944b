"""Launch folders to check: of seeded random plans, of each preset's recommended plan, and of tiny models."""
import json
import random
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

from trainer_checks.trainers import Trainer

PRESETS = Path(__file__).resolve().parents[2] / "model" / "presets" / "models"

# Settings that are drawn on top of the degrees, each with its chance. What a trainer lacks, launch refuses.
EXTRAS: dict[str, tuple[float, list[object]]] = {
    "recompute_layers": (0.3, [1, 2, 4]), "reshard": (0.3, ["true", "false"]),
    "swap_optimizer": (0.15, ["true"]),
    "swap_activation": (0.15, ["true"]), "loss_chunks": (0.3, [2, 4]), "optimizer": (0.15, ["muon"]),
    "optimizer_kernel": (0.1, ["foreach"]), "compile": (0.2, ["true"]), "fused_loss": (0.1, ["true"]),
    "precision": (0.3, ["fp8", "mxfp8", "nvfp4", "hif8"]), "param_bytes": (0.1, [2]),
    "async_tp": (0.1, ["true"]),
    "reduce_scatter_bytes": (0.1, [2]), "vendor_kernels": (0.1, ["false"]), "mtp_layers": (0.1, [1]),
    "cp_style": (0.6, ["ring", "ulysses", "allgather", "hybrid"]), "sequence_parallel": (0.15, ["false"]),
    "dispatcher": (0.4, ["deepep", "mc2", "allgather", "hybridep"]), "ep_overlap": (0.2, ["layer", "batch"]),
    "pp_schedule": (0.5, ["zero-bubble", "zbv", "dualpipev"]), "pp_chunks": (0.4, [2]),
    "pp_layout": (0.2, ["balanced"]), "graphs": (0.15, ["partial", "full"]), "fp8_params": (0.1, ["true"]),
    "reuse_fp32_params": (0.2, ["true"]), "offload_layers": (0.05, [2]),
    "offload_modules": (0.3, ["attention", "activation", "mixer", "norm", "qkv", "dispatch", "mixer+norm",
                              "attention+attention_out", "dispatch+activation", "all"]),
    "recompute_modules": (0.4, ["norm", "activation", "attention", "mla_up", "mlp", "shared",
                                "norm+mla_up+activation", "activation+dispatch", "mlp+mla_up",
                                "dispatch+experts+shared", "mlp+dispatch+experts+shared"]),
}

TINY = dict(cluster="h100", layers=5, hidden=64, heads=4, kv_heads=2, head_dim=16, ffn_hidden=96, vocab=2048,
            seq_len=32, global_batch=8)
TINY_EXPERTS = dict(model="qwen3-30b-a3b", experts=8, topk=2, expert_hidden=32)
TINY_PLANS: list[Mapping[str, object]] = [
    dict(model="llama-3-8b", cards=2, recompute="full"),
    dict(model="llama-3-8b", cards=2, recompute_layers=2),
    dict(model="llama-3-8b", cards=2, tied_embeddings="true"),
    dict(model="llama-3-8b", cards=4, tp=2, recompute="selective"),
    dict(model="llama-3-8b", cards=2, tp=2, param_bytes=2),
    dict(model="llama-3-8b", cards=4, pp=2, pp_chunks=3),
    dict(model="llama-3-8b", cards=4, pp=2, pp_schedule="zbv"),
    dict(model="qwen3-32b", cards=4, pp=2, pp_layout="4+1"),
    dict(TINY_EXPERTS, cards=4, ep=2),
    dict(TINY_EXPERTS, model="deepseek-v2-lite", kv_heads=4, shared_expert_hidden=32, kv_lora_rank=16,
         qk_nope_dim=16,
         qk_rope_dim=8, v_head_dim=16, cards=4, ep=2, pp=2, pp_chunks=2),
    dict(model="llama-3-8b", cards=4, pp=2, pp_chunks=2, pp_schedule="zero-bubble", recompute="full"),
    dict(TINY_EXPERTS, cards=4, ep=2, pp=2, pp_schedule="dualpipev"),
]


def as_flags(settings: Mapping[str, object]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


def is_chosen(model: str, patterns: list[str]) -> bool:
    """The last pattern that matches decides, and one with ! leaves the model out."""
    matches = [pattern for pattern in patterns if fnmatch(model, pattern.removeprefix("!"))]
    return bool(matches) and not matches[-1].startswith("!")


class Writer:
    def __init__(self, program: Path, trainer: Trainer, root: Path, models: list[str]) -> None:
        self.program, self.trainer, self.root, self.models = program, trainer, root, models
        root.mkdir(parents=True, exist_ok=True)

    def run(self, *words: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run([self.program, *words], capture_output=True, text=True)
        if done.returncode not in (0, 1, 2):
            raise RuntimeError(f"{shlex.join(words)} ended with status {done.returncode}: {done.stderr}")
        return done

    def write(self, name: str, words: list[str]) -> Path:
        """The folder also gets the command and the estimate. It is not there if launch refuses the plan."""
        folder = self.root / name
        self.refusal = self.run("launch", *words, "-o", str(folder)).stderr
        if folder.is_dir():
            (folder / "command.txt").write_text(shlex.join(["shardplan", "launch", *words]) + "\n")
            (folder / "eval.json").write_text(self.run("eval", *words, "--json").stdout)
        return folder

    def must_write(self, name: str, words: list[str]) -> Path:
        folder = self.write(name, words)
        if not folder.is_dir():
            raise RuntimeError(f"launch {shlex.join(words)} is refused: {self.refusal}")
        return folder

    def job(self, settings: Mapping[str, object]) -> list[str]:
        return as_flags({"framework": self.trainer.framework, "cluster": self.trainer.clusters[0],
                         **settings})

    def buildable(self) -> dict[str, bool]:
        """The presets that the trainer has a class for, and whether each has experts."""
        found = {}
        for path in sorted(PRESETS.glob("*.json")):
            if not is_chosen(path.stem, self.models):
                continue
            preset = json.loads(path.read_text())
            with tempfile.TemporaryDirectory() as scratch:
                done = self.run("launch", *self.job(dict(model=path.stem, cards=8, seq_len=4096)), "-o",
                                scratch)
            if "vocab" in preset and done.returncode == 0:
                found[path.stem] = "experts" in preset
        if not found:
            raise SystemExit(f"{self.trainer.framework} has a class for none of the presets {self.models}")
        return found

    def offers(self, name: str, value: object) -> bool:
        done = self.run("eval",
                        *self.job({"model": "qwen3-30b-a3b", "cards": 8, "seq_len": 4096, name: value}))
        return "does not have it" not in done.stderr and "cannot name" not in done.stderr

    def draws(self, seed: int) -> Iterator[dict[str, object]]:
        """Models keep their widths and have 8 layers, so that hundreds are built in minutes."""
        chance, models = random.Random(seed), self.buildable()
        extras = {name: (share, [value for value in values if self.offers(name, value)])
                  for name, (share, values) in EXTRAS.items()}
        degrees = {name: [1, 1, 2, 4] if name == "cp" or self.offers(name, 2) else [1]
                   for name in ("tp", "pp", "cp")}
        splits_experts = self.offers("etp", 2)
        while True:
            model = chance.choice(sorted(models))
            plan = {name: chance.choice(values) for name, values in degrees.items()}
            plan["cards"] = chance.choice([16, 32, 64])
            if chance.random() < 0.3:
                plan["fsdp"] = chance.choice([1, 2, 4, 8])
            if models[model]:
                plan["ep"] = chance.choice([1, 2, 4, 8, 16])
                if splits_experts and chance.random() < 0.2:
                    plan["etp"] = plan["tp"]
            yield {"model": model, "layers": 8, "cluster": chance.choice(self.trainer.clusters),
                   "global_batch": 256,
                   "seq_len": chance.choice([4096, 8192, 16384]), "micro_batch": chance.choice([1, 2]),
                   **plan,
                   **({"recompute": chance.choice(["selective", "full"])} if chance.random() < 0.5 else {}),
                   **{name: chance.choice(values) for name, (share, values) in extras.items()
                      if values and chance.random() < share}}

    def random(self, count: int, seed: int) -> list[Path]:
        folders: list[Path] = []
        draws = self.draws(seed)
        for _ in range(200 * count):
            words = self.job(next(draws))
            if (folder := self.write(f"random-{len(folders):03}", words)).is_dir():
                folders.append(folder)
            if len(folders) == count:
                break
        if len(folders) < count:
            raise RuntimeError(f"only {len(folders)} of {200 * count} random plans are valid")
        return folders

    def recommended(self, optimizes: bool) -> list[Path]:
        """On the fewest cards, of a few counts, that hold the preset."""
        folders = []
        space = {"search": "all"} if optimizes else {name: "auto" for name in ("tp", "pp")
                                                     if self.offers(name, 2)}
        for model in self.buildable():
            for cards in (64, 512, 2048):
                job = dict(model=model, cards=cards, seq_len=4096, global_batch=4 * cards)
                done = self.run("sweep", *self.job({**job, **space}), "--columns", "plan_id,recommended",
                                "--quiet")
                chosen = [line.split(",")[0] for line in done.stdout.splitlines() if line.endswith(",true")]
                if chosen:
                    folders.append(self.must_write(model, [*self.job(job), "--plan", chosen[0]]))
                    break
            else:
                print(f"{model}: no plan of {self.trainer.framework} fits on up to {cards} cards")
        return folders

    def tiny(self) -> list[Path]:
        return [self.must_write(f"tiny-{index}", self.job({**TINY, **plan})) for index,
                plan in enumerate(TINY_PLANS)]

    def again(self) -> list[Path]:
        folders = []
        for command in sorted(self.root.glob("*/command.txt")):
            verdict, words = command.with_name("check.json"), shlex.split(command.read_text())[2:]
            if verdict.exists() and not json.loads(verdict.read_text())["failure"]:
                continue
            shutil.rmtree(command.parent)
            if (folder := self.write(command.parent.name, words)).is_dir():
                folders.append(folder)
            else:
                print(f"{folder.name} is now refused: {self.refusal.splitlines()[-1]}")
        return folders
