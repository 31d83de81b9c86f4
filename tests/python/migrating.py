"""What the tests of migration share: small trees of models, and ways to read the outcome."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
from support import BINARY, CORPUS, mdconvert, parse_model, save_model

X = np.array([[-1, 2, 3]], np.float32)


def put(path, content=b""):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def scaling(factor=2):
    """The bytes of a model that multiplies by `factor`."""
    text = "g (float[N, 3] x) => (float[N, 3] y) { y = Mul(x, k) }"
    return parse_model(text, k=np.float32(factor)).SerializeToString()


def unknown(*operators):
    body = " ".join(f"v{n + 1} = acme.{name}(v{n})" for n, name in enumerate(operators))
    model = parse_model(f"g (float[3] v0) => (float[3] v{len(operators)}) {{ {body} }}")
    model.opset_import.add(domain="acme", version=1)
    return model.SerializeToString()


def save_endless(path):
    """It converts at once, and running it takes hours."""
    text = """g (float[300, 300] x) => (float[300, 300] y) {
        y = Loop<body = b (int64 i, bool c, float[300, 300] a) => (bool d, float[300, 300] z) {
            d = Identity(c)  m = MatMul(a, x)  z = Tanh(m) }>(n, t, x) }"""
    return save_model(parse_model(text, n=np.int64(900_000), t=np.bool_(True)), put(path))


def record(folder, inputs=X, outputs=2 * X):
    for name, values in (("input_0.pb", inputs), ("output_0.pb", outputs)):
        put(Path(folder, name), onnx.numpy_helper.from_array(values).SerializeToString())


def copy_case(case, folder):
    for path in (CORPUS / case).rglob("*"):
        if path.is_file():
            put(folder / path.relative_to(CORPUS / case), path.read_bytes())


def save_mixed_tree(root=Path("src")):
    """Saves models of every fate, and returns the state that each must end in."""
    put(root / "README.md", "Models of ten years.\n")
    put(root / "new/recorded/net.onnx", scaling())
    record(root / "new/recorded/test_data_set_0")
    put(root / "new/no extension", scaling(3))
    put(root / "new/模型 ü.onnx", scaling(4))
    put(root / "old/custom.onnx", unknown("Swirl"))
    put(root / "old/cut.onnx", scaling()[:-9])
    copy_case("caffe/legacy", root / "old/caffe")
    copy_case("tensorflow/saved_module", root / "old/tf")
    copy_case("tflite/dense", root / "old/lite")
    return {
        "new/recorded/net.onnx": "verified",
        "new/no extension": "verified",
        "new/模型 ü.onnx": "verified",
        "old/custom.onnx": "unverified",
        "old/cut.onnx": "failed",
        "old/caffe/model.caffemodel": "verified",
        "old/tf/model/saved_model.pb": "verified",
        "old/lite/model.tflite": "verified",
    }


def save_many(count, root=Path("src")):
    for n in range(count):
        put(root / f"{n % 7}/{n}.onnx", scaling(n + 2))


def migrate(*flags, source="src", to="out", status=0, **options):
    """Returns the counts."""
    done = mdconvert("migrate", source, "-o", to, "--json", *flags, status=status, **options)
    return json.loads(done.stdout)


def redone(*flags, **options):
    counts = migrate(*flags, **options)
    return counts["models"] - counts["reused"]


def start(*flags, **options):
    command = [BINARY, "migrate", "src", "-o", "out", *flags]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen(command, **options)


def manifest(folder="out"):
    lines = [json.loads(text) for text in Path(folder, "manifest.jsonl").read_bytes().splitlines()]
    by_source = {line["source"]: line for line in lines}
    assert len(by_source) == len(lines)
    return by_source


def states(folder="out"):
    return {source: line["status"] for source, line in manifest(folder).items()}


def codes(folder="out"):
    return {source: line["code"] for source, line in manifest(folder).items()}


def outputs(folder="out"):
    """All that a user sees in the folder, apart from the report."""
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and ".mdconvert" not in path.parts and path.stem not in REPORTS
    }


REPORTS = ("manifest", "index")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found
