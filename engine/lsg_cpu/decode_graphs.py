"""Replays a model's decode step, as SGLang does with CUDA graphs. The step's Python would take as long as its kernels.

A graph is the model's own forward, recorded up to its call of the logits processor, which always runs as it is. It
serves each batch that agrees with the recorded batch in every field that the model read.
"""

import copy
import functools
import logging
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import Any

import torch
from lsg_engine.cpu import Workers
from sglang.srt.layers.logits_processor import LogitsProcessor
from sglang.srt.model_executor.forward_context import get_attn_backend
from torch.utils._pytree import tree_leaves, tree_map

from lsg_cpu.attention import WorkersAttention
from lsg_cpu.recording import Recording, Unrecordable

logger = logging.getLogger("lsg_engine")
Call = tuple[tuple[Any, ...], dict[str, Any]]
# A graph keeps all of its activations, and in a larger batch the Python matters little.
_LARGEST_BATCH = 16
_MOST_GRAPHS_A_SIZE = 3
_THE_BATCH = object()  # Stands for the batch among the recorded arguments of the logits processor.


class Graph:
    def __init__(self, recording: Recording, input_ids: torch.Tensor, positions: torch.Tensor) -> None:
        self.recording = recording
        self.arguments = recording.input_like(input_ids), recording.input_like(positions)
        self.fields: dict[str, Any] = {}
        self.written: dict[str, Any] = {}
        self.logits_call: Call = (), {}
        self.is_checked = False

    def watched(self, batch: Any) -> Any:
        """A copy of the batch that notes the fields that are read or set, and gives the graph's own tensors instead."""
        fields = vars(batch)

        def read(own: Any, name: str) -> Any:
            if name in self.written:
                return self.written[name]
            if name not in fields:
                return object.__getattribute__(own, name)
            if name not in self.fields:
                value = fields[name]
                if not ((is_plain := _is_plain(value)) or isinstance(value, torch.Tensor)):
                    raise Unrecordable(f"reads the batch's {name}")
                self.fields[name] = copy.deepcopy(value) if is_plain else self.recording.input_like(value)
            return self.fields[name]

        def write(_: Any, name: str, value: Any) -> None:
            self.written[name] = value

        watched = copy.copy(batch)
        watched.__class__ = type("WatchedBatch", (type(batch),), {"__getattribute__": read, "__setattr__": write})
        return watched

    def replay(self, input_ids: torch.Tensor, positions: torch.Tensor, batch: Any) -> bool:
        """Returns False if the batch does not match the recorded batch."""
        fields = ((own, getattr(batch, name, None)) for name, own in self.fields.items())
        pairs: list[tuple[Any, Any]] = [*zip(self.arguments, (input_ids, positions), strict=True), *fields]
        if any(_kind(own) != _kind(given) for own, given in pairs):
            return False
        for own, given in pairs:
            if isinstance(own, torch.Tensor):
                own.copy_(given)
        self.recording.replay()
        vars(batch).update(copy.deepcopy(self.written))
        return True


