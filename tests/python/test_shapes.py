"""Symbolic shapes: what is inferred must be what a run gives."""

import json
import random
import re
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper, numpy_helper
from support import ONNX_SUITE, mdconvert, parse_model, run_onnxruntime, save_model

FUNCTIONS = {"min": min, "max": max, "broadcast": lambda a, b: b if a == 1 else a}


def trace(model, *options):
    return json.loads(mdconvert("shapes", save_model(model), "--json", *options).stdout)


def values_of(report):
    return {value["name"]: value for node in report["nodes"] for value in node["outputs"] if value}


def type_of(text, name="y", opset=21, **initializers):
    return values_of(trace(parse_model(text, opset, **initializers)))[name]["type"]


def check_numbers(claims, actual, sizes, context):
    """Each claim is an integer, a formula over `sizes`, or None. Returns how many were made."""
    assert len(claims) == len(actual), context
    for claim, number in zip(claims, actual, strict=True):
        if claim is not None:
            assert eval(str(claim), FUNCTIONS, sizes) == number, (context, claims, actual, sizes)
    return sum(claim is not None for claim in claims)


def check_value(value, array, sizes, context):
    if value["shape"] is None:
        return 0
    if "elements" in value:
        check_numbers(value["elements"], array.ravel().tolist(), sizes, context)
    return check_numbers(value["shape"], array.shape, sizes, context)


def free_the_inputs(model, folder):
    """Makes small integer inputs constant, and names each other axis. Returns their sizes."""
    sizes = {}
    for index, value in enumerate(list(model.graph.input)):
        path = folder / f"input_{index}.pb"
        if not value.type.HasField("tensor_type") or not path.exists():
            continue
        tensor = onnx.load_tensor(path)
        if tensor.data_type == onnx.TensorProto.INT64 and len(tensor.dims) <= 1:
            tensor.name = value.name
            model.graph.initializer.append(tensor)
            model.graph.input.remove(value)
            continue
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            dim.dim_param = f"s{index}_{axis}"
            sizes[dim.dim_param] = tensor.dims[axis]
    return sizes


@pytest.mark.release_only
def test_shapes_agree_with_the_outputs_of_onnxs_backend_tests():
    claim_count = 0
    for path in sorted(ONNX_SUITE.glob("node/*/model.onnx")):
        model = onnx.load(path)
        folder = path.parent / "test_data_set_0"
        sizes = free_the_inputs(model, folder)
        tensors = [value.type.HasField("tensor_type") for value in model.graph.output]
        for value in [*model.graph.output, *model.graph.value_info]:
            value.ClearField("type")
        values = values_of(trace(model))
        for index, output in enumerate(model.graph.output):
            claims = values[output.name]["shape"]
            if tensors[index] and claims is not None:
                expected = onnx.load_tensor(folder / f"output_{index}.pb")
                claim_count += check_numbers(claims, expected.dims, sizes, path.parent.name)
    assert claim_count > 4000


