"""Megatron's and MindSpeed-LLM's flags, written and read. The scripts here are the project's own."""
import pytest

from launching import read_json, start

JOB = dict(cards=16, seq_len=4096, global_batch=64)
CLUSTERS = {"megatron": "h100", "mindspeed": "ascend-910c"}
SMALL = """--num-layers 8 --hidden-size 1024 --num-attention-heads 16 --ffn-hidden-size 2048
    --vocab-size 32768 --seq-length 4096 --micro-batch-size 1 --global-batch-size 64
    --swiglu --normalization RMSNorm --bf16
    --disable-bias-linear --position-embedding-type rope --untie-embeddings-and-output-weights
    --use-flash-attn --use-distributed-optimizer --attention-dropout 0 --hidden-dropout 0.0 --lr 1e-4"""
EXPERTS = "--num-experts 16 --moe-ffn-hidden-size 512 --moe-token-dispatcher-type alltoall "
ASCEND = "--use-fused-rmsnorm --use-fused-swiglu "
PP = "--pipeline-model-parallel-size "
ENDS, ATTENTION, MLP = 2 * 32768 * 1024 + 1024, 4 * 1024**2 + 2 * 1024, 3 * 1024 * 2048
MOE = 16 * (3 * 1024 * 512 + 1024)


def script(tmp_path, more, base=SMALL):
    path = tmp_path / "pretrain.sh"
    path.write_text(f"ARGS=(\n{base}\n{more}\n)\n"
                    "torchrun --nnodes 2 --nproc_per_node 8 pretrain_gpt.py \"${ARGS[@]}\"\n")
    return path


@pytest.mark.parametrize("more, plan_id, params", [
    ("", "c16-fsdp1", ENDS + 8 * (ATTENTION + MLP)),
    ("--tensor-model-parallel-size 2", "c16-fsdp1-tp2-nosp", None),
    ("--use-megatron-fsdp --num-distributed-optimizer-instances 2", "c16-fsdp8", None),
    (PP + "2 --num-layers-per-virtual-pipeline-stage 2 --recompute-granularity full --recompute-method block "
     "--recompute-num-layers 1", "c16-fsdp1-pp2-v2-full2", None),
    ("--recompute-activations", "c16-fsdp1-sel-re.attention", None),
    (EXPERTS + "--moe-layer-freq '([0]*2+[1,0]*3)' --tensor-model-parallel-size 2 --sequence-parallel",
     "c16-fsdp1-tp2-etp2", ENDS + 8 * ATTENTION + 5 * MLP + 3 * MOE),
    (EXPERTS + "--moe-layer-freq 4", "c16-fsdp1", ENDS + 8 * ATTENTION + 6 * MLP + 2 * MOE),
    (ASCEND + "--post-norm", "c16-fsdp1", ENDS + 8 * (ATTENTION + MLP)),
    ("--vocab-size 32700", "c16-fsdp1", ENDS + 8 * (ATTENTION + MLP)),
    (ASCEND + EXPERTS + "--first-k-dense-replace 1 --moe-layer-freq 1 --noop-layers 7 --moe-tp-extend-ep "
     "--tensor-model-parallel-size 2 --sequence-parallel "
     "--expert-model-parallel-size 4 --moe-alltoall-overlap-comm",
     "c16-fsdp1-ep8-tp2-overlap", ENDS + 7 * ATTENTION + MLP + 6 * MOE),
    (ASCEND + "--swap-attention --recompute-num-layers 8 --reuse-fp32-param",
     "c16-fsdp1-sel-re.mlp-off.mixer-reuse", None),
])
def test_a_script_gives_its_plan_and_model(shardplan, tmp_path, more, plan_id, params):
    read = shardplan.eval(script(tmp_path, more), cluster="ascend-910c" if ASCEND in more else "h100")
    assert read["plan_id"] == plan_id and params in (None, read["total_params"])


