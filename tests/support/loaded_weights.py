"""What a model that SGLang has loaded holds, however it is stored."""

from contextlib import contextmanager

import torch


@contextmanager
def as_rank(number, ranks=2, of_experts="moe_tp"):
    """Inside, SGLang makes and loads a model as that rank would. With "moe_ep", ranks share out whole experts."""
    from sglang.srt.runtime_context import get_parallel

    place = {"size": ranks, "rank": number, "group": None}
    with get_parallel().override(
        **{f"{kind}_{key}": value for kind in ("tp", "attn_tp", of_experts) for key, value in place.items()}
    ):
        yield


def experts_of(model):
    from sglang.srt.layers.moe.fused_moe_triton.layer import FusedMoE

    return {name: layer for name, layer in model.named_modules() if isinstance(layer, FusedMoE)}


def weights_of(model):
    """Each parameter and buffer by name, in float32. A packed matrix is what its layer multiplies by."""
    found = {name: tensor for name, tensor in model.state_dict().items() if tensor.numel() and ".packed." not in name}
    for name, layer in model.named_modules():
        if packed := getattr(getattr(layer, "weight", None), "packed", None):
            columns = packed.width if packed.inputs is None else len(packed.inputs)
            identity = torch.eye(columns, dtype=packed.dtype, device=layer.weight.device)
            found[f"{name}.weight"] = layer.quant_method.apply(layer, identity).T
        found |= {f"{name}.{own}": getattr(layer, own) for own in ("w_kc", "w_vc") if hasattr(layer, own)}
    for name, layer in model.named_modules(remove_duplicate=False):  # A tied LM head may be the embedding's own module.
        if name == "lm_head" and layer is model.model.embed_tokens and "model.embed_tokens.weight" in found:
            found["lm_head.weight"] = found["model.embed_tokens.weight"]
    for name, layer in experts_of(model).items():
        store = layer.quant_method.store
        experts = [store.read(expert) for expert in range(store.experts)]
        for projection in store.spec.projections:
            matrices, format = [getattr(expert, projection) for expert in experts], store.spec.format_of(projection)
            found[f"{name}.{projection}"] = torch.stack([format.decode(matrix) for matrix in matrices])
            if store.spec.has_bias:
                found[f"{name}.{projection}.bias"] = torch.stack([matrix.bias for matrix in matrices])
    return {name: tensor.float().cpu() for name, tensor in found.items()}
