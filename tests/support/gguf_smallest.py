"""The smallest GGUF files that have a config, written by the `gguf` package. Their tensors are zeros."""

import numpy
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, GGUFEndian, GGUFValueType, GGUFWriter

KEYS = {
    "block_count": 2,
    "embedding_length": 256,
    "context_length": 4096,
    "attention.head_count": 4,
    "attention.layer_norm_rms_epsilon": 1e-6,
    "expert_count": 4,
    "expert_used_count": 2,
    "expert_feed_forward_length": 256,
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "qwen2",
    "tokenizer.ggml.tokens": ["a", "b", "ab", "<|im_end|>", "<think>", "<|endoftext|>", "[PAD6]"],
    "tokenizer.ggml.token_type": [1, 1, 1, 3, 3, 3, 5],
    "tokenizer.ggml.merges": ["a b"],
    "tokenizer.ggml.eos_token_id": 3,
}
TENSORS = {"token_embd.weight": "Q4_K", "blk.0.attn_q.weight": "F16", "blk.1.attn_q.weight": "Q8_0"}


def write_gguf(path, keys=(), tensors=TENSORS, architecture="qwen3moe", rows=7, big_endian=False, **splitting):
    """A key that is None is left out. Returns the first shard."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = GGUFWriter(path, architecture, endianess=GGUFEndian.BIG if big_endian else GGUFEndian.LITTLE, **splitting)
    for key, value in (KEYS | dict(keys)).items():
        if value is not None:
            whole = key if key.startswith(("tokenizer.", "general.", "prism.")) else f"{architecture}.{key}"
            writer.add_key_value(whole, value, GGUFValueType.get_type(value))
    for name, kind in tensors.items():
        weights, nbytes = GGML_QUANT_SIZES[GGMLQuantizationType[kind]]
        zeros = numpy.zeros((rows, 256 // weights * nbytes), numpy.uint8)
        writer.add_tensor(name, zeros, raw_dtype=GGMLQuantizationType[kind])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return writer.format_shard_names(path)[0]
