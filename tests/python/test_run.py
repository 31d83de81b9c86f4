"""The `run` command, and graphs with control flow and functions."""

import json
import resource
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from running import assert_agrees_with_onnxruntime, read_value, run_model, save_inputs, single_node
from support import CORPUS, SANITIZED, mdconvert, parse_model, refusal, save_model

A = np.array([[1, 2], [3, 4]], np.float32)
B = np.array([10, 20], np.float32)


@pytest.fixture
def subtraction():
    np.save("a.npy", A)
    np.save("b.npy", B)
    return save_model(
        parse_model("g (float[N, 2] a, float[2] b) => (float[N, 2] y) {y = Sub(a, b)}")
    )


def test_inputs_are_found_by_name_before_position(subtraction):
    mdconvert("run", subtraction, "--inputs", save_inputs({"b": B, "a": A}), "-o", "deep/out")
    assert onnx.load_tensor("deep/out/output_0.pb").name == "y"
    np.testing.assert_array_equal(read_value("deep/out/output_0.pb"), A - B)


def test_unknown_names_go_by_position_and_a_single_file_replaces_one(subtraction):
    folder = save_inputs({"first": A, "second": 0 * B})
    mdconvert("run", subtraction, "--inputs", folder, "--input", "b=b.npy", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), A - B)


def test_a_default_serves_until_it_is_replaced():
    text = "g (float[2] b, float[2, 2] a) => (float[2, 2] y) {y = Sub(a, b)}"
    model = parse_model(text, b=B)
    np.testing.assert_array_equal(run_model(model, {"": A})[0], A - B)
    np.testing.assert_array_equal(run_model(model, {"a": A, "b": 2 * B})[0], A - 2 * B)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["a=a.npy"], "input 'b' is missing; the model expects float32[2]"),
        (["a=b.npy", "b=b.npy"], "input 'a' is float32[2]; the model expects float32[N, 2]"),
        (["a=a.npy", "b=wide.npy"], "input 'b' is float64[2]; the model expects float32[2]"),
        (["aa=a.npy"], "unknown input 'aa'"),
        (["image=a.npy"], "unknown input 'image'; the model needs 'a', 'b'"),
        (["a=absent.npy"], "absent.npy"),
        (["a=junk.pb"], "reading 'junk.pb' for input 'a'"),
    ],
)
def test_a_bad_input_is_named(subtraction, inputs, message):
    np.save("wide.npy", B.astype(np.float64))
    Path("junk.pb").write_bytes(b"\xff" * 9)
    assert message in refusal("run", subtraction, *[f"--input={x}" for x in inputs], "-o", "out")


def test_an_absent_device_is_refused(subtraction):
    assert "no device 'abacus'" in refusal("run", subtraction, "--device", "abacus")


def test_one_array_cannot_hold_two_outputs():
    model = parse_model("g (float[2] b) => (float[2] y, float[2] z) {y = Neg(b) z = Abs(b)}")
    assert "2 outputs" in mdconvert("run", save_model(model), "-o", "y.npy", status=2).stderr


def test_shows_outputs_and_a_profile(subtraction):
    arguments = [
        "run",
        subtraction,
        "--input=a=a.npy",
        "--input=b=b.npy",
        "--repeat=3",
        "--profile",
    ]
    shown = mdconvert(*arguments, "--threads=2").stdout
    assert "float32[2, 2]  -9 -18 -7 -16" in shown
    assert "onnx.Sub" in shown
    report = json.loads(mdconvert(*arguments, "--json").stdout)
    assert (report["device"], report["runs"]) == ("cpu", 3)
    assert report["outputs"] == [{"name": "y", "type": "float32[2, 2]"}]
    assert [entry["op"] for entry in report["profile"]] == ["onnx.Sub"]


NESTED = """g (int64 trips, float[2] b) => (float[2] total, float[?, 2] steps) {
    outer = Neg(b)
    total, steps = Loop(trips, "", b) <body = body (int64 i, bool go, float[2] sum)
                                                => (bool more, float[2] next, float[2] step) {
        two = Constant<value = int64 {2}>()
        is_early = Less(i, two)
        step = If(is_early) <then_branch = t () => (float[2] u) {u = Mul(sum, outer)},
                             else_branch = e () => (float[2] v) {v = Identity(b)}>
        next = Add(sum, step)
        more = Identity(go)
    }>
}"""


@pytest.mark.parametrize("trips", [0, 1, 4])
def test_subgraphs_read_outer_values(trips):
    assert_agrees_with_onnxruntime(parse_model(NESTED), {"trips": np.array(trips), "b": B})


SCAN_BODY = """body = body (float[2] sum, float[2] row) => (float[2] next, float[2] copy) {
    next = Add(sum, row)
    copy = Neg(next)
}, num_scan_inputs = 1"""


