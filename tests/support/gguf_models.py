"""Each family small and random: written by transformers, and made a GGUF by llama.cpp's converter.

Widths are multiples of 256, for K-quants. Heads suit SGLang's GPU kernels, and two ranks.
"""

import fcntl
import hashlib
import json
import os
import shutil
import sys
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
import transformers
from lsg_engine.formats import Mxfp4
from safetensors.torch import load_file, save_file

from tests.support.gguf_tokenizers import write_tokenizer
from tests.support.tools import run_tool

VOCABULARY, HIDDEN, EXPERTS = 512, 256, 8
_HERE = Path(__file__).parent
_VENV = _HERE.parent.parent / ".venv"


class Family(NamedTuple):
    """`draft` is the layer that the draft head is modelled on. `more` are keys that only the real configs have."""

    config: str
    sizes: dict
    pre: str
    draft: int | None = None
    more: dict | None = None
    options: tuple = ()


_COMMON = {
    "vocab_size": VOCABULARY,
    "hidden_size": HIDDEN,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "bos_token_id": 0,
    "eos_token_id": 1,
    "pad_token_id": None,
    "initializer_range": 0.06,
}
_ROUTED = {"num_experts_per_tok": 2, "moe_intermediate_size": 256}
_LOCAL = {"num_local_experts": EXPERTS, "num_experts_per_tok": 2}
_LINEAR = _ROUTED | {
    "num_experts": EXPERTS,
    "shared_expert_intermediate_size": 256,
    "num_hidden_layers": 4,
    "head_dim": 128,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
_GROUPED = _ROUTED | {
    "n_routed_experts": EXPERTS,
    "first_k_dense_replace": 1,
    "num_hidden_layers": 3,
    "intermediate_size": 512,
    "n_group": 1,
    "topk_group": 1,
    "routed_scaling_factor": 2.5,
    "norm_topk_prob": True,
}
_LATENT = _GROUPED | {"num_key_value_heads": 4, "q_lora_rank": 256}
_YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 1024, "beta_slow": 1.0}
_DEEPSEEK_ROPE = _YARN | {"beta_fast": 32.0, "mscale": 1.0, "mscale_all_dim": 1.0, "rope_theta": 10000.0}
_SIGMOID = {"scoring_func": "sigmoid", "topk_method": "noaux_tc", "moe_layer_freq": 1}
_GEMMA = {
    "enable_moe_block": True,
    "num_experts": EXPERTS,
    "top_k_experts": 2,
    "moe_intermediate_size": 256,
    "head_dim": 64,
    "global_head_dim": 128,
    "num_key_value_heads": 4,
    "num_global_key_value_heads": 2,
    "layer_types": ["sliding_attention", "full_attention"],
    "sliding_window": 16,
    "attention_k_eq_v": True,
    "hidden_size_per_layer_input": 0,
    "final_logit_softcapping": 30.0,
}
FAMILIES = {
    "granite": Family(
        "GraniteMoeConfig",
        _LOCAL
        | {"attention_multiplier": 0.1, "embedding_multiplier": 3.0, "residual_multiplier": 0.5}
        | {"logits_scaling": 2.0, "tie_word_embeddings": True},
        "refact",
    ),
    "qwen3": Family(
        "Qwen3MoeConfig",
        _ROUTED | {"num_experts": EXPERTS, "moe_intermediate_size": 768, "head_dim": 128, "norm_topk_prob": True},
        "qwen2",
    ),
    "qwen3-next": Family("Qwen3NextConfig", _LINEAR, "qwen2", draft=3),
    "qwen3.5": Family(
        "Qwen3_5MoeTextConfig",
        _LINEAR | {"rope_parameters": {"rope_type": "default", "rope_theta": 1e7, "mrope_section": [6, 5, 5]}},
        "qwen35",
        draft=3,
        more={"mtp_num_hidden_layers": 1},
    ),
    "glm-4.5": Family(
        "Glm4MoeConfig",
        _GROUPED | {"head_dim": 128, "attention_bias": True, "use_qk_norm": True},
        "glm4",
        draft=2,
        more={"num_nextn_predict_layers": 1},
    ),
    "glm-4.7-flash": Family(
        "Glm4MoeLiteConfig", _LATENT, "glm4", draft=2, more={"num_nextn_predict_layers": 1, "topk_method": "noaux_tc"}
    ),
    "deepseek-v3": Family(
        "DeepseekV3Config",
        _LATENT | {"n_group": 2, "rope_parameters": _DEEPSEEK_ROPE},
        "deepseek-v3",
        more=_SIGMOID,
    ),
    "kimi-k2": Family(
        "DeepseekV3Config",
        _LATENT | {"rope_parameters": _DEEPSEEK_ROPE | {"beta_fast": 1.0, "rope_theta": 50000.0}},
        "kimi-k2",
        more=_SIGMOID,
    ),
    "minimax-m2": Family(
        "MiniMaxM2Config",
        _LOCAL
        | {
            "head_dim": 128,
            "rope_parameters": {"rope_type": "default", "rope_theta": 5e6, "partial_rotary_factor": 0.5},
        },
        "minimax-m2",
        more={"rotary_dim": 64, "scoring_func": "sigmoid", "use_routing_bias": True, "use_qk_norm": True},
    ),
    "gpt-oss": Family(
        "GptOssConfig",
        _LOCAL | {"sliding_window": 16, "rope_parameters": _YARN | {"beta_fast": 32.0, "truncate": False}},
        "gpt-4o",
    ),
    "gemma-4": Family("Gemma4TextConfig", _GEMMA, "gemma4"),
    "gemma-4-fused": Family("Gemma4TextConfig", _GEMMA, "gemma4", options=("--fuse-gate-up-exps",)),
}


