"""The CPU back end, in what the cases of tests/kernels cannot say."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gpus import CHECK_KERNELS, needs_check_kernels
from random_graphs import random_case
from running import save_inputs, single_node
from support import CORPUS, mdconvert, refusal, save_model


@needs_check_kernels
def test_random_graphs_agree_with_the_reference():
    Path("cases.yaml").write_text(json.dumps([random_case(seed) for seed in range(300)]))
    command = [CHECK_KERNELS, "cpu", "--seeds", "1", "cases.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("300 cases")


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "complaint"),
    [
        ("Gather", [ones(3, 2), [1, 3]], {}, "index 3 is outside an axis of size 3"),
        ("GatherND", [ones(3, 2), [[0, -3]]], {}, "index -3 is outside an axis of size 2"),
        ("GatherElements", [ones(3, 2), [[5, 0]]], {}, "index 5 is outside an axis of size 3"),
        ("ScatterND", [ones(3, 2), [[2**40]], ones(1, 2)], {}, "is outside an axis of size 3"),
        ("Div", [[1, 2], [1, 0]], {}, "zero"),
        (
            "RNN",
            [ones(2, 1, 3), ones(1, 4, 3), ones(1, 4, 4), None, np.int32([3])],
            {"hidden_size": 4},
            "sequence length 3 is outside 0 to 2",
        ),
        (
            "RotaryEmbedding",
            [ones(1, 1, 2, 4), ones(5, 2), ones(5, 2), [[0, 5]]],
            {},
            "position 5 is outside the cache",
        ),
    ],
)
def test_a_value_out_of_range_is_refused(op, inputs, attributes, complaint):
    model, feeds = single_node(op, 23, inputs, **attributes)
    message = refusal("run", save_model(model), "--inputs", save_inputs(feeds), "-o", "out")
    assert complaint in message
    assert "'only'" in message


@pytest.mark.parametrize("channels", [3, 16, 21])
def test_an_edge_may_be_stored_in_blocks_of_channels(channels):
    Path("graph.yaml").write_text(f"""
graph:
  name: blocked
  inputs: [{{name: x, dtype: float32, shape: [2, {channels}, 5, 7]}}]
  nodes:
    - {{id: first, op: onnx.Neg, inputs: [x]}}
    - {{id: second, op: onnx.Relu}}
  edges:
    - {{from: "first:0", to: "second:0", layout: NC1HWC0}}
""")
    x = np.random.default_rng(0).standard_normal((2, channels, 5, 7), np.float32)
    np.save("x.npy", x)
    assert "to NC1HWC0" in mdconvert("plan", "graph.yaml").stdout
    mdconvert("run", "graph.yaml", "--input", "x=x.npy", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), np.maximum(-x, 0))


@pytest.mark.parametrize("folder", sorted(CORPUS.glob("exports/*/")), ids=lambda path: path.name)
def test_an_exported_model_leaves_nothing_to_the_reference(folder):
    inputs = folder / "test_data_set_0"
    done = mdconvert("run", folder / "model.onnx", "--inputs", inputs, "-o", "out", "--profile")
    kernels = [line.split()[5] for line in done.stdout.splitlines() if " ms " in line]
    assert kernels
    assert "reference" not in kernels
