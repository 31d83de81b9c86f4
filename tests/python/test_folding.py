"""Rewrites that a term cannot describe: subgraphs, local functions and inputs with defaults."""

import numpy as np
import onnx
import onnx.parser
import pytest
from support import load_yaml, mdconvert, parse_model, run_onnxruntime, save_model

X = np.array([[1, -2, 3], [-4, 5, 6]], np.float32)


def with_functions(text):
    header = '<ir_version: 10, opset_import: ["" : 21, "local" : 1]>\n'
    function = '<domain: "local", opset_import: ["" : 21, "local" : 1]>'
    return onnx.parser.parse_model(header + text.replace("function", function))


def convert(model, *options, feeds=({"x": X},)):
    """The rewritten model, which must be valid and give the source's results."""
    mdconvert(save_model(model), "-o", "out.onnx", *options)
    onnx.checker.check_model("out.onnx", full_check=True)
    for feed in feeds:
        expected = run_onnxruntime("model.onnx", feed)
        for actual, wanted in zip(run_onnxruntime("out.onnx", feed), expected, strict=True):
            np.testing.assert_allclose(actual, wanted, rtol=1e-6, strict=True)
    return onnx.load("out.onnx")


def operators(graph):
    return [node.op_type for node in graph.node]


def test_known_conditions_leave_one_branch_each_though_the_branches_share_names():
    model = parse_model(
        """g (float[N, 3] x) => (float[N, 3] y) {
            size = Shape<start = 1>(x)
            wide = Greater(size, two)
            a = If(wide) <
                then_branch = t () => (float[N, 3] r) <float[3] k = {2, 3, 4}> {
                    m = Pow(x, k) r = Sin(m) },
                else_branch = e () => (float[N, 3] r) { r = Exp(x) }>
            narrow = Not(wide)
            y = If(narrow) <
                then_branch = t () => (float[N, 3] r) { r = Exp(a) },
                else_branch = e () => (float[N, 3] r) { m = Cos(a) r = Abs(m) }>
        }""",
        two=np.int64(2),
    )
    assert operators(convert(model).graph) == ["Pow", "Sin", "Cos", "Abs"]


def test_a_branchs_constant_stays_visible_to_all_its_readers():
    model = parse_model(
        """g (float[N, 3] x, bool c) => (float[N, 3] y) {
            y = If(yes) <
                then_branch = t () => (float[N, 3] r) <float[3] k = {2, 3, 4}> {
                    m = If(c) <
                        then_branch = tt () => (float[N, 3] p) { p = Mul(x, k) },
                        else_branch = te () => (float[N, 3] q) { q = Div(x, k) }>
                    r = Sub(k, m) },
                else_branch = e () => (float[N, 3] r) { r = Exp(x) }>
        }""",
        yes=True,
    )
    feeds = [{"x": X, "c": np.array(c)} for c in (True, False)]
    assert operators(convert(model, feeds=feeds).graph) == ["If", "Sub"]


@pytest.mark.parametrize(
    ("reader", "kept"), [("Gemm<transB = 1>(s, s)", False), ("ReduceSum(s, axes)", True)]
)
def test_a_branch_goes_only_if_it_can_never_succeed(reader, kept):
    model = parse_model(
        """g (float[2, 3, T] x) => (float[A, B] y) {
            last = Shape<start = 2>(x)
            single = Equal(last, one)
            s = If(single) <
                then_branch = t () => (float[] r) { r = Squeeze(x, axes) },
                else_branch = e () => (float[] r) { r = Identity(x) }>
            read = READER
            y = Flatten(read)
        }""".replace("READER", reader),
        one=np.int64(1),
        axes=np.array([-1]),
    )
    for branch in model.graph.node[2].attribute:
        branch.g.output[0].type.tensor_type.ClearField("shape")
    assert ("If" in operators(convert(model, feeds=[{"x": X[..., None]}]).graph)) == kept


LOOP = """g (float[N, 3] x) => (float[N, 3] y SCANNED) {
    y ALL = Loop(trips, starts, x) <
        body = b (int64 i, bool c, float[N, 3] v) => (bool d, float[N, 3] w ITEM) {
            d = CONDITION
            step = Cast<to = 1>(i)
            half = Sin(v)
            w = Sub(step, half)
            item = Cos(v)
        }>
}"""


@pytest.mark.parametrize(
    ("trips", "starts", "condition", "scans", "kept"),
    [
        (0, True, "Identity(c)", False, False),
        (5, False, "Identity(c)", False, False),
        (1, True, "Identity(c)", True, False),
        (5, True, "Constant<value = bool {0}>()", True, False),
        (2, True, "Identity(c)", True, True),
    ],
)
def test_a_loop_of_one_trip_or_none_goes(trips, starts, condition, scans, kept):
    text = LOOP.replace("CONDITION", condition)
    parts = {"SCANNED": ", float[T, N, 3] all", "ALL": ", all", "ITEM": ", float[N, 3] item"}
    for word, part in parts.items():
        text = text.replace(word, part if scans else "")
    model = parse_model(text, trips=np.int64(trips), starts=starts)
    assert ("Loop" in operators(convert(model).graph)) == kept


