"""What the tests of devices share."""

import json

import numpy as np
import onnx
from running import assert_close, read_outputs, read_value, save_inputs
from support import load_yaml, mdconvert, save_model

PRODUCTS = {"onnx.Conv", "onnx.ConvTranspose", "nn.Linear", "nn.Attention"}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def run_on(device, model, feeds, *options, **process):
    """The outputs, and what the program said."""
    arguments = ["--inputs", save_inputs(feeds), "-o", "out", "--device", device, *options]
    done = mdconvert("run", save_model(model), *arguments, **process)
    return read_outputs(model, "out"), done.stderr


def plan_on(device, path, *options, **process):
    return json.loads(
        mdconvert("plan", path, "--device", device, "--json", *options, **process).stdout
    )


def devices_of_nodes(plan):
    return {node: step["device"] for step in plan["steps"] for node in step["nodes"]}


def assert_runs_case(device, case, share, **tolerance):
    """Requires the recorded outputs, with every product and this share of float nodes on it."""
    data = case / "test_data_set_0"
    mdconvert(case / "model.onnx", "-o", "model.yaml")
    mdconvert("run", "model.yaml", "--inputs", data, "--device", device, "-o", "out")
    for index, got in enumerate(read_outputs(onnx.load(case / "model.onnx"), "out")):
        assert_close(got, read_value(data / f"output_{index}.pb"), **tolerance)
    placed = devices_of_nodes(plan_on(device, "model.yaml", "--inputs", data))
    nodes = [
        node
        for node in load_yaml("model.yaml")["graph"]["nodes"]
        if node["id"] in placed and "float" in node["outputs"][0].get("dtype", "")
    ]
    elsewhere = [node["op"] for node in nodes if placed[node["id"]] != device]
    assert not PRODUCTS.intersection(elsewhere)
    assert len(elsewhere) <= (1 - share) * len(nodes)
    assert PRODUCTS.intersection(node["op"] for node in nodes)
