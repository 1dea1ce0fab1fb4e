"""GGUF files of real models' shapes and mixes of types. Their weights are holes, so they take no room and no time."""

import struct
from math import prod
from pathlib import Path

# The number of each type in a file, and its block's weights and bytes.
TYPES = {
    "F32": (0, 1, 4),
    "Q8_0": (8, 32, 34),
    "Q2_K": (10, 256, 84),
    "Q3_K": (11, 256, 110),
    "Q4_K": (12, 256, 144),
    "Q6_K": (14, 256, 210),
    "TQ1_0": (34, 256, 54),
    "MXFP4": (39, 32, 17),
}


def size_of(shape, kind):
    return prod(shape) // TYPES[kind][1] * TYPES[kind][2]


def qwen3(layers=48, experts=128, kind="Q4_K", larger="Q6_K", vocabulary=151936, **more):
    """Qwen3-30B-A3B's keys and tensors. As in a Q4_K_M, the first layers and every third have a `larger` down."""
    keys = {
        **_common(layers, 2048, 32, experts, 768),
        "feed_forward_length": 6144,
        "attention.head_count_kv": 4,
        "attention.key_length": 128,
    }
    tensors = {"token_embd": ((vocabulary, 2048), kind), "output": ((vocabulary, 2048), "Q6_K")}
    for layer in range(layers):
        own = {
            "attn_q": ((4096, 2048), kind),
            "attn_k": ((512, 2048), kind),
            "attn_v": ((512, 2048), "Q6_K"),
            "attn_output": ((2048, 4096), kind),
            **_experts(experts, 2048, 768, kind, larger if layer < layers // 8 or layer % 3 == 2 else kind),
        }
        tensors |= {f"blk.{layer}.{name}": each for name, each in own.items()}
    return _keys("qwen3moe", keys, more), _named(tensors)


def deepseek(layers=61, drafts=0, **more):
    """DeepSeek-V3 as a Q2_K, with its draft head if it `drafts`."""
    keys = {
        **_common(layers + drafts, 7168, 128, 256, 2048),
        "nextn_predict_layers": drafts,
        "feed_forward_length": 18432,
        "leading_dense_block_count": 3,
        "expert_shared_count": 1,
        "attention.q_lora_rank": 1536,
        "attention.kv_lora_rank": 512,
        "attention.key_length_mla": 192,
        "attention.value_length_mla": 128,
        "rope.dimension_count": 64,
    }
    tensors = {"token_embd": ((129280, 7168), "Q4_K"), "output": ((129280, 7168), "Q6_K")}
    for layer in range(layers + drafts):
        own = {
            "attn_q_b": ((24576, 1536), "Q4_K"),
            "attn_k_b": ((128, 512, 128), "Q8_0"),
            "attn_v_b": ((128, 128, 512), "Q8_0"),
            "attn_output": ((7168, 16384), "Q4_K"),
        }
        if layer >= 3:
            own |= _experts(256, 7168, 2048, "Q2_K", "Q3_K") | {"exp_probs_b.bias": ((256,), "F32")}
        if layer >= layers:
            own |= {"nextn.eh_proj": ((7168, 14336), "Q4_K"), "nextn.embed_tokens": tensors["token_embd"]}
        tensors |= {f"blk.{layer}.{name}": each for name, each in own.items()}
    return _keys("deepseek2", keys, more), _named(tensors)


def write_gguf(path, keys, tensors, shards=1):
    """Writes the model, and returns its files. With several `shards`, their names get the usual ending."""
    path, names = Path(path), list(tensors)
    path.parent.mkdir(parents=True, exist_ok=True)
    if shards == 1:
        return [_write(path, keys, tensors)]
    return [
        _write(
            path.with_stem(f"{path.stem}-{number + 1:05}-of-{shards:05}"),
            {**({} if number else keys), "split.no": number, "split.count": shards},
            {name: tensors[name] for name in names[number::shards]},
        )
        for number in range(shards)
    ]


def _common(blocks, hidden, heads, experts, width):
    return {
        "block_count": blocks,
        "context_length": 40960,
        "embedding_length": hidden,
        "attention.head_count": heads,
        "attention.layer_norm_rms_epsilon": 1e-6,
        "expert_count": experts,
        "expert_used_count": min(8, experts),
        "expert_feed_forward_length": width,
    }


def _experts(count, hidden, width, kind, down):
    return {
        "ffn_norm": ((hidden,), "F32"),
        "ffn_gate_inp": ((count, hidden), "F32"),
        "ffn_gate_exps": ((count, width, hidden), kind),
        "ffn_up_exps": ((count, width, hidden), kind),
        "ffn_down_exps": ((count, hidden, width), down),
    }


def _keys(architecture, own, more):
    """`more` may have another `architecture`, a chat `template`, and the name of a `pre`-tokenizer."""
    architecture = more.get("architecture", architecture)
    tokenizer = {"ggml.model": "gpt2", "ggml.pre": more.get("pre", "qwen2"), "chat_template": more.get("template", "")}
    return {
        "general.architecture": architecture,
        **{f"{architecture}.{key}": value for key, value in own.items()},
        **{f"tokenizer.{key}": value for key, value in tokenizer.items()},
    }


def _named(tensors):
    return {name if name.endswith(".bias") else f"{name}.weight": each for name, each in tensors.items()}


def _text(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def _value(value):
    if isinstance(value, str):
        return struct.pack("<I", 8) + _text(value)
    return struct.pack("<II", 4, value) if isinstance(value, int) else struct.pack("<If", 6, value)


def _write(path, keys, tensors):
    parts, end = [struct.pack("<4sIQQ", b"GGUF", 3, len(tensors), len(keys))], 0
    parts += (_text(key) + _value(value) for key, value in keys.items())
    for name, (shape, kind) in tensors.items():
        end += -end % 32
        parts.append(_text(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], TYPES[kind][0], end))
        end += size_of(shape, kind)
    with path.open("wb") as file:
        length = file.write(b"".join(parts))
        file.truncate(length + -length % 32 + end)
    return path
