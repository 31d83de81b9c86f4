"""The OpenVINO back end, on OpenVINO's CPU device. tests/kernels holds its results to ONNX."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from devices import assert_runs_case, devices_of_nodes, normal, plan_on, run_on
from running import assert_close, save_inputs
from support import CORPUS, ROOT, mdconvert, parse_model, refusal, save_model

# The package is only located: importing it would start its telemetry.
PACKAGE = Path(importlib.util.find_spec("openvino").origin).parent
LIBRARY = next(PACKAGE.glob("libs/libopenvino_c.so*"))
EXPORTS = ["gemma_sdpa_dynamo", "mobilenet_v3_ts14", "unet_ts14"]
COMPILE = ["cc", "-std=c17", "-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{ROOT}"]

MODEL = parse_model(
    "g (float[3, 8] x) => (float[3, 8] y) {product = MatMul(x, w) y = Tanh(product)}",
    w=normal(8, 8),
)
FEEDS = {"x": normal(3, 8, seed=1)}
EXPECTED = np.tanh(FEEDS["x"] @ normal(8, 8))


def pointing_at(path, **more):
    return {**os.environ, "MDCONVERT_OPENVINO": str(path), **more}


def run_arguments(device):
    return [
        "run",
        save_model(MODEL),
        "--inputs",
        save_inputs(FEEDS),
        "--device",
        device,
        "-o",
        "y.npy",
    ]


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    path = tmp_path_factory.mktemp("double") / "double.so"
    links = ["-Wl,--no-as-needed", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"]
    source = ROOT / "tests/openvino/double.c"
    subprocess.run([*COMPILE, "-shared", "-fPIC", source, *links, "-o", path], check=True)
    return path


def test_our_declarations_are_those_of_its_headers():
    header = "backends/npu/openvino/api.h"
    functions = re.findall(r"\(\*(\w+)\)\(", (ROOT / header).read_text())
    assert "core_compile_model" in functions
    bindings = ", ".join(f".{name} = ov_{name}" for name in functions)
    fields = ["ov_version_t, buildNumber", "ov_available_devices_t, devices"]
    fields += ["ov_available_devices_t, size", "ov_shape_t, rank", "ov_shape_t, dims"]
    types = [
        "ov_status_e",
        "ov_element_type_e",
        "ov_version_t",
        "ov_available_devices_t",
        "ov_shape_t",
    ]
    sizes = [f"offsetof({field})" for field in fields] + [f"sizeof({name})" for name in types]
    Path("check.c").write_text(f"""
        #include "{header}"
        #ifdef OPENVINO_C_API
        const md_openvino_api api = {{{bindings}}};
        #endif
        const size_t layout[] = {{{", ".join(sizes)}}};
    """)
    layouts = []
    for theirs in [[], ["-isystem", PACKAGE / "include", "-include", "openvino/c/openvino.h"]]:
        subprocess.run([*COMPILE, *theirs, "-S", "check.c"], check=True)
        layouts.append(re.findall(r"\.(?:quad|xword)\s+(\d+)", Path("check.s").read_text()))
    assert len(layouts[0]) == len(sizes)
    assert layouts[0] == layouts[1]


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_run_on_it(name):
    assert_runs_case("openvino:CPU", CORPUS / "exports" / name, 0.95, relative=1e-3, absolute=1e-4)


def test_what_it_declines_falls_back_between_two_subgraphs():
    model = parse_model(
        "g (float[N] x) => (float[N] y) {a = Exp(x) b = Neg(a) odd = Asinh(b) y = Add(odd, a)}"
    )
    x = normal(9)
    (y,), said = run_on("openvino:CPU", model, {"x": x}, "--repeat", 3, "--no-rewrite")
    assert_close(y, np.arcsinh(-np.exp(x)) + np.exp(x))
    assert "odd" in said
    steps = plan_on("openvino:CPU", "model.onnx", "--no-rewrite")["steps"]
    assert [(step["device"], step["nodes"]) for step in steps if step["nodes"]] == [
        ("openvino:CPU", ["a", "b"]),
        ("cpu", ["odd"]),
        ("openvino:CPU", ["y"]),
    ]
    assert {"upload", "download"} <= {step["kernel"] for step in steps}


@pytest.mark.parametrize("index", [5, -6, 2**32])
def test_an_index_out_of_range_is_an_error(index):
    model = parse_model("g (int64[2] i) => (float[2, 3] y) {y = Gather(w, i)}", w=normal(5, 3))
    inputs = save_inputs({"i": np.int64([-5, index])})
    options = ["--inputs", inputs, "--device", "openvino:CPU", "--strict", "-o", "y.npy"]
    assert f"index {index} is outside" in refusal("run", save_model(model), *options)


def test_its_temporary_model_is_removed():
    Path("temporary").mkdir()
    mdconvert(*run_arguments("openvino:CPU"), env={**os.environ, "TMPDIR": "temporary"})
    assert_close(np.load("y.npy"), EXPECTED)
    assert not list(Path("temporary").iterdir())


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("MDCONVERT_OPENVINO", "my [env]"),
        ("MDCONVERT_OPENVINO", "my [env]/lib/python3.99/site-packages/openvino"),
        ("VIRTUAL_ENV", "my [env]"),
    ],
)
def test_it_is_looked_for_in_a_python_environment(variable, value):
    folder = Path("my [env]/lib/python3.99/site-packages/openvino/libs").resolve()
    folder.mkdir(parents=True)
    (folder / "libopenvino_c.so.1").write_text("not a library")
    said = refusal(*run_arguments("openvino:CPU"), env={variable: str(Path(value).resolve())})
    assert "cannot be loaded" in said
    assert str(folder) in said


def test_a_missing_or_wrong_library_is_named():
    said = refusal(*run_arguments("openvino:CPU"), env=pointing_at("nowhere"))
    assert "MDCONVERT_OPENVINO is 'nowhere', where there is no libopenvino_c.so" in said
    other = next(PACKAGE.glob("libs/libhwloc.so*"))
    assert "it is not OpenVINO" in refusal(*run_arguments("openvino:CPU"), env=pointing_at(other))
    said = mdconvert(*run_arguments("npu"), env=pointing_at("nowhere")).stderr
    assert "npu is npu-sim" in said


@pytest.mark.parametrize("name", ["TPU", "AUTO"])
def test_a_device_that_it_lacks_is_an_error(name):
    said = refusal(*run_arguments(f"openvino:{name}"))
    assert f"no device '{name}'" in said
    assert "it has openvino:CPU" in said


def test_an_npu_comes_first_and_declares_float16(double):
    env = pointing_at(double)
    assert "npu is openvino:NPU" in mdconvert(*run_arguments("npu"), env=env).stderr
    assert_close(np.load("y.npy"), EXPECTED, 1e-2, 1e-2)
    placed = devices_of_nodes(plan_on("npu", "model.onnx", "--max-error", "5e-3", env=env))
    assert placed == {"product": "cpu", "y": "openvino:NPU"}
    placed = devices_of_nodes(plan_on("openvino:CPU", "model.onnx", "--max-error", "1e-6"))
    assert set(placed.values()) == {"openvino:CPU"}


@pytest.mark.parametrize(
    ("failing", "message"),
    [
        ("compile", "from 'product' to 'y': OpenVINO could not compile it: Device with \"BROKEN\""),
        ("infer", "OpenVINO could not run it"),
    ],
)
def test_its_failures_are_messages(double, failing, message):
    assert message in refusal(
        *run_arguments("openvino:NPU"), env=pointing_at(double, FAILING=failing)
    )
