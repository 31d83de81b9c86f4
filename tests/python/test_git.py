"""The recipes of docs/git.md, in a real repository with Git LFS."""

import os
import shutil
from pathlib import Path

import onnx
import pytest
import yaml
from manual import blocks_of, run_block, shell
from support import CORPUS, ROOT, mdconvert, refusal

MODEL = CORPUS / "onnx/manual/model.onnx"
RETRAINED = CORPUS / "onnx/manual/retrained.onnx"


def block_with(words):
    return next(block for block in blocks_of(ROOT / "docs/git.md") if words in block.text)


def output_of(command):
    done = shell(command)
    assert done.returncode == 0, done.stdout
    return done.stdout


def commit(source):
    shutil.copy(source, "model.onnx")
    output_of("mdconvert model.onnx -o model.yaml && git add . && git commit -qm Model")


@pytest.fixture
def repository():
    Path("origin").mkdir()
    os.chdir("origin")
    output_of("git init -q")
    Path(".gitattributes").write_text(block_with("# .gitattributes").text)
    output_of(block_with("git config").text)
    commit(MODEL)


@pytest.mark.release_only
def test_git_shows_what_retraining_changed(repository):
    commit(RETRAINED)
    assert output_of("git lfs ls-files -n").split() == ["model.onnx", "model.weights.safetensors"]
    for words in ("$ git diff ", "$ git difftool"):
        run_block(block_with(words))
    for name in ("model.onnx", "model.yaml"):
        lines = output_of(f"git diff HEAD~ -- {name}").splitlines()
        changed = [line for line in lines if line.startswith(("+ ", "- "))]
        assert len(changed) == 2 and all("dense_weight" in line for line in changed)
    Path("model.yaml").write_text(Path("model.yaml").read_text().replace("[2, 2]", "[1, 1]"))
    assert "@@ id: conv\n" in output_of("git diff -- model.yaml")
    assert "compared by its hashes" in output_of("git difftool -y -t mdconvert HEAD~ -- model.yaml")


@pytest.mark.release_only
def test_a_version_that_cannot_be_read_does_not_stop_the_log(repository):
    Path("model.onnx").write_bytes(MODEL.read_bytes()[:500])
    log = output_of("git commit -qam Damage && git log -p -- model.onnx")
    assert "+# 500 bytes, hash " in log
    assert "+      op: onnx.Erf" in log


@pytest.mark.release_only
def test_the_ci_step_passes_once_all_is_decided_and_needs_no_weights(repository):
    steps = yaml.safe_load(block_with("runs-on").text)["jobs"]["review"]["steps"]

    def check_a_clone(folder):
        output_of(f"git clone -q . ../{folder}")
        assert Path(f"../{folder}/model.weights.safetensors").read_text().startswith("version")
        return shell(f"cd ../{folder}; {steps[-1]['run']}")

    Path("settings.yaml").write_text("not: a model\n")
    output_of("git add . && git commit -qm Settings")
    pending = check_a_clone("pending")
    assert pending.returncode != 0
    assert "model.yaml" in pending.stdout and "lift.gelu.erf" in pending.stdout
    output_of("mdconvert review model.yaml --accept --rule gelu && git commit -qam Accept")
    assert check_a_clone("accepted").returncode == 0
    commit(RETRAINED)
    assert check_a_clone("retrained").returncode == 0
    text = Path("model.yaml").read_text()
    Path("model.yaml").write_text(text.replace("op: nn.Gelu", "op: nn.Silu"))
    output_of("git commit -qam Edit")
    assert check_a_clone("edited").returncode != 0


@pytest.mark.parametrize(
    "source",
    ["onnx/format/every_field.onnx", "tflite/int8/model.tflite", "caffe/forks/model.prototxt"],
)
def test_show_prints_the_graph_that_a_conversion_writes(source):
    shown = yaml.safe_load(mdconvert("show", CORPUS / source).stdout)
    assert not list(Path().iterdir())
    mdconvert(CORPUS / source, "-o", "model.yaml", "--no-rewrite")
    assert repr(shown["graph"]) == repr(yaml.safe_load(Path("model.yaml").read_text())["graph"])


def test_show_depends_on_every_byte_and_not_on_the_name():
    shutil.copy(MODEL, "other")
    assert mdconvert("show", "other").stdout == mdconvert("show", MODEL).stdout
    model = onnx.load(MODEL)
    model.doc_string = "Trained on more data."
    Path("other").write_bytes(model.SerializeToString())
    assert mdconvert("show", "other").stdout != mdconvert("show", MODEL).stdout


def test_only_textconv_forgives_a_file_that_is_no_model():
    Path("model.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in refusal("show", "model.onnx")
    assert "git lfs pull" in mdconvert("show", "model.onnx", "--textconv").stderr
    assert "absent" in refusal("show", "absent", "--textconv")
