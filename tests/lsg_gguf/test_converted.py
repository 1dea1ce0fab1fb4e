"""Configs and tokenizers that have been through llama.cpp's converter, against the originals."""

import dataclasses
import json
import unicodedata
from pathlib import Path

import pytest
from lsg_gguf import Tensor, config_of, read_model, tokenizer_files
from lsg_gguf.tables import table

from tests.support.checkpoints import REAL
from tests.support.gguf_smallest import write_gguf
from tests.support.gguf_tokenizers import TEXTS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("converter")]
GRANITE = "ibm-granite/granite-3.1-1b-a400m-instruct"
# Each real model, and its family among the small ones.
ORIGINALS = {
    "granite-3.1-1b-a400m-instruct": "granite",
    "Qwen3-30B-A3B": "qwen3",
    "Qwen3-235B-A22B-NVFP4": "qwen3",
    "Qwen3-Next-80B-A3B-Thinking": "qwen3-next",
    "Qwen3.5-122B-A10B": "qwen3.5",
    "Qwen3.6-35B-A3B-NVFP4": "qwen3.5",
    "GLM-4.7-Flash": "glm-4.7-flash",
    "DeepSeek-R1": "deepseek-v3",
    "Kimi-K2.5": "kimi-k2",
    "MiniMax-M2.7-NVFP4": "minimax-m2",
    "gpt-oss-120b": "gpt-oss",
    "gemma-4-26B-A4B": "gemma-4",
}
MORE = ["qwen35", "gemma-4", "gpt-2", "starcoder", "llama-bpe"]  # More of llama.cpp's vocabularies
# Keys that do not change what SGLang computes from text, or that the test gives no tensors for.
IGNORED = {
    *("architectures", "model_type", "transformers_version", "_name_or_path", "dtype", "quantization_config"),
    *("router_aux_loss_coef", "use_bidirectional_attention", "num_nextn_predict_layers", "num_mtp_layers"),
    *("bos_token_id", "eos_token_id", "pad_token_id", "mtp_num_hidden_layers", "attention_dropout"),
}


@pytest.fixture(scope="module")
def models():
    from tests.support import gguf_models

    return gguf_models


@pytest.fixture(scope="module")
def converted(models, tmp_path_factory):
    """The metadata of each real config, and Granite's own vocabulary."""
    from huggingface_hub import snapshot_download

    root = tmp_path_factory.mktemp("converted")
    granite = snapshot_download(GRANITE, allow_patterns=["*.json", "*.txt"])
    jobs = [{"folder": granite, "out": root / "vocabulary.gguf", "options": ["--vocab-only"]}]
    for name, family in ORIGINALS.items():
        (root / name).mkdir()
        (root / name / "config.json").write_text(json.dumps(REAL[name]["config.json"]))
        pre = models.FAMILIES[family].pre
        jobs.append({"folder": root / name, "out": root / f"{name}.gguf", "pre": pre, "metadata_only": True})
    models.convert(jobs)
    return root


def parsed(config, model_type=None):
    """With transformers' defaults for the keys that are left out."""
    from transformers import AutoConfig

    config = json.loads(json.dumps(config))
    return AutoConfig.for_model(**config | {"model_type": model_type or config["model_type"]})


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_real_config_comes_back(models, converted, name):
    whole = REAL[name]["config.json"]
    original = whole.get("text_config", whole)
    small = read_model(models.small_model(ORIGINALS[name]).gguf).tensors
    last = max(int(key.split(".")[1]) for key in small if key.startswith("blk.") and "nextn" not in key)
    parts = [key.split(".", 2)[2] for key in small if key.startswith(f"blk.{last}.") and "nextn" not in key]
    tensors = {f"blk.{layer}.{part}": None for layer in range(original["num_hidden_layers"]) for part in parts}
    shape = original["vocab_size"], original["hidden_size"]
    tensors |= {"token_embd.weight": Tensor("", None, shape, None, 0, 0)}
    tensors |= {} if whole.get("tie_word_embeddings") else {"output.weight": None}
    config = config_of(dataclasses.replace(read_model(converted / f"{name}.gguf"), tensors=tensors))

    assert config["model_type"] == original["model_type"].replace("kimi_k2", "deepseek_v3")
    ours, theirs = parsed(config).to_dict(), parsed(original, config["model_type"]).to_dict()
    for each in ours, theirs:
        each["rope_parameters"].pop("type", None)
    compared = (ours.keys() & theirs.keys()) - IGNORED
    assert {key: ours[key] for key in compared} == {key: theirs[key] for key in compared}


