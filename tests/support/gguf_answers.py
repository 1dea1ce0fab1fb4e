"""Each small family as a quantised GGUF, with what transformers makes of the same weights.

Every matrix keeps only its signs. Quantising then loses next to nothing, and the files compress to a third. Run
`python -m tests.support.gguf_answers FOLDER [FAMILY...]` to make them for a machine without llama.cpp.
"""

import json
import random
import sys
from pathlib import Path

import torch

from tests.support.gguf_models import FAMILIES, VOCABULARY, small_model
from tests.support.gguf_rewriting import Stored, is_weight_matrix, rewrite, tensors_of
from tests.support.tools import run_tool

TOKENS = random.Random(0).choices(range(2, VOCABULARY - 1), k=80)  # SGLang reports the last id as 0.
_QUANTS = {"gpt-oss": "MXFP4_MOE", "minimax-m2": "Q5_K_M"}


def write(family, folder):
    """Writes FAMILY.gguf, and FAMILY.json with the log-probability of each of the TOKENS but the first."""
    small, signs = small_model(family), folder / "signs.gguf"
    tensors = tensors_of(small.gguf)
    tensors |= {
        name: Stored.of(_signs(each.values), "BF16") for name, each in tensors.items() if is_weight_matrix(each.values)
    }
    rewrite(small.gguf, signs, tensors)
    # Q5_0 cannot hold both signs exactly, and the small matrices have kept their own values.
    finer = [
        part for name in ("attn_k_b", "ssm_ba", "ssm_beta", "ssm_alpha") for part in ("--tensor-type", f"{name}=q8_0")
    ]
    paths = signs, folder / f"{family}.gguf"
    run_tool("llama-quantize", *finer, *paths, _QUANTS.get(family, "Q4_K_M"), 1)
    signs.unlink()
    reference = small.reference()
    with torch.no_grad():
        for weight in filter(is_weight_matrix, reference.parameters()):
            weight.copy_(_signs(weight))
        scores = reference(torch.tensor([TOKENS])).logits[0].log_softmax(-1)
    (folder / f"{family}.json").write_text(json.dumps(scores[range(len(TOKENS) - 1), TOKENS[1:]].tolist()))


def _signs(weights):
    return torch.where(weights >= 0, 1 / 16, -1 / 16)


if __name__ == "__main__":
    (target := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or FAMILIES:
        write(name, target)
