"""Checks that each folder includes only what it may use. Usage: check_includes.py FILE..."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE = ["base", "ir"]
STAGES = ["formats", "importers", "patterns", "exporters", "backends"]
# The folders and headers that each folder may include, beside its own. Nothing is inherited.
USES = {
    "include": [],
    "base": [],
    "ir": ["base"],
    "formats": CORE,
    "importers": [*CORE, "formats"],
    "patterns": CORE,
    "exporters": [*CORE, "formats"],
    "backends": CORE,
    "backends/npu": [*CORE, "backends", "exporters"],
    "pipeline": [*CORE, *STAGES],
    "pipeline/plugins": [*CORE, *STAGES, "pipeline", "include"],
    "api": [*CORE, "include", "pipeline", "patterns/retarget.h"],
    # Those two headers have what the pipeline's results are read and printed with.
    "cli": [*CORE, "pipeline", "backends/session.h", "formats/json_write.h"],
}
# These are no part of the library or the program.
FREE = ["bench", "examples", "packaging", "tests", "tools"]
# A format or a device stands alone in its folder. Beyond it, only these may name it.
SEALED = {
    "importers": ["importers/importer.c", "pipeline"],
    "exporters": ["backends/npu", "pipeline"],
    "backends": ["backends/backends.c"],
}
SHARED = ["backends/plan"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def is_within(path: Path, places: list[str]) -> bool:
    return any(path.is_relative_to(place) for place in places)


def may_include(path: Path, owner: str, header: Path) -> bool:
    layer = header.parts[0]
    if ".." in header.parts:
        return False
    if layer not in USES and layer not in FREE:
        return True  # Another project's.
    if layer in SEALED and len(header.parts) > 2 and not is_within(header, SHARED):
        home = "/".join(header.parts[:2])
        if not is_within(path, [home, *SEALED[layer]]):
            return False
    return is_within(header, [owner, *USES[owner]])


def faults(path: Path) -> Iterator[str]:
    if is_within(path, FREE):
        return
    owner = max((folder for folder in USES if path.is_relative_to(folder)), key=len, default=None)
    if not owner:
        yield f"{path}: check_includes.py does not say what its folder may use"
        return
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        match = INCLUDE.match(line)
        if match and not may_include(path, owner, Path(match[1])):
            yield f"{path}:{number}: {path.parent}/ may not include {match[1]}"


def main() -> int:
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
