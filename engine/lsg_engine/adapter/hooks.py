"""Where the engine enters SGLang: as a model loads, as its layers and caches are made, and before each pass."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from sglang.srt.plugins.hook_registry import HookType

from lsg_engine.adapter import auto_slots, cpu_dense
from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.adapter.method import HybridExperts
from lsg_engine.adapter.seams import Hook, attach
from lsg_engine.adapter.server import rank_of, refuse_unsupported
from lsg_engine.adapter.session import Session
from lsg_engine.pool.rules import Phase
from lsg_engine.runtime import Runtime
from lsg_engine.settings import Layers, Settings

_RUNNER = "sglang.srt.model_executor.model_runner.ModelRunner"
_MOE_LAYER = "sglang.srt.layers.moe.fused_moe_triton.layer.FusedMoE"
_SCHEDULER = "sglang.srt.managers.scheduler.Scheduler"
_CACHES = "sglang.srt.mem_cache.kv_cache_configurator.KVCacheConfigurator"


def register() -> None:
    hooks = _Hooks()
    attach(
        "take over the experts",
        Hook(f"{_RUNNER}.load_model", hooks.load_model, HookType.AROUND),
        Hook(f"{_RUNNER}.forward", hooks.before_step, HookType.BEFORE),
        Hook(f"{_MOE_LAYER}.__init__", hooks.make_layer, HookType.AROUND),
        uses=[
            f"{_MOE_LAYER}.__init__(layer_id, quant_method)",
            f"{_MOE_LAYER}._weight_loader_impl(param, loaded_weight, weight_name, shard_id, expert_id)",
            "sglang.srt.model_executor.forward_batch_info.ForwardMode.is_target_verify",
            "sglang.srt.model_executor.forward_batch_info.ForwardMode.is_decode_or_idle",
        ],
    )
    attach(
        "size LK_POOL_SLOTS=auto",
        Hook(f"{_SCHEDULER}.init_memory_pools", hooks.make_caches, HookType.AROUND),
        Hook(f"{_CACHES}._handle_max_mamba_cache", hooks.size_linear_states, HookType.AROUND),
        essential=False,
    )


class _Hooks:
    """A draft model loads after its target, into the same session."""

    def __init__(self) -> None:
        self._session: Session | None = None
        self._resident: Layers = frozenset()

    def load_model(self, load: Callable[..., Any], runner: Any, *args: Any, **kwargs: Any) -> Any:
        server = runner.server_args
        session = self._session = self._session or Session(rank_of(runner), server.load_format == "dummy")
        try:
            settings = Settings.from_env()
            if not settings.enabled:
                session.status.enter("disabled")
                return load(runner, *args, **kwargs)
            if not session.started:
                refuse_unsupported(server)
                session.start(settings, torch.device(runner.device), server.enable_metrics)
            self._resident = settings.resident(server.speculative_algorithm if runner.is_draft_worker else None)
            session.status.enter("loading")
            result = load(runner, *args, **kwargs)
        except (ValueError, MemoryError, RuntimeError, OSError) as error:
            session.status.enter("failed", error=str(error))
            raise
        _watch_batches(runner.model, session.runtime)
        if runner.device == "cpu":
            cpu_dense.take_over(runner.model, session.runtime.workers)
        session.announce()
        return result

    def make_layer(self, make: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        session = self._session
        if session and session.started:
            given = inspect.signature(make).bind(*args, **kwargs).arguments
            if given["layer_id"] in self._resident:
                session.left_to_sglang.append(given["layer_id"])
            elif given.get("quant_method") is not None:
                method = type(given["quant_method"]).__name__
                raise Unsupported(
                    f"the bundled engine cannot run layer {given['layer_id']}, which brings its own {method}"
                )
            else:
                kwargs["quant_method"] = HybridExperts(session)
        make(*args, **kwargs)

    def make_caches(self, make: Callable[[Any], None], scheduler: Any) -> None:
        if self._session and self._session.awaits_slots:
            auto_slots.share_vram(self._session, scheduler.tp_worker.model_runner, lambda: make(scheduler))
        else:
            make(scheduler)

    def size_linear_states(self, size: Callable[[Any, float], float], configurator: Any, free_gib: float) -> float:
        if not (self._session and self._session.awaits_slots):
            return size(configurator, free_gib)
        requests = configurator.server_args.max_running_requests
        return auto_slots.cap_linear_states(configurator, requests, lambda: size(configurator, free_gib))

    def before_step(self, *_: Any, **__: Any) -> None:
        if self._session and self._session.started:
            self._session.begin_step()


def _watch_batches(model: Any, runtime: Runtime) -> None:
    """Tells the runtime each batch's kind. A decode graph's capture bypasses the runner, but does call the model."""
    forward, threads = model.forward, torch.get_num_threads()

    def assume_a_prompt() -> None:
        """A prefill graph's capture calls the model's layers and not the model, and may be the first batch of all."""
        runtime.phase, runtime.rows_per_request = Phase.PROMPT, 1

    @functools.wraps(forward)
    def watched(*args: Any, **kwargs: Any) -> Any:
        batch = kwargs.get("forward_batch") or args[2]
        mode = batch.forward_mode
        verifying = mode.is_target_verify()
        decoding = verifying or mode.is_decode_or_idle() or mode.name.startswith("DRAFT_EXTEND")
        runtime.rows_per_request = max(1, len(batch.input_ids) // max(1, batch.batch_size)) if verifying else 1
        runtime.phase = Phase.DECODE if decoding else Phase.PROMPT
        if runtime.device.type == "cpu":
            # What is left for torch in a decode step is tiny, and its idle threads would spin on the workers' cores.
            torch.set_num_threads(1 if decoding else threads)
        try:
            return forward(*args, **kwargs)
        finally:
            assume_a_prompt()

    assume_a_prompt()
    model.forward = watched