class Small(NamedTuple):
    """`folder` is the checkpoint that was converted. `gguf` is in BF16, but for gpt-oss's experts in MXFP4."""

    folder: Path
    gguf: Path

    def reference(self):
        """The same weights in transformers, in float32."""
        plain = self.folder.with_name("reference")
        return transformers.AutoModelForCausalLM.from_pretrained(
            plain, dtype=torch.float32, attn_implementation="eager", experts_implementation="eager"
        )

    def quantised(self, quant, *options):
        """The file that `llama-quantize` makes."""
        path = self.gguf.with_name(f"{'-'.join((quant, *options))}.gguf")
        if not path.exists():
            run_tool("llama-quantize", *options, self.gguf, partial := f"{path}.{os.getpid()}", quant, 1)
            os.replace(partial, path)
        return path


def small_model(name):
    """Its files are shared by all tests and runs, and must not be changed."""
    return Small(_all_models() / name / "checkpoint", _all_models() / name / "BF16.gguf")


def split(gguf, folder, *options):
    """The shards that `llama-gguf-split` makes, by default of 10 tensors each, after one with only metadata."""
    run_tool("llama-gguf-split", *options or ("--split-max-tensors", 10, "--no-tensor-first-split"), gguf, folder / "m")
    return sorted(folder.glob("m-*.gguf"))


def llama_cpp():
    """The part of llama.cpp's source that `make test` fetches."""
    if not (found := sorted(_VENV.glob("llama.cpp-*/installed"))):
        (pytest.fail if os.environ.get("LSGCTL_TEST_TOOLS") else pytest.skip)("llama.cpp's converter is not installed")
    return found[-1].parent


def convert(jobs):
    """Each job has the arguments of a function in gguf_converter.py."""
    run_tool(sys.executable, _HERE / "gguf_converter.py", llama_cpp(), json.dumps(jobs, default=str))


@cache
def _all_models():
    sources = b"".join((_HERE / f"gguf_{name}.py").read_bytes() for name in ("models", "converter", "tokenizers"))
    key = hashlib.sha256(sources + transformers.__version__.encode()).hexdigest()[:16]
    root = llama_cpp() / "small-models"
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / key / "done").exists():
            shutil.rmtree(root, ignore_errors=True)
            convert([write(name, build(name), root / key / name) for name in FAMILIES])
            (root / key / "done").touch()
    return root / key


def build(name, **sizes):
    """The family in transformers, in BF16. Norms and biases are random too, as constant ones would hide a mix-up."""
    family = FAMILIES[name]
    config = getattr(transformers, family.config)(**deepcopy(_COMMON | family.sizes | sizes))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        for key, tensor in model.state_dict().items():
            if tensor.dim() == 1 or key.endswith("bias"):
                tensor += 0.1 * torch.randn_like(tensor)
            elif not tensor.any():
                tensor.normal_(std=config.initializer_range)
    return model


def write(name, model, home):
    """Writes the folders of a `Small` into `home`, and returns the job with which `convert` adds its GGUF."""
    family, plain, folder = FAMILIES[name], home / "reference", home / "checkpoint"
    model.save_pretrained(plain)
    tensors, saved = load_file(plain / "model.safetensors"), json.loads((plain / "config.json").read_text())
    stored = tensors | _draft_head(tensors, family, model.config.num_hidden_layers)
    if family.config == "GptOssConfig":
        stored = _in_mxfp4(tensors)
        saved["quantization_config"] = {"quant_method": "mxfp4"}
        save_file(tensors, plain / "model.safetensors")
    folder.mkdir()
    save_file({name: each.contiguous().clone() for name, each in stored.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(saved | (family.more or {})))
    write_tokenizer(folder, gemma=family.pre == "gemma4")
    return {"folder": folder, "out": home / "BF16.gguf", "pre": family.pre, "options": family.options}


def _draft_head(tensors, family, layers):
    """transformers has no draft heads. This one has another layer's tensors, each with its rows in reverse."""
    if family.draft is None:
        return {}
    if family.pre == "glm4":
        layer = head = f"model.layers.{layers}."
        mixer, norms = "eh_proj", ("enorm", "hnorm", "shared_head.norm")
    else:
        layer, head = "mtp.layers.0.", "mtp."
        mixer, norms = "fc", ("pre_fc_norm_embedding", "pre_fc_norm_hidden", "norm")
    own = {name.partition(f".layers.{family.draft}.")[2]: each for name, each in tensors.items()}
    norm, seeded = own["input_layernorm.weight"], torch.Generator().manual_seed(0)
    return (
        {layer + name: each.flip(0) for name, each in own.items() if name}
        | {f"{head}{name}.weight": norm.roll(shift) for shift, name in enumerate(norms, 1)}
        | {f"{head}{mixer}.weight": (0.06 * torch.randn(len(norm), 2 * len(norm), generator=seeded)).bfloat16()}
    )


def _in_mxfp4(tensors):
    """The tensors as gpt-oss stores them. The experts in `tensors` take the values that MXFP4 holds."""
    stored = dict(tensors)
    for name in [name for name in tensors if name.endswith(("experts.gate_up_proj", "experts.down_proj"))]:
        matrix, rows = Mxfp4().quantize(stored.pop(name).mT.flatten(0, 1)), (EXPERTS, tensors[name].shape[2])
        stored |= {
            f"{name}_blocks": matrix.codes.view(*rows, -1, 16),
            f"{name}_scales": matrix.scales.view(*rows, -1).view(torch.uint8),
        }
        tensors[name] = Mxfp4().decode(matrix).view(*rows, -1).mT.bfloat16().contiguous()
    return stored
