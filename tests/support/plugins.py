import os
from pathlib import Path


def install(folder, module):
    """Makes the module's `register` a plugin of SGLang's. Returns the PYTHONPATH with which SGLang finds it."""
    name = module.__name__.rpartition(".")[2]
    info = folder / f"{name}-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n")
    (info / "entry_points.txt").write_text(f"[sglang.srt.plugins]\n{name} = {module.__name__}:register\n")
    return os.pathsep.join(filter(None, [str(folder), str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
