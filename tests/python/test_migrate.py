"""`mdconvert migrate`: what it finds, the state that it gives each model, and its report."""

import csv
import gzip
import html.parser
import os
import pickle
import pty
import signal
import subprocess
import urllib.parse
from pathlib import Path

import numpy as np
import onnx
import pytest
from migrating import (
    X,
    codes,
    copy_case,
    manifest,
    migrate,
    put,
    record,
    redone,
    save_endless,
    save_many,
    save_mixed_tree,
    scaling,
    start,
    states,
    unknown,
    wait_for,
)
from reviewing import save_layers
from support import BINARY, SANITIZED, folder_contents, mdconvert, parse_model, run_onnxruntime


def reproduce(line):
    environment = {**os.environ, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    command = ["bash", "-c", line["reproduce"]]
    return subprocess.run(command, env=environment, capture_output=True, errors="replace")


def test_every_model_gets_one_line_and_the_source_is_only_read():
    expected = save_mixed_tree()
    before = folder_contents(Path("src"))
    counts = migrate(status=3)
    assert states() == expected
    assert folder_contents(Path("src")) == before
    assert (counts["matched_recorded_outputs"], counts["consistent_with_itself"]) == (4, 2)
    assert counts["models"] + counts["skipped"] == len(before)
    for source, line in manifest().items():
        assert line["output"] == (None if line["status"] == "failed" else f"{source}.yaml")
        assert line["reason"] or line["status"] == "verified"
    assert manifest()["old/caffe/model.caffemodel"]["with"] == ["model.prototxt"]
    mdconvert("revert", "out/old/tf/model/saved_model.pb.yaml", "-o", "back")
    assert Path("back/variables/variables.index").exists()


def test_a_worker_gives_each_model_what_a_conversion_of_its_own_gives():
    cases = ["caffe/norms", "onnxruntime/fused", "pytorch/network", "tflite/dense"]
    for case in cases:
        copy_case(case, Path("src", case))
    migrate("-j", "1")
    assert len(manifest()) == len(cases)
    for source, line in manifest().items():
        output = Path("out", line["output"])
        data = sorted(Path("src", source).parent.glob("test_data_set_*"))
        mdconvert(f"src/{source}", "-o", output.name, *[f"--inputs={each}" for each in data])
        assert Path(output.name).read_text() == output.read_text()


def test_what_is_named_or_shaped_like_a_model_fails_and_the_rest_is_skipped():
    models = {
        "empty.onnx": b"",
        "pointer.tflite": b"version https://git-lfs.github.com/spec/v1\n",
        "noise.PB": b"\xff" * 64,
        "lonely.caffemodel": b"\xa2\x06\x03\x0a\x01a",
        "cut.bin": scaling()[:-9],
        "trained.h5": b"\x89HDF\r\n\x1a\n" + bytes(64),
        "model.pkl": pickle.dumps([1, 2], protocol=4),
        "typed.yaml": b"metadef: 1\ngraph: [",
    }
    others = {
        "labels.pkl": pickle.dumps(["cat", "dog"], protocol=4),
        "weather.nc": b"\x89HDF\r\n\x1a\n" + bytes(64),
        "config.yaml": b"name: net\nlayers: 3\n",
        "solver.prototxt": b'net: "train.prototxt"\nbase_lr: 0.1\n',
        "labelmap.prototxt": b'item { name: "player" display_name: "player" }',
        "images.gz": gzip.compress(bytes(999)),
        "._empty.onnx": b"\0\5\26\7",
        "empty": b"",
    }
    for name, content in (models | others).items():
        put(f"src/{name}", content)
    put("src/.git/lfs/objects/4f3a", scaling())
    assert migrate(status=3)["skipped"] == len(others)
    assert states() == dict.fromkeys(models, "failed")
    assert "git lfs pull" in manifest()["pointer.tflite"]["reason"]
    assert (codes()["empty.onnx"], codes()["trained.h5"]) == ("invalid", "unsupported")


def test_the_files_of_one_model_stay_together():
    copy_case("tensorflow/checkpoint", Path("src/sharded"))
    copy_case("tensorflow/checkpoint_single_file", Path("src/single"))
    copy_case("caffe/legacy", Path("src/caffe"))
    Path("src/caffe/model.prototxt").rename("src/caffe/deploy.prototxt")
    Path("src/caffe/model.caffemodel").rename("src/caffe/net_iter_9.caffemodel")
    model = parse_model("g (float[N, 3] x) => (float[N, 3] y) { y = Mul(x, k) }", k=X)
    onnx.save(model, "src/big.onnx", save_as_external_data=True, location="w", size_threshold=0)
    assert migrate()["matched_recorded_outputs"] == 3
    assert {source: line["with"][-1] for source, line in manifest().items()} == {
        "big.onnx": "w",
        "caffe/net_iter_9.caffemodel": "deploy.prototxt",
        "sharded/model.ckpt.meta": "model.ckpt.data-00000-of-00001",
        "single/model.ckpt.meta": "model.ckpt",
    }
    put("src/caffe/broken.prototxt", "layer { name: ")
    migrate(status=3)
    assert states()["caffe/broken.prototxt"] == "failed"


@pytest.mark.parametrize("to", ["yaml", "onnx"])
def test_no_two_sources_share_an_output(to):
    names = ["a", "a.onnx", "a.onnx.onnx", "b.onnx", f"a.{to}.{to}.d/c", "b.onnx.yaml/c"]
    names += ["index.html/c", "index.html_/c", "%FF", "\udcff", "n" * 254 + "1", "n" * 254 + "2"]
    for factor, name in enumerate(names):
        put(f"src/{name}", scaling(factor + 2))
    migrate("--to", to)
    written = [line["output"] for line in manifest().values()]
    assert len(set(written)) == len(names)
    assert manifest()["b.onnx"]["output"] == {"yaml": "b.onnx.yaml", "onnx": "b.onnx"}[to]
    factors = set()
    for output in written:
        mdconvert(f"out/{output}", "-o", "one.onnx")
        factors.add(run_onnxruntime("one.onnx", {"x": X})[0][0, 1] / 2)
    assert factors == set(range(2, len(names) + 2))


def test_recorded_outputs_decide_the_state():
    for name in ("right", "wrong", "unfit", "beside", "numpy", "none"):
        put(f"src/{name}/net.onnx", scaling())
    record("src/right/test_data_set_0")
    record("src/wrong/test_data_set_0")
    record("src/wrong/test_data_set_1", outputs=3 * X)
    record("src/unfit/test_data_set_0", inputs=np.zeros(7, np.int64))
    record("src/beside")
    np.save("src/numpy/input_0.npy", X)
    np.save("src/numpy/output_0.npy", 2 * X)
    migrate(status=3)
    found = {
        source.split("/")[0]: (line["status"], line["code"], line.get("evidence"))
        for source, line in manifest().items()
    }
    assert found == {
        "right": ("verified", None, "matched recorded outputs"),
        "beside": ("verified", None, "matched recorded outputs"),
        "numpy": ("verified", None, "matched recorded outputs"),
        "none": ("verified", None, "consistent with itself"),
        "unfit": ("unverified", "test-data", None),
        "wrong": ("failed", "mismatch", None),
    }
    assert not Path("out/wrong").exists()
    assert "recorded in test_data_set_1" in reproduce(manifest()["wrong/net.onnx"]).stderr
    assert migrate("--require-reference", status=3)["verified"] == 3
    assert codes()["none/net.onnx"] == "no-reference"


def test_data_that_may_be_another_models_condemns_none():
    put("src/a.onnx", scaling(2))
    put("src/b.onnx", scaling(3))
    model = parse_model("g (float[5] x) => (float[5] y) { y = Exp(x) }")
    put("src/c.onnx", model.SerializeToString())
    record("src/test_data_set_0")
    assert migrate()["matched_recorded_outputs"] == 1
    assert codes() == {"a.onnx": None, "b.onnx": "test-data", "c.onnx": None}
    Path("src/a.onnx").rename("src/model.onnx")
    assert migrate()["verified"] == 3


def test_a_check_that_proves_nothing_says_why():
    bodies = {"random": "y = RandomUniformLike(x)", "constant": "y = Sub(x, x)"}
    for name, body in bodies.items():
        model = parse_model(f"g (float[3] x) => (float[3] y) {{ {body} }}")
        put(f"src/{name}", model.SerializeToString())
    put("src/custom", unknown("Swirl", "Twirl"))
    assert migrate()["unverified"] == 3
    lines = manifest()
    assert "random numbers" in lines["random"]["reason"]
    assert "is constant" in lines["constant"]["reason"]
    assert (lines["custom"]["node"], lines["custom"]["operator"]) == ("v1", "acme.Swirl")
    assert lines["custom"]["unknown_operators"] == ["acme.Swirl", "acme.Twirl"]
    assert "NOT verified" in reproduce(lines["custom"]).stderr


def test_an_operator_that_cannot_be_written_is_named():
    copy_case("tensorrt", Path("src"))
    migrate("--to", "onnx", status=3)
    line = manifest()["layers.json"]
    assert line["code"] == "unsupported"
    assert f"node '{line['node']}': {line['operator']} has no form" in reproduce(line).stderr


GENEROUS = ["--effort", "1000"]  # Otherwise the check gives up by itself.


def test_a_slow_check_costs_one_line():
    save_endless("src/a.onnx")
    put("src/b.onnx", scaling())
    migrate(*GENEROUS, "--timeout", "1.5", "--exclude", "b")
    assert codes() == {"a.onnx": "timeout"}
    assert Path("out/a.onnx.yaml").exists()
    assert redone(*GENEROUS, "--timeout", "1.5", "--include", "a") == 0
    assert "took more than 1.5 s" in reproduce(manifest()["a.onnx"]).stderr
    migrate("--timeout", "0.000001", "--include", "b", status=3)
    assert codes()["b.onnx"] == "timeout"
    migrate("--include", "b")
    assert states()["b.onnx"] == "verified"


@pytest.mark.skipif(SANITIZED, reason="the sanitizers cannot run with limited memory")
def test_a_greedy_check_costs_one_line():
    text = "g (float[1] x) => (float y) { e = Expand(x, n)  y = ReduceSum<keepdims = 0>(e) }"
    put("src/a.onnx", parse_model(text, n=np.array([100_000_000])).SerializeToString())
    put("src/b.onnx", scaling())
    migrate(*GENEROUS, "--max-memory", "64M")
    assert codes() == {"a.onnx": "memory", "b.onnx": None}
    assert redone(*GENEROUS, "--max-memory", "64") == 0
    assert redone(*GENEROUS, "--max-memory", "0.1GiB") == 1


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGABRT, "crash"), (signal.SIGKILL, "killed")]
)
def test_a_worker_that_dies_costs_one_line(number, code):
    save_endless("src/a.onnx")
    put("src/b.onnx", scaling())
    with start(*GENEROUS, "-j", "1") as run:
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
        os.kill(int(wait_for(children.read_text)), number)
    assert codes() == {"a.onnx": code, "b.onnx": None}


