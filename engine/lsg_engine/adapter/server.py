"""What the engine needs to know of the server's arguments, and which of them it cannot work under."""

from typing import Any

import torch

from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.adapter.session import Rank
from lsg_engine.support import SUPPORT


def refuse_unsupported(args: Any) -> None:
    for flag, values in SUPPORT["refused_flags"].items():
        value = getattr(args, flag.replace("-", "_"), None)
        if value in values.get("not", ()):
            raise Unsupported(f"the bundled engine cannot run with --{flag} {value}")
        if "only" in values and value not in (values["only"], None):
            raise Unsupported(f"the bundled engine cannot run with --{flag}")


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
