"""Makes the models that TensorFlow's converter writes. Needs tensorflow, ai-edge-litert, onnx."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from writer import FOLDER, Array, record

RANDOM = np.random.default_rng(0)
layers = keras.layers


def mobile_block(batch: int | None = 1, side: int | None = 9) -> Any:
    """An inverted residual with squeeze and excitation, a skip across scales, and a classifier."""
    image = keras.Input((side, side, 3), batch_size=batch)
    stem = layers.Conv2D(8, 3, strides=2, padding="same", activation="relu6")(image)
    x = layers.DepthwiseConv2D(3, activation="hard_swish")(layers.ZeroPadding2D()(stem))
    gate = layers.Conv2D(8, 1, activation="sigmoid")(layers.GlobalAvgPool2D(keepdims=True)(x))
    x = layers.Add()([stem, layers.Conv2D(8, 1)(layers.Multiply()([x, gate]))])
    x = layers.Concatenate()([x, layers.MaxPool2D(3, 1, "same")(x)])
    x = layers.Conv2DTranspose(4, 2, 2, "same")(layers.PReLU(shared_axes=[1, 2])(x))
    x = layers.GlobalAvgPool2D()(layers.UpSampling2D(interpolation="bilinear")(x))
    return keras.Model(image, layers.Dense(5)(x))


def attention() -> Any:
    words = keras.Input((5,), batch_size=1, dtype="int32")
    x = layers.Embedding(7, 8)(words)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    return keras.Model(words, layers.Dense(3, activation="gelu")(x))


def looped() -> Any:
    """The converter leaves a GRU as a WHILE loop."""
    steps = keras.Input((4, 3), batch_size=1)
    return keras.Model(steps, layers.GRU(3, return_sequences=True)(steps))


def wide() -> Any:
    """Dynamic-range quantisation only takes weights of 1,024 values or more."""
    image = keras.Input((3, 3, 16), batch_size=1)
    x = layers.Flatten()(layers.Conv2D(16, 2)(image))
    return keras.Model(image, layers.Dense(16)(x))


def convert(
    name: str, model: Any, shape: tuple[int, ...], scheme: str = "", tolerance: str = ""
) -> None:
    def samples() -> Iterator[list[Array]]:
        for _ in range(20):
            yield [RANDOM.uniform(-1, 1, shape).astype(np.float32)]

    model.set_weights([RANDOM.uniform(-0.5, 0.5, each.shape) for each in model.get_weights()])
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if scheme:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if scheme == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if scheme in ("int8", "int16"):
        converter.representative_dataset = samples
    if scheme == "int16":
        wide_activations = (
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        )
        converter.target_spec.supported_ops = [wide_activations]
    data = converter.convert()
    detail = Interpreter(model_content=data).get_input_details()[0]
    low, high = (0, 7) if detail["dtype"] == np.int32 else (-1, 1)
    feed = RANDOM.uniform(low, high, shape).astype(detail["dtype"])
    record(name, data, {detail["name"]: feed}, tolerance)


if __name__ == "__main__":
    convert("any_size", mobile_block(None, None), (2, 8, 11, 3))
    convert("float16", mobile_block(), (1, 9, 9, 3), "float16")
    # Integer kernels round in fixed point: allow about two steps of the output's scale.
    convert("int8", mobile_block(), (1, 9, 9, 3), "int8", "0 0.01")
    convert("int16", wide(), (1, 3, 3, 16), "int16", "0 0.001")
    # LiteRT also quantises the activations as it runs, which the model does not ask for.
    convert("dynamic_range", wide(), (1, 3, 3, 16), "dynamic", "0 0.08")
    convert("attention", attention(), (1, 5))
    convert("looped", looped(), (1, 4, 3))
    for name in ("any_size", "float16", "int8"):
        # Only the input has to change its layout: the result has no plane left.
        (FOLDER / name / "expect.txt").write_text("onnx.Transpose 1\n")
