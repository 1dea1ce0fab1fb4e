"""The failures that a user can mend."""


class GgufError(Exception):
    """A GGUF model cannot be used. `hint` says what to do."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(f"{message}; {hint}" if hint else message)
        self.message, self.hint = message, hint


class Unreachable(GgufError):
    """The model may be sound, but it is not on this host, or the hub does not give it."""


class Unsupported(GgufError):
    """The file is sound, but the engine does not serve its architecture, its types or its tokenizer."""


def damaged(name: object, cause: str) -> GgufError:
    return GgufError(f"{name} is damaged: {cause}", "download or convert the file again")


def quoted(text: object) -> str:
    """Text from a file, made short and safe to print."""
    return repr(str(text)[:80])
