"""Dropout for the CPU, where drawing torch's masks can cost a fifth of a training step."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


class CheapDropout(nn.Dropout):
    """The same distribution, from 16 random bits an element."""

    def __init__(self, p: float, bits: np.random.BitGenerator) -> None:
        super().__init__(p)
        self.bits = bits

    def forward(self, values: Tensor) -> Tensor:
        dropped = round(self.p * _LEVELS)
        if not self.training or not 0 < dropped < _LEVELS:
            return super().forward(values)
        size = values.numel()
        keep = self.bits.random_raw(size // 4 + 1).view(np.uint16)[:size] >= dropped
        scaled = np.multiply(keep, np.float32(_LEVELS / (_LEVELS - dropped)))
        return values * torch.from_numpy(scaled).view(values.shape).to(values.dtype)


def use_cheap_dropout(model: nn.Module, seed: int) -> None:
    bits = np.random.SFC64(seed)
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(name, CheapDropout(module.p, bits))
