"""Checkpoints for tests: real configs without weights, and a tiny one with shards."""

import json
from pathlib import Path

_LINES = (Path(__file__).parents[1] / "data/checkpoints.jsonl").read_text().splitlines()
REAL = {each["name"]: each["files"] for each in map(json.loads, _LINES)}
SMALL_MOE = {
    "model_type": "deepseek_v3",
    "num_hidden_layers": 2,
    "num_nextn_predict_layers": 1,
    "hidden_size": 64,
    "num_attention_heads": 4,
    "n_routed_experts": 2,
    "num_experts_per_tok": 1,
    "moe_intermediate_size": 32,
    "vocab_size": 100,
}
# The bytes of each tensor, by shard. Layer 2 is the draft head.
SMALL_SHARDS = {
    "a.safetensors": {"model.embed_tokens.weight": 1000, "model.layers.0.mlp.experts.0.up_proj.weight": 20_000},
    "b.safetensors": {
        "model.layers.1.mlp.experts.1.down_proj.weight_scale_inv": 300,
        "model.layers.1.mlp.shared_experts.up_proj.weight": 4,
        "model.layers.2.mlp.experts.0.up_proj.weight": 50,
    },
}


def real(name, parent=".", **changes):
    """Writes a real checkpoint's small files, with these changes to its config, and returns the folder."""
    return write_files(Path(parent, name), REAL[name] | {"config.json": REAL[name]["config.json"] | changes})


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder


def shard(sizes):
    header, end = {"__metadata__": {"format": "pt"}}, 0
    for name, size in sizes.items():
        header[name] = {"dtype": "U8", "shape": [size], "data_offsets": [end, end := end + size]}
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + bytes(end)


def small_files():
    index = {
        "metadata": {"total_size": 21_000},
        "weight_map": {name: file for file, own in SMALL_SHARDS.items() for name in own},
    }
    shards = {file: shard(sizes) for file, sizes in SMALL_SHARDS.items()}
    return {"config.json": SMALL_MOE, "model.safetensors.index.json": index, **shards}
