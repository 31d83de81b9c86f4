"""The GPU's kernels on PoCL and under Oclgrind, and the faults that both back ends handle alike."""

import json
from pathlib import Path

import numpy as np
import pytest
from gpus import (
    Trial,
    assert_every_kernel_was_compiled,
    check_kernels,
    environment,
    lookup,
    needs_check_kernels,
    normal,
    two_branches,
)
from support import CORPUS, mdconvert


def under_oclgrind(**settings):
    (driver,) = Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so")
    return environment(OCL_ICD_VENDORS=str(driver), OCLGRIND_DATA_RACES="1", **settings)


@needs_check_kernels
def test_every_kernel_agrees_with_the_reference_on_pocl():
    check_kernels("opencl", "tests/kernels/gpu.yaml", env=environment())
    assert_every_kernel_was_compiled()


@needs_check_kernels
def test_oclgrind_finds_no_race_and_no_access_out_of_bounds():
    env = under_oclgrind(OCLGRIND_CHECK_API="1", OCLGRIND_UNIFORM_WRITES="1")
    one_draw = ["--first-seed", "1", "--seeds", "1"]
    assert check_kernels("opencl", *one_draw, "tests/kernels/gpu.yaml", env=env) == ""
    assert_every_kernel_was_compiled()


@pytest.mark.release_only
def test_oclgrind_would_find_a_race():
    trial = Trial("g (float[2, 99] x) => (float[2, 99] y) { y = Softmax(x) }", {"x": normal(2, 99)})
    env = under_oclgrind(OCLGRIND_BUILD_OPTIONS="-Dbarrier=mem_fence", OCLGRIND_MAX_ERRORS="1")
    assert "data race" in mdconvert(*trial.arguments, "--device", "opencl", env=env).stderr


@pytest.mark.release_only
@pytest.mark.parametrize("case", sorted((CORPUS / "exports").glob("*/")), ids=lambda p: p.name)
def test_nothing_of_an_exported_model_falls_back(case):
    arguments = [case / "model.onnx", "--inputs", case / "test_data_set_0", "--device", "opencl"]
    plan = json.loads(mdconvert("plan", *arguments, "--json", env=environment()).stdout)
    assert plan["fallbacks"] == []
    assert "opencl" in {step["device"] for step in plan["steps"]}


def test_a_damaged_entry_of_the_cache_is_reported_and_replaced():
    trial = lookup([4, -5, 0])
    trial.run("opencl", env=environment())
    (entry,) = Path("kernels").iterdir()
    whole, written = entry.read_bytes(), entry.stat().st_mtime_ns
    assert "damaged" not in trial.run("opencl", env=environment()).stderr
    assert entry.stat().st_mtime_ns == written

    entry.write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    said = trial.run("opencl", env=environment()).stderr
    assert f"{entry.name}' is damaged, so the kernel is compiled again" in said
    assert "damaged" not in trial.run("opencl", env=environment()).stderr


def test_an_index_out_of_range_fails_the_run():
    said = lookup([1, -(2**40), 2]).run("opencl", status=1, env=environment()).stderr
    assert f"node 'y': index {-(2**40)} is outside an axis of size 5" in said


@pytest.mark.release_only
def test_a_kernel_that_does_not_compile_gives_the_compilers_words():
    env = environment(POCL_EXTRA_BUILD_FLAGS="-Dcheck_index=+")
    said = lookup([1]).run("opencl", status=1, env=env).stderr
    assert "node 'y'" in said and "compiling the kernel 'gather'" in said and "expected" in said


def test_a_device_without_room_says_how_much_was_wanted():
    trial = Trial(
        """g (float[1] x) => (float y) {
            wide = Expand(x, size)
            y = ReduceMax <keepdims = 0> (wide)
        }""",
        {"x": normal(1)},
        size=np.array([2**29]),
    )
    said = trial.run("opencl", "--no-rewrite", status=1, env=environment(POCL_MEMORY_LIMIT="1"))
    assert "allocating 2147" in said.stderr and "on opencl: the device has no room" in said.stderr


def test_an_absent_device_says_why():
    Path("no_drivers").mkdir()
    env = environment(OCL_ICD_VENDORS="no_drivers")
    assert "no OpenCL driver is installed" in lookup([1]).run("opencl", status=1, env=env).stderr
    said = lookup([1]).run("opencl:63", status=1, env=environment()).stderr
    assert "the last OpenCL device is opencl:" in said


@pytest.mark.release_only
def test_only_one_queue_changes_the_pool():
    assert set(two_branches().planned_streams("opencl", env=environment())) == {0}
