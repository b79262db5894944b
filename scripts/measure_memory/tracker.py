"""PyTorch's FSDP memory tracker, with a peak for each phase of the step."""
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.distributed._tools.fsdp2_mem_tracker import FSDPMemTracker


class Phase:
    """The name of the part of the step that is running."""

    def __init__(self) -> None:
        self.name = "init"

    def on_gradient(self, x: Tensor, name: str) -> Tensor:
        """Starts the phase `name` when the gradient of x arrives."""
        x = x.view_as(x)
        x.register_hook(lambda _: setattr(self, "name", name))
        return x


class Sample(NamedTuple):
    total_bytes: int
    phase: str
    operator: str
    bytes_by_category: dict[str, int]


class Tracker(FSDPMemTracker):
    def __init__(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer, phase: Phase) -> None:
        super().__init__(model, optimizer)
        self.phase = phase
        self.operator = ""
        self.samples: list[Sample] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.operator = str(func)
        return super().__torch_dispatch__(func, types, args, kwargs)

    def _update_peak_stats(self, _: Any) -> None:
        live = self._curr_mem_snap[torch.device("cpu")]
        if self.samples and self.samples[-1].total_bytes == live["Total"]:
            return
        parts = {kind.value.lower().replace(" ", "_"): size
                 for kind, size in live.items() if kind != "Total" and size}
        self.samples.append(Sample(live["Total"], self.phase.name, self.operator, parts))
