"""Cuts the project's own models, rules and definitions into small seeds for each fuzz target.

Usage: seeds.py MDCONVERT FOLDER
"""

import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import yaml
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "corpus"
LARGEST_BYTES = 24000


def bundle(files):
    """Several files as one input: see FUZZ_FILE_MARK."""
    return b"".join(f"\n=== {name}\n".encode() + data for name, data in files.items())


def load(text):
    return yaml.load(text, Loader=yaml.CSafeLoader)


def dump(tree, flow=None):
    options = {"default_flow_style": flow, "sort_keys": False, "width": 10000}
    return yaml.dump(tree, Dumper=yaml.CSafeDumper, **options).encode()


def models(folder):
    for path in sorted((CORPUS / folder).rglob("*")):
        is_entry = path.name in ("model.pb", "model.ckpt.meta") or path.match("*/saved_*/model")
        if is_entry or path.suffix in (".onnx", ".tflite", ".pt2", ".prototxt", ".pbtxt", ".json"):
            yield path


def with_companions(path):
    others = path.rglob("*") if path.is_dir() else [path, *path.parent.glob("model.c*")]
    return bundle({p.relative_to(path.parent): p.read_bytes() for p in others if p.is_file()})


def convert(path, *options):
    """The text of the YAML, and the weights."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model.yaml")
        subprocess.run([sys.argv[1], path, "-o", output, *options], capture_output=True, check=True)
        return output.read_bytes(), output.with_suffix(".weights.safetensors").read_bytes()


def graph_of_nodes(nodes, graph, opset):
    """Those nodes alone, laid out as mutator/node.c expects."""
    known = {v["name"]: v for v in graph.get("inputs", []) + graph.get("constants", [])}
    known |= {v["name"]: v for n in graph["nodes"] for v in n["outputs"] if isinstance(v, dict)}
    names, parts = {None: None}, {"inputs": [], "constants": [], "nodes": []}
    for node in nodes:
        for name in node.get("inputs", []):
            if name not in names:
                names[name] = f"v{len(names) - 1}"
                value = known.get(name, {})
                kept = {key: value[key] for key in ("dtype", "shape", "value") if key in value}
                part = "constants" if "value" in kept else "inputs"
                parts[part].append({"name": names[name]} | kept)
        outputs = [v["name"] if isinstance(v, dict) else v for v in node["outputs"]]
        names |= {name: f"v{len(names) - 1 + i}" for i, name in enumerate(outputs) if name}
        wiring = {"inputs": node.get("inputs", []), "outputs": outputs}
        wiring = {key: [names[name] for name in listed] for key, listed in wiring.items()}
        parts["nodes"].append({"op": node["op"]} | wiring | {"attrs": node.get("attrs", {})})
    text = f"opset: {opset}\ngraph:\n".encode()
    for key, items in parts.items():
        text += f"  {key}:\n".encode() + b"".join(b"  - " + dump(item, True) for item in items)
    return text


def written_graphs() -> Iterator[bytes]:
    for paragraph in Path(__file__).with_name("graphs.txt").read_text().split("\n\n")[1:]:
        parts = {"inputs": "", "constants": "", "nodes": ""}
        for line in paragraph.splitlines():
            if line.startswith("{"):
                parts["nodes"] += f"  - {line}\n"
                continue
            name, dtype, shape = line.replace(" =", ", value:").split(" ", 2)
            part = "constants" if "value" in shape else "inputs"
            parts[part] += f"  - {{name: {name}, dtype: {dtype}, shape: {shape}}}\n"
        yield ("graph:\n" + "".join(f"  {key}:\n{text}" for key, text in parts.items())).encode()
    yield b"""graph:
  inputs: [{name: x, dtype: float32, shape: [2]}]
  nodes: [{op: my.F, inputs: [x], outputs: [y], attrs: {k: 0.5}}]
functions:
  - op: my.F
    parameters: [k]
    graph:
      inputs: [a]
      nodes: [{op: onnx.Elu, inputs: [a], outputs: [b], attrs: {alpha: {ref: k, kind: float}}}]
