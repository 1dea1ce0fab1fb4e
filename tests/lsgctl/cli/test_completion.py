"""Tab, pressed in a real bash that has loaded lsgctl's completion script."""

import os
import pty
import re
import select
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
V41 = "deepseek-v4.1-flash/3090-tp2"


@pytest.fixture
def press_tab(write):
    write("args: {page-size: 64}\nvariants: {big: {}, small: {}}", "mine.yaml")
    write("args: [", "broken.yaml")
    # Ctrl-T prints the line as it stands, and clears it.
    setup = """
        PS1='ready ' HISTFILE=
        eval "$(lsgctl --show-completion)"
        bind -x '"\\C-t": printf "<<%s>>\\n" "$READLINE_LINE"; READLINE_LINE='
    """
    ours, theirs = pty.openpty()
    bash = subprocess.Popen(
        ["bash", "--noprofile", "--rcfile", write(setup, "bashrc", whole=False), "-i"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        env=os.environ | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"},
    )

    def read_until(pattern):
        seen = ""
        while not (match := re.search(pattern, seen)):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096).decode()
        assert "rror" not in seen
        return match

    def complete(line):
        os.write(ours, f"lsgctl {line}\t\x14".encode())
        return read_until("(?s)<<lsgctl (.*)>>.*ready")[1].strip()

    try:
        read_until("ready")
        yield complete
    finally:
        bash.kill()
        bash.wait()
        os.close(ours)
        os.close(theirs)


def test_tab_completes_commands_recipes_variants_and_settings(press_tab):
    for typed, added in {
        "rend": "er",
        "render --har": "dware",
        "render deepseek-v4.1-flash/3": "090-tp2",
        "render mine": ".yaml",
        f"serve {V41}:nv": "me",
        "render mine.yaml:b": "ig",
        "render mine.yaml:big,": "small",
        "explain mine.yaml:big args.mem-fraction-s": "tatic",
        "render mine.yaml --unset args.p": "age-size",
        "render mine.yaml --set args.mem-fraction-s": "tatic=",
        "render mine.yaml --set args.port=1 --set args.kv-cache-dtype=fp8_e5": "m2",
        f"ab {V41} --try env.LK_POOL_NO": "_STAGE=",
        "render mine.yaml --engine lsglang@1.6": ".5",
        "render mine.yaml --model gran": "ite-3.1-1b",
        "render mine.yaml --hardware 4xgb": "300",
        "render broken.yaml --set args.p": "",
    }.items():
        assert press_tab(typed) == typed + added
