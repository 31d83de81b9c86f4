"""The JSON Schemas in schemas/ take what mdconvert takes, and refuse its users' usual mistakes."""

import functools
import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from manual import PAGES, blocks_of
from support import CORPUS, ONNX_SUITE, ROOT, mdconvert

pytestmark = pytest.mark.release_only

NAMES = ["graph", "rules", "operators", "plugin"]


@functools.cache
def validator(name):
    return jsonschema.Draft7Validator(
        json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    )


def faults(name, document):
    errors = validator(name).iter_errors(document)
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]


class Loader(yaml.CSafeLoader):
    """JSON has no bytes, so an editor sees !!binary as its text."""


Loader.add_constructor("tag:yaml.org,2002:binary", Loader.construct_scalar)


def documents(text):
    return list(yaml.load_all(text, Loader))


def load_yaml(path):
    return documents(Path(path).read_text())[0]


def test_the_schemas_are_what_their_script_makes():
    subprocess.run([sys.executable, ROOT / "scripts/schemas/make.py", "."], check=True)
    for name in NAMES:
        file = f"{name}.schema.json"
        is_fresh = Path(file).read_text() == (ROOT / "schemas" / file).read_text()
        assert is_fresh, "run: .venv/bin/python scripts/schemas/make.py"
        jsonschema.Draft7Validator.check_schema(validator(name).schema)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("rules", "rules/**/*.yaml"),
        ("rules", "ir/ops/functions.yaml"),
        ("operators", "ir/ops/*/*.yaml"),
        ("operators", "corpus/ops/*.yaml"),
        ("graph", "corpus/pipelines/*.yaml"),
        ("plugin", "examples/**/*.plugin.yaml"),
    ],
)
def test_the_projects_own_files_are_valid(name, pattern):
    paths = list(ROOT.glob(pattern))
    assert paths
    for path in paths:
        for document in documents(path.read_text()):
            # Only built-in definitions may have functions beside them, as rules do.
            has_functions = isinstance(document, list) and "function" in document[0]
            assert faults("rules" if has_functions else name, document) == [], path


def test_the_manuals_yaml_is_valid():
    by_key = {"rule": "rules", "function": "rules", "operator": "operators", "abi": "plugin"}
    seen = set()
    for block in (block for page in PAGES for block in blocks_of(page)):
        for document in documents(block.text) if block.language == "yaml" else []:
            first = document[0] if isinstance(document, list) else document
            name = next((by_key[key] for key in first if key in by_key), None)
            if "op" in first:
                name, document = "graph", {"graph": {"nodes": document}}
            elif "graph" in first and "test" not in first:
                name = "graph"
            assert not name or faults(name, document) == [], block.place
            seen.add(name)
    assert seen >= set(NAMES)


SOURCES = [
    "onnx/control_flow.onnx",
    "onnx/format/every_field.onnx",
    "onnx/format/every_type.onnx",
    "tflite/int8/model.tflite",
    "tflite/compressed/model.tflite",
    "caffe/forks/model.prototxt",
    "tensorflow/functional_while/model.pb",
    "pytorch/network/model.pt2",
    "tensorrt/layers.json",
    "pipelines/edges.yaml",
]


@pytest.mark.parametrize("source", SOURCES)
def test_a_converted_model_is_valid(source):
    for options in (["--no-rewrite"], ["--edges"]):
        mdconvert(CORPUS / source, "-o", "model.yaml", *options)
        assert faults("graph", load_yaml("model.yaml")) == []


def test_a_spread_of_onnxs_own_tests_is_valid():
    for source in sorted(ONNX_SUITE.glob("node/*/model.onnx"))[::20]:
        if "expanded" not in source.parent.name:
            mdconvert(source, "-o", "model.yaml", "--no-rewrite")
            assert faults("graph", load_yaml("model.yaml")) == [], source


