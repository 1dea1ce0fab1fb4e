"""SGLang's own FusedMoE layer, quantisation configs and weight loaders, on random checkpoint tensors."""

import psutil
import pytest
import torch
from lsg_engine.formats import WHOLE, Fp8, Int4, Mxfp4, Nvfp4
from lsg_engine.settings import Settings
from lsg_engine.spec import Activation, ExpertSpec
from lsg_engine.store import HostStore

from tests.support.experts import error_against_float64, random_batch, random_store

EXPERTS, HIDDEN, INNER = 4, 256, 256
FP8 = {"quant_method": "fp8", "activation_scheme": "dynamic"}


def compressed(format, **weights):
    group = {"targets": ["Linear"], "weights": {"symmetric": True, **weights}}
    return {"quant_method": "compressed-tensors", "format": format, "config_groups": {"0": group}, "ignore": []}


def awq(matrix):
    from lsg_engine.formats import nibbles
    from sglang.srt.layers.quantization.utils import pack_cols

    levels = nibbles.unpack(matrix.codes).T.int()
    shuffled = levels.reshape(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7]].reshape(levels.shape)
    zeros = torch.full(matrix.scales.T.shape, 8)
    packed = {name: pack_cols(each, 4, *each.shape) for name, each in (("qweight", shuffled), ("qzeros", zeros))}
    return {**packed, "scales": matrix.scales.T}


# The format, the checkpoint's quantization_config, and a projection's tensors by name.
CHECKPOINTS = {
    "deepseek-v4.1": (
        Mxfp4(),
        FP8 | {"weight_block_size": [32, 32], "scale_fmt": "ue8m0"},
        lambda m: {"weight": m.codes.view(torch.int8), "weight_scale_inv": m.scales.view(torch.float8_e8m0fnu)},
    ),
    "glm-5.2": (
        Nvfp4(),
        {"quant_method": "modelopt_fp4", "quant_algo": "NVFP4", "group_size": 16, "ignore": ["lm_head"]},
        lambda m: {
            "weight": m.codes,
            "weight_scale": m.scales,
            "weight_scale_2": m.global_scale.reshape(()),
            "input_scale": torch.tensor(1.0),
        },
    ),
    "fp8-block-128": (
        Fp8(),
        FP8 | {"weight_block_size": [128, 128]},
        lambda m: {"weight": m.codes, "weight_scale_inv": m.scales},
    ),
    "fp8-block-32": (
        Fp8(block_rows=32, block_cols=32),
        FP8 | {"weight_block_size": [32, 32]},
        lambda m: {"weight": m.codes, "weight_scale_inv": m.scales},
    ),
    "fp8-tensor": (
        Fp8(block_rows=WHOLE, block_cols=WHOLE),
        FP8,
        lambda m: {"weight": m.codes, "weight_scale": m.scales.reshape(())},
    ),
    "compressed-fp8-channel": (
        Fp8(block_rows=1, block_cols=WHOLE),
        compressed("float-quantized", type="float", num_bits=8, strategy="channel"),
        lambda m: {"weight": m.codes, "weight_scale": m.scales},
    ),
    "compressed-nvfp4": (
        Nvfp4(),
        compressed("nvfp4-pack-quantized", type="float", num_bits=4, strategy="tensor_group", group_size=16),
        lambda m: {
            "weight_packed": m.codes,
            "weight_scale": m.scales,
            "weight_global_scale": 1 / m.global_scale.reshape(1),
        },
    ),
    "compressed-int4": (
        Int4(),
        compressed("pack-quantized", type="int", num_bits=4, strategy="group", group_size=32),
        lambda m: {"weight_packed": m.codes.view(torch.int32), "weight_scale": m.scales},
    ),
    "awq": (
        Int4(scale_dtype=torch.float16, block_cols=128),
        {"quant_method": "awq", "bits": 4, "group_size": 128, "zero_point": True},
        awq,
    ),
}


