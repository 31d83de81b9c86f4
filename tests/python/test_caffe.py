"""Caffe: finding the other file, ways to write a .prototxt, forks, and weights that do not fit."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from support import CORPUS, folder_contents, load_yaml, mdconvert, refusal, run_onnxruntime

NET = """name: "tiny"
input: "x"
input_shape { dim: 1 dim: 2 }
layer { name: "fc" type: "InnerProduct" bottom: "x" top: "y" inner_product_param { num_output: 1 bias_term: false } }
"""  # noqa: E501


def field(number, payload):
    assert len(payload) < 128
    tag = number << 3 | 2
    return (
        bytes([tag] if tag < 128 else [tag & 127 | 128, tag >> 7]) + bytes([len(payload)]) + payload
    )


def stored_layer(name, shape, values):
    return field(100, field(1, name.encode()) + field(7, field(7, field(1, bytes(shape))) + values))


def weights(first, name="fc"):
    """Weights for NET, with which the input [1, 0] gives `first`."""
    return stored_layer(name, [1, 2], field(5, struct.pack("<2f", first, 0)))


def write(**files):
    for name, content in files.items():
        path = Path(".".join(name.rsplit("_", 1)))
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def result(*arguments):
    mdconvert(*arguments, "-o", "out.onnx")
    return run_onnxruntime("out.onnx", {"x": np.array([[1, 0]], np.float32)})[0].item()


def imported(path="net.prototxt"):
    mdconvert(path, "-o", "out.yaml", "--no-rewrite")
    return load_yaml("out.yaml")["graph"]


def test_the_weights_are_found_by_their_layer_names():
    write(deploy_prototxt=NET, a_caffemodel=weights(1, "other"), b_caffemodel=weights(2))
    assert result("deploy.prototxt") == 2


def test_the_same_stem_decides_between_weights_that_fit():
    write(b_prototxt=NET, a_caffemodel=weights(1), b_caffemodel=weights(2))
    assert result("b.prototxt") == 2


def test_the_latest_snapshot_is_taken_and_named():
    write(
        deploy_prototxt=NET, run_iter_900_caffemodel=weights(1), run_iter_1000_caffemodel=weights(2)
    )
    assert result("deploy.prototxt") == 2
    assert "run_iter_1000.caffemodel" in mdconvert("deploy.prototxt", "-o", "out.onnx").stderr


def test_unrelated_weights_that_both_fit_are_not_guessed_between():
    write(deploy_prototxt=NET, a_caffemodel=weights(1), b_caffemodel=weights(2))
    message = refusal("deploy.prototxt", "-o", "out.yaml")
    assert "a.caffemodel" in message and "b.caffemodel" in message and "--caffemodel" in message
    assert result("deploy.prototxt", "--caffemodel", "a.caffemodel") == 1


def test_weights_find_the_net_for_deployment():
    data = 'layer { name: "data" type: "Data" top: "x" top: "label" }\n'
    training = data + NET.splitlines()[-1]
    write(run_prototxt=training, solver_prototxt='net: "run.prototxt"', use_prototxt=NET)
    write(run_caffemodel=weights(3))
    assert result("run.caffemodel") == 3


def test_weights_from_another_folder_are_stored_and_reverted():
    Path("elsewhere").mkdir()
    Path("elsewhere/best.bin").write_bytes(weights(5))
    write(net_prototxt=NET, net_caffemodel=weights(1))
    mdconvert("net.prototxt", "--caffemodel", Path("elsewhere/best.bin").resolve(), "-o", "a.yaml")
    shutil.rmtree("elsewhere")
    assert result("a.yaml") == 5
    mdconvert("revert", "a.yaml", "-o", "back")
    assert folder_contents(Path("back")) == {
        Path("back/net.prototxt"): NET.encode(),
        Path("back/best.bin"): weights(5),
    }


def test_weights_alone_ask_for_their_net():
    write(net_caffemodel=weights(1))
    assert ".prototxt" in refusal("net.caffemodel", "-o", "out.yaml")


SETTINGS = {
    "solver_prototxt": '# Training\nnet: "train.prototxt"\nmax_iter: 10\n',
    "net_prototxt": 'type: "Adam"\nbase_lr: 0.01\n',
    "labels_prototxt": 'item { name: "cat" label: 1 }\n',
}


def test_weights_take_no_other_file_for_their_net():
    write(net_caffemodel=weights(1), caffe_proto='syntax = "proto2";', net_pt=b"PK", **SETTINGS)
    assert "no net's .prototxt lies beside them" in refusal("net.caffemodel", "-o", "out.yaml")


def test_a_damaged_net_is_blamed_before_any_settings():
    write(net_caffemodel=weights(1), train_prototxt=NET.rstrip("}\n"), **SETTINGS)
    assert "'train.prototxt'" in refusal("net.caffemodel", "-o", "out.yaml")


def test_a_net_takes_no_other_file_for_its_weights():
    write(net_prototxt=NET, net_model="a vocabulary")
    assert "no .caffemodel" in mdconvert("net.prototxt", "-o", "out.yaml").stderr


@pytest.mark.parametrize("name", SETTINGS)
def test_settings_are_no_model(name):
    write(**SETTINGS)
    assert "solver's settings" in refusal(name.replace("_", "."), "-o", "out.yaml")


def test_a_net_alone_can_be_looked_at_and_not_exported():
    write(net_prototxt=NET)
    assert "no .caffemodel" in mdconvert("net.prototxt", "-o", "out.yaml").stderr
    assert [node["op"] for node in load_yaml("out.yaml")["graph"]["nodes"]] == [
        "caffe.InnerProduct"
    ]
    assert "'fc'" in refusal("net.prototxt", "-o", "out.onnx")


@pytest.mark.parametrize(
    "values",
    [
        field(8, struct.pack("<2d", 1.5, 0)),
        bytes([10 << 3, 2]) + field(12, struct.pack("<2e", 1.5, 0)),
        b"".join(bytes([5 << 3 | 5]) + struct.pack("<f", value) for value in (1.5, 0)),
    ],
    ids=["doubles", "halves", "unpacked"],
)
def test_each_way_to_store_a_blob(values):
    write(net_prototxt=NET, net_caffemodel=stored_layer("fc", [1, 2], values))
    assert result("net.prototxt") == 1.5


def test_blobs_may_stand_in_the_text():
    blobs = "blobs { shape { dim: 1 dim: 2 } data: [4, 0] }"
    write(net_prototxt=NET.replace("inner_product_param", f"{blobs} inner_product_param"))
    assert result("net.prototxt") == 4


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + NET.encode(),
        NET.encode("utf-16"),
        NET.replace("\n", "\r\n"),
        NET.replace('"', "'"),
        "# layer { comment }\n" + NET.replace("\n", " # remark\n"),
        NET.replace(" {", ": <").replace("}", ">"),
        NET.replace("dim: 1 dim: 2", "dim: [1, 2];").replace("false", "False"),
    ],
    ids=["bom", "utf-16", "crlf", "quotes", "comments", "angles", "lists"],
)
def test_other_spellings_read_the_same(text):
    write(net_prototxt=NET, net_caffemodel=weights(1))
    clean = imported()
    write(net_prototxt=text)
    assert imported() == clean


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("num_output: 1", "num_output: 3", "[1, 2], and the layer needs [3, ?]"),
        ("bias_term: false", "", "should be 2, and is 1"),
        ("dim: 2", "dim: 5", "for a size of 2, and its bottom has 5"),
        ('bottom: "x"', 'bottom: "z"', "bottom 'z'"),
        ("num_output: 1", "num_output: many", "line 4"),
        ('type: "InnerProduct"', "", "no type"),
    ],
)
def test_a_faulty_layer_is_named(old, new, cause):
    write(net_prototxt=NET.replace(old, new), net_caffemodel=weights(1))
    message = refusal("net.prototxt", "-o", "out.yaml")
    assert "'fc'" in message and cause in message


def test_a_layer_without_stored_weights_is_named():
    write(net_prototxt=NET, net_caffemodel=weights(1, "other"))
    message = refusal("net.prototxt", "-o", "out.yaml")
    assert "'fc'" in message and "net.caffemodel" in message


def test_a_blob_with_too_few_values_is_named():
    write(net_prototxt=NET, net_caffemodel=stored_layer("fc", [1, 2], field(5, bytes(4))))
    assert "'fc'" in refusal("net.prototxt", "-o", "out.yaml")


def test_an_unknown_layer_is_kept_with_its_fields_and_blobs():
    fields = "warp_param { by: 1 by: 2.5 way: UP }"
    odd = f'layer {{ name: "odd" type: "Warp" bottom: "y" top: "z" {fields} }}'
    write(net_prototxt=NET + odd, net_caffemodel=weights(1) + weights(2, "odd"))
    mdconvert("net.prototxt", "-o", "out.yaml")
    node = load_yaml("out.yaml")["graph"]["nodes"][-1]
    assert (node["op"], node["inputs"]) == ("caffe.Warp", ["y", "odd/blob_0"])
    assert "2.5" in str(node["attrs"]) and "UP" in str(node["attrs"])
    assert "'odd'" in refusal("out.yaml", "-o", "out.onnx")


def test_an_unknown_parameter_keeps_its_layer_from_being_lowered():
    write(
        net_prototxt=NET.replace("bias_term", "normalize: true bias_term"),
        net_caffemodel=weights(1),
    )
    assert "'normalize'" in mdconvert("net.prototxt", "-o", "out.yaml").stderr
    (node,) = load_yaml("out.yaml")["graph"]["nodes"]
    assert node["op"] == "caffe.InnerProduct" and "normalize" in str(node["attrs"])


def test_an_unknown_field_beside_the_parameters_is_shown_and_has_no_effect():
    text = NET.replace("inner_product_param", "memory_param { reuse: 1 } inner_product_param")
    write(net_prototxt=text, net_caffemodel=weights(7))
    assert imported()["nodes"][0]["ignored"] == {"memory_param": {"reuse": 1}}
    assert result("out.yaml") == 7
    assert "'memory_param'" in mdconvert("net.prototxt", "-o", "out.onnx").stderr


def test_a_data_layer_gives_inputs():
    data = 'layer { name: "d" type: "MemoryData" top: "x" top: "label" memory_data_param {%s} }\n'
    sizes = "batch_size: 4 channels: 2 height: 1 width: 1"
    write(net_prototxt=data % sizes + NET.splitlines()[-1], net_caffemodel=weights(1))
    graph = imported()
    assert [each["name"] for each in graph["inputs"]] == ["x", "label"]
    assert graph["inputs"][0]["shape"] == [4, 2, 1, 1]
    assert graph["outputs"] == ["y"]


def test_a_net_runs_at_another_size():
    lines = (CORPUS / "caffe/pools/model.prototxt").read_text().splitlines()
    write(net_prototxt="\n".join(line for line in lines if "SPP" not in line))
    mdconvert("net.prototxt", "--shape", "x=N,2,H,W", "-o", "any.onnx")
    for height, width in ((5, 6), (9, 4)):
        mdconvert("net.prototxt", "--shape", f"x=3,2,{height},{width}", "-o", "fixed.onnx")
        feeds = {"x": np.random.default_rng(0).random((3, 2, height, width), np.float32)}
        for got, expected in zip(*(run_onnxruntime(f, feeds) for f in ("any.onnx", "fixed.onnx"))):
            np.testing.assert_allclose(got, expected, 1e-5, strict=True)


@pytest.mark.parametrize("name", ["model.prototxt", "model.caffemodel"])
def test_damaged_files_are_converted_or_refused(name):
    shutil.copytree(CORPUS / "caffe/ssd", "ssd")
    path, random = Path("ssd", name), np.random.default_rng(0)
    whole = path.read_bytes()
    for attempt in range(30):
        data = bytearray(whole[: random.integers(len(whole))] if attempt < 8 else whole)
        data[random.integers(len(data))] = random.choice(list(b'0129-{}"\xff'))
        path.write_bytes(data)
        done = mdconvert("ssd/model.prototxt", "-o", "out.yaml", status=None)
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr)
