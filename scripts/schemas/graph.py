"""The schema of a metadef file, converted or typed by hand."""

from collections import defaultdict
from typing import Any

from parts import (
    BOOLEAN,
    COUNT,
    DTYPES,
    INTEGER,
    NOTHING,
    NUMBER,
    RISK,
    TEXT,
    Schema,
    any_of,
    builtin_items,
    by_kind,
    just_one,
    list_of,
    map_of,
    record,
    ref,
    some,
    without_versions,
)

OPERATORS = sorted(builtin_items("operator"), key=lambda operator: operator["name"])
KINDS = ["int", "float", "string", "tensor", "graph", "type", "record"]
TYPE_KINDS = ["unknown", "tensor", "sparse_tensor", "sequence", "map", "optional", "opaque"]
HASH = {"type": ["string", "number"], "pattern": "^[0-9a-fA-F]{1,16}$"}
OPTIONAL_TEXT = {"type": ["string", "number", "boolean", "null"]}
NAME = {"name": ("The value's name.", TEXT)}
DECLARED = {"declared": ("The source's type, where it differs from this one.", ref("type"))}
LAYOUT = ("How the result is stored.", {"enum": ["row_major", "NCHW", "NHWC", "NC1HWC0"]})
LIFETIME = (
    "read_once: it has one reader. reusable: it is never written over. "
    "in_place: its last reader writes over it.",
    {"enum": ["read_once", "reusable", "in_place"]},
)
OPSETS = {
    "opset": ("The version of ONNX's default domain; 21 if there is none.", INTEGER),
    "opsets": ("The version of each domain.", some(ref("opset"))),
}
TYPE_KEYS = {
    "type": ("The kind of value; a tensor if it is left out.", {"enum": TYPE_KINDS}),
    "dtype": ("The type of a tensor's elements, or of a map's keys.", ref("dtype")),
    "shape": (
        "A size for each axis: a number, a name, a formula such as 2*N+1, or null if unknown.",
        {"type": ["array", "null"], "maxItems": 64, "items": ref("size")},
    ),
    "element": ("What a sequence, a map or an optional holds.", ref("type")),
    "annotations": ("What else the source said of the type.", ref("attributes")),
}
DENSE_KEYS = {
    "dtype": ("The type of the elements. Beside `value` it may be left out.", ref("dtype")),
    "shape": ("The sizes. Beside `value` they may be left out.", list_of(COUNT)),
    "value": ("The elements, flat in row-major order or nested.", {"not": {"type": "object"}}),
    "xxh3": ("The hash that finds the bytes in the weights file.", HASH),
    "encoding": ("Where the source stored protobuf varints.", {"enum": ["varint"]}),
}
TENSOR_KEYS = {**DENSE_KEYS, "sparse": ("The elements that are not zero.", ref("sparse"))}
STORAGE = {
    **just_one("value", "xxh3", "sparse"),
    "dependencies": {"xxh3": ["dtype", "shape"], "sparse": ["dtype", "shape"]},
}

