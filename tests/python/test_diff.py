"""`mdconvert diff`: what is a change, what is none, and how each is named."""

import json
import random
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import CORPUS, mdconvert, parse_model, refusal, save_model

WEIGHT = np.arange(144, dtype=np.float32).reshape(12, 12)
SIGNATURE = "g (float[N, 12] x) => (float[N, 12] y)"
BODY = "a = MatMul(x, w) b = Relu(a) c = LeakyRelu<alpha=0.5>(b) y = Sub(c, x)"
MODELS = [
    "onnx/control_flow.onnx",
    "onnx/format/every_field.onnx",
    "onnx/format/every_type.onnx",
    "exports/gemma_sdpa_dynamo/model.onnx",
    "caffe/forks/model.prototxt",
]


def diff(a, b, *options):
    done = mdconvert("diff", a, b, "--json", *options, status=None)
    assert done.returncode in (0, 3), done.stderr
    report = json.loads(done.stdout)
    assert report["same"] == (done.returncode == 0) == (not report["changes"])
    return [" ".join(str(item) for item in change.values() if item) for change in report["changes"]]


def diff_models(a, b):
    return diff(save_model(a, "a.onnx"), save_model(b, "b.onnx"))


def model(body=BODY, signature=SIGNATURE, w=WEIGHT, **options):
    return parse_model(f"{signature} {{{body}}}", w=w, **options)


def rename_all(graph):
    for value in [*graph.input, *graph.output, *graph.initializer, *graph.value_info]:
        value.name = f"_{value.name[::-1]}"
    for node in graph.node:
        node.name = ""
        for names in (node.input, node.output):
            names[:] = [name and f"_{name[::-1]}" for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                rename_all(attribute.g)


def shuffle_nodes(graph, generator):
    nodes = list(graph.node)
    generator.shuffle(nodes)
    del graph.node[:]
    graph.node.extend(nodes)


@pytest.mark.parametrize("name", ["onnx/control_flow.onnx", "exports/unet_ts14/model.onnx"])
def test_names_and_stored_order_are_no_change(name):
    other = onnx.load(CORPUS / name)
    rename_all(other.graph)
    shuffle_nodes(other.graph, random.Random(0))
    assert diff(CORPUS / name, save_model(other)) == []
    assert "= input" in mdconvert("diff", CORPUS / name, "model.onnx").stdout


@pytest.mark.parametrize("options", [[], ["--no-rewrite"]])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_equals_its_conversion_even_without_the_weights(name, options):
    mdconvert(CORPUS / name, "-o", "m.yaml", *options)
    assert diff(CORPUS / name, "m.yaml") == []
    Path("m.weights.safetensors").unlink()
    assert diff("m.yaml", CORPUS / name) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("alpha=0.5", "alpha=0.25", ["changed attribute c c alpha 0.5 0.25"]),
        ("<alpha=0.5>", "", ["changed attribute c c alpha 0.5 0.01"]),
        ("b = Relu", "b = Tanh", ["changed node b b operator onnx.Relu onnx.Tanh"]),
        ("Sub(c, x)", "Sub(c, a)", ["changed node y y input 1 input x node a"]),
        (
            "Sub(c, x)",
            "Sub(x, c)",
            ["changed node y y input 0 node c input x", "changed node y y input 1 input x node c"],
        ),
        (
            "b = Relu(a)",
            "n = Neg(a) b = Relu(n)",
            ["added node n onnx.Neg", "changed node b b input 0 node a node n"],
        ),
        ("y = Sub", "unread = Abs(x) y = Sub", ["added node unread onnx.Abs"]),
    ],
)
def test_each_edit_is_named_alone(old, new, expected):
    assert diff_models(model(), model(BODY.replace(old, new))) == expected


def test_inputs_and_outputs():
    fixed = model(signature="g (float[2, 12] x, int64 z) => (float[2, 12] y, float[2, 12] b)")
    assert diff_models(model(), fixed) == [
        "changed input x x type float32[N, 12] float32[2, 12]",
        "added input z int64[]",
        "added output b float32[2, 12]",
    ]
    assert diff_models(model(), model(signature=SIGNATURE.replace("N", "batch"))) == []


def test_inputs_that_trade_places_are_a_change():
    first = parse_model("g (float[2] p, float[2] q) => (float[2] y) {y = Sub(p, q)}")
    second = parse_model("g (float[2] q, float[2] p) => (float[2] y) {y = Sub(q, p)}")
    assert "changed input p p position 0 1" in diff_models(first, second)


