"""A tiny file that asks for an enormous tensor or endless work converts or is refused, quickly.

The bounds on time and memory here tell an answer from a hang. They measure no speed.
"""

import re
import resource
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import SANITIZED, load_yaml, mdconvert, parse_model, refusal, save_model
from test_bad_input import length_prefixed


def within_bounds():
    resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 5,) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20,) * 2)


def converted(source, *options):
    mdconvert(source, "-o", "out.yaml", *options, preexec_fn=within_bounds)
    return load_yaml("out.yaml")


def operators(document):
    return {node["op"].removeprefix("onnx.") for node in document["graph"]["nodes"]}


def ints(*values):
    return f"Constant<value_ints = {list(values)}>()"


def filled(name, *shape):
    return f"{name}_shape = {ints(*shape)} {name} = ConstantOfShape({name}_shape)"


def loop(body, start="one"):
    return f"""t = Loop(most, yes, {start}) <body = b (int64 i, bool go, float[] a)
        => (bool on, float[] next) {{on = Identity(go) {body}}}>"""


HUGE = 1 << 40
# Each computes `t` from constants alone, and is named after the operator that must stay.
GREEDY = {
    "ConstantOfShape": filled("t", HUGE),
    "Range": "n = Cast<to = 1>(most) t = Range(one, n, one)",
    "Expand": f"s = {ints(1 << 20, 1 << 20)} t = Expand(one, s)",
    "Tile": f"{filled('a', 4)} s = {ints(HUGE)} t = Tile(a, s)",
    "Pad": f"{filled('a', 4)} s = {ints(0, HUGE)} t = Pad(a, s)",
    "Resize": f"{filled('a', 4)} s = Constant<value_floats = [1e9]>() t = Resize(a, , s)",
    "Loop": loop("next = Add(a, one)"),
    "Loop, doubling": loop("next = Concat<axis = 0>(a, a)", "pair"),
    "Loop, heavy": loop(f"{filled('c', 1 << 23)} d = Add(c, a) next = ReduceMax<keepdims = 0>(d)"),
    "MaxPool": f"{filled('a', 1, 1, 1 << 21)} t = MaxPool<kernel_shape = [1000000]>(a)",
    "Einsum": f'{filled("a", 100)} t = Einsum<equation = "a,b,c,d,e,f->">(a, a, a, a, a, a)',
    "DFT": f"{filled('a', 1, 4, 1)} n = Constant<value_int = 1000003>() t = DFT(a, n)",
    "LRN": f"{filled('a', 1, 1 << 20, 1, 1)} t = LRN<size = 1000001>(a)",
    "GridSample": f"{filled('a', *[1] * 32)} {filled('g', *[1] * 31, 30)} "
    't = GridSample<mode = "cubic", padding_mode = "border">(a, g)',
    "RegexFullMatch": f's = {ints(50_000)} w = Constant<value_string = "{"a" * 17}!">() '
    'e = Expand(w, s) m = RegexFullMatch<pattern = "(a+)+">(e) t = Cast<to = 1>(m)',
    "Expand, in bytes": f"{filled('f', 1 << 12)} a = Cast<to = 2>(f) s = {ints(4096, 3, 1)} "
    "b = Expand(a, s) c = Add(b, b) t = Cast<to = 1>(c)",
    "ReduceSum, many": " ".join(
        f"{filled(f'a{n}', 8_000_000 + n)} s{n} = ReduceSum(a{n})" for n in range(60)
    )
    + f" t = Sum({', '.join(f's{n}' for n in range(60))})",
}


def save_greedy(body, inputs="float x"):
    text = f"""g ({inputs}) => (float[] y) {{
        {body} total = ReduceSum<keepdims = 0>(t) y = Pow(x, total)}}"""
    constants = {"one": np.float32(1), "pair": np.ones(2, np.float32), "most": 2**62, "yes": True}
    return save_model(parse_model(text, **constants))


@pytest.mark.parametrize("name", GREEDY)
def test_constants_that_are_too_costly_stay_unfolded(name):
    assert name.partition(",")[0] in operators(converted(save_greedy(GREEDY[name])))


