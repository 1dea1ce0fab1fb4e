"""What the engine needs to know of the server's arguments, and which of them it cannot work under."""

from typing import Any

import torch

from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.adapter.session import Rank

# Each has other plans for the experts, or runs two layers' steps at once. The value is the harmless one.
_REFUSED = {
    "moe_a2a_backend": "none",
    "enable_eplb": False,
    "enable_paged_experts": False,
    "enable_two_batch_overlap": False,
    "enable_torch_compile": False,
    "kt_weight_path": None,
    "cpu_offload_gb": 0,
    "dwdp_size": 1,
}
_BACKENDS_THAT_REPACK_ROUTING = ("triton_kernel",)


def refuse_unsupported(args: Any) -> None:
    for name, harmless in _REFUSED.items():
        if getattr(args, name, harmless) not in (harmless, None):
            raise Unsupported(f"the bundled engine cannot run with --{name.replace('_', '-')}")
    if args.moe_runner_backend in _BACKENDS_THAT_REPACK_ROUTING:
        raise Unsupported(f"the bundled engine cannot run with --moe-runner-backend {args.moe_runner_backend}")


def rank_of(runner: Any) -> Rank:
    args = runner.server_args
    number, total = torch.distributed.get_rank(), torch.distributed.get_world_size()
    on_host = max(1, total // args.nnodes)
    replicas = 1 if getattr(args, "enable_dp_attention", False) else args.dp_size
    if replicas == 1:
        return Rank(number, total, number % on_host, on_host)
    # Each replica has a process group of its own, so only the GPU's number tells them apart.
    local = (runner.gpu_id - args.base_gpu_id) // args.gpu_id_step % (on_host * replicas)
    return Rank(local, total * replicas, local, on_host * replicas)
