"""What lint accepts, SGLang's own parser accepts, and reads as it was meant."""

import json
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest

from lsgctl.catalog import EngineRef, catalog_for, stored
from lsgctl.catalog.extract import extract
from lsgctl.catalog.extract.source import scan
from lsgctl.lint import lint
from lsgctl.recipe import load
from lsgctl.render import render
from tests.support import sglang_resolution
from tests.support.in_ci import only_in_ci

pytestmark = pytest.mark.slow
CATALOG = catalog_for(EngineRef("sglang", "0.5.23"))
AWKWARD = ["3.10", "off", "a b", "-x", "é", "1,2", "$HOME", "it's", "0x10", "a=b"]
WRONG = ["1.5", "abc", "1k", "true", "[]", "[1, 2]", '""', "{a: 1}", "-1", "1e3"]


def generate(flag, random):
    """YAML text, and the value meant by it."""
    if flag.type == "switch":
        return random.choice([("true", True), ("yes", True), ("On", True), ("false", False), ("no", False)])
    if flag.type.startswith("json"):
        value = [1, "a"] if flag.type == "json-list" else {"image": random.randint(1, 9)}
        return json.dumps(value), value
    values = []
    for _ in range(random.randint(1, 3) if flag.nargs in ("+", "*") else 1):
        number = {"int": random.randint(1, 64), "size": random.randint(1, 9999), "float": random.randint(1, 99) / 100}
        value = random.choice(flag.choices) if flag.choices else number.get(flag.type, random.choice(AWKWARD))
        values.append(int(value) if flag.type == "int" else value)
    if flag.nargs in ("+", "*"):
        return json.dumps(values), values
    return (json.dumps(str(values[0])) if random.random() < 0.3 or flag.nargs else str(values[0])), values[0]


@pytest.mark.parametrize("seed", only_in_ci(range(8), 0, 1, 2))
def test_generated_recipes(write, seed):
    parser = sglang_resolution.parser()
    random, accepted = Random(seed), 0
    actions = {option: action for action in parser._actions for option in action.option_strings}
    flags = [
        flag for name, flag in CATALOG.flags.items() if f"args.{name}" not in CATALOG.retired and name != "model-path"
    ]
    for _ in range(150):
        lines, meant = [], {}
        for flag in random.sample(flags, 3):
            text, meant[flag.name] = generate(flag, random)
            if random.random() < 0.1:
                text = random.choice(WRONG)
                del meant[flag.name]
            name = random.choice([flag.name, *flag.aliases])
            lines.append(f"  {random.choice([name, f'--{name}', name.replace('-', '_')])}: {text}")
        recipe = load(write("args:\n" + "\n".join(lines)))
        if any(problem.severity == "error" for problem in lint(recipe)):
            continue
        accepted += 1
        parsed = parser.parse_args(render(recipe).args)
        for name, value in meant.items():
            got = getattr(parsed, actions[f"--{name}"].dest)
            got = json.loads(got) if isinstance(got, str) and isinstance(value, dict) else got
            assert got == value or (value is False and got is None), (name, lines)
    assert accepted > 50


def test_the_bundled_catalog_is_what_extraction_gives_with_and_without_stand_ins(monkeypatch):
    monkeypatch.setattr("lsgctl.catalog.extract.scan", cache(scan))  # Both read the same source, which is slow.
    bundled = stored.read(stored.BUNDLED / "sglang-0.5.23.json")
    assert extract(sys.executable) == bundled
    assert extract(sys.executable, unpacked=str(Path(find_spec("sglang").origin).parents[1])) == bundled
