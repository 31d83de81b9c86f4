"""Our operator definitions against the schemas in the onnx package, at every opset."""

import json
import re
from collections import defaultdict

import numpy as np
import onnx
import pytest
from support import ROOT, mdconvert

Option = onnx.defs.OpSchema.FormalParameterOption
# Versions that ONNX shipped as experiments, and has since dropped from its schemas.
EXPERIMENTAL = {"onnx.ThresholdedRelu": [1], "onnx.MeanVarianceNormalization": [1]}
ATTRIBUTE_TYPES = {"bool": "int", "enum": "string", "type": "type_proto"}

SCHEMAS = defaultdict(list)
for entry in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
    SCHEMAS[f"{entry.domain or 'onnx'}.{entry.name}"].append(entry)


@pytest.fixture(scope="module")
def definitions():
    return {entry["name"]: entry for entry in json.loads(mdconvert("ops", "--json").stdout)}


def our_spelling(onnx_type):
    text = re.sub(r"tensor\((\w+)\)", r"\1", onnx_type)
    text = re.sub(r"\bdouble\b", "float64", re.sub(r"\bfloat\b", "float32", text))
    return re.sub(r",\s*", " to ", text)


def tied(ports):
    """Replaces each type variable by the first port that has it, since only the ties matter."""
    variables = [port["tie"] if len(port["types"]) > 1 else None for port in ports]
    return [
        {**port, "tie": variable and variables.index(variable)}
        for port, variable in zip(ports, variables, strict=True)
    ]


def their_ports(schema):
    allowed = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
    return tied(
        [
            {
                "types": {our_spelling(t) for t in allowed.get(port.type_str, [port.type_str])},
                "tie": port.type_str,
                "optional": port.option == Option.Optional or port.min_arity == 0,
                "variadic": port.option == Option.Variadic,
                "mixed": port.option == Option.Variadic and not port.is_homogeneous,
            }
            for port in [*schema.inputs, *schema.outputs]
        ]
    )


def our_ports(form):
    return tied(
        [
            {"types": set(port["dtypes"]), "tie": port.get("type_variable")}
            | {key: port[key] for key in ("optional", "variadic", "mixed")}
            for port in form["inputs"] + form["outputs"]
        ]
    )


def comparable(value):
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, bytes):
        return value.decode()
    return np.float32(value) if isinstance(value, float) else value


def their_attributes(schema):
    def default(proto):
        return comparable(onnx.helper.get_attribute_value(proto)) if proto.type else None

    return {
        name: (attribute.type.name.lower(), attribute.required, default(attribute.default_value))
        for name, attribute in schema.attributes.items()
    }


def our_attributes(form):
    return {
        attribute["name"]: (
            ATTRIBUTE_TYPES.get(attribute["type"], attribute["type"]),
            attribute["required"],
            comparable(attribute.get("default")),
        )
        for attribute in form["attributes"]
    }


@pytest.mark.parametrize("name", SCHEMAS)
def test_definition_agrees_with_onnx_at_every_version(definitions, name):
    schemas = list(SCHEMAS[name])
    removal = schemas.pop().since_version if schemas[-1].deprecated else None
    forms = {form["version"]: form for form in definitions[name]["versions"]}
    assert list(forms) == EXPERIMENTAL.get(name, []) + [each.since_version for each in schemas]
    assert definitions[name].get("until") == removal
    for schema in schemas:
        form = forms[schema.since_version]
        assert len(form["inputs"]) == len(schema.inputs), schema.since_version
        assert our_ports(form) == their_ports(schema), schema.since_version
        assert our_attributes(form) == their_attributes(schema), schema.since_version
    newest = forms[schemas[-1].since_version]
    assert [port["name"] for port in newest["inputs"]] == [port.name for port in schemas[-1].inputs]


def test_the_operator_reference_is_current():
    expected = mdconvert("ops", "--markdown").stdout
    assert (ROOT / "docs/operators.md").read_text() == expected, (
        "run: build/mdconvert ops --markdown > docs/operators.md"
    )


def test_a_name_in_the_wrong_case_gets_a_suggestion():
    assert "'onnx.Conv'" in mdconvert("ops", "conv", status=1).stderr
