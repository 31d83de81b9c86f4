"""`mdconvert compare`: planted faults must be found, and nothing else blamed."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from devices import normal
from running import assert_close, read_value, save_inputs
from support import CORPUS, mdconvert, parse_model, refusal, run_onnxruntime, save_model

ON_SIMULATOR = ["--device", "cpu", "--device", "npu-sim"]
X = normal(1, 3, 6, 5, seed=9)


def compare(*arguments, status):
    """The report, with its nodes by id."""
    report = json.loads(mdconvert("compare", *arguments, "--json", status=status).stdout)
    report["nodes"] = {node["id"]: node for node in report["nodes"]}
    return report


def network(gain=1.0):
    return parse_model(
        """g (float[1, 3, 6, 5] x) => (float[1, 4, 6, 5] y) {
            a = Conv(x, w1)  b = Relu(a)  c = Conv(b, w2)  d = Abs(c)  e = Sqrt(d)  y = Conv(e, w3)
        }""",
        w1=normal(20, 3, 1, 1, seed=1),
        w2=normal(8, 20, 1, 1, seed=2) * np.float32(gain),
        w3=normal(4, 8, 1, 1, seed=3),
    )


def values_of(model):
    """Every value of the model, by ONNX Runtime."""
    names = [node.output[0] for node in model.graph.node]
    shown = onnx.ModelProto.FromString(model.SerializeToString())
    del shown.graph.output[:]
    shown.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return dict(zip(names, run_onnxruntime(shown.SerializeToString(), {"x": X}), strict=True))


def save_dumps(values, folder="dumps"):
    for name, array in values.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        np.save(Path(folder, f"{name}.npy"), array)
    return folder


def test_every_node_gets_its_cosine_and_largest_error():
    model, inputs = save_model(network()), save_inputs({"x": X})
    report = compare(model, *ON_SIMULATOR, "--inputs", inputs, status=0)
    assert list(report["nodes"]) == list("abcdey")
    assert report["guilty"] is None
    mdconvert("run", model, "--inputs", inputs, "--device", "npu-sim", "-o", "y.npy")
    a, b = values_of(network())["y"].ravel(), np.load("y.npy").ravel().astype(np.float64)
    last = report["nodes"]["y"]
    assert last["max_abs_error"] == pytest.approx(np.abs(a - b).max(), rel=1e-2)
    cosine = a @ b / np.linalg.norm(a.astype(np.float64)) / np.linalg.norm(b)
    assert 1 - last["cosine"] == pytest.approx(1 - cosine, rel=1e-2)
    assert report["outputs"][0]["max_abs_error"] == last["max_abs_error"]
    assert compare(model, *ON_SIMULATOR, "--tolerance", "1e-5", status=3)["first"] == "a"


@pytest.mark.parametrize(
    ("devices", "side"), [(["cpu", "npu-sim"], "B"), (["npu-sim", "cpu"], "A")]
)
def test_a_planted_overflow_is_named_and_its_readers_are_not(devices, side):
    options = [save_model(network(gain=9000)), "--device", devices[0], "--device", devices[1]]
    report = compare(*options, status=3)
    assert report["guilty"] == "c"
    causes = {
        name: node["overflow"] and node["overflow"]["cause"]
        for name, node in report["nodes"].items()
    }
    assert causes == {"a": None, "b": None, "c": "result"} | dict.fromkeys("dey", "inherited")
    guilty = report["nodes"]["c"]
    assert guilty["overflow"]["side"] == side
    narrow = guilty["sides"]["AB".index(side)]
    assert (narrow["input"], narrow["accumulator"]) == ("float16", "float32")
    text = mdconvert("compare", *options, status=3).stdout
    assert "Float16 overflow on npu-sim at 'c'" in text
    assert "npu-sim (a simulator)" in text


def test_an_overflow_in_an_input_a_constant_or_an_accumulator_is_told_apart():
    model = save_model(
        parse_model(
            "g (float[1, 4] x) => (float[1, 1] y) {y = MatMul(x, w)}",
            w=np.float32([[1], [1], [-1], [-0.5]]),
        )
    )

    def overflow(x, *options, status=3):
        inputs = save_inputs({"x": np.float32([x])})
        report = compare(model, *ON_SIMULATOR, "--inputs", inputs, *options, status=status)
        return report["nodes"]["y"]["overflow"]

    assert overflow([4e4] * 4, status=0) is None
    assert overflow([4e4] * 4, "--accumulator", "fp16")["cause"] == "inside"
    assert overflow([1e5, 0, 9e4, 0])["input"] == "x"
    save_model(parse_model("g (float[4] x) => (float[4] y) {y = Div(x, big)}", big=np.float32(3e5)))
    report = compare(model, *ON_SIMULATOR, "--no-rewrite", status=3)
    assert report["nodes"]["y"]["overflow"]["input"] == "big"


def test_error_that_is_made_is_told_from_error_that_is_inherited():
    model = parse_model(
        """g (float[64] x) => (float[64] y) {
            far = Add(x, big)  size = Abs(far)  near = Sub(size, big)  y = Tanh(near)
        }""",
        big=np.float32(1000),
    )
    report = compare(save_model(model), *ON_SIMULATOR, "--no-rewrite", status=3)
    assert report["guilty"] == "near"
    assert report["nodes"]["near"]["rerun"]["error"] == "made"
    last = report["nodes"]["y"]
    assert last["rerun"]["error"] == "inherited"
    assert last["relative_error"] > 0.05 > 0.001 > last["rerun"]["relative_error"]


def test_the_numbers_that_fill_a_mask_are_no_overflow():
    case = CORPUS / "exports/llama_cache_eager_dynamo"
    report = compare(
        case / "model.onnx", *ON_SIMULATOR, "--inputs", case / "test_data_set_0", status=0
    )
    assert not any(node["overflow"] for node in report["nodes"].values())


def test_the_dump_is_the_guilty_node_and_shows_the_fault_again():
    options = [save_model(network(gain=9000)), *ON_SIMULATOR, "--inputs", save_inputs({"x": X})]
    mdconvert("compare", *options, "--dump", "guilty", status=3)
    dumped = onnx.load("guilty/model.onnx")
    onnx.checker.check_model(dumped, full_check=True)
    assert [node.output[0] for node in dumped.graph.node] == ["c"]
    assert [tensor.name for tensor in dumped.graph.initializer] == ["w2"]
    data = Path("guilty/test_data_set_0")
    given = read_value(data / "input_0.pb")
    assert_close(given, values_of(network())["b"])
    assert_close(
        run_onnxruntime("guilty/model.onnx", {"b": given})[0],
        read_value(data / "output_0.pb"),
        absolute=0.1,
    )
    assert compare("guilty/model.onnx", *ON_SIMULATOR, "--inputs", data, status=3)["guilty"] == "c"
    assert "new or empty folder" in refusal("compare", *options, "--dump", "guilty")


def test_a_node_with_subgraphs_is_rerun_and_dumped_with_what_they_read():
    model = parse_model("""g (float[N] x, bool go) => (float[N] y) {
        a = Abs(x)
        y = If(go) <then_branch = t () => (float[N] p) {p = Exp(a)},
                    else_branch = e () => (float[N] q) {q = Neg(a)}>
    }""")
    inputs = save_inputs({"x": np.float32([1, -12]), "go": np.bool_(True)})
    report = compare(save_model(model), *ON_SIMULATOR, "--inputs", inputs, "--dump", "d", status=3)
    assert report["guilty"] == "y"
    assert report["nodes"]["y"]["sides"][1]["output"] == "float16"
    assert {value.name for value in onnx.load("d/model.onnx").graph.input} == {"a", "go"}


def test_two_models_part_at_the_changed_weight():
    first, second = save_model(network(), "first.onnx"), save_model(network(1.1), "second.onnx")
    report = compare(first, second, "--device", "cpu", status=3)
    assert (report["first"], report["guilty"]) == ("c", "c")
    assert report["nodes"]["y"]["rerun"]["relative_error"] == 0


def test_a_source_agrees_with_its_conversion():
    source = CORPUS / "exports/norms_tf2onnx/model.onnx"
    mdconvert(source, "-o", "model.yaml")
    assert compare("model.yaml", source, status=0)["unmatched_nodes"] > 0


def test_models_with_no_name_in_common_are_compared_by_their_ports():
    first = parse_model("g (float[4] x) => (float[4] y) {y = Abs(x)}")
    second = parse_model("g (float16[4] u) => (float16[4] w) {v = Mul(u, u) w = Sqrt(v)}")
    report = compare(
        save_model(first, "first.onnx"), save_model(second), "--tolerance", "1e-6", status=3
    )
    assert report["nodes"]["w"]["rerun"]["nodes"] == 2


def test_dumps_name_the_first_value_that_diverges():
    model = save_model(network())
    assert compare(model, "--against", save_dumps({"x": X, **values_of(network())}), status=0)
    save_dumps({**values_of(network(1.05)), "stray": X})
    report = compare(model, "--against", "dumps", "--dump", "guilty", status=3)
    assert (report["first"], report["guilty"]) == ("c", "c")
    assert report["nodes"]["y"]["rerun"]["error"] == "inherited"
    assert report["unused_files"] == ["stray.npy"]
    assert [node.output[0] for node in onnx.load("guilty/model.onnx").graph.node] == ["c"]
    assert (
        "first to diverge is 'c'"
        in mdconvert("compare", model, "--against", "dumps", status=3).stdout
    )


def test_dumps_may_have_a_vendors_names_types_and_layouts():
    model = network()
    names = {"a": "/stem/Conv_output_0", "b": "stem/relu", "c": "body:0", "d": "abs"}
    for node in model.graph.node:
        for ports in (node.input, node.output):
            ports[:] = [names.get(name, name) for name in ports]
    values = values_of(network())
    blocked = np.pad(values["a"], [(0, 0), (0, 12), (0, 0), (0, 0)]).reshape(1, 2, 16, 6, 5)
    dumps = {
        "_stem_Conv_output_0": blocked.transpose(0, 1, 3, 4, 2).astype(np.float16),
        "stem/relu": values["b"].transpose(0, 2, 3, 1),
        "body": values["c"].ravel(),
        "abs": values["d"][0],
        "e": values["e"][:, :3],
    }
    options = ["--against", save_dumps(dumps), "--inputs", save_inputs({"x": X})]
    report = compare(save_model(model), *options, status=3)
    assert [node["differs"] for node in report["nodes"].values()] == [False] * 4 + [True]
    assert "[1, 3, 6, 5]" in report["nodes"]["e"]["mismatch"]


def test_a_vendors_clipped_overflow_is_found():
    values = values_of(network(9000))
    values["c"] = values["c"].clip(-65504, 65504)
    dumps = save_dumps({"x": X, "b": values["b"], "c": values["c"]})
    report = compare(save_model(network(9000)), "--against", dumps, status=3)
    assert report["nodes"]["c"]["overflow"]["cause"] == "result"


def test_bad_dumps_are_refused():
    options = ["compare", save_model(network()), "--against", "dumps"]
    assert "dumps" in refusal(*options)
    save_dumps({"other": X})
    assert "no .npy file in 'dumps'" in refusal(*options)
    save_dumps({"a": X})
    assert "must be in it, or be given" in refusal(*options)
    Path("dumps/x.npy").write_bytes(Path("dumps/a.npy").read_bytes()[:-4])
    assert "x.npy" in refusal(*options)


@pytest.mark.parametrize(
    "options",
    [
        ["--device", "cpu"] * 3,
        ["model.onnx", "--against", "."],
        ["--against", ".", *ON_SIMULATOR],
        ["--range", "x=0:1", "--inputs", "."],
    ],
)
def test_wrong_usage(options):
    assert mdconvert("compare", save_model(network()), *options, status=2).stderr


def test_names_stay_text():
    model = parse_model("g (float[4] x) => (float[4] y) {y = Exp(x)}")
    model.graph.node[0].name = "../\x1b[31m%s|"
    options = [save_model(model), *ON_SIMULATOR, "--range", "x=12:13", "--dump", "d"]
    done = mdconvert("compare", *options, status=3)
    assert "'../\\x1b[31m%s|'" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
