"""How long a request may be, how many run at once, and how their cache is kept."""

import json

from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.fit.sizing import sizing
from lsgctl.importer.other_servers.models import Model
from lsgctl.importer.other_servers.options import OFF, ON
from lsgctl.importer.other_servers.translation import Translation

_CONTEXT, _TOKENS, _REQUESTS = "args.context-length", "args.max-total-tokens", "args.max-running-requests"
_OVERRIDE = "args.json-model-override-args"
_ROPE = ("rope", "rope-factor", "rope-inverse-factor", "rope-original")
_SLOT_STEP = 256  # llama.cpp rounds a slot's share of the context up to a multiple of this.
_SMALLEST_CHUNK = 2048


def choose_context(work: Translation, model: Model) -> None:
    """Gives a request the context that one slot had, and all requests together the cache that all slots had."""
    longest = _stretch(work, model) or model.longest_context
    slots = work.count("slots", _REQUESTS)
    sharing = work.text("slots-share-context") or (OFF if slots and "shared-context" not in work.given else ON)
    requests = slots or work.table["slots"]
    parts = 1 if sharing == ON else requests
    total = work.count("context", _CONTEXT) or work.count("shared-context", _CONTEXT)
    sources = ["context", "shared-context", "slot-context"]
    if per_slot := work.count("slot-context", _CONTEXT):
        total = total or per_slot * requests
    why = ""
    if not total and "context" in work.given:
        total, why = longest, "the model's longest"
    elif not total:
        default = sizing()["new"]["context"]
        why = "the launch names no context; a longer one takes more memory"
        work.set(_CONTEXT if longest else _TOKENS, min(default, longest or default), why)
    if total:
        context = total if parts == 1 else -(-(total // parts) // _SLOT_STEP) * _SLOT_STEP or _SLOT_STEP
        context = min(context, per_slot or context)
        if parts > 1:
            sources, why = [*sources, "slots"], f"each of the {parts} slots had this share"
        if longest and context > longest:
            work.notes.append(f"the context is {longest}, not {context}, since the checkpoint allows no more")
            context, total, why = longest, longest * parts, "the model's longest"
        work.set(_CONTEXT, context, why, sources)
        if total > context:
            work.set(_TOKENS, total, "the cache, which all requests share")
    elif "context" in work.given:
        work.do_without("the model's longest context is the default", "context")
    if work.on_cpu and _CONTEXT in work.settings:
        work.set(_TOKENS, work.settings[_CONTEXT][0], "one whole context, or the cache would take most of the RAM")
    work.set(_REQUESTS, requests, "" if slots else f"as many as {work.table['name']} runs by default", ["slots"])
    work.do_without("requests always share one cache", "slots-share-context")
    _cache(work, model)


def _stretch(work: Translation, model: Model) -> int | None:
    """Carries YaRN over, and returns the longest context that it gives."""
    inverse = work.number("rope-inverse-factor", _OVERRIDE)
    factor = work.number("rope-factor", _OVERRIDE) or (1 / inverse if inverse and inverse > 1e-6 else 1)
    original = work.count("rope-original", _OVERRIDE) or model.longest_context
    if work.text("rope", _OVERRIDE) != "yarn" or factor <= 1 or not original or work.is_unset(_OVERRIDE):
        work.lose("only YaRN is carried over, with a factor above 1 and a known original context", *_ROPE)
        return None
    longest = int(factor * original)
    scaling = {"rope_type": "yarn", "factor": float(factor), "original_max_position_embeddings": original}
    override = {"rope_scaling": scaling, "max_position_embeddings": longest}
    nested = {"text_config": override} if model.is_among("nested_config") and not is_gguf(model.path) else override
    work.set(_OVERRIDE, json.dumps(nested, separators=(",", ":")), "YaRN")
    work.use(*_ROPE)
    return longest


def _cache(work: Translation, model: Model) -> None:
    key, sources = "args.kv-cache-dtype", ["key-type", "value-type"]
    rounded = [(work.text(each, key) or "f16") not in ("f16", "bf16", "f32") for each in sources]
    if all(rounded) and model.is_among("fp8_cache") and not work.on_cpu:
        work.set(key, "fp8_e4m3", "8 bits, the fewest that every card takes", sources)
    elif any(rounded):
        work.lose("the KV cache has 16 bits; `kv-cache-dtype: fp8_e4m3` halves it where lint accepts that", *sources)
    if work.text("prompt-cache") == OFF:
        work.set("args.disable-radix-cache", True, sources=["prompt-cache"])
    chunk = work.count("chunk", "args.chunked-prefill-size") or 0
    if chunk >= _SMALLEST_CHUNK and not chunk % _SLOT_STEP:
        work.set("args.chunked-prefill-size", chunk, sources=["chunk"])
    else:
        work.do_without("SGLang's own, larger chunks read a prompt faster", "chunk")
