"""Small checkpoints with random weights, whose configs and expert tensors are laid out as the real ones' are.

A writer fills a folder and, unless it says otherwise, returns the same model in transformers, decoded to float32.
"""

import json
import re

import torch
import transformers
from lsg_engine.formats import Fp8, Mxfp4, Nvfp4
from safetensors.torch import load_file, save_file

HIDDEN, INNER, EXPERTS, VOCABULARY = 256, 128, 16, 512
_SMALL = {
    "hidden_size": HIDDEN,
    "vocab_size": VOCABULARY,
    "num_hidden_layers": 2,
    "num_experts_per_tok": 4,
    "initializer_range": 0.08,  # Large enough for the experts to decide the answer.
}
_EXPERT = re.compile(r".*\.mlp\.experts\.\d+\.\w+_proj\.weight")


def _write(folder, tensors, config):
    save_file({name: tensor.contiguous().clone() for name, tensor in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))


def _quantised(folder, config, store, dtype=torch.bfloat16, **more_config):
    """`store` gives, for a tensor, its value as stored and what takes its place; or None to leave it."""
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=dtype)
    for name, parameter in model.named_parameters():
        if name.endswith(("bias", "sinks")):
            torch.nn.init.normal_(parameter, std=0.3)
    model.save_pretrained(folder)
    values, on_disk = {}, {}
    for name, tensor in load_file(folder / "model.safetensors").items():
        values[name], parts = store(name, tensor) or (tensor, {"": tensor})
        on_disk |= {name + suffix: part for suffix, part in parts.items()}
    saved = json.loads((folder / "config.json").read_text())
    _write(folder, values, saved)
    reference = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    _write(folder, on_disk, saved | more_config)
    return reference


def glm_5_2(folder, quantised=True):
    """ModelOpt's NVFP4, beside a BF16 shared expert, with a routed scaling of 2.5."""

    def store(name, tensor):
        if quantised and _EXPERT.fullmatch(name):
            matrix = Nvfp4().quantize(tensor)
            return Nvfp4().decode(matrix), {"": matrix.codes, "_scale": matrix.scales, "_scale_2": matrix.global_scale}
        return None

    attention = {"num_attention_heads": 4, "num_key_value_heads": 4, "q_lora_rank": 128}
    experts = {"moe_intermediate_size": INNER, "n_routed_experts": EXPERTS, "first_k_dense_replace": 1}
    config = transformers.GlmMoeDsaConfig(**_SMALL, **attention, **experts, intermediate_size=256)
    ignore = ["lm_head", "model.layers.0*", "model.layers.1.mlp.shared_experts*", "model.layers.1.self_attn*"]
    scheme = {"weights": {"num_bits": 4, "type": "float", "group_size": 16}, "targets": ["Linear"]}
    quantization = {"quant_method": "modelopt", "quant_algo": "NVFP4", "config_groups": {"group_0": scheme}}
    routing = {"scoring_func": "sigmoid", "topk_method": "noaux_tc", "moe_layer_freq": 1, "rope_interleave": True}
    more = {"quantization_config": quantization | {"ignore": ignore}} if quantised else {}
    return _quantised(folder, config, store, **more, **routing)


def gpt_oss(folder, quantised=True):
    """All experts in one tensor, gate and up interleaved, with biases."""

    def store(name, tensor):
        if quantised and name.endswith(("experts.gate_up_proj", "experts.down_proj")):
            matrix = Mxfp4().quantize(tensor.mT.flatten(0, 1))
            rows = EXPERTS, tensor.shape[2]
            parts = {"_blocks": matrix.codes.view(*rows, -1, 16), "_scales": matrix.scales.view(*rows, -1)}
            return Mxfp4().decode(matrix).view(*rows, -1).mT, parts
        return None

    attention = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.GptOssConfig(**_SMALL, **attention, num_local_experts=EXPERTS, intermediate_size=160)
    plain = ["model.layers.*.self_attn", "model.layers.*.mlp.router", "model.embed_tokens", "lm_head"]
    quantization = {"quantization_config": {"quant_method": "mxfp4", "modules_to_not_convert": plain}}
    return _quantised(folder, config, store, **quantization if quantised else {})


def qwen3(folder, fp8=True):
    """Experts in FP8 blocks of 128, or the whole model in FP16."""

    def store(name, tensor):
        if fp8 and _EXPERT.fullmatch(name):
            matrix = Fp8().quantize(tensor)
            return Fp8().decode(matrix), {"": matrix.codes, "_scale_inv": matrix.scales}
        return None

    attention = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 64}
    experts = {"moe_intermediate_size": INNER, "num_experts": EXPERTS, "norm_topk_prob": True}
    config = transformers.Qwen3MoeConfig(**_SMALL, **attention, **experts)
    if not fp8:
        return _quantised(folder, config, store, torch.float16)
    plain = [f"model.layers.{layer}.self_attn.{name}_proj" for layer in (0, 1) for name in "qkvo"]
    quantization = {"quant_method": "fp8", "activation_scheme": "dynamic", "weight_block_size": [128, 128]}
    return _quantised(folder, config, store, quantization_config=quantization | {"ignored_layers": plain})


def deepseek_v4_1(folder):
    """Only the routed experts' tensors, under DeepSeek's own names. Returns them decoded."""
    torch.manual_seed(0)
    tensors, decoded = {}, {}
    for expert in range(EXPERTS):
        for name, shape in ("w1", (INNER, HIDDEN)), ("w3", (INNER, HIDDEN)), ("w2", (HIDDEN, INNER)):
            matrix, key = Mxfp4().quantize(torch.randn(shape) * 0.4), f"layers.0.ffn.experts.{expert}.{name}"
            tensors[f"{key}.weight"] = matrix.codes.view(torch.int8)
            tensors[f"{key}.scale"] = matrix.scales.view(torch.float8_e8m0fnu)
            decoded[expert, name] = Mxfp4().decode(matrix)
    quantization = {"quant_method": "fp8", "activation_scheme": "dynamic", "weight_block_size": [32, 32]}
    text = _SMALL | {"num_hidden_layers": 1, "moe_intermediate_size": INNER, "n_routed_experts": EXPERTS}
    text |= {"n_shared_experts": 1, "swiglu_limit": 10.0, "routed_scaling_factor": 1.5, "norm_topk_prob": True}
    text |= {"scoring_func": "sqrtsoftplus", "topk_method": "noaux_tc", "model_type": "deepseek_v41_text"}
    text |= {"num_attention_heads": 64, "num_key_value_heads": 1, "head_dim": 512, "qk_rope_head_dim": 64}
    text |= {"q_lora_rank": 128, "o_lora_rank": 128, "o_groups": 8, "sliding_window": 128, "compress_ratios": [0]}
    text |= {"index_n_heads": 32, "index_head_dim": 128, "index_topk": 512, "compress_rope_theta": 160000}
    text |= {"hc_mult": 4, "hc_sinkhorn_iters": 20, "hc_eps": 1e-6, "rope_theta": 10000, "hidden_act": "silu"}
    yarn = {"factor": 16, "beta_fast": 32, "beta_slow": 1, "original_max_position_embeddings": 65536}
    text |= {"rope_scaling": {"rope_type": "yarn", **yarn}, "max_position_embeddings": 1048576}
    config = {"architectures": ["DeepseekV41ForCausalLM"], "model_type": "deepseek_v41", "dtype": "bfloat16"}
    config |= {"quantization_config": quantization | {"scale_fmt": "ue8m0", "expert_dtype": "fp4"}}
    _write(folder, tensors, config | {"text_config": text})
    return decoded
