"""What a whole process costs. Needs GNU time."""

import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(os.environ.get("MDCONVERT", Path(__file__).resolve().parents[1] / "build/mdconvert"))


class Failure(Exception):
    """A process that did not do its job has no cost."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float  # The peak of resident memory.
    output: str = ""


def processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(*command: object) -> Cost:
    """Exit status 3, which is mdconvert's "done, and the answer is no", is no failure."""
    # A child's peak starts from its parent's, so a small process stands between.
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, *map(str, command)]
        used = processor_seconds_of_children()
        started = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode not in (0, 3):
            raise Failure(f"{command[0]} failed: {done.stderr[-1000:]}")
        megabytes = int(peak.read()) * 1024 / 1e6
        return Cost(seconds, processor_seconds_of_children() - used, megabytes, done.stdout)
