"""The schemas of what users add: rules, operator definitions and plugin manifests."""

from parts import (
    BOOLEAN,
    COUNT,
    DTYPES,
    EXPRESSION,
    INTEGER,
    RISK,
    TEXT,
    TYPE_GROUPS,
    Schema,
    any_of,
    body_keys,
    by_kind,
    just_one,
    list_of,
    map_of,
    record,
    ref,
    some,
)

STRING = {"type": "string"}
PRECISIONS = "fp64 fp32 tf32 fp16 bf16 fp8 int64 int32 int16 int8 uint8 int4".split()
LAYOUTS = "any row_major NCHW NHWC NC1HWC0 FRACTAL_Z".split()
ATTRIBUTE_TYPES = (
    "int ints bool dtype float floats string strings enum tensor tensors sparse_tensor graph type "
    "record"
).split()
RANK = {**COUNT, "maximum": 64}
FLAG = any_of(BOOLEAN, {"type": "string", "pattern": r"^((since|until) \d+ ?)+$"})
PARAMETERS = ("The names of its arguments.", some(STRING))

GUARD = record(
    {
        "check": ("The condition.", EXPRESSION),
        "else": ("Why the match is left alone. {expressions} are filled in.", STRING),
    },
    "check",
)
EXAMPLE = record(
    {
        "given": ('The inputs, such as x: "float32[N, 8]".', map_of(STRING)),
        "let": ("Named terms.", map_of(EXPRESSION)),
        "graph": ("The output, or a list of them.", EXPRESSION),
        "opset": ("21 if it is left out.", INTEGER),
    },
    "graph",
)
RULE = record(
    {
        "rule": (
            "PHASE.FAMILY or PHASE.FAMILY.VARIANT. The phase is lower, tidy or lift.",
            {"type": "string", "pattern": r"^(lower|tidy|lift)\.[^.]"},
        ),
        "why": ("One sentence.", {"type": "string", "minLength": 1}),
        "match": ("The pattern, such as Mul(x, Sigmoid(x)).", STRING),
        "with": ("Named parts of the pattern.", map_of(EXPRESSION)),
        "where": ("Conditions, each to be proved.", some(by_kind("object", GUARD, EXPRESSION))),
        **body_keys("replace", "The result: a term, or a list with one for each output."),
        "reason": ("A sentence about this match. {expressions} are filled in.", STRING),
        "risk": ("The least risk of a match; low by default.", RISK),
        "regroup": ("Whether products and sums match in any grouping.", BOOLEAN),
        "stage": (
            "When it runs: blocks or rest for a lift, late for tidying, opset for lowering.",
            {"enum": ["blocks", "rest", "late", "opset"]},
        ),
        "examples": ("Graphs for `mdconvert rules --test`.", some(EXAMPLE)),
    },
    "rule why match",
)
FUNCTION = record(
    {
        "function": ("The name by which expressions call it.", STRING),
        "parameters": PARAMETERS,
        **body_keys("result", "What it gives."),
    },
    "function",
)
PATTERN = record(
    {
        "pattern": ("The name by which patterns use it.", STRING),
        "parameters": PARAMETERS,
        "match": ("What it stands for.", STRING),
    },
    "pattern match",
)

