"""Runs one folder's net in BVLC Caffe, first making up its weights if it has none.

Usage: run_caffe.py FOLDER INPUTS.npz OUTPUTS.npz. This runs in Caffe's own Python, which is old.
"""

import os
import sys

import caffe
import numpy as np


def main(folder: str, inputs: str, outputs: str) -> None:
    stages = ["deploy"]
    net = caffe.Net(os.path.join(folder, "model.prototxt"), caffe.TEST, stages=stages)
    weights = os.path.join(folder, "model.caffemodel")
    if not os.path.exists(weights):
        random = np.random.RandomState(0)
        for layer in net.layers:
            low = 0.5 if layer.type == "BatchNorm" else -1  # Variances must be positive.
            for blob in layer.blobs:
                blob.data[...] = random.uniform(low, 1, blob.data.shape)
        net.save(weights)
    net.copy_from(weights)
    np.savez(outputs, **net.forward(**np.load(inputs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
