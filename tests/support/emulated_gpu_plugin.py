"""An SGLang plugin that gives the engine in a CPU server the emulated GPU, whose VRAM is the host's RAM."""

import sys


def register():
    if "sglang.srt.managers.scheduler" not in sys.modules:
        return
    from lsg_engine.adapter import session
    from lsg_engine.runtime import make_runtime

    from tests.support.rig import EmulatedGpu

    session.make_runtime = lambda settings, workers, device: make_runtime(
        settings, workers, device, gpu=EmulatedGpu(device, settings)
    )
