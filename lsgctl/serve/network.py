"""Ports and health checks."""

import contextlib
import http.client
import ipaddress
import random
import socket
import ssl
from urllib.parse import urlsplit

LOOPBACK = "127.0.0.1"
_UNASSIGNED_PORTS = range(11000, 16000)
_LOOPBACK_OF_WILDCARD = {"": LOOPBACK, "0.0.0.0": LOOPBACK, "::": "::1"}


def free_port() -> int:
    """A port that is free on loopback.

    It is chosen below the range that the kernel hands out. SGLang takes several ports from that range before it binds
    its own, and could take this very one.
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


def is_loopback(host: str) -> bool:
    """Whether only this host can reach the address."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def local_url(host: str, port: int, *, tls: bool = False) -> str:
    """Where a client on this host reaches a server bound to `host`."""
    host = _LOOPBACK_OF_WILDCARD.get(host.strip("[]"), host.strip("[]"))
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def answers(url: str, timeout: float) -> bool:
    """Whether a GET of the URL gives status 200. It never goes through a proxy."""
    parts = urlsplit(url)
    if parts.scheme == "https":
        # The certificate is not checked, since it names the public host and not loopback. The request holds no secret.
        context = ssl.create_default_context()
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection: http.client.HTTPConnection = http.client.HTTPSConnection(
            parts.netloc, timeout=timeout, context=context
        )
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=timeout)
    try:
        connection.request("GET", parts.path)
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