def test_a_verified_decided_and_planned_model_is_valid():
    mdconvert(CORPUS / "onnx/manual/model.onnx", "-o", "model.yaml", "--verify")
    mdconvert("review", "model.yaml", "--accept", "--rule", "gelu", "--comment", "fine")
    mdconvert("plan", "model.yaml", "--device", "npu-sim", "-o", "placed.yaml")
    for path in ("model.yaml", "placed.yaml"):
        assert faults("graph", load_yaml(path)) == []


SOUND = {
    "graph": """
graph:
  inputs: [{name: x, dtype: float32, shape: [N, 1, 8, 8]}]
  constants: [{name: two, value: 2.0}]
  nodes:
    - {id: blur, op: filter.GaussianBlur, inputs: [x], attrs: {sigma: 1.5, border_mode: reflect}}
    - {id: twice, op: onnx.Mul}
  edges: [{from: blur, to: twice, lifetime: read_once}, {from: two, to: "twice:1"}]
  resource: {placements: [{node: blur, device: cpu, layout: NHWC}]}
rewrites: [{id: a, risk: low, status: applied}]
""",
    "rules": """
- rule: tidy.twice
  why: A sum with itself.
  risk: low
  match: Add(x, x)
  where: [{check: is_float(x), else: not a float}]
  replace: Mul(x, 2)
""",
    "operators": """
operator:
  name: acme.Copy
  inputs: [{name: x, dtype: [float32], symbolic_shape: [N], optional: false}]
  outputs: [{name: y, shape_inference: [N]}]
  attributes: [{name: mode, type: enum, values: [a, b]}]
  semantic: {reference: Identity(x), precision_profile: {fp32: max_abs_error <= 0}}
  backend: {npu: {memory_layout: NHWC, precision: {input: fp16}}}
  fusion: high
""",
    "plugin": "{abi: 1, library: libsnake.so, devices: [{name: fpga, kind: npu}]}",
}
MISTAKES = [
    ("graph", "graph:", "grpah:"),
    ("graph", "float32", "float"),
    ("graph", "dtype: float32", "type: float32"),
    ("graph", "[N, 1, 8, 8]", "N"),
    ("graph", "[N, 1, 8, 8]", "[N, 1, 8, 8.5]"),
    ("graph", ", value: 2.0", ", dtype: float32"),
    ("graph", "onnx.Mul", "Mul"),
    ("graph", "onnx.Mul", "onnx.Mult"),
    ("graph", ", op: onnx.Mul", ""),
    ("graph", "attrs", "attributes"),
    ("graph", "sigma", "sigam"),
    ("graph", "1.5", "wide"),
    ("graph", "1.5", "[1.5, 2]"),
    ("graph", "reflect", "mirror"),
    ("graph", "from: blur", "source: blur"),
    ("graph", "read_once", "once"),
    ("graph", "NHWC", "nhwc"),
    ("graph", "node: blur, ", ""),
    ("graph", "applied", "approved"),
    ("graph", "risk: low", "risk: medium"),
    ("rules", "tidy.twice", "twice"),
    ("rules", "  why: A sum with itself.\n", ""),
    ("rules", "risk: low", "risk: none"),
    ("rules", "risk: low", "stage: early"),
    ("rules", "risk: low", "cases: [{replace: x}]"),
    ("rules", "where", "when"),
    ("rules", "else", "otherwise"),
    ("rules", "  replace: Mul(x, 2)\n", ""),
    ("operators", "operator:", "op:"),
    ("operators", "[float32]", "[fp32]"),
    ("operators", "symbolic_shape", "shape"),
    ("operators", "shape_inference", "symbolic_shape"),
    ("operators", "optional: false", "optional: maybe"),
    ("operators", "[{name: y, shape_inference: [N]}]", "[]"),
    ("operators", "type: enum", "type: str"),
    ("operators", ", values: [a, b]", ""),
    ("operators", "{fp32:", "{float32:"),
    ("operators", "NHWC", "channels_last"),
    ("operators", "fp16", "half"),
    ("operators", "high", "always"),
    ("plugin", "abi: 1", "abi: 2"),
    ("plugin", "libsnake.so", "../libsnake.so"),
    ("plugin", "devices", "device"),
    ("plugin", ", kind: npu", ""),
]