@pytest.mark.parametrize(("trips", "kept"), [(10, False), (2**62, True)])
def test_a_loop_over_constants_is_folded_unless_it_is_endless(trips, kept):
    model = parse_model(
        """g () => (float y) {
            y = Loop(trips, , one) <body = b (int64 i, bool c, float v) => (bool d, float w) {
                d = Identity(c) w = Add(v, one) }>
        }""",
        trips=np.int64(trips),
        one=np.float32(1),
    )
    assert operators(convert(model, feeds=[] if kept else [{}]).graph) == ["Loop"] * kept


def test_functions_are_inlined_with_each_callers_attributes_and_inputs():
    model = with_functions(
        """
        g (float[N, 3] x, bool c) => (float[N, 3] y) {
            a = local.Outer<slope = 0.5>(x, c)
            y = local.Outer(a, c)
        }
        function Outer <slope: float = 2.0> (v, test) => (r) {
            r = If(test) <
                then_branch = t () => (float[N, 3] p) { p = local.Inner<gain = @slope>(v) },
                else_branch = e () => (float[N, 3] q) { q = Selu<alpha: float = @slope>(v) }>
        }
        function Inner <gain> (v, low) => (r) {
            e = Elu<alpha: float = @gain>(v)
            r = Clip(e, low)
        }""".replace("gain = @", "gain: float = @")
    )
    result = convert(model, feeds=[{"x": X, "c": np.array(c)} for c in (True, False)])
    assert operators(result.graph) == ["If", "If"]
    assert not result.functions


def test_a_function_that_is_still_called_stays():
    model = with_functions("""
        g (float[N, 3] x) => (float[N, 3] y) { a = local.Wave(x) y = local.Other(a) }
        function Wave (v) => (r) { r = Sin(v) }
        function Other (v) => (r) { r = Cos(v) }""")
    assert [function.name for function in convert(model, "--keep", "^a$").functions] == ["Wave"]


def test_calls_that_multiply_without_bound_are_left_as_calls():
    levels = [
        f"function F{i} (v) => (r) {{ h = local.F{i + 1}(v) r = local.F{i + 1}(h) }}"
        for i in range(30)
    ]
    model = with_functions(
        "g (float[N, 3] x) => (float[N, 3] y) { y = local.F0(x) }"
        + "\n".join(levels)
        + "function F30 (v) => (r) { r = Sin(v) }"
    )
    mdconvert(save_model(model), "-o", "out.onnx")
    assert operators(onnx.load("out.onnx").graph) == ["F0"]


def test_a_branch_reads_an_outer_twin_but_not_one_in_the_other_branch():
    model = parse_model("""g (float[N, 3] x, bool c) => (float[N, 3] y) {
        s = Sin(x)
        r = If(c) <
            then_branch = t () => (float[N, 3] p) { a = Sin(x) b = Cos(x) p = Sub(a, b) },
            else_branch = e () => (float[N, 3] q) { d = Cos(x) q = Abs(d) }>
        y = Sub(r, s)
    }""")
    result = convert(model, feeds=[{"x": X, "c": np.array(c)} for c in (True, False)])
    branches = [operators(attribute.g) for attribute in result.graph.node[1].attribute]
    assert branches == [["Cos", "Sub"], ["Cos", "Abs"]]


def test_a_default_is_a_constant_only_once_inputs_are_frozen():
    model = parse_model(
        "g (float[N, 3] x, float k) => (float[N, 3] y) { m = Mul(x, k) y = Abs(m) }",
        k=np.float32(1),
        unread=np.zeros(5),
    )
    kept = convert(model, feeds=[{"x": X, "k": np.array(2, np.float32)}]).graph
    assert operators(kept) == ["Mul", "Abs"]
    assert [tensor.name for tensor in kept.initializer] == ["k"]
    frozen = convert(model, "--freeze-inputs").graph
    assert operators(frozen) == ["Abs"]
    assert [value.name for value in frozen.input] == ["x"]


def test_unknown_operators_are_neither_folded_nor_merged():
    model = with_functions("""g (float[N, 3] x) => (float[N, 3] y) <float k = {1}> {
        a = local.Tick(k) b = local.Tick(k) y = Sum(x, a, b) }""")
    mdconvert(save_model(model), "-o", "out.yaml")
    assert not load_yaml("out.yaml").get("rewrites")


def test_a_window_larger_than_its_input_is_not_taken_for_an_empty_result():
    model = parse_model("""g (float[1, 1, 2] x) => (float[1, 1, T] y) {
        y = MaxPool<kernel_shape = [3], strides = [2]>(x) }""")
    mdconvert(save_model(model), "-o", "out.onnx")
    assert operators(onnx.load("out.onnx").graph) == ["MaxPool"]


def test_a_kept_node_outlasts_its_readers_and_keeps_the_node_that_holds_it():
    model = parse_model("g (float[2, 3] x) => (int64[2] y) {n = Neg(x) y = Shape(n)}")
    assert not any(node.op_type == "Neg" for node in convert(model).graph.node)
    assert any(node.op_type == "Neg" for node in convert(model, "--keep", "^n$").graph.node)
    model = parse_model(
        """g (float[2, 3] x) => (float[2, 3] y) { y = If(yes) <
            then_branch = t () => (float[2, 3] a) {a = Abs(x)},
            else_branch = e () => (float[2, 3] spare) {spare = Neg(x)}> }""",
        yes=True,
    )
    assert [node.op_type for node in convert(model).graph.node] == ["Abs"]
    assert [node.op_type for node in convert(model, "--keep", "spare").graph.node] == ["If"]
