"""The NPU simulator, and the precision contracts that it is the plainest user of."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from devices import assert_runs_case, devices_of_nodes, normal, plan_on, run_on
from running import save_inputs
from support import CORPUS, mdconvert, parse_model, refusal, save_model

EXPORTS = sorted(path.parent for path in CORPUS.glob("exports/*/model.onnx"))


def product_model(weights):
    depth, columns = weights.shape
    return parse_model(
        f"g (float[3, {depth}] x) => (float[3, {columns}] y) {{y = MatMul(x, w)}}", w=weights
    )


def product_in(accumulator, x, weights):
    """Rounds the operands to float16, each sum to the accumulator, and the result to float16."""
    left, right = (values.astype(np.float16).astype(np.float32) for values in (x, weights))
    sums = np.zeros((len(x), weights.shape[1]), accumulator)
    for k in range(len(weights)):
        sums = (sums.astype(np.float32) + np.outer(left[:, k], right[k])).astype(accumulator)
    return sums.astype(np.float16).astype(np.float32)


@pytest.mark.parametrize("case", EXPORTS, ids=lambda case: case.name)
def test_exports_run_on_it(case):
    assert_runs_case("npu-sim", case, 0.9, relative=2e-2, absolute=2e-2)


@pytest.mark.parametrize(
    ("options", "accumulator"), [([], np.float32), (["--accumulator", "fp16"], np.float16)]
)
def test_a_product_has_the_bits_of_its_accumulator(options, accumulator):
    x, weights = normal(3, 500), normal(500, 20, seed=1)
    (got,), _ = run_on("npu-sim", product_model(weights), {"x": x}, "--strict", *options)
    np.testing.assert_array_equal(got, product_in(accumulator, x, weights))
    assert (product_in(np.float16, x, weights) != product_in(np.float32, x, weights)).any()


def test_a_definition_chooses_the_accumulator_of_its_body():
    Path("ops").mkdir()
    Path("ops/dot.yaml").write_text("""
operator:
  name: my.Dot
  inputs: [{name: a}, {name: b}]
  outputs: [{name: y}]
  semantic: {reference: "MatMul(a, b)"}
  backend: {npu: {precision: {input: fp16, accumulator: fp16}}}
""")
    Path("graph.yaml").write_text("""
graph:
  inputs: [{name: a, dtype: float32, shape: [3, 200]}, {name: b, dtype: float32, shape: [200, 5]}]
  nodes: [{id: dot, op: my.Dot, inputs: [a, b], outputs: [y]}]
