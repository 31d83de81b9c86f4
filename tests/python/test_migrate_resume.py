"""Running `mdconvert migrate` again: after a stop, a change, or a review, and in shards."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import onnx
import pytest
import reviewing
from migrating import (
    X,
    codes,
    copy_case,
    manifest,
    migrate,
    outputs,
    put,
    record,
    redone,
    save_many,
    save_mixed_tree,
    scaling,
    start,
    states,
    unknown,
)
from support import BINARY, mdconvert, parse_model

RULE = """
- rule: tidy.mine
  why: Negating twice changes nothing.
  match: Neg(Neg(x))
  replace: x
"""


def test_a_run_that_is_stopped_five_times_ends_like_any_other():
    save_mixed_tree()
    save_many(150)
    migrate(to="whole", status=3)
    for number in [signal.SIGKILL] * 4 + [signal.SIGINT]:
        with start("-j", "2", start_new_session=True) as run:
            for _ in range(3):
                run.stderr.readline()
            (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)
    Path("out/.mdconvert/summary.json").unlink(missing_ok=True)  # A busy machine may stop it late.
    put("out/0/.mdconvert-1-0x2.tmp", "as a kill just before a rename leaves it")
    assert migrate(status=3)["reused"] >= 15
    assert manifest() == manifest("whole")
    assert outputs() == outputs("whole")


def test_a_run_that_could_not_write_is_finished_by_the_next():
    save_many(4)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    mdconvert("migrate", "src", "-o", "out", status=1, preexec_fn=limit_files)
    assert "no finished migration" in mdconvert("review", "out", "--check", status=1).stderr
    assert migrate()["verified"] == 4


def test_a_full_disk_stops_the_run_and_blames_no_model():
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mkdir -p disk; mount -t tmpfs -o size=2m none disk"
    if subprocess.run([*private, mount], capture_output=True).returncode:
        pytest.skip("it needs a small file system of its own")
    save_many(20)
    script = f"""{mount}
        head -c 1700000 /dev/zero > disk/ballast
        "$0" migrate src -o disk/out || echo $?
        rm disk/ballast
        "$0" migrate src -o disk/out --json"""
    done = subprocess.run([*private, script, BINARY], capture_output=True, text=True, check=True)
    status, counts = done.stdout.split("\n", 1)
    assert status == "1" and "No space left" in done.stderr and "failed" not in done.stderr
    assert 0 < json.loads(counts)["reused"] < json.loads(counts)["verified"] == 20


def test_two_runs_on_one_folder_take_turns():
    save_many(30)
    runs = [start(), start()]
    told = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert b"".join(told).count(b"] verified") == len(manifest()) == 30


def test_only_what_changed_is_redone():
    save_many(3)
    copy_case("caffe/legacy", Path("src/caffe"))
    model = parse_model("g (float[N, 3] x) => (float[N, 3] y) { y = Mul(x, k) }", k=X)
    onnx.save(model, "src/big.onnx", save_as_external_data=True, location="w", size_threshold=0)
    assert redone() == 5
    report = Path("out/index.html").read_bytes(), manifest()
    assert redone("-j", "1", "--timeout", "99") == 0
    assert (Path("out/index.html").read_bytes(), manifest()) == report

    shutil.copytree("src", "copy")
    assert redone(source="copy") == redone() == 0

    before = os.stat("src/0/0.onnx")
    put("src/0/0.onnx", scaling(9))
    os.utime("src/0/0.onnx", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone() == 1
    for change in (
        lambda: put("src/w", (2 * X).tobytes()),
        lambda: put(
            "src/caffe/model.prototxt", Path("copy/caffe/model.prototxt").read_text() + "#"
        ),
        lambda: record("src/1/test_data_set_0", outputs=3 * X),
        lambda: os.remove("out/2/2.onnx.yaml"),
        lambda: os.remove("out/2/2.onnx.weights.safetensors"),
        lambda: os.remove("out/2/2.onnx.yaml.html"),
        lambda: put(f"out/.mdconvert/records/{manifest()['big.onnx']['id']}", "1 2\n3 4\n{"),
    ):
        change()
        assert redone() == 1
        assert len(outputs()) == 3 * 5
    os.remove("src/0/0.onnx")
    assert redone() == 0
    assert list(states().values()) == ["verified"] * 4


def test_options_rules_and_the_program_are_part_of_a_result(monkeypatch):
    save_many(2)
    put("rules/mine.yaml", RULE)
    assert [redone(), redone("--opset", "17"), redone("--opset", "17")] == [2, 2, 0]
    assert [redone("--rules", "rules"), redone("--rules", "rules")] == [2, 0]
    put("rules/mine.yaml", RULE.replace("mine", "ours"))
    assert redone("--rules", "rules") == 2
    put("newer", BINARY.read_bytes() + b"\0").chmod(0o755)
    monkeypatch.setattr("support.BINARY", Path("newer").absolute())
    assert redone("--rules", "rules") == 2


def test_a_missing_file_that_turns_up_is_noticed():
    copy_case("caffe/legacy", Path("src"))
    os.rename("src/model.prototxt", "elsewhere")
    migrate(status=3)
    assert codes() == {"model.caffemodel": "missing"}
    assert redone(status=3) == 0
    os.rename("elsewhere", "src/model.prototxt")
    assert migrate()["verified"] == 1


def test_retry_redoes_only_that_state():
    put("src/good.onnx", scaling())
    put("src/custom.onnx", unknown("Swirl"))
    put("src/empty.onnx")
    migrate(status=3)
    for state, source in (("failed", "empty.onnx"), ("unverified", "custom.onnx")):
        done = mdconvert("migrate", "src", "-o", "out", "--retry", state, "--seed", "5", status=3)
        told = [line for line in done.stderr.splitlines() if line.startswith("[")]
        assert len(told) == 1 and source in told[0]
        assert len(manifest()) == 3


# ---- Reviewing ----


def save_risky(**divisors):
    for seed, (name, values) in enumerate(divisors.items()):
        reviewing.save_layers(values, seed, path=put(f"src/{name}.onnx"))


def verdicts(folder="out"):
    listed = json.loads(mdconvert("review", folder, "--json", "--rule", "gelu").stdout)
    return sorted((entry["model"][0], entry["status"]) for entry in listed)


def test_a_rewrite_that_recurs_is_one_question():
    save_risky(a=(1.414, 1.414), b=(1.414,), c=(1.4149,))
    assert migrate()["pending_rewrites"] == 4
    assert "b.onnx.yaml: gelu-" in mdconvert("review", "out", "--check", status=3).stdout
    asked = mdconvert("review", "out", input="r too coarse\na\n").stdout
    assert asked.count("[q]uit?") == 2
    assert "in 3 places, in 2 models" in asked
    assert verdicts() == [("a", "accepted")] * 2 + [("b", "accepted"), ("c", "rejected")]
    mdconvert("review", "out", "--check")
    assert [line["pending"] for line in manifest().values()] == [0, 0, 0]
    assert "Pending rewrites" not in Path("out/index.html").read_text()
    assert "too coarse" in Path("out/c.onnx.yaml.html").read_text()


def test_a_script_decides_for_every_model():
    save_risky(a=(1.414, 1.414), b=(1.414,))
    put("src/plain.onnx", scaling())
    migrate()
    (shared,) = [key for key in reviewing.entries("out/b.onnx.yaml") if key.startswith("gelu")]
    mdconvert("review", "out", "--reject", shared, "gelu-0", status=1)
    assert {status for _, status in verdicts()} == {"pending"}
    mdconvert("review", "out", "--reject", shared)
    mdconvert("review", "out", "--accept", "--rule", "gelu")
    assert verdicts() == [("a", "accepted"), ("a", "rejected"), ("b", "rejected")]
    assert mdconvert("review", "out", "--list").stdout.split()[:2] == ["MODEL", "ID"]


def test_a_review_needs_no_records():
    save_risky(a=(1.414,))
    migrate()
    for path in Path("out/.mdconvert/records").iterdir():
        path.unlink()
    mdconvert("review", "out", "--accept", "--rule", "gelu")
    assert [(line["status"], line["pending"]) for line in manifest().values()] == [("verified", 0)]


def test_a_migration_to_onnx_cannot_pass_for_reviewed():
    save_risky(a=(1.414,))
    assert migrate("--to", "onnx")["pending_rewrites"] == 1
    assert "--to yaml" in mdconvert("review", "out", "--check", status=1).stderr


def test_decisions_outlive_every_run():
    save_risky(a=(1.414,), b=(1.414,))
    migrate()
    mdconvert("review", "out/a.onnx.yaml", "--accept", "--rule", "gelu")
    mdconvert("review", "out/b.onnx.yaml", "--reject", "--rule", "gelu")
    reviewed = [Path(f"out/{name}.onnx.yaml").read_bytes() for name in "ab"]
    assert migrate()["pending_rewrites"] == 0
    assert [Path(f"out/{name}.onnx.yaml").read_bytes() for name in "ab"] == reviewed
    assert redone() == 0
    reviewing.save_layers((1.414,), seed=9, path="src/b.onnx")
    assert migrate("--edges")["verified"] == 2
    assert verdicts() == [("a", "accepted"), ("b", "rejected")]
    assert "edges" in Path("out/b.onnx.yaml").read_text()


def test_an_edit_is_kept_and_checked():
    save_risky(a=(1.414,))
    path = Path("out/a.onnx.yaml")
    migrate()
    reviewing.edit("name: layers", "name: renamed", path)
    assert migrate()["verified"] == 1
    reviewing.edit("alpha: 0.25", "alpha: -9", path)
    edited = path.read_bytes()
    for flags in ([], ["--retry", "unverified"], ["--seed", "3"]):
        migrate(*flags)
        assert codes() == {"a.onnx": "edited"}
        assert path.read_bytes() == edited
    put(path, edited + b"\n  ][")
    migrate()
    assert codes() == {"a.onnx": "edited"}
    assert path.read_bytes().startswith(edited)
    assert migrate("--force")["verified"] == 1
    assert redone() == 0


def test_an_onnx_file_that_was_replaced_is_not_called_verified():
    put("src/a.onnx", scaling())
    migrate("--to", "onnx")
    put("out/a.onnx", scaling(5))
    migrate("--to", "onnx")
    assert codes() == {"a.onnx": "edited"}
    assert Path("out/a.onnx").read_bytes() == scaling(5)


# ---- Shards ----


def migrate_in_shards(*flags, source="src"):
    for k in "123":
        migrate("--shard", f"{k}/3", *flags, source=source, to=k, status=None)
    return mdconvert("migrate", "--merge", *"123", "-o", "out", "--json", status=None)


@pytest.mark.parametrize("source", ["src", "all.zip"])
def test_three_shards_merge_into_the_whole(source):
    save_many(6, Path("packed"))
    save_mixed_tree()
    shutil.make_archive("src/packed", "gztar", "packed")
    shutil.make_archive("all", "zip", "src")
    whole = migrate("--unpack-in", "shared", source=source, to="whole", status=3)
    merged = migrate_in_shards("--unpack-in", "shared", source=source)
    assert (merged.returncode, json.loads(merged.stdout)) == (3, whole)
    assert all(manifest(k) for k in "123")
    assert list(manifest().items()) == list(manifest("whole").items())
    for k in "123":
        shutil.rmtree(k)
    assert outputs() == outputs("whole")
    assert redone("--unpack-in", "shared", source=source, status=3) == 0


def test_a_merge_needs_each_shard_once():
    save_many(9)
    migrate_in_shards()
    for parts, message in (("12", "shard 3/3 is missing"), ("1233", "is also in '3'")):
        assert message in mdconvert("migrate", "--merge", *parts, "-o", "o", status=1).stderr
    assert not Path("o").exists()


def test_merging_again_keeps_decisions_and_edits():
    save_risky(a=(1.414,), b=(1.414,), c=(1.414,))
    migrate_in_shards()
    mdconvert("review", "out/a.onnx.yaml", "--reject", "--rule", "gelu")
    reviewing.edit("alpha: 0.25", "alpha: -9", "out/b.onnx.yaml")
    assert json.loads(migrate_in_shards().stdout)["pending_rewrites"] == 2
    assert codes()["b.onnx"] == "edited"
    for name in "abc":
        reviewing.save_layers((1.414, 1.414), path=f"src/{name}.onnx")
    migrate_in_shards()
    assert codes() == {"a.onnx": None, "b.onnx": "edited", "c.onnx": None}
    assert verdicts()[:2] == [("a", "pending"), ("a", "rejected")]
    assert "alpha: -9" in Path("out/b.onnx.yaml").read_text()
