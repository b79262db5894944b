"""The reference transformer block: eager PyTorch with a fused norm and flash attention."""
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .kernels import all_to_all, flash_attention, rms_norm
from .point import Point


def linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def rotate(x: Tensor, table: Tensor) -> Tensor:
    """Rotary embedding. One table serves as both the cosines and the sines."""
    low, high = x.chunk(2, -1)
    return x * table + torch.cat((-high, low), -1) * table


class Norm(nn.Module):
    def __init__(self, point: Point, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.fused = point.fused_norm

    def forward(self, x: Tensor) -> Tensor:
        if self.fused:
            return rms_norm(x, self.weight)[0]
        y = x.float()
        y = y * torch.rsqrt(y.pow(2).mean(-1, keepdim=True) + 1e-5)
        return self.weight * y.to(x.dtype)


class GroupedAttention(nn.Module):
    def __init__(self, point: Point) -> None:
        super().__init__()
        self.head_dim = point.head_dim
        self.q = linear(point.hidden, point.heads * point.head_dim)
        self.k = linear(point.hidden, point.kv_heads * point.head_dim)
        self.v = linear(point.hidden, point.kv_heads * point.head_dim)
        self.out = linear(point.heads * point.head_dim, point.hidden)
        self.q_norm = Norm(point, point.head_dim) if point.qk_norm else nn.Identity()
        self.k_norm = Norm(point, point.head_dim) if point.qk_norm else nn.Identity()

    def forward(self, x: Tensor, table: Tensor) -> Tensor:
        q, k, v = (project(x).unflatten(-1, (-1, self.head_dim)) for project in (self.q, self.k, self.v))
        q, k = self.q_norm(q), self.k_norm(k)
        q, k = rotate(q, table), rotate(k, table)
        return self.out(flash_attention(q, k, v)[0].flatten(2))


class LatentAttention(nn.Module):
    """Multi-head latent attention (DeepSeek-V2, 2024), with keys and values expanded as in training."""

    def __init__(self, point: Point) -> None:
        super().__init__()
        self.point = point
        q_width = point.heads * (point.qk_nope_dim + point.qk_rope_dim)
        rank = point.q_lora_rank
        self.q = (nn.Sequential(linear(point.hidden, rank), Norm(point, rank), linear(rank, q_width))
                  if rank else linear(point.hidden, q_width))
        self.kv_down = linear(point.hidden, point.kv_lora_rank + point.qk_rope_dim)
        self.kv_norm = Norm(point, point.kv_lora_rank)
        self.kv_up = linear(point.kv_lora_rank, point.heads * (point.qk_nope_dim + point.v_head_dim))
        self.out = linear(point.heads * point.v_head_dim, point.hidden)

    def forward(self, x: Tensor, table: Tensor) -> Tensor:
        point = self.point
        q = self.q(x).unflatten(-1, (point.heads, -1))
        q, q_rope = q.split((point.qk_nope_dim, point.qk_rope_dim), -1)
        q = torch.cat((q, rotate(q_rope, table)), -1)
        latent, k_rope = self.kv_down(x).split((point.kv_lora_rank, point.qk_rope_dim), -1)
        k_rope = rotate(k_rope.unsqueeze(2), table).expand(-1, -1, point.heads, -1)
        kv = self.kv_up(self.kv_norm(latent)).unflatten(-1, (point.heads, -1))
        k, v = kv.split((point.qk_nope_dim, point.v_head_dim), -1)
        k = torch.cat((k, k_rope), -1)
        return self.out(flash_attention(q, k, v)[0].flatten(2))


class Mlp(nn.Module):
    def __init__(self, point: Point, width: int) -> None:
        super().__init__()
        self.gate = linear(point.hidden, width) if point.gated_mlp else None
        self.up = linear(point.hidden, width)
        self.down = linear(width, point.hidden)

    def forward(self, x: Tensor) -> Tensor:
        if self.gate is None:
            return self.down(F.gelu(self.up(x)))
        return self.down(F.silu(self.gate(x)) * self.up(x))


class Experts(nn.Module):
    def __init__(self, point: Point) -> None:
        super().__init__()
        shape = (point.local_experts, point.hidden, point.expert_hidden)
        self.gate = nn.Parameter(torch.empty(shape)) if point.gated_mlp else None
        self.up = nn.Parameter(torch.empty(shape))
        self.down = nn.Parameter(torch.empty(point.local_experts, point.expert_hidden, point.hidden))

    def forward(self, x: Tensor) -> Tensor:
        if self.gate is None:
            return torch.bmm(F.gelu(torch.bmm(x, self.up)), self.down)
        return torch.bmm(F.silu(torch.bmm(x, self.gate)) * torch.bmm(x, self.up), self.down)


class Moe(nn.Module):
    """Top-k routing, permutation, all-to-all, experts, all-to-all and a weighted sum."""

    def __init__(self, point: Point) -> None:
        super().__init__()
        self.point = point
        self.router = nn.Parameter(torch.empty(point.experts, point.hidden))
        self.experts = Experts(point)
        self.shared = Mlp(point, point.shared_experts * point.expert_hidden) if point.shared_experts else None

    def forward(self, x: Tensor) -> Tensor:
        y = self.routed(x.flatten(0, 1)).view(x.shape)
        return y if self.shared is None else y + self.shared(x)

    def routed(self, x: Tensor) -> Tensor:
        ep, local, hidden = self.point.ep, self.point.local_experts, self.point.hidden
        weight, expert = F.linear(x, self.router).float().softmax(-1).topk(self.point.topk)
        order = expert.view(-1).argsort()
        token = order // self.point.topk
        weight = weight.view(-1).index_select(0, order).to(x.dtype)
        y = x.index_select(0, token)
        if ep > 1:
            y = all_to_all(y).view(ep, local, -1, hidden).transpose(0, 1)
        y = y.reshape(local, -1, hidden)
        y = self.experts(y)
        if ep > 1:
            y = all_to_all(y.view(local, ep, -1, hidden).transpose(0, 1).reshape(-1, hidden))
        y = y.view(-1, hidden) * weight[:, None]
        # scatter_add saves only its index; index_add would keep y as well.
        return torch.zeros_like(x).scatter_add(0, token[:, None].expand(-1, hidden), y)


class Block(nn.Module):
    def __init__(self, point: Point, sparse: bool) -> None:
        super().__init__()
        self.attention_norm = Norm(point, point.hidden)
        self.attention: nn.Module = LatentAttention(point) if point.kv_lora_rank else GroupedAttention(point)
        self.mlp_norm = Norm(point, point.hidden)
        self.mlp: nn.Module = Moe(point) if sparse else Mlp(point, point.ffn_hidden)

    def forward(self, x: Tensor, table: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x), table)
        return x + self.mlp(self.mlp_norm(x))
