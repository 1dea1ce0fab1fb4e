"""Hands a loaded model's standard layers to the workers. Any other layer stays with SGLang."""

from collections import Counter
from typing import Any

import torch
from lsg_engine.cpu import Workers
from lsg_engine.formats import FORMATS
from lsg_engine.settings import Settings
from sglang.srt.layers.vocab_parallel_embedding import ParallelLMHead

from lsg_cpu import attention, elementwise, routing
from lsg_cpu.decode_graphs import DecodeGraphs
from lsg_cpu.dense import DenseLayers


class CpuLayers:
    def __init__(self, workers: Workers, settings: Settings) -> None:
        self._dense = DenseLayers(workers, FORMATS[settings.quantize_dense] if settings.quantize_dense else None)
        self._workers = workers
        self._is_fused = settings.cpu_layers
        # A step of the pool is not among the calls that a graph records.
        self._has_graphs = settings.cpu_layers and settings.cpu_graphs and not settings.pool_slots
        self._graphs: list[DecodeGraphs] = []
        self._taken: Counter[str] = Counter()
        if self._is_fused:
            attention.take_over(workers)
            routing.take_over(workers)

    def take_over(self, model: torch.nn.Module) -> None:
        for module in model.modules():
            if isinstance(module, ParallelLMHead):
                self._dense.product_of(module)  # Now, so that the first request does not wait for its quantisation.
            elif self._dense.take_over(module) or (self._is_fused and elementwise.take_over(module, self._workers)):
                self._taken[type(module).__name__] += 1
        if self._has_graphs:
            self._graphs.append(DecodeGraphs(model, self._workers))

    def weights_updated(self) -> None:
        for each in (*self._graphs, self._dense):
            each.forget()

    def report(self) -> dict[str, Any]:
        """How many modules of each class it has, and the batch sizes that the first model has graphs for."""
        return {"modules": dict(self._taken), "graphs": self._graphs[0].sizes if self._graphs else []}
