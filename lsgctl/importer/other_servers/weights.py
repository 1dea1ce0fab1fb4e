"""Which checkpoint the recipe serves, and in which format the engine keeps its experts."""

import os
import re
from pathlib import Path

from lsgctl.checkpoint.gguf_choices import choices_in_folder
from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.checkpoint.gguf_names import bits_in
from lsgctl.checkpoint.known import is_hub_id
from lsgctl.importer.other_servers.gguf import gguf_of
from lsgctl.importer.other_servers.models import Model, model_at, named
from lsgctl.importer.other_servers.options import table_of
from lsgctl.importer.other_servers.programs import KT_RUN, SGLANG_KT
from lsgctl.importer.other_servers.translation import Translation

_PATH, _QUANTIZE = "args.model-path", "env.LSG_QUANTIZE"
_SOURCES = ("repository", "file", "url", "docker-model", "config", "folder", "model")


def choose_model(work: Translation, wanted: str | None) -> tuple[Model, int | None]:
    """The model, and about how many bits its experts had in the launch. `wanted` is --model."""
    given = {each: text for each in _SOURCES if (text := work.text(each, _PATH))}
    work.use(*_SOURCES)
    if work.program in (SGLANG_KT, KT_RUN):
        path = wanted or given.get("folder") or given.get("model", "")
        is_name = work.program == KT_RUN and not wanted and path and "/" not in path and not os.path.isdir(path)
        model = named(path) if is_name else model_at(path)
        if model is None:
            work.refuse(f"only `kt` knows where the model {path} is; give its folder or hub id with --model")
        method = re.fullmatch(r"AMXINT([48])|MOE_INT([48])", (work.text("method") or "").upper())
        experts = work.given["expert-weights"].value if "expert-weights" in work.given else ""
        work.do_without("the engine reads the experts from the checkpoint itself", "expert-weights")
        in_gguf = bits_in(str(experts)) if work.text("method") == "LLAMAFILE" else None
        return model or Model(path), int(method[1] or method[2]) if method else in_gguf
    config = given.get("config", "")
    has_weights = ("/" in config and is_hub_id(config)) or (config and any(Path(config).glob("*.safetensors")))
    bits = bits_in(" ".join(given.get(each, "") for each in _SOURCES if each != "config"))
    # KTransformers takes a folder of GGUF files, whose file's name is not known if that folder is not here.
    if wanted or (has_weights and not choices_in_folder(given.get("model", os.devnull))):
        if "model" in given and not wanted:
            work.notes.append(f"the recipe serves {config} itself; --model names the GGUF's file instead")
        return model_at(wanted or config), bits
    return gguf_of(work, given), None


def choose_expert_format(work: Translation, model: Model, bits: int | None) -> None:
    """Keeps a checkpoint's 16-bit experts about as small as the launch had them, so that they fit the same RAM."""
    if is_gguf(model.path):
        work.do_without("the experts keep the GGUF's types", "method")
        return
    formats = (name for most, name in table_of("models")["expert_formats"].items() if bits and bits <= int(most))
    form = next(formats, None)
    # FP8 has blocks of 128 channels, and a card's share of an expert is often no multiple of that.
    splits_blocks = form == "fp8" and work.settings.get("args.tp-size", ["1"]) != ["1"]
    if form and model.has_experts and model.expert_bits == 16 and not splits_blocks:
        work.set(_QUANTIZE, form, f"the launch's experts had about {bits} bits too", ["method"])
    if _QUANTIZE in work.settings:
        work.waivers["outside-evidence"] = "LSG_QUANTIZE is here because the imported launch had quantised experts."
        work.notes.append(
            f"LSG_QUANTIZE={form} rounds the 16-bit experts as they load, so that they take little RAM, as before. "
            "It rounds in its own way, so answers differ; --unset LSG_QUANTIZE keeps all 16 bits"
        )
    elif form and model.expert_bits is None:
        work.lose(f"the experts keep the checkpoint's format; if that has 16 bits, set LSG_QUANTIZE={form}", "method")
    else:
        work.do_without("the experts keep the checkpoint's format", "method")