class RandomGraph:
    """A chain of operators on float[A, B, C], steered by arithmetic on the shapes it has seen."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes = []
        self.constants = {}
        self.tensors = ["x"]
        steps = [self.slice, self.slice, self.pad, self.tile, self.concat, self.transpose]
        steps += [self.reshape, self.expand, self.reduce, self.gather, self.split]
        for _ in range(4):
            self.tensors.append(self.random.choice(steps)(self.tensors[-1]))

    def add(self, op, *inputs, output_count=1, **attrs):
        outputs = [f"v{len(self.nodes)}_{index}" for index in range(output_count)]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attrs))
        return self.random.choice(outputs)

    def constant(self, values):
        name = f"c{len(self.constants)}"
        self.constants[name] = np.array(values, np.int64)
        return name

    def axis(self):
        return self.random.randrange(-3, 3)

    def size(self):
        shape = self.add("Shape", self.random.choice(self.tensors))
        return self.add("Gather", shape, self.constant([self.axis()]))

    def number(self):
        """A list of one integer, of either sign."""
        small = self.constant([self.random.choice([-3, -2, -1, 1, 2, 3])])
        match self.random.randrange(6):
            case 0:
                return small
            case 1:
                return self.add("Neg", self.size())
            case 2:
                difference = self.add("Sub", self.size(), self.size())
                return self.add(self.random.choice(["Div", "Mod"]), difference, small)
            case 3:
                test = self.add(self.random.choice(["Less", "Equal"]), self.size(), small)
                return self.add("Where", test, small, self.size())
            case 4:
                real = self.add("Cast", self.size(), to=1)
                quotient = self.add("Div", real, self.add("Cast", small, to=1))
                return self.add("Cast", self.add("Ceil", quotient), to=7)
        return self.add(self.random.choice(["Add", "Min", "Max", "Mul"]), self.size(), small)

    def slice(self, x):
        step = self.random.choice([1, 1, 2, -1, -2])
        far = self.constant([2**62 if step > 0 else -(2**62)])
        end = self.random.choice([far, self.number()])
        axes = self.constant([self.axis()])
        return self.add("Slice", x, self.number(), end, axes, self.constant([step]))

    def pad(self, x):
        pads = self.add("Concat", self.add("Abs", self.number()), self.constant([1]), axis=0)
        return self.add("Pad", x, pads, "", self.constant([self.axis()]))

    def tile(self, x):
        repeats = self.add("Concat", self.constant([2, 1]), self.size(), axis=0)
        return self.add("Tile", x, repeats)

    def concat(self, x):
        return self.add("Concat", x, self.add("Neg", x), axis=self.axis())

    def transpose(self, x):
        return self.add("Transpose", x, perm=self.random.sample(range(3), 3))

    def reshape(self, x):
        parts = [self.size(), self.constant([-1]), self.constant([self.random.choice([0, 1])])]
        self.random.shuffle(parts)
        return self.add("Reshape", x, self.add("Concat", *parts, axis=0))

    def expand(self, x):
        shape = self.add("Concat", self.size(), self.constant([1, 1]), axis=0)
        return self.add("Expand", x, shape)

    def reduce(self, x):
        return self.add("ReduceSum", x, self.constant([self.random.randrange(3)]))

    def gather(self, x):
        limit = self.add("Squeeze", self.number())
        steps = self.add(
            "Range", self.constant(0), limit, self.constant(self.random.choice([1, 2]))
        )
        return self.add("Gather", x, self.add("Mul", steps, self.constant(0)), axis=self.axis())

    def split(self, x):
        return self.add("Split", x, output_count=2, axis=self.axis(), num_outputs=2)

    def model(self):
        model = parse_model("g (float[A, B, C] x) => () {}", **self.constants)
        model.graph.node.extend(self.nodes)
        for node in self.nodes:
            model.graph.output.extend(map(helper.make_empty_tensor_value_info, node.output))
        return model


def compare_with_our_run(x, expected, seed):
    np.save("x.npy", x)
    mdconvert("run", "model.onnx", "--no-rewrite", "--input", "x=x.npy", "-o", "results")
    for index, array in enumerate(expected):
        ours = numpy_helper.to_array(onnx.load_tensor(f"results/output_{index}.pb"))
        np.testing.assert_array_equal(ours, array, err_msg=f"seed {seed}", strict=True)


def reshapes_an_empty_tensor(model, arrays):
    return any(
        node.op_type == "Reshape" and not arrays[node.output[0]].size for node in model.graph.node
    )


def test_shapes_and_elements_of_random_graphs_agree_with_onnxruntime():
    claim_count = 0
    for seed in range(200):
        graph = RandomGraph(seed)
        model = graph.model()
        values = values_of(trace(model))
        for attempt in range(4):
            sizes = {name: graph.random.choice([0, 1, 2, 3, 4, 5, 8]) for name in "ABC"}
            shape = tuple(sizes.values())
            x = (np.arange(np.prod(shape), dtype=np.float32) % 17).reshape(shape)
            try:
                results = run_onnxruntime("model.onnx", {"x": x})
            except Exception:  # These sizes do not suit this graph.
                continue
            arrays = dict(zip((value.name for value in model.graph.output), results, strict=True))
            if reshapes_an_empty_tensor(model, arrays):
                continue
            for name, array in arrays.items():
                claim_count += check_value(values[name], array, sizes, (seed, name))
            if attempt == 0 and all(array.size for array in results):
                compare_with_our_run(x, results, seed)
    assert claim_count > 10000


def test_a_reshape_from_its_own_sizes_keeps_them():
    text = """g (float[N, S, 64] x) => (y) {
        lead = Shape<end=2>(x)
        shape = Concat<axis=0>(lead, rest)
        y = Reshape(x, shape)}"""
    assert type_of(text, rest=[-1, 16]) == "float32[N, S, 4, 16]"


def test_a_size_of_zero_that_copies_is_not_mistaken_for_zero():
    text = "g (float[2, 3] x, float[N, 3] like) => (y) {shape = Shape(like) y = Reshape(x, shape)}"
    value = values_of(trace(parse_model(text)))["y"]
    for size in (0, 2):
        assert check_value(value, np.zeros((2, 3)), {"N": size}, size) == 2


def test_a_cut_position_table_has_the_length_that_it_is_added_to():
    text = """g (float[L, 8] x) => (y) {
        length = Shape<end=1>(x)
        cut = Slice(table, zero, length)
        y = Add(x, cut)}"""
    assert type_of(text, "cut", table=np.zeros((16, 8), np.float32), zero=[0]) == "float32[L, 8]"


@pytest.mark.parametrize("name", ["?", "None", "-1", " "])
def test_placeholder_names_are_not_equal_sizes(name):
    model = parse_model("g (float[1, 1] x) => (y) {y = Shape(x)}")
    for dim in model.graph.input[0].type.tensor_type.shape.dim:
        dim.dim_param = name
    assert values_of(trace(model))["y"]["elements"] == [None, None]


def test_an_initializer_that_can_be_overridden_is_no_constant():
    text = "g (float[6] x, int64[2] shape) => (y) {y = Reshape(x, shape)}"
    assert type_of(text, shape=[2, 3]) == "float32[?, ?]"
    old = parse_model(text, opset=9, ir_version=3, shape=[2, 3])
    assert values_of(trace(old))["y"]["type"] == "float32[2, 3]"


def test_if_keeps_what_both_branches_share():
    text = """g (bool c, float[N, 3] x) => (y) {y = If(c) <
        then_branch = a () => (p) {p = Concat<axis=1>(x, x)},
        else_branch = b () => (q) {q = Relu(x)}>}"""
    assert type_of(text) == "float32[N, ?]"


def test_a_loop_widens_only_the_sizes_that_change():
    text = """g (float[N, 3] x) => (y, rows) {
        trips = Size(x)
        y, rows = Loop(trips, , x) <body = b (int64 i, bool c, grown) => (bool d, next, row) {
            d = Identity(c)
            next = Concat<axis=0>(grown, x)
            row = Relu(x)}>}"""
    assert type_of(text) == "float32[?, 3]"
    assert type_of(text, "rows") == "float32[3*N, N, 3]"


def test_each_call_of_a_function_has_its_own_shapes():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 21, "local" : 1]>
        g (float[N, 3] x) => (a, b) {a = local.Twice<along=0>(x) b = local.Twice<along=1>(a)}
        <domain: "local", opset_import: ["" : 21]>
        Twice <along> (p) => (q) {q = Concat<axis: int = @along>(p, p)}""")
    values = values_of(trace(model))
    assert [values[name]["type"] for name in "ab"] == ["float32[2*N, 3]", "float32[2*N, 6]"]


