"""The table in support.yaml, which lsgctl reads too."""

from pathlib import Path
from typing import Any

import yaml

SUPPORT: dict[str, Any] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
