"""CUDA graphs in a dry start. Capturing one runs its step once, and replaying it gives that step's output again."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from sglang.srt.model_executor.model_runner_components import cuda_graph_setup
from sglang.srt.model_executor.runner import base_cuda_graph_runner
from sglang.srt.model_executor.runner_backend.breakable_cuda_graph_backend import BreakableCudaGraphBackend
from sglang.srt.model_executor.runner_backend.full_cuda_graph_backend import FullCudaGraphBackend

from .surroundings import nothing, replace_everywhere


def install() -> None:
    """Only decoding's largest batch is captured. A prompt runs without a graph, as a long one always does."""
    sizes = base_cuda_graph_runner.get_batch_sizes_to_capture
    replace_everywhere(
        get_batch_sizes_to_capture=lambda *args, **kwargs: (sizes(*args, **kwargs)[0][-1:], []),
        should_run_flashinfer_autotune=nothing,
        freeze_gc=lambda *_: nullcontext(),
    )
    none = cuda_graph_setup.GraphCapture(runner=None, memory_phase="prefill", memory_usage_gb=0, capture_time=0)
    cuda_graph_setup.capture_prefill_graph = lambda **_: none
    for backend in (FullCudaGraphBackend, BreakableCudaGraphBackend):
        backend.capture_one, backend.can_run, backend.replay = _capture, _can_run, _replay
        backend.capture_session = backend.replay_session = lambda *_: nullcontext()


def _capture(backend: Any, shape: Any, forward_fn: Callable[[], Any], *_: Any, **__: Any) -> None:
    vars(backend).setdefault("captured", {})[shape] = forward_fn()


def _can_run(backend: Any, batch: Any, shape: Any) -> bool:
    return shape in vars(backend).get("captured", {})


def _replay(backend: Any, shape: Any, *_: Any, **__: Any) -> Any:
    return backend.captured[shape]
