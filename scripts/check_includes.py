"""Checks that each folder includes only the layers below it. Usage: check_includes.py FILE..."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder may use directly. It may also use whatever those use.
USES = {
    "include": [],
    "base": ["include"],
    "ir": ["base"],
    "formats": ["ir"],
    "importers": ["formats"],
    "patterns": ["ir"],
    "exporters": ["formats"],
    "backends": ["ir"],
    "backends/npu": ["backends", "exporters"],
    "pipeline": ["importers", "patterns", "exporters", "backends"],
    "api": ["pipeline"],
    "cli": ["pipeline"],
}
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')


def reachable(folder: str) -> set[str]:
    return {folder}.union(*(reachable(used) for used in USES[folder]))


def faults(path: Path) -> Iterator[str]:
    owners = [folder for folder in USES if path.is_relative_to(folder)]
    if not owners:
        return
    owner = max(owners, key=len)
    allowed = reachable(owner)
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            layer = match[1].split("/")[0]
            if layer == ".." or (layer in USES and layer not in allowed):
                yield f"{path}:{number}: {owner}/ may not include {match[1]}"


def main() -> int:
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