FILE = record(
    {
        "metadef": ("The format's version.", {"const": 1}),
        "source": ("The file that was converted, and its format.", {"type": "object"}),
        "weights": ("The weights file, relative to this one.", TEXT),
        "weights_xxh3": ("The hash that the weights file must have.", HASH),
        "graph_xxh3": ("The graph's hash as it was first written. Leave it as it is.", HASH),
        "summary": ("Counts, for the reader.", {"type": "object"}),
        "rewritten": ("Whether the graph has been through the rules.", BOOLEAN),
        "needs": ("What else the model needs. It is kept as written.", {}),
        "rules": ("The users' files of rules that made it.", {}),
        "plugins": ("The plugins that made it.", {}),
        "verified": ("What --verify found when the file was converted.", {"type": "object"}),
        "ir_version": ("ONNX's IR version, where the source had one.", INTEGER),
        **OPSETS,
        "graph": ("The main graph.", ref("graph")),
        "functions": ("Local functions, which nodes call by their `op`.", some(ref("function"))),
        "rewrites": ("The journal. `mdconvert review` decides on these.", some(ref("rewrite"))),
    },
    "graph",
)
FUNCTION = record(
    {
        "op": ("The name that nodes call it by.", TEXT),
        "overload": ("Tells functions of one name apart.", TEXT),
        **OPSETS,
        "parameters": ("Its attributes that have no default.", some(TEXT)),
        "defaults": ("Its attributes that have one.", ref("attributes")),
        "graph": ("Its body.", ref("graph")),
    },
    "op graph",
)
GRAPH = record(
    {
        "name": ("The graph's name.", OPTIONAL_TEXT),
        "inputs": ("What the caller gives.", some(ref("value"))),
        "nodes": ("The operations, in any order.", some(ref("node"))),
        "edges": ("Wires, in place of the nodes' `inputs` or beside them.", some(ref("edge"))),
        "outputs": ("By default, the results that nothing reads.", some(ref("output"))),
        "constants": ("Weights, and the defaults of inputs.", some(ref("constant"))),
        "resource": ("Wishes for the planner.", by_kind("null", {}, ref("resource"))),
    },
    "nodes",
)
NODE = record(
    {
        "id": ("Unique in the model.", TEXT),
        "name": ("The source's name, where that differs from the id.", OPTIONAL_TEXT),
        "op": ("The operator, with its domain: onnx.Conv, nn.Gelu.", ref("operator")),
        "opset": ("Only where it differs from its domain's.", INTEGER),
        "inputs": ("Names. null leaves out an optional one.", some(OPTIONAL_TEXT)),
        "outputs": ("Names, or maps with a type.", some(by_kind("null", {}, ref("value")))),
        "attrs": ("The operator's attributes.", ref("attributes")),
        "overload": ("Which function of that name it calls.", TEXT),
        "affinity": ("The device, or the devices, that it may run on.", some(ref("device"))),
        "ignored": ("Unknown fields of a Caffe layer, taken to have no effect.", {}),
        "rewrite": ("The id of the rewrite that made it.", OPTIONAL_TEXT),
    },
    "op",
)
EDGE = record(
    {
        "from": ("NODE:OUTPUT, an input or a constant. :0 may be left out.", TEXT),
        "to": ("NODE:INPUT. :0 may be left out.", TEXT),
        "layout": LAYOUT,
        "lifetime": LIFETIME,
    },
    "from to",
)
PLACEMENT = record(
    {
        "node": ("An id, or a list of them.", some(TEXT)),
        "device": ("A device or a kind, or a list to choose from.", some(ref("device"))),
        "kernel": ("The kernel to try first.", TEXT),
        "group": ("Nodes that name different groups are not fused.", TEXT),
        "layout": LAYOUT,
    },
    "node",
)
STORED_VALUE = record(
    {"value": ("The value's name.", TEXT), "layout": LAYOUT, "lifetime": LIFETIME}, "value"
)
RESOURCE = record(
    {
        "default_device": ("Where nodes go unless they are placed.", ref("device")),
        "placements": ("Where given nodes run.", some(ref("placement"))),
        "edges": ("How given values are stored.", some(ref("stored_value"))),
        "planned": ("A summary that `plan -o` writes, and that nothing reads.", {}),
    }
)
EVIDENCE = record(
    {
        "max_abs_error": ("The largest difference between the two sides.", NUMBER),
        "cosine": ("The cosine of the angle between them.", NUMBER),
        "note": ("What could not be measured, and why.", TEXT),
    }
)
REWRITE = record(
    {
        "id": ("A hash of the rule's family and the root's id.", TEXT),
        "rule": ("The rule that made it.", TEXT),
        "risk": ("exact: the same bits. low: rounding differs. high: unproven.", RISK),
        "reason": ("Why it was made.", TEXT),
        "evidence": ("Both sides, run on samples.", by_kind("null", {}, EVIDENCE)),
        "status": (
            "Change it with `mdconvert review`: a rejection typed here undoes nothing.",
            {"enum": ["applied", "pending", "accepted", "rejected"]},
        ),
        "replaced": ("The ids of the nodes that it took out, its root last.", some(TEXT)),
        "was": ("Those nodes, as a term.", TEXT),
        "reviewer": ("Who decided.", OPTIONAL_TEXT),
        "comment": ("What they said.", OPTIONAL_TEXT),
        "seal": ("A hash of the nodes as they were accepted.", TEXT),
    },
    "id status",
)


