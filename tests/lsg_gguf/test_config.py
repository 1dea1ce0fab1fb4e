"""What a config and a tokenizer make of odd or wrong metadata. test_converted.py has the real families."""

import pytest
from lsg_gguf import GgufError, Unsupported, config_of, generation_config_of, read_model, tokenizer_files

from tests.support.gguf_smallest import TENSORS, write_gguf

DEEPSEEK = {
    "feed_forward_length": 512,
    "leading_dense_block_count": 1,
    "expert_shared_count": 1,
    "attention.kv_lora_rank": 512,
    "attention.key_length": 192,
    "attention.value_length": 128,
    "rope.dimension_count": 64,
}
WITH_BIAS = TENSORS | {"blk.1.exp_probs_b.bias": "F32"}


@pytest.fixture
def model(tmp_path):
    return lambda *args, **options: read_model(write_gguf(tmp_path / "m.gguf", *args, **options))


@pytest.mark.parametrize(
    ("keys", "architecture", "cause"),
    [
        ({}, "new\x1b[2J", r"unknown architecture 'new\\x1b\[2J'; .* Qwen3 MoE, .* Granite MoE"),
        ({"expert_count": None}, "llama", "is a dense model, without experts, of the architecture 'llama'"),
        ({"expert_count": 0}, "gemma4", "is a dense model"),
        (DEEPSEEK, "deepseek2", "but is not DeepSeek-V3"),
        ({"rope.dimension_sections": [8, 12, 12, 0]}, "glm4moe", "but is not GLM-4.x"),
        ({"rope.scaling.type": "longrope"}, "qwen3moe", "scales its positions by 'longrope'"),
        ({"prism.hadamard.version": 1}, "qwen3moe", "has a Hadamard transform folded into its weights"),
        ({"attention.causal": False}, "qwen3moe", "attends in both directions"),
    ],
)
def test_another_family_is_refused_by_name(model, keys, architecture, cause):
    with pytest.raises(Unsupported, match=cause):
        config_of(model(keys, architecture=architecture))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"general.type": "mmproj"}, "is the vision part of a model"),
        ({"general.type": "adapter"}, "is a LoRA adapter"),
        ({"context_length": None}, "its metadata lacks context_length"),
        ({"attention.head_count": 0}, "its attention.head_count cannot be '0'"),
        ({"attention.head_count": "four"}, "its attention.head_count cannot be 'four'"),
        ({"attention.head_count_kv": [2, 4]}, "its attention.head_count_kv cannot be"),
        ({"rope.freq_base": float("nan")}, "its rope.freq_base cannot be 'nan'"),
        ({"expert_used_count": 5}, "its expert_used_count cannot be '5'"),
        ({"block_count": 2**30}, "no tensors for layer 2 of its"),
        ({"embedding_length": 512}, "not as wide as its embedding_length"),
    ],
)
def test_wrong_metadata_is_named(model, keys, cause):
    with pytest.raises(GgufError, match=cause):
        config_of(model(keys))


def test_a_file_from_before_the_latent_keys_has_its_heads(model):
    config = config_of(model(DEEPSEEK, WITH_BIAS, "deepseek2"))
    assert [config[key] for key in ("qk_nope_head_dim", "v_head_dim", "q_lora_rank", "n_group")] == [128, 128, None, 1]


@pytest.mark.parametrize("bias", ["attn_q.bias", "attn_qkv.bias", "ssm_dt.bias"])
def test_attention_has_a_bias_whether_fused_or_not(model, bias):
    assert config_of(model({}, TENSORS | {f"blk.0.{bias}": "F32"}))["attention_bias"] == bias.startswith("attn")


@pytest.mark.parametrize("drafts", [0, 1])
def test_a_draft_head_counts_only_with_its_tensors(model, drafts):
    tensors = WITH_BIAS | dict.fromkeys(["blk.2.nextn.eh_proj.weight"] * drafts, "F16")
    config = config_of(model(DEEPSEEK | {"block_count": 3, "nextn_predict_layers": 1}, tensors, "deepseek2"))
    assert (config["num_hidden_layers"], config["num_nextn_predict_layers"]) == (2, drafts)


def test_a_file_with_only_a_draft_head_is_a_draft_and_no_model(model):
    tensors = {"token_embd.weight": "Q4_K", "blk.2.exp_probs_b.bias": "F32", "blk.2.nextn.eh_proj.weight": "F16"}
    head = model(DEEPSEEK | {"block_count": 3, "nextn_predict_layers": 1}, tensors, "deepseek2")
    assert config_of(head, as_draft=True)["num_nextn_predict_layers"] == 1
    with pytest.raises(GgufError, match=r"has only a draft head; .* --speculative-draft-model-path"):
        config_of(head)


@pytest.mark.parametrize(("kind", "is_mended"), [("gemma4", True), ("gpt2", False)])
def test_gemma_ends_at_its_eos_and_begins_with_its_bos_whatever_a_file_says(model, kind, is_mended):
    stated = {
        "model": kind,
        "tokens": ["a", "b", "ab", "<turn|>", "<eos>", "<bos>"],
        "token_type": [1, 1, 1, 3, 1, 3],
        "bos_token_id": 5,
        "add_bos_token": False,
    }
    file = model({f"tokenizer.ggml.{key}": value for key, value in stated.items()})
    assert generation_config_of(file)["eos_token_id"] == ([3, 4] if is_mended else [3])
    tokenizer = tokenizer_files(file)["tokenizer.json"]
    assert ("<eos>" in [each["content"] for each in tokenizer["added_tokens"] if each["special"]]) == is_mended
    assert ("<bos>" in str(tokenizer["post_processor"])) == is_mended


def test_a_turn_ends_at_each_end_token_and_sampling_is_the_files_own(model):
    stated = {"general.sampling.temp": 0.7, "general.sampling.top_k": 0, "general.sampling.penalty_repeat": 1.05}
    common = {"eos_token_id": [3, 5], "do_sample": True}
    assert generation_config_of(model(stated)) == common | {
        "temperature": 0.7,
        "top_k": None,
        "repetition_penalty": 1.05,
    }
    assert generation_config_of(model()) == common | {"temperature": 0.6, "top_k": 20, "top_p": 0.95}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"pre": "tekken"}, "unknown pre-tokenizer 'tekken'; name the original model with --tokenizer-path"),
        ({"pre": None}, "unknown pre-tokenizer 'default'"),
        ({"model": "bert"}, "unknown kind 'bert'"),
        ({"model": "none"}, "has no tokenizer; .* --skip-tokenizer-init"),
        ({"merges": None}, "lacks tokenizer.ggml.merges"),
        ({"merges": ["b a"]}, "merges 'b' and 'a' into no token"),
        ({"token_type": [1]}, "has 7 tokens, and types for 1"),
    ],
)
def test_a_tokenizer_is_refused_rather_than_guessed(model, keys, cause):
    with pytest.raises(GgufError, match=cause):
        tokenizer_files(model({f"tokenizer.ggml.{key}": value for key, value in keys.items()}))
