"""Makes the *_tf2onnx cases in this folder: tiny Keras models as tf2onnx exports them.

Needs tensorflow-cpu, tf2onnx and onnx. The recorded values are TensorFlow's.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import layers
from onnx import numpy_helper

Tensor = Any


def exact_gelu(x: Tensor) -> Tensor:
    """TensorFlow's own now uses Erfc, which tf2onnx cannot export."""
    return 0.5 * x * (1.0 + keras.ops.erf(x / 2**0.5))


def tanh_gelu(x: Tensor) -> Tensor:
    return keras.activations.gelu(x, approximate=True)


def encoder(x: Tensor) -> Tensor:
    for gelu in (exact_gelu, tanh_gelu):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
        hidden = gelu(layers.Dense(12)(x))
        x = layers.LayerNormalization()(x + layers.Dense(8)(hidden))
    return x


def decoder(x: Tensor) -> Tensor:
    y = layers.RMSNormalization()(x)
    x = x + layers.MultiHeadAttention(2, 4)(y, y, use_causal_mask=True)
    return layers.UnitNormalization()(layers.Dense(8, activation="swish")(x))


def mobile(x: Tensor) -> Tensor:
    x = layers.Conv2D(4, 3, strides=2, padding="same", use_bias=False)(x)
    x = layers.Activation("hard_swish")(layers.BatchNormalization()(x))
    y = layers.DepthwiseConv2D(3, padding="same", activation="swish")(x)
    squeezed = layers.GlobalAveragePooling2D(keepdims=True)(y)
    x = x + y * layers.Conv2D(4, 1, activation="hard_sigmoid")(squeezed)
    return layers.Dense(3, activation="softmax")(layers.Flatten()(layers.MaxPooling2D()(x)))


def norms(x: Tensor) -> Tensor:
    x = layers.GroupNormalization(groups=2)(layers.Conv2D(4, 3, padding="same")(x))
    x = layers.Conv2D(4, 1)(layers.Activation("mish")(x))
    x = layers.PReLU(shared_axes=[1, 2])(layers.GroupNormalization(groups=-1)(x))
    return layers.LeakyReLU(0.1)(layers.Conv2D(2, 1)(x))


def write_case(
    build: Callable[[Tensor], Tensor], shape: tuple[int, ...], opset: int, expected: dict[str, int]
) -> None:
    folder = Path(__file__).parent / f"{build.__name__}_tf2onnx"
    shutil.rmtree(folder, ignore_errors=True)
    random = np.random.default_rng(0)
    x = keras.Input(shape)
    model = keras.Model(x, build(x))
    # Fresh scales and offsets are ones and zeros, which the exporter would drop.
    for weight in model.weights:
        low = 0.5 if "variance" in weight.name else -0.6
        weight.assign(random.uniform(low, low + 1.2, weight.shape))

    signature = [tf.TensorSpec((None, *shape), tf.float32, "x")]
    function = tf.function(lambda x: {"y": model(x)}, input_signature=signature)
    exported, _ = tf2onnx.convert.from_function(function, signature, opset=opset)
    for index, batch in enumerate((2, 1)):
        data_set = folder / f"test_data_set_{index}"
        data_set.mkdir(parents=True)
        value = random.standard_normal((batch, *shape)).astype(np.float32)
        for file, name, array in (("input_0", "x", value), ("output_0", "y", function(value)["y"])):
            tensor = numpy_helper.from_array(np.asarray(array), name)
            (data_set / f"{file}.pb").write_bytes(tensor.SerializeToString())
    (folder / "model.onnx").write_bytes(exported.SerializeToString())
    (folder / "expect.txt").write_text("".join(f"{op} {count}\n" for op, count in expected.items()))


def main() -> None:
    write_case(encoder, (5, 8), 15, {"nn.Attention": 2, "nn.LayerNorm": 4, "nn.Gelu": 2})
    write_case(
        decoder, (5, 8), 18, {"nn.Attention": 1, "nn.RMSNorm": 1, "nn.Silu": 1, "nn.L2Normalize": 1}
    )
    write_case(mobile, (8, 8, 3), 13, {"nn.HardSwish": 1, "nn.Silu": 1, "nn.HardSigmoid": 1})
    write_case(
        norms, (4, 4, 3), 15, {"nn.GroupNorm": 1, "nn.InstanceNorm": 1, "nn.Mish": 1, "nn.PRelu": 1}
    )


if __name__ == "__main__":
    main()
