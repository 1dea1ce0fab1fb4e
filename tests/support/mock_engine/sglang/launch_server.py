"""Stands in for SGLang's process tree: a server and a worker. MOCK picks a way to misbehave, and pace.py a speed.

Once it runs, a GET of /deadlock stops the scheduler's answers, and /prefill does so while a process computes. /resume
ends both.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sglang import chat, pace

parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
for flag in ("--port", "--api-key", "--served-model-name"):
    parser.add_argument(flag)
FLAGS = parser.parse_known_args()[0]
MODE = os.environ.get("MOCK")
IS_SLOW = MODE == "slow" or (MODE == "likes-staged-fills" and os.environ.get("LK_POOL_NO_STAGE") != "0")
worker = subprocess.Popen(["sleep", "600"], start_new_session=True)
responsive = threading.Event()
responsive.set()
computing = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/v1/"):
            if self.has_the_key():
                chat.get(self, FLAGS.served_model_name or "mock", MODE)
            return
        if self.path == "/slow":
            time.sleep(1)
        elif self.path == "/endless":
            self.send_response(200)
            self.end_headers()
            time.sleep(600)
        elif self.path in ("/deadlock", "/prefill"):
            if self.path == "/prefill":
                computing.append(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            responsive.clear()
        elif self.path == "/resume":
            responsive.set()
            while computing:
                computing.pop().kill()
        elif self.path in ("/server_info", "/health"):
            responsive.wait()
        facts = {"argv": sys.argv[1:], "env": dict(os.environ), "pids": [os.getpid(), worker.pid]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(facts).encode())

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/flush_cache") or (pace.PACE and request.get("top_logprobs_num")):
            chat.send(self, 200, request and pace.ranked(request))
            return
        if request.get("return_logprob"):
            self.answer_the_probe()
            return
        if MODE == "crashes":
            os._exit(1)
        if not self.has_the_key():
            return
        if self.path == "/v1/chat/completions":
            chat.answer(self, request)
            return
        self.send_response(200)
        self.end_headers()
        if pace.PACE:
            pace.stream(request, self.wfile.write)
            return
        tokens = request["sampling_params"]["max_new_tokens"]
        for count in range(1, tokens + 1):
            time.sleep(0.05 if IS_SLOW else 0.002)
            meta = {"completion_tokens": count, "finish_reason": {"type": "length"} if count == tokens else None}
            self.wfile.write(f"data: {json.dumps({'text': 'a ' * count, 'meta_info': meta})}\n\n".encode())

    def log_request(self, code="-", size="-"):
        """In uvicorn's form, by which lsgctl knows its own requests."""
        print(f'INFO: 127.0.0.1:{self.client_address[1]} - "{self.requestline}" {code}\n', end="", flush=True)

    def has_the_key(self):
        if FLAGS.api_key and self.headers["Authorization"] != f"Bearer {FLAGS.api_key}":
            self.send_error(401)
            return False
        return True

    def answer_the_probe(self):
        self.send_response({"refuses-logprobs": 400, "cannot-generate": 500}.get(MODE, 200))
        self.end_headers()
        last = {"nan": None, "infinite": -float("inf")}.get(MODE, -2.5)
        facts = {"input_token_logprobs": [[None, 10], [-1.5, 11]], "output_token_logprobs": [[last, 12]]}
        self.wfile.write(json.dumps({"meta_info": facts}).encode())


def drain(*_):
    raise SystemExit


def watch_the_worker():
    """As SGLang does, it names the dead worker and kills itself."""
    code = worker.wait()
    print(f"Subprocess scheduler_0 (pid={worker.pid}) crashed with exit code {code}. Triggering SIGQUIT", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


threading.Thread(target=watch_the_worker, daemon=True).start()
print("server_args:", sys.argv[1:], flush=True)
if MODE == "compiles":  # As ninja does it, in a process group of its own.
    subprocess.Popen([os.environ["COMPILER"], "-c", "while :; do :; done", "-o", os.environ["OUTPUT"]], process_group=0)
if MODE in ("stalls", "compiles"):
    time.sleep(600)
if MODE == "fails" or (MODE == "fails-if-told" and Path("fail").exists()):
    print("noise\n" * 200, flush=True)
    raise ValueError("the real cause")
if MODE == "loses-its-port":
    print("ERROR: [Errno 98] error while attempting to bind on address: the real cause", flush=True)
    time.sleep(600)
pace.report()
signal.signal(signal.SIGTERM, signal.SIG_IGN if MODE == "hangs" else drain)
with ThreadingHTTPServer(("127.0.0.1", int(FLAGS.port)), Handler) as server:
    server.daemon_threads = False
    server.serve_forever(0.05)
