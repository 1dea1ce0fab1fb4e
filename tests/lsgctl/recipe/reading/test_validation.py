import copy

import pytest

from lsgctl.recipe.reading import blocks, schemas, yaml_tree


@pytest.mark.parametrize(
    ("text", "column", "rule", "message"),
    [
        ("hardware: {gpus: two}", 18, "schema", "hardware.gpus must be a whole number, not 'two'"),
        ("hardware: {gpus: 1.5}", 18, "schema", "hardware.gpus must be a whole number, not '1.5'"),
        ("hardware: {ram_gb: 1e999}", 20, "schema", "hardware.ram_gb must be a number, not '1e999'"),
        ("hardware: {nodes: 0}", 19, "schema", "hardware.nodes must be at least 1, not 0"),
        ("hardware: {gpus: 2000}", 18, "schema", "hardware.gpus must be at most 1024, not 2000"),
        ("hardware: [a]", 11, "schema", "hardware must be text or a mapping"),
        ("hardware: {gpu: [a, {b: c}]}", 21, "schema", "hardware.gpu must be text"),
        ("hardware: {gups: 2}", 12, "unknown-key", "unknown key hardware.gups; did you mean gpus?"),
        ("env: a", 6, "schema", "env must be a mapping"),
        (
            "status: tsted",
            9,
            "schema",
            "status must be tested or reported or untested, not tsted; did you mean tested?",
        ),
        ("unset: [port]", 9, "schema", "unset cannot be 'port'; write env.NAME or args.flag-name"),
        ("image: !secret env:A", 8, "schema", "image cannot be a secret: only a setting in env or args can"),
        ("pins: [{env: {A: 1}}]", 8, "schema", "pins lacks the key why"),
        ("variants: {a: {image: }}", 23, "no-value", "variants.a.image has no value; give it one, or remove the key"),
    ],
)
def test_a_fault_is_reported_once_in_plain_words_at_its_place(problems, text, column, rule, message):
    errors = [each for each in problems(text) if each["severity"] == "error"]
    assert [(each["line"], each["column"], each["rule"], each["message"]) for each in errors] == [
        (4, column, rule, message)
    ]


def test_a_faulty_value_is_left_out_and_the_rest_is_kept():
    found = []
    tree = yaml_tree.parse('{description: 3.10, hardware: {gpus: "2", cores: x}, unset: [a, env.B], x-a: 1}', "r.yaml")
    assert blocks.read(tree, "recipe", found) == {"description": "3.10", "hardware": {"gpus": 2}, "unset": ["env.B"]}
    assert len(found) == 2


def test_a_keyword_that_lsgctl_has_no_words_for_is_still_enforced(monkeypatch):
    stricter = copy.deepcopy(schemas.schema_of("recipe"))
    stricter["properties"]["description"]["maxLength"] = 3
    monkeypatch.setattr(blocks, "schema_of", lambda _: stricter)
    found = []
    assert blocks.read(yaml_tree.parse("schema: 1\ndescription: four", "r.yaml"), "recipe", found) == {"schema": 1}
    assert [(each.location.line, each.message) for each in found] == [
        (2, "description is not valid: 'four' is too long")
    ]
