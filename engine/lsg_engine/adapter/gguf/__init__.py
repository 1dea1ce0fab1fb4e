"""Serves GGUF files: their config and tokenizer, and their tensors."""
