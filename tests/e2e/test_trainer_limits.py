"""What each trainer's own code refuses, crashes on or passes over, as scripts/check-trainers found it or its
source
says. CI has no checkouts, so these are the record."""
import json

import pytest

from launching import cluster_of, read_yaml, start
from program import read_csv

JOB = dict(model="qwen3-30b-a3b", cards=16, seq_len=4096, global_batch=64)
MLA = dict(model="deepseek-v2-lite")
OSS = dict(model="gpt-oss-20b")
DENSE_TP = dict(model="llama-3-8b", tp=2, async_tp=True)
PAIRED = dict(pp=2, pp_chunks=2, ep=8, ep_overlap="batch")
GRAPHED = dict(graphs="full", ep=8, dispatcher="hybridep")
DUALPIPEV = dict(pp=2, pp_schedule="dualpipev")
ASCEND_950 = dict(cluster="ascend-950dt")


def job_of(trainer, **settings):
    return {**JOB, "cluster": cluster_of(trainer), "framework": trainer, **settings}


# The trainer, a plan that it runs, the change that takes the plan beyond it, and the cause.
LIMITS = [
    ("torchtitan", dict(model="llama-3-8b", cards=2, tp=2, param_bytes=2), dict(param_bytes=4),
     "mixed precision"),
    ("torchtitan", dict(model="llama-3-8b", cards=4, pp=2), dict(cards=2), "mixed precision"),
    ("torchtitan-npu", dict(tp=4, ep=2, fsdp=2), dict(fsdp=1), "neither replicas, ep"),
    ("torchtitan", dict(MLA, ep=8, dispatcher="deepep"), dict(model="llama-4-scout"), "its class llama4"),
    ("torchtitan", dict(precision="fp8", ep=8), dict(pp=2), "fp8 on experts with pp or cp"),
    ("torchtitan", dict(precision="fp8", ep=8), dict(cp=2), "fp8 on experts with pp or cp"),
    ("torchtitan", dict(MLA, ep=8, dispatcher="deepep"), dict(model="qwen3-30b-a3b"),
     "deepep with its class qwen3"),
    ("torchtitan", dict(MLA, ep=8, dispatcher="deepep"), dict(model="gpt-oss-20b"),
     "deepep with its class gpt_oss"),
    ("torchtitan", dict(MLA, ep=4, tp=2, dispatcher="deepep"), dict(etp=2),
     "etp above 1 with dispatcher deepep"),
    ("torchtitan", dict(ep=2, tp=4, etp=4), dict(etp=2), "other than 1 or tp"),
    ("torchtitan", dict(tp=2), dict(etp=1), "tp then splits each expert"),
    ("torchtitan", dict(ep=2, tp=2, async_tp=True), dict(compile=False), "async_tp without compile"),
    ("torchtitan", dict(pp=2, pp_schedule="zbv"), dict(compile=True), "compile with a pp_schedule"),
    ("torchtitan", dict(pp=2, pp_schedule="zbv", recompute="full"), dict(recompute="selective"),
     "selective with a pp_schedule"),
    ("torchtitan", dict(pp=2, pp_schedule="zbv"), dict(reshard=True), "reshard with a pp_schedule"),
    ("torchtitan", dict(pp=2, ep=4, pp_schedule="dualpipev", ep_overlap="batch"), dict(recompute="full"),
     "ep_overlap batch with recompute"),
    ("torchtitan", dict(recompute_layers=16), dict(recompute_layers=15), "every Nth layer"),
    ("torchtitan-npu", dict(MLA, compile=True), dict(model="qwen3-32b"), "compile with its class qwen3"),
    ("torchtitan-npu", dict(MLA, compile=True), dict(model="gpt-oss-20b"), "compile with its class gpt_oss"),
    ("torchtitan-npu", dict(ASCEND_950, model="llama-3-8b", precision="mxfp8", tp=2), dict(compile=True),
     "both compile and tp"),
    ("torchtitan-npu", dict(tp=2, ep=2), dict(ep=1), "experts with tp above 1 and ep 1"),
    ("torchtitan-npu", dict(model="deepseek-v3.2", cp=2, cp_style="allgather"), dict(cp_style="ring"),
     "allgather"),
    ("torchtitan-npu", dict(model="glm-5", recompute="full"), dict(recompute="selective"), "other than none"),
    ("torchtitan-npu", dict(ASCEND_950, model="llama-3-8b", precision="hif8"), MLA, "hif8 on experts"),
    ("torchtitan-npu", dict(model="deepseek-v3.2", mtp_layers=1), dict(pp=2), "mtp_layers with pp"),
    ("torchtitan-npu", dict(model="deepseek-v4-flash", mtp_layers=1), MLA,
     "mtp_layers with its class deepseek_v3"),
    # Every 4th of 43 layers is 10, and the prediction's would be the 44th.
    ("torchtitan-npu", dict(model="deepseek-v4-flash", recompute_layers=10), dict(mtp_layers=1), "every Nth"),
    ("torchtitan-main", dict(model="qwen3.5-397b-a17b"), dict(cp=2), "cp above 1 or graphs"),
    ("torchtitan-main", dict(model="qwen3.5-397b-a17b"), dict(graphs="full"), "cp above 1 or graphs"),
    # 18,944 is 148 x 128, 10,944 is 342 x 32, and 768 is 24 x 32.
    ("torchtitan-main", dict(model="llama-3-8b", ffn_hidden=18944, cluster="b200", precision="nvfp4", tp=4),
     dict(tp=8), "part of a width"),
    ("megatron", dict(MLA, precision="fp8", tp=4), dict(tp=8), "part of a width"),
    ("megatron", dict(MLA, cluster="b200", precision="mxfp8", tp=2), dict(tp=4), "part of a width"),
    ("megatron", dict(cluster="b200", precision="mxfp8", tp=4, etp=8), dict(etp=16), "part of a width"),
    # The inputs of these scans are 10,304 and 12,352 wide: 644 x 16 and 386 x 32.
    ("megatron", dict(model="nemotron-3-nano", precision="fp8", tp=4), dict(tp=8), "part of a width"),
    ("megatron", dict(model="qwen3-next-80b-a3b", cluster="b200", precision="mxfp8", tp=2), dict(tp=4),
     "part of a width"),
    ("mindspeed", dict(ASCEND_950, precision="fp8", fp8_params=True), dict(precision="mxfp8"),
     "mxfp8 with fp8_params"),
    ("mindspeed", dict(model="deepseek-v4-flash", recompute="full"), dict(recompute_layers=2),
     "hash_layers with"),
    ("mindspeed", dict(model="deepseek-v4-flash"), dict(offload_modules="mixer"), "hash_layers with"),
    ("torchtitan-main", dict(graphs="full"), dict(ep=2), "graphs with pp or ep"),
    ("torchtitan-main", dict(MLA, mtp_layers=1), dict(pp=2), "mtp_layers with pp"),
    ("torchtitan-main", dict(loss_chunks=4), dict(loss_chunks=3), "do not divide"),
    ("torchtitan-main", dict(tp=2, ep=2), dict(etp=2), "etp above 1 with ep"),
    ("torchtitan-main", dict(model="llama-3-8b", cluster="b200", precision="nvfp4"), MLA, "nvfp4 on experts"),
    ("mindspeed-llm", dict(model="mixtral-8x7b", ep=4), dict(ep=8), "one expert on each ep rank"),
    ("mindspeed-llm", dict(model="llama-4-scout"), dict(ep=2), "ep above 1 with its class llama4_text"),
    ("mindspeed-llm", dict(model="qwen2.5-7b", cp=2), dict(model="llama-3-8b"),
     "cp above 1 with its class llama"),
    ("mindspeed-llm", dict(model="qwen3-next-80b-a3b", cp=2), dict(cp_style="ring"), "other than ulysses"),
    ("mindspeed-llm", dict(model="deepseek-v4-flash", cp=2, cp_style="allgather"), dict(cp_style="ring"),
     "other than allgather"),
    ("mindspeed-llm", dict(model="minimax-m2", ep=2), dict(vendor_kernels=False), "without vendor_kernels"),
    ("mindspeed-llm", dict(cp=2), dict(cp_style="allgather"), "cp_style allgather with its class"),
    ("mindspeed-llm", dict(loss_chunks=2), dict(model="gpt-oss-20b"),
     "loss_chunks above 1 with its class gpt_oss"),
    ("mindspeed-mm", dict(ep=8, own_model=True), dict(own_model=False), "with its class qwen3_moe"),
    ("mindspeed-mm", {}, dict(cp=2), "with its class qwen3_moe"),
    ("mindspeed-mm", {}, dict(loss_chunks=2), "with its class qwen3_moe"),
    ("veomni", dict(model="gpt-oss-20b"), dict(cluster="ascend-910c"), "a chip other than nvidia"),
    ("veomni", dict(compile=True), dict(ep=2), "compile with ep"),
    ("veomni", dict(compile=True), dict(cluster="ascend-910c"), "on Ascend"),
    ("veomni", dict(ep=2), dict(vendor_kernels=False), "without vendor_kernels"),
    ("veomni", dict(model="qwen3.5-397b-a17b"), dict(ep=2), "ep above 1 with its class"),
    ("veomni", dict(micro_batch=2, loss_chunks=8), dict(micro_batch=1), "under 1024 positions"),
    ("veomni", dict(model="glm-5"), dict(cp=2), "cp above 1 with its class"),
    ("veomni", dict(model="llama-3-8b", heads=48, kv_heads=6, head_dim=128, cp=2), dict(cp=4), "kv_heads"),
    ("veomni", dict(recompute="full", swap_activation=True), dict(recompute="none"),
     "without recompute full"),
    ("megatron", dict(MLA, swap_activation=True), dict(model="qwen3-30b-a3b"),
     "swap_activation on a model without MLA"),
    ("megatron", dict(optimizer="muon", fsdp=1), dict(fsdp=16), "muon with fsdp above 1"),
    ("megatron", dict(precision="fp8", fp8_params=True, swap_optimizer=True), dict(recompute="selective"),
     "fp8_params"),
    ("megatron", dict(OSS, cp=2, cp_style="ulysses"), dict(cp_style="ring"), "windowed attention"),
    ("megatron", dict(model="deepseek-v3.2", cp=2, cp_style="allgather"), dict(cp_style="ring"),
     "sparse attention"),
    ("megatron", dict(model="qwen3-next-80b-a3b", cp=2), dict(linear_key_heads=1), "linear_key_heads"),
    ("megatron", dict(DENSE_TP, cluster="ascend-910b"), dict(cluster="ascend-910c"),
     "async_tp on chip ascend-a3"),
    ("megatron", dict(DENSE_TP, cluster="ascend-910b"), dict(model="qwen3-30b-a3b"),
     "on Ascend with experts"),
    ("megatron", DENSE_TP, dict(sequence_parallel=False), "sequence_parallel false"),
    ("megatron", dict(tp=8), dict(kv_heads=2, heads=12, head_dim=128), "must divide heads"),
    ("megatron", dict(tp=4, cp=2, cp_style="hybrid"), dict(tp=8), "tp above kv_heads"),
    ("megatron", dict(etp=2), OSS, "etp above 1 with expert_bias"),
    ("megatron", dict(recompute_layers=4), dict(recompute_modules="norm"),
     "recompute_modules with recompute_layers"),
    ("megatron", dict(pp=2, pp_chunks=2, recompute_layers=4), dict(recompute_layers=3),
     "no multiple of pp_chunks"),
    ("megatron", PAIRED, dict(recompute="full"), "batch with recompute full"),
    ("megatron", PAIRED, dict(pp_chunks=1), "pp_chunks 1"),
    ("megatron", dict(MLA, ep=8, ep_overlap="layer"), dict(recompute_modules="shared"),
     "recompute of shared"),
    ("megatron", dict(offload_modules="activation"), dict(recompute_modules="dispatch+experts+shared"),
     "of experts"),
    ("megatron", dict(offload_modules="activation"), dict(offload_layers=2), "offload_layers below all"),
    ("megatron", dict(offload_modules="all", offload_layers=2), dict(pp=2), "offload_modules all"),
    ("megatron", dict(graphs="partial"), dict(recompute="full"), "graphs partial with recompute full"),
    ("megatron", dict(graphs="partial"), dict(cluster="ascend-910c"), "on Ascend"),
    ("megatron", GRAPHED, dict(dispatcher="deepep"), "without dispatcher hybridep"),
    ("megatron", GRAPHED, dict(etp=2), "graphs full on experts with etp"),
    ("megatron", GRAPHED, dict(cluster="a100-80g"), "before Hopper"),
    ("megatron", dict(GRAPHED, precision="fp8", fp8_params=True), dict(swap_optimizer=True),
     "both swap_optimizer and fp8_params"),
    ("mindspeed", DUALPIPEV, dict(cp=2), "dualpipev with cp"),
    ("mindspeed", PAIRED, dict(etp=2, ep=4), "batch with etp"),
    ("mindspeed", PAIRED, dict(global_batch=16), "2 x pp micro-batches"),
    ("mindspeed", PAIRED, dict(pp_layout="0+16*3"), "a slot without layers"),
    ("mindspeed", dict(PAIRED, pp_layout="16*3+0"), dict(pp_layout="15+17+16+0"), "needs empty layers"),
    ("mindspeed", dict(PAIRED, model="deepseek-v3.2", pp=8, ep=2, pp_chunks=4, pp_layout="2*3+1+2*27+0"),
     dict(pp_layout="1+2*30+0"), "needs empty layers"),
    ("mindspeed", dict(PAIRED, model="deepseek-v4-flash", pp_layout="11*3+10"), dict(pp_layout="10+11*3"),
     "needs empty layers"),
    ("mindspeed", dict(model="deepseek-v4-flash", recompute_modules="norm"), dict(recompute_modules="mla_up"),
     "compressed attention with recompute"),
    ("mindspeed", dict(model="deepseek-v4-flash", recompute="full"), dict(recompute="selective"),
     "compressed attention with recompute"),
    ("mindspeed", dict(DUALPIPEV, model="qwen3-next-80b-a3b"), dict(layers=46), "slots of unequal size"),
    ("mindspeed", dict(MLA, pp=4), dict(dense_layers=7), "leading dense layers"),
    ("mindspeed", dict(PAIRED, recompute_modules="activation+dispatch"), dict(ep_overlap="none"),
     "without ep_overlap"),
    ("mindspeed", dict(recompute_modules="dispatch+experts", offload_modules="mixer"),
     dict(offload_modules="none"),
     "with an offload of mixer"),
    ("mindspeed", dict(recompute_layers=4, recompute_modules="norm"), dict(recompute_modules="attention"),
     "recompute of attention"),
    ("mindspeed", dict(DUALPIPEV, **MLA, ep=8, ep_overlap="batch", offload_modules="attention"),
     dict(ep_overlap="none"),
     "attention alone"),
    ("mindspeed", dict(swap_optimizer=True, optimizer="muon"), dict(reuse_fp32_params=True),
     "reuse_fp32_params with"),
    ("mindspeed", dict(loss_chunks=4), dict(tp=2), "loss_chunks above 1 with tp"),
    ("mindspeed", dict(cp=8, cp_style="ulysses"), dict(model="deepseek-v4-flash"), "this cp_style"),
    ("mindspeed", dict(ASCEND_950, precision="mxfp8"), dict(model="minimax-m2"), "a narrow precision"),
    ("mindspeed", dict(DENSE_TP, cp=2), dict(cp_style="allgather"), "async_tp with cp_style allgather"),
    ("mindspeed", dict(DENSE_TP, **ASCEND_950, precision="mxfp8"), dict(precision="hif8"),
     "other than mxfp8"),
    ("mindspeed", dict(tp=2), dict(model="minimax-m2"), "tp above 1"),
]


