"""TensorRT's layer listing. The corpus file was typed in the form that trtexec writes."""

import json
from pathlib import Path

import pytest
from support import CORPUS, load_yaml, mdconvert, refusal

LISTING = CORPUS / "tensorrt/layers.json"


def convert(path=LISTING):
    mdconvert(path, "-o", "out.yaml")
    return load_yaml("out.yaml")["graph"]


def edited(change):
    listing = json.loads(LISTING.read_text())
    change(listing)
    Path("edited.json").write_text(json.dumps(listing))
    return "edited.json"


def test_layers_become_nodes_with_their_fields():
    graph = convert()
    kinds = ["Reformat", "CaskConvolution", "CaskPooling", "kgen"]
    assert [node["op"] for node in graph["nodes"]] == [f"tensorrt.{kind}" for kind in kinds]
    assert graph["nodes"][1]["id"] == "stem + relu"
    assert graph["nodes"][1]["attrs"]["Kernel"] == [3, 3]
    assert graph["nodes"][2]["attrs"] == {"PoolingType": "MAX", "BlendFactor": 0.5}
    types = [node["outputs"][0]["dtype"] for node in graph["nodes"]]
    assert types == ["float16", "int8", "int8", "float32"]
    assert [value["name"] for value in graph["inputs"]] == ["image"]
    assert graph["outputs"] == ["scores"]


def test_layers_that_share_a_tensor_all_reach_its_reader():
    _, convolution, pooling, reader = convert()["nodes"]
    assert pooling["inputs"] == ["reformatted", convolution["outputs"][0]["name"]]
    assert reader["inputs"] == [pooling["outputs"][0]["name"]]


def test_without_bindings_the_unread_results_are_outputs():
    assert convert(edited(lambda listing: listing.pop("Bindings"))) == convert()


def test_a_byte_order_mark_and_crlf_change_nothing():
    Path("windows.json").write_bytes(b"\xef\xbb\xbf" + LISTING.read_bytes().replace(b"\n", b"\r\n"))
    assert convert("windows.json") == convert()


def test_revert_gives_the_listing_back():
    convert()
    mdconvert("revert", "out.yaml", "-o", "back")
    assert Path("back/layers.json").read_bytes() == LISTING.read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda listing: listing.update(Layers=["stem"]), "--profilingVerbosity=detailed"),
        (lambda listing: listing["Layers"][2].pop("LayerType"), "('pool'): 'LayerType' is missing"),
        (lambda listing: listing["Layers"][2].update(Inputs=3), "'Inputs' is not a list"),
        (lambda listing: listing["Layers"][2].update(Outputs=[{}]), "a tensor has no name"),
        (lambda listing: listing["Layers"][0]["Inputs"][0].update(Dimensions=["3"]), "integers"),
    ],
)
def test_a_faulty_listing_is_refused(change, message):
    assert message in refusal(edited(change), "-o", "out.yaml")


def test_a_listing_that_is_cut_short_is_refused_with_its_line():
    Path("cut.json").write_text("\n".join(LISTING.read_text().splitlines()[:5]))
    assert "line 5" in refusal("cut.json", "-o", "out.yaml")


def test_running_says_that_there_are_no_weights():
    Path("inputs").mkdir()
    convert()
    for model in (LISTING, "out.yaml"):
        assert "no weights" in refusal("run", model, "--inputs", "inputs", "-o", "results")
