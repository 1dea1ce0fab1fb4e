"""The rest of a step on a server without a GPU: SGLang's standard layers, computed on the expert engine's workers."""