@pytest.mark.parametrize("trainer, valid, change, cause", LIMITS)
def test_a_limit_refuses_a_plan_and_not_its_neighbour(shardplan, trainer, valid, change, cause):
    shardplan("launch", "-o", "run", **job_of(trainer, **valid))
    assert cause in shardplan.refusal("eval", **job_of(trainer, **{**valid, **change}))


@pytest.mark.parametrize("plan, said", [(dict(loss_chunks=2, tp=2), "loss_chunks above 1 with tp"),
                                        (dict(dispatcher="deepep", ep=2), "dispatcher deepep")])
def test_mindspeed_is_not_refused_for_shards_that_nobody_asked_for(shardplan, plan, said):
    refusal = shardplan.refusal("launch", "-o", "run", **job_of("mindspeed", **plan))
    assert "cannot run c16-fsdp1-" in refusal and said in refusal and "The nearest plan" in refusal


@pytest.mark.parametrize("model", ["mistral-7b", "mixtral-8x7b", "olmoe-1b-7b", "qwen1.5-moe-a2.7b",
                                   "glm-4.5-air", "llama-4-scout"])
def test_veomni_lacks_classes_that_transformers_has(shardplan, model):
    job = dict(model=model, cards=64, seq_len=8192, recompute="full", cluster="h100")
    if model == "mistral-7b":
        job["sliding_window"] = 4096
    assert "veomni has no definition" in shardplan.refusal("launch", "-o", "run", framework="veomni", **job)
    assert "veomni" not in shardplan.eval(**job)["runs_on"]


