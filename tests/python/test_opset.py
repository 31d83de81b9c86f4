"""--opset and --functions: the export is valid, and gives the same numbers in ONNX Runtime."""

import numpy as np
import onnx
import pytest
from support import CORPUS, mdconvert, parse_model, refusal, run_onnxruntime, save_model

X = np.random.default_rng(0).normal(size=(2, 3, 4)).astype(np.float32)
WEIGHTS = {
    "three": np.float32([1, 2, 3]),
    "four": np.float32([1, 2, 3, 4]),
    "one": np.int64(1),
    "two": np.int64(2),
}


def model_of(nodes, opset):
    used = {name: value for name, value in WEIGHTS.items() if name in nodes}
    text = f"g (float[N, 3, 4] x) => (float[N, 3, 4] y) {{ {nodes} }}"
    return save_model(parse_model(text, opset, **used))


def check_export(path, opset, feeds, expected):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert {entry.domain: entry.version for entry in model.opset_import}[""] == opset
    for got, wanted in zip(run_onnxruntime(path, feeds), expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("nodes", "source", "target"),
    [
        ("y = Softmax<axis=1>(x)", 11, 13),
        ("y = LogSoftmax<axis=1>(x)", 11, 21),
        ("y = Hardmax<axis=1>(x)", 13, 11),
        ("y = LogSoftmax<axis=1>(x)", 13, 11),
        ("m = ReduceMean<axes=[1]>(x) y = Sub(x, m)", 11, 18),
        ("y = Clip<min=-0.5>(x)", 9, 13),
        ("y = LayerNormalization(x, four, four)", 17, 11),
        ("y = Gelu(x)", 20, 13),
        ("y = HardSwish(x)", 14, 13),
        ("y = Trilu<upper=0>(x, one)", 14, 11),
        ("y = Trilu(x)", 14, 13),
        ("s = Shape<start=1>(x) o = Expand(four, s) y = Mul(x, o)", 15, 11),
        ("c = CastLike(two, x) y = Mul(x, c)", 15, 13),
        ("y = Pow(x, two)", 15, 11),
        ("c = GreaterOrEqual(x, four) d = LessOrEqual(x, x) e = And(c,d) y=Cast<to=1>(e)", 16, 11),
        ("i = Cast<to=7>(x) c = Clip(i, one, two) y = Cast<to=1>(c)", 13, 11),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--no-rewrite"]])
def test_a_node_means_the_same_at_another_opset(nodes, source, target, flags):
    path = model_of(nodes, source)
    mdconvert(path, "-o", "out.onnx", "--opset", target, *flags)
    check_export("out.onnx", target, {"x": X}, run_onnxruntime(path, {"x": X}))


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = Sub<broadcast=1, axis=1>(x, three)", X - WEIGHTS["three"][:, None]),
        ("y = PRelu(x, three)", np.where(X < 0, X * WEIGHTS["three"][:, None], X)),
    ],
)
def test_the_oldest_broadcasts_move_up(nodes, expected):
    mdconvert(model_of(nodes, 6), "-o", "out.onnx", "--opset", 13)
    check_export("out.onnx", 13, {"x": X}, [expected])


def test_every_node_that_cannot_move_is_named():
    path = model_of('[first] a = Einsum<equation="abc->abc">(x) [second] y = Celu(a)', 13)
    message = refusal(path, "-o", "out.onnx", "--opset", 11, "--no-rewrite")
    assert "opset 11 cannot hold node 'first' (onnx.Einsum)" in message
    assert "node 'second' (onnx.Celu)" in message


def test_ir_version_3_is_kept():
    model = parse_model(
        "g (float[2, 3, 4] x, float[4] four) => (float[2, 3, 4] y) "
        "{ a = Add(x, four) b = Identity(a) y = Mul(b, four) }",
        opset=8,
        ir_version=3,
        four=WEIGHTS["four"],
    )
    mdconvert(save_model(model), "-o", "out.onnx")
    assert onnx.load("out.onnx").ir_version == 3
    check_export("out.onnx", 8, {"x": X}, [(X + WEIGHTS["four"]) * WEIGHTS["four"]])


def tensors(folder, stem):
    return [onnx.load_tensor(path) for path in sorted(folder.glob(f"{stem}_*.pb"))]


@pytest.mark.parametrize("name", ["gemma_sdpa_dynamo", "gptj_eager_dynamo", "unet_ts14"])
@pytest.mark.parametrize("opset", [13, 17, 23])
@pytest.mark.parametrize("flags", [[], ["--functions"]])
def test_an_exported_architecture_moves_whole(name, opset, flags):
    case = CORPUS / "exports" / name
    data = case / "test_data_set_0"
    feeds = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors(data, "input")}
    mdconvert(case / "model.onnx", "-o", "out.onnx", "--opset", opset, *flags)
    check_export("out.onnx", opset, feeds, map(onnx.numpy_helper.to_array, tensors(data, "output")))
    domains = {function.domain for function in onnx.load("out.onnx").functions}
    assert ("nn" in domains) == bool(flags)
