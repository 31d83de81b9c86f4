"""Users' rules, the options that choose among rules, and --explain."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import load_yaml, mdconvert, parse_model, refusal, run_onnxruntime, save_model

TANGENT = {"rule": "tidy.tangent", "match": "Div(Sin(x), Cos(x))", "replace": "Tan(x)"}
TANGENT_THEN_SILU = """g (float[N, 8] x) => (float[N, 8] y) {
    s = Sin(x)  c = Cos(x)  t = Div(s, c)  gate = Sigmoid(t)  y = Mul(t, gate)}"""


def write_rules(*rules, path="rules/mine.yaml"):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Path(path).write_text("".join(f"- {json.dumps({'why': 'It is so.', **r})}\n" for r in rules))


def operators(path="m.yaml"):
    return [node["op"] for node in load_yaml(path)["graph"]["nodes"]]


def convert(graph, *flags, **initializers):
    return mdconvert(save_model(parse_model(graph, **initializers)), "-o", "m.yaml", *flags)


def test_a_users_rule_is_applied_with_evidence_and_is_never_exact():
    write_rules({**TANGENT, "risk": "exact"}, path="rules/deep/tangent.yaml")
    convert(TANGENT_THEN_SILU, "--rules", "rules")
    assert operators() == ["onnx.Tan", "nn.Silu"]
    document = load_yaml("m.yaml")
    assert document["rules"] == ["deep/tangent.yaml"]
    assert document["rewrites"][0]["risk"] == "low"
    assert document["rewrites"][0]["evidence"]["cosine"] > 0.999999


@pytest.mark.parametrize(
    ("dtype", "body", "match", "replace"),
    [
        ("float", "y = Clip(x, zero, six)", "Clip(x, 0, 6)", "Relu(x)"),
        ("float", "r = Sqrt(x)  y = Mul(r, r)", "Mul(Sqrt(x), Sqrt(x))", "x"),
        ("float", "y = Div(x, x)", "Div(x, x)", "Abs(Sign(x))"),
        ("int64", "y = Mul(x, x)", "Mul(x, x)", "Abs(x)"),
    ],
)
def test_a_match_whose_sides_disagree_is_not_applied(dtype, body, match, replace):
    write_rules({"rule": "tidy.wrong", "match": match, "replace": replace})
    graph = f"g ({dtype}[N, 3] x) => ({dtype}[N, 3] y) {{{body}}}"
    done = convert(graph, "--rules", "rules", "--explain", zero=np.float32(0), six=np.float32(6))
    assert "mine.yaml:1: rule tidy.wrong is not applied where its sides disagree" in done.stderr
    assert "tidy.wrong: the sides disagree" in done.stdout
    assert "tidy.wrong" not in [r["rule"] for r in load_yaml("m.yaml")["rewrites"]]


@pytest.mark.parametrize("phase", ["lower", "tidy"])
def test_a_match_that_cannot_run_is_high_risk(phase):
    write_rules({"rule": f"{phase}.swirl", "match": "acme.Swirl(x)", "replace": "Sin(x)"})
    model = parse_model("g (float[N] x) => (float[N] y) {y = acme.Swirl(x)}")
    model.opset_import.add(domain="acme", version=1)
    mdconvert(save_model(model), "-o", "m.yaml", "--rules", "rules")
    (rewrite,) = load_yaml("m.yaml")["rewrites"]
    assert (rewrite["risk"], rewrite["status"]) == ("high", "pending")
    assert list(rewrite["evidence"]) == ["note"]
    assert rewrite["evidence"]["note"].startswith("no evidence")


def test_a_yaml_is_rewritten_further_only_for_new_rules():
    convert(TANGENT_THEN_SILU, "--disable", "silu")
    write_rules(TANGENT)
    mdconvert("m.yaml", "-o", "second.yaml", "--rules", "rules")
    assert operators("second.yaml") == ["onnx.Tan", "onnx.Sigmoid", "onnx.Mul"]

    # An edit that the stored rule would match stands, until another rule is given.
    text = Path("second.yaml").read_text()
    Path("second.yaml").write_text(text.replace("op: onnx.Sigmoid", "op: onnx.Identity"))
    mdconvert("second.yaml", "-o", "third.yaml", "--rules", "rules")
    assert "onnx.Identity" in operators("third.yaml")


def test_replay_needs_no_folder_of_rules():
    convert(TANGENT_THEN_SILU)
    function = "- {function: same, parameters: [v], result: v}\n"
    for index, rule in enumerate(
        [{**TANGENT, "replace": "Tan(same(x))"}, {**TANGENT, "rule": "tidy.other"}]
    ):
        write_rules(rule, path=f"rules/{index}.yaml")
        with Path(f"rules/{index}.yaml").open("a") as file:
            file.write(function * (index == 0))
        mdconvert("m.yaml", "-o", "m.yaml", "--rules", "rules")
    shutil.rmtree("rules")
    (silu,) = (r["id"] for r in load_yaml("m.yaml")["rewrites"] if "silu" in r["rule"])
    mdconvert("review", "m.yaml", "--reject", silu)
    assert operators() == ["onnx.Tan", "onnx.Sigmoid", "onnx.Mul"]
    mdconvert("m.yaml", "-o", "out.onnx")
    feeds = {"x": np.linspace(-1, 1, 8, dtype=np.float32)[None]}
    expected = run_onnxruntime("model.onnx", feeds)
    np.testing.assert_allclose(run_onnxruntime("out.onnx", feeds), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--enable", "tangent"], ["onnx.Tan", "onnx.Sigmoid", "onnx.Mul"]),
        (["--disable", r"^lift\."], ["onnx.Tan", "onnx.Sigmoid", "onnx.Mul"]),
        (["--keep", "^c$"], ["onnx.Sin", "onnx.Cos", "onnx.Div", "nn.Silu"]),
        (["--max-risk", "low"], ["onnx.Tan", "nn.Silu"]),
        (
            ["--max-risk", "exact", "--keep", "gate"],
            ["onnx.Sin", "onnx.Cos", "onnx.Div", "onnx.Sigmoid", "onnx.Mul"],
        ),
    ],
)
def test_options_choose_among_rules(flags, expected):
    write_rules(TANGENT)
    convert(TANGENT_THEN_SILU, "--rules", "rules", *flags)
    assert operators() == expected


@pytest.mark.parametrize(
    ("option", "good"), [("--enable", "tangent"), ("--disable", "silu"), ("--keep", "gate")]
)
def test_a_pattern_that_matches_nothing_gets_a_warning(option, good):
    write_rules(TANGENT)
    done = convert(TANGENT_THEN_SILU, "--rules", "rules", option, good, option, "slip")
    assert done.stderr.count("matches no") == 1 and f"{option} 'slip' matches no" in done.stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"match": "Div(Sin(x), Cos(x)"}, "line 2"),
        ({"replace": "Tann(x)"}, "did you mean 'onnx.Tan'"),
        ({"replace": "Tan(z)"}, "unknown name 'z'"),
        ({"wehre": "true"}, "did you mean 'where'"),
        ({"rule": "tangent"}, "must start with lower., tidy. or lift."),
        ({"rule": "tidy.fine"}, "also stands at"),
    ],
)
def test_a_faulty_rule_is_reported_with_file_and_line(fault, message):
    write_rules({**TANGENT, "rule": "tidy.fine"}, {**TANGENT, **fault})
    path = save_model(parse_model(TANGENT_THEN_SILU))
    for command in ([path, "-o", "m.yaml", "--rules", "rules"], ["rules", "--test", "rules"]):
        stderr = refusal(*command)
        assert "rules/mine.yaml" in stderr
        assert "line 2" in stderr
        assert message in stderr


@pytest.mark.parametrize(
    "rules",
    [
        [TANGENT, {"rule": "tidy.back", "match": "Tan(x)", "replace": "Div(Sin(x), Cos(x))"}],
        [{"rule": "tidy.back", "match": "Sin(x)", "replace": "Neg(Sin(Neg(x)))"}],
    ],
)
def test_rules_that_loop_are_stopped_and_named(rules):
    write_rules(*rules)
    path = save_model(parse_model(TANGENT_THEN_SILU))
    message = refusal(path, "-o", "m.yaml", "--rules", "rules")
    assert "loop" in message
    assert all(rule["rule"] in message for rule in rules)


def test_rules_are_listed():
    write_rules(TANGENT)
    listed = json.loads(mdconvert("rules", "--rules", "rules", "--json").stdout)
    assert listed[0] == {
        "rule": "tidy.tangent",
        "risk": "low",
        "why": "It is so.",
        "file": "rules/mine.yaml",
        "line": 1,
    }
    lines = mdconvert("rules", "gelu").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [r["rule"] for r in listed if "gelu" in r["rule"]]


MEAN = {
    "match": "Div(ReduceSum(x, [1]), n)",
    "where": "scalar(n) == x.shape[1] and x.shape[1] > 5",
    "replace": "ReduceMean(x, [1])",
}
SEVEN_WIDE = {"given": {"x": "float32[N, 7]"}, "graph": "Div(ReduceSum(x, [1]), 7)"}


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ({}, "agrees"),
        (
            {"match": "Relu(Transpose(x, perm=p))", "replace": "Transpose(Relu(x), perm=p)"},
            "agrees",
        ),
        ({"match": "Where(Not(c), a, b)", "replace": "Where(c, b, a)"}, "agrees"),
        (
            {"match": "Mul(x, Add(Erf(Div(x, ~sqrt(2))), ~1), ~0.5)", "replace": "nn.Gelu(x)"},
            "agrees",
        ),
        (
            {"match": "Neg(Concat(*p, axis=a))", "replace": "Concat(*[Neg(v) for v in p], axis=a)"},
            "agrees",
        ),
        ({"match": "Log(Softmax(x, axis=a))", "replace": "LogSoftmax(x)"}, "fails"),
        ({"match": "Sin(x) | Cos(x)", "replace": "Sin(x)"}, "fails"),
        (MEAN, "untested"),
        ({**MEAN, "examples": [SEVEN_WIDE]}, "agrees"),
        ({"examples": [SEVEN_WIDE]}, "fails"),
    ],
)
def test_rules_are_tried_on_samples(rule, result):
    write_rules({**TANGENT, **rule})
    done = mdconvert("rules", "--test", "rules", "--json", status=3 if result == "fails" else 0)
    assert [entry["test"]["result"] for entry in json.loads(done.stdout)] == [result]


def test_explain_gives_the_rule_the_condition_and_the_nodes():
    graph = """g (float[N, 8] x) => (float[N, 8] y) {
        a = Div(x, divisor)  b = Erf(a)  c = Add(b, one)  d = Mul(x, c)  y = Mul(d, half)}"""
    constants = {"one": np.float32(1), "half": np.float32(0.5)}
    cause, place = convert(
        graph, "--explain", divisor=np.float32(1.5), **constants
    ).stdout.splitlines()
    assert cause == "lift.gelu.erf: the divisor is 1.5, not 1.4142135"
    assert place.startswith("  at y, with ")
    assert sorted(place.split("with ")[1].split(", ")) == ["a", "b", "c", "d"]

    Path("m.yaml").unlink()
    done = convert(graph, "--explain", "--max-risk", "low", divisor=np.float32(1.414), **constants)
    assert "its risk is high, which --max-risk bars: the divisor is 1.414" in done.stdout


@pytest.mark.parametrize(
    ("bound", "result"),
    [("127.0", "Min"), ("inf", "Min"), ("128.0", "Max"), ("-1.0e+30", "Max"), ("127.5", "Max")],
)
def test_a_rule_declines_where_an_integer_type_cannot_hold_its_number(bound, result):
    write_rules({"rule": "tidy.bound", "match": "Max(x, x)", "replace": f"Min(x, {bound})"})
    graph = "g (int8[N] x) => (int8[N] y) {y = Max(x, x)}"
    done = convert(graph, "--rules", "rules", "--enable", "^tidy.bound", "--explain")
    assert operators() == [f"onnx.{result}"]
    assert ("int8 cannot hold" in done.stdout) == (result == "Max")


def test_explain_names_the_part_of_a_guard_that_fails():
    write_rules({**TANGENT, "where": "is_float(x) and x.rank == 3 and x.shape[0] > 0"})
    done = convert(TANGENT_THEN_SILU, "--rules", "rules", "--explain")
    assert done.stdout.splitlines()[0] == "tidy.tangent: 'x.rank == 3' does not hold"
