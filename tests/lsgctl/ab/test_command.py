"""`ab` and `bench`, against a stand-in server whose pace and failures the test chooses."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from lsgctl.serve.records import runs
from tests.support.serving import MOCK_ENGINE, lsgctl

pytestmark = pytest.mark.slow
RECIPE = f"""
# Keep this comment.
schema: 1
description: <script>alert(1)</script>
engine: sglang@0.5.23
model: {{path: .}}
env:
  PYTHONPATH: {MOCK_ENGINE}
  MOCK: slow  # and this one
  FTP_PROXY: http://user:CANARY@127.0.0.1:9
args: {{device: cpu}}
"""
ALLOW = ["--allow", "env.PYTHONPATH", "--allow", "env.FTP_PROXY"]
BRIEF = [*ALLOW, "--requests", "8", "--output-tokens", "4", "--input-tokens", "4", "--out", "out", "--format", "json"]


def test_a_winner_is_pinned_and_a_crashed_arm_is_left_out(write, cli):
    command = ["ab", write(RECIPE, whole=False), "--try", "env.MOCK=<b>fast", "--try", "env.MOCK=crashes", *BRIEF]
    done = lsgctl(*command)
    assert "C is left out" in done.stderr, done.stderr
    winner, crashed = json.loads(done.stdout)["comparisons"]
    assert winner["verdict"] == "better"
    assert (crashed["verdict"], crashed["results"]) == ("inconclusive", [])
    (page,) = (path.read_text() for path in Path("out").glob("*.html"))
    assert "&lt;b&gt;fast" in page
    assert "<b>fast" not in page
    assert "<script" not in page

    again = lsgctl(*command, "--pin")
    assert f"Keeping {sum(winner['starts'].values())} finished arm(s)" in again.stderr, again.stderr
    text = Path("r.yaml").read_text()
    assert "# Keep this comment." in text
    (pin,) = yaml.safe_load(text)["pins"]
    evidence = yaml.safe_load(Path(f"evidence/{pin['evidence']}.yaml").read_text())
    assert pin["env"] == evidence["setting"]["env"] == {"MOCK": "<b>fast"}
    assert (evidence["verdict"], evidence["scope"]["concurrency"]) == ("better", 1)
    assert evidence["starts"] == winner["starts"]
    for check in ("lint .", "list .", "diff . --new-engine sglang@1.0.1", "upgrade . --to sglang@1.0.1 --dry-run"):
        assert cli(*check.split()).status == 0, check


def test_an_inconclusive_result_is_not_pinned_and_no_report_has_a_secret(write):
    before = Path(write(RECIPE, whole=False)).read_text()
    tried = "env.FTP_PROXY=http://user:CANARY2@127.0.0.1:9"
    done = lsgctl("ab", "r.yaml", "--try", tried, "--min-change", "50", "--pin", *BRIEF)
    assert done.returncode == 1
    assert "inconclusive" in done.stderr
    assert Path("r.yaml").read_text() == before
    kept = [f"{path} {path.read_text()}" for path in Path("out").iterdir()]
    assert "FTP_PROXY: !secret" in "".join(kept)
    assert "canary" not in "".join([done.stdout, done.stderr, *kept]).lower()


def test_a_pin_that_could_not_be_written_is_refused_before_measuring(write, cli):
    other = write(RECIPE.replace("# Keep this comment.", "") + "\nunset: [args.model-path]", "other.yaml", whole=False)
    result = cli("ab", write(RECIPE, whole=False), other, "--pin", *BRIEF)
    assert result.status == 1
    assert "no candidate could be pinned" in result.err
    assert not Path("out").exists()


def test_a_bad_workload_line_is_located(write, cli):
    Path(write(RECIPE, whole=False)).with_name("prompts.jsonl").write_text('{"prompt": "a"}\n{"promt": "b"}\n')
    result = cli("bench", "r.yaml", "--prompts", "prompts.jsonl", *ALLOW)
    assert result.status == 1
    assert "prompts.jsonl:2" in result.err


def test_arms_stay_on_loopback_and_cost_the_user_no_log_and_no_file(write, cli, monkeypatch):
    monkeypatch.setenv("LK_THREADS", "3")
    for number in range(51):
        run = runs.Run.create(f"mine-{number}", "http://127.0.0.1:1", [1])
        run.log.write_text("mine")
        run.release()
    other = Path(write("", "out/mine.yaml")).read_text()
    recipe = write(RECIPE.replace("MOCK: slow", "MOCK: fast").replace("cpu}", "cpu, host: 127.0.0.2}"), whole=False)
    result = cli("ab", recipe, "--try", "env.LK_THREADS=1", "--name", "mine", "--rounds", "1", *BRIEF)
    assert "Evidence: out/mine-2.yaml" in result.err
    evidence = yaml.safe_load(Path("out/mine-2.yaml").read_text())
    assert evidence["starts"] == {"baseline": 3, "candidate": 1}
    assert "A has env.LK_THREADS 3, from the shell" in evidence["method"]
    assert "The shell set LK_THREADS" in evidence["caveats"][0]
    assert Path("out/mine.yaml").read_text() == other
    assert all(run.log.exists() for run in runs.all_runs())
    assert {urlsplit(run.url).hostname for run in runs.all_runs()} == {"127.0.0.1"}

    assert "samples.json does not come from `bench`" in cli("bench", recipe, *BRIEF).err
    Path("out/report.md").write_text("# My notes")
    assert "report.md is not a report of lsgctl's" in cli("ab", recipe, "--try", "env.MOCK=quick", *BRIEF).err
