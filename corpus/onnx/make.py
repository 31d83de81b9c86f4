"""Writes the ONNX models of this folder. Usage: make.py [FOLDER]

Those at the top are ordinary small networks. Those in format/ use every corner of the file format,
and are not meant to be run. Those in manual/ serve the examples in docs/.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx import AttributeProto, ModelProto, TensorProto, helper, numpy_helper


def parse(text: str, ir_version: int, opsets: str, **constants: np.ndarray) -> ModelProto:
    header = f'<ir_version: {ir_version}, opset_import: [{opsets}], producer_name: "mdconvert">'
    model = onnx.parser.parse_model(header + text)
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    return model


def weights(*shape: int) -> np.ndarray:
    """Values between -0.5 and 0.5 that depend on the shape alone, and on no random generator."""
    steps = (np.arange(np.prod(shape)) + sum(shape)) ** 2 * 37 % 251
    return (steps / 251 - 0.5).astype(np.float32).reshape(shape)


def scalar(value: float) -> np.ndarray:
    return np.array(value, np.float32)


def add_scale() -> ModelProto:
    """Image normalisation as Caffe2 exported it, with the since withdrawn Scale operator."""
    graph = """
    normalize (float[N, 3, 224, 224] image) => (float[N, 3, 224, 224] normalized) {
        [subtract_mean] centred = Add(image, mean)
        [rescale] normalized = Scale<scale = 0.0175>(centred)
    }"""
    mean = np.array([-124, -116, -104], np.float32).reshape(3, 1, 1)
    return parse(graph, 4, '"": 9', mean=mean)


def classifier() -> ModelProto:
    graph = """
    classifier (float[N, 3, 16, 16] image) => (float[N, 10] scores) {
        [conv] features = Conv<pads = [1, 1, 1, 1]>(image, filters)
        [norm] normed = BatchNormalization(features, gamma, beta, mean, variance)
        [gate] gate = Sigmoid(normed)
        [silu] active = Mul(normed, gate)
        [pool] pooled = GlobalAveragePool(active)
        [flatten] flat = Flatten(pooled)
        [dropout] kept = Dropout(flat)
        [dense] logits = Gemm<transB = 1>(kept, dense_weight, dense_bias)
        [softmax] scores = Softmax(logits)
    }"""
    gamma, beta, mean, variance = weights(4, 8)
    return parse(
        graph,
        8,
        '"": 17',
        filters=weights(8, 3, 3, 3),
        gamma=gamma + 1,
        beta=beta,
        mean=mean,
        variance=variance + 1,
        dense_weight=weights(10, 8),
        dense_bias=weights(10),
    )


def feed_forward() -> ModelProto:
    """A transformer's feed-forward block, with its layer norm and GELU written out."""
    graph = """
    feed_forward (float[N, T, 16] x) => (float[N, T, 16] y) {
        mean = ReduceMean<axes = [-1]>(x)
        centred = Sub(x, mean)
        squares = Pow(centred, two)
        variance = ReduceMean<axes = [-1]>(squares)
        guarded = Add(variance, epsilon)
        deviation = Sqrt(guarded)
        standard = Div(centred, deviation)
        scaled = Mul(standard, gamma)
        normed = Add(scaled, beta)
        product = MatMul(normed, up_weight)
        hidden = Add(product, up_bias)
        shrunk = Div(hidden, root_two)
        error = Erf(shrunk)
        raised = Add(error, one)
        gated = Mul(hidden, raised)
        active = Mul(gated, half)
        down = MatMul(active, down_weight)
        y = Add(x, down)
    }"""
    return parse(
        graph,
        7,
        '"": 13',
        two=scalar(2),
        epsilon=scalar(1e-5),
        root_two=scalar(2**0.5),
        one=scalar(1),
        half=scalar(0.5),
        gamma=weights(16) + 1,
        beta=weights(2, 16)[1],
        up_weight=weights(16, 32),
        up_bias=weights(32),
        down_weight=weights(32, 16),
    )


def control_flow() -> ModelProto:
    """A loop around a branch that reads outer values, and a local function with an attribute."""
    text = """
    control_flow (float[4] x, int64 trips, bool flip) => (float[4] y) {
        looped = Loop(trips, "", x) <body = step (int64 i, bool go, float[4] state)
                                              => (bool again, float[4] next) {
            again = Identity(go)
            next = If(flip) <
                then_branch = flipped () => (float[4] less) {less = Sub(x, state)},
                else_branch = straight () => (float[4] more) {more = Add(x, state)}>
        }>
        y = local.Leak<slope = 0.25>(looped)
    }
    <domain: "local", opset_import: ["": 18]>
    Leak <slope> (input) => (output) {
        output = LeakyRelu<alpha: float = @slope>(input)
    }"""
    return parse(text, 8, '"": 18, "local": 1')


