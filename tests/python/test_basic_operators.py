"""Old versions and edge cases of the simple operators, which ONNX's backend tests leave out."""

import numpy as np
import pytest
from support import mdconvert, parse_model, refusal, save_model

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4) - 5
IMAGE = np.arange(32, dtype=np.float32).reshape(1, 2, 4, 4)
THREE = np.float32([1, 2, 3])
LOWEST = np.iinfo(np.int64).min

# The opset, the node, its inputs and its result.
RESULTS = [
    (6, "Add<broadcast=1, axis=1>(a, b)", [CUBE, THREE], CUBE + THREE[:, None]),
    (6, "PRelu(a, b)", [CUBE, THREE], np.where(CUBE < 0, CUBE * THREE[:, None], CUBE)),
    (1, "Tile(a, b, c)", [CUBE, np.float32(2), np.float32(1)], np.tile(CUBE, (1, 2, 1))),
    (1, 'Cast<to="INT32">(a)', [CUBE], CUBE.astype(np.int32)),
    (9, "Affine<alpha=2.0, beta=1.0>(a)", [CUBE], 2 * CUBE + 1),
    (9, "Scale<scale=3.0>(a)", [CUBE], 3 * CUBE),
    (9, "ImageScaler<scale=2.0, bias=[1.0, 2.0]>(a)", [IMAGE], 2 * IMAGE + THREE[:2, None, None]),
    (9, "Crop<border=[1, 2, 0, 1]>(a)", [IMAGE], IMAGE[:, :, 2:3, 1:]),
    (9, "Crop<border=[1, 0, 0, 0], scale=[3, 2]>(a)", [IMAGE], IMAGE[:, :, :3, 1:3]),
    (9, "DynamicSlice(a, b, c)", [CUBE, [0, 1], [1, 3]], CUBE[:1, 1:]),
    (9, "ConstantFill<value=2.0, extra_shape=[2]>(a)", [THREE], np.full((3, 2), 2, np.float32)),
    (9, "GivenTensorFill<shape=[3], values=[1.0, 2.0, 3.0]>()", [], THREE),
    (21, "Div(a, b)", [[LOWEST, -7], [-1, 2]], np.int64([LOWEST, -3])),
    (21, "Pow(a, b)", [[3], [39]], np.int64([3**39])),
    (21, "Max(a, b)", [np.uint64([2**63]), np.uint64([1])], np.uint64([2**63])),
    (21, "Max(a, b)", [np.float32([1, np.nan]), np.float32([np.nan, 1])], THREE[:2] * np.nan),
    (21, "ReduceSum<keepdims=0>(a)", [[2**60, 1]], np.int64(2**60 + 1)),
    (21, "ReduceLogSumExp<keepdims=0>(a)", [np.float32([1e30, 0])], np.float32(1e30)),
    (21, "Slice(a, b, c, , d)", [THREE, [-1], [LOWEST], [LOWEST]], THREE[2:]),
    (21, 'Pad<mode="reflect">(a, b)', [THREE, [5, 0]], np.pad(THREE, (5, 0), "reflect")),
    (21, 'Pad<mode="wrap">(a, b)', [THREE, [-1, 2]], np.float32([2, 3, 2, 3])),
]

REFUSALS = [
    ("Div(a, b)", [[1], [0]], "divided by zero"),
    ("Gather(a, b)", [THREE, [3]], "index 3 is outside an axis of size 3"),
    ("Reshape(a, b)", [THREE, [2, -1]], "element counts"),
    ("Reshape(a, b)", [THREE, [2**62, 4]], "large"),
    ("Slice(a, b, c, , d)", [THREE, [0], [1], [0]], "a step is 0"),
    ("Expand(a, b)", [THREE, [2]], "does not broadcast"),
    ("Tile(a, b)", [THREE, [2**62]], "too large"),
    ("Range(a, b, c)", [0, 5, 0], "never ends"),
    ("TopK(a, b)", [THREE, [4]], "K is larger"),
]


def save_node(node, inputs, opset=21):
    outputs = "y, z" if node.startswith("TopK") else "y"
    constants = dict(zip("abcd", inputs, strict=False))
    return save_model(parse_model(f"g () => (y) {{{outputs} = {node}}}", opset, **constants))


@pytest.mark.parametrize(("opset", "node", "inputs", "expected"), RESULTS)
def test_result(opset, node, inputs, expected):
    mdconvert("run", save_node(node, inputs, opset), "--no-rewrite", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), expected, strict=True)


@pytest.mark.parametrize(("node", "inputs", "message"), REFUSALS)
def test_refusal(node, inputs, message):
    assert message in refusal("run", save_node(node, inputs), "--no-rewrite", "-o", "y.npy")


def draw(node, *inputs):
    mdconvert("run", save_node(node, inputs), "--no-rewrite", "-o", "y.npy")
    return np.load("y.npy")


def test_seeded_uniform_numbers_are_numpys():
    drawn = draw("RandomUniform<shape=[1000], seed=7.0, dtype=11>()")
    np.testing.assert_array_equal(drawn, np.random.RandomState(7).uniform(size=1000))


def test_random_operators_have_their_distributions():
    normal = draw("RandomNormal<shape=[20000], mean=3.0, scale=2.0>()")
    np.testing.assert_allclose([normal.mean(), normal.std()], [3, 2], atol=0.05)
    classes = draw("Multinomial<sample_size=20000>(a)", np.log(THREE[None]))
    np.testing.assert_allclose(np.bincount(classes[0]) / 20000, THREE / 6, atol=0.02)
    assert draw("Bernoulli(a)", np.full(20000, 0.2)).mean() == pytest.approx(0.2, abs=0.02)
