"""Runs training steps as rank 0 of a fake process group, on fake tensors."""
import torch
import torch.distributed as dist
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.testing._internal.distributed.fake_pg import FakeStore

from .model import Model, apply_recompute, apply_sharding, cross_entropy, experts_of, shard_mesh
from .point import Point
from .tracker import Phase, Sample, Tracker


def make_optimizer(model: Model, point: Point) -> torch.optim.Optimizer:
    """Dense and expert weights live on different meshes, so each are a group of their own."""
    experts = [weight for module in experts_of(model) for weight in module.parameters()]
    expert_ids = {id(weight) for weight in experts}
    dense = [weight for weight in model.parameters() if id(weight) not in expert_ids]
    groups = [{"params": group} for group in (dense, experts) if group]
    return torch.optim.AdamW(groups, **{point.optimizer_kernel: True})


def forward_and_backward(model: Model, point: Point, tokens: Tensor) -> None:
    output = model(tokens)
    model.phase.name = "fwd_loss"
    loss = cross_entropy(output, tokens) if point.loss_chunks == 1 else output
    if not point.keep_logits:
        del output
    model.phase.name = "bwd_loss"
    loss.backward()


def measure(point: Point) -> list[Sample]:
    """The live bytes after each operator of the second step. The first creates the optimizer's state."""
    torch.set_num_threads(1)
    dist.init_process_group("fake", rank=0, world_size=point.cards, store=FakeStore())
    dense_mesh = shard_mesh(point.cards, point.fsdp, 1)
    expert_mesh = shard_mesh(point.cards, point.efsdp, point.ep)
    with FakeTensorMode(allow_non_fake_inputs=True):
        torch.set_default_dtype(torch.float32 if point.param_bytes == 4 else torch.bfloat16)
        model = Model(point, Phase())
        torch.set_default_dtype(torch.float32)
        apply_recompute(model, point)
        apply_sharding(model, point, dense_mesh, expert_mesh)
        optimizer = make_optimizer(model, point)
        tokens = torch.zeros(point.micro_batch, point.seq_len, dtype=torch.long)
        tracker = Tracker(model, optimizer, model.phase)
        tracker.track_inputs((tokens,))
        with tracker:
            for _ in range(2):
                tracker.samples.clear()
                for _ in range(point.accumulation_steps):
                    forward_and_backward(model, point, tokens)
                    tracker.reset_mod_stats()
                model.phase.name = "optimizer"
                optimizer.step()
                optimizer.zero_grad()
    return tracker.samples
