"""Replays a training step from CUDA graphs. Launching its thousand small kernels takes longer than running them."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from budgetxfer.modeling.packing import Batch


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    batch: Batch  # the graph reads these tensors
    loss: Tensor  # and writes this one


class Graphs:
    """One graph for each shape of batch. They share their memory, since only one runs at a time."""

    def __init__(self) -> None:
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.recordings: dict[tuple[int, ...], _Recording] = {}
        self.is_warm = False

    def run(self, step: Callable[[Batch], Tensor], batch: Batch) -> Tensor:
        """`step` must be the same at every call, and must never wait for the device."""
        if not self.is_warm:
            # The first step creates the optimiser's state, which a graph would create anew at every replay.
            self.is_warm = True
            return step(batch)
        if batch.shape not in self.recordings:
            self.recordings[batch.shape] = self._record(step, batch)
        recording = self.recordings[batch.shape]
        for recorded, new in zip(recording.batch.tensors, batch.tensors, strict=True):
            recorded.copy_(new)
        recording.graph.replay()
        return recording.loss.clone()

    def _record(self, step: Callable[[Batch], Tensor], batch: Batch) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.pool, self.stream):
            return _Recording(graph, batch, step(batch))
