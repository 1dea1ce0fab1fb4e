"""Starts SGLang's own scheduler as the first rank, and has it answer one request."""

from array import array
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import wraps
from typing import Any

import torch
from sglang.srt.distributed import bootstrap
from sglang.srt.managers.io_struct import TokenizedGenerateReqInput
from sglang.srt.managers.scheduler import Scheduler
from sglang.srt.mem_cache import kv_cache_builder
from sglang.srt.model_executor.model_runner import ModelRunner
from sglang.srt.runtime_context import SpawnRanks, get_parallel, publish
from sglang.srt.sampling.sampling_params import SamplingParams
from sglang.srt.server_args import PortArgs

from ..launcher import load_plugins
from . import compiler, graphs, surroundings, tensors
from .limits import Limit
from .loading import Loader, allow_unstated_rope, experts_of
from .surroundings import resolved

_PROMPT_TOKENS = 80  # More than one chunk of linear attention, and more than the kernels for small batches take.


class _Finished(BaseException):
    """The dry start has come as far as it was asked to."""


class DryStart:
    """`tell` is given each stage that begins, and each fact that is found. The process is then unfit for other work."""

    def __init__(self, gpu: dict[str, Any] | None, only_the_model: bool, tell: Callable[..., None]) -> None:
        self._gpu, self._only_the_model, self._tell = gpu, only_the_model, tell
        self._model: dict[str, Any] = {"draft_experts": []}
        self.runners: list[Any] = []

    def run(self, arguments: Any) -> None:
        """Raises what the engine raises, or a `Limit`."""
        surroundings.install()
        self._intercept()
        if self._gpu:
            compiler.install()
        load_plugins()  # Their hooks go around the stand-ins.
        surroundings.replace_everywhere(get_model_loader=self._loader)  # But no plugin's loader may read weights.
        publish(arguments, role="scheduler", ranks=SpawnRanks(world_rank=0, gpu_id=0))
        try:
            with tensors.on_a_pretended_card() if self._gpu else nullcontext(), suppress(_Finished):
                self._answer_a_request(Scheduler(arguments, stand_in_ports()))
        finally:
            self._tell(kernels=len(compiler.compiled))

    def _intercept(self) -> None:
        _before(ModelRunner, "load_model", self._begin_loading)
        _before(Scheduler, "maybe_init_draft_worker", self._describe_target)
        _before(Scheduler, "init_memory_pools", self._begin_caches)
        _before(Scheduler, "init_all_attention_backends", lambda _: self._tell(stage="attention"))
        _before(Scheduler, "init_all_cuda_graphs", lambda _: self._tell(stage="graphs"))
        _before(kv_cache_builder, "build_kv_cache", self._begin_scheduling)
        _before(Scheduler, "init_disaggregation", _end_at_a_peer)
        if self._only_the_model:
            ModelRunner.maybe_precompile_model_kernels_after_loading = surroundings.nothing
        graphs.install()
        allow_unstated_rope()
        if self._gpu:
            check, (least, most) = bootstrap._check_tp_memory_balance, self._gpu["vram_range_gb"]
            bootstrap._check_tp_memory_balance = lambda **_: check(pre_model_load_memory=least, local_gpu_memory=most)

    def _loader(self, load_config: Any, *_: Any, **__: Any) -> Loader:
        return Loader(load_config, bool(self._gpu) and not self._only_the_model, self._describe_layers)

    def _begin_loading(self, runner: Any) -> None:
        self.runners.append(runner)
        self._tell(stage="draft" if runner.is_draft_worker else "model")

    def _describe_layers(self, model: torch.nn.Module) -> None:
        if self.runners[-1].is_draft_worker:
            self._model["draft_experts"] += experts_of(model)
        else:
            self._model |= {"bytes": sum(each.nbytes for each in model.parameters()), "experts": experts_of(model)}

    def _describe_target(self, _: Any) -> None:
        target, phases = self.runners[0], ("prefill_attention_backend", "decode_attention_backend")
        self._model |= {
            "attention": [resolved(phase) or resolved("attention_backend") for phase in phases],
            "kv_cache": str(target.kv_cache_dtype).removeprefix("torch."),
            "runner": resolved("moe_runner_backend"),
            "cached_layers": [target.layer_info.start_layer, target.layer_info.end_layer],
        }

    def _begin_caches(self, _: Any) -> None:
        self._tell(model=self._model)
        if self._only_the_model:
            raise _Finished
        self._tell(stage="caches")
        if not self._gpu:
            raise Limit("on a CPU they depend on the host's RAM")

    def _begin_scheduling(self, **_: Any) -> None:
        replicas = get_parallel().attn_dp_size  # They share the requests, and the engine rounds each share down.
        self._tell(stage="scheduler", running_requests=(self.runners[0].max_running_requests + 1) * replicas - 1)
        if resolved("enable_hierarchical_cache"):
            raise Limit("HiCache depends on the host's RAM and storage")

    def _answer_a_request(self, scheduler: Any) -> None:
        self._tell(stage="prompt")
        if not scheduler.is_generation:
            raise Limit("lint has no request for a model that generates no text")
        waiting, run_batch = (
            [[_request(min(_PROMPT_TOKENS, scheduler.max_req_input_len // 2))], [], [], []],
            scheduler.run_batch,
        )

        def receive(*_: Any, **__: Any) -> list[Any]:
            if not waiting:
                raise Limit("the scheduler did not take the request up")
            return waiting.pop(0)

        def step(batch: Any, *args: Any, **kwargs: Any) -> Any:
            waiting.append([])
            is_decode = batch.forward_mode.is_decode()
            self._tell(stage="decode" if is_decode else "prompt")
            result = run_batch(batch, *args, **kwargs)
            if is_decode:
                raise _Finished
            self._tell(stage="decode")
            if resolved("pp_size") > 1:
                raise Limit("it needs the pipeline's other stages")
            return result

        type(scheduler.request_receiver).recv_requests, scheduler.run_batch = receive, step
        scheduler.run_event_loop()


def stand_in_ports() -> Any:
    """The addresses of a server's processes. No socket is opened on them."""
    return PortArgs(**{name: 0 if name.endswith("port") else None for name in PortArgs.__annotations__})


def _before(owner: Any, name: str, action: Callable[..., None]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def both(*args: Any, **kwargs: Any) -> Any:
        action(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, name, both)


def _end_at_a_peer(_: Any) -> None:
    if resolved("disaggregation_mode") != "null":
        raise Limit("it would connect to the server of the other role")


def _request(tokens: int) -> Any:
    sampling = SamplingParams(max_new_tokens=8, temperature=0.7, top_p=0.9, ignore_eos=True)
    sampling.normalize(None)
    unused = dict.fromkeys(("input_text", "input_embeds", "mm_inputs", "token_type_ids", "token_ids_logprob"))
    return TokenizedGenerateReqInput(
        rid="dry-start",
        input_ids=array("q", range(1, tokens + 1)),
        sampling_params=sampling,
        return_logprob=False,
        logprob_start_len=-1,
        top_logprobs_num=0,
        stream=False,
        **unused,
    )
