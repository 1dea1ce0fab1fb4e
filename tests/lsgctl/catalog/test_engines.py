from types import SimpleNamespace

import pytest

from lsgctl.catalog import EngineRef, catalog_for
from lsgctl.catalog.parsing import parse_default
from lsgctl.expressions.loading import read_source

# What is refused only with a GGUF has its tests beside the loader's.
WITH_ANY_MODEL = [each for each in read_source("refusals/hybrid") if "cannot run with" in each["say"]]
REFUSED = {each["say"].rpartition(" with ")[2]: each["bad"] for each in WITH_ANY_MODEL}
FLAGS = [each for name in ("hybrid", "hybrid@1.0.1") for each in catalog_for(EngineRef.parse(name)).flags.items()]


def other_values(flag):
    values = flag.choices or {"switch": [True], "int": [2], "size": [2]}.get(flag.type, ["something"])
    return [value for value in values if value != parse_default(flag)]


@pytest.mark.parametrize("refused", REFUSED)
def test_lint_reports_what_the_bundled_engine_refuses_only_while_it_has_the_experts(problems, refused):
    recipe = f"engine: {REFUSED[refused].get('engine', 'hybrid')}\nargs: {REFUSED[refused]['args']}"
    message = f"the bundled engine cannot run with {refused}"
    assert ("error", message) in [(each["severity"], each["message"]) for each in problems(recipe)]
    assert message not in [each["message"] for each in problems(recipe, "--set", "env.LK_MOE_HYBRID_ENABLED=0")]


@pytest.mark.slow
def test_the_bundled_engine_refuses_just_the_listed_flags(monkeypatch):
    from lsg_engine.adapter import server
    from lsg_engine.adapter.checkpoints import Unsupported

    defaults = {name.replace("-", "_"): parse_default(flag) for name, flag in FLAGS}
    messages = set()
    for name, flag in FLAGS:
        for value in other_values(flag):
            monkeypatch.setattr(server, "resolved", (given := defaults | {name.replace("-", "_"): value}).get)
            try:
                server.refuse_unsupported(SimpleNamespace(**given))
            except Unsupported as error:
                messages.add(str(error) if f"--{name} {value}" in REFUSED else str(error).removesuffix(f" {value}"))
    assert messages == {f"the bundled engine cannot run with {each}" for each in REFUSED}
