"""Times the edge pipeline on a 4K picture beside the same steps in OpenCV.

Both start from float32 pixels in memory, in their own layout, and have the same number of threads.
OpenCV writes into arrays that it keeps. The ratio is its time over ours, as the median of
interleaved rounds. OpenCV is in bench/requirements.txt.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from process_cost import PROGRAM, cost

Picture = NDArray[np.float32]
HEIGHT, WIDTH = 2160, 3840
GRAPH = """
graph:
  name: edges
  nodes:
    - {id: photo, op: io.Imread}
    - {id: gray, op: color.RGB2Gray}
    - {id: blur, op: filter.GaussianBlur, attrs: {kernel_size: 5, sigma: 1.5}}
    - {id: edges, op: filter.Laplacian, attrs: {border_mode: reflect}}
    - {id: stretch, op: math.MaxMinNormalize}
  edges:
    - {from: "photo:0", to: "gray:0"}
    - {from: "gray:0", to: "blur:0"}
    - {from: "blur:0", to: "edges:0"}
    - {from: "edges:0", to: "stretch:0"}
"""


def time_opencv(picture: Picture, repeats: int) -> tuple[float, Picture]:
    gray, blurred, edges = (np.ones((HEIGHT, WIDTH), np.float32) for _ in range(3))
    started = time.perf_counter()
    for _ in range(repeats):
        cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY, gray)
        cv2.GaussianBlur(gray, (5, 5), 1.5, blurred)
        cv2.Laplacian(blurred, cv2.CV_32F, edges, ksize=1, scale=-1)
        cv2.normalize(edges, edges, 0, 1, cv2.NORM_MINMAX)
    return (time.perf_counter() - started) / repeats, edges


def time_ours(folder: Path, threads: int, repeats: int) -> tuple[float, Picture]:
    """Starting, reading and writing are taken out by a run with one repeat."""
    command = [PROGRAM, "run", folder / "graph.yaml", "--input", f"photo={folder}/photo.npy"]
    command += ["-o", folder / "edges.npy", "--threads", str(threads), "--repeat"]
    seconds = cost(*command, repeats + 1).seconds - cost(*command, 1).seconds
    return seconds / repeats, np.load(folder / "edges.npy")[0, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    cv2.setNumThreads(options.threads)
    picture = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3)).astype(np.float32)
    rounds = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "graph.yaml").write_text(GRAPH)
        np.save(folder / "photo.npy", np.ascontiguousarray(picture.transpose(2, 0, 1)[None]))
        for _ in range(options.rounds):
            theirs, expected = time_opencv(picture, options.repeats)
            ours, actual = time_ours(folder, options.threads, options.repeats)
            np.testing.assert_allclose(actual, expected, atol=1e-4)
            rounds.append((theirs * 1e3, ours * 1e3, theirs / ours))
    theirs, ours, ratio = map(statistics.median, zip(*rounds))
    print(
        f"{options.threads} threads: OpenCV {theirs:.1f} ms, mdconvert {ours:.1f} ms, {ratio:.2f}"
    )


if __name__ == "__main__":
    main()
