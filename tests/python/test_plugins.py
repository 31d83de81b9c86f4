"""Plugins: the two examples, built outside the tree, and what becomes of broken ones."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import assert_close, read_outputs, save_inputs
from support import ROOT, load_yaml, mdconvert, parse_model, refusal, run_onnxruntime, save_model

SNAKE = "g (float[N, 4] x) => (float[N, 4] y) {s = Sin(x) p = Pow(s, two) y = Add(x, p)}"
DENSE = """g (float[2, 8] x) => (float[2, 4] y) {
    [first] a = Gemm(x, w1, b1)  [relu] r = Relu(a)  [squash] t = Tanh(r)
    [second] y = Gemm(t, w2, b2)
}"""
X = np.linspace(-2, 2, 16, dtype=np.float32)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A folder with both examples, each built from a copy with nothing but the header."""
    top = tmp_path_factory.mktemp("examples")
    shutil.copy(ROOT / "include/metadef_plugin.h", top)
    for name in ("operator", "device"):
        source = shutil.copytree(ROOT / "examples/plugins" / name, top / name)
        options = [f"-DCMAKE_INCLUDE_PATH={top}", "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"]
        for step in (
            ["-S", source, "-B", source / "build", "-G", "Ninja", *options],
            ["--build", source / "build"],
            ["--install", source / "build", "--prefix", top],
        ):
            subprocess.run(["cmake", *step], check=True, capture_output=True)
    return top / "lib/mdconvert/plugins"


def build_plugin(name, fields, manifest="operators: [onnx.Sin]", prelude=""):
    """A plugin in plugins/, whose library leaves the file NAME.opened when it is loaded."""
    Path("plugins").mkdir(exist_ok=True)
    source = f"""#include <metadef_plugin.h>
        #include <stdio.h>
        __attribute__((constructor))
        static void tell(void) {{ fclose(fopen("{name}.opened", "w")); }}
        {prelude}
        const md_plugin *md_plugin_entry(void) {{
            static const md_plugin plugin = {{{fields}}};
            return &plugin;
        }}"""
    command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/include", "-o", f"plugins/lib{name}.so"]
    subprocess.run([*command, "-xc", "-"], input=source, text=True, check=True)
    Path(f"plugins/{name}.plugin.yaml").write_text(f"abi: 1\nlibrary: lib{name}.so\n{manifest}\n")


def snake_model():
    model = parse_model(SNAKE, two=np.float32(2))
    return model, save_model(model), save_inputs({"x": X.reshape(4, 4)})


def dense_model():
    random = np.random.default_rng(0)
    shapes = {"w1": (8, 6), "b1": (6,), "w2": (6, 4), "b2": (4,)}
    weights = {name: random.uniform(-1, 1, shape).astype("f") for name, shape in shapes.items()}
    model = parse_model(DENSE, **weights)
    return model, save_model(model), save_inputs({"x": X.reshape(2, 8)})


def steps(*arguments, **options):
    plan = json.loads(mdconvert("plan", *arguments, "--json", **options).stdout)
    return [(step["device"], step["kernel"]) for step in plan["steps"]]


def test_an_operator_is_found_and_run_by_its_plugin_and_the_yaml_stands_without_it(examples):
    model, path, inputs = snake_model()
    expected = run_onnxruntime(path, {"x": X.reshape(4, 4)})
    mdconvert(path, "-o", "out.yaml", "--plugins", examples)
    converted = load_yaml("out.yaml")
    assert [node["op"] for node in converted["graph"]["nodes"]] == ["example.Snake"]
    assert converted["plugins"] == ["snake"]
    environment = {**os.environ, "MDCONVERT_PLUGIN_PATH": f"/nowhere:{examples}"}
    assert steps("out.yaml", env=environment) == [("cpu", "snake")]
    for flags in (["--plugins", examples], []):
        mdconvert("run", "out.yaml", "--inputs", inputs, "-o", "out", *flags)
        assert_close(read_outputs(model, "out"), expected)
    mdconvert("review", "out.yaml", "--reject", "--rule", "snake")
    assert len(load_yaml("out.yaml")["graph"]["nodes"]) == 3
    assert "frequency" in mdconvert("ops", "example.Snake", "--plugins", examples).stdout


def test_a_device_takes_what_it_can_and_the_rest_falls_back(examples):
    model, path, inputs = dense_model()
    flags = ["--plugins", examples, "--device", "fpga"]
    assert [kernel if device == "fpga" else device for device, kernel in steps(path, *flags)] == [
        *("upload", "fpga.linear", "fpga.relu", "download", "cpu"),
        *("upload", "fpga.linear", "download"),
    ]
    told = mdconvert("run", path, "--inputs", inputs, "-o", "out", *flags).stderr
    assert "'squash' (onnx.Tanh) runs on cpu, since fpga declines it" in told
    (got,) = read_outputs(model, "out")
    (expected,) = run_onnxruntime(path, {"x": X.reshape(2, 8)})
    assert np.array_equal(got * 256, np.round(got * 256))
    assert np.abs(got - expected).max() < 0.03
    assert "'squash'" in refusal("run", path, "--inputs", inputs, *flags, "--strict")
    assert {device for device, _ in steps(path, *flags, "--max-error", "1e-4")} == {"cpu"}


@pytest.mark.release_only
def test_a_plugins_device_is_listed(examples):
    assert "fixed point" in mdconvert("devices", "--plugins", examples).stdout


def test_a_devices_faults_name_the_cause(examples):
    _, path, _ = dense_model()
    flags = ["--plugins", examples, "--device", "fpga"]
    inputs = save_inputs({"x": X.reshape(2, 8) * 100})
    assert "outside the card's range" in refusal("run", path, "--inputs", inputs, *flags)
    np.save("x.npy", np.zeros(3 << 20, np.float32))
    path = save_model(parse_model("g (float[N] x) => (float[N] y) {y = Relu(x)}"))
    assert "memory is exhausted" in refusal("run", path, "--input", "x.npy", *flags)