def test_scan_goes_along_any_axis_in_either_direction():
    text = f"""g (float[2] s, float[2, 3] x) => (float[2] t, float[2, 3] y) {{
        t, y = Scan(s, x) <{SCAN_BODY}, scan_input_axes = [1], scan_input_directions = [1],
                           scan_output_axes = [-1], scan_output_directions = [1]>
    }}"""
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert_agrees_with_onnxruntime(parse_model(text), {"s": B, "x": x})


def test_scan_8_gives_each_item_its_own_length():
    text = f"""g (int64[2] n, float[2, 2] s, float[2, 3, 2] x)
               => (float[2, 2] t, float[2, 3, 2] y) {{
        t, y = Scan(n, s, x) <{SCAN_BODY}>
    }}"""
    feeds = {"n": np.array([3, 1]), "s": A, "x": np.arange(12, dtype=np.float32).reshape(2, 3, 2)}
    assert_agrees_with_onnxruntime(parse_model(text, opset=8), feeds)


def with_functions(graph, functions):
    imports = 'opset_import: ["": 21, "local": 1]'
    bodies = "".join(f'<domain: "local", {imports}> {function}\n' for function in functions)
    return onnx.parser.parse_model(f"<ir_version: 10, {imports}> {graph}\n{bodies}")


def test_each_call_has_its_own_attributes_and_may_leave_inputs_out():
    model = with_functions(
        """g (float[2, 2] a, float top) => (float[2, 2] y, float[2, 2] z) {
            y = local.Outer<slope = 0.5>(a, top)
            z = local.Inner(a)
        }""",
        [
            "Outer <slope> (x, top) => (y) {y = local.Inner<leak: float = @slope>(x, top)}",
            """Inner <leak: float = 0.25> (x, top) => (y) {
                leaked = LeakyRelu<alpha: float = @leak>(x)
                y = Clip(leaked, "", top)
            }""",
        ],
    )
    y, z = run_model(model, {"a": -A, "top": np.float32(-1)})
    np.testing.assert_array_equal(y, np.minimum(-A / 2, -1))
    np.testing.assert_array_equal(z, -A / 4)


def test_a_function_that_calls_itself_is_refused():
    model = with_functions(
        "g (float[2] b) => (float[2] y) {y = local.F(b)}", ["F (x) => (y) {y = local.F(x)}"]
    )
    assert "itself" in refusal("run", save_model(model), "--inputs", save_inputs({"b": B}))


def test_maps_pass_between_nodes():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]>
        g (float[2, 2] a) => (seq(map(string, float)) y) {
            y = ai.onnx.ml.ZipMap<classlabels_strings = ["p", "q"]>(a)
        }""")
    rows = [{key: float(x) for key, x in row.items()} for row in run_model(model, {"a": A})[0]]
    assert rows == [{b"p": 1, b"q": 2}, {b"p": 3, b"q": 4}]


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ("DictVectorizer<int64_vocabulary = [3, 7, 1]>", [[2.5, 0, 4.5]]),
        ("CastMap", [[4.5, 2.5]]),
        ('CastMap<map_form = "SPARSE", max_map = 5>', [[0, 4.5, 0, 2.5, 0]]),
    ],
)
def test_a_map_can_be_an_input(node, expected):
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]>
        g (map(int64, float) m) => (float[1, ?] y) {{y = ai.onnx.ml.{node}(m)}}""")
    entries = {np.int64(3): np.array(2.5, np.float32), np.int64(1): np.array(4.5, np.float32)}
    Path("m.pb").write_bytes(onnx.numpy_helper.from_dict(entries).SerializeToString())
    mdconvert("run", save_model(model), "--input", "m.pb", "-o", "y.npy")
    assert np.load("y.npy").tolist() == expected


@pytest.mark.skipif(SANITIZED, reason="the sanitizers reserve more address space than the limit")
def test_a_loop_frees_what_each_trip_made():
    text = """g (int64 trips, float[N] x) => (float[N] y) {
        y = Loop(trips, "", x) <body = body (int64 i, bool go, float[N] a)
                                       => (bool go, float[N] c) {
            b = Concat<axis = 0>(a)
            c = Concat<axis = 0>(b)
        }>
    }"""
    x = np.arange(2**18, dtype=np.float32)
    arguments = ["--inputs", save_inputs({"trips": np.array(500), "x": x}), "-o", "y.npy"]
    mdconvert(
        *["run", save_model(parse_model(text)), *arguments, "--no-rewrite"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28)),
    )
    np.testing.assert_array_equal(np.load("y.npy"), x)


def test_an_operator_with_only_a_body_runs():
    model, feeds = single_node("com.acme.SoftClip", 1, [A, B], limit=30.0, curve="softsign")
    arguments = ["--inputs", save_inputs(feeds), "--ops", CORPUS / "ops", "--no-rewrite"]
    mdconvert("run", save_model(model), *arguments, "-o", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), A * B / (1 + A * B / 30), 1e-6)
