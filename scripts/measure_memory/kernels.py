"""Stand-ins for accelerator kernels. They allocate what the real ones do, and compute nothing."""
from typing import Any

import torch
from torch import Tensor


@torch.library.custom_op("shardplan::rms_norm", mutates_args=())
def rms_norm(x: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the output and the fp32 reciprocal norm of each row."""
    return x.new_empty(x.shape), x.new_empty(x.shape[:-1], dtype=torch.float32)


@torch.library.custom_op("shardplan::flash_attention", mutates_args=())
def flash_attention(q: Tensor, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """On (batch, tokens, heads, width), with grouped keys. Returns the output and its log-sum-exp."""
    return q.new_empty((*q.shape[:-1], v.shape[-1])), q.new_empty(q.shape[:-1], dtype=torch.float32)


@torch.library.custom_op("shardplan::all_to_all", mutates_args=())
def all_to_all(x: Tensor) -> Tensor:
    """Balanced: a rank receives as many rows as it sends."""
    return x.new_empty(x.shape)


def _save_norm(ctx: Any, inputs: tuple[Tensor, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*inputs, output[1])


def _save_attention(ctx: Any, inputs: tuple[Tensor, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*inputs, *output)


def _gradients_of_inputs(ctx: Any, *_: Tensor) -> tuple[Tensor, ...]:
    inputs = ctx.saved_tensors[:len(ctx.needs_input_grad)]
    return tuple(x.new_empty(x.shape) for x in inputs)


for _kernel in (rms_norm, flash_attention, all_to_all):
    _kernel.register_fake(_kernel._init_fn)
rms_norm.register_autograd(_gradients_of_inputs, setup_context=_save_norm)
flash_attention.register_autograd(_gradients_of_inputs, setup_context=_save_attention)
all_to_all.register_autograd(lambda _, gradient: all_to_all(gradient))
