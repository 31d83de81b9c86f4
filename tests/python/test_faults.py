"""Each allocation and each write fails in turn, the program is killed, or its source shrinks."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from faults import (
    ALLOCATION,
    FAIL,
    FAIL_FROM_THEN_ON,
    KILL,
    SHRINK,
    WRITE,
    Trial,
    files_in,
)
from reviewing import YAML, convert, save_layers
from support import mdconvert, parse_model, save_model

pytestmark = pytest.mark.release_only  # The sanitizers replace the allocator too.


def save_large(value, size=4096):
    text = f"g (float[{size}] x) => (float[{size}] y) {{y = Pow(x, w)}}"
    return save_model(
        parse_model(text, w=np.full(size, value, np.float32) + np.arange(size, dtype="f"))
    )


def first_conversion():
    return save_layers([1.414]), "-o", YAML


def conversion_over_decisions():
    mdconvert("review", YAML, "--accept", convert(divisors=[1.414])[0])
    return save_layers([1.414], seed=1), "-o", YAML


def large_conversion():
    """Large enough to be copied by a second thread."""
    mdconvert(save_large(1), "-o", YAML)
    return save_large(2, size=5 << 20), "-o", YAML


def export_with_external_data():
    mdconvert(save_large(1), "-o", "out.onnx", "--external-data")
    mdconvert(save_large(2, size=2048), "-o", YAML)
    return YAML, "-o", "out.onnx", "--external-data"


def acceptance():
    return "review", YAML, "--accept", convert(divisors=[1.414])[0]


def rejection():
    return "review", YAML, "--reject", convert(divisors=[1.414])[0]


JOBS = [
    first_conversion,
    conversion_over_decisions,
    export_with_external_data,
    acceptance,
    rejection,
]


def assert_clean(trial, files, cause):
    if trial.done.returncode == 0:
        assert files == trial.new
        return
    assert trial.done.returncode == 1
    assert re.search(cause, trial.done.stderr.splitlines()[-1])
    assert files == trial.old


@pytest.mark.parametrize("job", JOBS)
def test_a_failed_allocation_leaves_the_old_files(job):
    trial = Trial(*job())
    for files in trial.each(ALLOCATION, FAIL):
        assert_clean(trial, files, "^mdconvert: out of memory$")


@pytest.mark.parametrize("job", [*JOBS, large_conversion])
def test_a_failed_write_leaves_the_old_files(job):
    trial = Trial(*job())
    for files in trial.each(WRITE, FAIL):
        assert_clean(trial, files, r"'.*(m\.yaml|m\.weights|out\.onnx).*No space left")


def exported(folder):
    """What the YAML and the weights that it finds come to, or None if there is no YAML."""
    if not (folder / YAML).exists():
        return None
    mdconvert(folder / YAML, "-o", "seen.onnx")
    return Path("seen.onnx").read_bytes()


@pytest.mark.parametrize("fault", [KILL, FAIL_FROM_THEN_ON], ids=["kill", "disk stays full"])
@pytest.mark.parametrize("job", [first_conversion, conversion_over_decisions, rejection])
def test_the_yaml_always_has_its_weights(job, fault):
    trial = Trial(*job())
    seen = {exported(trial.folder) for _ in trial.each(WRITE, fault)}
    trial.run(WRITE, FAIL)
    pairs = {exported(Path()), exported(trial.folder)}
    assert seen == pairs if fault == KILL else seen <= pairs


@pytest.mark.parametrize("fault", [KILL, FAIL_FROM_THEN_ON], ids=["kill", "disk stays full"])
def test_an_onnx_model_never_lies_beside_the_data_of_another(fault):
    trial = Trial(*export_with_external_data())
    for files in trial.each(WRITE, fault):
        pairs = [
            (each.get("out.onnx"), each["out.onnx.data"]) for each in (files, trial.old, trial.new)
        ]
        assert pairs[0] in pairs[1:] or "out.onnx" not in files


@pytest.mark.parametrize("event", [ALLOCATION, WRITE])
@pytest.mark.parametrize("lost_bytes", [40, 70_000], ids=["within a page", "many pages"])
@pytest.mark.parametrize("output", ["m.yaml", "out.onnx"])
def test_a_source_that_shrinks_gives_a_message(event, lost_bytes, output):
    source = save_large(1, size=20_000)
    size = source.stat().st_size - lost_bytes
    trial = Trial(source, "-o", output, shrinking=str(source), shrunk_bytes=size)
    messages = ""
    for files in trial.each(event, SHRINK):
        del files[str(source)]
        assert trial.done.returncode in (0, 1)
        assert files == {
            name: trial.new[name]
            for name in trial.new
            if name != str(source) and trial.done.returncode == 0
        }
        messages += trial.done.stderr
    assert re.search("model.onnx' shrank", messages)


def migration():
    """A model whose earlier result is to be replaced."""
    Path("src").mkdir()
    shutil.move(save_large(1, size=4), "src/m.onnx")
    mdconvert("migrate", "src", "-o", "out")
    shutil.move(save_large(2, size=4), "src/m.onnx")
    return "migrate", "src", "-o", "out", "-j", "1"


def migration_of_an_archive():
    Path("src").mkdir()
    shutil.move(save_large(1, size=4), "src/m.onnx")
    return "migrate", shutil.make_archive("src", "gztar", "src"), "-o", "out", "-j", "1"


def results(files):
    """The YAML and the weights, apart from any that a kill left under their staged name."""
    return [files.get(f"out/m.onnx.{ending}") for ending in ("yaml", "weights.safetensors")]


@pytest.mark.parametrize(
    ("job", "event", "fault"),
    [
        (migration, ALLOCATION, FAIL),
        (migration, WRITE, FAIL),
        (migration, WRITE, KILL),
        (migration_of_an_archive, WRITE, FAIL),
        (migration_of_an_archive, ALLOCATION, FAIL),
    ],
)
def test_a_migration_is_finished_by_the_next_run(job, event, fault):
    trial = Trial(*job())
    for files in trial.each(event, fault):
        if trial.done.stderr != "out of memory\n":  # Within dlopen, glibc exits by itself.
            assert trial.done.returncode in ((-9,) if fault == KILL else (0, 1, 3))
        # libarchive 3.6 crashes or aborts on some, which costs only its worker.
        assert not re.search("(conversion|check) was ended by a signal", trial.done.stderr)
        if fault == FAIL:
            assert results(files)[1] in (results(trial.old)[1], results(trial.new)[1])
        if trial.done.returncode == 1:
            assert re.search("memory|No space left|libarchive", trial.done.stderr)
        # Under the same limit, a model that ran out of memory is not tried again.
        if "] verified" not in trial.done.stderr or trial.done.returncode:
            mdconvert(*trial.arguments, "--max-memory", "4G", cwd=trial.folder)
        files = files_in(trial.folder)
        assert json.loads(files["out/manifest.jsonl"])["status"] == "verified"
        assert results(files) == results(trial.new)
