"""What the tests of the review share: a model with risky rewrites, and ways to look at its YAML."""

from pathlib import Path

import numpy as np
from support import load_yaml, mdconvert, parse_model, save_model

YAML = Path("m.yaml")
WEIGHTS = Path("m.weights.safetensors")


def save_layers(divisors=(1.414, 1.414, 1.4149), seed=0, prefix="gelu", path="model.onnx"):
    """A dense layer and a GELU with a rounded constant for each divisor, and then a LeakyRelu."""
    rng = np.random.default_rng(seed)
    constants = {"one": np.float32(1), "half": np.float32(0.5)}
    lines, previous = [], "x"
    for n, divisor in enumerate(divisors):
        constants[f"w{n}"] = rng.normal(size=(8, 8)).astype(np.float32) / 3
        constants[f"b{n}"] = rng.normal(size=8).astype(np.float32)
        constants[f"root{n}"] = np.float32(divisor)
        lines.append(f"""
            p{n} = MatMul({previous}, w{n})  q{n} = Add(p{n}, b{n})
            d{n} = Div(q{n}, root{n})  e{n} = Erf(d{n})  s{n} = Add(e{n}, one)
            m{n} = Mul(q{n}, s{n})  gelu{n} = Mul(m{n}, half)""")
        previous = f"gelu{n}"
    text = f"""layers (float[N, 8] x) => (float[N, 8] y) {{ {"".join(lines)}
        leaky = LeakyRelu<alpha = 0.25>({previous})  y = Max(leaky, half) }}"""
    model = parse_model(text, opset=17, ir_version=8, **constants)
    for node in model.graph.node:
        node.name = node.output[0].replace("gelu", prefix)
    return save_model(model, path)


def convert(*flags, **layers):
    """Converts such a model, and returns the ids of the GELUs' rewrites, layer by layer."""
    mdconvert(save_layers(**layers), "-o", YAML, *flags)
    gelus = [entry for entry in load_yaml(YAML)["rewrites"] if entry["rule"] == "lift.gelu.erf"]
    return [entry["id"] for entry in sorted(gelus, key=lambda entry: entry["replaced"][-1])]


def review(*arguments, **options):
    return mdconvert("review", YAML, *arguments, **options)


def entries(path=YAML):
    return {entry["id"]: entry for entry in load_yaml(path)["rewrites"]}


def statuses(ids, path=YAML):
    listed = entries(path)
    return [listed[each]["status"] for each in ids]


def nodes(path=YAML):
    return {node["id"]: node for node in load_yaml(path)["graph"]["nodes"]}


def edit(old, new, path=YAML):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))
