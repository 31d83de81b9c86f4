"""`mdconvert plan`, and that planning never changes a result."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from onnx import TensorProto, helper, numpy_helper
from running import assert_close, read_outputs, save_inputs
from support import CORPUS, load_yaml, mdconvert, parse_model, refusal, run_onnxruntime, save_model

SEEDS = int(os.environ.get("MDCONVERT_SEEDS", "40"))
EDGES = CORPUS / "pipelines/edges.yaml"


def plan(*arguments):
    return json.loads(mdconvert("plan", *arguments, "--json").stdout)


def launches(planned):
    return [step["nodes"] for step in planned["steps"] if step["launch"]]


def typed(nodes, rest="", shape="[1, 8, 6, 6]"):
    Path("graph.yaml").write_text(f"""graph:
      inputs: [{{name: x, dtype: float32, shape: {shape}}}]
      nodes: [{nodes}]
      {rest}
    """)
    return "graph.yaml"


def test_slice_add_and_mul_are_one_launch():
    model = parse_model(
        """g (float[N, 8] x, float[4] b, float[N, 1] c) => (float[N, 4] y) {
            [cut] s = Slice(x, start, end, axis)  [add] a = Add(s, b)  [mul] y = Mul(a, c)
        }""",
        start=[2],
        end=[6],
        axis=[1],
    )
    path = save_model(model)
    assert launches(plan(path, "--shape", "x=3,8", "--shape", "c=3,1")) == [["cut", "add", "mul"]]
    assert plan(path, "--no-fusion", "--shape", "x=3,8", "--shape", "c=3,1")["launches"] == 3


def test_blur_and_laplacian_are_one_launch():
    assert any({"smooth", "edges"} <= set(nodes) for nodes in launches(plan(EDGES)))


def test_a_refused_fusion_is_explained():
    graph = typed(
        "{id: e, op: onnx.Exp, inputs: [x]}, {id: t, op: onnx.Tanh, inputs: [e]}, "
        "{id: p, op: onnx.GlobalMaxPool, inputs: [e]}"
    )
    said = mdconvert("plan", graph, "--explain").stdout
    assert "'e' is not fused with its reader 't': node 'p' reads its result too" in said


def test_sizes_stay_symbolic_and_memory_meets_its_lower_bound():
    chain = ", ".join(
        f"{{id: s{i}, op: nn.Softmax, inputs: [{f's{i - 1}' if i else 'x'}]}}" for i in range(9)
    )
    planned = plan(typed(chain, shape="[N, 64]"))
    assert planned["steps"][0]["outputs"][0]["shape"] == ["N", 64]
    (memory,) = planned["memory"]
    assert memory["peak_bytes"] == memory["lower_bound_bytes"] <= 1024
    assert "N" in memory["formula"]


def test_a_written_plan_plans_the_same_and_its_edits_take_effect():
    mdconvert("plan", EDGES, "-o", "placed.yaml")
    assert plan("placed.yaml")["steps"] == plan(EDGES)["steps"]
    placed = load_yaml("placed.yaml")
    for placement in placed["graph"]["resource"]["placements"]:
        if placement["node"] == "edges":
            placement["device"] = "npu-sim"
    Path("placed.yaml").write_text(yaml.safe_dump(placed, sort_keys=False))
    steps = [step for step in plan("placed.yaml")["steps"] if "edges" in step["nodes"]]
    assert {(step["device"], *step["nodes"]) for step in steps} == {("npu-sim", "edges")}


def test_copies_stand_only_where_the_device_changes():
    graph = typed(
        "{id: a, op: onnx.Exp, inputs: [x]}, "
        "{id: b, op: filter.Sobel, inputs: [a], affinity: npu-sim}, "
        "{id: c, op: filter.Laplacian, inputs: [b], affinity: [absent, npu-sim]}, "
        "{id: d, op: onnx.Add, inputs: [c, a]}"
    )
    kinds = [step["kind"] for step in plan(graph)["steps"]]
    assert (kinds.count("upload"), kinds.count("download"), kinds.count("convert")) == (1, 1, 2)


def test_an_absent_device_is_an_error_unless_another_is_listed():
    graph = typed("{id: y, op: onnx.Exp, inputs: [x], affinity: abacus}")
    assert "no device 'abacus'" in refusal("plan", graph)
    graph = typed("{id: y, op: onnx.Exp, inputs: [x], affinity: [abacus, cpu]}")
    assert [step["device"] for step in plan(graph)["steps"]] == ["cpu"]


def test_an_affinity_outlives_rewriting():
    graph = typed(
        "{id: s, op: onnx.Sigmoid, inputs: [x]}, "
        "{id: y, op: onnx.Mul, inputs: [x, s], affinity: npu-sim}"
    )
    mdconvert(graph, "-o", "out.yaml")
    (node,) = load_yaml("out.yaml")["graph"]["nodes"]
    assert (node["op"], node["affinity"]) == ("nn.Silu", "npu-sim")


THREE = (
    "{id: a, op: onnx.Exp, inputs: [x]}, {id: b, op: onnx.Tanh}, "
    "{id: c, op: onnx.GlobalMaxPool, inputs: [b]}"
)


@pytest.mark.parametrize(
    ("wish", "nodes", "in_place"),
    [
        ("lifetime: read_once", [["a", "b"], ["c"]], False),
        ("lifetime: reusable", [["a"], ["b"], ["c"]], False),
        ("lifetime: in_place", [["a"], ["b"], ["c"]], True),
    ],
)
def test_an_edges_lifetime_is_honoured(wish, nodes, in_place):
    planned = plan(typed(THREE, f"edges: [{{from: a, to: b, {wish}}}]"))
    assert launches(planned) == nodes
    assert any(step["in_place"] for step in planned["steps"]) == in_place


def test_an_edges_layout_is_honoured():
    steps = plan(typed(THREE, "edges: [{from: a, to: b, layout: NHWC}]"))["steps"]
    layouts = [step["layout"] for step in steps if step["outputs"][0]["name"] == "a"]
    assert layouts[-1] == "NHWC"


@pytest.mark.parametrize(
    ("reader", "wish", "words"),
    [
        ("op: onnx.Add, inputs: [a, c]", "lifetime: read_once", "more than one reader"),
        ("op: filter.Sobel, inputs: [a]", "lifetime: in_place", "cannot be in_place"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused(reader, wish, words):
    graph = typed(f"{THREE}, {{id: d, {reader}}}", f"edges: [{{from: a, to: b, {wish}}}]")
    assert words in refusal("plan", graph)


def test_a_written_plan_keeps_an_edges_layout_and_replaces_an_affinity():
    nodes = "{id: a, op: onnx.Exp, inputs: [x], affinity: cpu}, {id: b, op: nn.Softmax}"
    graph = typed(nodes, "edges: [{from: a, to: b, layout: NHWC}]")
    mdconvert("plan", graph, "-o", "placed.yaml")
    assert plan("placed.yaml")["steps"] == plan(graph)["steps"]
    placed = Path("placed.yaml")
    text = placed.read_text().replace("a, device: cpu", "a, device: npu-sim")
    placed.write_text(text.replace("NHWC", "NCHW"))
    steps = plan(placed)["steps"]
    assert [step["device"] for step in steps if step["nodes"] == ["a"]] == ["npu-sim"]
    assert "--force" in refusal("plan", graph, "-o", placed)
    mdconvert("plan", graph, "-o", placed, "--force")
    assert "npu-sim" not in placed.read_text()


@pytest.mark.parametrize("is_converted", [False, True])
def test_a_written_plan_may_be_written_again_and_outlives_a_rejection(is_converted):
    source = CORPUS / "onnx/feed_forward.onnx"
    if is_converted:
        mdconvert(source, "-o", "model.yaml")
        source = "model.yaml"
    for device in ("cpu", "npu-sim"):
        mdconvert("plan", source, "--device", device, "-o", "placed.yaml")
    assert "warning" not in mdconvert("review", "placed.yaml", "--reject", "--rule", "gelu").stderr
    assert {step["device"] for step in plan("placed.yaml")["steps"]} == {"npu-sim"}


def test_a_misspelt_kernel_gets_its_line_and_a_suggestion():
    placed = "resource: {placements: [{node: s, kernel: sofmax}]}"
    said = mdconvert("plan", typed("{id: s, op: nn.Softmax, inputs: [x]}", placed)).stderr
    assert "line 4: unknown kernel 'sofmax'; did you mean 'softmax'?" in said


def test_a_crowd_of_live_values_still_shares_memory():
    """Twice, 600 values are made and then read in the opposite order."""
    lines, last = [], "x"
    for half in "ab":
        for i in range(600):
            lines.append(f"{half}{i} = LogSoftmax<axis = {i % 2}>({last})")
            last = f"{half}{i}"
        for i in reversed(range(600)):
            lines.append(f"{half}_sum{i} = Add({last}, {half}{i})")
            last = f"{half}_sum{i}"
    model = parse_model(f"g (float[4, 4] x) => (float[4, 4] {last}) {{{' '.join(lines)}}}")
    path, feeds = save_model(model), {"x": np.sin(np.arange(16, dtype="f")).reshape(4, 4)}
    (memory,) = plan(path, "--no-rewrite")["memory"]
    assert 600 * 64 <= memory["peak_bytes"] <= 1.15 * memory["lower_bound_bytes"]
    mdconvert("run", path, "--inputs", save_inputs(feeds), "-o", "out", "--no-rewrite")
    assert_close(read_outputs(model, "out"), run_onnxruntime(path, feeds), 1e-3)


def test_results_never_go_to_a_folder_that_is_named_like_a_file():
    np.save("x.npy", np.ones((1, 1, 6, 6), np.float32))
    graph = typed("{id: e, op: onnx.Exp, inputs: [x]}", shape="[1, 1, 6, 6]")
    command = ["run", graph, "--input", "x.npy", "-o"]
    mdconvert(*command, "e.PNG")
    assert Path("e.PNG").read_bytes().startswith(b"\x89PNG")
    assert "a .npy file or a .png" in mdconvert(*command, "e.npz", status=2).stderr
    assert not Path("e.npz").exists()


def test_a_profile_counts_launches_and_writes_a_trace():
    np.save("x.npy", np.ones((1, 8, 6, 6), np.float32))
    graph = typed(THREE, "edges: [{from: a, to: b}]")
    arguments = ["--input", "x.npy", "--repeat", 3, "--profile", "--trace", "trace.json", "--json"]
    profile = json.loads(mdconvert("run", graph, *arguments).stdout)["profile"]
    assert sorted((entry["node"], entry["launches"]) for entry in profile) == [("b", 1), ("c", 1)]
    assert sorted(entry["nodes"] for entry in profile) == [["a", "b"], ["c"]]
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [(event["name"], event["ph"]) for event in events] == [("b", "X"), ("c", "X")]


class RandomGraph:
    """Mixes computing with moving, so that views, layouts and buffers meet in many ways."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.constants = [], []
        self.shapes = {"x": tuple(self.random.choice([1, 2, 3, 4, 8], 4).tolist())}
        moves = [self.unary, self.binary, self.slice, self.transpose, self.reshape]
        moves += [self.concat, self.convolve, self.split, self.softmax, self.branch]
        for _ in range(self.random.integers(4, 24)):
            name = self.pick(list(self.shapes)[-4:])
            self.pick(moves)(name, self.shapes[name])

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def constant(self, values):
        self.constants.append(
            numpy_helper.from_array(np.asarray(values), f"c{len(self.constants)}")
        )
        return self.constants[-1].name

    def add(self, op, inputs, *shapes, **attributes):
        names = [f"v{len(self.shapes) + i}" for i in range(len(shapes))]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        self.shapes.update(zip(names, map(tuple, shapes), strict=True))

    def unary(self, x, shape):
        self.add(self.pick(["Tanh", "Relu", "Neg", "Sigmoid"]), [x], shape)

    def softmax(self, x, shape):
        self.add("Softmax", [x], shape, axis=self.pick(range(len(shape))))

    def binary(self, x, shape):
        def fits(other):
            return len(other) <= len(shape) and all(
                size in (1, own) for size, own in zip(other[::-1], shape[::-1], strict=False)
            )

        other = self.pick([name for name, sizes in self.shapes.items() if fits(sizes)])
        self.add(self.pick(["Add", "Sub", "Max"]), [other, x], shape)

    def slice(self, x, shape):
        axis, step = self.pick(range(len(shape))), self.pick([1, 1, 2, -1])
        start, end = self.pick(range(shape[axis])), 99 * step
        sizes = list(shape)
        sizes[axis] = len(range(shape[axis])[start:end:step])
        self.add("Slice", [x, *(self.constant([n]) for n in (start, end, axis, step))], sizes)

    def split(self, x, shape):
        axis = self.pick(range(len(shape)))
        parts = [shape[axis] // 2, shape[axis] - shape[axis] // 2]
        if parts[0]:
            shapes = [(*shape[:axis], part, *shape[axis + 1 :]) for part in parts]
            self.add("Split", [x, self.constant(parts)], *shapes, axis=axis)

    def transpose(self, x, shape):
        rest = list(range(2, len(shape)))
        usual = [[0, *rest, 1], [0, len(shape) - 1, *range(1, len(shape) - 1)]]
        perm = self.pick([*usual, self.random.permutation(len(shape)).tolist()])
        self.add("Transpose", [x], [shape[axis] for axis in perm], perm=perm)

    def reshape(self, x, shape):
        axis = self.pick(range(len(shape) - 1))
        sizes = [*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :]]
        if len(shape) < 4:
            sizes = [*shape[: axis + 1], 1, *shape[axis + 1 :]]
        self.add("Reshape", [x, self.constant(sizes)], sizes)

    def concat(self, x, shape):
        axis = self.pick(range(len(shape)))
        rest = (*shape[:axis], *shape[axis + 1 :])
        fitting = [n for n, s in self.shapes.items() if (*s[:axis], *s[axis + 1 :]) == rest]
        other = self.pick([name for name in fitting if len(self.shapes[name]) == len(shape)])
        if np.prod(shape) < 2000:
            sizes = (*rest[:axis], shape[axis] + self.shapes[other][axis], *rest[axis:])
            self.add("Concat", [x, other], sizes, axis=axis)

    def convolve(self, x, shape):
        channels, size, spatial = self.pick([1, 4, 8, shape[1]]), self.pick([1, 3]), len(shape) - 2
        weights = self.random.normal(size=(channels, shape[1], *[size] * spatial))
        weights = self.constant((weights / weights[0].size).astype(np.float32))
        sizes = (shape[0], channels, *shape[2:])
        self.add("Conv", [x, weights], sizes, pads=[size // 2] * 2 * spatial)

    def branch(self, x, shape):
        def body(op):
            name = f"{op}{len(self.shapes)}"
            result = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            return helper.make_graph([helper.make_node(op, [x], [name])], name, [], [result])

        condition = self.pick(["flag", self.constant(True)])
        self.add("If", [condition], shape, then_branch=body("Abs"), else_branch=body("Identity"))

    def model(self):
        read = {name for node in self.nodes for name in node.input}
        made = list(self.shapes)[1:]
        results = [name for name in made if name not in read or self.random.random() < 0.1]
        graph = helper.make_graph(
            self.nodes,
            "random",
            [
                helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shapes["x"]),
                helper.make_tensor_value_info("flag", TensorProto.BOOL, []),
            ],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results],
            self.constants,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_graph_gives_what_onnxruntime_gives(seed):
    graph = RandomGraph(seed)
    model = graph.model()
    path = save_model(model)
    feeds = {
        "x": graph.random.normal(size=graph.shapes["x"]).astype("f"),
        "flag": np.array(seed % 2 == 0),
    }
    expected = run_onnxruntime(path, feeds)
    arguments = [path, "--inputs", save_inputs(feeds), "-o", "out", "--no-rewrite", "--repeat", 2]
    for device, tolerance in {"cpu": 1e-4, "npu-sim": 3e-2}.items():
        mdconvert("run", *arguments, "--device", device)
        assert_close(read_outputs(model, "out"), expected, tolerance, tolerance)
