"""What Python declares for ctypes is what the C++ compiler sees: structs, functions and constants.

Each declaration becomes a static_assert, which g++ checks against the library's own source without building it.
"""

import ctypes
import re
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import lsg_cpu.library
import pytest
import torch
from lsg_engine import copier
from lsg_engine.build import PACKAGE
from lsg_engine.cpu import library as cpu
from lsg_engine.disk import library as disk
from lsg_engine.formats import Bf16
from lsg_engine.formats.gguf import GGUF_FORMATS
from lsg_engine.gpu import library as gpu
from lsg_engine.layout import ExpertLayout
from lsg_engine.pool import library as pool
from lsg_engine.spec import ACTIVATION_KINDS, ExpertSpec

from tests.support.rig import EMULATOR

pytestmark = pytest.mark.fast

# For each module that loads native code, the calls that load all of its libraries, with no cache in between.
LOADERS = {
    cpu: lambda: (cpu.library.__wrapped__("avx2"), cpu.format_library.__wrapped__("avx2", Bf16())),
    pool: pool.library.__wrapped__,
    disk: disk.library.__wrapped__,
    copier: copier.library.__wrapped__,
    gpu: lambda: (
        gpu.link_library(EMULATOR),
        gpu.step_library(EMULATOR, ExpertLayout(ExpertSpec.uniform(32, 32, Bf16()))),
        gpu.dense_library(EMULATOR, GGUF_FORMATS["Q8_0"], torch.bfloat16),
    ),
    lsg_cpu.library: lambda: lsg_cpu.library.library.__wrapped__("avx2"),
}
# SGLang and C++ spell one of these names differently.
SCORINGS = [name.replace("sqrtsoftplus", "sqrt_softplus") for name in lsg_cpu.library.SCORINGS]
CONSTANTS = {
    cpu: [
        *(f"Activation::{kind} == {number}" for number, kind in enumerate(ACTIVATION_KINDS)),
        *(f"Choices::{way} == {n}" for name in ("order", "cache", "tasks") for n, way in enumerate(cpu.CHOICES[name])),
    ],
    pool: [
        f"sizeof(Counters) == {8 * len(pool.Counters._fields)}",
        *(f"offsetof(Counters, {name}) == {8 * index}" for index, name in enumerate(pool.Counters._fields)),
    ],
    disk: [
        f"kPage == {disk.PAGE} && kInMemory == {disk.IN_MEMORY} && sizeof(Extent) == {8 * len(disk.Extent._fields)}",
        *(f"offsetof(Extent, {name}) == {8 * index}" for index, name in enumerate(disk.Extent._fields)),
    ],
    copier: [f"int(Packing::{each.name.lower()}) == {each.value}" for each in copier.Packing],
    gpu: [f"sizeof(Block) == {gpu.BLOCK_BYTES}"],
    lsg_cpu.library: [
        f"Router::kMostExperts == {lsg_cpu.library.MOST_EXPERTS}",
        *(f"Router::{name} == {number}" for number, name in enumerate(SCORINGS)),
        f"sizeof(Call) == {8 * (1 + lsg_cpu.library.MOST_ARGUMENTS)}",
        *(f"Arithmetic::{name} == {number}" for number, name in enumerate(lsg_cpu.library.ARITHMETIC_TYPES)),
    ],
}
# `mirrors<Python, C>` tells whether a type that ctypes declares may stand for a type in the source.
TRAITS = """
#include <cstddef>
#include <type_traits>
using namespace lsg;
struct AnyPointer;
namespace lsg { struct Counters; }
template <class Python, class C, class = void> constexpr bool mirrors = std::is_same_v<Python, std::remove_cv_t<C>>;
template <class Python, class C>
constexpr bool mirrors<Python, C, std::enable_if_t<std::is_enum_v<C>>> = mirrors<Python, std::underlying_type_t<C>>;
template <class C> constexpr bool mirrors<AnyPointer, C*> = true;
template <class Python, class C> constexpr bool mirrors<Python*, C*> = mirrors<Python, C>;
template <> constexpr bool mirrors<int64_t*, Counters*> = true;
template <class Result, class... Arguments, class CResult, class... CArguments>
constexpr bool mirrors<Result(Arguments...), CResult(CArguments...)> =
    mirrors<Result, CResult> && (mirrors<Arguments, CArguments> && ...);
"""
SIMPLE_TYPES = {
    None: "void",
    ctypes.c_void_p: "AnyPointer",
    ctypes.c_char_p: "char*",
    ctypes.c_int32: "int32_t",
    ctypes.c_int64: "int64_t",
    ctypes.c_uint64: "uint64_t",
    ctypes.c_float: "float",
    ctypes.c_double: "double",
}


