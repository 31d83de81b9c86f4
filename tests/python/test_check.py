"""`mdconvert check`, `mdconvert ops`, and users' definitions."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import CORPUS, ROOT, load_yaml, mdconvert, parse_model, refusal, save_model

OPS = CORPUS / "ops"
HEAD = """graph:
  name: g
  inputs:
    - {name: x, dtype: float32, shape: [2, 3]}
    - {name: i, dtype: int32, shape: [2, 3]}
    - {name: v, dtype: float32, shape: [4]}
    - {name: image, dtype: float32, shape: [1, 3, 8, 8]}
  nodes:
"""


def faults_of(*arguments):
    done = mdconvert("check", *arguments, "--json", status=None)
    faults = json.loads(done.stdout)["faults"]
    assert done.returncode == (3 if faults else 0)
    return faults


def write_nodes(*nodes):
    lines = [f"    - {{id: n{i}, outputs: [y{i}], {node}}}\n" for i, node in enumerate(nodes)]
    Path("g.yaml").write_text(HEAD + "".join(lines))
    return "g.yaml"


FAULTY = {
    "op: onnx.Rleu, inputs: [x]": "did you mean 'onnx.Relu'?",
    "op: Relu, inputs: [x]": "did you mean 'onnx.Relu'?",
    "op: onnx.Swish, inputs: [x]": "needs opset 24",
    "op: onnx.Scale, inputs: [x]": "removed at opset 10",
    "op: onnx.Add, inputs: [x]": "input 'B' is missing",
    "op: onnx.Relu, inputs: [x, x]": "it has 2 inputs",
    "op: onnx.Add, inputs: [x, i]": "input 'B' is int32, and must be float32 like 'A'",
    "op: onnx.Sin, inputs: [i]": "cannot be int32; it may be float32, float16",
    "op: onnx.Gemm, inputs: [image, x]": "input 'A' has rank 4, and must have 2",
    "op: onnx.Concat, inputs: [x]": "attribute 'axis' is missing",
    "op: onnx.Elu, inputs: [x], attrs: {alhpa: 1}": "did you mean 'alpha'?",
    "op: onnx.Elu, inputs: [x], attrs: {alpha: much}": "is of type string, and must be float",
    "op: onnx.ReduceSum, inputs: [x], attrs: {axes: [1]}": "in this version it is an input",
    "op: onnx.Gelu, inputs: [x], attrs: {approximate: tan}": "did you mean 'tanh'?",
    "op: onnx.Cast, inputs: [x], attrs: {to: 99}": "no data type",
    "op: onnx.Softmax, inputs: [x], attrs: {axis: 2}": "fails its validator",
    "op: onnx.Transpose, inputs: [x], attrs: {perm: [0, 0]}": "fails its validator",
    "op: onnx.MaxPool, inputs: [image], attrs: {kernel_shape: [2, 0]}": "fails its validator",
    "op: onnx.Add, inputs: [x, v]": "does not broadcast",
    "op: acme.SoftClip, inputs: [x], attrs: {limit: -1}": "fails its validator: value > 0",
    "op: acme.SoftClip, inputs: [x, v]": "axis 0 of input 'gain' has size 4, and must have C = 3",
}


def test_every_fault_is_listed_once_with_its_node_and_line():
    faults = faults_of(write_nodes("op: onnx.Relu, inputs: [x]", *FAULTY), "--ops", OPS)
    assert [(fault["node"], fault["line"]) for fault in faults] == [
        (f"n{i}", HEAD.count("\n") + 1 + i) for i in range(1, len(FAULTY) + 1)
    ]
    for fault, expected in zip(faults, FAULTY.values(), strict=True):
        assert expected in fault["message"]


def test_one_node_may_have_several_faults():
    path = write_nodes("op: onnx.LpPool, inputs: [x], attrs: {auto_pad: SAME, p: 0}")
    lines = mdconvert("check", path, status=3).stdout.splitlines()
    assert all(line.startswith("g.yaml: line 9: node 'n0' (onnx.LpPool): ") for line in lines[:-1])
    assert lines[-1] == "4 faults in 1 node"


def test_faults_are_found_in_subgraphs_and_in_declared_shapes():
    model = parse_model("""g (bool c, float[2] x) => (float[3] z, float[2] y) {
        z = Relu(x)
        y = If(c) <then_branch = a () => (float[2] p) {p = Neg<oops = 1>(x)},
                   else_branch = b () => (float[2] q) {q = Abs(x)}>}""")
    assert [fault["message"] for fault in faults_of(save_model(model))] == [
        "'z' is declared as float32[3], and is float32[2]",
        "unknown attribute 'oops'",
    ]


@pytest.mark.parametrize("path", sorted(CORPUS.glob("exports/*/model.onnx")), ids=str)
def test_real_exports_have_no_fault(path):
    assert faults_of(path) == []


def custom_model():
    model = parse_model("""g (float[B, 3] x) => (float[B, 3] y) {
        t = com.acme.SoftClip<limit = 2.0>(x)
        y = Relu(t)}""")
    model.opset_import.append(onnx.helper.make_opsetid("com.acme", 1))
    return save_model(model)


def test_conversion_keeps_an_unknown_operator_and_warns():
    assert "com.acme.SoftClip" in faults_of(custom_model())[0]["message"]
    assert "com.acme.SoftClip" in mdconvert("model.onnx", "-o", "out.onnx").stderr
    assert onnx.load("out.onnx").graph.node[0].op_type == "SoftClip"


def test_a_converted_model_carries_its_definitions():
    done = mdconvert(custom_model(), "-o", "m.yaml", "--ops", OPS)
    assert "unknown" not in done.stderr
    assert load_yaml("m.yaml")["needs"] == ["acme.SoftClip"]
    mdconvert("m.yaml", "-o", "again.yaml")
    assert faults_of("again.yaml") == faults_of("again.yaml", "--ops", OPS) == []
    Path("m.yaml").write_text(Path("m.yaml").read_text().replace("limit: 2", "limit: -2"))
    assert "validator" in faults_of("m.yaml")[0]["message"]


def test_a_body_runs_without_the_folder_that_defined_it():
    x = np.linspace(-4, 4, 6, dtype=np.float32).reshape(2, 3)
    np.save("x.npy", x)
    mdconvert(custom_model(), "-o", "m.yaml", "--ops", OPS)
    mdconvert("run", "m.yaml", "--input", "x=x.npy", "-o", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), np.maximum(2 * np.tanh(x / 2), 0), rtol=1e-6)


def test_a_reference_may_name_a_builtin():
    write_definition("""operator:
      name: com.acme.Leak
      inputs: [{name: x}]
      outputs: [{name: y}]
      attributes: [{name: alpha, type: float, default: 0.5}]
      semantic: {reference: onnx.LeakyRelu}""")
    save_model(parse_model("g (float[2] x) => (float[2] y) {y = com.acme.Leak(x)}"))
    np.save("x.npy", np.float32([-2, 3]))
    mdconvert("run", "model.onnx", "--ops", "ops", "--input", "x=x.npy", "-o", "y.npy")
    assert np.load("y.npy").tolist() == [-1, 3]


def test_a_bound_operator_exports_under_the_sources_name():
    mdconvert(write_nodes("op: acme.SoftClip, inputs: [x]"), "-o", "out.onnx", "--ops", OPS)
    model = onnx.load("out.onnx")
    assert [(node.domain, node.op_type) for node in model.graph.node] == [("com.acme", "SoftClip")]
    assert "com.acme" in [opset.domain for opset in model.opset_import]


DEFINITION = """operator:
  name: acme.Halve
  inputs:
    - {name: x, dtype: float32, ndim: 2, symbolic_shape: [N, C]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: [N, C // parts]}
  attributes:
    - {name: parts, type: int, default: 3, validator: value % 2 == 1}
  semantic:
    formula: a part of each row
  cost: {flops: N*C}
"""


def write_definition(text):
    Path("ops").mkdir(exist_ok=True)
    Path("ops/halve.yaml").write_text(text)


BY_BODY = DEFINITION.replace(", shape_inference: [N, C // parts]", "").replace(
    "formula: a part of each row", "reference: Slice(x, [0], [C // parts], [1])"
)


@pytest.mark.parametrize("definition", [DEFINITION, BY_BODY], ids=["stated", "body"])
def test_a_definition_lets_shapes_through(definition):
    write_definition(definition)
    path = write_nodes("op: acme.Halve, inputs: [x]", "op: onnx.MatMul, inputs: [y0, x]")
    (fault,) = faults_of(path, "--ops", "ops")
    assert fault["node"] == "n1"
    assert "1 and 2" in fault["message"]


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("acme.Halve", "onnx.Relu", 2, "override a built-in"),
        ("ndim: 2", "ndim: 3", 4, "the ndim of 'x' is 3, but its symbolic_shape has 2 sizes"),
        ("float32", "flaot32", 4, "did you mean 'float32'?"),
        ("same_as_input", "same_as_z", 6, "names no input"),
        ("C // parts", "C // prats", 6, "did you mean 'parts'?"),
        ("type: int", "type: integer", 8, "attribute type"),
        ("type: int", "type: enum", 8, "needs its 'values'"),
        ("% 2 == 1", "% == 1", 8, ""),
        ("default: 3", "default: 4", 8, "the default of 'parts' fails its validator"),
        ("validator", "validater", 8, "did you mean 'validator'?"),
        ("formula: a part of each row", "reference: Rleu(x)", 10, "did you mean 'onnx.Relu'?"),
        ("formula: a part of each row", "reference: Elu(x, alfa=1)", 10, "attribute 'alfa'"),
        ("formula: a part of each row", "reference: acme.Halve(x)", 10, "uses acme.Halve itself"),
        ("N*C", "N*K", 11, "unknown name 'K'"),
    ],
)
def test_a_faulty_definition_is_reported_by_line(right, wrong, line, message):
    write_definition(DEFINITION.replace(right, wrong))
    error = refusal("ops", "--ops", "ops")
    assert f"ops/halve.yaml: line {line}" in error
    assert message in error


def test_one_faulty_definition_does_not_hide_the_next():
    write_definition("---\n".join([DEFINITION.replace("ndim: 2", "ndim: 1"), *[DEFINITION] * 2]))
    error = refusal("ops", "--ops", "ops")
    assert "line 4: the ndim" in error
    assert "line 26: 'acme.Halve' is defined already" in error


def test_code_that_we_lack_is_a_warning():
    text = DEFINITION.replace("formula: a part of each row", "reference: halve_in_c")
    write_definition(text + "  backend: {gpu: {kernel: halve_on_gpu}}\n")
    warnings = mdconvert("ops", "acme.Halve", "--ops", "ops").stderr
    assert "line 10: the reference 'halve_in_c'" in warnings
    assert "line 12: there is no kernel 'halve_on_gpu'" in warnings


def test_the_documented_definition_loads():
    page = (ROOT / "docs/adding-an-operator.md").read_text()
    write_definition(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    assert faults_of(custom_model(), "--ops", "ops") == []


def test_ops_lists_and_finds_by_short_name():
    assert re.search(r"^onnx\.Conv +convolution ", mdconvert("ops").stdout, re.MULTILINE)
    assert re.search(r"attribute +group +int +default 1", mdconvert("ops", "Conv").stdout)
    assert "did you mean 'onnx.Conv'?" in refusal("ops", "onnx.Cnov")
