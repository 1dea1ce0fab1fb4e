"""A stand-in for the Hugging Face hub on loopback, with the few routes that reading a model's facts needs."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "a" * 40
_ROUTE = re.compile(r"/(?:api/models/)?([^/]+/[^/?]+)(?:/resolve/[^/]+/(.+))?")


@contextmanager
def mock_hub(models, gated=()):
    """`models` has each model's files. Yields the hub's URL, and the list of the files that were sent whole."""
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            model, name = _ROUTE.match(self.path).groups()
            if model not in models:
                return self.answer(404, b"{}", {"X-Error-Code": "RepoNotFound"})
            if name is None:
                info = {"id": model, "sha": COMMIT, "siblings": [{"rfilename": each} for each in models[model]]}
                return self.answer(200, json.dumps(info).encode())
            if model in gated:
                return self.answer(403, b"{}", {"X-Error-Code": "GatedRepo"})
            if (content := models[model].get(name)) is None:
                return self.answer(404, b"{}", {"X-Error-Code": "EntryNotFound"})
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
                return self.answer(206, content[int(span[1]) : int(span[2]) + 1])
            sent.extend([name] if self.command == "GET" else [])
            return self.answer(200, content, {"ETag": hashlib.sha1(content).hexdigest()})

        do_HEAD = do_GET

        def answer(self, status, body, headers=()):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **dict(headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()
