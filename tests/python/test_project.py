"""The project's own scripts and generated files."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import CORPUS, ROOT, folder_contents

pytestmark = pytest.mark.release_only


def script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_onnx_schema_is_that_of_the_pinned_package():
    assert script("make_onnx_proto.py").stdout == (ROOT / "formats/onnx/onnx.proto").read_text()


@pytest.mark.parametrize(
    ("folder", "header"),
    [
        ("importers", '"patterns/driver.h"'),
        ("importers", "<patterns/driver.h>"),
        ("importers", '"importers/../patterns/driver.h"'),
        ("importers/caffe", '"importers/onnx/onnx.h"'),
        ("backends/gpu", '"backends/cpu/cpu.h"'),
        ("backends/npu", '"formats/json.h"'),
        ("pipeline", '"backends/npu/npu.h"'),
        ("cli", '"importers/importer.h"'),
        ("ir", '"tests/support/support.h"'),
    ],
)
def test_a_folder_includes_only_what_it_may_use(folder, header):
    Path(folder).mkdir(parents=True)
    Path(folder, "a.c").write_text(f'#include "base/status.h"\n#include {header}\n')
    done = script("check_includes.py", f"{folder}/a.c")
    assert done.returncode == 1
    assert done.stdout == f"{folder}/a.c:2: {folder}/ may not include {header[1:-1]}\n"


def test_a_new_folder_must_say_what_it_uses():
    assert "does not say" in script("check_includes.py", "extras/a.c").stdout


def test_the_onnx_corpus_is_what_its_script_makes():
    subprocess.run([sys.executable, CORPUS / "onnx/make.py", "."], check=True)
    made = folder_contents(Path())
    assert len(made) == len(list((CORPUS / "onnx").rglob("*.onnx")))
    for path, content in made.items():
        assert (CORPUS / "onnx" / path).read_bytes() == content, path