""")
    feeds = {"a": normal(3, 200), "b": normal(200, 5, seed=1)}
    options = ["--ops", "ops", "--device", "npu-sim", "--inputs", save_inputs(feeds)]
    mdconvert("run", "graph.yaml", *options, "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), product_in(np.float16, *feeds.values()))


def test_a_result_overflows_and_a_constant_is_clipped():
    model = parse_model(
        "g (float[3] x) => (float[3] y, float[3] z) {y = Mul(x, x) z = Min(x, fill)}",
        fill=np.float32([-3e38, -np.inf, 1]),
    )
    (y, z), _ = run_on("npu-sim", model, {"x": np.float32([255, 256, 1e-4])}, "--no-rewrite")
    np.testing.assert_array_equal(y, np.float16([255 * 255, np.inf, 1e-8]))
    np.testing.assert_array_equal(z, np.float16([-65504, -np.inf, 1e-4]))


def test_it_is_called_a_simulator_and_reports_no_speed():
    model = save_model(product_model(normal(4, 4)))
    options = ["--device", "npu-sim", "--inputs", save_inputs({"x": normal(3, 4)}), "--profile"]
    done = mdconvert("run", model, *options, "--repeat", 2)
    assert "simulator" in done.stderr
    assert " ms" not in done.stdout + done.stderr
    assert json.loads(mdconvert("run", model, *options, "--json").stdout)["median_ms"] is None
    assert "simulator" in mdconvert("plan", model, "--device", "npu-sim").stdout


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        ("(double[4] x) => (double[4] y) {y = Abs(x)}", "no float64"),
        ("(int64[4] x) => (int64[4] y) {y = Abs(x)}", "int64 only for indices"),
        ("(float[1,1,3,3,3] x) => (float[1,1,1,1,1] y) {y = Conv(x, x)}", "one or two axes"),
        ("(float[1,1,3,3] x) => (float[1,1,1,1] y) {y = Conv<strides=[64,1]>(x, x)}", "up to 63"),
        ("(float[1,8,1] x) => (float[1,8,2] y) {y = DFT(x)}", "names no NPU"),
    ],
)
def test_it_declines_what_such_hardware_lacks(graph, reason):
    model = save_model(parse_model(f"g {graph}"))
    assert devices_of_nodes(plan_on("npu-sim", model)) == {"y": "cpu"}
    assert reason in refusal("plan", model, "--device", "npu-sim", "--strict")


def test_its_memory_can_be_exhausted():
    small = {**os.environ, "MDCONVERT_NPU_SIM_MEGABYTES": "1"}
    wide = parse_model("g (float[N] x) => (float[N] y) {y = Abs(x)}")
    for model, x in [(product_model(normal(1024, 1024)), normal(3, 1024)), (wide, normal(600000))]:
        options = ["--device", "npu-sim", "--inputs", save_inputs({"x": x}), "-o", "y.npy"]
        assert "memory is exhausted" in refusal("run", save_model(model), *options, env=small)
    wrong = {**os.environ, "MDCONVERT_NPU_SIM_MEGABYTES": "lots"}
    assert "must be a number" in refusal("plan", "model.onnx", "--device", "npu-sim", env=wrong)


@pytest.mark.parametrize(
    ("most", "kept"),
    [(1e-2, {"product", "gelu", "y"}), (5e-3, {"y"}), (1e-4, set())],
)
def test_max_error_keeps_nodes_off_kernels_that_declare_more(most, kept):
    model = parse_model(
        "g (float[3, 8] x) => (float[3, 8] y)"
        "{product = MatMul(x, w) gelu = Gelu(product) y = Abs(gelu)}",
        w=normal(8, 8),
    )
    placed = devices_of_nodes(plan_on("npu-sim", save_model(model), "--max-error", most))
    assert {node for node, device in placed.items() if device == "npu-sim"} == kept
    (got,), said = run_on("npu-sim", model, {"x": normal(3, 8)}, "--max-error", most)
    (exact,), _ = run_on("reference", model, {"x": normal(3, 8)})
    assert np.abs(got - exact).max() <= most * np.abs(exact).max()
    assert ("declares an error of 0.01" in said) == (most < 1e-2)


def test_a_float16_model_meets_its_profile_unless_it_sums_in_float16():
    model = save_model(
        parse_model(
            "g (float16[3, 4096] x) => (float16[3, 2] y) {y = MatMul(x, w)}",
            w=normal(4096, 2).astype(np.float16),
        )
    )
    strict = ["--max-error", "1e-3"]
    assert devices_of_nodes(plan_on("npu-sim", model, *strict)) == {"y": "npu-sim"}
    narrow = plan_on("npu-sim", model, *strict, "--accumulator", "fp16")
    assert devices_of_nodes(narrow) == {"y": "cpu"}


@pytest.mark.parametrize(
    ("device", "kernels"),
    [
        ("npu-sim", ["upload", "vector", "convert", "cube.conv", "convert", "download"]),
        ("openvino:CPU", ["upload", "subgraph", "download"]),
    ],
)
def test_one_filter_of_a_pipeline_goes_there_and_back(device, kernels):
    Path("graph.yaml").write_text(f"""
graph:
  inputs: [{{name: x, dtype: float32, shape: [1, 3, 9, 8]}}]
  nodes:
    - {{id: gray, op: color.RGB2Gray, inputs: [x], outputs: [g]}}
    - {{id: edges, op: filter.Laplacian, inputs: [g], outputs: [e],
        attrs: {{border_mode: reflect}}}}
    - {{id: stretch, op: math.MaxMinNormalize, inputs: [e], outputs: [y]}}
  resource:
    placements: [{{node: edges, device: "{device}"}}]
""")
    steps = json.loads(mdconvert("plan", "graph.yaml", "--json").stdout)["steps"]
    assert [step["kernel"] for step in steps if step["device"] == device] == kernels
    report = json.loads(mdconvert("compare", "graph.yaml", "--json").stdout)
    assert [node["sides"][1]["device"] for node in report["nodes"]] == ["cpu", device, "cpu"]
