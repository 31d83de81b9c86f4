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


def test_a_folder_may_include_only_the_layers_below_it():
    Path("importers").mkdir()
    Path("importers/a.c").write_text('#include "base/status.h"\n#include "patterns/driver.h"\n')
    done = script("check_includes.py", "importers/a.c")
    assert done.returncode == 1
    assert done.stdout == "importers/a.c:2: importers/ may not include patterns/driver.h\n"


def test_the_onnx_corpus_is_what_its_script_makes():
    subprocess.run([sys.executable, CORPUS / "onnx/make.py", "."], check=True)
    made = folder_contents(Path())
    assert len(made) == len(list((CORPUS / "onnx").rglob("*.onnx")))
    for path, content in made.items():
        assert (CORPUS / "onnx" / path).read_bytes() == content, path
