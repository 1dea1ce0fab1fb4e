import pytest
import yaml

from lsgctl.host import find_gpu, known_gpus
from lsgctl.paths import SCHEMA_DIR


@pytest.mark.parametrize(
    ("spelling", "name", "sm", "vram_gb"),
    [
        ("NVIDIA GeForce RTX 3090", "RTX 3090", 86, 24),
        ("rtx3090", "RTX 3090", 86, 24),
        ("3090", "RTX 3090", 86, 24),
        ("RTX 3090 24 GB", "RTX 3090", 86, 24),
        ("rtx-3090-ti", "RTX 3090 Ti", 86, 24),
        ("5060Ti", "RTX 5060 Ti", 120, 16),
        ("RTX 4090 48G", "RTX 4090", 89, 48),
        ("NVIDIA A100-SXM4-40GB", "A100", 80, 40),
        ("NVIDIA H100 80GB HBM3", "H100", 90, 80),
        ("NVIDIA H100 NVL", "H100 NVL", 90, 94),
        ("NVIDIA A10G", "A10", 86, 24),
        ("NVIDIA GH200 480GB", "GH200", 90, 96),
        ("NVIDIA RTX 6000 Ada Generation", "RTX 6000 Ada", 89, 48),
        ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "RTX PRO 6000", 120, 96),
        ("gb300", "GB300", 103, 288),
        ("AMD Instinct MI300X", "MI300X", None, 192),
    ],
)
def test_a_card_is_found_however_it_is_spelled(spelling, name, sm, vram_gb):
    gpu = find_gpu(spelling)
    assert (gpu.name, gpu.sm, gpu.vram_gb) == (name, sm, vram_gb)


@pytest.mark.parametrize("spelling", ["", "RTX", "RTX 4090 Laptop GPU", "H1000", "24GB"])
def test_a_near_miss_is_unknown(spelling):
    assert find_gpu(spelling) is None


def test_no_two_cards_share_a_spelling():
    entries = yaml.safe_load((SCHEMA_DIR / "gpus.yaml").read_text())["gpus"]
    assert len(known_gpus()) == len(entries)
    for entry in entries:
        for spelling in [entry["name"], *entry.get("aliases", [])]:
            assert find_gpu(spelling).name == entry["name"]
