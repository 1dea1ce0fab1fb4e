"""Records released/ from the lsgctl of this checkout. Run it only on a release; released/README.md says how."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from tests.compatibility import surface
from tests.compatibility.surface import RELEASED, run_on_a_fixed_host


def save(name, data):
    entries = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in data.items())
    (RELEASED / f"{name}.json").write_text(f"{{\n{entries}\n}}\n")


def output_of(command):
    return json.loads(run_on_a_fixed_host(command if "--format" in command else f"{command} --format json").stdout)


def record_what_lsgctl_writes(folder):
    files = RELEASED / "files"
    run_on_a_fixed_host("serve mock.yaml --detach --set args.port=11999 --set args.tp-size=1")
    run_on_a_fixed_host("stop")
    (run,) = (folder / "state/lsgctl/runs").iterdir()
    kept = (files / surface.LOCK_FILE).parent
    kept.mkdir(parents=True)
    shutil.copy(run / "lock.yaml", kept)
    (kept / "run.json").write_text((run / "run.json").read_text().replace(str(folder), "/recipes"))
    run_on_a_fixed_host(f"{surface.AB} --keep --name measured")
    shutil.copytree(folder / "evidence", files / "evidence")
    (files / "results").mkdir()
    shutil.copy(folder / "results/samples.json", files / "results")


def record_outputs(_):
    save("launches", {each: output_of(f"render {each}") for each in surface.LAUNCHES})
    commands = [*surface.QUICK_JSON_COMMANDS, surface.SARIF, *surface.SLOW_JSON_COMMANDS]
    save("json-shapes", {each: sorted(surface.json_shape(output_of(each))) for each in commands})


def main():
    save("commands", surface.commands())
    save("lsgctl-api", surface.exported("lsgctl"))
    save("engine-api", surface.exported("lsg_engine"))
    for written in ("state", "evidence", "results"):
        shutil.rmtree(RELEASED / "files" / written, ignore_errors=True)
    for step in (record_what_lsgctl_writes, record_outputs):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ.update(surface.copy_files(Path(folder)), XDG_CONFIG_HOME=folder)
            step(Path(folder))


if __name__ == "__main__":
    main()