def test_one_changed_weight_is_found_with_or_without_the_weights():
    retrained = WEIGHT.copy()
    retrained[3, 4] += 0.5
    weight = "changed weight w w float32[12, 12] float32[12, 12]"
    assert diff_models(model(), model(w=retrained)) == [
        f"{weight} 1 of 144 values differs, by up to 0.5"
    ]
    for name in "ab":
        mdconvert(f"{name}.onnx", "-o", f"{name}.yaml", "--no-rewrite")
    Path("a.weights.safetensors").unlink()
    Path("b.weights.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert diff("a.yaml", "b.yaml") == [f"{weight} the values differ"]


def test_encodings_and_spelled_out_defaults_are_no_change():
    numbers = np.arange(300, dtype=np.int64)
    text = "g (int64[300] x) => (int64[300] y) {a = Add(x, k) y = Mod%s(a, x)}"
    varints = parse_model(text % "<fmod=0>")
    varints.graph.initializer.append(
        onnx.helper.make_tensor("k", onnx.TensorProto.INT64, [300], numbers.tolist())
    )
    assert diff_models(parse_model(text % "", k=numbers), varints) == []


def test_an_opset_is_a_change_only_where_the_meaning_differs():
    text = "g (float[2, 3, 4] x) => (float[2, 3, 4] y) {a = Relu(x) y = Softmax<axis=1>(a)}"
    assert diff_models(parse_model(text, opset=13), parse_model(text, opset=21)) == []
    assert diff_models(parse_model(text, opset=11), parse_model(text, opset=21)) == [
        "changed node y y opset 11 21"
    ]


def test_changes_within_subgraphs():
    text = """g (bool c, float[2] x) => (float[2] y) {
        p = Neg(x) q = Abs(x)
        y = If(c) <then_branch = t () => (float[2] r) {r = Relu(%s)},
                   else_branch = e () => (float[2] s) {s = Add(p, q)}>}"""
    [change] = diff_models(parse_model(text % "p"), parse_model(text % "q"))
    assert change.endswith("input 0 node p node q")


def test_two_formats_meet_after_the_rules():
    source = CORPUS / "caffe/pools/model.prototxt"
    mdconvert(source, "-o", "m.onnx")
    assert diff(source, "m.onnx") == []
    assert any("caffe.Pooling" in change for change in diff(source, "m.onnx", "--no-rewrite"))


def chain(operators, prefix):
    steps = [f"{prefix}{i + 1} = {op}({prefix}{i})" for i, op in enumerate(operators)]
    signature = f"g (float[2] {prefix}0) => (float[2] {prefix}{len(steps)})"
    return parse_model(f"{signature} {{{' '.join(steps)}}}")


def test_the_stretch_between_two_edits_of_a_long_chain_is_matched_without_names():
    operators = ["Relu", "Neg", "Abs"] * 10_000
    edited = [*operators[:100], "Sin", *operators[100:20_000], "Cos", *operators[20_001:]]
    assert diff_models(chain(operators, "a"), chain(edited, "b")) == [
        "added node b101 onnx.Sin",
        "changed node a101 b102 input 0 node a100 node b101",
        "changed node a20001 b20002 operator onnx.Abs onnx.Cos",
    ]


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_full_of_twins(seed):
    generator = random.Random(seed)
    names, steps = ["x"], []
    for i in range(25):
        op, arity = generator.choice([("Relu", 1), ("Sub", 2)])
        inputs = generator.choices(names[:4] + names[-2:], k=arity)
        steps.append(f"v{i} = {op}({', '.join(inputs)})")
        names.append(f"v{i}")
    text = f"g (float[2] x) => (float[2] v24) {{{' '.join(steps)}}}"
    other = parse_model(text)
    rename_all(other.graph)
    shuffle_nodes(other.graph, generator)
    assert diff_models(parse_model(text), other) == []
    edited = generator.choice(other.graph.node)
    edited.op_type = {"Relu": "Abs", "Sub": "Add"}[edited.op_type]
    assert diff_models(parse_model(text), other)


def test_names_stay_text_and_bad_files_are_refused():
    other = model(BODY.replace("b = Relu", "b = Tanh"))
    other.graph.node[1].name = "\x1b[2Jb"
    printed = mdconvert("diff", save_model(model(), "a.onnx"), save_model(other), status=3).stdout
    assert "~ node      b -> \\x1b[2Jb, operator: onnx.Relu -> onnx.Tanh\n" in printed
    Path("junk.onnx").write_text("not: a model")
    assert "junk.onnx" in refusal("diff", "a.onnx", "junk.onnx")
    mdconvert("diff", "a.onnx", status=2)
