"""Times `mdconvert run` on the CPU beside ONNX Runtime, and beside lesser forms of itself.

Each ratio is the other's cost over ours, so above 1 means that mdconvert is ahead. They are medians
of interleaved rounds. A case is a folder with model.onnx and test_data_set_0/input_N.pb.
"""

import argparse
import os
import statistics
from collections.abc import Callable
from pathlib import Path

from latency import Latency, ours, theirs

Runner = Callable[[Path, int, int], Latency]
SECONDS_A_RUN = 0.5


def compare(case: Path, others: dict[str, Runner], options: argparse.Namespace) -> list[float]:
    """Our milliseconds and megabytes, the ratio of memory, and that of time for each other."""
    runners: list[Runner] = [ours, *others.values()]
    counts = [
        max(7, int(1000 * SECONDS_A_RUN / run(case, options.threads, 3).fastest_ms))
        for run in runners
    ]
    rounds = [
        [run(case, options.threads, count) for run, count in zip(runners, counts)]
        for _ in range(options.rounds)
    ]
    own, *times = (
        min(run.fastest_ms for run in runs)
        if options.fastest
        else statistics.median(run.median_ms for run in runs)
        for runs in zip(*rounds)
    )
    megabytes, their_megabytes = (run.megabytes for run in rounds[-1][:2])
    return [own, megabytes, their_megabytes / megabytes, *(time / own for time in times)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--fastest", action="store_true", help="best runs, in place of medians")
    parser.add_argument("--gains", action="store_true", help="also without rewrites, and fusion")
    parser.add_argument("--no-lto", type=Path, metavar="PROGRAM", help="one built without LTO")
    arguments = parser.parse_args()

    others: dict[str, Runner] = {"onnxruntime": theirs}
    if arguments.gains:
        others["no rewrites"] = lambda *given: ours(*given, "--no-rewrite")
        others["no fusion"] = lambda *given: ours(*given, "--no-fusion")
    if arguments.no_lto:
        others["no LTO"] = lambda *given: ours(*given, program=arguments.no_lto)

    print(f"{'':28}" + "".join(f"{name:>12}" for name in ["ms", "MB", "memory", *others]))
    rows = []
    for case in arguments.cases:
        if not (case / "test_data_set_0").is_dir():
            print(f"{case.name:28}has no inputs")
            continue
        rows.append(compare(case, others, arguments))
        print(f"{case.name:28}" + "".join(f"{figure:12.3g}" for figure in rows[-1]), flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*rows)]
    print(f"{'geometric mean':52}" + "".join(f"{mean:12.3g}" for mean in means[2:]))


if __name__ == "__main__":
    main()
