"""Makes the weights, inputs and recorded outputs for each model.prototxt beside this script.

Needs onnx and OpenCV 4, which runs the layers of Caffe's forks. BVLC Caffe runs the rest:
set CAFFE_PYTHON to a Python that can import it.
"""

import os
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
FOLDER = Path(__file__).parent

# A shape stands for random values.
INPUTS: dict[str, dict[str, Shape | list[list[float]]]] = {
    "activations": {"x": (2, 3, 2, 2)},
    "affine": {"x": (1, 3, 2, 2)},
    "convolutions": {"x": (1, 4, 6, 5), "volume": (1, 2, 3, 4, 3), "words": [[4, 0, 1], [1, 3, 2]]},
    "forks": {"x": (1, 6, 5, 7), "rois": [[0, 0, 0, 12, 8], [0, 3, 1, 9, 5], [0, 4, 4, 4, 6]]},
    "legacy": {"data": (2, 3, 7, 7)},
    "norms": {"x": (2, 5, 3, 2), "gate": (2, 5)},
    "phases": {"x": (2, 3)},
    "pools": {"x": (1, 2, 8, 7)},
    "recurrent": {"x": (4, 2, 3), "continues": [[0, 0], [1, 1], [1, 0], [1, 1]]},
    "shapes": {"x": (2, 4, 3, 3), "small": (2, 2, 2, 1)},
    "ssd": {"data": (1, 3, 12, 16)},
}
# The blobs of the files that today's BVLC Caffe cannot write.
BLOBS: dict[str, dict[str, list[Shape]]] = {
    "forks": {"depthwise": [(6, 1, 3, 3), (6,)]},
    "legacy": {"conv": [(4, 3, 3, 3), (1, 1, 1, 4)], "fc": [(1, 1, 3, 36), (1, 1, 1, 3)]},
    "ssd": {
        "conv": [(3, 3, 4, 4), (3,)],
        "norm": [(3,)],
        "whole_norm": [(1,)],
        "loc": [(16, 3, 1, 1), (16,)],
        "conf": [(12, 3, 1, 1), (12,)],
    },
}
OLD_TYPES = {"conv": 4, "fc": 14}


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, payload: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def encode_layer(name: str, blobs: list[Array], legacy: bool) -> bytes:
    layer = field(4 if legacy else 1, name.encode())
    if legacy:
        layer += varint(5 << 3) + varint(OLD_TYPES[name])
    for blob in blobs:
        if legacy:
            shape = b"".join(varint(n << 3) + varint(size) for n, size in enumerate(blob.shape, 1))
        else:
            shape = field(7, field(1, b"".join(map(varint, blob.shape))))
        layer += field(6 if legacy else 7, shape + field(5, blob.astype("<f4").tobytes()))
    return field(2 if legacy else 100, layer)


def run_caffe(folder: Path, feeds: dict[str, Any]) -> dict[str, Array]:
    with tempfile.TemporaryDirectory() as scratch:
        inputs, outputs = Path(scratch, "inputs.npz"), Path(scratch, "outputs.npz")
        np.savez(inputs, **feeds)
        command = [os.environ["CAFFE_PYTHON"], FOLDER / "run_caffe.py", folder, inputs, outputs]
        subprocess.run(list(map(str, command)), check=True)
        return dict(np.load(outputs))


def run_opencv(folder: Path, feeds: dict[str, Array]) -> dict[str, Array]:
    # OpenCV knows some of the layers under other names.
    text = (folder / "model.prototxt").read_text().replace("ConvolutionDepthwise", "Convolution")
    text = text.replace("num_output: 6 kernel_size", "num_output: 6 group: 6 kernel_size")
    text = text.replace('"Clip"', '"ReLU6"').replace("min: 0.5 max:", "min_value: 0.5 max_value:")
    text = text.replace('"Add"', '"Eltwise"')
    # It scales Axpy's third bottom, where SENet scales the second.
    text = text.replace('bottom: "x" bottom: "six"', 'bottom: "six" bottom: "x"')
    weights = np.fromfile(folder / "model.caffemodel", np.uint8)
    net = cv2.dnn.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8), weights)
    net.enableFusion(False)
    for name, value in feeds.items():
        net.setInput(value, name)
    names = net.getUnconnectedOutLayersNames()
    outputs = dict(zip(names, net.forward(names), strict=True))
    for name in {"centre", "corner"} & outputs.keys():
        # OpenCV fills the detections up with zeros. Caffe does not, and lists them by class.
        rows = [row for row in outputs[name][0, 0] if row[2] > 0]
        outputs[name] = np.array([[sorted(rows, key=lambda row: (row[1], -row[2]))]])
    return outputs


def make(name: str) -> None:
    folder, random = FOLDER / name, np.random.default_rng(zlib.crc32(name.encode()))
    weights, data_set = folder / "model.caffemodel", folder / "test_data_set_0"
    weights.unlink(missing_ok=True)
    if name in BLOBS:
        layers = (
            encode_layer(layer, [random.uniform(-1, 1, size) for size in sizes], name == "legacy")
            for layer, sizes in BLOBS[name].items()
        )
        weights.write_bytes(b"".join(layers))
    feeds = {
        key: np.asarray(random.uniform(-8, 8, value) if isinstance(value, tuple) else value, "f4")
        for key, value in INPUTS[name].items()
    }
    outputs = (run_opencv if name in ("forks", "ssd") else run_caffe)(folder, feeds)
    shutil.rmtree(data_set, ignore_errors=True)
    data_set.mkdir()
    for stem, values in (("input", feeds), ("output", outputs)):
        for index, (key, value) in enumerate(sorted(values.items())):
            tensor = onnx.numpy_helper.from_array(value, key)
            onnx.save_tensor(tensor, data_set / f"{stem}_{index}.pb")


if __name__ == "__main__":
    for model in INPUTS:
        make(model)
