"""owner/repo:QUANT: which files it names, and how they are read and fetched from a stand-in for the hub."""

import pytest
from lsg_gguf import GgufError, Unreachable, download, hub_name, is_gguf, read_model
from lsg_gguf.names import choose

from tests.support.gguf_smallest import write_gguf
from tests.support.mock_hub import mock_hub

FILES = [
    "README.md",
    "Qwen3-30B-A3B-Q4_K_M.gguf",
    "Qwen3-30B-A3B-UD-Q4_K_M.gguf",
    "Qwen3-30B-A3B-Q4_K_M_XL.gguf",
    "Qwen3-30B-A3B-UD-Q2_K_XL.gguf",
    "Qwen3-30B-A3B-IQ4_XS.gguf",
    "Qwen3-30B-A3B.i1-q3_k_s-imatrix.gguf",
    "Qwen3-30B-A3B-MXFP4_MOE.gguf",
    "BF16/Qwen3-30B-A3B-BF16-00002-of-00002.gguf",
    "BF16/Qwen3-30B-A3B-BF16-00001-of-00002.gguf",
    "Q6_K/model-00001-of-00001.gguf",
    "a-Q8_0.gguf",
    "b-Q8_0.gguf",
    "mmproj-BF16.gguf",
    "mmproj-F16.gguf",
    "MTP/mtp-Qwen3-30B-A3B-Q4_K_M.gguf",
    "imatrix_unsloth.gguf",
    "Qwen3-30B-A3B.imatrix.gguf",
]


def test_the_spelling_tells_a_gguf():
    ggufs = ["m.gguf", "/a b/M.GGUF", "o/r:Q4_K_M", "o/r:sub/m.gguf", "o/r/m.gguf"]
    others = ["o/r", "o/r-GGUF", "/o/r:Q4", "s3://o/r", "o/r:", "a/b/c:Q4", "../r:Q4", "m.gguf/"]
    assert [name for name in ggufs + others if is_gguf(name)] == ggufs


def test_a_path_of_this_host_is_never_looked_up_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (hub_name("o/r/sub/m.gguf"), hub_name("o/m.gguf")) == (("o/r", "sub/m.gguf"), None)
    (tmp_path / "o").mkdir()
    assert (hub_name("o/r/sub/m.gguf"), hub_name("o/r:Q4_0")) == (None, ("o/r", "Q4_0"))


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [
        ("Q4_K_M", 1),
        ("ud-q4_k_m", 2),
        ("Q4_K_M_XL", 3),
        ("Q2_K_XL", 4),
        ("iq4_xs", 5),
        ("Q3_K_S", 6),
        ("MXFP4_MOE", 7),
        ("BF16", 9),
        ("Qwen3-30B-A3B-BF16-00002-of-00002.gguf", 9),
        ("Q6_K", 10),
        ("b-Q8_0.gguf", 12),
    ],
)
def test_a_quant_names_one_model(wanted, chosen):
    assert choose(hub_name(f"o/r:{wanted}"), FILES) == FILES[chosen]


@pytest.mark.parametrize("wanted", ["Q4_K", "Q2_K", "Q4_XS", "F16", "absent.gguf"])
def test_a_quant_that_is_not_there_lists_those_that_are(wanted):
    with pytest.raises(GgufError, match=f"o/r has no {wanted};") as raised:
        choose(hub_name(f"o/r:{wanted}"), FILES)
    quants = "BF16, IQ4_XS, MXFP4_MOE, Q4_K_M, Q4_K_M_XL, Q6_K, Q8_0, UD-Q2_K_XL, UD-Q4_K_M, q3_k_s"
    assert raised.value.hint == f"its quants are {quants}"


