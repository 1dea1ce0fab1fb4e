"""The requests that every arm gets: a seeded, built-in workload, or those of a file."""

import hashlib
import json
import math
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from random import Random
from typing import Any, NotRequired, TypedDict

from lsgctl.ab.code_text import CHARACTERS_A_TOKEN, passage
from lsgctl.errors import UsageError
from lsgctl.fit import shape_of
from lsgctl.fit.working_memory import count
from lsgctl.recipe import Recipe

Message = dict[str, Any]

DEFAULT_REQUESTS = 40
# By default each client sends at least this many requests: a few more than the six that a verdict needs.
DEFAULT_WAVES = 8
# Used where the model's vocabulary size is unknown. Ids below it are valid in any usual tokenizer.
SAFE_VOCABULARY = 10_000
_PRIMING_REQUESTS = 2
_PRIMING_TOKENS = 32
_PROBES, _PROBE_TOKENS = 6, (48, 16)
# With the default lengths, 96% of an agent's prompt tokens are cached, as in the AgentX replay that upstream measured.
AGENT_PREFIX_TOKENS = 6144
_AGENT_TURNS = 4


class Kind(StrEnum):
    """The built-in workloads."""

    random = "random"  # Token ids, which need no tokenizer.
    code = "code"  # Source code to continue. Drafts are accepted far more realistically than after random tokens.
    agent = "agent"  # Conversations of short turns, all behind one long prefix.


class Turn(TypedDict):
    """One request: a raw `prompt`, or chat `messages` that are added to the conversation.

    If the file recorded a `reply`, the conversation goes on from that instead of from the model's own answer.
    """

    max_tokens: int
    prompt: NotRequired[str | list[int]]
    messages: NotRequired[list[Message]]
    reply: NotRequired[list[Message]]


# A conversation, whose turns are sent one after another. A plain prompt is a session of one turn.
Session = list[Turn]


