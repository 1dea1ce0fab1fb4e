"""Sends a workload to a server over HTTP, a fixed number of requests at a time, and times each request.

SGLang's own load generator will not do for an A/B test: it needs a tokenizer, does not say which timing belongs to
which request, and counts an aborted stream as a success.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import aiohttp

from lsgctl.ab.records import Answer, ArmFailure, Measurement, Sample
from lsgctl.ab.reply import Json, Reply, error_message
from lsgctl.ab.workload import Message, Session, Traffic, Turn
from lsgctl.files import parse_json
from lsgctl.serve.network import Caller

_INFO_SECONDS = 10
_READ_BUFFER_BYTES = 2**24  # An event may repeat the whole answer so far, and has to fit in the buffer.


@dataclass(frozen=True)
class Client:
    """The HTTP client for one server. Proxies are never used, since they would add their own delay."""

    url: str
    api_key: str | None
    stall_seconds: float  # The longest wait for any token, over all running requests.
    deadline: float = math.inf  # By time.monotonic.

    def measure(self, workload: Traffic, on_sample: Callable[[Sample, int], None]) -> tuple[Measurement, ...]:
        """Sends the workload at each of its concurrencies, after a few unmeasured requests.

        It raises ArmFailure if half the requests or more fail.
        """
        measurements = []
        for level in workload.concurrencies:
            self.send(workload, workload.priming(level), level)
            measurement = self.send(workload, workload.sessions(level), level, lambda each: on_sample(each, level))  # noqa: B023
            if len(measurement.answered) <= len(measurement.samples) // 2:
                cause, count = measurement.errors.most_common(1)[0]
                raise ArmFailure(f"{count} of {len(measurement.samples)} requests failed: {cause}")
            measurements.append(measurement)
        return tuple(measurements)

    def empty_cache(self) -> bool:
        """Has the server forget all prompts. Returns whether it did."""
        return self._post(f"/flush_cache?timeout={_INFO_SECONDS}", {}) is not None

    def ranked_answers(self, sessions: Sequence[Session], top: int) -> tuple[Answer, ...]:
        """Greedy answers with the `top` likeliest tokens at each place. Empty if the server does not give them."""
        answers = []
        for (turn,) in sessions:
            request = _generate_body(turn, {"temperature": 0, "ignore_eos": True})
            body = self._post("/generate", request | {"return_logprob": True, "top_logprobs_num": top})
            try:
                facts = parse_json(body or b"")["meta_info"]
                ranks = [{str(token): float(value) for value, token, *_ in at} for at in facts["output_top_logprobs"]]
                answers.append(Answer(tuple(str(each[1]) for each in facts["output_token_logprobs"]), tuple(ranks)))
            except (ValueError, LookupError, TypeError):
                return ()
        return tuple(answers)

    def _post(self, path: str, request: Json) -> bytes | None:
        """The body of the answer, or None if the request failed."""
        seconds = max(0.1, min(self.stall_seconds, self.deadline - time.monotonic()))
        answer = Caller(self.url).post(path, request, self.api_key, seconds)
        return answer.body if answer.status == 200 else None

    def send(
        self,
        workload: Traffic,
        sessions: Sequence[Session],
        concurrency: int,
        on_sample: Callable[[Sample], None] = lambda _: None,
    ) -> Measurement:
        """Sends the sessions. A failed request becomes a sample with an error; a stalled server raises ArmFailure."""

        async def measure() -> Measurement:
            async with aiohttp.ClientSession(
                headers={"Authorization": f"Bearer {self.api_key}"} if self.api_key else None,
                # A new connection for each request, since the server may have just closed an idle connection.
                connector=aiohttp.TCPConnector(limit=0, force_close=True),
                timeout=aiohttp.ClientTimeout(total=None),
                read_bufsize=_READ_BUFFER_BYTES,
            ) as http:
                return await _Sending(self, http, workload, on_sample).measure(sessions, concurrency)

        return asyncio.run(measure())


class _Sending:
    """One call of `Client.send`."""

    def __init__(
        self, client: Client, http: aiohttp.ClientSession, workload: Traffic, on_sample: Callable[[Sample], None]
    ) -> None:
        self._client, self._http, self._workload, self._on_sample = client, http, workload, on_sample
        self._samples: list[Sample] = []
        self._model = "default"
        self._began = 0.0
        self._stall = asyncio.timeout(None)

    async def measure(self, sessions: Sequence[Session], concurrency: int) -> Measurement:
        self._model = ((await self._info("/v1/models")).get("data") or [{}])[0].get("id", self._model)
        waiting = enumerate(sessions)  # The simulated users share this, and each takes the next session.
        started, self._began = time.time(), time.perf_counter()
        try:
            async with self._stall:
                self._postpone_stall()
                await asyncio.gather(*(self._act_as_a_user(waiting) for _ in range(concurrency)))
        except TimeoutError:
            if time.monotonic() >= self._client.deadline:
                raise ArmFailure("its time ran out before it had answered all requests") from None
            message = f"the server stalled: no token came for {self._client.stall_seconds:g} s"
            raise ArmFailure(message, hint="if it is only slow, raise --stall-timeout") from None
        seconds = time.perf_counter() - self._began
        state = ((await self._info("/server_info")).get("internal_states") or [{}])[0]
        return Measurement(concurrency, started, seconds, tuple(self._samples), state.get("avg_spec_accept_length"))

    def _postpone_stall(self) -> None:
        if not self._stall.expired():
            seconds = min(self._client.stall_seconds, self._client.deadline - time.monotonic())
            self._stall.reschedule(asyncio.get_running_loop().time() + seconds)

    async def _act_as_a_user(self, waiting: Iterator[tuple[int, Session]]) -> None:
        for number, session in waiting:
            history: list[Message] = []
            for index, turn in enumerate(session):
                history += turn.get("messages", [])
                sample = await self._request(f"{number}.{index}", turn, history)
                self._samples.append(sample)
                self._on_sample(sample)
                history += turn.get("reply", [{"role": "assistant", "content": sample.output}])

    async def _request(self, key: str, turn: Turn, history: list[Message]) -> Sample:
        path, body = self._path_and_body(turn, history)
        reply, sent = Reply(), time.perf_counter()
        try:
            async with self._http.post(self._client.url + path, json=body) as response:
                if response.status != 200:
                    reply.error = error_message(await response.text(errors="replace") or str(response.reason))
                async for line in response.content:
                    reply.add_line(line, time.perf_counter() - sent)
                    self._postpone_stall()
        except (aiohttp.ClientError, ValueError) as error:
            reply.error = reply.error or error_message(f"{type(error).__name__}: {error}")
        return Sample(
            key,
            start=sent - self._began,
            ttft=reply.first_token_time or reply.last_event_time,
            latency=reply.last_event_time,
            output_tokens=reply.counts.get("completion_tokens", turn["max_tokens"] if reply.finished else 0),
            prompt_tokens=reply.counts.get("prompt_tokens", 0),
            accept_length=reply.counts.get("spec_accept_length"),
            output=" ".join(map(str, reply.token_ids)) or reply.text,
            error=reply.error or (None if reply.finished else "the response was cut short"),
        )

    def _path_and_body(self, turn: Turn, history: list[Message]) -> tuple[str, Json]:
        # Answers to a built-in workload would end at random, so they are forced to the full length.
        sampling = {"temperature": self._workload.temperature, "ignore_eos": self._workload.file is None}
        if "messages" in turn:
            return "/v1/chat/completions", {
                "model": self._model,
                "messages": history,
                "max_completion_tokens": turn["max_tokens"],
                "stream": True,
                "stream_options": {"include_usage": True},
                **sampling,
            }
        return "/generate", _generate_body(turn, sampling) | {"stream": True}

    async def _info(self, path: str) -> Json:
        """What the server says at `path`. Empty if it does not answer: the requests will then show why."""
        with suppress(aiohttp.ClientError, TimeoutError, ValueError):
            timeout = aiohttp.ClientTimeout(total=min(_INFO_SECONDS, self._client.stall_seconds))
            async with self._http.get(self._client.url + path, timeout=timeout) as response:
                answer = await response.json()
                return answer if isinstance(answer, dict) else {}
        return {}


def _generate_body(turn: Turn, sampling: Json) -> Json:
    return {
        "text" if isinstance(turn["prompt"], str) else "input_ids": turn["prompt"],
        "sampling_params": {"max_new_tokens": turn["max_tokens"], **sampling},
    }
