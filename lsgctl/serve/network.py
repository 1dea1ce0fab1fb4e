"""Ports and health checks."""

import contextlib
import http.client
import json
import random
import socket
import ssl
from collections import deque
from typing import NamedTuple
from urllib.parse import urlsplit

LOOPBACK = "127.0.0.1"
_REQUEST_ID = "lsgctl-watch"  # The router logs it with each request.
_LONGEST_ANSWER = 2**24
_UNASSIGNED_PORTS = range(11000, 16000)


def free_port() -> int:
    """A port that is free on loopback.

    It is chosen below the range that the kernel hands out. SGLang takes several ports from that range before it binds
    its own, so a port from that range might be gone by then.
    """
    for port in random.SystemRandom().sample(_UNASSIGNED_PORTS, 200):
        with contextlib.suppress(OSError):
            try_to_listen(LOOPBACK, port)
            return port
    raise OSError(f"no free port from {_UNASSIGNED_PORTS[0]} to {_UNASSIGNED_PORTS[-1]}")


def try_to_listen(host: str, port: int) -> None:
    """Binds the port and frees it again. Raises the OSError that the server would meet."""
    host = host.strip("[]")
    socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()


def answers(url: str, timeout: float) -> bool:
    """Whether a GET of the URL gives status 200."""
    return Caller(url).get(urlsplit(url).path, timeout).status == 200


class Answer(NamedTuple):
    """What a server answered. `status` is None if it did not."""

    status: int | None = None
    body: bytes = b""


class Caller:
    """Sends lsgctl's own requests, such as health checks, to one server. They never go through a proxy."""

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._socket: socket.socket | None = None
        self._access_lines: deque[str] = deque(maxlen=8)

    def get(self, path: str, timeout: float, api_key: str | None = None) -> Answer:
        """Sends a GET, and waits for the answer."""
        return self._send("GET", path, None, timeout, api_key)

    def post(self, path: str, request: object, api_key: str | None, timeout: float | None = None) -> Answer:
        """Sends a request as JSON. Without a `timeout`, it waits for as long as the server lives."""
        return self._send("POST", path, json.dumps(request), timeout, api_key)

    def _send(self, method: str, path: str, body: str | None, timeout: float | None, api_key: str | None) -> Answer:
        connection = self._connection(timeout)
        try:
            connection.connect()
            self._socket = connection.sock
            self._access_lines.append(f':{connection.sock.getsockname()[1]} - "{method} {path} ')
            key = {"Authorization": f"Bearer {api_key}".encode()} if api_key else {}
            kind = {"Content-Type": "application/json"} if body else {}
            connection.request(method, path, body, {"X-Request-Id": _REQUEST_ID, **key, **kind})
            response = connection.getresponse()
            return Answer(response.status, response.read(_LONGEST_ANSWER))
        except (OSError, ValueError, http.client.HTTPException):
            return Answer()
        finally:
            connection.close()

    def hang_up(self) -> None:
        """Ends the request that another thread is waiting on, if there is one."""
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def is_in_access_line(self, line: str) -> bool:
        """Whether this line of the server's log only records one of lsgctl's own requests."""
        return f'request_id="{_REQUEST_ID}"' in line or any(text in line for text in self._access_lines.copy())

    def _connection(self, timeout: float | None) -> http.client.HTTPConnection:
        if self._url.scheme != "https":
            return http.client.HTTPConnection(self._url.netloc, timeout=timeout)
        # The certificate is not checked, since it names the public host and the server is on this one.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return http.client.HTTPSConnection(self._url.netloc, timeout=timeout, context=context)
