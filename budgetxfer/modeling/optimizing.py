"""One optimiser step of the paper's recipe, with the `transformers` defaults for what the paper leaves open."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from budgetxfer.modeling.devices import autocast, steady_memory
from budgetxfer.modeling.packing import Batch

if TYPE_CHECKING:
    from budgetxfer.study import Training

MAX_GRADIENT_NORM = 1.0


class Snapshot(NamedTuple):
    weights: list[Tensor]
    decay: float


class Stepper:
    """AdamW with linear decay to zero and clipped gradients. A step never waits for the device."""

    def __init__(self, network: nn.Module, settings: Training, total_steps: int) -> None:
        self.network, self.settings, self.total_steps = network, settings, total_steps
        self.weights = list(network.parameters())
        self.device = self.weights[0].device
        matrices = [weight for weight in self.weights if weight.ndim > 1]
        biases_and_norms = [weight for weight in self.weights if weight.ndim <= 1]
        groups: list[dict] = [{"params": matrices}, {"params": biases_and_norms, "weight_decay": 0.0}]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=settings.precision == "fp16")
        self.steps = 0
        self.decay = 1.0  # what weight decay alone has multiplied a weight by

    def step(self, batch: Batch) -> Tensor:
        rate = self.settings.learning_rate * (1 - self.steps / self.total_steps)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        with steady_memory(self.settings.precision):
            with autocast(self.device, self.settings.precision):
                loss = cross_entropy(self.network(batch).float(), batch.labels)
            self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        self.steps += 1
        self.decay *= 1 - rate * self.settings.weight_decay
        return loss.detach()

    def snapshot(self) -> Snapshot:
        return Snapshot([weight.detach().clone() for weight in self.weights], self.decay)

    @torch.no_grad()
    def restore(self, snapshot: Snapshot) -> None:
        for weight, kept in zip(self.weights, snapshot.weights, strict=True):
            weight.copy_(kept)
        self.decay = snapshot.decay
