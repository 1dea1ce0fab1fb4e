"""Each kernel against SGLang's own code for the layer, run in float32."""

import copy

import pytest
import torch

DTYPES = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])


def check(module, workers, *inputs):
    from lsg_cpu.elementwise import take_over

    reference = copy.deepcopy(module).float()
    want = reference.forward_native(*(each.float() if each.is_floating_point() else each for each in inputs))
    before = [each.clone() for each in inputs]
    module.forward_native = lambda *_: pytest.fail("the call went to SGLang")
    assert take_over(module, workers)
    found = module(*inputs)
    for own, right in zip(*(each if isinstance(each, tuple) else [each] for each in (found, want)), strict=True):
        torch.testing.assert_close(own, right.to(inputs[-1].dtype))
    assert all(map(torch.equal, inputs, before))


@DTYPES
@pytest.mark.parametrize("kind", ["RMSNorm", "GemmaRMSNorm"])
@pytest.mark.parametrize("shape", [(1, 1024), (3, 2, 75), (300, 256), (0, 64)])
@pytest.mark.parametrize("inputs", [1, 2], ids=["alone", "with a residual"])
def test_norms(workers, dtype, kind, shape, inputs):
    from sglang.srt.layers import layernorm

    norm = getattr(layernorm, kind)(shape[-1], eps=0.01).to(dtype)
    norm.weight.normal_()
    check(norm, workers, *(torch.randn(*shape[:-1], 2 * shape[-1]).to(dtype)[..., ::2] for _ in range(inputs)))


@DTYPES
@pytest.mark.parametrize(("head", "turned"), [(64, 64), (128, 32), (80, 42)])
@pytest.mark.parametrize("in_halves", [True, False])
@pytest.mark.parametrize("tokens", [1, 200])
@pytest.mark.parametrize("float_table", [False, True])
def test_rotary_embeddings(workers, dtype, head, turned, in_halves, tokens, float_table):
    from sglang.srt.layers.rotary_embedding.base import RotaryEmbedding

    rotary = RotaryEmbedding(head, turned, 300, 10_000, in_halves, dtype)
    rotary.cos_sin_cache = rotary._compute_cos_sin_cache().to(torch.float32 if float_table else dtype)
    q, k, _ = torch.randn(tokens, 7 * head).to(dtype).split([4 * head, 2 * head, head], -1)
    check(rotary, workers, torch.randint(300, (tokens,)), q, k)


def test_a_rotary_embedding_of_a_part_of_each_head_and_of_a_position_beyond_its_table(workers):
    from sglang.srt.layers.rotary_embedding.base import RotaryEmbedding

    rotary = RotaryEmbedding(64, 64, 10, 10_000, False, torch.bfloat16)
    q, k = torch.randn(3, 4, 192).bfloat16()[..., 128:], torch.randn(3, 1, 576).bfloat16()[..., 512:]
    check(rotary, workers, torch.tensor([9, 0, 4], dtype=torch.int32), q, k)
    with pytest.raises(RuntimeError, match="a position lies outside"):
        rotary(torch.tensor([9, 10, 4]), q, k)


@DTYPES
@pytest.mark.parametrize("shape", [(1, 64), (2, 3, 150), (400, 256)])
def test_the_gated_activation(workers, dtype, shape):
    from sglang.srt.layers.activation import SiluAndMul

    check(SiluAndMul(), workers, 3 * torch.randn(shape).to(dtype))


def test_other_layers_and_other_calls_stay_with_sglang(workers):
    from lsg_cpu.elementwise import take_over
    from sglang.srt.layers.layernorm import RMSNorm

    class Own(RMSNorm):
        def forward_native(self, x):
            return x

    others = Own(8), RMSNorm(8, var_hidden_size=4), RMSNorm(8, fp32_residual=True), RMSNorm(8, force_native=True)
    assert not any(take_over(each.bfloat16(), workers) for each in (*others, torch.nn.LayerNorm(8)))
    assert take_over(norm := RMSNorm(8).bfloat16(), workers)
    x = torch.randn(3, 2, 8)
    assert torch.equal(norm(x), norm.forward_native(x))
    assert all(map(torch.equal, norm(*x.bfloat16()), norm.forward_native(*x.bfloat16())))
