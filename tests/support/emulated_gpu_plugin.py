"""An SGLang plugin that gives the engine in a CPU server the emulated GPU, whose VRAM is the host's RAM."""

import os
import sys
from pathlib import Path


def install(folder):
    """Returns the PYTHONPATH with which SGLang finds this plugin."""
    info = folder / "emulated_gpu-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: emulated-gpu\nVersion: 0\n")
    (info / "entry_points.txt").write_text(f"[sglang.srt.plugins]\nemulated_gpu = {__name__}:register\n")
    return os.pathsep.join(filter(None, [str(folder), str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))


def register():
    if "sglang.srt.managers.scheduler" not in sys.modules:
        return
    from lsg_engine.adapter import session
    from lsg_engine.runtime import Runtime

    from tests.support.rig import EmulatedGpu

    session.Runtime = lambda settings, workers, device: Runtime(
        settings, workers, device, gpu=EmulatedGpu(device, settings)
    )