def test_a_quant_of_two_models_asks_for_the_file():
    with pytest.raises(GgufError, match=r"several models .* as in o/r:a-Q8_0\.gguf"):
        choose(hub_name("o/r:Q8_0"), FILES)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The stand-in's models, and the files that it has sent whole."""
    from huggingface_hub import constants, hf_api

    write_gguf(tmp_path / "repo/m-Q8_0.gguf", rows=1000)
    write_gguf(tmp_path / "repo/UD-Q2_K_XL/m-UD-Q2_K_XL.gguf", split_max_tensors=2, small_first_shard=True)
    files = {str(each.relative_to(tmp_path / "repo")): each.read_bytes() for each in tmp_path.rglob("*.gguf")}
    broken = {name: content[:-999] for name, content in files.items() if "00002-" not in name}
    models = {"o/r": files, "o/r@old": broken, "o/gated": files, "o/plain": {"config.json": {}}}
    with mock_hub(models, gated=["o/gated"]) as (url, sent):
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path / "cache")}
        for name, value in (settings | {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_IMPLICIT_TOKEN": True}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        yield models, sent


@pytest.mark.slow
def test_a_header_comes_without_the_weights(hub, tmp_path, monkeypatch):
    from lsg_gguf.hub import Remote

    counts, read = [], Remote._read
    monkeypatch.setattr(Remote, "_read", lambda *args: counts.append(args[-1]) or read(*args))
    model, local = read_model("o/r:q8_0"), read_model(tmp_path / "repo/m-Q8_0.gguf")
    assert [each._replace(file=local.files[0]) for each in model.tensors.values()] == list(local.tensors.values())
    assert (dict(model.metadata), counts, hub[1]) == (dict(local.metadata), [2**16], [])
    assert model.commit
    assert len(read_model("o/r:Q2_K_XL").tensors) == 3


@pytest.mark.slow
def test_a_quant_is_fetched_alone_and_once_and_then_needs_no_hub(hub, tmp_path, monkeypatch):
    models, sent = hub
    first = download("o/r:Q2_K_XL")
    assert sent == [f"UD-Q2_K_XL/m-UD-Q2_K_XL-0000{number}-of-00003.gguf" for number in (1, 2, 3)]
    models["o/r"] = models["o/r"] | {"README.md": b"a later commit"}
    other = download("o/r/m-Q8_0.gguf")
    assert (download("o/r:Q2_K_XL"), download("o/r:UD-Q2_K_XL"), len(sent)) == (first, first, 4)
    assert download("o/r:Q8_0", cache=str(tmp_path / "elsewhere")).is_relative_to(tmp_path / "elsewhere")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert (download("o/r:Q2_K_XL"), read_model("o/r:Q8_0").files) == (first, (other,))
    assert read_model("o/r:Q8_0", other.parent.name).commit is None
    first.with_name(first.name.replace("00001-", "00003-")).unlink()
    for name, revision in ("o/r:UD-Q2_K_XL", None), ("o/r:Q4_0", None), ("o/r:Q8_0", "old"):
        with pytest.raises(Unreachable, match="has not been downloaded, and HF_HUB_OFFLINE is set"):
            read_model(name, revision)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with pytest.raises(Unreachable, match=r"has not been downloaded$"):
        read_model("o/r:UD-Q2_K_XL", offline=True)
    assert len(read_model(download("o/r:UD-Q2_K_XL")).files) == 3


@pytest.mark.slow
def test_a_model_that_the_hub_does_not_give_gets_one_message(hub):
    for name, revision, cause in [
        ("o/gated:Q8_0", None, "is gated"),
        ("o/absent:Q8_0", None, "the hub has no such model"),
        ("o/plain:Q8_0", None, "has no GGUF model"),
        ("o/r:Q4_0", None, "its quants are Q8_0, UD-Q2_K_XL$"),
        ("o/r:Q8_0", "absent", "has no such revision"),
        ("o/r:Q8_0", "old", "is truncated"),
        ("o/r:Q2_K_XL", "old", "lacks 1 of its 3 shards"),
    ]:
        with pytest.raises(GgufError, match=cause):
            read_model(name, revision)
