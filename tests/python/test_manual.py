"""The commands and examples of the README and docs/ work as they are written."""

import functools
import io
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from manual import PAGES, Block, blocks_of, is_run, page_name, run_block
from support import BINARY, CORPUS, ROOT, load_yaml, mdconvert, parse_model

pytestmark = pytest.mark.release_only
each_page = pytest.mark.parametrize("page", PAGES, ids=page_name)

# The files that the pages name, and what stands in for each.
STAND_INS = {
    "model.onnx": "onnx/manual/model.onnx",
    "retrained.onnx": "onnx/manual/retrained.onnx",
    "optimised.onnx": "onnxruntime/fused/model.onnx",
    "model.tflite": "tflite/float16/model.tflite",
    "model.pt2": "pytorch/network/model.pt2",
    "deploy.prototxt": "caffe/pools/model.prototxt",
    "deploy.caffemodel": "caffe/pools/model.caffemodel",
    "saved_model": "tensorflow/saved_module/model",
    "model.ckpt.meta": "tensorflow/checkpoint/model.ckpt.meta",
    "model.ckpt.index": "tensorflow/checkpoint/model.ckpt.index",
    "model.ckpt.data-00000-of-00001": "tensorflow/checkpoint/model.ckpt.data-00000-of-00001",
    "layers.json": "tensorrt/layers.json",
    "other.json": "tensorrt/layers.json",
    "models/tagger.onnx": "onnx/manual/model.onnx",
    "models/classifier.onnx": "onnx/classifier.onnx",
}
OPTIONS_OF_OTHER_PROGRAMS = {"--global", "--local", "--static", "--profilingVerbosity"}


def make_archive():
    """The archive that migrating.md starts with."""
    contents = {
        "2021/ranker.onnx": parse_model(
            "g (float[4] x) => (float[4] y) {[mix] y = acme.Swirl(x)}"
        ).SerializeToString(),
        "2023/asr.tflite": b"version https://git-lfs.github.com/spec/v1\n",
    }
    with tarfile.open("models.tar.gz", "w:gz") as archive:
        archive.add(CORPUS / "tflite/float16", "2019/faces")
        archive.add(CORPUS / "onnx/manual/model.onnx", "2020/tagger.onnx")
        for name, content in contents.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def lay_out_files():
    for folder in ("corpus", "docs", "examples", "include", "schemas"):
        Path(folder).symlink_to(ROOT / folder)
    for name, source in STAND_INS.items():
        Path(name).parent.mkdir(exist_ok=True)
        copy = shutil.copytree if (CORPUS / source).is_dir() else shutil.copy
        copy(CORPUS / source, name)
    make_archive()
    photo = np.random.default_rng(0).standard_normal((1, 3, 32, 32), np.float32)
    np.save("photo.npy", photo)
    for folder in map(Path, ("test_data_set_0", "data")):
        folder.mkdir()
        onnx.save_tensor(onnx.numpy_helper.from_array(photo, "image"), folder / "input_0.pb")
    saved = next(it for it in blocks_of(ROOT / "docs/review-page.md") if it.language == "json")
    Path("model.decisions.json").write_text(saved.text)
    mdconvert("model.onnx", "-o", "model.yaml")


def save_if_named(block):
    """A block that starts with a file's name, as a comment, is that file."""
    if named := re.match(r"# ([\w/.-]*\.\w+)\n", block.text):
        Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
        Path(named[1]).write_text(block.text)


@pytest.mark.parametrize(
    "page",
    # The commands of git.md need a repository, which test_git.py gives them.
    [page for page in PAGES if any(map(is_run, blocks_of(page))) and page.name != "git.md"],
    ids=page_name,
)
def test_a_pages_commands_run(page):
    lay_out_files()
    for block in blocks_of(page):
        save_if_named(block)
        if is_run(block) and not block.is_in_table:
            run_block(block)


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks_of(page) if block.is_in_table],
    ids=lambda block: block.place,
)
def test_a_command_in_a_table_runs(block):
    lay_out_files()
    run_block(block)


