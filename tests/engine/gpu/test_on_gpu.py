"""What only a GPU can show. tests/engine/pool runs on it too."""

import subprocess
import sys

import pytest
import torch
from lsg_engine import placement
from lsg_engine.cpu import Workers
from lsg_engine.gpu.experts import DECODE_TILES, PREFILL_TILES
from lsg_engine.spec import ExpertSpec
from lsg_engine.store import HostStore

from tests.engine.pool.test_runtime import NEEDS_GPU, ROUNDING, Rig
from tests.support.experts import FORMATS, error_against_float64, random_batch
from tests.support.gpu_kernels import cases, kernel_error

pytestmark = NEEDS_GPU


@pytest.fixture
def rig():
    made = []
    yield lambda **options: made.append(Rig("cuda", Workers(placement.plan(2), True), **options)) or made[-1]
    made[0].runtime.close()


@pytest.mark.parametrize(
    ("name", "spec", "parts"), list(cases(torch.bfloat16)), ids=lambda each: each if isinstance(each, str) else ""
)
def test_kernels_match_float64(name, spec, parts):
    assert kernel_error(spec, parts, "cuda", PREFILL_TILES if name.startswith("int4") else DECODE_TILES) < ROUNDING


@pytest.mark.parametrize("tokens", [1, 8])
@pytest.mark.parametrize("variables", [{"LSG_PCIE_SHARE": 0.5}, {"LK_POOL_NO_STAGE": 0}])
def test_a_graph_replays_with_new_routing(rig, tokens, variables):
    pool = rig(**variables)
    static = [each.cuda() for each in random_batch(pool.store, tokens, 3)]
    pool.layer(*static)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        out = pool.layer(*static)
    for step in range(120):
        x, _, weights = random_batch(pool.store, tokens, 3)
        ids = (torch.rand(tokens, 5).topk(3).indices.int() + step // 10) % 16
        for target, source in zip(static, (x, ids, weights), strict=True):
            target.copy_(source)
        graph.replay()
        assert error_against_float64(out, pool.store, x, ids, weights) < ROUNDING
    assert pool.counters.evictions > 0
    assert (pool.counters.fetches > 0) == ("LSG_PCIE_SHARE" in variables)


@pytest.mark.parametrize("name", ["bf16", "mxfp4"])
def test_prefill_streams_the_experts_that_are_not_in_slots(rig, name):
    pool = rig(format=FORMATS[name], LK_GPU_PREFILL_MIN_TOKENS=64, LSG_PREFILL_BUFFER_MB=1)
    for _ in range(3):
        ids = torch.rand(300, 16).topk(4).indices
        ids[::9, 1], ids[::11, 2] = -1, 16
        assert len(pool.step(ids)) == 4
    assert pool.counters.misses == 0
    assert pool.runtime.pool_report()["prefill_buffer_bytes"] <= 2**20


def test_memory_that_cannot_be_pinned_is_a_clear_error(rig):
    runtime = rig().runtime
    store = HostStore(ExpertSpec(64, 64, FORMATS["bf16"]), 2)
    runtime.reserve(store)
    store.fragments = [store.fragments[0][1]]  # CUDA refuses to pin a part again, as it does when memory runs out.
    with pytest.raises(MemoryError, match=r"cannot pin more than .*ulimit"):
        runtime.reserve(store)
    assert torch.ones(1, device="cuda").add(1).item() == 2


def test_a_dead_cpu_side_is_an_error_and_not_a_hang():
    script = """
from tests.engine.pool.test_runtime import *
pool = Rig("cuda", Workers(placement.plan(1)), LSG_STALL_SECONDS=0.5)
pool.step([[0]])
pool.runtime.pool.stop_listening()
try:
    pool.step([[1]])
except RuntimeError:
    pool.runtime.begin_step()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert "did not answer the GPU within LSG_STALL_SECONDS" in done.stderr
