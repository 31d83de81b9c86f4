"""Writes the JSON Schemas in schemas/. Usage: make.py [FOLDER]"""

import json
import sys
from pathlib import Path
from typing import Any

import extensions
import graph
from parts import ROOT

WIDTH = 100


def render(value: Any, indent: str = "", key: str = "") -> str:
    """JSON in which whatever is short takes one line, and so does each operator's entry."""
    flat = json.dumps(value)
    inner = indent + "  "
    if not isinstance(value, dict | list) or len(indent + key + flat) + 5 <= WIDTH:
        return flat
    if isinstance(value, list):
        lines = [json.dumps(item) if key == "allOf" else render(item, inner) for item in value]
    else:
        lines = [f"{json.dumps(name)}: {render(item, inner, name)}" for name, item in value.items()]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{flat[-1]}"


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "schemas"
    schemas = {
        "graph": graph.schema(),
        "rules": extensions.rules_schema(),
        "operators": extensions.operators_schema(),
        "plugin": extensions.plugin_schema(),
    }
    for name, schema in schemas.items():
        whole = {"$schema": "http://json-schema.org/draft-07/schema#", **schema}
        (folder / f"{name}.schema.json").write_text(render(whole) + "\n")


if __name__ == "__main__":
    main()
