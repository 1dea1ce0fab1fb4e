"""SGLang's own layers, made without weights, take the bytes that `fit` counts."""

import json
from importlib.metadata import version

import pytest

from lsgctl.fit import shape_of
from lsgctl.fit.weights import quantized_by, weights_of
from lsgctl.lint.deep import Oracle
from lsgctl.recipe import load
from tests.support.checkpoints import real

AWQ = {"quantization_config": {"quant_method": "awq", "bits": 4, "group_size": 128, "zero_point": True}}
GPTQ = {"quant_method": "gptq", "bits": 4, "group_size": 128, "sym": True, "desc_act": False}
GPTQ["dynamic"] = {name: {} for name in ("lm_head", "-:.*attn.*", "-:.*shared_expert.*", "-:.*visual.*")}
FEW = {"num_hidden_layers": 8, "vocab_size": 1024}  # So that the quantised layers are nearly all of the model.


@pytest.fixture(scope="module")
def oracle():
    with Oracle() as shared:
        yield shared


@pytest.mark.parametrize(
    ("name", "changes", "flag"),
    [
        ("Qwen3.6-27B-NVFP4", {}, None),
        ("Qwen3.5-35B-A3B", {"quantization_config": GPTQ}, None),
        ("Gemma-4-26B-A4B-NVFP4", {}, None),
        ("Qwen3-30B-A3B", FEW | AWQ | {"torch_dtype": "float16"}, None),
        ("Meta-Llama-3.1-70B", FEW | AWQ | {"torch_dtype": "float16"}, None),
        *(("Qwen3-30B-A3B", FEW, flag) for flag in ("fp8", "w8a8_fp8", "w8a8_int8")),
        ("Meta-Llama-3.1-70B", FEW, "fp8"),
    ],
)
def test_the_count_is_what_sglang_allocates_before_it_loads(oracle, write, tmp_path, name, changes, flag):
    top = {"schema": 1, "engine": f"sglang@{version('sglang')}", "hardware": {"gpu": "H200" if changes else "B200"}}
    top |= {"model": {"path": str(real(name, tmp_path, **changes))}, "args": {"quantization": flag} if flag else {}}
    recipe = load(write(json.dumps(top), whole=False))
    shape, verdict = shape_of(recipe), oracle.judge(recipe, "model")
    assert verdict.outcome == "passed", verdict.message
    counted = quantized_by(flag, shape, {}).while_loading if flag else sum(weights_of(shape, {})[:2])
    assert counted == pytest.approx(verdict.model["bytes"], rel=0.004 if "vocab_size" in changes else 0.012)
