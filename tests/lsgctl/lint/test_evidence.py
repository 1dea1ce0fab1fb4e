import pytest

V41, GLM = "deepseek-v4.1-flash/3090-tp2", "glm-5.2/gb300-tp4-c1"


@pytest.fixture
def found(cli):
    return lambda *arguments: {
        each["rule"]: each["message"] for each in cli("lint", *arguments, "--format", "json").json
    }


@pytest.mark.parametrize(
    ("recipe", "change", "named"),
    [
        (f"{V41}:dspark", ["--model", "deepseek-v4-flash-0731"], "model deepseek-v4-flash-0731"),
        (f"{V41}:dspark", ["--hardware", "2x5060ti-epyc7642"], "GPU RTX 5060 Ti"),
        (GLM, ["--set", "workload.concurrency=4"], "concurrency 4"),
        (GLM, ["--set", "args.tp-size=2"], "TP 2"),
        (GLM, ["--set", "hardware.gpu=B200"], "GPU B200"),
        (GLM, ["--engine", "sglang@nightly-dev-20261021-c1c287a4"], "c1c287a4"),
        (GLM, ["--engine", "sglang@0.5.18"], "0.5.18"),
    ],
)
def test_a_setting_outside_what_was_measured(found, recipe, change, named):
    assert "outside-evidence" not in found(recipe)
    assert named in found(recipe, *change)["outside-evidence"]


@pytest.mark.parametrize("release", ["nightly-dev-20261024-5994c559", "0.5.23", "1.0.1"])
def test_builds_that_have_the_change_are_in_scope(found, release):
    assert "outside-evidence" not in found(GLM, "--engine", f"sglang@{release}")


def test_a_copied_flag_is_judged_without_a_pin(problems):
    copied = "hardware: {gpu: B200, gpus: 8}\nargs: {tp-size: 8, flashinfer-allreduce-fusion-backend: cutedsl}"
    assert [each["rule"] for each in problems(copied)] == ["outside-evidence"]


def test_a_recipe_in_scope_gets_the_suggestion_only_where_the_setting_exists(found):
    without = [f"{V41}:dspark", "--unset", "env.LK_POOL_NO_STAGE"]
    assert "LK_POOL_NO_STAGE=0" in found(*without)["missing-setting"]
    assert "missing-setting" not in found(*without, "--engine", "lsglang@1.7.1")


def test_thin_and_unequal_samples_are_noted(found):
    assert "284 and 11" in found(V41)["weak-evidence"]


@pytest.mark.parametrize(("verdict", "rule"), [("worse", "against-evidence"), ("inconclusive", "weak-evidence")])
def test_a_users_own_evidence_counts(problems, write, verdict, rule):
    write(
        f"setting: {{args: {{page_size: 64}}}}\nscope: {{tp: 1}}\nverdict: {verdict}", "evidence/mine.yaml", whole=False
    )
    assert [each["rule"] for each in problems('args: {page-size: "64"}')] == [rule]
    assert problems("args: {page-size: 32}") == []
