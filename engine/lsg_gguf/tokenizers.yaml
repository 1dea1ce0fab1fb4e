# What a GGUF leaves out of its tokenizer, by the name in `tokenizer.ggml.pre`. The facts are from each model's own
# tokenizer.json, or tokenization_kimi.py.
#
#   split        patterns that cut the text into words, one after the other
#   nfc          the text is first normalised to NFC
#   whole_words  a word that is in the vocabulary is one token, whatever the merges would make of it
byte_level:
  gpt-2: &gpt-2
    split:
      - &gpt-2-words |-
        's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
  # Granite 3. llama.cpp splits digits first for this name, and Granite's own tokenizer does not.
  refact: *gpt-2
  starcoder: &starcoder
    split: ['\p{N}', *gpt-2-words]
  smollm: *starcoder
  qwen2: &qwen2
    nfc: true
    split:
      - |-
        (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
  deepseek-r1-qwen: *qwen2
  qwen35:
    nfc: true
    split:
      - |-
        (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
  glm4: &glm4
    whole_words: true
    split:
      - |-
        (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
  chatglm-bpe: *glm4
  llama-bpe: *glm4
  deepseek-v3: &deepseek-v3
    split:
      - '\p{N}{1,3}'
      - "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"
      - |-
        [!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
  joyai-llm: *deepseek-v3  # The converter's name for DeepSeek's later tokenizer
  kimi-k2:
    whole_words: true
    split:
      - |-
        [\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
  gpt-4o:
    whole_words: true
    split: &o200k
      - |-
        [^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+
  minimax-m2:
    nfc: true
    split: *o200k

# Gemma merges characters across the whole text, and falls back on bytes. These are parts of tokenizer.json.
gemma4:
  normalizer: {type: Replace, pattern: {String: " "}, content: ▁}
  pre_tokenizer: null
  decoder:
    type: Sequence
    decoders: [{type: Replace, pattern: {String: ▁}, content: " "}, {type: ByteFallback}, {type: Fuse}]

# What some published files get wrong, by `tokenizer.ggml.model`.
#   control  control tokens that a file may mark as ordinary, as Unsloth's do
#   bos      the model needs its first token, though early files say not to add it
mended:
  gemma4: {control: [<eos>], bos: true}

# Control tokens that must stay in an answer's text, where the parsers of thinking and of tool calls look for them.
# They are not special in the original tokenizers, but the converter marks them so.
visible: '</?think>|<｜tool▁.*｜>|<\|tool_calls_section_\w+\|>|<\|tool_call_\w+\|>|<\|(fim_\w+|repo_name|file_sep)\|>'

# Control tokens that end a turn, from the models' generation_config.json. A file names three at the most.
ends: [<|endoftext|>, <|end_of_text|>, <|im_end|>, <|user|>, <|observation|>, <|return|>, <|call|>, '[EOS]', '[e~[',
       <｜end▁of▁sentence｜>, <eos>, <turn|>, <|tool_response>]
