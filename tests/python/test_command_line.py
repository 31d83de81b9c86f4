"""What all commands share, and `inspect`."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest
from support import BINARY, CORPUS, mdconvert, parse_model, save_model

CLASSIFIER = CORPUS / "onnx/classifier.onnx"


def commands():
    listing = mdconvert("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_the_version():
    assert re.fullmatch(r"mdconvert \d+\.\d+\.\d+\n", mdconvert("--version").stdout)


def test_no_arguments_is_wrong_usage():
    done = mdconvert(status=2)
    assert done.stdout == ""
    assert done.stderr == mdconvert("--help").stdout


def test_every_command_has_help_whose_examples_use_its_options():
    assert {"convert", "inspect"} <= set(commands())
    for command in commands():
        text = mdconvert(command, "--help").stdout
        assert text == mdconvert("help", command).stdout
        assert text.startswith(f"Usage: mdconvert {command}")
        assert max(map(len, text.splitlines())) <= 100
        reference, examples = text.split("Examples:\n")
        assert "mdconvert" in examples
        for line in examples.splitlines():
            for flag in re.findall(r" (--[a-z-]+)", line.split("|")[0]):
                assert f"{flag} " in reference


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m.onnx -o o.onnx --no-rewirte", "did you mean '--no-rewrite'?"),
        ("m.onnx -o o.onnx -no-rewrite", "did you mean '--no-rewrite'?"),
        ("inpsect m.onnx", "did you mean 'inspect'?"),
        ("m.onnx", "an argument is missing"),
        ("inspect", "an argument is missing"),
        ("m.onnx -o", "-o needs a value"),
        ("m.onnx -o --no-rewrite", "-o needs a value"),
        ("m.onnx -o ''", "not empty"),
        ("m.onnx -o o.onnx --no-rewrite=no", "takes no value"),
        ("m.onnx n.onnx -o o.onnx", "unexpected argument 'n.onnx'"),
        ("m.onnx -o o.txt", "must end in"),
    ],
)
def test_wrong_usage_is_explained(arguments, message):
    done = mdconvert(*shlex.split(arguments), status=2)
    assert message in done.stderr
    assert done.stdout == ""
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        "convert ./-m --output=o.onnx",
        "--output o.onnx ./-m",
        "-o o.onnx -- -m",
        "./-m -o./o.onnx",
    ],
)
def test_options_may_be_spelled_in_the_usual_ways(arguments):
    shutil.copy(CLASSIFIER, "-m")
    mdconvert(*arguments.split())
    assert Path("o.onnx").exists()


def test_an_export_says_how_many_nodes_its_file_holds():
    said = mdconvert(CORPUS / "onnx/add_scale.onnx", "-o", "out.onnx").stderr
    assert "2 nodes before, 1 after" in said
    assert f"that is {len(onnx.load('out.onnx').graph.node)} nodes" in said


def test_a_conversion_says_what_happened_and_what_to_run_next():
    done = mdconvert(CLASSIFIER, "-o", "it's here.onnx", "--no-rewrite")
    assert done.stdout == ""
    assert "9 nodes before, 9 after" in done.stderr
    program, *arguments = shlex.split(done.stderr.splitlines()[-1].split(": ")[1])
    assert program == "mdconvert"
    mdconvert(*arguments)


def test_inspect_shows_ports_operators_and_sizes():
    text = mdconvert("inspect", CLASSIFIER).stdout
    assert "  image  float32[N, 3, 16, 16]\n" in text
    assert "  scores  float32[N, 10]\n" in text
    assert "  1  onnx.Conv\n" in text
    assert "  float32  338 values  1.4 kB\n" in text


def test_inspect_counts_within_subgraphs_and_functions():
    report = json.loads(mdconvert("inspect", CORPUS / "onnx/control_flow.onnx", "--json").stdout)
    assert report["nodes"] == sum(report["operators"].values()) == 7
    assert report["operators"]["onnx.Sub"] == report["operators"]["onnx.LeakyRelu"] == 1
    assert report["opsets"] == {"ai.onnx": 18, "local": 1}
    assert report["inputs"][0] == {
        "name": "x",
        "type": "float32[4]",
        "dtype": "float32",
        "shape": [4],
    }


def test_names_stay_text_on_a_terminal_and_in_json():
    model = parse_model("g (float[N, ?] ABCDEFGH) => (float[N, ?] y) {y = Relu(ABCDEFGH)}")
    path = save_model(model)
    path.write_bytes(path.read_bytes().replace(b"ABCDEFGH", b"\x1b[2J\xff\n\xc2\x9b"))
    text = mdconvert("inspect", path).stdout
    assert all(character.isprintable() for character in text.replace("\n", ""))
    assert "\\x1b[2J\\xff" in text
    (port,) = json.loads(mdconvert("inspect", path, "--json").stdout)["inputs"]
    assert port["name"] == "\x1b[2J\\xff\n\x9b"
    assert port["shape"] == ["N", None]


def inspect_into(stdout):
    command = [BINARY, "inspect", CLASSIFIER]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_is_no_failure():
    reader, writer = os.pipe()
    os.close(reader)
    done = inspect_into(writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_full_standard_output_is_a_failure():
    with open("/dev/full", "w") as full:
        done = inspect_into(full)
    assert done.returncode == 1
    assert "No space left" in done.stderr
