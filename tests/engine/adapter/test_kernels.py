"""A first start's builds, with SGLang's and FlashInfer's own builders and the real nvcc, for a card that is faked."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from lsg_engine.adapter.kernels.caches import is_whole

from tests.support.checkpoints import real

pytestmark = pytest.mark.slow
BUILDS_WITHOUT_A_CARD = pytest.mark.skipif(version("sglang") >= "1", reason="it has no override_jit_cuda_arch")
PRELUDE = """
import os, pathlib, torch
from lsg_engine import toolchain
toolchain.choose((8, 6), torch.version.cuda).export()
from lsg_engine.adapter import kernels
from sglang.kernels.jit.utils.arch import override_jit_cuda_arch
from sglang.srt.plugins.hook_registry import HookRegistry
kernels.register(hybrid=True)
HookRegistry.apply_hooks()
"""
DAMAGED_CACHES = """
import tvm_ffi
from flashinfer.jit.core import gen_jit_spec
from sglang.kernels.jit.utils import load_jit
(source := pathlib.Path("one.cpp").absolute()).write_text('''#include <tvm/ffi/function.h>
int one() { return 1; }
TVM_FFI_DLL_EXPORT_TYPED_FUNC(one, one);''')
os.environ["FLASHINFER_EXTRA_LDFLAGS"] = f"-L{pathlib.Path.cwd()}"
load, tvm_ffi.load_module = tvm_ffi.load_module, lambda path: None  # A loaded file must not be overwritten.
def build():
    with override_jit_cuda_arch(8, 6):
        load_jit("one", cpp_files=[str(source)], header_only=False)
    gen_jit_spec("one", [source]).build()
    return list(pathlib.Path.cwd().rglob("*one.so"))
for path in (*build(), *pathlib.Path.cwd().rglob("*one.o")):
    os.truncate(path, 5000)
assert [load(str(path)).one() for path in build()] == [1, 1]
"""
WEIGHT_TYPES = """
from sglang.srt.layers.quantization import utils
from types import SimpleNamespace
names = "uint4 uint4b8 uint8b128 float4_e2m1f float8_e4m3fn".split()
types = SimpleNamespace(**{name: SimpleNamespace(id=2**50 + number) for number, name in enumerate(names)})
utils.get_scalar_types = lambda: (None, types)  # The real ones import only beside a GPU.
"""
FORESEEN = """
import sys
from lsgctl.lint.deep.inside import engine, launcher
card = {"name": "NVIDIA RTX 3090", "vendor": "nvidia", "capability": (8, 6), "target": "", "vram_gb": 24, "count": 1}
card["vram_range_gb"] = (24, 24)
engine.Engine(card)._machine.pretend(card, {}, for_a_start=True)
from lsgctl.lint.deep.inside.start.scheduler import DryStart
from lsg_engine.adapter import sampler_build
from lsg_engine.adapter.kernels import marlin, needs
marlin.register()
sampler_build.register()
sampler_build._build = lambda spec: print("build", spec.name)
launcher.load_plugins()
arguments = sys.modules["sglang.srt.server_args"].prepare_server_args(sys.argv[1:])
for _ in range(2):
    arguments.resolve_once()
start = DryStart(card, True, lambda **facts: None)
start.run(arguments)
made = start.runners
for build in needs.builds_for(made[0].model, made[0].model_config):
    function, given = getattr(build, "func", build), getattr(build, "args", ())
    print("build", getattr(getattr(function, "__self__", None), "name", function.__name__), *given)
"""
MARLIN = """
from sglang.kernels.ops.gemm.gptq_marlin import _jit_gptq_marlin_module
with override_jit_cuda_arch(8, 6):
    assert _jit_gptq_marlin_module(torch.bfloat16).library(types.float4_e2m1f.id).gptq_marlin_gemm
"""


def run(script, folder, *arguments):
    subprocess.run(["g++", "-shared", "-x", "c++", os.devnull, "-o", folder / "libcuda.so"], check=True)
    caches = dict.fromkeys(("XDG_CACHE_HOME", "FLASHINFER_WORKSPACE_BASE", "SGLANG_JIT_CACHE_DIR"), str(folder))
    env = os.environ | caches | {"FLASHINFER_CUDA_ARCH_LIST": "8.6", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_kernels_that_a_server_on_a_gpu_asked_for_are_foreseen(tmp_path):
    """The names are from the log of such a server, with two layers. It has an FP8 cache, and NVFP4 in attention."""
    model = real("Qwen3-235B-A22B-NVFP4", tmp_path / "models", num_hidden_layers=4)
    script = FORESEEN.replace("marlin.register()", f"{WEIGHT_TYPES}\nmarlin.register()")
    lines = run(script, tmp_path, "--model-path", model, "--moe-runner-backend", "marlin").splitlines()
    attention = (
        "batch_prefill_with_kv_cache_dtype_q_bf16_dtype_kv_{}_dtype_o_bf16_dtype_idx_i32_head_dim_qk_128_head_dim_vo_128"
        "_posenc_0_use_swa_False_use_logits_cap_False_f16qk_False_kv_stride_equal"
    )
    assert [line.removeprefix("build ") for line in lines if line.startswith("build ")] == [
        "sampling",
        attention.format("e4m3"),
        attention.format("bf16"),
        "cascade",
        f"_library {2**50 + 3}",
        "_jit_gptq_marlin_repack_module",
        "_jit_clamp_position_module torch.int64",
        "_jit_fused_rope_module True 128 torch.bfloat16 torch.bfloat16",
        "_jit_qknorm_module 128 torch.bfloat16",
        "_jit_kvcache_module 512 512 0",
    ]


@pytest.mark.long
@BUILDS_WITHOUT_A_CARD
def test_sglang_and_flashinfer_build_a_damaged_kernel_again(tmp_path):
    run(PRELUDE + DAMAGED_CACHES, tmp_path)


@pytest.mark.long
@BUILDS_WITHOUT_A_CARD
def test_marlin_is_built_with_pips_nvcc_for_the_one_type_that_is_needed(tmp_path):
    run(PRELUDE + WEIGHT_TYPES + MARLIN, tmp_path)
    (library,) = tmp_path.rglob("*gptq_marlin*.so")
    symbols = subprocess.run(["nm", "-C", library], capture_output=True, text=True, check=True).stdout.splitlines()
    assert len({line.partition("marlin::Marlin<")[2].partition(">")[0] for line in symbols} - {""}) == 15


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda whole: whole, True),
        (lambda whole: b"", False),
        (lambda whole: whole[:-1], False),
        (lambda whole: whole[:4096].ljust(len(whole), b"\0"), False),
    ],
)
def test_a_whole_library_is_told_from_a_damaged_one(tmp_path, damage, expected):
    subprocess.run(["g++", "-shared", "-x", "c++", os.devnull, "-o", library := tmp_path / "one.so"], check=True)
    library.write_bytes(damage(library.read_bytes()))
    assert is_whole(library) == expected
