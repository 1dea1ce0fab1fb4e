def register() -> None:
    """SGLang calls this in each of its processes."""
