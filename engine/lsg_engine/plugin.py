"""SGLang's entry point into the engine. It does nothing unless lsgctl asked for it."""

import multiprocessing
import os
import sys

from lsg_engine import quick_imports


def register() -> None:
    """SGLang calls this in each of its processes."""
    supervised, hybrid = os.environ.get("LSGCTL_SUPERVISED") == "1", os.environ.get("LSG_ENGINE") == "hybrid"
    # A process that runs no model, such as the detokenizer, should not pay for importing the layers.
    runs_a_model = "sglang.srt.managers.scheduler" in sys.modules
    is_our_launcher = (supervised or hybrid) and multiprocessing.parent_process() is None
    if is_our_launcher:
        quick_imports.begin()
    if supervised:
        _help_the_supervisor()
    if supervised or hybrid:
        _help_with_compiling(hybrid, runs_a_model)
    if hybrid or os.environ.get("LSG_CPU_SHIM") == "1":
        _help_to_run_the_model(hybrid, runs_a_model)
    if is_our_launcher:  # The launcher goes on to serve HTTP.
        from lsg_engine.adapter import agents

        agents.register()


def _help_to_run_the_model(hybrid: bool, runs_a_model: bool) -> None:
    """Installs the bundled engine if `hybrid`, and what any server needs to run without a GPU."""
    if hybrid:
        from lsg_ampere import plugin as ampere

        from lsg_engine.adapter import cpu_shim, moe_runner, prefill_graphs, several_gpus
        from lsg_engine.adapter.gguf import source
        from lsg_engine.settings import SettingError, Settings

        try:
            settings = Settings.from_env()
        except SettingError as error:
            # SGLang would log an Exception and serve on without the engine.
            raise SystemExit(f"error: {error}") from error
        if settings.enabled:
            # SGLang would keep each rank to its GPU's node, and the experts need the cores and the RAM of all.
            os.environ.setdefault("SGLANG_AUTO_NUMA_BIND", "0")
            # After each operation, torch's idle threads would spin on the workers' cores for milliseconds.
            os.environ.setdefault("GOMP_SPINCOUNT", "2000")
            source.register()
        cpu_shim.register_formats()
        moe_runner.register()
        several_gpus.register()
        prefill_graphs.register()
        ampere.register(settings.ampere_route)
    if not runs_a_model:
        return
    import torch

    if not torch.cuda.is_available():
        from lsg_engine.adapter import cpu_shim

        cpu_shim.install()
    if hybrid:
        from lsg_engine.adapter import seams

        try:
            from lsg_engine.adapter import hooks
        except ImportError as error:
            # SGLang would log an Exception and serve on without the engine.
            raise SystemExit(f"error: {seams.misfit('run', [str(error)])}") from error
        hooks.register()
        seams.warn_of_untested_release()


def _help_the_supervisor() -> None:
    """Installs the hooks that `lsgctl serve` wants in every server, with or without the bundled engine."""
    from lsg_engine.adapter import draining, loopback

    draining.register()
    if os.environ.get("GLOO_SOCKET_IFNAME") == "lo":  # Then no rank can be on another host.
        loopback.register()


def _help_with_compiling(hybrid: bool, runs_a_model: bool) -> None:
    import torch

    from lsg_engine import toolchain
    from lsg_engine.adapter import sampler_build
    from lsg_engine.build import BuildError
    from lsg_engine.settings import is_rehearsal
    from lsg_engine.support import is_tested_release
    from lsg_engine.topology import available_memory

    if is_rehearsal() or not (torch.version.cuda and torch.cuda.is_available()):
        return
    if multiprocessing.parent_process() is None:  # The server's other processes inherit the choice.
        cards = [torch.cuda.get_device_capability(card) for card in range(torch.cuda.device_count())]
        try:
            toolchain.choose(max(cards), torch.version.cuda).export()
        except BuildError as error:
            if hybrid:  # Stock SGLang may have all its kernels built already.
                raise SystemExit(f"error: {error}") from error
        if is_tested_release():
            sampler_build.register()
    if runs_a_model:
        toolchain.limit_jobs(available_memory())
    if runs_a_model and is_tested_release():
        from lsg_engine.adapter import kernels

        kernels.register(hybrid)