@pytest.mark.parametrize(("rows", "device"), [(1, "cpu"), (512, "fpga")])
def test_among_listed_devices_cost_decides(examples, rows, device):
    Path("graph.yaml").write_text(f"""graph:
      inputs:
        - {{name: x, dtype: float32, shape: [{rows}, 1024]}}
        - {{name: w, dtype: float32, shape: [1024, 1024]}}
      nodes: [{{id: dense, op: nn.Linear, inputs: [x, w], affinity: [cpu, fpga]}}]
    """)
    assert {name for name, _ in steps("graph.yaml", "--plugins", examples)} == {device}


def test_no_unused_plugin_is_opened():
    build_plugin("idle", "1, sizeof plugin")
    for i in range(100):
        Path(f"plugins/p{i}.plugin.yaml").write_text(
            f"abi: 1\nlibrary: libidle.so\noperators: [acme.Op{i}]\n"
            f"devices: [{{name: card{i}, kind: npu}}]\n"
        )
    _, path, inputs = dense_model()
    assert (
        "warning" not in mdconvert("run", path, "--inputs", inputs, "--plugins", "plugins").stderr
    )
    mdconvert(path, "-o", "out.yaml", "--plugins", "plugins")
    assert not Path("idle.opened").exists()
    mdconvert(snake_model()[1], "-o", "snake.yaml", "--plugins", "plugins")
    assert Path("idle.opened").exists()


def test_each_broken_plugin_is_named_and_the_rest_work(examples):
    shutil.copytree(examples, "plugins")
    same = "operator: {name: example.Snake, inputs: [{name: x}], outputs: [{name: y}]}"
    build_plugin("future", "2, sizeof plugin")
    build_plugin("twin", f'1, sizeof plugin, "{same}"')
    build_plugin(
        "unruly", '1, sizeof plugin, 0, "- {rule: lift.x, why: y, match: Sin(, replace: x}"'
    )
    build_plugin("usurper", "1, sizeof plugin", "devices: [{name: cpu, kind: cpu}]")
    library = Path("plugins/libsnake.so").read_bytes()
    for name, contents in {"cut": library[:2000], "junk": b"junk", "missing": None}.items():
        Path(f"plugins/{name}.plugin.yaml").write_text(
            f"{{abi: 1, library: lib{name}.so, operators: [onnx.Sin]}}"
        )
        if contents:
            Path(f"plugins/lib{name}.so").write_bytes(contents)
    Path("plugins/newer.plugin.yaml").write_text("{abi: 7, library: libsnake.so}")
    Path("plugins/afar.plugin.yaml").write_text("{abi: 1, library: ../libsnake.so}")
    done = mdconvert("plan", snake_model()[1], "--plugins", "plugins", "--plugins", examples)
    causes = {
        "future": "ABI version 2",
        "twin": "defined already",
        "unruly": "line 1",
        "usurper": "already a device 'cpu'",
        "cut": "cut short",
        "junk": "no shared library",
        "missing": "No such file",
        "newer": "ABI version 7",
        "afar": "without a folder",
        "snake": "has that name too",
    }
    for name, cause in causes.items():
        (line,) = [line for line in done.stderr.splitlines() if f"plugin '{name}'" in line]
        assert cause in line
    assert " snake " in done.stdout


def test_an_operator_with_only_a_kernel_runs_and_a_model_cannot_name_a_library():
    prelude = """
        static bool run(md_plugin_call *call) {
            const float *x = call->inputs[0]->memory;
            size_t count = call->inputs[0]->count;
            for (size_t i = 0; i < count; i++)
                ((float *)call->outputs[0]->memory)[i] = x[count - 1 - i];
            return true;
        }
        static const md_plugin_kernel kernel =
            {sizeof kernel, "flip", "acme.Flip", "cpu", .run = run};
        static const md_plugin_kernel *const kernels[] = {&kernel, 0};"""
    definition = (
        "operator: {name: acme.Flip, inputs: [{name: x, dtype: float32}], "
        "outputs: [{name: y, dtype: float32, shape_inference: same_as_input}]}"
    )
    fields = f'1, sizeof plugin, "{definition}", 0, kernels'
    build_plugin("flip", fields, "operators: [acme.Flip]", prelude)
    Path("graph.yaml").write_text("""
    plugins: [plugins/flip.plugin.yaml, plugins/libflip.so]
    graph:
      inputs: [{name: x, dtype: float32, shape: [N]}]
      nodes: [{id: y, op: acme.Flip, inputs: [x]}]
    """)
    np.save("x.npy", X)
    assert "acme.Flip" in refusal("run", "graph.yaml", "--input", "x.npy")
    mdconvert("run", "graph.yaml", "--input", "x.npy", "-o", "y.npy", "--plugins", "plugins")
    assert np.array_equal(np.load("y.npy"), X[::-1])
    np.save("x.npy", X[:0])
    mdconvert("run", "graph.yaml", "--input", "x.npy", "-o", "y.npy", "--plugins", "plugins")
    assert np.load("y.npy").shape == (0,)
    Path("constant.yaml").write_text("""graph:
      nodes:
        - {id: c, op: onnx.Constant, attrs: {value_floats: [1.0, 2.0, 3.0]}}
        - {id: y, op: acme.Flip, inputs: [c]}
    """)
    mdconvert("run", "constant.yaml", "-o", "y.npy", "--plugins", "plugins")
    assert np.load("y.npy").tolist() == [3, 2, 1]
