"""Models whose weights lie beside the graph: SavedModels and version 1 checkpoints."""

from contextlib import chdir
from pathlib import Path

import keras
import tensorflow as tf
from graph_case import Graph, Tensor, fresh_folder, v1, write_data_set


def record_signature(folder: Path, *data_sets: dict[str, Tensor]) -> None:
    loaded = tf.saved_model.load(str(folder / "model"))
    for index, inputs in enumerate(data_sets):
        outputs = loaded.signatures["serving_default"](**inputs)
        write_data_set(folder, index, inputs, dict(sorted(outputs.items())))
    (folder / "model/assets").rmdir()


def saved_module() -> None:
    """An embedding, a branch that reads a variable, and a second signature."""
    g, folder, module = Graph(), fresh_folder("saved_module"), tf.Module()
    module.table = tf.Variable(g.normal(5, 3), name="table")
    module.weights = tf.Variable(g.normal(3, 2), name="weights")
    module.steps = tf.Variable(7, dtype=tf.int64, name="steps")

    def serve(ids: Tensor, scale: Tensor) -> dict[str, Tensor]:
        rows = tf.gather(module.table, ids)
        scores = tf.cond(scale > 0, lambda: rows @ module.weights, lambda: rows[:, :2])
        return {"scores": scores * scale, "steps": module.steps + 1}

    ids, scale = tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.float32)
    signatures = {
        "embed": tf.function(lambda ids: tf.gather(module.table, ids), input_signature=[ids]),
        "serving_default": tf.function(serve, input_signature=[ids, scale]),
    }
    tf.saved_model.save(module, str(folder / "model"), signatures)
    record_signature(
        folder,
        {"ids": tf.constant([4, 0, 1]), "scale": tf.constant(2.0)},
        {"ids": tf.constant([3]), "scale": tf.constant(-1.0)},
    )


def saved_keras() -> None:
    g, folder = Graph(), fresh_folder("saved_keras")
    keras.utils.set_random_seed(0)
    x = keras.Input((5, 2), name="x")
    y = keras.layers.Conv1D(3, 2, activation="relu")(x)
    y = keras.layers.LSTM(2, return_sequences=True)(y)
    keras.Model(x, y).export(str(folder / "model"), verbose=False)
    record_signature(folder, {"x": tf.constant(g.normal(2, 5, 2))})


def add_classifier(g: Graph) -> Tensor:
    """Both kinds of variable, one stored in parts, with values that are not in the graph."""
    v1.set_random_seed(0)
    w = v1.get_variable("w", [3, 2], use_resource=False, partitioner=lambda **_: [1, 2])
    b = v1.get_variable("b", [2], use_resource=True)
    return tf.matmul(g.batch("x", 3), w) + b


def saved_session() -> None:
    g, folder = Graph(), fresh_folder("saved_session")
    with tf.Graph().as_default() as graph, v1.Session() as session:
        scores = tf.nn.softmax(add_classifier(g))
        session.run(v1.global_variables_initializer())
        x, value = graph.get_tensor_by_name("x:0"), g.feeds["x"][0]
        v1.saved_model.simple_save(session, str(folder / "model"), {"rows": x}, {"scores": scores})
        write_data_set(folder, 0, {"rows": value}, {"scores": session.run(scores, {x: value})})


def write_checkpoint(name: str, version: int) -> None:
    """A graph as training leaves it, with gradients, an optimiser, a summary and a saver."""
    g, folder = Graph(), fresh_folder(name)
    with tf.Graph().as_default(), v1.Session() as session, chdir(folder):
        logits = add_classifier(g)
        g.output(scores=tf.nn.softmax(logits), loss=tf.reduce_sum(tf.square(logits)))
        v1.summary.scalar("loss_summary", g.outputs["loss"])
        train = v1.train.MomentumOptimizer(0.1, 0.9).minimize(g.outputs["loss"])
        session.run(v1.global_variables_initializer())
        session.run(train, {"x:0": g.feeds["x"][0]})
        saver = v1.train.Saver(write_version=version)
        saver.save(session, "./model.ckpt", write_state=False)
        g.record(session, Path())


def checkpoint() -> None:
    write_checkpoint("checkpoint", v1.train.SaverDef.V2)


def checkpoint_single_file() -> None:
    write_checkpoint("checkpoint_single_file", v1.train.SaverDef.V1)


WRITERS = (saved_module, saved_keras, saved_session, checkpoint, checkpoint_single_file)
