"""The dry start: SGLang's own scheduler starts and takes two steps, on a card that is not there and with no weights."""
