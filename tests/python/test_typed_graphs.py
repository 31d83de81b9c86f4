"""Graphs typed by hand: the short forms, and what a mistake is told."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from support import load_yaml, mdconvert, refusal, run_onnxruntime

GRAPH = """\
graph:
  inputs:
    - {name: x, dtype: float32, shape: [N, 4]}
  constants:
    - {name: scale, value: [[2.0, 3]]}
  nodes:
    - id: halves
      op: onnx.Split
      attrs: {axis: 1, num_outputs: 2}
    - id: scaled
      op: onnx.Mul
    - id: leaky
      op: onnx.LeakyRelu
      inputs: [halves]
      attrs: {alpha: 2}
  edges:
    - {from: x, to: halves:0}
    - {from: halves:1, to: scaled:0}
    - {from: scale, to: scaled:1}
  resource:
    default_device: cpu
    placements:
      - {node: leaky, device: [cpu, gpu]}
"""


def typed(text=GRAPH, encoding="utf-8"):
    Path("graph.yaml").write_bytes(text.encode(encoding))
    return "graph.yaml"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(GRAPH, "utf-8"), (GRAPH.replace("\n", " \r\n"), "utf-8-sig"), (f"---\n{GRAPH}...", "utf-16")],
)
def test_unread_results_are_the_outputs(text, encoding):
    mdconvert(typed(text, encoding), "-o", "out.onnx")
    model = onnx.load("out.onnx")
    assert [output.name for output in model.graph.output] == ["scaled", "leaky"]
    assert model.opset_import[0].version == 21
    scaled, leaky = run_onnxruntime("out.onnx", {"x": np.array([[-1, 2, 3, 4]], np.float32)})
    assert (scaled.tolist(), leaky.tolist()) == ([[6, 12]], [[-2, 2]])


def test_it_is_its_own_source_and_keeps_its_resources():
    mdconvert(typed(), "-o", "out.yaml")
    assert (
        load_yaml("out.yaml")["graph"]["resource"] == load_yaml("graph.yaml")["graph"]["resource"]
    )
    mdconvert("revert", "out.yaml", "-o", "back")
    assert Path("back/graph.yaml").read_text() == GRAPH
    assert "overwrite" in refusal("graph.yaml", "-o", "graph.yaml")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("  nodes:", "  nodse:", ["line 6", "did you mean 'nodes'"]),
        ("float32", "flaot32", ["line 3", "did you mean 'float32'"]),
        ("dtype:", "type:", ["line 3", "write 'dtype: float32'"]),
        ("[N, 4]", "[N, 4.5]", ["line 3", "integer"]),
        ("onnx.Mul", "Mul", ["line 11", "did you mean 'onnx.Mul'"]),
        ("onnx.LeakyRelu", "onnx.LeakyReLU", ["line 13", "did you mean 'onnx.LeakyRelu'"]),
        ("[halves]", "[halfes]", ["line 14", "did you mean 'halves'"]),
        ("to: scaled:1", "to: scaeld:1", ["line 19", "did you mean 'scaled'"]),
        ("to: scaled:1", "to: scaled:99999999999", ["line 19", "no input 99999999999"]),
        ("to: scaled:1", "to: scaled:0", ["line 19", "already reads"]),
        ("id: leaky", "id: scaled", ["line 12", "line 10"]),
        ("alpha: 2", "alpha: steep", ["line 15", "number", "'steep'"]),
        ("alpha: 2", "alpha: 1e39", ["line 15", "float32 cannot hold"]),
        ("axis: 1", "axis: 1.5", ["line 9", "integer"]),
        ("value: [[2.0, 3]]", "shape: [3], value: [2, 3]", ["line 5", "needs 3 values"]),
        ("value: [[2.0, 3]]", "dtype: int8, value: 128", ["line 5", "int8 cannot hold 128"]),
        ("value: [[2.0, 3]]", "value: [[1, 2], [3], [4, 5, 6]]", ["line 5", "differ in length"]),
        ("from: x,", "from: leaky,", ["cycle"]),
        ("[N, 4]}", "[N, 4}", ["line 3, column"]),
        ("  nodes:", "\tnodes:", ["line 6", "not tabs"]),
        ("id: halves", "id:\u00a0halves", ["line 8", "no-break space"]),
        ("graph:", "```yaml\ngraph:", ["line 1", "Markdown fence"]),
        ("graph:", "metadef: 2\ngraph:", ["version 2"]),
    ],
)
def test_a_mistake_gets_its_line_and_a_suggestion(old, new, words):
    assert old in GRAPH
    message = refusal(typed(GRAPH.replace(old, new)), "-o", "out.yaml")
    for word in ("graph.yaml", *words):
        assert word in message
