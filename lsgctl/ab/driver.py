"""Sends requests with SGLang's load generator, which builds, streams and times each one.

A script for whichever interpreter has SGLang: it imports nothing of lsgctl. It reads one job a line from standard
input and answers with one event a line (see generator.py). SGLang's own command line will not do, since it needs a
tokenizer, keeps no request's identity or latency, and takes an aborted stream for a success.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

Json = dict[str, Any]

# Where SGLang has kept its request functions, the newest first.
_HOMES = ("sglang.benchmark.traffic_requests", "sglang.benchmark.serving", "sglang.bench_serving")
_INFO_SECONDS = 10


class Options(argparse.Namespace):
    """SGLang's benchmark options. Whichever a release adds are off."""

    def __getattr__(self, name: str) -> None:
        if name.startswith("__"):
            raise AttributeError(name)


class Tap:
    """Reads a response beside SGLang's generator, for what that does not keep."""

    current: ContextVar[Tap] = ContextVar("tap")
    last_token_time = 0.0

    def __init__(self) -> None:
        self.token_ids: list[int] = []
        self.counts: Json = {}
        self.finished = False
        self.error: str | None = None

    async def lines(self, content: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        async for line in content:
            Tap.last_token_time = time.perf_counter()
            if line.startswith(b"data: {"):
                chunk = json.loads(line[6:])
                self._read(chunk)
                if chunk.get("output_ids") and not chunk.get("text"):
                    # The generator times only chunks with text, and a server without a tokenizer sends none.
                    line = b"data: " + json.dumps({"text": " ", "meta_info": chunk["meta_info"]}).encode()
            yield line

    def _read(self, chunk: Json) -> None:
        self.counts.update(chunk.get("meta_info") or chunk.get("usage") or {})
        if ids := chunk.get("output_ids"):
            cumulative = len(ids) >= self.counts.get("completion_tokens", 0)
            self.token_ids = ids if cumulative else self.token_ids + ids
        ending = (chunk.get("choices") or [chunk.get("meta_info") or {}])[0].get("finish_reason")
        if "error" in chunk:
            self.error = _cause(json.dumps(chunk))
        elif ending == "abort" or (isinstance(ending, dict) and ending.get("type") == "abort"):
            self.error = "the server aborted the request"
        self.finished |= ending is not None


def _cause(error: str) -> str:
    """The message inside an error response, or the last line of a traceback."""
    with suppress(ValueError, KeyError, AttributeError):
        body = json.loads(error[error.index("{") :])
        inner = body.get("error", body)
        error = str(inner["message"] if isinstance(inner, dict) else inner)
    return (error.strip().splitlines() or ["the request failed"])[-1][:300]


class Driver:
    def __init__(self, emit: Callable[[Json], None]) -> None:
        self._emit = emit
        self._generator: Any = import_module(next(name for name in _HOMES if find_spec(name)))
        self._options = Options(top_p=1.0, top_logprobs_num=0, logprob_start_len=-1, return_logprob=False)
        self._options.return_routed_experts = False
        self._options_travel = "args" in self._generator.RequestFuncInput.__dataclass_fields__
        if not self._options_travel:
            self._generator.set_global_args(self._options)
        self._open_session = self._generator._create_bench_client_session
        self._generator._create_bench_client_session = self._tapped_session  # type: ignore[attr-defined]

    async def run(self, job: Json) -> None:
        self._options.temperature = job["temperature"]
        self._options.disable_ignore_eos = not job["ignore_eos"]
        # The generator reads its key from these; one meant for another service must not reach this server.
        os.environ.pop("API_KEY", None)
        os.environ["OPENAI_API_KEY"] = job["api_key"] or ""
        models = (await self._get(job, "/v1/models")).get("data") or [{}]
        job["model"] = models[0].get("id", "default")
        waiting = iter(enumerate(job["sessions"]))

        async def client() -> None:
            for number, session in waiting:
                await self._converse(job, number, session)

        started = time.time()
        job["origin"] = Tap.last_token_time = time.perf_counter()
        clients = asyncio.gather(*(client() for _ in range(job["concurrency"])))
        while not clients.done():
            patience = Tap.last_token_time + job["stall_seconds"] - time.perf_counter()
            if patience <= 0:
                clients.cancel()
                with suppress(asyncio.CancelledError):
                    await clients
                self._emit({"event": "stalled"})
                return
            await asyncio.wait([clients], timeout=patience)
        clients.result()
        seconds = time.perf_counter() - job["origin"]
        states = (await self._get(job, "/server_info")).get("internal_states") or [{}]
        accept_length = states[0].get("avg_spec_accept_length")
        self._emit({"event": "done", "started": started, "seconds": seconds, "server_accept_length": accept_length})

    async def _converse(self, job: Json, number: int, session: list[Json]) -> None:
        history: list[Json] = []
        for index, turn in enumerate(session):
            history += turn.get("messages", [])
            sample = await self._request(job, turn, history)
            self._emit({"event": "sample", "key": f"{number}.{index}", **sample})
            history += turn.get("reply", [{"role": "assistant", "content": sample["output"]}])

    async def _request(self, job: Json, turn: Json, history: list[Json]) -> Json:
        chat = "messages" in turn
        chat_body = {"temperature": job["temperature"], "stream_options": {"include_usage": True}}
        request = self._generator.RequestFuncInput(
            prompt=history if chat else turn["prompt"],
            api_url=job["url"] + ("/v1/chat/completions" if chat else "/generate"),
            prompt_len=0,
            output_len=turn["max_tokens"],
            model=job["model"],
            lora_name=None,
            image_data=None,
            extra_request_body=chat_body if chat else {},
            **({"args": self._options} if self._options_travel else {}),
        )
        tap = Tap()
        Tap.current.set(tap)
        generator = self._generator
        send = generator.async_request_openai_chat_completions if chat else generator.async_request_sglang_generate
        result = await send(request)
        error = tap.error or (None if result.success else _cause(result.error))
        return {
            "start": result.start_time - job["origin"],
            "ttft": result.ttft or result.latency,
            "latency": result.latency,
            "output_tokens": tap.counts.get("completion_tokens", result.output_len),
            "prompt_tokens": tap.counts.get("prompt_tokens", 0),
            "accept_length": tap.counts.get("spec_accept_length"),
            "output": " ".join(map(str, tap.token_ids)) or result.generated_text,
            "error": error or (None if tap.finished else "the response was cut short"),
        }

    @asynccontextmanager
    async def _tapped_session(self) -> AsyncIterator[SimpleNamespace]:
        @asynccontextmanager
        async def post(**request: Any) -> AsyncIterator[SimpleNamespace]:
            async with session.post(**request) as response:
                lines = Tap.current.get().lines(response.content)
                yield SimpleNamespace(status=response.status, reason=response.reason, text=response.text, content=lines)

        async with self._open_session() as session:
            yield SimpleNamespace(post=post)

    async def _get(self, job: Json, path: str) -> Json:
        """Empty when the server does not say; the requests themselves will show why."""

        async def fetch() -> Any:
            headers = self._generator.get_auth_headers()
            async with self._open_session() as session, session.get(job["url"] + path, headers=headers) as response:
                return await response.json()

        with suppress(import_module("aiohttp").ClientError, asyncio.TimeoutError, ValueError):
            answer = await asyncio.wait_for(fetch(), min(_INFO_SECONDS, job["stall_seconds"]))
            return answer if isinstance(answer, dict) else {}
        return {}


def main() -> None:
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as events:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # SGLang prints

        def emit(event: Json) -> None:
            print(json.dumps(event), file=events, flush=True)

        driver = Driver(emit)
        emit({"event": "ready"})
        for line in sys.stdin:
            asyncio.run(driver.run(json.loads(line)))


if __name__ == "__main__":
    main()