@dataclass(frozen=True)
class Traffic:
    """The requests of a run. `requests` counts a file's lines; None means enough for a verdict, or the whole file.

    `waves` gives each client that many requests instead. Without `has_tokenizer`, an agent sends token ids.
    """

    concurrencies: tuple[int, ...] = (1,)
    requests: int | None = None
    input_tokens: int = 256
    output_tokens: int = 64
    temperature: float = 0.0
    seed: int = 0
    vocabulary: int = SAFE_VOCABULARY
    file: Path | None = None
    recorded: tuple[Session, ...] = ()
    kind: Kind = Kind.random
    prefix_tokens: int = AGENT_PREFIX_TOKENS
    has_tokenizer: bool = True
    waves: int | None = None

    def sessions(self, concurrency: int) -> list[Session]:
        """The sessions that are measured. They are the same on every call, so that every arm gets the same."""
        usual = len(self.recorded) if self.file else max(DEFAULT_REQUESTS, DEFAULT_WAVES * concurrency)
        count = self.requests or usual
        count = min(count, self.waves * concurrency) if self.waves else count
        if self.file:
            return Random(self.seed).sample(self.recorded, min(count, len(self.recorded)))
        turns = min(_AGENT_TURNS, max(1, count // concurrency)) if self.kind == Kind.agent else 1
        return self._built_in(f"measured {concurrency}", count, self.output_tokens, turns)

    def priming(self, concurrency: int) -> list[Session]:
        """Requests that are sent first and not measured, so that one-time costs do not slow a measured request.

        They are like the measured requests but begin differently, so that they put no useful prefix in the cache.
        An agent's shared prefix does get there, as it is after the first turn of a real day.
        """
        count, tokens = max(_PRIMING_REQUESTS, concurrency), min(self.output_tokens, _PRIMING_TOKENS)
        if not self.file:
            return self._built_in(f"priming {concurrency}", count, tokens)
        first = self.recorded[0][0]
        texts = [f"{number}. Describe a river from its source to the sea." for number in range(count)]
        if "messages" in first:
            return [[Turn(messages=[{"role": "user", "content": text}], max_tokens=tokens)] for text in texts]
        if isinstance(first["prompt"], str):
            return [[Turn(prompt=text, max_tokens=tokens)] for text in texts]
        return [[Turn(prompt=first["prompt"][::-1][: self.input_tokens], max_tokens=tokens)]] * count

    def probes(self) -> list[Session]:
        """A few short prompts, whose greedy answers show whether two recipes compute the same."""
        random, (length, answer) = Random("probes"), _PROBE_TOKENS
        return [
            [Turn(prompt=self._piece(random, length, self.has_tokenizer), max_tokens=answer)] for _ in range(_PROBES)
        ]

    def total(self) -> int:
        """The number of requests that are measured, over all concurrencies."""
        return sum(map(self.count, self.concurrencies))

    def count(self, concurrency: int) -> int:
        """The number of requests that are measured. Each turn of a conversation is a request."""
        return sum(map(len, self.sessions(concurrency)))

    def longest_new_prompt(self) -> int:
        """About how many tokens a request adds at most to what the server has seen."""
        turns = [
            turn.get("prompt") or json.dumps(turn.get("messages")) for session in self.recorded for turn in session
        ]
        lengths = (len(each) // (CHARACTERS_A_TOKEN if isinstance(each, str) else 1) for each in turns)
        return max(lengths, default=self.input_tokens)

    def digest(self) -> str:
        """A hash of all that is sent."""
        sent = [self.temperature, {level: self.sessions(level) for level in self.concurrencies}]
        return hashlib.sha256(json.dumps(sent).encode()).hexdigest()

    def __str__(self) -> str:
        counts = " and ".join(dict.fromkeys(str(self.count(level)) for level in self.concurrencies))
        prompts = f"about {self.input_tokens} tokens of code" if self.is_text else f"{self.input_tokens} random tokens"
        lengths = f"of {prompts} in and {self.output_tokens} out"
        if self.kind == Kind.agent:
            lengths += f", as an agent's turns behind {'about ' * self.is_text}{self.prefix_tokens} shared tokens"
        sampling = f"temperature {self.temperature:g}" if self.temperature else "greedy"
        return f"{counts} requests {f'from {self.file.name}' if self.file else lengths}, {sampling}, seed {self.seed}"

    @property
    def is_text(self) -> bool:
        """Whether the built-in prompts are source code."""
        return self.kind != Kind.random and self.has_tokenizer

    def _built_in(self, purpose: str, count: int, output_tokens: int, turns: int = 1) -> list[Session]:
        """`count` requests in sessions of `turns`. Each turn repeats the prompt before it, and adds a piece."""
        random, sessions = Random(f"{self.seed} {purpose}"), list[Session]()
        shared = self.prefix_tokens if self.kind == Kind.agent else 0
        prefix = prompt = self._piece(Random(f"{self.seed} prefix"), shared, self.is_text)
        for number in range(count):
            if number % turns == 0:
                sessions.append([])
                prompt = prefix
            prompt = prompt + self._piece(random, self.input_tokens, self.is_text)
            sessions[-1].append(Turn(prompt=prompt, max_tokens=output_tokens))
        return sessions

    def _piece(self, random: Random, tokens: int, as_text: bool) -> Any:
        # Special tokens are at the two ends of a vocabulary, so the ids come from its middle.
        ids = range(self.vocabulary // 20, self.vocabulary * 3 // 4)
        return passage(random, tokens) if as_text else random.choices(ids, k=tokens)


def suited_to(traffic: Traffic, recipe: Recipe | None) -> Traffic:
    """The traffic with the recipe's vocabulary and tokenizer, and an agent's prefix cut to suit its context."""
    if recipe is None:
        return traffic
    shape, has_tokenizer = shape_of(recipe), not recipe.is_on("args.skip-tokenizer-init")
    if traffic.kind == Kind.code and not has_tokenizer:
        raise UsageError("--workload code sends text, and the recipe's server has no tokenizer")
    limits = [count(recipe, "args.context-length") or shape.whole("max_position_embeddings")]
    context = min(filter(None, [*limits, count(recipe, "args.max-total-tokens")]), default=math.inf)
    # A quarter is kept back, since a tokenizer may make more tokens of the text than expected.
    room = 0.75 * context - _AGENT_TURNS * traffic.input_tokens - traffic.output_tokens
    if traffic.kind == Kind.agent and room < 1:
        message = f"a context of {context} tokens has no room for an agent's {_AGENT_TURNS} turns"
        raise UsageError(message, hint="lower --input-tokens, or raise args.context-length")
    return replace(
        traffic,
        vocabulary=shape.whole("vocab_size") or SAFE_VOCABULARY,
        has_tokenizer=has_tokenizer,
        prefix_tokens=int(min(traffic.prefix_tokens, max(room, 0))),
    )
