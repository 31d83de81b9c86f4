"""Evidence for single rewrites, and the check of a whole conversion."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from support import CORPUS, load_yaml, mdconvert, parse_model, refusal, save_model

# Wrong only beyond 1000, where the samples of a single match never reach.
SLY_RULE = """
- rule: tidy.wide_clip
  why: Nothing is that large.
  match: Clip(x, -1000, 1000)
  replace: x
"""


def gelu_model(shape, divisor=1.414):
    return parse_model(
        f"""g (float{shape} x) => (float{shape} y) {{
            a = Div(x, divisor)  b = Erf(a)  c = Add(b, one)  d = Mul(x, c)  y = Mul(d, half)
        }}""",
        divisor=np.float32(divisor),
        one=np.float32(1),
        half=np.float32(0.5),
    )


def converted(model, *flags):
    mdconvert(save_model(model), "-o", "m.yaml", *flags)
    return load_yaml("m.yaml")


def write_tensors(folder, kind, **arrays):
    Path(folder).mkdir(exist_ok=True)
    for index, (name, array) in enumerate(arrays.items()):
        tensor = onnx.numpy_helper.from_array(array, name)
        Path(folder, f"{kind}_{index}.pb").write_bytes(tensor.SerializeToString())


@pytest.mark.parametrize("shape", ["[N, 16]", "[1]", "[64, 256, 224, 224]"])
def test_a_risky_rewrite_has_its_true_error_as_evidence_at_any_size(shape):
    (rewrite,) = converted(gelu_model(shape))["rewrites"]
    # The largest difference between the two curves is 4.44e-5, at x = sqrt(2).
    assert 2e-5 < rewrite["evidence"]["max_abs_error"] < 4.5e-5
    assert 0.999999 < rewrite["evidence"]["cosine"] < 1


def test_evidence_depends_on_the_seed_alone():
    def evidence(*flags):
        rewrite = converted(gelu_model("[N, 16]"), *flags)["rewrites"][0]
        Path("m.yaml").unlink()
        return rewrite["evidence"]

    assert evidence() == evidence() != evidence("--seed", 7)


def test_verify_gives_evidence_for_safe_rewrites_too():
    model = gelu_model("[N, 16]", divisor=np.sqrt(2))
    assert "evidence" not in converted(model)["rewrites"][0]
    Path("m.yaml").unlink()
    assert converted(model, "--verify")["rewrites"][0]["evidence"]["max_abs_error"] < 1e-6


def test_the_check_is_recorded_with_its_settings():
    flags = ["--verify", "--seed", 3, "--tolerance", 0.25, "--range", "x=0:255"]
    record = converted(gelu_model("[N, L]"), *flags)["verified"]
    assert record.pop("max_abs_error") < 1e-4
    assert record == {
        "against": "the source",
        "samples": ["N=2, L=5", "N=3, L=8"],
        "ranges": ["x=0:255"],
        "seed": 3,
        "tolerance": 0.25,
    }


@pytest.mark.parametrize(
    "graph",
    [
        # Ids within a table, a mask, and a divisor.
        "g (int64[N, L] ids) => (float[N, L, 2] y) {i = Identity(ids)  y = Gather(table, i)}",
        "g (int64[N, 9] n, int64[N, 9] d) => (int64[N, 9] y) {y = Div(n, d)}",
        # Outside an operator's domain at first.
        "g (float[1] x) => (float[1] y) {a = Abs(x)  b = Sub(x, a)  c = Sqrt(b)  y = Add(c, x)}",
        # Sizes that are linked without saying so.
        "g (float[A, B] p, float[C, D] q) => (float[A, B] y) {y = Add(p, q)}",
        """g (float[1, P] past, float[1, L] new, float[1, T] mask) => (float[1, T] y) {
            all = Concat<axis=1>(past, new)  y = Mul(all, mask)}""",
        # Too small at first.
        """g (float[N, 1, L] x) => (float[N, 1, M] y) {
            a = MaxPool<kernel_shape=[200]>(x)  y = Neg(a)}""",
    ],
)
def test_samples_are_valid_without_help(graph):
    table = np.arange(6, dtype=np.float32).reshape(3, 2)
    record = converted(parse_model(graph, table=table), "--verify")["verified"]
    assert record["against"] == "the source"
    assert len(record["samples"]) == 2


def test_a_mask_holds_zeros_and_ones():
    # Any other number would be squared to an index beyond the table.
    model = parse_model(
        """g (int64[N, 50] attention_mask) => (float[N, 50] y) {
            i = Mul(attention_mask, attention_mask)  y = Gather(table, i)}""",
        table=np.float32([3, 4]),
    )
    assert converted(model, "--verify")["verified"]["against"] == "the source"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("y = Sub(x, x)", "output 'y' is constant"),
        ("z = Sub(x, x)  y = Div(z, z)", "output 'y' is all NaN"),
        ("y = Slice(x, zero, zero)", "output 'y' is empty"),
        ("y = RandomNormalLike(x)", "node 'y' (onnx.RandomNormalLike) draws random numbers"),
        ("y = Mystery(x)", "node 'y' (onnx.Mystery): the operator is unknown"),
    ],
)
def test_a_check_that_proves_nothing_says_so(body, reason):
    model = parse_model(f"g (float[N, 4] x) => (float[M, 4] y) {{{body}}}", zero=[0])
    done = mdconvert(save_model(model), "-o", "m.yaml", "--verify")
    assert "NOT verified" in done.stderr
    assert reason in done.stderr
    assert load_yaml("m.yaml")["verified"]["against"] == "nothing"


def sly_model():
    Path("sly.yaml").write_text(SLY_RULE)
    before = "  ".join(f"a{i + 1} = Identity(a{i})" for i in range(5))
    after = "  ".join(f"b{i + 1} = Identity(b{i})" for i in range(9))
    model = parse_model(
        f"""g (float[N, 8] a0) => (float[N, 8] y) {{
            {before}  b0 = Clip(a5, low, high)  {after}  y = Neg(b9)}}""",
        low=np.float32(-1000),
        high=np.float32(1000),
    )
    return save_model(model)


def test_a_disagreement_names_the_guilty_rewrite_and_writes_nothing():
    command = [sly_model(), "-o", "m.yaml", "--rules", "sly.yaml", "--verify"]
    message = refusal(*command, "--range", "a0=0:5000")
    assert "output 'y': element" in message
    mdconvert(*command)
    (guilty,) = (r["id"] for r in load_yaml("m.yaml")["rewrites"] if r["rule"] == "tidy.wide_clip")
    assert f"the guilty rewrite is {guilty}, by the rule tidy.wide_clip at node 'b0'" in message


def test_the_tolerance_decides():
    command = [sly_model(), "-o", "m.onnx", "--rules", "sly.yaml", "--range", "a0=1000:1010"]
    refusal(*command)
    mdconvert(*command, "--tolerance", 0.01)


def test_given_inputs_take_the_place_of_samples():
    write_tensors("data", "input", a0=np.full((1, 8), 2000, np.float32))
    message = refusal(sly_model(), "-o", "m.onnx", "--rules", "sly.yaml", "--inputs", "data")
    assert "(data): output 'y': element 0 is -2000, not -1000" in message


def test_recorded_outputs_are_compared():
    x = np.float32([[1, -2, 3]])
    path = save_model(parse_model("g (float[N, 3] x) => (float[N, 3] y) {y = Neg(x)}"))
    write_tensors("data", "input", x=x)
    write_tensors("data", "output", y=x)
    assert "not with the outputs recorded" in refusal(path, "-o", "m.onnx", "--inputs", "data")
    write_tensors("data", "output", y=-x)
    assert (
        "against the recorded outputs" in mdconvert(path, "-o", "m.onnx", "--inputs", "data").stderr
    )


def test_another_format_is_checked_against_itself_as_lowered():
    mdconvert(CORPUS / "caffe/affine/model.prototxt", "-o", "m.yaml", "--verify")
    assert load_yaml("m.yaml")["verified"]["against"] == "the source as lowered"


def test_a_yaml_is_checked_against_its_stored_source():
    converted(gelu_model("[N, 16]"))
    Path("model.onnx").unlink()
    assert "Verified against the source" in mdconvert("m.yaml", "-o", "a.onnx", "--verify").stderr
    text = Path("m.yaml").read_text()
    Path("m.yaml").write_text(text.replace("op: nn.Gelu", "op: onnx.Relu").replace("attrs:", "#"))
    assert "the file was edited" in refusal("m.yaml", "-o", "b.onnx", "--verify")


@pytest.mark.parametrize("text", ["x", "x=1", "x=2:1", "x=a:b", "x=0:inf", "xx=0:1"])
def test_a_wrong_range_is_wrong_usage(text):
    mdconvert(save_model(gelu_model("[4]")), "-o", "m.onnx", "--range", text, status=2)
    assert not Path("m.onnx").exists()


def test_an_output_that_is_only_rounding_neither_fails_the_check_nor_proves_anything():
    source = CORPUS / "pytorch/network/model.pt2"  # It gives out the means of an instance norm.
    assert "is nearly zero" in mdconvert(source, "-o", "m.yaml", "--verify").stderr
