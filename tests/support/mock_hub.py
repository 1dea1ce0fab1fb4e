"""A stand-in for the Hugging Face hub on loopback, with the few routes that reading a model's facts needs."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ROUTE = re.compile(r"/(?:api/models/)?([^/]+/[^/?]+)(?:/(resolve|revision|tree)/([^/?]+)(?:/([^?]+))?)?")


def commit_of(files):
    return hashlib.sha1(repr(files).encode()).hexdigest()


def _bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


@contextmanager
def mock_hub(models, gated=()):
    """`models` has each model's files, and under `ID@BRANCH` those of another branch. It may change meanwhile.

    Yields the hub's URL, and the list of the files that were sent whole.
    """
    sent = []

    class Handler(BaseHTTPRequestHandler):
        commit = ""

        def do_GET(self):
            model, route, revision, name = _ROUTE.match(self.path).groups()
            if model not in models:
                return self.answer(404, b"{}", {"X-Error-Code": "RepoNotFound"})
            own = {key.partition("@")[2] or "main": each for key, each in models.items() if key.split("@")[0] == model}
            files = (own | {commit_of(each): each for each in own.values()}).get(revision or "main")
            if files is None:
                return self.answer(404, b"{}", {"X-Error-Code": "RevisionNotFound"})
            self.commit = commit_of(files)
            if route == "tree":
                listed = [
                    {"type": "file", "path": each, "size": len(_bytes(files[each])), "oid": "0" * 40} for each in files
                ]
                return self.answer(200, json.dumps(listed).encode())
            if name is None:
                siblings = [{"rfilename": each, "size": len(_bytes(files[each]))} for each in files]
                info = {"id": model, "sha": self.commit, "siblings": siblings}
                return self.answer(200, json.dumps(info).encode())
            if model in gated:
                return self.answer(403, b"{}", {"X-Error-Code": "GatedRepo"})
            if (content := files.get(name)) is None:
                return self.answer(404, b"{}", {"X-Error-Code": "EntryNotFound"})
            content = _bytes(content)
            if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
                return self.answer(206, content[int(span[1]) : int(span[2]) + 1])
            sent.extend([name] if self.command == "GET" else [])
            return self.answer(200, content, {"ETag": hashlib.sha1(content).hexdigest()})

        do_HEAD = do_GET

        def answer(self, status, body, headers=()):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), "X-Repo-Commit": self.commit, **dict(headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()


@contextmanager
def hub_in_use(models, folder, monkeypatch, gated=()):
    """Points new processes at a `mock_hub`, with empty caches in `folder`. Yields the files that were sent whole."""
    with mock_hub(models, gated) as (url, sent):
        variables = {"HF_ENDPOINT": url, "HF_HOME": folder / "hf", "XDG_CACHE_HOME": folder / "cache"}
        for name, value in (variables | {"no_proxy": "127.0.0.1", "HF_HUB_ETAG_TIMEOUT": 10}).items():
            monkeypatch.setenv(name, str(value))
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield sent
