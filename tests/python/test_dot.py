"""Drawings, as Graphviz reads them."""

import json
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest
from onnx import TensorProto, helper
from support import CORPUS, mdconvert, save_model

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def draw(source, form):
    mdconvert(source, "-o", "out.dot", "--no-rewrite")
    done = subprocess.run(["dot", f"-T{form}", "out.dot"], capture_output=True, check=True)
    return done.stdout


def test_subgraphs_are_clusters_that_read_outer_values():
    drawing = json.loads(draw(CORPUS / "onnx/control_flow.onnx", "json0"))
    titles = [shape["label"].split("\\n")[0] for shape in drawing["objects"]]
    edges = {(titles[edge["tail"]], titles[edge["head"]]) for edge in drawing["edges"]}
    assert {"body", "then_branch", "else_branch"} <= set(titles)
    assert {("x", "onnx.Loop"), ("flip", "onnx.If"), ("x", "onnx.Sub")} <= edges


def test_names_stay_text():
    names = ['"]; a -> b', "\\N\\", "&lt;b>", "é {x|y}", "\x1b[2J"]
    nodes = [helper.make_node("Relu", ["x"], [name], name=name) for name in names]
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1])]
    source = save_model(helper.make_model(helper.make_graph(nodes, '"', inputs, [])))
    shown = {text.text for text in ET.fromstring(draw(source, "svg")).iterfind(".//{*}text")}
    assert {*names[:-1], "\\x1b[2J"} <= shown