@pytest.mark.parametrize("more, layout", [
    (PP + "2 --pipeline-model-parallel-layout 'Et|(t*3|)*2tL'", "1+3+3+1"),
    (PP + "4 --decoder-first-pipeline-num-layers 1 --decoder-last-pipeline-num-layers 3", "1+2+2+3"),
    (PP + "2 --num-layers 7 --account-for-embedding-in-pipeline-split", "3+4"),
    (ASCEND + PP + "2 --num-layer-list 5,3", "5+3"),
    (ASCEND + PP + "2 --schedules-method dualpipev --noop-layers 2,7", "2+1+2+1"),
])
def test_every_way_to_state_a_layout(shardplan, tmp_path, more, layout):
    path, cluster = script(tmp_path, more), "ascend-910c" if ASCEND in more else "h100"
    assert shardplan.eval(path, cluster=cluster) == shardplan.eval(path, cluster=cluster, pp_layout=layout)


@pytest.mark.parametrize("more, cause", [
    ("--moe-token-dispatcher-type ring", '"ring" is none of the values'),
    ("--tensor-model-parallel-size two", "two"),
    (PP + "3", "8 layers do not divide into 3 stages"),
    (PP + "2 --pipeline-model-parallel-layout 'Et*3|t*4L'", "gives 7 layers"),
    (EXPERTS + "--moe-layer-freq '[1]*7'", "lists 7 layers"),
    (EXPERTS + "--moe-layer-freq '[1]*99999999999'", "must list at most"),
    (ASCEND + "--noop-layers 8", "must be below the 8 layers"),
    ("--recompute-granularity full", "needs --recompute-method"),
])
def test_a_bad_flag_is_refused_by_line(shardplan, tmp_path, more, cause):
    said = shardplan.refusal("eval", script(tmp_path, more), cluster="ascend-910c")
    assert cause in said and "pretrain.sh:" in said


def test_what_is_not_modelled_or_not_told_is_said(shardplan, tmp_path):
    assert "warning" not in shardplan("eval", script(tmp_path, "--clip-grad 1"), cluster="h100").stderr
    path = script(tmp_path, "--tp-2d --save /x", SMALL.replace("--vocab-size 32768", ""))
    said = shardplan("eval", path, cluster="h100").stderr
    assert "not modelled: tp-2d\n" in said and "give --vocab" in said
    assert "give --vocab" not in shardplan("eval", path, cluster="h100", vocab=1000).stderr


@pytest.mark.parametrize("trainer, settings, flags", [
    ("megatron", dict(model="gpt-oss-20b", ep=8), {"no-bias-dropout-fusion": True, "window-size": "127,0"}),
    ("megatron", dict(model="qwen3-30b-a3b", recompute="selective"), {"recompute-modules": "layernorm"}),
    ("megatron", dict(model="llama-3-8b", precision="fp8", fp8_params=True, swap_optimizer=True),
     {"fp8-recipe": "delayed"}),
    ("megatron", dict(model="llama-3-8b", optimizer_bytes=4), {"exp-avg-sq-dtype": "bf16"}),
    ("megatron", dict(model="qwen3-30b-a3b", tp=8, ep=2, etp=4), {"expert-tensor-parallel-size": "4"}),
    ("megatron", dict(model="glm-5", mtp_layers=1),
     {"experimental-attention-variant": "dsa", "no-rope-fusion": True}),
    ("megatron", dict(model="qwen3-next-80b-a3b", layers=4), {"linear-attention-freq": "([1]*3+[0]*1)"}),
    ("megatron", dict(model="nemotron-3-nano", layers=8, pp=2), {"hybrid-layer-pattern": "MEME|M*EM"}),
    ("mindspeed",
     dict(model="deepseek-v4-flash", mtp_layers=1, pp=2, pp_schedule="dualpipev", pp_layout="10+11*3"),
     {"num-layers": "44", "noop-layers": "10", "n-hash-layers": "3"}),
    ("mindspeed", dict(model="deepseek-v4-flash", pp=2, pp_chunks=2),
     {"num-layers-per-virtual-pipeline-stage": "11", "noop-layers": "43"}),
    ("mindspeed", dict(model="deepseek-v3", pp=2, pp_schedule="dualpipev", pp_layout="2+20+20+19"),
     {"first-k-dense-replace": "21"}),
    ("mindspeed", dict(model="longcat-flash", ep=16), {"num-zero-experts": "256"}),
    ("mindspeed", dict(model="minimax-m2"), {"q-lora-rank": "6144", "kv-lora-rank": "1024"}),
    ("mindspeed", dict(model="llama-3-8b", tp=2, async_tp=True), {"use-ascend-coc": True}),
])
def test_a_folder_has_the_flags_and_reads_back(shardplan, tmp_path, trainer, settings, flags):
    job = dict(JOB, framework=trainer, cluster=CLUSTERS[trainer], **settings)
    shardplan("launch", "-o", "run", **job)
    assert flags.items() <= start(tmp_path / "run").flags.items()
    (tmp_path / "run/launch.json").unlink()
    assert shardplan.eval("run/launch.sh", cluster=CLUSTERS[trainer]) == shardplan.eval(**job)