"""


def graph_seeds() -> Iterator[bytes]:
    """One seed for each operator with each set of attributes, as imported and as rewritten."""
    yield from written_graphs()
    seen = set()
    for path in models("."):
        for options in (["--no-rewrite"], []):
            document = load(convert(path, *options)[0])
            nodes = document["graph"].get("nodes", [])
            for index, node in enumerate(nodes):
                kind = (node["op"], len(node.get("inputs", [])), *node.get("attrs", {}))
                if kind not in seen and all("outputs" in other for other in nodes):
                    seen.add(kind)
                    chosen = nodes[index : index + (1 if options else 3)]
                    yield graph_of_nodes(chosen, document["graph"], document.get("opset", 21))


def onnx_seeds() -> Iterator[bytes]:
    for path in [*models("onnx"), *models("onnxruntime")]:
        yield with_companions(path)
    model = onnx.load(CORPUS / "onnx/add_scale.onnx")
    tensor = model.graph.initializer.add(name="far", data_type=1, dims=[2], data_location=1)
    for key, value in {"location": "w.bin", "offset": "4", "length": "8"}.items():
        tensor.external_data.add(key=key, value=value)
    yield bundle({"model.onnx": model.SerializeToString(), "w.bin": bytes(12)})


def pytorch_seeds() -> Iterator[bytes]:
    yield with_companions(CORPUS / "pytorch/recurrent/model.pt2")
    for path in models("pytorch"):
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = next(name for name in members if name.endswith("/models/model.json"))
        program = json.loads(members[name])
        module = program["graph_module"]
        del module["module_call_graph"], module["signature"]["output_specs"]
        graph = module["graph"]
        for count in (12, 5, 2):
            graph["nodes"] = graph["nodes"][:count]
            graph["outputs"] = graph["nodes"][-1]["outputs"]
            used = json.dumps([graph["inputs"], graph["nodes"]])
            graph["tensor_values"] = {k: v for k, v in graph["tensor_values"].items() if k in used}
            yield bundle(members | {name: json.dumps(program, separators=",:").encode()})


def checkpoint_seeds() -> Iterator[bytes]:
    for path in [*CORPUS.rglob("*.index"), *CORPUS.rglob("model.ckpt")]:
        prefix = path.name.removesuffix(".index")
        files = {
            other.name.replace(prefix, "model.ckpt", 1): other.read_bytes()
            for other in path.parent.glob(prefix + "*")
            if other.suffix != ".meta"
        }
        model = path.parents[1] if prefix == "variables" else path.parent / "model.ckpt.meta"
        graph = load(convert(model, "--no-rewrite")[0])["graph"]
        names = [value["name"] for value in graph.get("constants", [])][:8]
        wanted = "".join(f"{name}\n{name} 6 2 0,3:-\n" for name in names)
        yield bundle({"wanted": wanted.encode()} | files)


def rule_seeds() -> Iterator[bytes]:
    """Built-in rules under another name, and each rewrite test with a rule beside it."""
    rules = [
        rule | {"rule": "tidy.mine"}
        for path in sorted((ROOT / "rules").glob("[tl]i*/*.yaml"))
        for rule in load(path.read_bytes())
        if "rule" in rule
    ]
    for rule in rules:
        yield dump([rule])
    helpers = load((ROOT / "rules/lift/common.yaml").read_bytes())
    helpers = [h | {k: "my_" + h[k] for k in ("function", "pattern") if k in h} for h in helpers]
    yield dump(helpers + rules[:1])
    for path in sorted((ROOT / "tests/rewrites").rglob("*.yaml")):
        for case in load(path.read_bytes())[::2]:
            example = {key: case[key] for key in ("opset", "given", "let", "graph") if key in case}
            yield bundle({"example.yaml": dump(example), "rules.yaml": b"[]"})


def definition_seeds() -> Iterator[bytes]:
    for path in [CORPUS / "ops/soft_clip.yaml", *sorted(ROOT.glob("ir/ops/*/*.yaml"))]:
        for item in list(yaml.load_all(path.read_bytes(), yaml.CSafeLoader))[:6]:
            if isinstance(item, dict) and (operator := item.get("operator")):
                names = [f"v{i}" for i in range(len(operator.get("inputs", [])))]
                inputs = [{"name": name, "dtype": "float32", "shape": [2, 2]} for name in names]
                graph = {"inputs": inputs, "nodes": [{"op": "acme.Mine", "inputs": names[:]}]}
                graph["nodes"][0]["outputs"] = ["y"]
                mine = {"operator": operator | {"name": "acme.Mine"}}
                yield bundle({"model.yaml": dump({"graph": graph}), "ops.yaml": dump(mine)})


def weight_seeds() -> Iterator[bytes]:
    for path in [*models("onnx"), CORPUS / "tflite/custom.tflite"]:
        text, weights = convert(path)
        text = b"".join(line for line in text.splitlines(True) if b"weights_xxh3" not in line)
        yield bundle({"model.yaml": text, "weights": weights})
        size = int.from_bytes(weights[:8], "little")
        header, data = json.loads(weights[8 : 8 + size]), weights[8 + size :]
        header["__metadata__"]["xxh3"] = "@HASH"
        notes = header["metadef.notes"]["data_offsets"]
        notes[1] = "@END"
        header = json.dumps(header).replace('"@END"', "@END").encode()
        parts = {"header": header, "data": data[: notes[0]], "notes": data[notes[0] :]}
        yield bundle({"model.yaml": text} | parts)


def review_seeds() -> Iterator[bytes]:
    text = convert(CORPUS / "onnx/feed_forward.onnx")[0].replace(b"applied", b"pending")
    yield text.replace(b"\n", b" # why\n", 30)
    for flow in (None, True, False):
        yield dump(load(text), flow)
    yield json.dumps({"decisions": load(text)["rewrites"]}).encode()


def yaml_seeds() -> Iterator[bytes]:
    for path in [*models("onnx"), CORPUS / "tflite/control/model.tflite"]:
        document = load(convert(path, "--no-rewrite", "--edges")[0])
        del document["weights"]
        constants = document["graph"].get("constants", [])
        constants[:] = [c if "value" in c else {"name": c["name"], "value": 1} for c in constants]
        yield dump(document)
    for block in (ROOT / "docs/file-format.md").read_text().split("```yaml\n")[1:]:
        yield block.split("```")[0].encode()
        yield block.split("```")[0].encode("utf-16")


def value_seeds() -> Iterator[bytes]:
    for dtype in ("<f4", ">i8", "?", "<U3", "S2", "<c8", "<f2"):
        for version in ((1, 0), (2, 0)):
            file = io.BytesIO()
            np.lib.format.write_array(file, np.ones((2, 3), dtype).T, version)
            yield file.getvalue()
    for tensor in onnx.load(CORPUS / "onnx/format/every_type.onnx").graph.initializer:
        if tensor.ByteSize() < 200:
            yield tensor.SerializeToString()
    one = np.ones(2, np.float32)
    yield onnx.numpy_helper.from_list([one, one]).SerializeToString()
    yield onnx.numpy_helper.from_dict({np.int64(1): one}).SerializeToString()
    yield onnx.numpy_helper.from_optional([one]).SerializeToString()


def picture_seeds() -> Iterator[bytes]:
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 17, 3), np.uint8))
    exif = Image.Exif()
    exif[0x112] = 6
    pngs = [(mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")]
    pngs += [("P", {"transparency": 3}), ("RGB", {"transparency": (1, 2, 3)})]
    jpegs = [("L", {}), ("CMYK", {}), ("RGB", {"exif": exif}), ("RGB", {"progressive": True})]
    jpegs += [("RGB", {"subsampling": n, "restart_marker_blocks": 1}) for n in range(3)]
    for kind, variants in {"PNG": pngs, "JPEG": jpegs}.items():
        for mode, options in variants:
            file = io.BytesIO()
            picture.convert(mode).save(file, kind, **options)
            yield file.getvalue()


def folder_seeds() -> Iterator[bytes]:
    for path in ROOT.glob("examples/plugins/*/*.plugin.yaml"):
        yield bundle({path.name: path.read_bytes()})
    for path in [CORPUS / "onnx/add_scale.onnx", CORPUS / "tflite/custom.tflite"]:
        with tempfile.TemporaryDirectory() as folder:
            source, output = Path(folder, "source"), Path(folder, "output")
            source.mkdir()
            shutil.copy(path, source)
            (source / "cut.onnx").write_bytes(b"\x08")
            command = [Path(sys.argv[1]).resolve(), "migrate", source.name, "-o", output]
            subprocess.run(command, cwd=folder, capture_output=True, check=False)
            made = [p for p in output.rglob("*") if p.is_file() and p.suffix != ".html"]
            yield bundle({p.relative_to(output): p.read_bytes() for p in made})


SEEDS = {
    "checkpoint": checkpoint_seeds(),
    "definitions": definition_seeds(),
    "folder": folder_seeds(),
    "graph": graph_seeds(),
    "onnx": onnx_seeds(),
    "operators": (s for s in graph_seeds() if not re.search(rb"op: (aten|caffe|tf)", s)),
    "picture": picture_seeds(),
    "pytorch": pytorch_seeds(),
    "review": review_seeds(),
    "rules": rule_seeds(),
    "values": value_seeds(),
    "weights": weight_seeds(),
    "yaml": yaml_seeds(),
} | {
    name: map(with_companions, models(name)) for name in "caffe tensorflow tensorrt tflite".split()
}

if __name__ == "__main__":
    for target, seeds in SEEDS.items():
        folder = Path(sys.argv[2], target)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            if len(seed) <= LARGEST_BYTES:
                (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
