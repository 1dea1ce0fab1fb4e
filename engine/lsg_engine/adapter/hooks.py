"""Where the engine enters SGLang: as a model loads, as its layers and caches are made, and before each pass."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Any

import torch
from sglang.srt.plugins.hook_registry import HookType
from sglang.srt.runtime_context import get_exec

from lsg_engine.adapter import (
    auto_slots,
    embedding,
    kernels,
    mapped_files,
    moe_runner,
    padding,
    prefill_graphs,
    read_ahead,
    server,
    stage_caches,
    stage_models,
)
from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.adapter.gguf import model_loader, packed, quantization
from lsg_engine.adapter.gguf.experts import GgufExperts
from lsg_engine.adapter.gguf.weights import GgufWeights
from lsg_engine.adapter.loading import NO_UPDATES_ON_DISK
from lsg_engine.adapter.method import NOT_IN_PARAMETERS, HybridExperts
from lsg_engine.adapter.quantised_dense import QuantisedDense
from lsg_engine.adapter.rehearsal import Rehearsal
from lsg_engine.adapter.seams import Hook, attach
from lsg_engine.adapter.session import Session
from lsg_engine.disk.folder import Revision
from lsg_engine.formats.dense import dense_format, stored_bytes
from lsg_engine.pool.rules import Phase
from lsg_engine.runtime import Runtime
from lsg_engine.settings import Layers, Settings, is_rehearsal

_RUNNER = "sglang.srt.model_executor.model_runner.ModelRunner"
_MOE_LAYER = "sglang.srt.layers.moe.fused_moe_triton.layer.FusedMoE"
_LOADERS = "sglang.srt.model_loader.loader"
_SCHEDULER = "sglang.srt.managers.scheduler.Scheduler"
_CACHES = "sglang.srt.mem_cache.kv_cache_configurator.KVCacheConfigurator"
_EXPORTER = "sglang.srt.model_executor.model_runner_components.weight_exporter.WeightExporter"
_READ_FILES = "sglang.srt.model_loader.weight_utils.buffered_multi_thread_safetensors_weights_iterator"
_UPDATER = "sglang.srt.model_executor.model_runner_components.weight_updater.WeightUpdater"
_UPDATES = (
    "update_weights_from_disk",
    "update_weights_from_tensor",
    "update_weights_from_ipc",
    "load_weights_from_distributed",
    "end_weight_update",
)
_ENGRAM_TABLE = "sglang.srt.layers.engram._HostTable"


def register(session: Session | None = None) -> None:
    """Without a `session`, a new session starts when SGLang's runner loads its model."""
    hooks = _Hooks(session)
    attach(
        "take over the experts",
        Hook(f"{_RUNNER}.load_model", hooks.load_model, HookType.AROUND),
        Hook(f"{_RUNNER}.forward", hooks.before_step, HookType.BEFORE),
        Hook(f"{_MOE_LAYER}.__init__", hooks.make_layer, HookType.AROUND),
        Hook(f"{_LOADERS}._initialize_model", hooks.model_made, HookType.AFTER),
        Hook("sglang.srt.layers.moe.utils.resolve_shared_experts_config", _without_fusion, HookType.AROUND),
        # In SGLang 0.5.23, Qwen3-Next's layers read the flag themselves as they are made.
        Hook(f"{_LOADERS}._initialize_model", _without_fusion, HookType.AROUND),
        uses=[
            "sglang.srt.runtime_context.RuntimeContext.config_leaf",
            "sglang.srt.runtime_context.MoeFlags.override",
            "sglang.srt.utils.numa_utils.get_numa_node_if_available",
            "sglang.srt.utils.numa_utils._node_cpus",
            f"{_MOE_LAYER}.use_padded_loading",
            f"{_MOE_LAYER}.__init__(layer_id, quant_method)",
            f"{_MOE_LAYER}._weight_loader_impl(param, loaded_weight, weight_name, shard_id, expert_id)",
            "sglang.srt.model_executor.forward_batch_info.ForwardMode.is_target_verify",
            "sglang.srt.model_executor.forward_batch_info.ForwardMode.is_decode_or_idle",
        ],
    )
    attach(
        "load GGUF files",
        Hook(f"{_LOADERS}.get_model_loader", model_loader.choose, HookType.AROUND),
        uses=[
            f"{_LOADERS}.DefaultModelLoader.{name}"
            for name in ("_get_all_weights", "load_weights_and_postprocess", "postprocess_weights")
        ],
    )
    attach(
        "size LK_POOL_SLOTS=auto",
        Hook(f"{_SCHEDULER}.init_memory_pools", hooks.make_caches, HookType.AROUND),
        Hook(f"{_CACHES}._handle_max_mamba_cache", hooks.size_linear_states, HookType.AROUND),
        essential=False,
    )
    attach(
        "choose no experts for a graph's padding",
        *(Hook(f"{runner}.execute", hooks.replay_graph, HookType.AROUND) for runner in padding.RUNNERS),
        uses=["sglang.srt.model_executor.forward_batch_info.ForwardBatch.contains_mm_inputs"],
        essential=False,
    )
    attach(
        "suit each stage's KV cache to its own card and layers",
        Hook(f"{_RUNNER}.init_attention_backends", stage_caches.name_first_layer, HookType.BEFORE),
        Hook(f"{_CACHES}._profile_available_bytes", hooks.budget_caches, HookType.AFTER),
        essential=False,
    )
    attach(
        "refuse to check or to export weights without the experts",
        Hook(f"{_RUNNER}.check_weights", hooks.check_weights, HookType.BEFORE),
        uses=[f"{_EXPORTER}._weight_export_unsupported_reason"],
        essential=False,
    )
    attach(
        "follow an update of the dense weights on a CPU",
        *(Hook(f"{_UPDATER}.{name}", hooks.weights_updated, HookType.AFTER) for name in _UPDATES),
        essential=bool(Settings.from_env().quantize_dense),
    )
    if Settings.from_env().quantize_dense:
        attach(
            "quantise the dense layers beside a GPU",
            Hook("sglang.srt.layers.linear.LinearBase.__init__", hooks.dense.make_linear, HookType.AROUND),
            Hook(f"{_SCHEDULER}.init_memory_pools", hooks.dense.let_drafts_borrow, HookType.AFTER),
            uses=["sglang.srt.layers.linear.LinearBase.__init__(prefix)"],
        )
    attach(
        "keep quantised and hot experts for the next start",
        Hook(f"{_LOADERS}.DefaultModelLoader._prepare_weights", hooks.files_found, HookType.AFTER),
        essential=False,
    )
    attach("read a checkpoint's files ahead", Hook(_READ_FILES, hooks.read_files, HookType.AROUND), essential=False)
    attach(
        "count Engram tables in its check of the RAM",
        Hook(f"{_ENGRAM_TABLE}.__init__", hooks.make_engram_table, HookType.BEFORE),
        uses=[f"{_ENGRAM_TABLE}.__init__(nbytes)"],
        essential=False,
    )