def c_type(kind):
    if kind in SIMPLE_TYPES:
        return SIMPLE_TYPES[kind]
    if issubclass(kind, ctypes.Structure):
        return kind.__name__.lstrip("_")
    return c_type(kind._type_) + "*"


def struct_assertions(struct):
    name, fields = c_type(struct), [field.rstrip("_") for field, _ in struct._fields_]
    yield f"static_assert(sizeof({name}) == {ctypes.sizeof(struct)});"
    # This binding fails to compile if C++ has one more field, even a field that fits into the padding.
    yield f"inline void count_fields({name}& whole) {{ auto& [{', '.join(fields)}] = whole; }}"
    for field, (declared, kind) in zip(fields, struct._fields_, strict=True):
        yield f"static_assert(offsetof({name}, {field}) == {getattr(struct, declared).offset});"
        yield f"static_assert(mirrors<{c_type(kind)}, decltype({name}::{field})>);"


def function_assertion(name, result, *arguments):
    return f"static_assert(mirrors<{c_type(result)}({', '.join(map(c_type, arguments))}), decltype({name})>);"


def structs_of(module):
    return [each for each in ctypes.Structure.__subclasses__() if each.__module__ == module.__name__]


def libraries_of(module, monkeypatch):
    """The sources, the flags and the functions' signatures that the module would build and load."""
    found = SimpleNamespace(sources=[], flags=[], signatures={})

    def build(name, sources, compiler="g++", flags=("-std=c++17",), headers=()):
        if not name.endswith(("gate_and_up", "down")):  # Only C++ calls the GPU's libraries for the experts' matrices.
            found.sources += [*headers, *sources]
            found.compiler, found.flags = compiler, [*found.flags, *flags] if module is gpu else flags

    def load(_, **signatures):
        found.signatures.update(signatures)
        return SimpleNamespace(lsg_gpu_multiply=None)

    monkeypatch.setattr(module, "build_library", build)
    monkeypatch.setattr(module, "load_library", load)
    LOADERS[module]()
    if module is copier:
        found.signatures["lsg_copier_submit"] = copier._SUBMIT._restype_, *copier._SUBMIT._argtypes_
    return found


def test_every_module_with_a_struct_or_a_library_is_checked():
    def files_with(pattern):
        return {path for path in PACKAGE.parent.rglob("*.py") if re.search(pattern, path.read_text())}

    checked = {Path(module.__file__).resolve() for module in LOADERS}
    assert files_with(r"Structure\b|ctypes\b.*\bUnion\b") == checked
    # The toolchain's check is one function of two ints, whose source only nvcc can read.
    assert files_with(r"(?<!def )load_library\(") == checked | {PACKAGE / "toolchain/choice.py"}


@pytest.mark.parametrize("module", LOADERS, ids=lambda module: module.__name__)
def test_python_declares_what_the_compiler_sees(module, monkeypatch, tmp_path):
    found = libraries_of(module, monkeypatch)
    assert structs_of(module)
    lines = [
        *(f'#include "{source}"' for source in found.sources),
        TRAITS,
        *(line for struct in structs_of(module) for line in struct_assertions(struct)),
        *(function_assertion(name, *signature) for name, signature in found.signatures.items()),
        *(f"static_assert({each});" for each in CONSTANTS[module]),
    ]
    (source := tmp_path / "check.cpp").write_text("\n".join(lines))
    command = [*shlex.split(found.compiler), *found.flags, f"-I{PACKAGE}", "-fsyntax-only", source]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_gpu_numbers_the_activations_as_python_does():
    """The GPU's enum lies inside a function, where no static_assert can reach it."""
    assert f"enum {{ {', '.join(ACTIVATION_KINDS)} }};" in (PACKAGE / "gpu/native/projection.cuh").read_text()
