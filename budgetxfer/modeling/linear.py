"""Float32 linear layers through oneDNN, for the processors on which torch's usual library is slow.

torch multiplies float32 matrices with Intel's MKL, which does not use AVX-512 on AMD processors. oneDNN does. This is
the only file that calls torch's private operators. Its public route to oneDNN copies every input and result.
"""

from typing import Any

import torch
from torch import Tensor, nn


def onednn_is_faster() -> bool:
    """Decided by the processor's features and never by timing, so that a machine always gives the same results."""
    features = torch.cpu.get_capabilities()
    is_amd = features.get("sse4a", False)
    return is_amd and features.get("avx512_f", False) and has_onednn()


def has_onednn() -> bool:
    operators = ("_linear_pointwise", "_reorder_linear_weight")
    return torch.backends.mkldnn.is_available() and all(hasattr(torch.ops.mkldnn, name) for name in operators)


def use_fastest_linear(model: nn.Module) -> None:
    if onednn_is_faster():
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = OneDnnLinear


class OneDnnLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        if not inputs.is_cpu or inputs.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
            return super().forward(inputs)
        rows = _Products.apply(inputs.reshape(-1, self.in_features), self.weight, self.bias)
        return rows.reshape(*inputs.shape[:-1], self.out_features)


class _Products(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return onednn_linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        inputs, weight = context.saved_tensors
        has_bias = context.needs_input_grad[2]
        return _matmul(gradient, weight), _matmul(gradient.T, inputs), gradient.sum(0) if has_bias else None


def onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def _matmul(left: Tensor, right: Tensor) -> Tensor:
    # oneDNN reads a transposed matrix in place at as little as half its speed, so it is put in oneDNN's own layout.
    return onednn_linear(left, torch.ops.mkldnn._reorder_linear_weight(right.T, len(left)))