class _Hooks:
    """A draft model loads after its target, into the same session."""

    def __init__(self, session: Session | None = None) -> None:
        self._session = session
        self.dense = QuantisedDense()
        self._resident: Layers = frozenset()
        self._layers: set[int] = set()  # The MoE layers that this rank has made, by their numbers in the whole model.
        self._loads_a_draft = self._has_gguf = False
        self._awaited: Revision | None = None  # The target's, from when the model is made until its files are known.
        self._inherited_cpus = os.sched_getaffinity(0)  # SGLang has not bound this process yet.

    def load_model(self, load: Callable[..., Any], runner: Any, *args: Any, **kwargs: Any) -> Any:
        kind = Rehearsal if is_rehearsal() else Session
        session = self._session = self._session or kind(server.rank_of(runner))
        draft_format = server.resolved("speculative_draft_load_format") if runner.is_draft_worker else None
        self._loads_a_draft = runner.is_draft_worker
        session.dummy_weights = (draft_format or server.resolved("load_format")) == "dummy"
        try:
            settings = Settings.from_env()
            if runner.model_config.quantization == quantization.NAME:
                server.refuse_for_gguf(runner.server_args, settings)
            if not settings.enabled:
                session.status.enter("disabled")
                return load(runner, *args, **kwargs)
            if not session.started:
                self._start(session, settings, runner)
            drafting = server.resolved("speculative_algorithm") if runner.is_draft_worker else None
            self._resident = settings.resident(drafting)
            session.status.enter("loading")
            self.dense.expect(session, runner.model_config, runner.is_draft_worker)
            result = load(runner, *args, **kwargs)
            session.free_vram()
        except (ValueError, MemoryError, RuntimeError, OSError) as error:
            session.status.enter("failed", error=str(error))
            raise
        # Shuffled experts are not in their gate's order.
        if session.runtime.has_vram and not runner.is_draft_worker and server.share_of_experts():
            session.find_routers(runner.model)
        if runner.device == "cpu":
            session.take_over_cpu_layers(runner.model)
        else:
            torch.set_num_threads(1)  # Restores SGLang's setting, which `model_made` changed.
        _watch_batches(runner.model, session.runtime)
        session.announce()
        return result

    def _start(self, session: Session, settings: Settings, runner: Any) -> None:
        server.refuse_unsupported(runner.server_args)
        cores = server.cores_of(session.rank, runner.server_args, self._inherited_cpus)
        session.start(settings, torch.device(runner.device), server.resolved("enable_metrics"), cores)
        session.expects_a_draft = bool(server.resolved("speculative_algorithm"))
        session.ram.add("HiCache", hicache := server.hicache_bytes())
        session.runtime.leave_pinnable(hicache)

    def weights_updated(self, *_: Any, **__: Any) -> None:
        if self._session and self._session.cpu_layers:
            self._session.cpu_layers.weights_updated()

    def make_engram_table(self, _: Any, layout: str, nbytes: int, *more: Any, **named: Any) -> None:
        """SGLang takes and pins a table's RAM as it makes the layer."""
        if self._session and self._session.started:
            self._session.ram.add("Engram tables", nbytes, shared=layout in ("per_node", "shared"))
            self._session.ram.check(with_experts=False)

    def model_made(self, model: torch.nn.Module, model_config: Any, *_: Any, **__: Any) -> None:
        """Runs once the model's layers exist, before any weights are downloaded or read."""
        if not (session := self._session):
            return
        stage_models.keep_to_own_layers(model)
        builds = [*self._plan_gguf(session, model, model_config), *self.dense.take(model)]
        if session.has_layers or (session.started and len(session.rank.stage.on_host) > 1):
            self._make_room(session, model)
            self._expect_files(session, model, model_config)
            if not self._loads_a_draft:
                session.before_slots.append(functools.partial(embedding.move_to_ram, session, model, model_config))
        if session.started and session.runtime.device.type == "cuda" and not is_rehearsal():
            builds = [*session.kernel_builds(), *builds]
            kernels.build_ahead(model, model_config, session.ram.spare // session.rank.on_host, builds)

    def _plan_gguf(self, session: Session, model: Any, model_config: Any) -> list[kernels.ahead.Build]:
        """Makes room for a GGUF model's weights, and returns the builds of its dense layers' GPU kernels."""
        if model_config.quantization != quantization.NAME:
            if self._has_gguf:
                packed.prepare_to_borrow(model)
            return []
        self._has_gguf = True
        model.gguf_weights = weights = GgufWeights(model, model_config, session)
        return weights.kernel_builds()

    def _make_room(self, session: Session, model: torch.nn.Module) -> None:
        server.refuse_lora_on_experts()
        modules = (each for each in model.modules() if getattr(each, "host_table", None) is None)
        tensors = {each for module in modules for each in module.parameters(recurse=False) if each.is_cpu}
        session.ram.add("other weights", other := sum(each.nbytes for each in tensors))
        if (format := session.runtime.settings.quantize_dense) and session.runtime.device.type == "cpu":
            session.ram.add("their quantised copies", stored_bytes(dense_format(format), other // 2048, 1024))
        session.reserve()
        if session.runtime.settings.quantize:
            torch.set_num_threads(session.runtime.settings.threads or 1)

    def _expect_files(self, session: Session, model: Any, model_config: Any) -> None:
        if self._loads_a_draft or session.dummy_weights:
            return
        is_gguf = model_config.quantization == quantization.NAME
        method: Any = getattr(model_config.hf_config, "quantization_config", None)
        if share := server.share_of_experts():
            self._awaited = Revision(method["files"][0] if is_gguf else model_config.model_path, (), method, share)
        if is_gguf:
            self.files_found((None, method["files"]))
        elif session.tiers.disk:
            model._derived_weight_cache_error = NO_UPDATES_ON_DISK  # SGLang then answers each update with this text.
            mapped_files.keep_experts_in_place(model)

    def files_found(self, found: tuple[Any, ...], *_: Any, **__: Any) -> None:
        """`found` has a checkpoint's folder and its files."""
        revision, self._awaited = self._awaited, None
        if (session := self._session) and revision:
            session.tiers.open_folder(revision._replace(files=found[1]), has_pool=bool(session.runtime.fill_path))

    def read_files(self, stock: Callable[..., Any], files: list[str], max_workers: int, **options: Any) -> Any:
        """Reads the files ahead, unless the user has tuned SGLang's reader or this host needs only a part of them."""
        session = self._session
        if session and session.is_loading and not self._loads_a_draft and session.tiers.needs_only_some_tensors:
            return session.tiers.files.tensors(files)
        is_tuned = any(value for name, value in options.items() if name != "prefetch_num_threads")
        needs_all = session and session.has_layers and session.rank.on_host == session.rank.total
        if not (session and needs_all) or is_tuned or self._loads_a_draft:
            return stock(files, max_workers, **options)
        stages = len(session.rank.stage.on_host)
        if stages * read_ahead.cache_bytes(files) > session.ram.spare:
            return stock(files, max_workers, **options)
        return read_ahead.tensors(files, self._layers if stages > 1 else None)

    def check_weights(self, *_: Any, **__: Any) -> None:
        if self._session and self._session.has_layers:
            raise Unsupported(NOT_IN_PARAMETERS)

    def make_layer(self, make: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        session = self._session
        if not (session and session.started):
            return make(*args, **kwargs)
        given = inspect.signature(make).bind(*args, **kwargs).arguments
        self._layers.add(given["layer_id"])
        is_gguf = isinstance(given.get("quant_config"), quantization.GgufQuantization)
        if resident := given["layer_id"] in self._resident:
            session.resident_layers.append(given["layer_id"])
            if not is_gguf:
                return make(*args, **kwargs)
        if given.get("quant_method") is not None:
            method = type(given["quant_method"]).__name__
            raise Unsupported(f"the bundled engine cannot run layer {given['layer_id']}, which brings its own {method}")
        own = GgufExperts(session, resident) if is_gguf else HybridExperts(session)
        with moe_runner.for_own_layer():
            return make(*args, **kwargs | {"quant_method": own})

    def make_caches(self, make: Callable[[Any], None], scheduler: Any) -> None:
        if self._session and self._session.awaits_slots:
            auto_slots.share_vram(self._session, scheduler.tp_worker.model_runner, lambda: make(scheduler))
        else:
            make(scheduler)
        if (session := self._session) and session.has_layers and session.runtime.has_vram:
            runner = scheduler.tp_worker.model_runner
            prefill_graphs.add_long_sizes(runner, session.bytes_without_slots, auto_slots.spare_vram(session, runner))

    def replay_graph(self, execute: Any, runner: Any, forward_batch: Any, *args: Any, **kwargs: Any) -> Any:
        run, session = functools.partial(execute, runner, forward_batch, *args, **kwargs), self._session
        if not (session and session.has_layers and session.rows_are_tokens) or session.runtime.real_rows is None:
            return run()
        return padding.replay(session.runtime.real_rows, runner, forward_batch, run)

    def budget_caches(self, budget: int, configurator: Any, *_: Any, **__: Any) -> int:
        return stage_caches.own_budget(budget, configurator) if self._session and self._session.started else budget

    def size_linear_states(self, size: Callable[[Any, float], float], configurator: Any, free_gib: float) -> float:
        if not (self._session and self._session.awaits_slots):
            return size(configurator, free_gib)
        requests = configurator.server_args.max_running_requests
        return auto_slots.cap_linear_states(configurator, requests, lambda: size(configurator, free_gib))

    def before_step(self, *_: Any, **__: Any) -> None:
        if self._session and self._session.started:
            self._session.begin_step()


def _without_fusion(resolve: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A shared expert stays a dense layer. Every token uses it, and its format may not be the routed experts'."""
    if not Settings.from_env().enabled:
        return resolve(*args, **kwargs)
    with get_exec().moe.override(disable_shared_experts_fusion=True):
        return resolve(*args, **kwargs)


def _watch_batches(model: Any, runtime: Runtime) -> None:
    """Tells the runtime each batch's kind. A decode graph's capture bypasses the runner, but does call the model."""
    forward, threads, breaks_graphs = model.forward, torch.get_num_threads(), server.breaks_decode_graphs()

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
        # With data-parallel attention, another rank's prompt can send this batch's late layers through graphs.
        runtime.spans_layers = not (breaks_graphs or getattr(batch, "is_extend_in_batch", False))
        if runtime.device.type == "cpu":
            # What is left for torch in a decode step is tiny, and its idle threads would spin on the workers' cores.
            torch.set_num_threads(1 if decoding else threads)
        try:
            return forward(*args, **kwargs)
        finally:
            assume_a_prompt()

    assume_a_prompt()
    model.forward = watched