def test_a_yaml_cannot_claim_a_larger_budget():
    mdconvert(save_greedy(GREEDY["Einsum"]), "-o", "m.yaml", "--no-rewrite")
    text, count = re.subn(r"source_nodes: \d+", f"source_nodes: {HUGE}", Path("m.yaml").read_text())
    Path("m.yaml").write_text(text)
    assert count == 1 and "Einsum" in operators(converted("m.yaml"))


WIDE = [f"x{n}" for n in range(20)]
# The body and the inputs of models that only a check would run.
GREEDY_RUNS = {
    "an endless loop, at every size": (loop("next = Tanh(a)", "x"), "float[N, M] x"),
    "numerals": (loop("s = Cast<to = 8>(a) next = Cast<to = 1>(s)", "x"), "float[256, 256] x"),
    "sorting": (loop("u = Unique(a) l = ReduceMin(u) next = Add(a, l)", "x"), "float[65536] x"),
    "one large input": ("t = Tanh(x)", f"float[{1 << 24}] x"),
    "many large inputs": (
        f"t = Sum({', '.join(WIDE)})",
        ", ".join(["float x"] + [f"float[N, {1 << 21}] {name}" for name in WIDE]),
    ),
    "a large result": (f"s = {ints(1 << 28)} t = Expand(x, s)", "float x"),
}


@pytest.mark.release_only
@pytest.mark.parametrize("name", GREEDY_RUNS)
def test_a_check_that_is_too_costly_is_given_up(name):
    verified = converted(save_greedy(*GREEDY_RUNS[name]), "--verify")["verified"]
    assert verified["against"] == "nothing"
    assert "limit" in verified["note"] and "--effort" in verified["note"]


@pytest.mark.release_only
@pytest.mark.parametrize("remedy", [["--effort", 8], ["--inputs", "data"]])
def test_effort_or_real_inputs_pay_for_a_costly_check(remedy):
    size = 1 << 23
    source = save_model(parse_model(f"g (float[{size}] x) => (float[] y) {{y = Neg(x)}}"))
    assert converted(source, "--verify")["verified"]["against"] == "nothing"
    Path("data").mkdir()
    np.save("data/input_0.npy", np.arange(size, dtype=np.float32))
    mdconvert(source, "-o", "out.yaml", "--verify", *remedy)
    assert load_yaml("out.yaml")["verified"]["against"] == "the source"


def test_an_enormous_sparse_weight_stays_sparse():
    model = parse_model(
        "g (float[1, 1000000] x) => (float[] y) {t = Transpose(w) y = MatMul(x, t)}"
    )
    values = numpy_helper.from_array(np.ones(1, np.float32), "w")
    indices = numpy_helper.from_array(np.array([5]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [10**6] * 2))
    assert "sparse" in converted(save_model(model))["graph"]["constants"][0]
    mdconvert("out.yaml", "-o", "out.onnx", preexec_fn=within_bounds)


@pytest.mark.parametrize("shape", [[HUGE], [2] * 23, [2] * 60], ids=["long", "wide", "widest"])
def test_a_risky_rewrite_of_an_enormous_input(shape):
    text = f"""g (float{shape} x) => (float[] y) {{
        d = Div(x, root) e = Erf(d) s = Add(e, one) m = Mul(x, s) y = Mul(m, half)}}"""
    constants = {"root": np.float32(1.414), "one": np.float32(1), "half": np.float32(0.5)}
    assert converted(save_model(parse_model(text, **constants)))["summary"]["pending"] == 1


def test_functions_that_each_call_the_next_twice():
    model = parse_model(
        "g (float x) => (float y) {t = my.F0(one) y = Add(x, t)}", one=np.float32(1)
    )
    model.opset_import.add(domain="my", version=1)
    for n in range(50):
        op = f"my.F{n + 1}" if n < 49 else "Neg"
        head = '<domain: "my", opset_import: ["" : 21, "my" : 1]>'
        text = f"{head} F{n} (a) => (c) {{b = {op}(a) c = {op}(b)}}"
        model.functions.append(onnx.parser.parse_function(text))
    assert "my.F0" in operators(converted(save_model(model)))