def test_each_small_model_computes_the_same_under_the_config_from_its_gguf(models):
    import torch

    ids = torch.arange(40)[None] * 7
    for name, family in models.FAMILIES.items():
        small = models.small_model(name)
        config, reference = config_of(read_model(small.gguf)), small.reference()
        options = {"attn_implementation": "eager", "experts_implementation": "eager", "dtype": torch.float32}
        ours = type(reference).from_pretrained(reference.name_or_path, config=parsed(config), **options)
        with torch.no_grad():
            assert torch.equal(ours(ids).logits, reference(ids).logits), name
        assert config["architectures"] == reference.config.architectures
        drafts = config.get("num_nextn_predict_layers") or config.get("mtp_num_hidden_layers")
        assert bool(drafts) == (family.draft is not None), name


def tokenizer_of(gguf, folder, config=None):
    from transformers import AutoTokenizer

    for name, content in (tokenizer_files(read_model(gguf)) | ({"config.json": config} if config else {})).items():
        (folder / name).write_text(json.dumps(content))
    return AutoTokenizer.from_pretrained(folder)


def test_granites_ids_texts_and_template_are_the_originals(converted, tmp_path):
    from transformers import AutoTokenizer

    config = REAL[Path(GRANITE).name]["config.json"]
    ours, theirs = tokenizer_of(converted / "vocabulary.gguf", tmp_path, config), AutoTokenizer.from_pretrained(GRANITE)
    special = list(theirs.get_added_vocab())
    for text in (*TEXTS, Path(__file__).read_text(), "".join(special), " x ".join(special), "<|end_of_text|"):
        assert (ids := ours.encode(text)) == theirs.encode(text)
        assert ours.decode(ids) == text
        plain = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        assert ours.decode(ids, **plain) == theirs.decode(ids, **plain)
    chat = {"conversation": [{"role": "user", "content": TEXTS[2]}], "tools": [{"name": "f"}], "return_dict": False}
    assert ours.apply_chat_template(**chat) == theirs.apply_chat_template(**chat)
    assert (len(ours), ours.eos_token_id) == (len(theirs), theirs.eos_token_id)


@pytest.mark.parametrize(
    "name",
    [
        "qwen2",
        *(
            pytest.param(name, marks=pytest.mark.long)
            for name in ("qwen35", "gemma-4", "gpt-2", "starcoder", "llama-bpe")
        ),
    ],
)
def test_the_ids_are_those_that_llama_cpp_has_recorded(models, tmp_path, name):
    vocabulary = models.llama_cpp() / f"models/ggml-vocab-{name}.gguf"
    texts = Path(f"{vocabulary}.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    lines = Path(f"{vocabulary}.out").read_text().split("\n")[:-1]
    ours = tokenizer_of(vocabulary, tmp_path)
    assert len(texts) > 40
    for text, line in zip(texts[: len(lines)], lines, strict=True):
        if name == "qwen35" and not unicodedata.is_normalized("NFC", text):
            continue  # Recorded without the normaliser that transformers gives Qwen3.5.
        assert ours.encode(text, add_special_tokens=False) == list(map(int, line.split())), text
    if name == "gemma-4":
        pieces = ["<bos>", "<|turn>", "<0xF3>", "<0xA0>", "<0xBF>", "<0xBF>"]
        assert ours.convert_ids_to_tokens(ours.encode("<|turn>\U000e0fff")) == pieces
        assert [ours.decode(ours.encode(text), skip_special_tokens=True) for text in TEXTS[:4]] == TEXTS[:4]


@pytest.mark.parametrize("pre", ["kimi-k2", "gpt-4o"])
def test_a_pattern_of_tiktokens_cuts_the_same_words_in_tokenizers_as_in_another_engine(tmp_path, pre):
    import regex

    (pattern,) = table("tokenizers")["byte_level"][pre]["split"]
    ours = tokenizer_of(write_gguf(tmp_path / "m.gguf", {"tokenizer.ggml.pre": pre}), tmp_path).backend_tokenizer
    for text in TEXTS:
        words = [text[start:end] for _, (start, end) in ours.pre_tokenizer.pre_tokenize_str(text)]
        assert words == regex.findall(pattern, text, regex.VERSION1)


def test_thinking_stays_in_an_answer_and_other_control_tokens_do_not(tmp_path):
    keys = {"tokenizer.ggml.bos_token_id": 5, "tokenizer.ggml.add_bos_token": True}
    ours = tokenizer_of(write_gguf(tmp_path / "m.gguf", keys), tmp_path)
    assert (ids := ours.encode("<think>ab<|im_end|>")) == [5, 4, 2, 3]
    assert ours.decode([*ids, 6], skip_special_tokens=True) == "<think>ab"


def test_a_template_names_no_file_and_reaches_no_python(tmp_path):
    from jinja2.exceptions import SecurityError

    keys = {"tokenizer.chat_template": "{{ messages.__class__.__mro__ }}", "tokenizer.chat_template.../up": "named"}
    ours, chat = tokenizer_of(write_gguf(tmp_path / "m.gguf", keys), tmp_path), [{"role": "user", "content": ""}]
    assert ours.apply_chat_template(chat, chat_template="../up", tokenize=False) == "named"
    with pytest.raises(SecurityError):
        ours.apply_chat_template(chat)