@functools.cache
def builtin_rule_items():
    return [item for path in (ROOT / "rules").rglob("*.yaml") for item in load_yaml(path)]


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks_of(page) if block.language == "yaml"],
    ids=lambda block: block.place,
)
def test_mdconvert_reads_a_pages_yaml(block):
    Path("typed.yaml").write_text(block.text)
    match document := load_yaml("typed.yaml"):
        case {"weights": _}:  # Its weights are not there, and a review needs none.
            assert "pending" in mdconvert("review", "typed.yaml", "--check", status=3).stdout
        case {"graph": _}:
            mdconvert("check", "typed.yaml")
        case {"operator": _}:
            assert mdconvert("ops", "--ops", "typed.yaml").stderr == ""
        case [{"rule": _}, *_] if document[0] not in builtin_rule_items():
            assert "agrees" in mdconvert("rules", "--test", "typed.yaml").stdout
        case [{"function": _}, *_]:
            mdconvert("rules", "--rules", "typed.yaml")
        case [{"op": _}, *_]:  # The README's nodes.
            source = CORPUS / "onnx/add_scale.onnx"
            mdconvert(source, "-o", "model.yaml")
            assert block.text in mdconvert("show", source).stdout + Path("model.yaml").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "mdconvert model.onnx -o model.yaml --no-such-option",
        "mdconvert check model.onnx | mdconvert inspect absent.onnx | cat",
        "$ mdconvert check model.onnx\nwhat it never said",
    ],
)
def test_a_rotten_example_fails(text):
    lay_out_files()
    with pytest.raises(AssertionError):
        run_block(Block("page.md:1", "", text))


def test_the_c_example_runs():
    lay_out_files()
    Path("model.yaml").unlink()
    code = next(it.text for it in blocks_of(ROOT / "docs/library.md") if it.language == "c")
    Path("main.c").write_text(f"#include <metadef.h>\n#include <stdio.h>\nint main() {{{code}}}")
    flags = ["-Werror", "-Iinclude", f"-L{BINARY.parent}", f"-Wl,-rpath,{BINARY.parent}"]
    subprocess.run(["cc", "main.c", *flags, "-lmetadef"], check=True)
    subprocess.run(["./a.out"], check=True)
    assert load_yaml("model.yaml")["summary"]["pending"] == 1


@functools.cache
def options_by_command():
    listing = mdconvert("--help").stdout
    commands = re.findall(r"^  (\w+) ", listing.split("Commands:")[1].split("\n\n")[0], re.M)
    helps = {command: mdconvert(command, "--help").stdout for command in commands}
    return {command: set(options_in(text + listing)) for command, text in helps.items()}


def options_in(text):
    return re.findall(r"(?<![\w-])--[a-z][a-z-]*", text)


@each_page
def test_the_options_that_a_page_names_exist(page):
    known = options_by_command()
    text = page.read_text()
    for word, rest in re.findall(r"(?:`|^ *|\$ )mdconvert ([^\s`]+)([^`\n|&#]*)", text, re.M):
        assert set(options_in(rest)) <= known.get(word, known["convert"]), word + rest
    if not re.search("test|install", page.name):  # These pages are about other programs.
        alone = re.findall(r"`(--[\w-]+)[^`]*`", text)
        assert set(alone) - set().union(*known.values()) <= OPTIONS_OF_OTHER_PROGRAMS


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_the_links_and_paths_of_a_page_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), target
    folders = "|".join(path.parent.name for path in ROOT.glob("*/*") if path.parent.name.isalpha())
    paths = re.findall(
        rf"(?<![\w/.$-])((?:{folders})/[\w/.-]*[\w/])(?![\w/.-]*[*\w])", page.read_text()
    )
    paths = [path for path in paths if path.islower() and not path.startswith("build/")]
    known = [path for path in paths if (ROOT / path).exists() or (page.parent / path).exists()]
    assert paths == known


def test_each_library_that_the_build_takes_has_its_licence_named():
    packages = re.findall(
        r"^build (\S+-(?:dev|headers))$", (ROOT / "scripts/packages.txt").read_text(), re.M
    )
    only_for_building = {"libc6-dev", "libprotobuf-dev", "libcmocka-dev"}
    page = (ROOT / "docs/licences.md").read_text()
    assert {package for package in packages if f"`{package}`" not in page} <= only_for_building


def test_the_readme_leads_to_every_page():
    reached = {target for target, _ in links_of(ROOT / "README.md")}
    reached |= {target for target, _ in links_of(ROOT / "docs/formats.md")}
    assert [page_name(page) for page in PAGES[1:] if page not in reached] == []
