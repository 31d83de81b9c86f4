"""Deciding on rewrites from a script, and what becomes of decisions, edits and comments."""

import json
import random
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from reviewing import WEIGHTS, YAML, convert, edit, entries, nodes, review, save_layers, statuses
from support import (
    BINARY,
    CORPUS,
    load_yaml,
    mdconvert,
    parse_model,
    refusal,
    run_onnxruntime,
    save_model,
)

SAMPLE = {"x": np.random.default_rng(1).normal(size=(5, 8)).astype(np.float32)}


def outputs(feeds=SAMPLE):
    mdconvert(YAML, "-o", "exported.onnx")
    return run_onnxruntime("exported.onnx", feeds)


def test_the_list_has_the_largest_error_first_and_names_the_constant():
    ids = convert()
    rows = review("--list").stdout.splitlines()[1:]
    assert [row.split()[:2] for row in rows[:1]] == [[ids[2], "pending"]]
    assert "1.4149" in rows[0] and len(rows) == 3
    listed = json.loads(review("--list", "--json").stdout)
    assert {each["id"]: (each["rule"], each["risk"], each["status"]) for each in listed} == {
        key: (each["rule"], each["risk"], each["status"]) for key, each in entries().items()
    }


def test_accepting_changes_only_its_own_lines_and_needs_no_weights():
    ids = convert()
    WEIGHTS.write_text("version https://git-lfs.github.com/spec/v1\n")
    edit("    status: pending", "    status: pending   # ask Ana")
    before = YAML.read_text().splitlines()
    review("--check", status=3)
    review("--accept", *ids, "--reviewer", "ana", "--comment", "fine: #1")
    review("--check")
    after = YAML.read_text().splitlines()
    assert all("pending" in line for line in before if line not in after)
    assert "    status: accepted   # ask Ana" in after
    assert load_yaml(YAML)["summary"]["pending"] == 0
    assert (entries()[ids[0]]["reviewer"], entries()[ids[0]]["comment"]) == ("ana", "fine: #1")
    assert "LFS" in refusal("review", YAML, "--reject", ids[0])


def test_rejecting_undoes_one_alone_without_the_source_and_can_be_reversed():
    ids = convert()
    expected = run_onnxruntime("model.onnx", SAMPLE)
    Path("model.onnx").unlink()
    original = YAML.read_text()
    review("--reject", ids[1])
    assert [nodes()[f"gelu{n}"]["op"] for n in range(3)] == ["nn.Gelu", "onnx.Mul", "nn.Gelu"]
    review("--reject", "--rule", "gelu")
    np.testing.assert_allclose(outputs()[0], expected[0], rtol=1e-5, atol=1e-6)
    review("--reopen", ",".join(ids))
    assert YAML.read_text() == original


def test_a_rejected_lift_does_not_come_back_in_parts():
    convert()
    review("--reject", nodes()["q1"]["rewrite"])
    assert [nodes()[f"q{n}"]["op"] == "nn.Linear" for n in range(3)] == [True, False, True]
    assert nodes()["p1"]["op"] == "onnx.MatMul"


@pytest.mark.parametrize("second", ["Relu(x)", "Mul(x, other_gate)"])
def test_a_rejected_lift_does_not_come_back_within_a_longer_match(second):
    model = parse_model(
        f"""g (float[N] x, float[N] z) => (float[N] y) {{
            gate = Sigmoid(z)  silu = Mul(z, gate)  other_gate = Sigmoid(x)  other = {second}
            product = Mul(silu, other)  y = Mul(product, x) }}"""
    )
    mdconvert(save_model(model), "-o", YAML)
    other_op = nodes()["other"]["op"]
    assert "newly made" not in review("--reject", nodes()["silu"]["rewrite"]).stdout
    ops = {key: node["op"] for key, node in nodes().items()}
    assert (ops["gate"], ops["silu"], ops["other"]) == ("onnx.Sigmoid", "onnx.Mul", other_op)


