"""Runs `mdconvert migrate` on a Dask cluster whose workers share the source and the output.

Each shard is one task, and so is their merge. A shard resumes where it stopped, so a task that
Dask runs again after losing its worker repeats only the model that was in hand.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from dask.distributed import Client, get_client

from ._library import StrPath
from .migration import EXIT_A_MODEL_FAILED, EXIT_DONE, MigrationError, run_migrate

__all__ = ["MigrationError", "migrate"]

SHARDS_FOLDER = ".mdconvert/shards"
# Several for each thread, so that one slow shard does not leave the others idle for long.
SHARDS_PER_THREAD = 4


def _earlier_shard_count(output: Path) -> int | None:
    """A cluster of another size must split the models as before, or it would redo them all."""
    shards = list((output / SHARDS_FOLDER).glob("*-of-*"))
    if not shards:
        return None
    latest = max(shards, key=lambda shard: shard.stat().st_mtime)
    return int(latest.name.rpartition("-")[2])


def migrate(
    source: StrPath,
    output: StrPath,
    arguments: Sequence[StrPath] = (),
    *,
    client: Client | None = None,
    shards: int | None = None,
    retries: int = 2,
    program: StrPath | None = None,
) -> dict[str, int]:
    """Migrates `source` into the folder `output`, and returns the counts of `migrate --json`.

    `arguments` are more options of `mdconvert migrate`, with any path in them absolute. `client`
    is the current one by default. Each worker runs `program`, or else the `mdconvert` that lies
    in this package, or else the one on its PATH.
    """
    if isinstance(arguments, str):
        raise TypeError("give the arguments as a list, as in ['--to', 'onnx']")
    options = [os.fspath(argument) for argument in arguments]
    for reserved in ("-o", "--output", "--shard", "--merge", "--dry-run"):
        if any(option.partition("=")[0] == reserved for option in options):
            raise ValueError(f"{reserved} cannot be among the arguments")
    if shards is not None and shards < 1:
        raise ValueError("there must be at least one shard")
    client = client or get_client()
    folder = Path(output).absolute()
    name = os.fspath(program) if program else None
    if name and os.sep in name:
        name = os.path.abspath(name)
    count = (
        shards
        or client.submit(_earlier_shard_count, folder, pure=False).result()
        or SHARDS_PER_THREAD * max(1, sum(client.nthreads().values()))
    )
    common = [os.path.abspath(source), "--jobs", "1", "--unpack-in", str(folder), *options]
    parts = [str(folder / SHARDS_FOLDER / f"{k}-of-{count}") for k in range(1, count + 1)]
    commands = [
        [*common, "-o", part, "--shard", f"{k}/{count}"] for k, part in enumerate(parts, start=1)
    ]
    tasks = client.map(run_migrate, [name] * count, commands, retries=retries, pure=False)
    try:
        reused = sum(counts["reused"] for counts in client.gather(tasks))
    finally:
        client.cancel(tasks)
    merge = ["--merge", *parts, "-o", str(folder)]
    totals: dict[str, int] = client.submit(
        run_migrate, name, merge, retries=retries, pure=False
    ).result()
    return {**totals, "reused": reused}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m mdconvert.dask",
        description="Migrates on a Dask cluster. Other options go to `mdconvert migrate`.",
        allow_abbrev=False,
    )
    parser.add_argument("source")
    parser.add_argument("-o", "--output", required=True, metavar="DIR")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="by default, a local cluster")
    parser.add_argument("--shards", type=int, metavar="N")
    parser.add_argument("--program", metavar="PATH", help="mdconvert, as the workers find it")
    given, rest = parser.parse_known_args()
    with Client(given.scheduler) if given.scheduler else Client(dashboard_address=None) as client:
        try:
            counts = migrate(
                given.source,
                given.output,
                rest,
                client=client,
                shards=given.shards,
                program=given.program,
            )
        except (MigrationError, ValueError) as error:
            print(f"mdconvert: {error}", file=sys.stderr)
            return 1
    print(json.dumps(counts, indent=2))
    return EXIT_A_MODEL_FAILED if counts["failed"] else EXIT_DONE


if __name__ == "__main__":
    sys.exit(main())
