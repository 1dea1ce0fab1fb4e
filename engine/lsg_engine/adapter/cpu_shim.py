"""Lets stock SGLang start with `--device cpu` without its CPU build of sgl_kernel."""

from sglang.srt.layers.rotary_embedding import base


def install() -> None:
    # Otherwise the rotary embedding imports vllm for a kernel that it never calls on a CPU.
    base._is_cpu = True