@pytest.mark.release_only
@pytest.mark.parametrize(
    "source", sorted(CORPUS.glob("exports/*/model.onnx")), ids=lambda path: path.parent.name
)
def test_no_lift_of_a_real_export_is_made_again_by_its_family(source):
    mdconvert(source, "-o", YAML)
    before = entries()
    one_of_each_rule = {entry["rule"]: key for key, entry in before.items()}
    for rule, key in one_of_each_rule.items():
        if rule.startswith("lift."):
            review("--reject", key)
            family = key.split("-")[0] + "-"
            assert not [new for new in entries() if new.startswith(family) and new not in before]
            review("--reopen", key)


def test_running_and_exporting_say_how_many_are_pending():
    convert()
    np.save("x.npy", SAMPLE["x"])
    assert "3 pending" in mdconvert(YAML, "-o", "out.onnx").stderr
    assert "3 pending" in mdconvert("run", YAML, "--input", "x=x.npy", "-o", "y.npy").stderr


def test_verifying_takes_the_decisions_into_account():
    ids = convert()
    review("--reject", ids[0], "--accept", ids[1])
    for source in ["model.onnx", YAML]:
        mdconvert(source, "-o", YAML, "--verify")
        assert "verified" in load_yaml(YAML)
        assert statuses(ids) == ["rejected", "accepted", "pending"]
    assert "verified" in review("--reject", ids[2]).stderr
    assert "verified" not in load_yaml(YAML)


def test_an_acceptance_can_be_taken_back_and_can_replace_a_rejection():
    ids = convert()
    original = YAML.read_text()
    review("--accept", ids[0])
    review("--reopen", ids[0])
    assert YAML.read_text() == original
    review("--reject", ids[0], ids[1])
    review("--accept", ids[0])
    review("--accept", "--rule", "gelu")
    assert statuses(ids) == ["accepted", "rejected", "accepted"]
    review("--check")


def test_rejecting_names_what_was_built_on_it_and_keeps_a_rejection_that_cannot_match():
    model = parse_model(
        """g (float[N] x) => (float[N] y) {
            s = Sigmoid(x)  t = Neg(s)  root = Sqrt(two)  d = Div(t, root)  e = Erf(d)
            a = Add(e, one)  m = Mul(t, a)  y = Mul(m, half) }""",
        two=np.float32(2),
        one=np.float32(1),
        half=np.float32(0.5),
    )
    mdconvert(save_model(model), "-o", YAML)
    by_root = {entry["replaced"][-1]: key for key, entry in entries().items()}
    assert f"also undone: {by_root['y']}" in review("--reject", by_root["root"]).stdout
    review("--reopen", by_root["root"])
    review("--reject", by_root["y"])
    review("--reject", by_root["root"])
    review("--reopen", by_root["root"])
    assert statuses([by_root["y"]]) == ["rejected"] and nodes()["y"]["op"] == "onnx.Mul"


def test_an_unknown_id_changes_nothing_and_gets_a_suggestion():
    ids = convert()
    assert f"'{ids[1]}'" in refusal("review", YAML, "--accept", ids[0], "--reject", ids[1][:-1])
    assert "did you mean 'gelu-" in refusal("review", YAML, "--accept", "gelu-1")
    assert "--list" in refusal("review", YAML, "--accept", "silu-1")
    assert "-o model.yaml" in refusal("review", "model.onnx")
    assert "nothing" in refusal("review", YAML, "--accept", "--rule", "nothing")
    review("--accept", status=2)
    review("--accept", ids[0], "--reject", ids[0], status=2)
    review("--accept", ids[0], "--rule", "gelu", status=2)


def test_editing_accepted_nodes_fails_the_check_until_they_are_accepted_again():
    ids = convert()
    review("--accept", *ids)
    edit("alpha: 0.25", "alpha: 0.5")
    review("--check")
    edit("approximate: none", "approximate: tanh")
    assert ids[0] in review("--check", status=3).stdout
    review("--reject", ids[2])
    mdconvert(YAML, "-o", YAML)
    assert ids[0] in review("--check", status=3).stdout
    review("--accept", ids[0])
    review("--check")


