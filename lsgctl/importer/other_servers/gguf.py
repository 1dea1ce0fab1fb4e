"""The GGUF that a launch names, as a recipe's `model.path`."""

import os
import re
from urllib.parse import unquote, urlsplit

from lsg_gguf import quants_in

from lsgctl.checkpoint.facts import FaultyCheckpoint
from lsgctl.checkpoint.gguf import known_gguf, loads_as_gguf, require_served
from lsgctl.checkpoint.gguf_choices import choices_in_folder
from lsgctl.checkpoint.gguf_facts import gguf_repo, is_gguf
from lsgctl.checkpoint.gguf_names import quant_in
from lsgctl.checkpoint.revisions import hub_folder
from lsgctl.importer.other_servers.models import Model, gguf_at
from lsgctl.importer.other_servers.options import table_of
from lsgctl.importer.other_servers.translation import Translation

_HUB_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


def gguf_of(work: Translation, given: dict[str, str]) -> Model:
    """`given` has the launch's options that name a model, by their meaning. The path is empty if there is none."""
    if repository := given.get("repository"):
        path = _on_the_hub(work, repository, given.get("file"))
    elif url := given.get("url"):
        path = _at_url(work, url)
    elif "docker-model" in given:
        work.refuse("a model of Docker Hub cannot be downloaded here; give its file or OWNER/REPO:QUANT with --model")
        return Model("")
    elif not (path := given.get("model", "")) or not (path := _on_this_host(work, path)):
        return Model("")
    model = gguf_at(path, is_here=not work.has_other_paths, other_name=given.get("config", ""))
    if fault := is_gguf(path) and not work.has_other_paths and _fault(path, model):
        work.notes.append(f"the recipe will not start: {fault}")
    elif model.has_experts and not model.config and not loads_as_gguf(model.model_type):
        work.notes.append(
            "going by its name, the bundled engine does not load this family as GGUF; "
            "--model names its safetensors checkpoint"
        )
    return model


def _fault(path: str, model: Model) -> str | None:
    """What is wrong with a GGUF that is here. Stock SGLang serves a dense model, so any whole one will do."""
    try:
        if (checkpoint := known_gguf(path)) and model.has_experts:
            require_served(checkpoint)
    except FaultyCheckpoint as error:
        return "; ".join(filter(None, (error.message, error.hint)))
    return None


def _on_the_hub(work: Translation, repository: str, file: str | None) -> str:
    repo, _, quant = repository.partition(":")
    if file or quant not in ("", "latest"):
        return f"{repo}:{file or quant}"
    defaults = table_of("models")["default_quants"].items()
    quant = quant_in(repo) or next(each for pattern, each in defaults if re.search(pattern, repo, re.IGNORECASE))
    reason = "llama.cpp would most likely take this one"
    if not work.has_other_paths and len(held := _quants_in_the_cache(repo)) == 1:
        quant, reason = held.pop(), "the hub's cache has this one alone"
    work.reasons["args.model-path"] = f"the launch names no quant, and {reason}"
    return f"{repo}:{quant}"


def _quants_in_the_cache(repo: str) -> set[str]:
    return set(quants_in(os.path.basename(each.name) for each in choices_in_folder(str(hub_folder(repo)))).values())


def _at_url(work: Translation, url: str) -> str:
    """Only the URL's path is kept, since its other parts may hold a token."""
    try:
        parts = urlsplit(url)
    except ValueError:
        work.refuse("the model's URL is malformed; give the model's file with --model")
        return ""
    path = unquote(parts.path)
    if parts.hostname in table_of("models")["hub_hosts"] and (found := _HUB_FILE.fullmatch(path)):
        if found[2] != "main":
            work.set("args.revision", found[2])
        return f"{found[1]}:{found[3]}"
    file = f"./{os.path.basename(path)}"
    work.notes.append(f"the server downloads only from the hub, so download the model yourself, as {file}")
    return file


def _on_this_host(work: Translation, path: str) -> str:
    """KTransformers takes a folder of GGUF files, and a recipe takes the file."""
    if not work.has_other_paths and len(choices := choices_in_folder(path)) == 1:
        path = choices[0].name
    if not is_gguf(path):
        work.notes.append(
            f"model.path must name a file that ends in .gguf, so change {path}, or link such a name to it"
        )
    elif work.has_other_paths:
        work.notes.append(
            f"{path} is the path that the launch saw; if the file is elsewhere here, give it with --model"
        )
    return f"./{path}" if gguf_repo(path) else path  # A relative path may look like a file on the hub.
