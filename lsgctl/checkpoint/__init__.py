"""A checkpoint's facts, read without its weights: from a folder, from the hub, or from what was read before.

`folder` and `known` never use the network, so lint may call them. Only `hub` does, and `gguf` on its behalf.
"""
