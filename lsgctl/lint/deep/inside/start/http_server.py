"""Starts the HTTP server's side of a launch, up to where it would need the tokenizer's files or a socket."""

from contextlib import suppress
from typing import Any

from sglang.srt.entrypoints import http_server
from sglang.srt.managers.tokenizer_manager import TokenizerManager
from sglang.srt.runtime_context import publish

from . import surroundings
from .scheduler import stand_in_ports


class _Checked(BaseException):
    """A worker has passed its own checks."""


def check(arguments: Any) -> None:
    """Raises what the server raises, which it would do only after the weights have loaded."""
    surroundings.install()
    publish(arguments, role="tokenizer")
    ports = stand_in_ports()
    TokenizerManager.init_tokenizer_and_processor = _without_a_tokenizer
    for name in ("init_ipc_channels", "init_disaggregation", "init_metric_collector_watchdog"):
        setattr(TokenizerManager, name, surroundings.nothing)
    TokenizerManager.init_request_logging_and_dumping = surroundings.nothing
    TokenizerManager.tokenizer_ipc_name = None
    TokenizerManager(arguments, ports)
    if surroundings.resolved("tokenizer_worker_num") > 1:
        http_server.get_main_process_id = lambda: 0
        http_server.read_from_shared_memory = lambda name: (ports, arguments, {})
        http_server.get_tokenizer_worker_class = _stop
        with suppress(_Checked):
            http_server.init_multi_tokenizer().send(None)


def _without_a_tokenizer(manager: Any) -> None:
    manager.tokenizer = manager.processor = manager.mm_processor = None


def _stop(*_: Any) -> None:
    raise _Checked
