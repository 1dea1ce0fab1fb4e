"""Small tokenizers of the two kinds that the families have, and text that tells tokenizers apart."""

import json

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

TEXTS = [
    "The capital of France is Paris. It's 9:45, and they'LL DON'T we've 1234567 x 3.14159!",
    "def f(x):\n\tif x  >=  10:\r\n        return {'a': [1,  22,\n\n\n   333]}  # camelCaseName HTTPServer a/b/\n  \n",
    "我想在apple工作1314151天。日本語のテキストとカタカナ、한국어 문장, Привет, мир! Γειά",
    "مرحبا بالعالم ١٢٣ שלום नमस्ते दुनिया १२३ สวัสดีชาวโลก ½ Ⅷ x²",
    "cafe\u0301 café A\u030a \ufb01 🚀 😶\u200d🌫️ 👨\u200d👩\u200d👧 \u00a0\u2003\u3000 \x00\x7f ▁ Ġ",
    " leading and trailing   ",
    "",
]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_SPECIAL = ["<|endoftext|>", "<|im_end|>", "<|im_start|>", "[gMASK]", "<|user|>", "<|observation|>"]
_SIZE = 500


def write_tokenizer(folder, gemma=False):
    """It has fewer tokens than the embedding has rows, as real ones do, except Gemma's."""
    tokenizer = Tokenizer(models.BPE(byte_fallback=gemma))
    if gemma:
        tokenizer.normalizer = normalizers.Replace(" ", "▁")
        tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()])
        reserved = [*_SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256))]
        trainer = trainers.BpeTrainer(vocab_size=512, special_tokens=reserved, show_progress=False)
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        letters = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=_SIZE, special_tokens=_SPECIAL, initial_alphabet=letters, show_progress=False
        )
    tokenizer.train_from_iterator(TEXTS[:3], trainer)
    saved = json.loads(tokenizer.to_str())
    saved["added_tokens"] = saved["added_tokens"][: len(_SPECIAL)]
    roles = {"bos_token": _SPECIAL[0], "eos_token": _SPECIAL[1], "extra_special_tokens": _SPECIAL[2:]}
    (folder / "tokenizer.json").write_text(json.dumps(saved))
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": TEMPLATE} | roles
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
