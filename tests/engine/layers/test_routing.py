"""The native router against SGLang's, through its `select_experts`."""

import pytest
import torch

GROUPED = {"use_grouped_topk": True, "num_expert_group": 8, "topk_group": 3}
SCALED = {"routed_scaling_factor": 2.5, "apply_routed_scaling_factor_on_output": True}


@pytest.fixture
def select(workers, monkeypatch):
    """Gives SGLang's choice and ours, each as a weight for every expert, and how many kernels ran."""
    from lsg_cpu import routing
    from sglang.srt.layers.moe import topk

    for name in ("fused_topk_native", "grouped_topk", "biased_grouped_topk"):
        monkeypatch.setattr(topk, name, getattr(topk, name))
    monkeypatch.setattr(topk, "_is_cuda", False)

    def choose(logits, config):
        weights, ids, _ = topk.select_experts(logits, logits, config)
        return torch.zeros(logits.shape).scatter_add(1, ids.long(), weights.float())

    def both(logits, **options):
        config, kernels = topk.TopKConfig(top_k=6, torch_native=True, **options), []
        want = choose(logits.float(), config)
        routing.take_over(workers)
        monkeypatch.setattr(workers, "recorder", kernels.append)
        return want, choose(logits, config), len(kernels)

    return both


@pytest.mark.parametrize(
    ("options", "biased"),
    [
        ({}, False),
        ({"renormalize": False, **SCALED}, False),
        ({"scoring_func": "sigmoid"}, True),
        ({"scoring_func": "sqrtsoftplus"}, True),
        ({"renormalize": False}, True),
        (GROUPED, False),
        (GROUPED | SCALED | {"scoring_func": "sigmoid", "renormalize": False}, False),
        (GROUPED | SCALED, True),
        (GROUPED | {"num_expert_group": 1, "topk_group": 1}, True),
    ],
)
@pytest.mark.parametrize("tokens", [1, 100])
def test_the_same_experts_get_the_same_weights(select, options, biased, tokens):
    bias = torch.randn(72) / 10 if biased else None
    want, found, kernels = select(2 * torch.randn(tokens, 72), correction_bias=bias, **options)
    torch.testing.assert_close(found, want)
    assert kernels == 1


def test_ties_go_to_the_lower_id_and_a_nan_gives_ids_in_range(select):
    _, found, _ = select(torch.tensor([[0.0] * 9, [torch.nan] * 9]).bfloat16())
    assert found[0].nonzero().flatten().tolist() == [0, 1, 2, 3, 4, 5]
    assert found[1].isnan().any()


def test_more_experts_than_the_kernel_takes_stay_with_sglang(select):
    want, found, kernels = select(torch.randn(2, 2049))
    assert (torch.equal(found, want), kernels) == (True, 0)
