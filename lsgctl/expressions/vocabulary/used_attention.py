"""The attention backends and the page size that SGLang settles on, after its own defaults and overrides."""

from lsgctl.catalog.releases import host_of, in_range
from lsgctl.checkpoint.architectures import architecture_table
from lsgctl.expressions.facts import Facts
from lsgctl.expressions.names import fact
from lsgctl.expressions.unknown import Unknown

_FLAGS = ("args.attention-backend", "args.prefill-attention-backend", "args.decode-attention-backend")
_RENAMED = {"compressed": "dsv4", "tokenspeed_mla": "cutedsl_mla", "nsa": "dsa"}


def _named(facts: Facts, flag: str) -> str:
    name = str(facts[flag] or "")
    return _RENAMED.get(name, name)


def _kind_of_gpu(facts: Facts) -> str:
    """The key of the GPUs in `default_backends`."""
    if facts["vendor"] == "amd":
        return "amd"
    if len(facts["families"]) > 1:
        raise Unknown
    return str(min(facts["families"]))


@fact()
def model_backend(facts: Facts) -> str | None:
    """The attention backend that SGLang sets for the sake of this model, or "" if it sets none."""
    table, architecture = architecture_table(), facts["architecture"]
    if architecture in table["forced"]:
        return str(table["forced"][architecture]["backend"])
    entry = next((each for each in table["default_backends"] if architecture in each["architectures"]), None)
    if facts["attention_backend"] or not entry:
        return ""
    own = "dsa" if facts["sparse_attention"] else entry.get(_kind_of_gpu(facts), entry.get("other", ""))
    # If the recipe names the backend for only prefill or only decode, models differ in what they set for the other.
    return None if own == "unknown" or (own and facts["backends"]) else str(own)


def _general_default(facts: Facts) -> str:
    kind, is_mla = _kind_of_gpu(facts), facts["uses_mla"]
    if facts["deterministic"]:
        return "fa3" if kind not in ("10", "12") else "triton" if "absorbed_mla" in facts["traits"] else "flashinfer"
    if is_mla:
        if kind == "amd":
            raise Unknown
        return {"9": "fa3", "10": "flashinfer"}.get(kind, "triton")
    top_k = facts["speculative_eagle_topk"]
    is_chain = top_k is None or (top_k == 1 and facts["page_size"] in (None, 1))
    if kind == "9" and is_chain:
        return "fa3"
    if kind == "10" and is_chain and (top_k or facts["spec"] in ("", "DFLASH")):
        return "trtllm_mha"
    return "aiter" if kind == "amd" else "flashinfer"


@fact(*_FLAGS)
def used_backend(facts: Facts) -> str | None:
    """What --attention-backend comes to, whether the recipe sets it or not."""
    if facts["dllm_algorithm"]:
        return None
    prefill, decode = _named(facts, "prefill_attention_backend"), _named(facts, "decode_attention_backend")
    if prefill and prefill == decode:
        name = prefill
    else:
        stated = _named(facts, "attention_backend")
        is_plain = stated and not facts.shape.config  # Nothing is known of the model, so the flag is taken as it is.
        name = stated if is_plain else facts["model_backend"] or stated or _general_default(facts)
    return "triton" if name == "fa3" and facts["kv_cache_dtype"] == "fp8_e5m2" else name


@fact(*_FLAGS)
def used_decode_backend(facts: Facts) -> str:
    """The attention backend that decodes."""
    if facts["kv_cache_dtype"] == "nvfp4":
        return "trtllm_mha"
    return _named(facts, "decode_attention_backend") or str(facts["used_backend"])


@fact(*_FLAGS)
def used_prefill_backend(facts: Facts) -> str | None:
    """The attention backend that prefills."""
    if facts["kv_cache_dtype"] == "nvfp4":
        return None
    name = _named(facts, "prefill_attention_backend")
    if not name and facts["used_decode_backend"] != "cutedsl_mla":
        name = facts["used_backend"]
    return "trtllm_mla" if name in ("", "cutedsl_mla") else name


def page_size_for_model(facts: Facts) -> int | None:
    """The page size that the model or the recipe asks for, before the backend adjusts it. None if neither asks."""
    forced = architecture_table()["forced"].get(facts["architecture"])
    if forced:
        return int(forced["page_size"])
    facts["model_backend"]  # Raises Unknown where SGLang's rule for this model might set the page size too.
    if "own_page_size" in facts["traits"] or (facts["sparse_attention"] and facts["vendor"] == "amd"):
        raise Unknown
    size: int | None = 64 * (facts.shape.whole("index_kpool") or 1) if facts["sparse_attention"] else facts["page_size"]
    return size


@fact("args.page-size", *_FLAGS)
def used_page_size(facts: Facts) -> int | None:
    """What --page-size comes to. Some models and attention backends replace the recipe's."""
    size, allowed = page_size_for_model(facts), architecture_table()["page_sizes"]
    prefill = _named(facts, "prefill_attention_backend")
    backends = {facts["used_backend"], facts["used_decode_backend"]}
    if prefill not in ("flashmla", "trtllm_mla"):  # These two restrict the page size only to decode.
        backends.add(prefill)
    if facts["speculative_draft_attention_backend"] == "trtllm_mha":
        backends.add("trtllm_mha")
    for backend, sizes in allowed.items():
        if backend in backends and size not in sizes:
            size = sizes[0]
    if "fa4" in backends and not facts["uses_mla"] and 10 in facts["families"]:
        return 128 if (facts["speculative_eagle_topk"] or 1) == 1 else size or 1
    return None if size is None and "SGLANG_AITER_KV_CACHE_LAYOUT" in facts["given"] else size or 1


@fact("args.kv-cache-dtype")
def sparse_cache_dtype(facts: Facts) -> str | None:
    """What --kv-cache-dtype comes to with sparse attention on NVIDIA's GPUs: `bfloat16` or `fp8_e4m3`, if valid."""
    if not facts["sparse_attention"]:
        return None
    if facts["kv_cache_dtype"] != "auto":
        return "bfloat16" if facts["kv_cache_dtype"] == "bf16" else str(facts["kv_cache_dtype"])
    has_sinks = facts.shape.config.get("learnable_sink")
    return "fp8_e4m3" if min(facts["families"]) >= 10 and not has_sinks else "bfloat16"


@fact("args.dsa-prefill-backend", "args.dsa-decode-backend", "args.kv-cache-dtype")
def sparse_kernels(facts: Facts) -> set[str] | None:
    """What --dsa-prefill-backend and --dsa-decode-backend come to on NVIDIA's GPUs. Empty if neither is used."""
    if not facts["sparse_attention"] or facts["backends"] - {"dsa", "nsa"}:
        return set()
    if facts["enable_hisparse"] or facts.shape.config.get("learnable_sink"):
        return None
    family, is_fp8 = min(facts["families"]), facts["sparse_cache_dtype"] == "fp8_e4m3"
    table = architecture_table()["sparse_kernels"]
    usual = table["fp8" if is_fp8 else "bf16"]["blackwell" if family >= 10 else "other"]
    on_sm120 = table["fp8_on_sm120"]
    has_own_kernel = family == 12 and is_fp8 and facts["architecture"] in on_sm120["architectures"]
    if has_own_kernel and not in_range(host_of(facts.recipe.engine), f"sglang<{on_sm120['since']}"):
        usual = dict.fromkeys(usual, on_sm120["kernel"])
    return {facts[f"dsa_{phase}_backend"] or facts[f"nsa_{phase}_backend"] or usual[phase] for phase in usual}