def test_a_full_graph_of_experts_gets_its_kernels_and_room_for_the_fullest_rank(shardplan, tmp_path):
    shardplan("launch", "-o", "run", **dict(JOB, model="qwen3-30b-a3b", framework="megatron", cluster="gb200",
                                            precision="mxfp8", ep=8,
                                            graphs="full", dispatcher="hybridep", expert_imbalance=1.5))
    started = start(tmp_path / "run")
    assert started.env["NVTE_CUTEDSL_FUSED_GROUPED_MLP"] == "1"
    assert {"moe-mlp-glu-interleave-size": "32", "moe-expert-rank-capacity-factor": "1.80",
            "moe-paged-stash-buffer-size-factor-cuda": "1.65"}.items() <= started.flags.items()


def test_megatrons_loss_takes_6_bytes_a_logit_and_launch_refuses_a_patch(shardplan):
    job = dict(JOB, model="llama-3-8b", framework="megatron", cluster="h100", recompute="full", seq_len=32768)
    logits_gib = 32768 * 128256 / 2**30
    assert shardplan.eval(**job)["logits_gib"] == pytest.approx(6 * logits_gib)
    assert shardplan.eval(te_loss=True, **job)["logits_gib"] == pytest.approx(2 * logits_gib)
    assert "te_loss: needs a patched megatron" in shardplan.refusal("launch", "-o", "run", te_loss=True,
                                                                    **job)
    job.update(model="qwen3-30b-a3b", ep=8, dispatcher="deepep", route_nodes=1)
    assert "route_nodes: needs a patched megatron" in shardplan.refusal("launch", "-o", "run", **job)


def test_selective_recompute_of_a_dense_model_promises_nothing_and_writes_nothing(shardplan, tmp_path):
    job = dict(JOB, model="llama-3-8b", framework="megatron", cluster="h100")
    assert shardplan.eval(recompute="selective", **job)["peak_gib"] == shardplan.eval(**job)["peak_gib"]
    assert "repeats nothing" in shardplan("launch", "-o", "run", recompute="selective", **job).stderr
    assert "recompute-granularity" not in start(tmp_path / "run").flags


def test_groups_follow_etp_and_the_cards_used_in_a_rack(shardplan, tmp_path):
    shardplan("launch", "-o", "run", model="qwen3-30b-a3b", framework="megatron", cluster="gb200", cards=128,
              seq_len=4096, fsdp=1, ep=32, etp=2, supernode_use=64)
    groups = read_json(tmp_path / "run/groups.json")["axes"]["ep"]["groups"]
    assert groups[-1]["ranks"] == list(range(65, 128, 2))
    assert all("inter" not in group["tiers"] for group in groups)
    assert "#SBATCH --segment=16\n" in (tmp_path / "run/job.sbatch").read_text()
