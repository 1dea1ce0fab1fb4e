"""An SGLang plugin that puts every rank on the first GPU."""

import os


def register():
    from sglang.srt.plugins.hook_registry import HookRegistry, HookType

    HookRegistry.register("sglang.srt.weight_cache.protocol.compute_local_gpu_id", lambda *_, **__: 0, HookType.REPLACE)
    # NCCL refuses two ranks on one card of one host. As ranks of two hosts, they talk over loopback.
    os.environ.update(NCCL_HOSTID=f"rank-{os.getpid()}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
