from pathlib import Path

from lsgctl.paths import RECIPES_DIR

V41 = "deepseek-v4.1-flash/3090-tp2"


def test_people_are_shown_a_bundled_file_by_its_name_and_programs_by_a_path_that_opens(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    linted, explained = cli("lint", V41).out, cli("explain", f"{V41}:bundled").out
    assert linted.startswith(f"{V41}.yaml:17:")
    assert "   17 |   - env: {LK_POOL_NO_STAGE: 0}" in linted
    assert f"recipe, {V41}.yaml:17" in explained
    assert str(RECIPES_DIR) not in linted + explained
    assert Path(cli("lint", V41, "--format", "json").json[0]["file"]).is_file()


def test_in_a_checkout_a_library_file_keeps_the_path_that_an_editor_opens(cli, monkeypatch):
    monkeypatch.chdir(RECIPES_DIR.parent)
    assert cli("lint", V41).out.startswith(f"recipes/{V41}.yaml:17:")
