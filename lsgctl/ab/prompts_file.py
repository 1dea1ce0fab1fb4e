"""Reads a workload from a JSON Lines file."""

import json
from pathlib import Path
from typing import cast

from lsgctl.ab.workload import Message, Session, Turn
from lsgctl.errors import LsgctlError
from lsgctl.files import decode, parse_json, read_bytes
from lsgctl.paths import relative_path
from lsgctl.problem import Location

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}
_SHAPES = 'a line is {"prompt": TEXT}, {"input_ids": [...]}, {"turns": [TEXT, ...]} or {"messages": [...]}'


def read_sessions(path: Path, max_tokens: int) -> tuple[Session, ...]:
    """Reads a JSON Lines file of prompts or conversations. `max_tokens` is for lines that state no limit."""
    name = relative_path(path)
    try:
        text = decode(read_bytes(path), name)
    except OSError as error:
        raise LsgctlError(f"cannot read the workload {name}: {error.strerror}") from None
    sessions = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip():
                sessions.append(_session(parse_json(line), max_tokens))
        except json.JSONDecodeError as error:
            raise LsgctlError(f"this is not JSON: {error.msg}", Location(name, number, error.colno), _SHAPES) from None
        except ValueError as error:
            raise LsgctlError(str(error), Location(name, number), _SHAPES) from None
    if not sessions:
        raise LsgctlError("the workload has no requests", Location(name), _SHAPES)
    return tuple(sessions)


def _session(line: object, default_tokens: int) -> Session:
    record = {"prompt": line} if isinstance(line, str) else {"messages": line} if isinstance(line, list) else line
    if not isinstance(record, dict):
        raise ValueError("the line is not a request")
    tokens = record.get("max_tokens", record.get("max_completion_tokens", default_tokens))
    if type(tokens) is not int or tokens < 1:
        raise ValueError("max_tokens must be a whole number above zero")
    match record:
        case {"messages": list(messages)} | {"conversations": list(messages)}:
            return _conversation([_message(each) for each in messages], tokens)
        case {"turns": [_, *_] as turns} if all(isinstance(turn, str) and turn for turn in turns):
            return [Turn(messages=[{"role": "user", "content": turn}], max_tokens=tokens) for turn in turns]
        case {"input_ids": [_, *_] as ids} if all(type(token) is int and token >= 0 for token in ids):
            return [Turn(prompt=list(ids), max_tokens=tokens)]
        case {"prompt": str(prompt)} | {"text": str(prompt)} if prompt:
            return [Turn(prompt=prompt, max_tokens=tokens)]
    raise ValueError("the line has no usable prompt, input_ids, turns or messages")


def _message(written: object) -> Message:
    match written:
        case {"role": str(), "content": str() | list()} | {"role": "assistant", "tool_calls": list()}:
            return dict(cast(Message, written))
        case {"from": str(speaker), "value": str(content)}:
            return {"role": _SHAREGPT_ROLES.get(speaker, speaker), "content": content}
    raise ValueError("a message needs a role and a content")


def _conversation(messages: list[Message], max_tokens: int) -> Session:
    """Splits a recorded conversation into turns: one request at each place where the assistant speaks next."""
    turns: Session = []
    pending: list[Message] = []
    for message in messages:
        asked = any(each["role"] not in ("system", "developer", "assistant") for each in pending)
        if message["role"] == "assistant" and asked:
            turns.append(Turn(messages=pending, reply=[message], max_tokens=max_tokens))
            pending = []
        else:
            pending.append(message)
    if pending and pending[-1]["role"] != "assistant":
        turns.append(Turn(messages=pending, max_tokens=max_tokens))
    if not turns:
        raise ValueError("the conversation has no message for the model to answer")
    return turns