def attribute_forms() -> dict[str, Schema]:
    """Without a definition, an attribute's form decides its kind."""
    parameter = record(
        {
            "ref": ("In a function: the caller's attribute of this name.", TEXT),
            "kind": ("Its kind.", {"enum": [kind + s for kind in KINDS for s in ("", "s")]}),
        },
        "ref kind",
    )
    stated = {"graph": some(ref("graph")), "graphs": some(ref("graph"))}
    other = {"if": {"maxProperties": 1}, "then": {"properties": stated}}
    forms: Schema = other
    for key, form in [("dtype", ref("tensor")), ("nodes", ref("graph")), ("ref", parameter)]:
        forms = {"if": {"required": [key]}, "then": form, "else": forms}
    item = by_kind("object", forms, TEXT)
    # A map may state its kind, or refer to a parameter, whatever the attribute's type.
    return {
        "attributes": some(map_of(by_kind("array", {"items": ref("item")}, ref("item")))),
        "item": item,
        "int": {"type": ["integer", "boolean", "string", "object"], "pattern": "^[-+]?[0-9]+$"},
        "float": {**NUMBER, "type": ["number", "string", "object"]},
    }


def attribute_values(attribute: dict[str, Any]) -> Schema:
    kind = attribute["type"]
    values = [without_versions(value) for value in attribute.get("values", [])]
    if kind == "dtype" or (kind == "int" and attribute.get("types_output")):
        return any_of(ref("dtype"), ref("int"))
    if kind == "enum":
        return by_kind("object", {}, {"enum": list(dict.fromkeys(values))})
    if kind in ("int", "bool", "float"):
        return ref("float" if kind == "float" else "int")
    return ref(kind) if kind in ("ints", "floats") else {}


def attributes_of(operator: dict[str, Any]) -> Schema:
    """What a node of this operator may have in `attrs`, at any version."""
    spans = defaultdict(list)
    for attribute in operator.get("attributes", []):
        spans[attribute["name"]].append(attribute)
    properties = {}
    for name, attributes in spans.items():
        newest = attributes[-1]
        forms = [attribute_values(attribute) for attribute in attributes]
        default = f"; {newest['default']} by default" if "default" in newest else ""
        description = newest.get("description", newest["type"]) + default
        properties[name] = {"description": description, "anyOf": forms}
    attrs = {"additionalProperties": False, "properties": properties}
    return {
        "if": {"properties": {"op": {"const": operator["name"]}}},
        "then": {"properties": {"attrs": attrs}},
    }


def operator_names() -> Schema:
    """Any other domain is open, since users and other formats have their own operators."""
    known = {
        "enum": [operator["name"] for operator in OPERATORS],
        "enumDescriptions": [op.get("semantic", {}).get("formula", "") for op in OPERATORS],
    }
    return any_of(known, {"type": "string", "pattern": r"^(?!onnx\.[^.]*$)[\s\S]*\."})


def schema() -> Schema:
    sparse_part = {**record(DENSE_KEYS), **just_one("value", "xxh3")}
    devices = ["cpu", "reference", "gpu", "cuda", "opencl", "npu", "npu-sim", "openvino:NPU"]
    named_size = record({"name": ("A name that looks like a number.", TEXT)}, "name")
    opset = {"domain": ("Empty for ONNX's own.", OPTIONAL_TEXT), "version": ("From 1.", INTEGER)}
    definitions = {
        "graph": GRAPH,
        "node": {
            **NODE,
            "anyOf": [{"required": ["id"]}, {"required": ["outputs"]}],
            "if": {"required": ["op", "attrs"]},
            "then": ref("attributes_by_operator"),
        },
        "edge": EDGE,
        "value": by_kind("object", record(NAME | TYPE_KEYS | DECLARED, "name"), TEXT),
        "output": by_kind("object", record(NAME | TYPE_KEYS, "name"), TEXT),
        "constant": {**record(NAME | TENSOR_KEYS | DECLARED, "name"), **STORAGE},
        "tensor": {**record(TENSOR_KEYS), **STORAGE},
        "sparse": record(
            {"values": ("The elements.", sparse_part), "indices": ("Their places.", sparse_part)},
            "values indices",
        ),
        "type": record(TYPE_KEYS),
        "dtype": {"enum": DTYPES},
        "size": by_kind("object", named_size, any_of({"type": ["integer", "string"]}, NOTHING)),
        "resource": RESOURCE,
        "placement": PLACEMENT,
        "stored_value": STORED_VALUE,
        "device": {"type": "string", "examples": devices},
        "opset": record(opset, "version"),
        "function": FUNCTION,
        "rewrite": REWRITE,
        **attribute_forms(),
        "ints": some(ref("int")),
        "floats": some(ref("float")),
        "operator": operator_names(),
        "attributes_by_operator": {"allOf": [attributes_of(operator) for operator in OPERATORS]},
    }
    return {"title": "A metadef model", **FILE, "definitions": definitions}