def test_a_sweep_keeps_to_the_class_unless_the_model_is_the_users(shardplan):
    job = job_of("mindspeed-mm", cards=64, fronts="all")
    assert {(row["ep"], row["cp"]) for row in shardplan.sweep(**job)} == {("1", "1")}
    assert any(row["ep"] == "8" for row in shardplan.sweep(own_model=True, **job))


def test_a_row_without_a_class_launches_as_the_sweep_said(shardplan, tmp_path):
    done = shardplan("sweep", "-o", "ranked.csv", **job_of("torchtitan", model="qwen2.5-7b"))
    assert "has no definition" in done.stderr
    assert "torchtitan" not in read_csv(tmp_path / "ranked.csv")[0]["runs_on"]
    assert "stops until it is given yours" in shardplan("launch", "--plan", "ranked.csv:1", "-o",
                                                        "run").stderr


def test_runs_on_needs_a_fit_under_the_trainers_own_estimate(shardplan, tmp_path):
    shardplan("sweep", "-o", "ranked.csv", model="qwen3-30b-a3b", cluster="ascend-910c", cards=64,
              seq_len=4096,
              fronts=3, include_unfit=True)
    rows, outcomes = read_csv(tmp_path / "ranked.csv"), set()
    for row in rows[:6] + rows[6::len(rows) // 6]:
        for trainer in ("megatron", "mindspeed-llm", "torchtitan-npu"):
            done = shardplan("launch", "--json", "--plan", f"ranked.csv:{row['plan_id']}", framework=trainer,
                             status=(0, 2))
            fits = done.returncode == 0 and json.loads(done.stdout)["fits"]
            assert (trainer in row["runs_on"].split()) == fits, (row["plan_id"], trainer)
            outcomes.add((row["fits"], done.returncode, fits))
    assert {("true", 0, False), ("true", 0, True)} <= outcomes


def test_mindspeed_llm_takes_the_mesh_of_its_own_example(shardplan):
    assert shardplan.eval(**job_of("mindspeed-llm", fsdp=16, ep=1, efsdp=1))["efsdp"] == 16


@pytest.mark.parametrize("model, is_fused",
                         [("qwen3-235b-a22b", True), ("llama-3-8b", False), ("qwen3-32b", False)])
def test_mindspeed_llm_turns_on_the_kernels_that_the_estimate_has(shardplan, tmp_path, model, is_fused):
    job = job_of("mindspeed-llm", model=model)
    shardplan("launch", "-o", "run", **job)
    switches = read_yaml(tmp_path / "run")["optimization"]
    assert {switches[name]
            for name in ("use_flash_attn", "use_fused_rmsnorm", "use_fused_rotary_pos_emb")} == {is_fused}
    assert shardplan.eval(**job) == {**shardplan.eval(vendor_kernels=is_fused, fused_norm=is_fused, **job),
                                     "runs_on": shardplan.eval(**job)["runs_on"]}


def test_a_stated_kernel_that_the_class_lacks_draws_a_warning(shardplan):
    done = shardplan("launch", "-o", "run",
                     **job_of("mindspeed-llm", model="llama-3-8b", vendor_kernels=True))
    assert "takes vendor_kernels, but these options do not give it" in done.stderr


def test_veomni_waits_for_each_swapped_input(shardplan):
    """48 inputs of 4096 x 2048 x 2 bytes, out and back, at 10 GiB/s, for each of 4 micro-batches."""
    plan = shardplan.eval(**job_of("veomni", recompute="full", swap_activation=True, host_gib_per_s=10,
                                   host_efficiency=1))
    assert plan["exposed_swap_s"] == pytest.approx(4 * 2 * 48 * 4096 * 2048 * 2 / (10 * 2**30))


def test_veomni_gives_gpt_oss_its_only_kernel(shardplan, tmp_path):
    shardplan("launch", "-o", "run", **job_of("veomni", model="gpt-oss-20b"))
    assert read_yaml(tmp_path / "run")["model"]["ops_implementation"]["moe_implementation"] == "fused_quack"


def test_mindspeed_mm_gets_the_keys_that_it_needs(shardplan, tmp_path):
    shardplan("launch", "-o", "run", **job_of("mindspeed-mm", precision="fp8", **ASCEND_950))
    config = read_yaml(tmp_path / "run")
    assert {"shuffle", "pin_memory"} <= set(config["data"]["dataloader_param"])
    assert config["data"]["dataset_param"]["basic_parameters"]["stage"] == "pretrain"
    assert {"recipe_name", "apply_modules",
            "quant_converters"} <= set(config["training"]["quantization_plan"])


def test_torchtitan_recomputes_every_nth_layer(shardplan, tmp_path):
    shardplan("launch", "-o", "run", **job_of("torchtitan", recompute_layers=16))
    flags = start(tmp_path / "run").flags
    assert (flags["activation_checkpoint.mode"],
            flags["activation_checkpoint.selective_ac_option"]) == ("selective", "3")


def test_the_job_asks_slurm_for_all_of_a_nodes_memory(shardplan, tmp_path):
    shardplan("launch", "-o", "run", **job_of("torchtitan-npu", swap_optimizer=True))
    assert "#SBATCH --mem=0\n" in (tmp_path / "run/job.sbatch").read_text()
