"""The CUDA back end, without a card: on tests/cuda_double, and against any toolkit."""

import collections
import contextlib
import ctypes
import os
import re
import subprocess
from pathlib import Path

import pytest
from gpus import (
    Trial,
    assert_every_kernel_was_compiled,
    check_kernels,
    environment,
    kept_sources,
    lookup,
    needs_check_kernels,
    normal,
    two_branches,
)
from support import BINARY, ROOT, mdconvert

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
needs_toolkit = pytest.mark.skipif(not (TOOLKIT / "include/nvrtc.h").exists(), reason="no toolkit")
LIBRARIES = ["libcuda.so.1", "libnvrtc.so.13", "libcublas.so.13"]
OUT_OF_MEMORY, UNKNOWN = 2, 999


def on_double(libraries=LIBRARIES, **settings):
    folder = Path("-".join(["with", *libraries])).resolve()
    if not folder.exists():
        folder.mkdir()
        for name in libraries:
            (folder / name).symlink_to(BINARY.parent / "tests/libcuda_double.so")
    Path("calls").write_text("")
    usual = {
        "LD_LIBRARY_PATH": str(folder),
        "MDCONVERT_CUDA_LIBRARIES": str(folder),
        "CUDA_DOUBLE_LOG": str(Path("calls").resolve()),
    }
    return environment(**usual | settings)


def calls():
    return collections.Counter(Path("calls").read_text().split())


def large_product():
    return Trial(
        "g (float[1, 2048] x) => (float[1, 2048] y) { y = Gemm <transB = 1> (x, w, x) }",
        {"x": normal(1, 2048)},
        w=normal(2048, 2048) / 64,
    )


def compile_with_nvrtc(source, architecture):
    """Returns the compiler's complaints."""
    nvrtc = ctypes.CDLL(str(TOOLKIT / "lib64/libnvrtc.so"))
    program, log = ctypes.c_void_p(), ctypes.create_string_buffer(1 << 20)
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None) == 0
    options = [b"-arch=sm_%d" % architecture, b"--fmad=false", b"--diag-suppress=177,550"]
    code = nvrtc.nvrtcCompileProgram(program, 3, (ctypes.c_char_p * 3)(*options))
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return log.value.decode() or (f"error {code}" if code else "")


@needs_check_kernels
def test_every_kernel_agrees_with_the_reference_and_compiles_for_each_card():
    check_kernels("cuda", "--seeds", "2", "tests/kernels/gpu.yaml", env=on_double())
    assert_every_kernel_was_compiled()
    if not (TOOLKIT / "lib64/libnvrtc.so").exists():
        pytest.skip("they agree, but there is no toolkit to compile them with")
    for name, source in kept_sources().items():
        for architecture in [75, 80, 86, 89, 90]:
            assert compile_with_nvrtc(source, architecture) == "", f"{name} on sm_{architecture}"


