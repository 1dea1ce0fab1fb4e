# The source of the GLM-5.2 recipes from the cookbook.
schema: 1
source: guqiong96/Lsglang:docs/src/snippets/configs/zai-org/glm-5.2.jsx@a7fee3c, a mirror of the SGLang cookbook
extends: ../_cookbook.yaml
