"""The pieces that the schemas are made of, and the facts that they take from ir/ops/."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
Schema = dict[str, Any]

# The readers take any scalar as text, so a node may be called 7.
TEXT: Schema = {"type": ["string", "number", "boolean"]}
INTEGER: Schema = {"type": "integer"}
COUNT: Schema = {"type": "integer", "minimum": 0}
BOOLEAN: Schema = {"type": "boolean"}
NOTHING: Schema = {"type": "null"}
# YAML 1.1 reads 1e-5 as text, and some numbers are quoted so that jq leaves them alone.
NUMBER: Schema = {
    "type": ["number", "string"],
    "pattern": r"^([-+]?[0-9.]+([eE][-+]?[0-9]+)?|nan\(0x[0-9a-fA-F]+\))$",
}
EXPRESSION: Schema = {"type": ["string", "number", "boolean", "array"]}
RISK: Schema = {"enum": ["exact", "low", "high"]}


def ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def about(description: str, schema: Schema) -> Schema:
    # Draft 7 ignores whatever stands beside a $ref.
    return {"description": description, **({"allOf": [schema]} if "$ref" in schema else schema)}


def any_of(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def map_of(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}


def by_kind(kind: str, that: Schema, other: Schema) -> Schema:
    """Unlike anyOf, this lets an editor point at the fault within the form that was meant."""
    return {"if": {"type": kind}, "then": that, "else": other}


def some(item: Schema) -> Schema:
    """A list, for which the readers also take one item, or nothing."""
    return by_kind("array", {"items": item}, {"if": {"not": NOTHING}, "then": item})


def record(keys: dict[str, tuple[str, Schema]], required: str = "") -> Schema:
    """A map with these keys and no others. Each has a description and a schema."""
    properties = {key: about(*entry) for key, entry in keys.items()}
    needs = {"required": required.split()} if required else {}
    return {"type": "object", **needs, "additionalProperties": False, "properties": properties}


def just_one(*keys: str) -> Schema:
    return {"oneOf": [{"required": [key]} for key in keys]}


def body_keys(result_key: str, description: str) -> dict[str, tuple[str, Schema]]:
    """The keys that a rule, a function and an operator's reference share."""
    result = (description, EXPRESSION)
    case = record({"when": ("Its condition.", EXPRESSION), result_key: result}, result_key)
    return {
        "let": ("Named expressions, each worked out when it is first read.", map_of(EXPRESSION)),
        result_key: result,
        "cases": (f"In place of `{result_key}`: the first that holds is used.", some(case)),
    }


def builtin_items(key: str) -> Iterator[Any]:
    """Whatever stands under this top-level key in the files of ir/ops/."""
    for path in sorted((ROOT / "ir/ops").rglob("*.yaml")):
        for document in yaml.load_all(path.read_text(), yaml.CSafeLoader):
            items = document if isinstance(document, list) else [document]
            yield from (item[key] for item in items if key in item)


def without_versions(word: Any) -> Any:
    return re.sub(r" (since|until) \d+", "", word) if isinstance(word, str) else word


TYPE_GROUPS: dict[str, list[str]] = next(builtin_items("type_groups"))
DTYPES = sorted(
    {without_versions(member) for group in TYPE_GROUPS.values() for member in group}
    - set(TYPE_GROUPS)
)
