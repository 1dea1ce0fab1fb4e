# What `lsgctl new`, lint and fit know about families of models, beyond what their configs say. From SGLang 0.5.23's
# parser/template_detection.py, configs/model_config.py and arg_groups/.
#
#   model_types   the values of `model_type` in config.json
#   reasoning     the values of --reasoning-parser that suit some model of the family. `new` takes the first
#   tools         the values of --tool-call-parser, likewise. `auto` has SGLang choose by the chat template
#   by_name       other parsers for checkpoints whose path matches a pattern; null for none. The first match counts
#   by_template   for a GGUF: the parsers if its chat template matches a pattern. They win over `by_name`, and for each
#                 kind of parser the first match counts. '' is for none
#   narrowed      for lint: the only parsers that suit checkpoints whose path matches a pattern. The first match counts
#   draft         the flags that draft with the checkpoint's own head, if there is a head
#   window_ratio  set if SGLang keeps sliding-window layers in a cache of their own: its default size, as a share of
#                 the tokens of the main cache
#   remote_code   the checkpoint loads only with --trust-remote-code
#   has_original  its repositories have a second copy of the weights in original/, which the server does not read
schema: 1
x-chain: &chain
  {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 1, speculative-num-draft-tokens: 4}
families:
  - name: Qwen3
    model_types: [qwen3, qwen3_moe, qwen3_vl, qwen3_vl_moe, qwen3_next]
    reasoning: [qwen3, qwen3-thinking, deepseek-r1]
    tools: [qwen, qwen25, hermes, qwen3_coder]
    by_name:
      '[-_]coder': {reasoning: null, tools: qwen3_coder}
      thinking: {reasoning: qwen3-thinking}
      instruct: {reasoning: null}
    by_template:
      '<function=': {tools: qwen3_coder}
      '<tool_call>': {tools: qwen}
      &without-thinking '(?s)\A(?!.*think).': {reasoning: ''}
      enable_thinking: {reasoning: qwen3}
      'assistant(\\n|\n)<think>': {reasoning: qwen3-thinking}
    narrowed:
      # The other reasoning parsers take a whole answer for thinking until they see its end.
      'qwen3-coder': {reasoning: [qwen3], tools: [qwen3_coder]}
      'qwen3-[^/]*instruct': {reasoning: [qwen3]}
      '(^|/)qwen3-(vl-|next-)?\d[^/]*$': {tools: [qwen, qwen25, hermes]}
    draft: *chain
  - name: Qwen3.5
    model_types: [qwen3_5, qwen3_5_text, qwen3_5_moe, qwen3_5_moe_text]
    reasoning: [qwen3, qwen3-thinking]
    tools: [qwen3_coder]
    draft: *chain
  - name: Qwen3.8
    model_types: [qwen4_exp]
    reasoning: [qwen3, qwen3-thinking, qwen4]
    tools: [qwen3_coder, qwen4]
    draft: *chain
  - name: DeepSeek-V3
    model_types: [deepseek_v3]
    # Kimi-K2, Mistral Large 3 and other models reuse this model type.
    reasoning: [deepseek-v3, deepseek-r1, kimi_k2, kimi, mistral]
    tools: [deepseekv3, deepseekv31, deepseekv32, kimi_k2, gigachat3, mistral]
    by_name:
      '(?<![a-z0-9])r1': {reasoning: deepseek-r1}
      'v3\.1': {tools: deepseekv31}
      kimi: {reasoning: kimi_k2, tools: kimi_k2}
      mistral-small-4: {reasoning: mistral, tools: mistral}
      mistral-large: {reasoning: null, tools: mistral}
      'gigachat3-': {reasoning: null, tools: gigachat3}
    by_template:
      *without-thinking : {reasoning: ''}
      tool_calls_section_begin: {reasoning: kimi_k2, tools: kimi_k2}
      DSML: {tools: deepseekv32}
      '```json': {tools: deepseekv3}
      '\bthinking is (not )?defined': {reasoning: deepseek-v3, tools: deepseekv31}
      'Assistant｜><think>': {reasoning: deepseek-r1}
    narrowed:
      'kimi-k2': {reasoning: [kimi_k2, deepseek-r1], tools: [kimi_k2]}
      'deepseek-v3\.1': {reasoning: [deepseek-v3], tools: [deepseekv31]}
      'deepseek-r1(?!t)': {reasoning: [deepseek-r1], tools: [deepseekv3]}
      'deepseek-v3(-0324|$)': {tools: [deepseekv3]}
    draft: *chain
  - name: DeepSeek-V3.2
    model_types: [deepseek_v32]
    reasoning: [deepseek-v3, deepseek-r1]
    tools: [deepseekv32, deepseekv31]
    by_name:
      '-exp': {tools: deepseekv31}
    narrowed:
      'deepseek-v3\.2-exp': {tools: [deepseekv31]}
      'deepseek-v3\.2': {tools: [deepseekv32]}
    draft: *chain
  - name: DeepSeek-V4
    model_types: [deepseek_v4, deepseek_ref]
    reasoning: [deepseek-v4]
    tools: [deepseekv4]
    draft: *chain
    window_ratio: 0.1
  - name: DeepSeek-V4.1
    model_types: [deepseek_v41, deepseek_v41_text]
    reasoning: [deepseek-v41, deepseek-v4]
    tools: [deepseekv41]
    draft: {speculative-algorithm: DSPARK}
    window_ratio: 0  # Sized by the running requests alone.
  - name: GLM-4.5
    model_types: [glm4_moe, glm4v_moe]
    reasoning: [glm45]
    tools: [glm, glm45, glm47]
    by_name:
      '4\.7': {tools: glm47}
    by_template:
      '\{\{[-\s]*.<tool_call>.\s*[+~]\s*tc\.name': {tools: glm47}  # Earlier models have a line break before the call.
      '<arg_key>': {tools: glm}
    narrowed:
      'glm-4\.7': {tools: [glm47]}
    draft: *chain
  - name: GLM-5
    model_types: [glm_moe_dsa, glm5_next, glm4_moe_lite]
    reasoning: [glm45]
    tools: [glm47]
    draft: *chain
  - name: Kimi-K2
    model_types: [kimi_k2, kimi_k25]
    reasoning: [kimi_k2, kimi]
    tools: [kimi_k2]
    by_name:
      instruct: {reasoning: null}
    remote_code: true
  - name: Kimi-K3
    model_types: [kimi_k3]
    reasoning: [kimi_k3]
    tools: [kimi_k3]
    remote_code: true
  - name: MiniMax-M2
    model_types: [minimax_m2]
    reasoning: [minimax, minimax-append-think]
    tools: [minimax-m2]
    remote_code: true
  - name: MiniMax-M3
    model_types: [minimax_m3, minimax_m3_vl]
    reasoning: [minimax-m3]
    tools: [minimax-m3]
  - name: gpt-oss
    model_types: [gpt_oss]
    reasoning: [gpt-oss]
    tools: [gpt-oss]
    has_original: true
    window_ratio: 0.8
  - name: Gemma 4
    model_types: [gemma4, gemma4_text]
    reasoning: [gemma4]
    tools: [gemma4]
    window_ratio: 0.8
  - name: Llama 4
    model_types: [llama4, llama4_text]
    tools: [pythonic, llama3]
    window_ratio: 0.8
  - name: Nemotron-3
    model_types: [nemotron_h]
    reasoning: [nemotron_3, deepseek-r1]
    tools: [qwen3_coder]
    by_name:
      # The older models of this type write <TOOLCALL>[...], which no parser reads.
      'nemotron-h-': {reasoning: null, tools: null}
      'nemotron-nano-\d+b-v2': {tools: null}
  - name: Mixtral
    model_types: [mixtral]
    tools: [mistral, hermes]
    by_name:
      hermes: {tools: hermes}
      '8x7b': {tools: null}  # Only 8x22B has learnt to call tools.
  - name: MiMo-V2
    model_types: [mimo_v2, mimo_v2_flash]
    reasoning: [mimo, qwen3]
    tools: [mimo]
    window_ratio: 0.8
  - name: Step-3.5
    model_types: [step3p5, step3p7]
    reasoning: [step3p5]
    tools: [step3p5, qwen3_coder]
    window_ratio: 0.8
  - name: Granite
    model_types: [granite, granitemoe, granitemoeshared, granitemoehybrid]
    # `auto` finds `granite`, the parser that lsgctl's plugin brings, and unlike that name, starts a server without it.
    tools: [auto, granite, qwen, qwen25, hermes, qwen3_coder, granite_toolcall_parser]
    by_name:
      'granite-3\.0': {tools: null}
      'granite-4\.[01](?!-tiny-preview)': {tools: qwen}
    by_template:
      '<tool_call>': {tools: qwen}
    narrowed:
      'granite-3\.[1-3]': {tools: [granite]}
  # Fine-tunes of these model types write in many formats, so only checkpoints of known names get parsers or are judged.
  - name: Llama 3
    model_types: [llama]
    by_name:
      'deepseek-r1-distill': {reasoning: deepseek-r1}
      'hermes-[34]': {tools: hermes}
      '(^|/)(meta-)?llama-3\.[1-3]-\d+b-instruct': {tools: llama3}
    narrowed:
      '(^|/)(meta-)?llama-3\.[1-3]-\d+b-instruct': {tools: [llama3, pythonic]}
      'deepseek-r1-distill': {reasoning: [deepseek-r1, qwen3-thinking, qwen3]}
  - name: Qwen2.5
    model_types: [qwen2, qwen2_5_vl]
    by_name:
      'deepseek-r1-distill': {reasoning: deepseek-r1}
      '(^|/)qwq-': {reasoning: deepseek-r1, tools: qwen}
      '(^|/)qwen2\.5-(?!vl|math)[^/]*instruct': {tools: qwen}
    narrowed:
      'deepseek-r1-distill|(^|/)qwq-': {reasoning: [deepseek-r1, qwen3-thinking, qwen3]}
      '(^|/)(qwen2\.5-[^/]*instruct|qwq-)': {tools: [qwen, qwen25, hermes]}
  - name: Mistral
    model_types: [mistral, mistral3, ministral3, mistral4, pixtral]
    by_name:
      '(^|/)(magistral|ministral-3-[^/]*reasoning|mistral-small-4)': {reasoning: mistral, tools: mistral}
      '(^|/)mistral-7b-(instruct-)?v0\.[12]': {tools: null}
      '(^|/)(mistral|ministral|devstral|pixtral)-': {tools: mistral}
    narrowed:
      '^mistralai/': {reasoning: [mistral], tools: [mistral]}
