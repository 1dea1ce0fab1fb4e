"""Validates, renders and launches YAML recipes for large MoE models on SGLang.

docs/structure.md is the map of this package, and docs/python-api.md lists what other programs may import.
"""