ENTRY_KEYS = {
    "name": ("The name by which expressions read it.", TEXT),
    "description": ("What it is.", STRING),
    "since": ("The first version with it.", COUNT),
    "until": ("The first version without it.", COUNT),
}
PORT_KEYS = {
    **ENTRY_KEYS,
    "type": ("Only tensor.", {"enum": ["tensor"]}),
    "dtype": (
        "Data types and groups, a type variable, same_as_input or same_as_NAME.",
        by_kind("array", {"items": ref("type")}, any_of(ref("type"), STRING)),
    ),
    "ndim": ("Its rank.", RANK),
    "min_ndim": ("Its least rank.", RANK),
    "max_ndim": ("Its greatest rank.", RANK),
    "optional": ("Whether it may be left out.", FLAG),
    "variadic": (
        "For the last: true for one or more of one type, mixed for any types.",
        any_of(FLAG, {"const": "mixed"}),
    ),
}
INPUT_SHAPE = ("A new name takes that size; anything else must equal it.", list_of(EXPRESSION))
OUTPUT_SHAPE = ("A list of sizes, an expression that gives one, or same_as_input.", EXPRESSION)
ATTRIBUTE = record(
    {
        **ENTRY_KEYS,
        "type": ("What it holds.", {"enum": ATTRIBUTE_TYPES}),
        "default": ("An enum without one takes its first value.", {}),
        "required": ("Whether a node must give it.", FLAG),
        "values": ("All that it may be.", {"type": "array", "minItems": 1}),
        "validator": ("A condition on `value`.", EXPRESSION),
        "types_output": ("Whether it gives the first output's type.", FLAG),
        "becomes": ("The input that took its place.", STRING),
        "earlier": ("What it was in effect before it existed.", {}),
        "renamed": ("The new name of each value that was renamed.", map_of(TEXT)),
        "ignored": ("Whether it has no bearing on the result.", FLAG),
    },
    "name type",
)
SEMANTIC = record(
    {
        "formula": ("The meaning, in words.", TEXT),
        "reference": (
            "The body in other operators, or the name of a built-in one.",
            by_kind("object", ref("body"), EXPRESSION),
        ),
        "precision_profile": (
            "The error that a kernel may make in each type.",
            record(dict.fromkeys(PRECISIONS, ("Such as max_abs_error <= 1e-5.", EXPRESSION))),
        ),
    }
)
PRECISION = record(
    {
        part: (f"The type of its {part}.", {"enum": PRECISIONS})
        for part in ("input", "weight", "accumulator", "output")
    }
)
DEVICE = record(
    {
        "memory_layout": ("How the device stores its tensors.", {"enum": LAYOUTS}),
        "precision": ("The types that the device computes in.", PRECISION),
        "kernel": ("The kernel, or the kernels, to try first.", {}),
    }
)
SHARED_KEYS = {
    "category": ("Its family, for listings and for `fusion`.", STRING),
    "semantic": ("What it means.", ref("semantic")),
    "backend": ("For cpu, gpu and npu: layout, precision and limits.", map_of(ref("device"))),
    "fusion": (
        "How readily it fuses, or the categories that may follow it in a group.",
        by_kind("string", {"enum": ["none", "low", "medium", "high"]}, {}),
    ),
}
COST = record(
    {"flops": ("Arithmetic operations.", EXPRESSION), "bytes": ("Bytes moved.", EXPRESSION)}
)
OPERATOR_NAME = {"type": "string", "pattern": r"^\S+$"}
OPERATOR = record(
    {
        "name": ("With its domain: acme.Blur.", OPERATOR_NAME),
        "description": ("What it is for.", STRING),
        "binds": ("The source's operator, as `mdconvert inspect` prints it.", OPERATOR_NAME),
        "versions": ("The opsets at which it changed, rising.", some(COUNT)),
        "until": ("The first opset without it.", COUNT),
        "successor": ("For a built-in operator: the one that took its place.", STRING),
        "commutative": ("Whether the order of its inputs does not matter.", FLAG),
        "random": ("true, or the input that turns chance on.", TEXT),
        "types": ("Type variables, such as T: [floats, int32].", map_of(some(ref("type")))),
        "inputs": ("In order.", some(ref("input"))),
        "outputs": ("In order.", {**some(ref("output")), "minItems": 1}),
        "attributes": ("In any order.", some(ref("attribute"))),
        "cost": ("For choosing among devices.", COST),
        **SHARED_KEYS,
    },
    "name inputs outputs",
)
FILE_NAME = {"type": "string", "pattern": "^[^/]+$"}
PLUGIN_DEVICE = record(
    {
        "name": ("What --device calls it.", FILE_NAME),
        "kind": ("gpu and npu also serve --device gpu and npu.", FILE_NAME),
    },
    "name kind",
)
MANIFEST = record(
    {
        "abi": ("The MD_PLUGIN_ABI_VERSION that it was built with.", {"const": 1}),
        "library": ("The shared library beside this file.", FILE_NAME),
        "description": ("What it adds.", STRING),
        "operators": ("The library is opened for a model that has one of these.", some(STRING)),
        "devices": ("The devices that it adds.", some(PLUGIN_DEVICE)),
    },
    "abi library",
)


def where_key(key: str, that: Schema, other: Schema) -> Schema:
    return {"if": {"required": [key]}, "then": that, "else": other}


def rules_schema() -> Schema:
    definitions = {
        "item": where_key(
            "pattern", ref("pattern"), where_key("function", ref("function"), ref("rule"))
        ),
        "rule": {**RULE, **just_one("replace", "cases")},
        "function": {**FUNCTION, **just_one("result", "cases")},
        "pattern": PATTERN,
    }
    return {"title": "Rules for mdconvert", **some(ref("item")), "definitions": definitions}


def operators_schema() -> Schema:
    types = [*DTYPES, *TYPE_GROUPS]
    versioned = rf"^({'|'.join(types)}|(seq|optional|map)\(.+\))( (since|until) \d+)*$"
    needs_values = {"properties": {"type": {"const": "enum"}}}
    definitions = {
        "item": record(
            {
                "operator": ("A definition.", ref("operator")),
                "defaults": ("What the definitions after it share.", record(SHARED_KEYS)),
            }
        ),
        "operator": OPERATOR,
        "input": record({**PORT_KEYS, "symbolic_shape": INPUT_SHAPE}, "name"),
        "output": record({**PORT_KEYS, "shape_inference": OUTPUT_SHAPE}, "name"),
        "attribute": {**ATTRIBUTE, "if": needs_values, "then": {"required": ["values"]}},
        "type": any_of({"enum": types}, {"type": "string", "pattern": versioned}),
        "semantic": SEMANTIC,
        "body": {**record(body_keys("result", "A term.")), **just_one("result", "cases")},
        "device": {**DEVICE, "additionalProperties": True},  # The rest are its limits.
    }
    title = "Operator definitions for mdconvert"
    return {"title": title, **some(ref("item")), "definitions": definitions}


def plugin_schema() -> Schema:
    return {"title": "The manifest of an mdconvert plugin", **MANIFEST}