class DecodeGraphs:
    def __init__(self, model: Any, workers: Workers) -> None:
        self.refusal: str | None = None
        self._model, self._forward, self._workers = model, model.forward, workers
        self._processors = [each for each in model.modules() if isinstance(each, LogitsProcessor)]
        self._graphs: dict[int, list[Graph]] = defaultdict(list)
        model.forward = functools.wraps(model.forward)(lambda *args, **kwargs: self._step(*args, **kwargs))

    def forget(self) -> None:
        self._graphs.clear()

    def _step(self, *args: Any, **kwargs: Any) -> Any:
        is_usual = len(args) == 3 and args[2].forward_mode.is_decode() and all(each is None for each in kwargs.values())
        if is_usual and not self.refusal and len(args[0]) <= _LARGEST_BATCH:
            try:
                with torch.no_grad():
                    if graph := self._run_graph(*args):
                        more, named = _for_the_processor(graph.logits_call, args[2])
                        return self._processors[0](*more, **named)
            except Unrecordable as error:
                # Running the step again is safe: it has only written to the KV cache, and will write the same values.
                self.refusal = str(error)
                self.forget()
                logger.info("Decode runs without a graph, and so more slowly, because the model %s.", error)
        return self._forward(*args, **kwargs)

    def _run_graph(self, input_ids: torch.Tensor, positions: torch.Tensor, batch: Any) -> Graph | None:
        graphs = self._graphs[len(input_ids)]
        for graph in graphs:
            untouched = None if graph.is_checked else copy.copy(batch)
            if graph.replay(input_ids, positions, batch):
                if not graph.is_checked:
                    self._check(graph, self._up_to_the_logits(input_ids, positions, untouched))
                return graph
        if len(graphs) == _MOST_GRAPHS_A_SIZE:
            return None
        graph = Graph(Recording(self._workers, self._constants()), input_ids, positions)
        watched = graph.watched(batch)
        with graph.recording.running():
            graph.logits_call = self._up_to_the_logits(*graph.arguments, watched)
        if left := [name for name, value in graph.written.items() if not _is_plain(value)]:
            raise Unrecordable(f"leaves its {left[0]} in the batch")
        vars(batch).update(copy.deepcopy(graph.written))
        graphs.append(graph)
        return graph

    def _check(self, graph: Graph, call: Call) -> None:
        """A graph's first replay must match the model's own result bit for bit."""
        for own, right in zip(tree_leaves(graph.logits_call), tree_leaves(call), strict=True):
            if not (torch.equal(own, right) if isinstance(own, torch.Tensor) else own == right):
                raise Unrecordable("gives a different result from its recording")
        graph.is_checked = True
        logger.info(
            "Decode replays a graph of %d calls for batches of %d.", len(graph.recording), len(graph.arguments[0])
        )

    def _up_to_the_logits(self, input_ids: torch.Tensor, positions: torch.Tensor, batch: Any) -> Call:
        if len(self._processors) != 1:
            raise Unrecordable("has several logits processors, or none")
        self._processors[0].forward = lambda *args, **kwargs: _Withheld((args, kwargs))
        try:
            result = self._forward(input_ids, positions, batch)
        finally:
            del self._processors[0].forward
        if type(result) is not _Withheld:
            raise Unrecordable(_Withheld.REFUSAL)
        call: Call = tree_map(lambda each: _THE_BATCH if each is batch else each, result.call)
        return call

    def _constants(self) -> Iterator[torch.Tensor]:
        if not isinstance(backend := get_attn_backend(), WorkersAttention):
            raise Unrecordable(f"attends through {type(backend).__name__}")
        yield from backend.lasting_tensors()
        if any(module._forward_hooks or module._forward_pre_hooks for module in self._model.modules()):
            raise Unrecordable("has forward hooks")
        yield from self._model.parameters()
        yield from self._model.buffers()


class _Withheld:
    """What the model gets in place of its logits, while it is recorded or checked."""

    __slots__ = ("call",)
    REFUSAL = "does more with its logits than return them"

    def __init__(self, call: Call) -> None:
        object.__setattr__(self, "call", call)

    def __getattr__(self, *_: Any) -> Any:
        raise Unrecordable(self.REFUSAL)

    __setattr__ = __getitem__ = __getattr__


def _for_the_processor(recorded: Any, batch: Any) -> Any:
    """Recorded arguments with the batch in its place. This runs in each step, where torch's tree_map is slow."""
    if isinstance(recorded, torch.Tensor):
        # The processor may hand a tensor on to the scheduler, and the next replay would overwrite it.
        return recorded.clone()
    if type(recorded) in (list, tuple):
        return type(recorded)([_for_the_processor(each, batch) for each in recorded])
    if type(recorded) is dict:
        return {name: _for_the_processor(each, batch) for name, each in recorded.items()}
    return batch if recorded is _THE_BATCH else recorded


def _is_plain(value: Any) -> bool:
    return all(isinstance(each, int | float | str | Enum | None) for each in tree_leaves(value))


def _kind(value: Any) -> Any:
    return (value.shape, value.dtype) if isinstance(value, torch.Tensor) else value
