"""Bulk migration. The program does it, since each model runs in a process that may be killed."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from ._library import Option, StrPath, spell_options
from .errors import Error

if TYPE_CHECKING:
    from dask.distributed import Client

EXIT_DONE, EXIT_A_MODEL_FAILED = 0, 3


class MigrationError(Error, RuntimeError):
    """The migration could not run. A model that fails is a line of the manifest instead."""


def find_program(given: str | None = None) -> str:
    beside = Path(__file__).with_name("mdconvert")
    found = shutil.which(given) if given else shutil.which(beside) or shutil.which("mdconvert")
    if not found:
        raise MigrationError(f"cannot find the program {given or 'mdconvert'!r}")
    return str(found)


def run_migrate(program: str | None, arguments: list[str]) -> dict[str, int]:
    command = [find_program(program), "migrate", "--json", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode not in (EXIT_DONE, EXIT_A_MODEL_FAILED):
        _, _, message = done.stderr.decode(errors="replace").rpartition("mdconvert: ")
        raise MigrationError(f"{message.strip()} (exit status {done.returncode})")
    counts: dict[str, int] = json.loads(done.stdout)
    return counts


def migrate(
    source: StrPath, output: StrPath, *, client: "Client | None" = None, **options: Option
) -> dict[str, int]:
    """Migrates a folder or an archive into the folder `output`, and gives the counts by state.

    With a Dask `client`, its workers do it. They must share the source and the output, and paths
    among the options must be absolute. `output`/manifest.jsonl has a line for each model.
    """
    arguments = [
        f"--{name}" if value is None else f"--{name}={value}"
        for name, value in spell_options(options)
    ]
    if client is None:
        return run_migrate(None, [os.path.abspath(source), "-o", os.fspath(output), *arguments])
    from . import dask

    return dask.migrate(source, output, arguments, client=client)