@pytest.fixture
def make_layer():
    from lsg_engine.adapter.method import HybridExperts
    from lsg_engine.adapter.session import Rank, Session
    from sglang.srt.layers.moe.fused_moe_triton.layer import FusedMoE
    from sglang.srt.layers.quantization import QUANTIZATION_METHODS
    from sglang.srt.runtime_context import get_context, get_parallel

    session = Session(Rank())
    session.start(Settings(), torch.device("cpu"))

    def make(config, rank=0, ranks=1, fp4_experts=False, shape=(EXPERTS, HIDDEN, INNER), **options):
        quantization = QUANTIZATION_METHODS[config["quant_method"]].from_config(dict(config))
        quantization.is_fp4_experts = fp4_experts  # As SGLang's model loader sets it.
        sharding = {f"{group}_size": ranks for group in ("tp", "attn_tp", "moe_tp")}
        sharding |= {f"{group}_rank": rank for group in ("tp", "attn_tp", "moe_tp")}
        with get_parallel().override(moe_ep_size=1, moe_ep_rank=0, **sharding):
            options |= {"params_dtype": torch.bfloat16, "prefix": "model.layers.0.mlp.experts", "top_k": 2}
            method = HybridExperts(session)
            return FusedMoE(*shape, 0, quant_config=quantization, quant_method=method, **options)

    with get_context().override_server_args(device="cpu"):
        yield make


def bytes_on_disk(expert, tensors_of):
    return sum(each.nbytes for matrix in (expert.gate, expert.up, expert.down) for each in tensors_of(matrix).values())


def load(layer, store, tensors_of):
    for expert in range(layer.num_experts):
        weights = store.read(expert % store.experts)
        for matrix, shard, source in ("w13", "w1", weights.gate), ("w13", "w3", weights.up), ("w2", "w2", weights.down):
            for name, tensor in tensors_of(source).items():
                parameter = getattr(layer, f"{matrix}_{name}")
                parameter.weight_loader(parameter, tensor, f"experts.{matrix}_{name}", shard_id=shard, expert_id=expert)
    layer.quant_method.process_weights_after_loading(layer)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_layer_loads_and_matches_the_reference(make_layer, name, ranks):
    from sglang.srt.layers.moe.topk import StandardTopKOutput

    format, config, tensors_of = CHECKPOINTS[name]
    v41 = name == "deepseek-v4.1"
    activation = Activation("clamp_then_silu", limit=1.0) if v41 else Activation()
    store = random_store(ExpertSpec(HIDDEN, INNER, format, activation), EXPERTS)
    x, ids, weights = random_batch(store, 5, 2)
    out, stored = 0, 0
    for rank in range(ranks):
        layer = make_layer(config, rank, ranks, fp4_experts=v41, swiglu_limit=1.0 if v41 else None)
        load(layer, store, tensors_of)
        dispatched = layer.dispatcher.dispatch(x, StandardTopKOutput(weights, ids, None))
        out += layer.quant_method.apply(layer, dispatched).hidden_states.float()
        stored += layer.quant_method.store.nbytes
    assert error_against_float64(out, store, x, ids, weights) < 1.5e-2
    assert stored <= 1.1 * EXPERTS * bytes_on_disk(store.read(0), tensors_of)


@pytest.mark.parametrize(("name", "hidden", "inner"), [("deepseek-v4.1", 5120, 2304), ("glm-5.2", 6144, 2048)])
def test_a_layer_of_real_size_takes_no_more_ram_than_disk(make_layer, name, hidden, inner):
    format, config, tensors_of = CHECKPOINTS[name]
    store, experts = HostStore(ExpertSpec(hidden, inner, format), 1), 64
    on_disk = experts * bytes_on_disk(store.read(0), tensors_of)
    before = psutil.Process().memory_info().rss
    layer = make_layer(config, fp4_experts=name == "deepseek-v4.1", shape=(experts, hidden, inner))
    load(layer, store, tensors_of)
    print(ratio := (psutil.Process().memory_info().rss - before) / on_disk)
    assert ratio <= 1.1


@pytest.mark.parametrize(
    ("options", "activation"),
    [({"activation": "gelu"}, Activation("gelu")), ({"gemm1_clamp_limit": 7}, Activation("silu_then_clamp", limit=7))],
)
def test_a_layers_options_choose_its_activation(make_layer, options, activation):
    assert make_layer(FP8, **options).quant_method.store.spec.activation == activation


def test_what_the_engine_cannot_run_is_refused_by_name(make_layer):
    with pytest.raises(ValueError, match="apply_router_weight_on_input"):
        make_layer(FP8, apply_router_weight_on_input=True)
    with pytest.raises(ValueError, match="asymmetric int4"):
        make_layer(compressed("pack-quantized", type="int", num_bits=4, group_size=32, symmetric=False))


def test_a_missing_tensor_is_named(make_layer):
    format, config, _ = CHECKPOINTS["fp8-block-128"]
    with pytest.raises(ValueError, match="no weight_scale_inv for the gate projection of expert 0"):
        load(
            make_layer(config), random_store(ExpertSpec(HIDDEN, INNER, format), EXPERTS), lambda m: {"weight": m.codes}
        )