def test_deeply_nested_loops_take_bounded_work():
    inner = "v{0} = Concat<axis=0>(s{0}, s{0})"
    for _ in range(25):
        inner = inner.replace("{0}", "{0}n")
        inner = (
            "v{0} = Loop(m, , x) <body = b (i{0}, c{0}, s{0}n) => (c{0}, v{0}n) {" + inner + "}>"
        )
    text = "g (int64 m, float[2] x) => (v) {" + inner.replace("{0}", "") + "}"
    assert type_of(text, "v").startswith("float32[")


def test_only_the_first_node_that_loses_a_shape_is_named():
    model = parse_model("g (float[N] x) => (y) {a = acme.Magic(x) b = Relu(a) y = Neg(b)}")
    model.opset_import.append(helper.make_opsetid("acme", 1))
    lost = re.findall("Lost at.*", mdconvert("shapes", save_model(model)).stdout)
    assert lost == ["Lost at node 'a' (acme.Magic): nothing says what shapes it gives."]
    model.graph.value_info.append(helper.make_tensor_value_info("a", 1, ["N", 2]))
    assert values_of(trace(model))["y"]["type"] == "float32[N, 2]"


def test_a_faulty_node_is_named_with_its_cause():
    report = trace(parse_model("g (float[N, 3] x, float[4] w) => (y) {y = Add(x, w)}"))
    assert report["lost"] == [{"node": "y", "reason": "shape [N, 3] does not broadcast with [4]"}]


def test_a_declared_shape_is_not_trusted_over_inference():
    report = trace(parse_model("g (float[N, 3] x) => (float[1, 4] y) {y = Relu(x)}"))
    assert values_of(report)["y"]["type"] == "float32[N, 3]"
    assert report["contradictions"] == ["'y' is declared as float32[1, 4], and is float32[N, 3]"]


def test_shape_option_frees_an_input_and_the_outputs_follow():
    save_model(parse_model("g (float[1, 3] x) => (float[2, 3] y) {y = Concat<axis=0>(x, x)}"))
    mdconvert("model.onnx", "--shape", "x=N,3", "-o", "free.onnx")
    assert onnx.load("free.onnx").graph.output[0].type.tensor_type.shape.dim[0].dim_param == "2*N"
    assert run_onnxruntime("free.onnx", {"x": np.ones((4, 3), np.float32)})[0].shape == (8, 3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("imag=1,3", "did you mean 'image'"),
        ("image=1", "has rank 2, not 1"),
        ("image=1,3.5", "'3.5' is no size"),
        ("1,3", "x=1,3,H,W"),
    ],
)
def test_a_wrong_shape_option_is_explained(setting, message):
    save_model(parse_model("g (float[1, 3] image) => (y) {y = Relu(image)}"))
    done = mdconvert("model.onnx", "--shape", setting, "-o", "out.onnx", status=2)
    assert message in done.stderr
    assert not Path("out.onnx").exists()
