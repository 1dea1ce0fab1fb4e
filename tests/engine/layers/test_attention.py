"""The attention back end over SGLang's own KV pool, against the definition in float64."""

import pytest
import torch

from tests.support.attention import Pool

ROUNDING = {torch.bfloat16: 6e-3, torch.float16: 1e-3}


def check_step(pool, fresh, decode=False):
    batch, layer = pool.batch(fresh, decode), pool.layer
    sizes = layer.tp_q_head_num * layer.qk_head_dim, *(layer.tp_k_head_num * each for each in pool.sizes)
    q, k, v = torch.randn(sum(fresh.values()), sum(sizes)).to(pool.dtype).split(sizes, -1)
    k, v = (each.view(len(each), layer.tp_k_head_num, -1) for each in (k, v))
    out = pool.backend.forward(q, k, v, layer, batch)
    for request, own_q, own_k, own_v, own in zip(
        fresh, *(x.split([*fresh.values()]) for x in (q, k, v, out)), strict=True
    ):
        pool.history[request].append((own_k, own_v))
        group = layer.tp_q_head_num // layer.tp_k_head_num
        keys, values = (
            torch.cat(each).double().repeat_interleave(group, 1) for each in zip(*pool.history[request], strict=True)
        )
        scores = torch.einsum("qhd,khd->hqk", own_q.double().unflatten(1, (layer.tp_q_head_num, -1)), keys)
        back = torch.arange(len(keys))[-len(own_q) :, None] - torch.arange(len(keys))
        unseen = (back < 0) | (back > layer.sliding_window_size) & (layer.sliding_window_size >= 0)
        want = torch.einsum(
            "hqk,khd->qhd", (scores * layer.scaling).masked_fill(unseen, -torch.inf).softmax(-1), values
        )
        assert ((own - want.flatten(1)).norm(dim=1) / want.flatten(1).norm(dim=1)).max() < ROUNDING[pool.dtype]


@pytest.mark.parametrize(
    ("heads", "kv_heads", "sizes", "dtype"),
    [
        (4, 2, (64, 64), torch.bfloat16),
        (3, 3, (80, 48), torch.float16),
        (14, 2, (128, 128), torch.bfloat16),
        (52, 1, (16, 16), torch.float16),
    ],
)
@pytest.mark.parametrize("window", [-1, 5, 600])
def test_prompts_in_chunks_and_decode_of_short_and_long_sequences(workers, heads, kv_heads, sizes, dtype, window):
    pool = Pool(workers, heads, kv_heads, sizes, dtype, sliding_window_size=window)
    check_step(pool, {2: 1, 0: 37, 1: 500})
    check_step(pool, {1: 11, 2: 2})
    for _ in range(2):
        check_step(pool, {0: 1, 1: 1, 2: 1}, decode=True)
    check_step(pool, {1: 1, 0: 5})
    assert pool.kernels == 5


def test_scores_far_apart(workers):
    pool = Pool(workers, scaling=30.0)
    check_step(pool, {0: 600})
    check_step(pool, {0: 1}, decode=True)


@pytest.mark.parametrize("options", [{"sizes": (24, 24)}, {"logit_cap": 1e4}])
def test_other_attention_stays_with_sglang(workers, options):
    check_step(pool := Pool(workers, **options), {0: 9})
    check_step(pool, {0: 1}, decode=True)
    assert pool.kernels == 0


def test_a_slot_outside_the_pool_is_an_error(workers):
    check_step(pool := Pool(workers), {0: 9})
    pool.table[0, 3] = 10**6
    with pytest.raises(RuntimeError, match="outside the KV pool"):
        check_step(pool, {0: 1}, decode=True)
