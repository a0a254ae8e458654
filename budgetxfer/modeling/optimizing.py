"""One optimiser step of the paper's recipe, with the `transformers` defaults for what the paper leaves open."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import PreTrainedConfig

from budgetxfer.modeling.devices import autocast
from budgetxfer.modeling.packing import Batch

if TYPE_CHECKING:
    from budgetxfer.study.training import Training

MAX_GRADIENT_NORM = 1.0
AUTO_RATE = 0.17  # over the model's width and the root of its depth


def learning_rate(settings: Training, config: PreTrainedConfig) -> float:
    """`auto` is 2.2e-4 for four layers of MiniLM, 6.4e-5 for a base model and 3.4e-5 for a large one."""
    if settings.learning_rate == "auto":
        return AUTO_RATE / (config.hidden_size * math.sqrt(config.num_hidden_layers))
    return settings.learning_rate


class Snapshot(NamedTuple):
    weights: list[Tensor]
    decay: float


class Stepper:
    """AdamW with linear warm-up, linear decay to zero and clipped gradients. A step never waits for the device."""

    def __init__(self, network: nn.Module, settings: Training, rate: float, precision: str, total_steps: int) -> None:
        self.network, self.settings, self.precision, self.total_steps = network, settings, precision, total_steps
        self.rate, self.warmup_steps = rate, round(settings.warmup_fraction * total_steps)
        self.weights = list(network.parameters())
        self.device = self.weights[0].device
        matrices = [weight for weight in self.weights if weight.ndim > 1]
        biases_and_norms = [weight for weight in self.weights if weight.ndim <= 1]
        groups: list[dict] = [{"params": matrices}, {"params": biases_and_norms, "weight_decay": 0.0}]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=precision == "fp16")
        self.steps = 0
        self.decay = 1.0  # what weight decay alone has multiplied a weight by

    def step(self, batch: Batch) -> Tensor:
        rate = self.rate * self._schedule()
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        with autocast(self.device, self.precision):
            loss = cross_entropy(self.network(batch).float(), batch.labels)
        self.scaler.scale(loss).backward()
        if self.scaler.is_enabled():
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM)
            self.scaler.step(self.optimizer)
            self.scaler.update()
        else:
            # The fused optimiser divides by `grad_scale` as it reads the gradients, which saves clipping a pass.
            norm = nn.utils.get_total_norm([weight.grad for weight in self.weights if weight.grad is not None])
            self.optimizer.grad_scale = (norm / MAX_GRADIENT_NORM).clamp(min=1)  # type: ignore[attr-defined]
            self.optimizer.step()
        self.optimizer.zero_grad()
        self.steps += 1
        self.decay *= 1 - rate * self.settings.weight_decay
        return loss.detach()

    def _schedule(self) -> float:
        if self.steps < self.warmup_steps:
            return self.steps / self.warmup_steps
        return 1 - (self.steps - self.warmup_steps) / (self.total_steps - self.warmup_steps)

    def snapshot(self) -> Snapshot:
        return Snapshot([weight.detach().clone() for weight in self.weights], self.decay)

    @torch.no_grad()
    def restore(self, snapshot: Snapshot) -> None:
        for weight, kept in zip(self.weights, snapshot.weights, strict=True):
            weight.copy_(kept)
        self.decay = snapshot.decay
