"""Writes the table of lowered operators in docs/formats.md from the rules."""

import re
from collections import defaultdict
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/formats.md"
MARKER = "<!-- scripts/list_lowered.py writes the rest of this page. -->\n"
TITLES = {
    "onnx": "ONNX, from earlier opsets",
    "tflite": "TFLite",
    "tensorflow": "TensorFlow",
    "caffe": "Caffe",
    "pytorch": "PyTorch",
    "onnxruntime": "ONNX Runtime",
}


def root_operators(pattern: str) -> list[str]:
    """The operator of each alternative, without those that it is matched together with."""
    removed = 1
    while removed:
        pattern, removed = re.subn(r"\([^()]*\)", "", pattern)
    return [name.strip() for name in pattern.split("|")]


def format_section(folder: Path) -> str:
    rows, listed = [], set()
    for path in sorted(folder.glob("*.yaml")):
        by_domain = defaultdict(list)
        rules = [item for item in yaml.safe_load(path.read_text()) if "match" in item]
        for operator in (name for rule in rules for name in root_operators(rule["match"])):
            if operator not in listed:
                listed.add(operator)
                domain, _, name = operator.rpartition(".")
                by_domain[domain or "onnx"].append(name)
        for domain, names in by_domain.items():
            cells = " ".join(f"`{name}`" for name in sorted(names, key=str.lower))
            rows.append(f"| {path.stem} | `{domain}` | {cells} |\n")
    heading = f"\n### {TITLES.get(folder.name, folder.name)}: {len(listed)} operators\n\n"
    return heading + "| Rules | Domain | Operators |\n| --- | --- | --- |\n" + "".join(rows)


def page() -> str:
    folders = sorted(path for path in (ROOT / "rules/lower").iterdir() if path.is_dir())
    written_by_hand, _ = PAGE.read_text().split(MARKER)
    return written_by_hand + MARKER + "".join(map(format_section, folders))


if __name__ == "__main__":
    PAGE.write_text(page())