def program_takes(name, text):
    path = Path("typed/snake.plugin.yaml")
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    if name == "plugin":
        Path("relu.yaml").write_text("graph: {inputs: x, nodes: {id: y, op: onnx.Relu, inputs: x}}")
        return "snake" not in mdconvert("inspect", "relu.yaml", "--plugins", "typed").stderr
    command = {"graph": ["check"], "rules": ["rules", "--test"], "operators": ["ops", "--ops"]}
    return mdconvert(*command[name], path, status=None).returncode == 0


@pytest.mark.parametrize("name", NAMES)
def test_schema_and_program_take_a_sound_file(name):
    assert faults(name, yaml.safe_load(SOUND[name])) == []
    assert program_takes(name, SOUND[name])


@pytest.mark.parametrize(("name", "right", "wrong"), MISTAKES)
def test_schema_and_program_refuse_a_mistake(name, right, wrong):
    text = SOUND[name].replace(right, wrong, 1)
    assert faults(name, yaml.safe_load(text))
    assert not program_takes(name, text)


# The readers list their keys and choices as words in C strings, some by way of macros.
READERS = ["importers/metadef", "ir/opdef", "ir/expr", "patterns", "pipeline"]
WORDS = r'(?:(?:"[^"\n]*"|\b\w+_KEYS\b|\bPRECISIONS\b)\s*)+'


@functools.cache
def readers_source():
    paths = [path for folder in READERS for path in (ROOT / folder).rglob("*.[ch]")]
    return "".join(path.read_text() for path in paths).replace("\\\n", "").replace("'\"'", "")


def words_of(expression):
    words = set()
    for text, macro in re.findall(r'"([^"]*)"|(\w+)', expression):
        definition = macro and re.search(rf"#define {macro} (.*)", readers_source())
        words |= words_of(definition[1]) if definition else set(text.split())
    return frozenset(words)


def parts_of(schema):
    if isinstance(schema, dict):
        yield schema
        schema = [part for key, part in schema.items() if key != "attributes_by_operator"]
    for part in schema if isinstance(schema, list) else []:
        yield from parts_of(part)


def all_parts():
    return [part for name in NAMES for part in parts_of(validator(name).schema)]


def test_the_schemas_have_the_readers_keys():
    checkers = "md_yaml_check_keys|md_read_entry|read_name(?=.self->arena)"
    calls = rf"(?:{checkers})\([^;\"]*?,\s*({WORDS})[,)]"
    in_readers = {words_of(keys) for keys in re.findall(calls, readers_source())}
    in_readers |= {words_of(keys) for keys in re.findall(r'PORT_KEYS " \w+"', readers_source())}
    assert '"when %s", result_key' in readers_source()
    in_readers |= {frozenset(["when", "replace"]), frozenset(["when", "result"])}
    closed = [part for part in all_parts() if part.get("additionalProperties") is False]
    assert {frozenset(part["properties"]) for part in closed} == in_readers


def test_the_schemas_have_the_readers_choices():
    calls = rf"(?:md_expect_word|read_word)\([^;\"]*?,\s*(?:\"\w+\", (?=\"\w+ ))?({WORDS}),"
    in_readers = {words_of(words) for words in re.findall(calls, readers_source())}
    for file, table in [
        ("ir/dtype.c", r'\[MD_(?!DTYPE)\w+\] = \{"(\w+)"'),
        ("ir/opdef/attributes.c", r'\{"(\w+)", MD_ATTR_'),
        ("patterns/rule.c", r'\{"(?:lower|tidy|lift)", "(\w+)"\}'),
    ]:
        in_readers.add(frozenset(re.findall(table, (ROOT / file).read_text())))
    assert len(in_readers) >= 9
    assert in_readers <= {frozenset(part["enum"]) for part in all_parts() if "enum" in part}
