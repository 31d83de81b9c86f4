"""Files as editors and other tools save them, in the places and locales where people keep them."""

import json
import os
import shutil
import subprocess
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import yaml
from faults import SURVEY, WRITE, Trial
from reviewing import YAML, convert, review, statuses
from support import (
    BINARY,
    CORPUS,
    load_yaml,
    mdconvert,
    parse_model,
    refusal,
    save_model,
)

GRAPH = """# By Zoë
graph:
  inputs:
    - {name: x, dtype: float32, shape: [N, 4]}
  constants:
    - {name: two, value: 2.5}
  nodes:
    - {id: größe, op: onnx.Max, inputs: [x, two]}
    - id: clip
      op: acme.SoftClip
      inputs: [größe]
      attrs: {limit: 0.5}
"""
RULES = """- rule: tidy.mine
  why: The least is quicker, says Zoë.
  match: Max(x, c)
  where: scalar(c) == 2.5
  replace: |
    Neg(Min(Neg(x), -2.5))
"""
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "two boms": lambda text: ("\ufeff" + text).encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "trailing blanks": lambda text: (text.replace("\n", "  \n") + "\n\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "document markers": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
}


def write_typed_files(save):
    Path("graph.yaml").write_bytes(save(GRAPH))
    Path("rules.yaml").write_bytes(save(RULES))
    Path("ops.yaml").write_bytes(save((CORPUS / "ops/soft_clip.yaml").read_text()))
    return "graph.yaml", "--rules", "rules.yaml", "--ops", "ops.yaml", "-o"


@pytest.mark.parametrize("how", SAVED)
def test_a_graph_with_its_rules_and_definitions(how):
    mdconvert(*write_typed_files(str.encode), "plain.yaml")
    mdconvert(*write_typed_files(SAVED[how]), "saved.yaml")
    plain, saved = load_yaml("plain.yaml"), load_yaml("saved.yaml")
    assert "tidy.mine" in [entry["rule"] for entry in plain["rewrites"]]
    assert (saved["graph"], saved["rewrites"]) == (plain["graph"], plain["rewrites"])


@pytest.mark.parametrize("how", SAVED)
def test_decisions(how):
    ids = convert()
    text = f"decisions:\n  - id: {ids[0]}\n    status: accepted\n    reviewer: Zoë\n"
    Path("decisions.yaml").write_bytes(SAVED[how](text))
    review("--decisions", "decisions.yaml")
    assert statuses(ids) == ["accepted", "pending", "pending"]
    assert "reviewer: Zoë\n" in YAML.read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GRAPH.encode("cp1252"), "UTF-8"),
        (GRAPH.encode("utf-32"), "UTF-32"),
        (GRAPH.encode("utf-16-le"), "UTF-8"),
        (GRAPH.replace("größe", unicodedata.normalize("NFD", "größe"), 1).encode(), "accent"),
    ],
    ids=["windows-1252", "utf-32", "utf-16 with no mark", "one name decomposed"],
)
def test_a_graph_that_cannot_be_read_says_why(content, cause):
    Path("graph.yaml").write_bytes(content)
    assert cause in refusal("graph.yaml", "-o", "out.yaml")


def test_a_prototxt_that_starts_oddly_is_refused_by_its_line():
    Path("net.prototxt").write_text("```\n" + (CORPUS / "caffe/affine/model.prototxt").read_text())
    assert "line 1" in refusal("net.prototxt", "-o", "out.yaml")


def as_jq_saves(text):
    """jq 1.6, on which Debian's yq runs, holds each number as a double."""

    def number(digits):
        return int(float(digits)) if float(digits).is_integer() else float(digits)

    tree = json.loads(json.dumps(yaml.safe_load(text)), parse_int=number, parse_float=number)
    return yaml.safe_dump(tree, sort_keys=False)


def as_pyyaml_saves(**style):
    return lambda text: yaml.dump(
        yaml.safe_load(text), Dumper=yaml.CSafeDumper, sort_keys=False, **style
    )


@pytest.mark.parametrize(
    "save",
    [as_jq_saves, as_pyyaml_saves(canonical=True), as_pyyaml_saves(default_style='"')],
    ids=["yq", "canonical", "quoted"],
)
def test_a_yaml_that_was_saved_again_is_the_same_model(save):
    text = f"""g (float[4] x) => (float[4] y, int64[3] z) {{
        a = Slice(x, starts, ends) b = Pow(a, zeros) z = Identity(large)
        y = acme.Odd<whole = 2.0, wholes = [1.0, 3.0], zero = -0.0, large = {2**62 + 1}>(b, , x)
    }}"""
    large = [2**53 + 1, -(2**63), 1 - 2**63]
    zeros = np.array([-0.0, 0, 1e30, 2], np.float32)
    model = parse_model(text, starts=[1], ends=[2**63 - 1], large=large, zeros=zeros[:3])
    model.opset_import.add(domain="acme", version=1)
    mdconvert(save_model(model), "-o", YAML, "--no-rewrite")
    mdconvert(YAML, "-o", "before.onnx", "--no-rewrite")
    YAML.write_text(save(YAML.read_text()))
    mdconvert(YAML, "-o", "after.onnx", "--no-rewrite")
    assert Path("after.onnx").read_bytes() == Path("before.onnx").read_bytes()


def test_an_acceptance_outlives_yq():
    ids = convert()
    review(*(word for each in ids for word in ("--accept", each)))
    YAML.write_text(as_jq_saves(YAML.read_text()))
    review("--check")
    review("--reject", ids[0])


def test_spaces_and_accents_in_a_folder_that_is_read_only():
    folder = Path("mes modèles")
    folder.mkdir()
    source = shutil.copy(CORPUS / "onnx/classifier.onnx", folder / "réseau: v2 #1.onnx")
    os.chmod(source, 0o444)
    folder.chmod(0o555)
    stamp = folder.stat().st_mtime_ns  # Permissions do not stop root, and this would show it.
    mdconvert(source, "-o", "à voir #2.yaml", "--verify")
    mdconvert("revert", "à voir #2.yaml", "-o", "de retour")
    assert Path("de retour", source.name).read_bytes() == source.read_bytes()
    assert folder.stat().st_mtime_ns == stamp
    folder.chmod(0o755)


@pytest.mark.release_only
def test_a_host_program_in_a_locale_with_a_decimal_comma():
    trial = Trial(*write_typed_files(str.encode), "out.yaml", "--verify")
    plain = trial.run(WRITE, SURVEY)
    Path("comma.txt").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    )
    subprocess.run(["localedef", "-c", "-i", "comma.txt", "./comma"], capture_output=True)
    trial.environment |= {"LOCPATH": os.getcwd(), "LC_ALL": "", "LC_NUMERIC": "comma"}
    assert subprocess.check_output(["locale", "decimal_point"], env=trial.environment) == b",\n"
    assert trial.run(WRITE, SURVEY) == plain
    assert "out.yaml" in plain


def test_a_conversion_whose_messages_go_to_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    command = [BINARY, CORPUS / "onnx/feed_forward.onnx", "-o", YAML, "--explain"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert load_yaml(YAML)["rewrites"]