def test_a_tensorflow_constant_that_implies_its_values():
    Path("model.pbtxt").write_text("""node { name: "c" op: "Const"
        attr { key: "dtype" value { type: DT_FLOAT } }
        attr { key: "value" value { tensor { dtype: DT_FLOAT
            tensor_shape { dim { size: 200000000 } } float_val: 1 float_val: 2 } } } }""")
    assert "out of proportion" in refusal("model.pbtxt", "-o", "m.yaml", preexec_fn=within_bounds)


def save_unpacks(node_count, output_count):
    """Only one output of each is read."""
    text = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
    for n in range(node_count):
        count = f'attr {{ key: "num" value {{ i: {output_count} }} }}'
        text += f"""node {{ name: "u{n}" op: "Unpack" input: "x" {count} }}
            node {{ name: "y{n}" op: "Neg" input: "u{n}:1" }}"""
    Path("model.pbtxt").write_text(text)
    return "model.pbtxt"


def test_tensorflow_nodes_that_state_many_outputs():
    assert converted(save_unpacks(1, 10_000))["summary"]["nodes"] == 2
    said = refusal(save_unpacks(5, 60_000), "-o", "m.yaml", preexec_fn=within_bounds)
    assert "grows too large" in said


def test_a_rule_that_builds_too_much_is_stopped():
    nodes = [f"{{op: onnx.Neg, inputs: [x], outputs: [y{n}]}}" for n in range(20)]
    inputs = "[{name: x, dtype: float32, shape: [2]}]"
    Path("graph.yaml").write_text(f"graph: {{inputs: {inputs}, nodes: [{', '.join(nodes)}]}}")
    Path("greedy.yaml").write_text("""
    - rule: tidy.greedy
      why: It builds a great deal, and then declines.
      match: Neg(x)
      replace: "[Abs(x) for i in range(20000)][20000]"
    """)
    said = refusal("graph.yaml", "-o", "m.yaml", "--rules", "greedy.yaml", preexec_fn=within_bounds)
    assert "tidy.greedy" in said and "limit of memory" in said


def laughs(first):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(4)]
    return "\n".join([f"a0: &a0 {first}", *lines])


def nested_ifs(depth):
    graph = "{nodes: [], outputs: [c]}"
    for _ in range(depth):
        node = f"{{op: onnx.If, outputs: [r], inputs: [c], attrs: {{then_branch: {graph}}}}}"
        graph = f"{{nodes: [{node}]}}"
    return f"graph: {{inputs: [c], {graph[1:]}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("graph: " + "[" * 100_000, "deeper than 400"),
        (laughs(list(range(100))), "aliases"),
        (laughs("x" * 100_000), "aliases"),
        (nested_ifs(70), "64"),
        (f"graph: {{nodes: [], inputs: [{{name: x, dtype: int8, shape: {[1] * 65}}}]}}", "64"),
        (f"graph: {{nodes: [], inputs: [{'x' * 65537}]}}", "limit is 65536"),
        (f"graph: {{inputs: [x], nodes: [{{id: {'x' * 65537}, op: a.B, inputs: [x]}}]}}", "65536"),
    ],
    ids=["nesting", "aliases", "long aliases", "subgraphs", "rank", "name", "id"],
)
def test_a_yaml_past_a_limit_is_refused(text, cause):
    Path("graph.yaml").write_text(text)
    message = refusal("graph.yaml", "-o", "out.yaml", preexec_fn=within_bounds)
    assert cause in message
    assert len(message) < 10_000


def test_too_many_nodes_are_refused_before_they_are_read():
    Path("model.onnx").write_bytes(b"\x08\x08" + length_prefixed(7, b"\x0a\x00" * 5_000_001))
    assert "5000000" in refusal("model.onnx", "-o", "out.yaml", preexec_fn=within_bounds)
