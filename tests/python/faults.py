"""Runs the program with one of its allocations or writes going wrong: see inject_faults.c."""

import os
import shutil
from pathlib import Path

import numpy as np
from support import BINARY, mdconvert

ALLOCATION, WRITE = range(2)
SURVEY, FAIL, FAIL_FROM_THEN_ON, KILL, SHRINK = range(5)
COUNT, LIVE_BLOCKS, PLACES = 4, 5, 6


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


class Trial:
    """A command that is run again and again, each time on a copy of the current folder's files."""

    def __init__(self, *arguments, shrinking="", shrunk_bytes=0):
        self.arguments, self.shrunk_bytes = arguments, shrunk_bytes
        self.old = files_in(Path())
        self.folder, self.plan = Path("trial").resolve(), Path("plan").resolve()
        self.environment = os.environ | {
            "LD_PRELOAD": str(BINARY.parent / "tests/libinject_faults.so"),
            "FAULT_PLAN": str(self.plan),
            "FAULT_FILE": shrinking,
            "MDCONVERT_REVIEWER": "me",  # glibc 2.36 crashes in getpwuid_r if malloc fails.
        }
        self.done = self.record = self.new = None

    def run(self, event, fault, at=0):
        shutil.rmtree(self.folder, ignore_errors=True)
        for name, content in self.old.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        record = np.zeros(PLACES + (1 << 14), np.int64)
        record[:COUNT] = event, fault, at, self.shrunk_bytes
        record.tofile(self.plan)
        self.done = mdconvert(*self.arguments, status=None, cwd=self.folder, env=self.environment)
        self.record = np.fromfile(self.plan, np.int64)
        return files_in(self.folder)

    def each(self, event, fault):
        """Gives the files after each fault. `new` holds those after none."""
        self.new = self.run(event, SURVEY)
        assert self.done.returncode == 0, self.done.stderr
        survey = self.record
        numbers = range(1, survey[COUNT] + 1)
        # What matters to a shrinking file is the place in the program, so each is tried once.
        if event == ALLOCATION and fault == SHRINK:
            numbers = np.unique(survey[PLACES:])[1:]
        assert len(numbers) >= 3
        for number in numbers:
            files = self.run(event, fault, number)
            print(f"event {number}: status {self.done.returncode}: {self.done.stderr}")
            if self.done.returncode in (0, 1, 3) and fault != SHRINK:
                # The C library keeps a few blocks for streams and locales.
                assert self.record[LIVE_BLOCKS] <= survey[LIVE_BLOCKS], "a leak"
            yield files
