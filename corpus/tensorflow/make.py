"""Makes the TensorFlow cases in this folder, with the values that TensorFlow gives.

Needs tensorflow-cpu and onnx. Give the names of cases to make only those.
Set TF_ENABLE_ONEDNN_OPTS=0, so that the values come from TensorFlow's own kernels.
"""

import sys

import control_flow
import operators
import stored_variables
from graph_case import write_frozen


def main(chosen: list[str]) -> None:
    for build in (*operators.GRAPHS, *control_flow.GRAPHS):
        if not chosen or build.__name__ in chosen:
            write_frozen(build)
    for write in stored_variables.WRITERS:
        if not chosen or write.__name__ in chosen:
            write()


if __name__ == "__main__":
    main(sys.argv[1:])