def test_a_dry_run_writes_nothing_and_its_estimate_is_enough():
    expected = save_mixed_tree()
    model = parse_model("g (float[1] x) => (float[N] y) { y = Mul(x, k) }", k=np.ones(10**6, "f"))
    onnx.save(model, "src/big.onnx", save_as_external_data=True)
    counts = migrate("--dry-run")
    assert not Path("out").exists()
    assert {line["source"] for line in counts["plan"]} == {*expected, "big.onnx"}
    assert "old/cut.onnx would fail" in mdconvert("migrate", "src", "-o", "o", "--dry-run").stdout
    migrate(status=3)
    used = sum(map(len, folder_contents(Path("out")).values()))
    assert used < counts["needed_bytes"] < 3 * used


def test_models_are_chosen_by_their_paths_and_take_the_flags_of_a_conversion():
    save_many(9)
    migrate("--include", "^[01]/", "--exclude", "8", "--to", "onnx", "--opset", "13")
    assert sorted(states()) == ["0/0.onnx", "0/7.onnx", "1/1.onnx"]
    assert onnx.load("out/0/7.onnx").opset_import[0].version == 13


def test_the_output_may_lie_within_the_source():
    save_many(2)
    for _ in range(2):
        assert migrate(source="src", to="src/out")["models"] == 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("absent -o out", 1, "absent"),
        ("src/0/0.onnx -o out", 1, "neither a folder nor an archive"),
        ("src -o .", 2, "holds the source"),
        ("src -o src/0", 2, "part of the source"),
        ("src -o out --shard 0/3", 2, "K from 1"),
        ("src -o out --max-memory lots", 2, "512M"),
        ("src -o out --disable (", 2, "("),
        ("src -o out --rules absent", 1, "absent"),
        ("src -o out --retry verified", 2, "failed|unverified"),
        ("--merge src -o out", 1, "no finished migration"),
    ],
)
def test_a_wrong_command_writes_nothing(arguments, status, message):
    save_many(1)
    before = sorted(Path().rglob("*"))
    assert message in mdconvert("migrate", *arguments.split(), status=status).stderr
    assert sorted(Path().rglob("*")) == before


