"""Real exporters' spellings are lifted, and the result gives the recorded values."""

from collections import Counter

import numpy as np
import onnx
import pytest
from support import CORPUS, load_yaml, mdconvert, run_onnxruntime

CASES = sorted(path.parent for path in (CORPUS / "exports").glob("*/expect.txt"))


def tensors(folder, stem):
    return [onnx.load_tensor(path) for path in sorted(folder.glob(f"{stem}_*.pb"))]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_block_is_found_and_keeps_its_values(case):
    mdconvert(case / "model.onnx", "-o", "model.yaml")
    counts = Counter(node["op"] for node in load_yaml("model.yaml")["graph"]["nodes"])
    lines = (case / "expect.txt").read_text().splitlines()
    expected = {op: int(count) for op, count in map(str.split, lines)}
    assert {op: counts[op] for op in expected} == expected

    mdconvert("model.yaml", "-o", "out.onnx")
    data = case / "test_data_set_0"
    names = [value.name for value in onnx.load("out.onnx").graph.input]
    inputs = map(onnx.numpy_helper.to_array, tensors(data, "input"))
    outputs = run_onnxruntime("out.onnx", dict(zip(names, inputs, strict=True)))
    for got, recorded in zip(outputs, tensors(data, "output"), strict=True):
        np.testing.assert_allclose(got, onnx.numpy_helper.to_array(recorded), rtol=1e-3, atol=1e-4)
