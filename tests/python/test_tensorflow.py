"""Reading TensorFlow's files. test_corpus.py checks the values that the models give."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support import CORPUS, load_yaml, mdconvert, refusal, run_onnxruntime

CASES = CORPUS / "tensorflow"
FLOAT = "type: DT_FLOAT"


def node(name, op, *inputs, kind="node", **attrs):
    fields = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{source}"' for source in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f"{kind} {{ {' '.join(fields)} }}\n"


def shape(*sizes):
    return "{ " + " ".join(f"dim {{ size: {size} }}" for size in sizes) + " }"


def constant(name, sizes, values, dtype="DT_FLOAT"):
    tensor = f"tensor {{ dtype: {dtype} tensor_shape {shape(*sizes)} {values} }}"
    return node(name, "Const", value=tensor)


def call(name, callee, argument, kind="node"):
    function = f'func {{ name: "{callee}" }}'
    return node(
        name, "PartitionedCall", argument, kind=kind, f=function, Tout=f"list {{ {FLOAT} }}"
    )


def function(name, *nodes):
    """From `x` to the output of the node `y`."""
    signature = (
        f'signature {{ name: "{name}" input_arg {{ name: "x" }} output_arg {{ name: "y" }} }}'
    )
    return f'function {{ {signature} {"".join(nodes)} ret {{ key: "y" value: "y:output:0" }} }}'


X = node("x", "Placeholder", dtype=FLOAT, shape=f"shape {shape(4)}")


def write_graph(*nodes):
    Path("model.pbtxt").write_text("".join(nodes))
    return "model.pbtxt"


def convert(model, *flags):
    mdconvert(model, "-o", "model.yaml", *flags)
    return load_yaml("model.yaml")["graph"]


def operators(graph):
    return [item["op"] for item in graph["nodes"]]


def names(ports):
    return [port["name"] if isinstance(port, dict) else port for port in ports]


def copy_case(name):
    return shutil.copytree(CASES / name, Path(name), ignore=shutil.ignore_patterns("test_data_*"))


def test_import_keeps_tensorflows_operators():
    graph = convert(CASES / "small_network/model.pbtxt", "--no-rewrite")
    assert operators(graph)[:3] == ["tf.Conv2D", "tf.BiasAdd", "tf.Relu6"]
    assert graph["nodes"][0]["attrs"]["padding"] == "SAME"


def test_text_reads_the_same_however_it_was_saved():
    original = CASES / "small_network/model.pbtxt"
    text = "# Saved by an editor\n" + original.read_text().replace('"Conv2D"', "'Conv' '2D'")
    Path("graph.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert convert("graph.txt") == convert(original)


def test_a_short_list_of_values_repeats_its_last():
    nodes = constant("c", [4], "float_val: [1, 2]"), constant("zeros", [4], "")
    mdconvert(write_graph(X, *nodes, node("y", "AddN", "x", "c", "zeros")), "-o", "model.onnx")
    (y,) = run_onnxruntime("model.onnx", {"x": np.ones(4, np.float32)})
    assert y.tolist() == [2, 3, 3, 3]


def test_a_huge_constant_of_one_value_is_never_written_out():
    huge = constant("c", [100000, 100000, 4], "float_val: 2")
    mdconvert(write_graph(X, huge, node("y", "Mul", "x", "c")), "-o", "model.onnx")
    assert Path("model.onnx").stat().st_size < 1000


def test_an_iterator_gives_the_inputs():
    batch = node(
        "batch",
        "IteratorGetNext",
        "iterator",
        output_types=f"list {{ {FLOAT} type: DT_INT32 }}",
        output_shapes=f"list {{ shape {shape(2, 3)} shape {shape(2)} }}",
    )
    graph = convert(write_graph(node("iterator", "IteratorV2"), batch, node("y", "Relu", "batch")))
    assert graph["inputs"] == [{"name": "batch", "dtype": "float32", "shape": [2, 3]}]
    assert operators(graph) == ["onnx.Relu"]


def test_outputs_can_be_chosen():
    graph = convert(CASES / "checkpoint/model.ckpt.meta", "--outputs", "MatMul:0,Square")
    assert names(graph["outputs"]) == ["MatMul:0", "Square"]


def test_a_saved_model_is_read_from_its_graph_file_too():
    folder = CASES / "saved_module/model"
    graph = convert(folder / "saved_model.pb")
    assert graph == convert(folder)
    assert names(graph["inputs"]) == ["ids", "scale"]


def test_an_unknown_operator_stays_and_is_named():
    graph = convert(write_graph(X, node("odd", "Frobnicate", "x"), node("y", "Relu", "odd:1")))
    assert operators(graph) == ["tf.Frobnicate", "onnx.Relu"]
    assert "tf.Frobnicate" in refusal("model.yaml", "-o", "model.onnx")


def test_a_model_that_changes_a_variable_is_not_exported():
    model = write_graph(
        X,
        constant("state", [4], "float_val: 1"),
        node("update", "AssignAdd", "state", "x"),
        node("y", "Mul", "x", "state", "^update"),
    )
    assert "tf.AssignAdd" in refusal(model, "-o", "model.onnx")
    assert "tf.AssignAdd" in refusal(model, "--outputs", "y", "-o", "model.onnx")
    np.save("x.npy", np.ones(4, np.float32))
    assert "tf.AssignAdd" in refusal("run", model, "--input", "x=x.npy", "-o", "y.npy")


def test_an_update_in_a_training_branch_goes_with_that_branch():
    model = write_graph(
        X,
        constant("off", [], "bool_val: false", "DT_BOOL"),
        node("is_training", "PlaceholderWithDefault", "off"),
        constant("mean", [4], "float_val: 1"),
        node("s", "Switch", "x", "is_training"),
        node("update", "AssignSub", "mean", "s:1"),
        node("training", "Neg", "s:1", "^update"),
        node("serving", "Relu", "s"),
        node("y", "Merge", "serving", "training"),
    )
    assert operators(convert(model)) == ["onnx.Relu"]


def test_a_switch_that_is_never_merged_stays():
    flag = node("flag", "Placeholder", dtype="type: DT_BOOL")
    model = write_graph(X, flag, node("s", "Switch", "x", "flag"), node("y", "Neg", "s:1"))
    assert "lies within a branch" in mdconvert(model, "-o", "model.yaml", "--outputs", "y").stderr
    assert "tf.Switch" in operators(load_yaml("model.yaml")["graph"])


def test_branches_on_one_flag_stay_apart_where_one_feeds_the_next():
    nodes = [X, node("flag", "Placeholder", dtype="type: DT_BOOL"), node("m0", "Neg", "x")]
    for i in range(300):
        nodes += [
            node(f"s{i}", "Switch", f"m{i}", "flag"),
            node(f"n{i}", "Neg", f"s{i}:1"),
            node(f"m{i + 1}", "Merge", f"s{i}", f"n{i}"),
        ]
    assert operators(convert(write_graph(*nodes), "--no-rewrite")).count("tf.If") == 300


DOUBLING = [
    function(
        f"f{i}",
        call("a", f"f{i + 1}", "x", "node_def"),
        call("y", f"f{i + 1}", "a:output:0", "node_def"),
    )
    for i in range(28)
] + [
    function("f28", call("y", "f29", "x", "node_def")),
    function("f29", node("y", "Neg", "x", kind="node_def")),
]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("y", "Relu", "xx")], "node 'y': unknown node 'xx'"),
        ([node("y", "Relu", "x:1")], "'x' has no output number 1"),
        ([node("x", "Relu", "x")], "two nodes are named 'x'"),
        ([node("a", "Add", "x", "b"), node("b", "Relu", "a")], "depends on itself"),
        ([node("y", "Switch", "x")], "node 'y': it has too few inputs"),
        ([node("y", "Unpack", "x", num="i: 1000000000")], "1000000000 outputs"),
        ([constant("c", [1], "float_val: [1, 2]"), node("y", "Add", "x", "c")], "node 'c'"),
        ([constant("c", [4], 'tensor_content: "abc"'), node("y", "Add", "x", "c")], "node 'c'"),
        (
            [constant("c", [10**9], "float_val: [1, 2]"), node("y", "Add", "x", "c")],
            "out of proportion",
        ),
        ([call("y", "f", "x")], "there is no function 'f'"),
        (
            [call("y", "f", "x"), "library {", function("f", call("y", "f", "x", "node_def")), "}"],
            "function 'f' calls itself",
        ),
        ([call("y", "f0", "x"), "library {", *DOUBLING, "}"], "grows too large"),
        (['node { name: "y"\n  op: Relu }'], "line 3, column 7"),
    ],
)
def test_a_faulty_graph_is_refused(nodes, message):
    assert message in refusal(write_graph(X, *nodes), "-o", "model.yaml")


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        ("data-00000-of-00001", lambda data: data[:20], "is cut short"),
        ("data-00000-of-00001", lambda data: data[::-1], "do not match their checksum"),
        ("index", lambda data: data[:-1], "model.ckpt.index"),
        ("index", lambda data: data[:9] + b"??" + data[11:], "does not match its checksum"),
    ],
)
def test_a_damaged_checkpoint_is_refused(suffix, damage, message):
    file = copy_case("checkpoint") / f"model.ckpt.{suffix}"
    file.write_bytes(damage(file.read_bytes()))
    assert message in refusal("checkpoint/model.ckpt.meta", "-o", "model.yaml")


def test_weights_of_another_shape_are_refused():
    meta = copy_case("checkpoint") / "model.ckpt.meta"
    one_axis_of = b"shape\x12\x06\x3a\x04\x12\x02\x08"
    meta.write_bytes(meta.read_bytes().replace(one_axis_of + b"\x02", one_axis_of + b"\x05"))
    message = refusal(meta, "-o", "model.yaml")
    assert "node 'b': it is float32[5], and the checkpoint holds float32[2]" in message


def test_a_graph_without_its_checkpoint_keeps_its_variables():
    shutil.copy(CASES / "checkpoint/model.ckpt.meta", ".")
    done = mdconvert("model.ckpt.meta", "-o", "model.yaml")
    assert "no value is stored for the variable 'b'" in done.stderr
    assert "tf.VarHandleOp" in operators(load_yaml("model.yaml")["graph"])


def test_a_checkpoint_without_its_graph_is_named():
    assert "give the .meta" in refusal(CASES / "checkpoint/model.ckpt.index", "-o", "model.yaml")


def test_a_recurrent_layer_becomes_a_counted_loop_without_sequences():
    graph = convert(CASES / "saved_keras/model")
    (loop,) = (item for item in graph["nodes"] if item["op"] == "onnx.Loop")
    found = operators(graph) + operators(loop["attrs"]["body"])
    assert not [op for op in found if "Sequence" in op or op in ("onnx.Less", "onnx.Pad")]