def test_a_rejection_typed_by_hand_fails_the_check_until_it_is_applied():
    [only] = convert(divisors=[1.414])
    edit("status: pending", "status: rejected")
    edit("alpha: 0.25", "alpha: 0.5")
    assert "still in the graph" in review("--check", status=3).stdout
    review("--reject", only)
    review("--check")
    assert nodes()["gelu0"]["op"] == "onnx.Mul"


def test_edits_and_comments_outlive_a_rejection():
    ids = convert()
    edit("metadef:", "# Signed off in May.\nmetadef:")
    edit("attrs: {alpha: 0.25}", "attrs: {alpha: 0.5}  # tuned")
    edit("    - id: gelu1", "    # the middle one\n    - id: gelu1")
    edit(
        "  outputs: [y]",
        "    - {id: 'a # b', op: onnx.Neg, inputs: [y], outputs: [z]}\n  outputs: [y, z]",
    )
    YAML.write_text(YAML.read_text() + "# The end.\n")
    expected = outputs()
    review("--reject", ids[1])
    review("--reject", ids[0])
    text = YAML.read_text()
    assert text.startswith("# Signed off in May.\n") and text.endswith("\n# The end.\n")
    assert "{alpha: 0.5}  # tuned\n" in text and "    # the middle one\n    - id: gelu1" in text
    assert text.count("#") == 5
    np.testing.assert_allclose(outputs(), expected, atol=1e-3)
    edit("    - id: e1", "    - id: e1  # suspect")
    review("--reopen", ids[1])
    assert "# suspect (was at 'e1')" in YAML.read_text()


def test_an_edit_outlives_a_copy_of_the_yaml():
    ids = convert()
    edit("alpha: 0.25", "alpha: 0.5")
    mdconvert(YAML, "-o", "copy.yaml")
    mdconvert("review", "copy.yaml", "--reject", ids[0])
    assert nodes("copy.yaml")["leaky"]["attrs"] == {"alpha": 0.5}


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("approximate: none", "approximate: tanh", "node 'gelu0'"),
        ("value: 0.5}", "value: 0.75}", "constant 'half'"),
        ("opset: 17", "opset: 18", "opset"),
        (
            "  outputs: [y]",
            "    - {id: mine, op: onnx.Neg, inputs: [y], outputs: [e0]}\n  outputs: [y]",
            "e0",
        ),
    ],
)
def test_an_edit_that_a_rejection_would_touch_is_refused_by_name(old, new, named):
    ids = convert()
    edit(old, new)
    assert named in refusal("review", YAML, "--reject", ids[0])


