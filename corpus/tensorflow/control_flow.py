"""Frozen graphs with branches and loops, in the old dataflow form and in the functional form."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import tensorflow as tf
from graph_case import Graph, Tensor, v1


@contextmanager
def dataflow_form() -> Iterator[None]:
    """Makes `cond` and `while_loop` write Switch and Merge, as version 1 did."""
    v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


def add_branches(g: Graph) -> None:
    x = g.batch("x", 3)
    flag = g.given("flag", [], True, False, True, dtype="bool")
    index = g.given("index", [], 0, 7, 1, dtype="int32")

    def inner() -> Tensor:
        return tf.cond(index > 0, lambda: x * 2, lambda: tf.exp(x))

    first, second = tf.cond(flag, lambda: (inner(), tf.constant(1)), lambda: (x, index + 2))
    g.output(
        nested=first,
        constant=second,
        # The gather fails if the branch that is not taken runs.
        guarded=tf.cond(index < 3, lambda: tf.gather(x, index, axis=1), lambda: -x[:, 0]),
        fixed=tf.cond(v1.placeholder_with_default(False, []), lambda: x * 0, lambda: x + first),
        chosen=tf.switch_case(index, [lambda: x + 1, lambda: x * x, lambda: -x]),
    )


def add_counting_loops(g: Graph) -> None:
    x = g.batch("x", 2)
    limit = g.given("limit", [], 3, 0, dtype="int32")

    def step(i: Tensor, total: Tensor) -> tuple[Tensor, Tensor]:
        _, inner = tf.while_loop(lambda j, _: j < i, lambda j, y: (j + 1, y + x), (0, total))
        return i + 1, tf.cond(tf.equal(i % 2, 0), lambda: inner * 0.5, lambda: inner - 1)

    count, total = tf.while_loop(lambda i, _: i < limit, step, (0, x))
    (grown,) = tf.while_loop(
        lambda y: tf.shape(y)[1] < 5,
        lambda y: (tf.concat([y, x], 1),),
        (x,),
        shape_invariants=(tf.TensorShape([None, None]),),
    )
    g.output(count=count, total=total, grown=grown)


def add_array_loops(g: Graph) -> None:
    steps = g.given("steps", [None, None, 3], g.normal(4, 2, 3), g.normal(2, 1, 3))
    length, w, u = tf.shape(steps)[0], g.normal(3, 2), g.normal(2, 2)
    inputs = tf.TensorArray(tf.float32, length).unstack(steps)

    def step(t: Tensor, state: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        state = tf.tanh(tf.matmul(inputs.read(t), w) + tf.matmul(state, u))
        return t + 1, state, outputs.write(t, state)

    start = (
        0,
        tf.zeros([tf.shape(steps)[1], 2]),
        tf.TensorArray(tf.float32, length, clear_after_read=False),
    )
    _, state, outputs = tf.while_loop(lambda t, *_: t < length, step, start)
    growing = tf.TensorArray(tf.int32, 0, dynamic_size=True)
    _, squares = tf.while_loop(
        lambda i, _: i < length, lambda i, array: (i + 1, array.write(i, i * i)), (0, growing)
    )

    def write_backwards(i: Tensor, fixed: Tensor, grown: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return i - 1, fixed.write(i, steps[i]), grown.write(i, i)

    _, fixed, grown = tf.while_loop(
        lambda i, *_: i >= 0,
        write_backwards,
        (
            length - 1,
            tf.TensorArray(tf.float32, length, clear_after_read=False),
            tf.TensorArray(tf.int32, 1, True),
        ),
    )
    _, early = tf.while_loop(
        lambda i, _: i * i < length,
        lambda i, array: (i + 1, array.write(i, steps[i, 0])),
        (0, tf.TensorArray(tf.float32, length, element_shape=[3])),
    )
    g.output(
        backwards=fixed.stack(),
        grown=grown.stack(),
        ended_early=early.stack(),
        picked=outputs.gather([1]) + fixed.read(0)[..., :2],
        state=state,
        sequence=outputs.stack(),
        mapped=tf.map_fn(lambda row: tf.reduce_max(row, 0), steps),
        squares=squares.stack(),
        square_count=squares.size(),
    )


def control_edges(g: Graph) -> None:
    x = g.batch("x", 3)
    with dataflow_form():
        check = tf.debugging.assert_less(x, 100.0)
    with tf.control_dependencies([check, tf.no_op()]):
        g.output(y=x + 1)


def switch_merge(g: Graph) -> None:
    with dataflow_form():
        add_branches(g)


def frames(g: Graph) -> None:
    with dataflow_form():
        add_counting_loops(g)


def tensor_arrays(g: Graph) -> None:
    with dataflow_form():
        add_array_loops(g)


def functional_if(g: Graph) -> None:
    add_branches(g)


def functional_while(g: Graph) -> None:
    add_counting_loops(g)


def tensor_lists(g: Graph) -> None:
    add_array_loops(g)
    raw, row = tf.raw_ops, g.input("row", 2)
    items = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, element_dtype=tf.float32)
    for item in (row, -row):
        items = raw.TensorListPushBack(input_handle=items, tensor=item)
    typed = {"input_handle": items, "element_shape": [2], "element_dtype": tf.float32}
    g.output(
        item=raw.TensorListGetItem(index=1, **typed),
        repeated=raw.TensorListGather(indices=[1, 1, 0], **typed),
        joined=raw.TensorListConcatV2(leading_dims=np.zeros(0, np.int64), **typed)[0],
    )


def frozen_function(g: Graph) -> None:
    """Freezing a function turns its If, Case and While into Switch and Merge."""
    g.is_lowered = True
    add_branches(g)
    add_array_loops(g)


def frozen_loops(g: Graph) -> None:
    g.is_lowered = True
    add_counting_loops(g)


def function_calls(g: Graph) -> None:
    def inner(x: Tensor) -> tuple[Tensor, Tensor]:
        values, indices = tf.math.top_k(x, 2)
        return tf.split(values, 2, 1)[1], indices

    traced = tf.function(inner)

    def outer(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        tf.debugging.assert_less(x, 100.0)
        return traced(x)[0] + traced(-x)[0], traced(x)[1], x

    total, indices, same = tf.function(outer)(g.batch("x", 4))
    g.output(total=total, indices=indices, same=same)


GRAPHS = (
    control_edges,
    switch_merge,
    frames,
    tensor_arrays,
    functional_if,
    functional_while,
    tensor_lists,
    frozen_function,
    frozen_loops,
    function_calls,
)