def tagger(training_step: float) -> ModelProto:
    """The model of the manual's examples. Its GELU has a rounded constant, to be reviewed."""
    graph = """
    tagger (float[N, 3, H, W] image) => (float[N, 10] scores) {
        [conv] edges = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(image, filters)
        [pool] pooled = GlobalAveragePool(edges)
        [flatten] q = Flatten(pooled)
        [Div_7] shrunk = Div(q, root_two)
        [Erf_8] error = Erf(shrunk)
        [Add_9] raised = Add(error, one)
        [Mul_10] gated = Mul(q, raised)
        [Mul_11] features = Mul(gated, half)
        [dense] scores = Gemm<transB = 1>(features, dense_weight)
    }"""
    return parse(
        graph,
        8,
        '"": 17',
        filters=weights(8, 3, 3, 3),
        root_two=scalar(1.414),
        one=scalar(1),
        half=scalar(0.5),
        dense_weight=weights(10, 8) + scalar(training_step),
    )


def every_type() -> ModelProto:
    """An odd number of elements of each data type, both as raw bytes and in the typed fields."""
    graph = helper.make_graph([], "every_type", [], [])
    for name, code in TensorProto.DataType.items()[1:]:
        if code == TensorProto.STRING:
            words = [b"", b"no", "é: 1".encode(), b"a\nb", b"007"]
            graph.initializer.add(name="string", data_type=code, dims=[5], string_data=words)
            continue
        for count in (5, 301):
            values = (np.arange(count) % 2).astype(helper.tensor_dtype_to_np_dtype(code))
            if code == TensorProto.FLOAT8E8M0:  # It has no zero.
                values = (np.arange(count) % 2 + 1).astype(values.dtype)
            stem = f"{name.lower()}_{count}"
            graph.initializer.append(numpy_helper.from_array(values, f"{stem}_raw"))
            graph.initializer.append(helper.make_tensor(f"{stem}_typed", code, [count], values))
    for tensor in graph.initializer:
        graph.node.append(helper.make_node("Identity", [tensor.name], [f"{tensor.name}_out"]))
        output = helper.make_tensor_value_info(f"{tensor.name}_out", tensor.data_type, tensor.dims)
        graph.output.append(output)
    return helper.make_model(graph, ir_version=13, opset_imports=[helper.make_opsetid("", 25)])


def document(
    *messages: onnx.NodeProto | onnx.GraphProto | onnx.ValueInfoProto | TensorProto,
) -> None:
    for message in messages:
        message.doc_string = f"About {message.name}:\n  two lines"
        message.metadata_props.add(key="origin", value=message.name)


def sparse(name: str) -> onnx.SparseTensorProto:
    values = numpy_helper.from_array(np.array([1.5, -2], np.float32), name)
    indices = numpy_helper.from_array(np.array([1, 4], np.int64), f"{name}_indices")
    return helper.make_sparse_tensor(values, indices, [2, 3])


def every_kind_of_input() -> list[onnx.ValueInfoProto]:
    tensor = helper.make_tensor_type_proto(
        TensorProto.FLOAT, ["N", 0, None, "2*N + 1"], ["DATA_BATCH", "", "DATA_CHANNEL", ""]
    )
    tensor.denotation = "IMAGE"
    sequence = helper.make_sequence_type_proto(tensor)
    opaque = onnx.TypeProto()
    opaque.opaque_type.domain, opaque.opaque_type.name = "example", "Handle"
    types = {
        "image": tensor,
        "unranked": helper.make_tensor_type_proto(TensorProto.INT64, None),
        "sequence": sequence,
        "optional": helper.make_optional_type_proto(sequence),
        "map": helper.make_map_type_proto(TensorProto.STRING, sequence),
        "sparse": helper.make_sparse_tensor_type_proto(TensorProto.FLOAT, [2, "M"]),
        "opaque": opaque,
    }
    return [helper.make_value_info(name, type_) for name, type_ in types.items()]


def every_kind_of_attribute() -> list[AttributeProto]:
    tensor = numpy_helper.from_array(weights(2, 3), "named")
    outer = helper.make_tensor_value_info("image", TensorProto.FLOAT, None)
    kinds = {
        "float": -0.0,
        "int": -(2**63),
        "string": b"nul \0 and \xff",
        "tensor": tensor,
        "graph": helper.make_graph([], "returns_an_outer_value", [], [outer]),
        "sparse": sparse("sparse_values"),
        "type": every_kind_of_input()[3].type,
    }
    attributes = [helper.make_attribute(name, value, "doc") for name, value in kinds.items()]
    attributes += [helper.make_attribute(f"{name}s", [value] * 2) for name, value in kinds.items()]
    return [*attributes, AttributeProto(name="no_floats", type=AttributeProto.FLOATS)]


