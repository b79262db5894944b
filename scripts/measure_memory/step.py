"""Runs training steps in a fake process group, on fake tensors."""
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.pipelining.stage import InferenceMode
from torch.testing._internal.distributed.fake_pg import FakeStore

from .model import Model, apply_recompute, apply_sharding, cross_entropy, experts_of, shard_mesh
from .point import Point
from .tracker import Sample, Tracker


def make_optimizer(model: Model, point: Point) -> torch.optim.Optimizer:
    """Dense and expert weights live on different meshes, so each are a group of their own."""
    experts = [weight for module in experts_of(model) for weight in module.parameters()]
    expert_ids = {id(weight) for weight in experts}
    dense = [weight for weight in model.parameters() if id(weight) not in expert_ids]
    groups = [{"params": group} for group in (dense, experts) if group]
    return torch.optim.AdamW(groups, **{point.optimizer_kernel: True})


def forward_and_backward(model: Model, point: Point, tokens: Tensor) -> None:
    output = model(tokens, tokens)
    model.phase.name = "fwd_loss"
    loss = cross_entropy(output, tokens) if point.loss_chunks == 1 else output
    if not point.keep_logits:
        del output
    model.phase.name = "bwd_loss"
    loss.backward()


def accumulation(model: Model, point: Point) -> Callable[[], None]:
    tokens = torch.zeros(point.micro_batch, point.seq_len, dtype=torch.long)

    def run() -> None:
        for _ in range(point.micro_batches):
            forward_and_backward(model, point, tokens)

    return run


class StaticSchedule(Schedule1F1B):
    """Skips the stages' vote on whether shapes are known, which needs real values."""

    def _warmup_p2p(self, stages: list[PipelineStage], *_: object) -> None:
        for stage in stages:
            stage._inference_mode = InferenceMode.STATIC


def pipeline(model: Model, point: Point, stage: int, group: dist.ProcessGroup) -> Callable[[], None]:
    """PyTorch's own 1F1B schedule, called as torchtitan calls it."""
    def example(width: int) -> Tensor:
        shape = (point.micro_batch, point.seq_len, width)
        return torch.empty(shape, dtype=torch.bfloat16, device="meta", requires_grad=True)

    def loss(logits: Tensor, labels: Tensor) -> Tensor:
        model.phase.name = "loss"
        return cross_entropy(logits, labels)

    tokens = torch.zeros(point.micro_batches * point.micro_batch, point.seq_len, dtype=torch.long)
    stage_input = tokens[:point.micro_batch] if model.embedding else example(point.hidden)
    stage_output = example(point.vocab if model.head else point.hidden)
    schedule = StaticSchedule(
        PipelineStage(model, stage, point.pp, torch.device("cpu"), stage_input, stage_output, group=group),
        point.micro_batches, loss_fn=loss, scale_grads=False)
    arguments = [tokens] if model.embedding else []

    def run() -> None:
        schedule.step(*arguments, target=tokens if model.head else None, return_outputs=False)

    return run


def build_model(point: Point, stage: int) -> Model:
    torch.set_default_dtype(torch.float32 if point.param_bytes == 4 else torch.bfloat16)
    model = Model(point, stage)
    torch.set_default_dtype(torch.float32)
    apply_recompute(model, point)
    return model


def measure_stage(point: Point, stage: int) -> list[Sample]:
    """The live bytes, whenever they change in the second step. The first creates the optimizer's state."""
    dense_mesh = shard_mesh(point, point.fsdp, 1)
    expert_mesh = shard_mesh(point, point.efsdp, point.ep)
    stages = dist.new_group(list(range(0, point.cards, point.stage_cards)))
    with FakeTensorMode(allow_non_fake_inputs=True):
        model = build_model(point, stage)
        apply_sharding(model, point, dense_mesh, expert_mesh)
        optimizer = make_optimizer(model, point)
        run = pipeline(model, point, stage, stages) if point.pp > 1 else accumulation(model, point)
        tracker = Tracker(model, optimizer, model.phase)
        with tracker:
            # The statistics by module refuse a second forward pass. This hook must run before the tracker's.
            model.register_forward_pre_hook(lambda *_: tracker.reset_mod_stats(), prepend=True)
            for _ in range(2):
                tracker.samples.clear()
                run()
                model.phase.name = "optimizer"
                optimizer.step()
                optimizer.zero_grad()
    return tracker.samples


def measure(point: Point) -> list[Sample]:
    """The samples of each stage in turn, on its first rank."""
    torch.set_num_threads(1)
    samples = []
    for stage in range(point.pp):
        dist.init_process_group("fake", rank=stage * point.stage_cards, world_size=point.cards,
                                store=FakeStore())
        samples += measure_stage(point, stage)
        dist.destroy_process_group()
    return samples
