"""Dropout for the CPU, where drawing a new mask for every call can cost a fifth of a training step."""

import numpy as np
import torch
from torch import Tensor, nn

_LEAST_STARTS = 2**21


class Masks:
    """One long run of independent draws. Each mask is a stretch of it that starts at a random place."""

    def __init__(self, p: float, seed: int) -> None:
        self.p, self.rng = p, np.random.default_rng(seed)
        self.draws = torch.empty(0)

    def take(self, shape: torch.Size) -> Tensor:
        size = shape.numel()
        if len(self.draws) < size + _LEAST_STARTS:
            kept = self.rng.random(size + 2 * _LEAST_STARTS, np.float32) >= self.p
            self.draws = torch.from_numpy(kept) / (1 - self.p)
        start = self.rng.integers(len(self.draws) - size)
        return self.draws[start : start + size].view(shape)


class CheapDropout(nn.Dropout):
    def __init__(self, masks: Masks) -> None:
        super().__init__(masks.p)
        self.masks = masks

    def forward(self, values: Tensor) -> Tensor:
        return values * self.masks.take(values.shape) if self.training else values


def use_cheap_dropout(model: nn.Module, seed: int) -> None:
    masks: dict[float, Masks] = {}
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout and 0 < module.p < 1:
            model.set_submodule(name, CheapDropout(masks.setdefault(module.p, Masks(module.p, seed + len(masks)))))
