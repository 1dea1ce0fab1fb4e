# Which tensors of a GGUF file make each parameter of SGLang's model classes. names.py reads this file.
#
# A key is a parameter's name. Its ending .weight or .bias is left out, and carries over to the tensors.
# A value lists the ways in which a file may hold the parameter. The tensors of one way are joined, row after row.

model:
  model.embed_tokens: [token_embd]
  model.norm: [output_norm]
  lm_head: [output, token_embd]

# These tensors' names begin with blk.N. A key leaves out the layer's name, and `self_attn.`
layer:
  input_layernorm: [attn_norm]
  post_attention_layernorm: [post_attention_norm, ffn_norm]

  qkv_proj: [attn_q attn_k attn_v, attn_qkv]
  o_proj: [attn_output]
  q_norm: [attn_q_norm]
  k_norm: [attn_k_norm]

  mlp.gate: [ffn_gate_inp]
  mlp.gate.e_score_correction_bias: [exp_probs_b.bias]
  block_sparse_moe.gate: [ffn_gate_inp]
  mlp.gate_up_proj: [ffn_gate ffn_up]
  mlp.down_proj: [ffn_down]
  mlp.shared_experts.gate_up_proj: [ffn_gate_shexp ffn_up_shexp]
  mlp.shared_experts.down_proj: [ffn_down_shexp]

# A draft head's parameters outside its layer. Their tensors lie in the block of that layer.
draft_head:
  model.eh_proj: [nextn.eh_proj]
  model.enorm: [nextn.enorm]
  model.hnorm: [nextn.hnorm]
  model.shared_head.norm: [nextn.shared_head_norm]
  fc: [nextn.eh_proj]
  pre_fc_norm_embedding: [nextn.enorm]
  pre_fc_norm_hidden: [nextn.hnorm]
  model.norm: [nextn.shared_head_norm]

# SGLang gives a draft head the embedding and the LM head of its target.
spare: [nextn.embed_tokens.weight, nextn.shared_head_head.weight]

# By a file's architecture:
#   layer    adds to the table above.
#   spare    names tensors that a file may have although no parameter needs them.
#   changes  says how to undo what llama.cpp's converter did. The first pattern that matches a parameter's name counts.
#            `rows`, `columns` and `values` name functions of changes.py. `unless` names a tensor that needs no change.
families:
  qwen3moe: {}
  glm4moe: {}

  granitemoe:
    changes:
      "*.qkv_proj.*": {rows: rotary_halves}

  minimax-m2:
    layer:
      block_sparse_moe.e_score_correction_bias: [exp_probs_b.bias]

  gpt-oss:
    layer:
      mlp.router: [ffn_gate_inp]
      sinks: [attn_sinks.weight]
    changes:
      "*.sinks": {rows: own_heads}

  deepseek2:
    layer:
      fused_qkv_a_proj_with_mqa: [attn_q_a attn_kv_a_mqa]
      q_proj: [attn_q]
      kv_a_proj_with_mqa: [attn_kv_a_mqa]
      q_a_layernorm: [attn_q_a_norm]
      kv_a_layernorm: [attn_kv_a_norm]
      q_b_proj: [attn_q_b]
      kv_b_proj: [attn_kv_b, attn_k_b attn_v_b]
    spare: [attn_k_b.weight, attn_v_b.weight]  # ik_llama.cpp writes the halves beside the whole, in another shape.
    changes:
      "*.kv_b_proj.weight": {values: latent_heads}

  gemma4:
    layer:
      # In layers with full attention, the keys' projection gives the values too.
      qkv_proj: [attn_q attn_k attn_v, attn_qkv, attn_q attn_k attn_k]
      pre_feedforward_layernorm: [ffn_norm]
      pre_feedforward_layernorm_2: [pre_ffw_norm_2]
      post_feedforward_layernorm: [post_ffw_norm]
      post_feedforward_layernorm_1: [post_ffw_norm_1]
      post_feedforward_layernorm_2: [post_ffw_norm_2]
      router.proj: [ffn_gate_inp]
      router.scale: [ffn_gate_inp.scale]
      moe.per_expert_scale: [ffn_down_exps.scale]
      layer_scalar: [layer_output_scale.weight]
    spare: [rope_freqs.weight]  # The config says the same.

  qwen3next:
    layer: &linear_attention
      linear_attn.in_proj_qkvz: [attn_qkv attn_gate, attn_qkv_gate, ssm_in]
      linear_attn.in_proj_ba: [ssm_beta ssm_alpha, ssm_beta_alpha, ssm_ba]
      linear_attn.conv1d: [ssm_conv1d]
      linear_attn.A_log: [ssm_a]
      linear_attn.dt_bias: [ssm_dt.bias]
      linear_attn.norm: [ssm_norm]
      linear_attn.out_proj: [ssm_out]
      mlp.shared_expert.gate_up_proj: [ffn_gate_shexp ffn_up_shexp]
      mlp.shared_expert.down_proj: [ffn_down_shexp]
      mlp.shared_expert_gate: [ffn_gate_inp_shexp]
    changes:
      "*.in_proj_qkvz.weight": {rows: by_key_head, unless: ssm_in.weight}
      "*.A_log": {values: log_of_negative}
      "*.linear_attn.norm.weight": {}
      "*norm*": {values: less_one}

  qwen35moe:
    layer: *linear_attention
    changes:
      "*.in_proj_qkvz.weight": {rows: keys_then_value_heads}
      "*.conv1d.weight": {rows: keys_then_value_heads}
      "*.in_proj_ba.weight": {rows: one_for_each_value_head}
      "*.dt_bias": {rows: one_for_each_value_head}
      "*.A_log": {rows: one_for_each_value_head, values: log_of_negative}
      "*.out_proj.weight": {columns: value_heads}
      "*.linear_attn.norm.weight": {}
      "*norm*": {values: less_one}
