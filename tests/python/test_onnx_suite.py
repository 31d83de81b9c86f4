"""ONNX's own backend tests, on the reference evaluator."""

import re
from pathlib import Path

import onnx
import pytest
from running import assert_close, read_outputs
from support import ONNX_SUITE, mdconvert, refusal

CASES = sorted(str(path.parent.relative_to(ONNX_SUITE)) for path in ONNX_SUITE.rglob("model.onnx"))
LISTED = Path(__file__).with_name("onnx_suite_refusals.txt").read_text().splitlines()
REFUSALS = dict(line.split(": ") for line in LISTED if not line.startswith("#"))
# These records hold NumPy's random numbers, or int8 products that wrap where they should saturate.
UNREPEATABLE = re.compile(r"node/test_(bernoulli|training_dropout(?!_zero)|qlinearmatmul_.D_int8)")


def test_every_listed_refusal_is_a_case():
    assert len(CASES) > 1800
    assert set(REFUSALS) <= set(CASES)


@pytest.mark.parametrize("case", CASES)
def test_gives_the_recorded_outputs_or_a_listed_refusal(case):
    path = ONNX_SUITE / case / "model.onnx"
    record = path.with_name("test_data_set_0")
    arguments = ["run", path, "--inputs", record, "-o", "out", "--device=reference", "--no-rewrite"]
    if case in REFUSALS:
        assert REFUSALS[case] in refusal(*arguments)
        return
    mdconvert(*arguments)
    model = onnx.load(path)
    got, expected = read_outputs(model, "out"), read_outputs(model, record)
    if UNREPEATABLE.match(case):
        assert [(x.dtype, x.shape) for x in got] == [(x.dtype, x.shape) for x in expected]
    else:
        # The inverse transform's records are off by 2e-7 where the exact value is 0.
        assert_close(got, expected, 1e-3, 1e-6 if "dft_inverse" in case else 1e-7)