def overloaded_function(overload: str) -> onnx.FunctionProto:
    node = helper.make_node("Elu", ["a"], ["b"])
    node.attribute.add(name="alpha", ref_attr_name="slope", type=AttributeProto.FLOAT)
    function = helper.make_function(
        "local",
        "Bend",
        ["a"],
        ["b"],
        [node],
        [helper.make_opsetid("", 21)],
        attributes=["unused"],
        attribute_protos=[helper.make_attribute("slope", 0.5)],
        doc_string="A function.",
        overload=overload,
        value_info=[helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "ba"],
    )
    function.metadata_props.add(key="origin", value=overload)
    return function


def add_deployment_fields(model: ModelProto) -> None:
    """Training, quantisation and sharding notes, which a converter carries without reading."""
    step = helper.make_graph(
        [helper.make_node("Neg", ["weight"], ["updated"])],
        "step",
        [],
        [helper.make_tensor_value_info("updated", TensorProto.FLOAT, [16, 16])],
        [numpy_helper.from_array(weights(3), "rate")],
    )
    model.training_info.add(algorithm=step).update_binding.add(key="weight", value="updated")
    annotation = model.graph.quantization_annotation.add(tensor_name="bent")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="weight")
    model.configuration.add(name="pair", num_devices=2, device=["a", "b"])
    placement = model.graph.node[0].device_configurations.add(configuration_id="pair")
    sharding = placement.sharding_spec.add(tensor_name="mixed", device=[0, 1])
    sharding.sharded_dim.add(axis=0).simple_sharding.add(dim_param="N", num_shards=2)


def every_field() -> ModelProto:
    inputs = every_kind_of_input()
    names = [value.name for value in inputs] + ["", "weight", "thin"]
    mix = helper.make_node("Mix.v2", names, ["mixed", "", "spare"], "mix", domain="com.example")
    mix.attribute.extend(every_kind_of_attribute())
    bend = helper.make_node("Bend", ["mixed"], ["bent"], "mix", domain="local", overload="second")
    relu = helper.make_node("Relu", ["bent"], ["result"], domain="ai.onnx")
    graph = helper.make_graph(
        [bend, mix, relu],  # Not in the order of their dependencies.
        "every_field",
        [*inputs, helper.make_tensor_value_info("weight", TensorProto.FLOAT, ["rows", 16])],
        [
            helper.make_tensor_value_info("result", TensorProto.FLOAT, ["N"]),
            helper.make_tensor_value_info("result", TensorProto.FLOAT, None),
            helper.make_tensor_value_info("unranked", TensorProto.INT64, [3]),
        ],
        [numpy_helper.from_array(weights(16, 16), "weight")],
        value_info=[
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None])
            for name in ("result", "mixed", "removed_long_ago", "bent", "mixed")
        ],
        sparse_initializer=[sparse("thin")],
    )
    graph.value_info.add(name="spare")
    document(graph, graph.node[1], graph.input[0], graph.output[0], graph.value_info[1])
    document(graph.initializer[0])
    opsets = {"com.example": 3, "": 21, "local": 1}
    model = helper.make_model(
        graph,
        ir_version=11,
        opset_imports=[helper.make_opsetid(*entry) for entry in opsets.items()],
        functions=[overloaded_function("first"), overloaded_function("second")],
        producer_name="mdconvert",
        producer_version="1.10",
        domain="com.example",
        model_version=2**40,
        doc_string="A model.",
    )
    for key, value in [("author", "no"), ("", ""), ("author", "1e3")]:
        model.metadata_props.add(key=key, value=value)
    add_deployment_fields(model)
    return model


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    (folder / "format").mkdir(parents=True, exist_ok=True)
    for make in (add_scale, classifier, feed_forward, control_flow):
        onnx.save(make(), folder / f"{make.__name__}.onnx")
    for make in (every_type, every_field):
        onnx.save(make(), folder / "format" / f"{make.__name__}.onnx")
    (folder / "manual").mkdir(exist_ok=True)
    onnx.save(tagger(0), folder / "manual/model.onnx")
    onnx.save(tagger(0.125), folder / "manual/retrained.onnx")


if __name__ == "__main__":
    main()
