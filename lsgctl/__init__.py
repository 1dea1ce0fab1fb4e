"""Recipes for serving large MoE models with SGLang."""