class Page(html.parser.HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.links, self.rows = set(), [], []
        self.feed(Path("out/index.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [urllib.parse.unquote(link) for key, link in attributes if key == "href"]
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        if self.rows and data.strip():
            self.rows[-1].append(data.strip())


def test_the_report_counts_and_ranks():
    put("src/a.onnx", unknown("Swirl", "Twirl"))
    put("src/b.onnx", unknown("Twirl"))
    save_layers(path="src/c.onnx")
    copy_case("caffe/legacy", Path("src/d"))
    migrate()
    page = Page()
    starts = [row[:2] for row in page.rows]
    assert starts.index(["acme.Twirl", "2"]) + 1 == starts.index(["acme.Swirl", "1"])
    assert ["onnx", "3", "0", "1", "2", "0"] in page.rows
    assert ["lift.gelu.erf", "1", "3"] in page.rows
    assert len(page.links) == 4
    assert all(link.endswith(".html") and Path("out", link).is_file() for link in page.links)
    with open("out/manifest.csv", newline="") as file:
        assert {row["source"]: row["status"] for row in csv.DictReader(file)} == states()


def test_names_stay_text():
    names = [
        "=cmd()",
        "-1",
        "@a",
        " +1",
        "<script>x",
        'a"b,c',
        "it's $(x)",
        "a\nb\x1b[2J",
        "\udce9",
    ]
    for name in names:
        put(f"src/{name}", scaling())
        put(f"src/{name}.onnx", b"")
    done = mdconvert("migrate", "src", "-o", "out", status=3)
    assert "\x1b" not in done.stderr
    assert len(manifest()) == 2 * len(names)
    page = Page()
    assert "script" not in page.tags
    assert sum(Path("out", link).is_file() for link in page.links) == len(names)
    with open("out/manifest.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert len(rows) == 1 + 2 * len(names)
    assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]
    for line in manifest().values():
        assert line["status"] == "verified" or "the file is empty" in reproduce(line).stderr


def test_a_terminal_gets_a_bar_and_a_pipe_gets_lines():
    save_many(3)
    ours, theirs = pty.openpty()
    start(stderr=theirs).wait()
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert "[#" in shown and "/s" in shown and " left" in shown
    lines = mdconvert("migrate", "src", "-o", "plain", "-j", "1").stderr.splitlines()
    assert lines[:2] == ["[1/3] verified 0/0.onnx", "[2/3] verified 1/1.onnx"]
