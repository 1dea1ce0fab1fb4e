"""A check holds from the first release whose source has the fault, and not before."""

import pytest

UNEQUAL_ROLES = """
model: {path: a/b, config: {model_type: gpt_oss, head_dim: 64}}
roles: {prefill: {args: {tp-size: 2}}, decode: {args: {tp-size: 4}}}
"""


@pytest.mark.parametrize(
    ("text", "words", "fails", "works"),
    [
        ("hardware: {gpu: H100}\nargs: {enable-single-batch-overlap: true}", "on Hopper", "0.5.13", "0.5.12.post1"),
        ("hardware: {gpu: H100}\nargs: {quantization: modelopt_fp4}", "capability 10.0", "0.5.12.post1", "0.5.13"),
        ("args: {enable-lmcache: true, disable-radix-cache: true}", "needs the radix cache", "0.5.21", "0.5.20"),
        (UNEQUAL_ROLES, "cannot be split anew", "0.5.21", "0.5.22"),
    ],
)
def test_a_check_ends_where_the_fault_does(problems, text, words, fails, works):
    for release, count in ((fails, 1), (works, 0)):
        found = problems(f"engine: sglang@{release}\n{text}")
        assert sum(each["severity"] == "error" and words in each["message"] for each in found) == count


def test_drafting_in_the_decode_role_alone_is_no_warning(problems):
    found = problems("roles: {prefill: {args: {}}, decode: {args: {speculative-algorithm: NEXTN}}}")
    assert "roles-disagree" not in [each["rule"] for each in found]