@pytest.mark.parametrize(
    "restyle",
    [
        lambda text: yaml.safe_dump(yaml.safe_load(text)).encode(),
        lambda text: json.dumps(yaml.safe_load(text)).encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["pyyaml", "json", "windows", "utf-16"],
)
def test_a_file_in_another_style_is_reviewed_all_the_same(restyle):
    ids = convert(prefix="gélu")
    review("--accept", ids[0])
    YAML.write_bytes(restyle(YAML.read_text()))
    review("--accept", ids[1], ids[2], "--comment", "a, b: [c]\nd")
    review("--check")
    review("--reopen", ids[1])
    review("--reject", ids[2])
    assert statuses(ids) == ["accepted", "pending", "rejected"]
    assert entries()[ids[1]]["comment"] == "a, b: [c]\nd"
    assert review("--check", status=3).stdout == f"{ids[1]} is pending\n"


def test_replay_uses_the_options_of_the_conversion_and_no_later_ones():
    ids = convert("--disable", "linear", "--shape", "x=5,8", "--edges")
    assert "no effect" in mdconvert(YAML, "-o", YAML, "--disable", "gelu", "--edges").stderr
    review("--reject", ids[0])
    graph = load_yaml(YAML)["graph"]
    assert graph["inputs"][0]["shape"] == [5, 8] and graph["edges"]
    assert (nodes()["q0"]["op"], nodes()["gelu1"]["op"]) == ("onnx.Add", "nn.Gelu")


def test_a_later_change_of_opset_is_replayed():
    ids = convert()
    for _ in range(2):
        mdconvert(YAML, "-o", "newer.yaml", "--opset", 21)
    mdconvert("review", "newer.yaml", "--reject", ids[0])
    assert load_yaml("newer.yaml")["opset"] == 21


def test_users_rules_are_replayed_with_their_folder_gone():
    ids = convert()
    Path("mine.yaml").write_text(
        "- {rule: tidy.mine, why: c is positive., match: 'Max(nn.LeakyRelu(x, alpha=a), c)',\n"
        "   replace: 'Max(c, x)'}\n"
    )
    mdconvert(YAML, "-o", YAML, "--rules", "mine.yaml")
    Path("mine.yaml").unlink()
    assert "leaky" not in nodes()
    assert "warning" not in review("--reject", ids[0]).stderr
    assert "leaky" not in nodes()
    review("--reject", "--rule", "mine")
    assert nodes()["leaky"]["op"] == "nn.LeakyRelu"


def test_retraining_keeps_decisions_and_comments_and_changes_only_hashes_and_values():
    ids = convert()
    review("--accept", ids[0], ids[2], "--reviewer", "ana")
    review("--reject", ids[1], "--comment", "too coarse")
    edit("graph:", "# Ours.\ngraph:")
    before = YAML.read_text().splitlines()
    convert(seed=1)
    review("--check")
    changed = [a for a, b in zip(before, YAML.read_text().splitlines(), strict=True) if a != b]
    assert changed and all("xxh3:" in line or "value:" in line for line in changed)


def test_an_acceptance_lapses_with_another_reason_or_a_larger_error():
    ids = convert()
    review("--accept", *ids)
    error = entries()[ids[0]]["evidence"]["max_abs_error"]
    edit(f"{error}", f"{error / 3:.3e}")
    retrained = save_layers(divisors=[1.414, 1.414, 1.4138])
    edited = [key for key in ids if entries()[key]["evidence"]["max_abs_error"] < error / 2]
    message = mdconvert(retrained, "-o", "new.yaml", "--decisions", YAML).stderr
    assert statuses([*edited, ids[2]], "new.yaml") == ["pending", "pending"]
    assert statuses(ids, "new.yaml").count("accepted") == 1
    assert "more than doubled" in message and "reason has changed" in message


def test_decisions_that_match_nothing_are_reported():
    ids = convert()
    review("--accept", ids[1], "--reject", ids[2])
    message = mdconvert(save_layers([1.414]), "-o", "new.yaml", "--decisions", YAML).stderr
    assert f"{ids[1]} was accepted, and matches no" in message
    assert f"{ids[2]} was rejected, and matches no" in message


@pytest.mark.parametrize("way", ["review", "source", "yaml"])
def test_saved_decisions_apply(way):
    ids = convert()
    saved = [
        {"id": ids[0], "status": "accepted", "reviewer": "bo", "comment": ""},
        {"id": ids[1], "status": "rejected", "comment": "no"},
    ]
    Path("saved.json").write_text(json.dumps({"decisions": saved}))
    if way == "review":
        review("--decisions", "saved.json")
    else:
        source = YAML.rename("old.yaml") if way == "yaml" else "model.onnx"
        mdconvert(source, "-o", YAML, "--decisions", "saved.json")
    assert statuses(ids) == ["accepted", "rejected", "pending"]
    assert entries()[ids[0]]["reviewer"] == "bo" and entries()[ids[0]]["seal"]
    assert (entries()[ids[1]]["rule"], nodes()["gelu1"]["op"]) == ("lift.gelu.erf", "onnx.Mul")


def test_converting_onto_hand_edits_needs_force_which_keeps_the_decisions():
    ids = convert()
    review("--reject", ids[0])
    edit("alpha: 0.25", "alpha: 0.5")
    message = refusal("model.onnx", "-o", YAML)
    assert "node 'leaky'" in message and "--force" in message
    convert("--force")
    assert statuses(ids[:1]) == ["rejected"] and nodes()["leaky"]["attrs"] == {"alpha": 0.25}
    assert "decisions" in refusal("model.onnx", "-o", YAML, "--no-rewrite")
    Path("other.yaml").write_text("shopping: [milk]\n")
    assert "--force" in refusal("model.onnx", "-o", "other.yaml")


def test_a_change_of_the_rules_is_told_apart_from_an_edit():
    """The text comes from a conversion with a rule switched off, and the weights do not say so."""
    ids = convert("--disable", "linear")
    old_text = YAML.read_text()
    convert()
    head = YAML.read_text().split("graph_xxh3")[0]
    old_text = head + old_text[old_text.index("graph_xxh3") :]
    YAML.write_text(old_text.replace("alpha: 0.25", "alpha: 0.5"))
    assert "today's rules" in refusal("review", YAML, "--reject", ids[0])
    YAML.write_text(old_text + "# A comment is no edit.\n")
    done = review("--reject", ids[0])
    assert "rules have changed" in done.stderr and done.stdout.count("newly made: linear") == 3


@pytest.mark.parametrize("flags", [["--edges"], ["--verify"], ["--opset", 21]], ids=str)
def test_a_copy_of_an_unedited_yaml_is_known_as_unedited_without_a_replay(flags):
    """A replay would differ once the rules have changed. With the weights gone, none can run."""
    convert()
    mdconvert(YAML, "-o", YAML, *flags)
    WEIGHTS.unlink()
    convert()
    edit("alpha: 0.25", "alpha: 0.5")
    mdconvert(YAML, "-o", YAML, *flags)
    assert "node 'leaky'" in refusal("model.onnx", "-o", YAML)


def test_unread_constants_go_by_a_rewrite_that_can_be_rejected():
    save_model(parse_model("g (float[2] x) => (float[2] y) {y = Neg(x)}", spare=np.float32(7)))
    mdconvert("model.onnx", "-o", YAML)
    [(key, entry)] = entries().items()
    assert (entry["rule"], entry["reason"]) == ("tidy.unread", "Nothing uses the constant 'spare'.")
    assert "constants" not in load_yaml(YAML)["graph"]
    review("--reject", key)
    review("--html", "page.html")
    assert [each["name"] for each in load_yaml(YAML)["graph"]["constants"]] == ["spare"]


def test_reviewers_at_the_same_time_lose_nothing():
    ids = convert(divisors=[1.414] * 8)
    flags = ["--accept", "--reject"] * 4
    running = [
        subprocess.Popen([BINARY, "review", YAML, flag, key], stdout=subprocess.DEVNULL)
        for flag, key in zip(flags, ids, strict=True)
    ]
    assert [process.wait(60) for process in running] == [0] * 8
    assert statuses(ids) == ["accepted", "rejected"] * 4
    review("--check")


def standing():
    return sorted(
        key
        for key, entry in entries().items()
        if entry["status"] != "rejected" and not entry["rule"].startswith("lower.")
    )


@pytest.mark.parametrize("name", ["convnext_eager_ts14", "gptj_eager_dynamo", "norms_tf2onnx"])
def test_any_set_of_rewrites_can_be_rejected_until_the_source_is_left(name):
    source = CORPUS / "exports" / name / "model.onnx"
    tensors = map(onnx.load_tensor, sorted(source.parent.glob("test_data_set_0/input_*.pb")))
    names = [each.name for each in onnx.load(source).graph.input]
    feeds = dict(zip(names, map(onnx.numpy_helper.to_array, tensors), strict=True))
    expected = run_onnxruntime(source, feeds)
    mdconvert(source, "-o", YAML)
    rng, rounds = random.Random(name), 0
    while ids := standing():
        rounds += 1
        assert rounds < 40
        review("--reject", *(rng.sample(ids, len(ids) // 4 + 1) if rounds <= 4 else ids))
        if rounds <= 4:
            for got, wanted in zip(outputs(feeds), expected, strict=True):
                np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-4)
    mdconvert(source, "-o", "lowered.yaml", "--enable", "^lower")
    assert rounds > 1 and load_yaml(YAML)["graph"] == load_yaml("lowered.yaml")["graph"]
