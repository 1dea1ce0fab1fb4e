"""How fast the mock answers, and with what, if MOCK_PACE is set. That is JSON with these keys:

ms      the time of a token
starts  the standard deviation of one start's speed against the next one's
plants  what settings do, by `NAME=VALUE` or `--flag VALUE`: a factor for each token's time, or one factor `alone` and
        one `beside` other requests, or a factor for the `first` token, or `crashes`, `hangs`, `babbles` or `rounds`
live    the variables that it takes from changes.json, as the bundled engine does
"""

import json
import math
import os
import random
import sys
import time
from pathlib import Path

PACE = json.loads(os.environ.get("MOCK_PACE", "{}"))
SPEED_OF_START = math.exp(random.gauss(0, PACE.get("starts", 0)))
live = {"settings": PACE.get("live", [])} if os.environ.get("LSG_LIVE_SETTINGS") else None
changed = {}
running = []


def report():
    if folder := os.environ.get("LSG_STATUS_DIR"):  # The bundled engine is expected to report.
        Path(folder).mkdir(parents=True, exist_ok=True)
        facts = {"rank": 0, "state": "ready", "layers": {"bf16": 1}, "live": live}
        Path(folder, "rank-0.json").write_text(json.dumps(facts))


def planted():
    """What the present settings do."""
    if live and (path := Path(os.environ["LSG_STATUS_DIR"], "changes.json")).exists():
        request = json.loads(path.read_text())
        if request["serial"] != live.get("serial"):
            changed.clear()
            changed.update(request["settings"])
            live["serial"] = request["serial"]
            report()
    words = " ".join([*(f"{name}={value}" for name, value in {**os.environ, **changed}.items()), *sys.argv])
    return [effect for setting, effect in PACE.get("plants", {}).items() if f" {setting} " in f" {words} "]


def factor(effect, kind):
    if isinstance(effect, dict):
        return effect.get(kind, 1)
    return 1 if isinstance(effect, str) or kind == "first" else effect


def tokens_of(request):
    """The usual answer is 100, 101 and so on. Each token's runner-up is 1000 higher, and nearly as likely."""
    effects = planted()
    shift = 5000 if "babbles" in effects else 1000 if "rounds" in effects else 0
    return [100 + shift + place for place in range(request["sampling_params"]["max_new_tokens"])]


def ranked(request):
    tokens = tokens_of(request)
    ranks = [[[-1.0, token, None], [-1.1, token + 1000, None], [-9.0, 7, None]] for token in tokens]
    return {"meta_info": {"output_token_logprobs": [each[0] for each in ranks], "output_top_logprobs": ranks}}


def stream(request, write):
    """Only the first token and the last are events, so that the host's own load hardly shows in the times."""
    effects, tokens = planted(), tokens_of(request)
    if "crashes" in effects:
        os._exit(1)
    if "hangs" in effects:
        time.sleep(600)
    running.append(request)
    seconds = PACE.get("ms", 1) / 1000 * SPEED_OF_START
    for count in dict.fromkeys((1, len(tokens))):
        kind = "first" if count == 1 else "alone" if len(running) == 1 else "beside"
        time.sleep(seconds * (count - 1 or 4) * math.prod(factor(each, kind) for each in effects))
        meta = {"completion_tokens": count, "finish_reason": {"type": "length"} if count == len(tokens) else None}
        if count == len(tokens):
            running.pop()
        write(f"data: {json.dumps({'output_ids': tokens[:count], 'meta_info': meta})}\n\n".encode())
