"""Stands in for SGLang's process tree: a server and a worker. MOCK picks a way to misbehave."""

import json
import os
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MODE = os.environ.get("MOCK")
IS_SLOW = MODE == "slow" or (MODE == "likes-staged-fills" and os.environ.get("LK_POOL_NO_STAGE") != "0")
worker = subprocess.Popen(["sleep", "600"], start_new_session=True)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/slow":
            time.sleep(1)
        facts = {"argv": sys.argv[1:], "env": dict(os.environ), "pids": [os.getpid(), worker.pid]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(facts).encode())

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if MODE == "crashes":
            os._exit(1)
        self.send_response(200)
        self.end_headers()
        tokens = request["sampling_params"]["max_new_tokens"]
        for count in range(1, tokens + 1):
            time.sleep(0.05 if IS_SLOW else 0.002)
            meta = {"completion_tokens": count, "finish_reason": {"type": "length"} if count == tokens else None}
            self.wfile.write(f"data: {json.dumps({'text': 'a ' * count, 'meta_info': meta})}\n\n".encode())


def drain(*_):
    raise SystemExit


print("server_args:", sys.argv[1:], flush=True)
if MODE == "fails":
    print("noise\n" * 200, flush=True)
    raise ValueError("the real cause")
if MODE == "loses-its-port":
    print("ERROR: [Errno 98] error while attempting to bind on address: the real cause", flush=True)
    time.sleep(600)
if folder := os.environ.get("LSG_STATUS_DIR"):  # The bundled engine is expected to report.
    Path(folder).mkdir(parents=True)
    Path(folder, "rank-0.json").write_text(json.dumps({"rank": 0, "state": "ready", "layers": {"bf16": 1}}))
signal.signal(signal.SIGTERM, signal.SIG_IGN if MODE == "hangs" else drain)
with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler) as server:
    server.daemon_threads = False
    server.serve_forever(0.05)
