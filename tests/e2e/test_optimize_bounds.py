"""No bound of `optimize` is above a plan that it stands for. Each plan is drawn at full size, and the search
must find it, or a better one, on cards that just hold it and under a condition that it just meets."""
import json
import random

import pytest

JOBS = [("deepseek-v3", 512), ("qwen3-30b-a3b", 64), ("llama-3-8b", 32), ("gpt-oss-20b", 32),
        ("qwen3-next-80b-a3b", 128), ("deepseek-v4-flash", 256), ("nemotron-3-nano", 64),
        ("llama-3.2-1b", 16), ("glm-4.5-air", 128)]
TRAINERS = {"megatron": "h100 gb200", "generic": "h100 ascend-910c", "torchtitan": "h100",
            "torchtitan-main": "b200", "mindspeed": "ascend-910c ascend-950dt",
            "torchtitan-npu": "ascend-910c", "veomni": "h800", "mindspeed-mm": "ascend-910b"}
CHOICES = dict(
    pp=[2, 4, 8], tp=[2, 4], cp=[2, 4], ep=[2, 8, 16], pp_chunks=[2, 3, 4], micro_batch=[2, 3], etp=[2],
    fsdp=[1, 2, 4, 8], pp_schedule=["zero-bubble", "zbv", "dualpipev", "dualpipe"], pp_layout=["balanced"],
    dispatcher=["deepep", "hybridep", "allgather", "mc2"], ep_overlap=["layer", "batch", "batch"],
    cp_style=["ulysses", "allgather", "hybrid"], graphs=["partial", "full"], loss_chunks=[4],
    sequence_parallel=["false"], reshard=["true", "false"], swap_optimizer=["true"],
    reuse_fp32_params=["true"], recompute=["selective", "full"], recompute_layers=[1, 2, 4, 6],
    recompute_modules=["norm", "mla_up+activation", "attention", "mlp+shared", "activation+dispatch",
                       "activation+dispatch+experts+shared"],
    offload_modules=["attention", "mixer", "norm+mixer", "activation+dispatch", "all"], offload_layers=[1, 3],
    swap_activation=["true"], precision=["fp8", "mxfp8"], fp8_params=["true"], optimizer=["muon"],
    mtp_layers=[1], host_gib_per_s=[4, 400], inter_gib_per_s=[5], launch_us=[0, 200])
AXES = """fsdp ep efsdp cp tp pp pp_chunks micro_batch recompute recompute_layers reshard swap_optimizer
swap_activation loss_chunks cp_style dispatcher pp_schedule pp_layout ep_overlap etp sequence_parallel
recompute_modules offload_modules offload_layers reuse_fp32_params graphs""".split()
# Opened again, these hold every value that was drawn for them.
OPENABLE = "dispatcher graphs ep_overlap cp_style loss_chunks swap_optimizer swap_activation".split()


def draw(shardplan, rng):
    """The settings of a valid plan, and its columns. Each change that is refused is dropped."""
    model, cards = rng.choice(JOBS)
    framework = rng.choice([*TRAINERS, "megatron", "mindspeed"])
    settings = dict(model=model, cards=cards, framework=framework, own_model="true", host_gib=10 ** 6,
                    cluster=rng.choice(TRAINERS[framework].split()), seq_len=rng.choice([2048, 8192]),
                    global_batch=cards * rng.choice([3, 6, 24]), hbm_gib=10 ** 5)
    columns = shardplan.eval(**settings)
    for name, values in CHOICES.items():
        if rng.random() < (0.8 if name in ("pp", "ep", "ep_overlap") else 0.35):
            changed = {**settings, name: rng.choice(values)}
            done = shardplan("eval", "--json", status=(0, 2), **changed)
            if done.returncode == 0:
                settings, columns = changed, json.loads(done.stdout)
    return settings, columns


def pinned(settings, columns):
    axes = {name: columns[name] for name in AXES}
    axes["recompute_modules"] = settings.get("recompute_modules", "default")
    axes["offload_modules"] = settings.get("offload_modules", "none")
    axes["offload_layers"] = settings.get("offload_layers", "all")
    axes["recompute_layers"] = columns["recompute_layers"] or "all"
    if columns["recompute"] != "full" and "recompute_modules" in settings:
        axes["recompute"] = "selective"
    return {**settings, **axes, "supernode_use": "all"}


@pytest.mark.parametrize("seed", range(60))
def test_a_plan_that_just_fits_is_found(shardplan, seed):
    rng = random.Random(seed)
    settings, columns = draw(shardplan, rng)
    job = {name: value for name, value in pinned(settings, columns).items()
           if name not in OPENABLE or seed % 2 or rng.random() < 0.5}
    if "ascend" in job["cluster"] and columns["dispatcher"] in ("deepep", "hybridep"):
        job["dispatcher"] = columns["dispatcher"]  # which no search proposes there
    job.update(hbm_gib=columns["peak_gib"] * 1.0001, headroom_gib=0, host_gib=columns["host_used_gib"] + 0.01,
               require=f"tokens_per_s>={columns['tokens_per_s'] * 0.9999 - 0.1:.1f}")
    assert shardplan.sweep(search="all", status=(0, 1), **job), columns["plan_id"]


@pytest.mark.parametrize("seed", range(6))
def test_a_range_of_cards_has_the_best_of_each_count(shardplan, seed):
    rng = random.Random(seed)
    framework = rng.choice(["megatron", "mindspeed", "torchtitan"])
    job = dict(model=rng.choice(["llama-3-8b", "gpt-oss-20b", "deepseek-v2-lite"]), framework=framework,
               own_model="true", cluster=rng.choice(TRAINERS[framework].split()), seq_len=4096,
               hbm_gib=rng.choice([16, 24, 40]), global_batch_tokens=rng.choice(["1M..2M", "4M"]),
               search="all", objectives=rng.choice(["max:tokens_per_s", "max:tokens_per_s_per_card"]),
               status=(0, 1))
    column = job["objectives"].removeprefix("max:")
    counts = range(40, 104, 8)

    def fastest(cards):
        return max((float(row[column]) for row in shardplan.sweep(cards=cards, **job)), default=0)

    assert fastest(",".join(map(str, counts))) == max(map(fastest, counts))