@needs_toolkit
@pytest.mark.release_only
def test_our_declarations_are_the_toolkits():
    header = (ROOT / "backends/gpu/cuda/api.h").read_text()
    lines = [f"#include <{name}.h>" for name in ["cuda", "nvrtc", "cublas_v2"]]
    lines += ['#include "backends/gpu/cuda/api.h"', "#define TEXT(name) #name"]
    lines += ["#define EXPANDED(name) TEXT(name)"]
    for name in re.findall(r"MD_(CU\w+) =", header):
        lines.append(f'_Static_assert((int){name} == MD_{name}, "{name}");')
    for struct, members in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.DOTALL):
        for name in re.findall(r"\(\*(\w+)\)", members):
            ours, current = f"__typeof__((({struct} *)0)->{name})", name.removesuffix("_v2")
            same = f"__builtin_types_compatible_p({ours}, __typeof__(&{name}))"
            newest = f'!__builtin_strcmp(EXPANDED({current}), "{name}")'
            lines.append(f'_Static_assert({same} && {newest}, "{name}");')
    assert len(lines) > 60
    Path("check.c").write_text("\n".join(lines) + "\n")
    command = ["cc", "-fsyntax-only", f"-I{ROOT}", f"-I{TOOLKIT}/include", "check.c"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@needs_toolkit
@pytest.mark.release_only
@pytest.mark.parametrize("card, start", [("90", b"\x7fELF"), ("999", b".entry gather")])
def test_the_real_nvrtc_gives_machine_code_or_for_a_newer_card_ptx(card, start):
    env = on_double(LIBRARIES[:1], MDCONVERT_CUDA_LIBRARIES=f"{TOOLKIT}/lib64", CUDA_DOUBLE_SM=card)
    mdconvert(*lookup([1]).arguments, "--device", "cuda", env=env)
    (entry,) = Path("kernels").iterdir()
    assert start in entry.read_bytes()
    assert calls()["cuLaunchKernel"] == 1


@pytest.mark.release_only
def test_a_steady_run_is_one_graph_and_weights_go_up_once():
    trial = large_product()
    trial.run("cuda", "--repeat", 3, env=on_double())
    before = calls()
    trial.run("cuda", "--repeat", 5, env=on_double())
    added = calls() - before
    del added["cuStreamSynchronize"]
    assert added == {"cuMemcpyHtoDAsync_v2": 2, "cuGraphLaunch": 2, "cuMemcpyDtoHAsync_v2": 2}
    assert "nvrtcCompileProgram" in before and "nvrtcCompileProgram" not in calls()


def test_branches_run_on_streams_of_their_own_within_one_graph():
    two_branches().run("cuda", "--repeat", 4, env=on_double())
    assert calls()["cuStreamWaitEvent"] >= 4
    assert calls()["cuGraphInstantiateWithFlags"] == 1
    assert len(set(two_branches().planned_streams("cuda", env=on_double()))) == 2


@pytest.mark.parametrize(
    "make_trial", [two_branches, pytest.param(large_product, marks=pytest.mark.release_only)]
)
def test_any_call_may_fail(make_trial):
    """The double aborts if anything is left unfreed."""
    trial = make_trial()
    trial.run("cuda", env=on_double())
    trial.run("cuda", "--repeat", 2, env=on_double())
    wanted = "cublas" if make_trial is large_product else "cu[A-Z]"
    for name, count in calls().items():
        if not re.match(wanted, name) or re.search("Destroy|Free|Unload|Release", name):
            continue
        for place in {1, count}:
            env = on_double(CUDA_DOUBLE_FAIL=f"{name} {place} {UNKNOWN}")
            said = trial.run("cuda", "--repeat", 2, status=None, env=env).stderr
            is_closing = (name, place) == ("cuStreamSynchronize", count)
            assert is_closing or "the double objects" in said, f"{name} {place}: {said}"


def test_without_graphs_kernels_are_launched_one_by_one():
    env = on_double(CUDA_DOUBLE_FAIL=f"cuStreamEndCapture 1 {UNKNOWN}")
    said = two_branches().run("cuda", "--repeat", 4, env=env).stderr
    assert "so kernels are launched one by one" in said
    assert (calls()["cuStreamBeginCapture_v2"], calls()["cuGraphLaunch"]) == (1, 0)


def test_without_cublas_the_tiled_kernel_serves():
    arguments = ["plan", large_product().arguments[1], "--device", "cuda"]
    done = mdconvert(*arguments, env=on_double(LIBRARIES[:2]))
    assert "cuBLAS is missing" in done.stderr and "tiled_product" in done.stdout


@pytest.mark.parametrize(
    "libraries, settings, message",
    [
        (LIBRARIES[:1], {}, "NVRTC is missing: .*libnvrtc.so.13.*MDCONVERT_CUDA_LIBRARIES"),
        (LIBRARIES, {"CUDA_DOUBLE_VERSION": "12040"}, "NVRTC is missing: .*libnvrtc.so.12"),
        (LIBRARIES, {"CUDA_DOUBLE_VERSION": "11080"}, "the driver is for CUDA 11.8"),
        (LIBRARIES, {"CUDA_DOUBLE_SM": "61"}, "sm_61 is too old"),
        (LIBRARIES, {"CUDA_DOUBLE_FAIL": "cuInit 1 100"}, "'cuda' is not present: cuInit"),
        (
            LIBRARIES,
            {"CUDA_DOUBLE_FAIL": f"cuMemAlloc_v2 2 {OUT_OF_MEMORY}"},
            r"allocating \d+ bytes on cuda: the device is out of memory",
        ),
        (
            LIBRARIES,
            {"CUDA_DOUBLE_FAIL": "nvrtcCompileProgram 1 6"},
            "node 'y'.*compiling the kernel 'gather'.*will not compile this",
        ),
    ],
)
def test_a_fault_is_named(libraries, settings, message):
    said = lookup([1]).run("cuda", status=1, env=on_double(libraries, **settings)).stderr
    assert re.search(message, said), said


def test_without_a_driver_it_says_so():
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1")
        pytest.skip("there is a driver")
    said = lookup([1]).run("cuda", status=1, env=environment()).stderr
    assert "'cuda' is not present: no NVIDIA driver is installed" in said


@pytest.mark.parametrize("content", [b"", b"short", None])
def test_a_cache_that_is_damaged_or_cannot_be_written_is_only_a_notice(content):
    trial = lookup([2, 0])
    if content is None:
        Path("kernels").write_text("a file is in the folder's place")
        assert "so compiled kernels are not kept" in trial.run("cuda", env=on_double()).stderr
        return
    trial.run("cuda", env=on_double())
    (entry,) = Path("kernels").iterdir()
    entry.write_bytes(content)
    assert "is damaged" in trial.run("cuda", env=on_double()).stderr
