"""Exports one narrow layer of common architectures through both of PyTorch's ONNX exporters.

usage: make.py OUT_DIR [NAME_PATTERN]

Needs torch 2.10, torchvision, transformers 5, onnxscript and onnxruntime. Each folder gets the
model, values from ONNX Runtime without optimisation, and expect.txt: the semantic operators that
the architecture has, counted from its definition. Names ending in _pt2 are torch.export archives,
with values from PyTorch.
"""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
import torchvision
import transformers as hf
from onnx import numpy_helper
from torch import Tensor, nn

Inputs = dict[str, Tensor]
WIDTH, HEADS, INNER, VOCABULARY = 16, 2, 24, 32


@dataclass(frozen=True)
class Architecture:
    name: str
    build: Callable[[str], nn.Module]  # From the name of an attention implementation.
    inputs: Callable[[int, int], Inputs]  # From a batch size and a length.
    expect: dict[str, int]
    attentions: tuple[str, ...] = ("eager", "sdpa")


class Named(nn.Module):
    """Calls a Hugging Face model by keyword, and returns its first result."""

    def __init__(self, model: nn.Module, names: list[str], **fixed: Any) -> None:
        super().__init__()
        self.model, self.names, self.fixed = model, names, fixed

    def forward(self, *values: Tensor) -> Any:
        return self.model(**dict(zip(self.names, values, strict=True)), **self.fixed)[0]


class Cached(nn.Module):
    """A decoder step that takes the earlier keys and values, and returns them extended."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, mask: Tensor, key: Tensor, value: Tensor) -> Any:
        cache = hf.DynamicCache()
        cache.update(key, value, 0)
        hidden = self.model(input_ids=ids, attention_mask=mask, past_key_values=cache)[0]
        return hidden, cache.layers[0].keys, cache.layers[0].values


class UNetBlock(nn.Module):
    """A diffusion model's residual block, attention over pixels and upsampling."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 1)
        self.body = nn.Sequential(
            *(nn.GroupNorm(2, 8), nn.SiLU(), nn.Conv2d(8, 8, 3, padding=1)),
            *(nn.GroupNorm(2, 8), nn.SiLU(), nn.Conv2d(8, 8, 1)),
        )
        self.norm, self.qkv = nn.GroupNorm(4, 8), nn.Linear(8, 24)
        self.up = nn.Sequential(nn.Conv2d(8, 4, 1), nn.PixelShuffle(2))

    def forward(self, image: Tensor) -> Any:
        x = self.stem(image)
        x = x + self.body(x)
        tokens = self.qkv(self.norm(x).flatten(2).transpose(1, 2))
        heads = [part.unflatten(2, (2, 4)).transpose(1, 2) for part in tokens.chunk(3, dim=2)]
        mixed = nn.functional.scaled_dot_product_attention(heads[0], heads[1], heads[2])
        return self.up(x + mixed.transpose(2, 3).reshape(x.shape))


def tokens(batch: int, length: int) -> Inputs:
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[-1, -2:] = 0
    return {"input_ids": torch.randint(3, VOCABULARY, (batch, length)), "attention_mask": mask}


def token_pairs(batch: int, length: int) -> Inputs:
    return tokens(batch, length) | {"decoder_input_ids": torch.randint(3, VOCABULARY, (batch, 4))}


def cached_tokens(batch: int, length: int) -> Inputs:
    past = {name: torch.randn(batch, 2, 4, 4) for name in ("past_key", "past_value")}
    mask = tokens(batch, length + 4)["attention_mask"]
    return tokens(batch, length) | {"attention_mask": mask} | past


def fixed_size(name: str, *shape: int) -> Callable[[int, int], Inputs]:
    return lambda batch, _: {name: torch.randn(batch, *shape)}


def from_config(
    name: str,
    config: Any,
    inputs: Callable[[int, int], Inputs],
    expect: dict[str, int],
    attentions: tuple[str, ...] = ("eager", "sdpa"),
) -> Architecture:
    def build(attention: str) -> nn.Module:
        model = hf.AutoModel.from_config(config, attn_implementation=attention)
        if inputs is cached_tokens:
            return Cached(model)
        config.use_cache = False
        return Named(model.encoder if name == "whisper" else model, list(inputs(2, 5)))

    return Architecture(name, build, inputs, expect, attentions)


def text_architectures() -> Iterator[Architecture]:
    layer: dict[str, Any] = {"hidden_size": WIDTH, "num_attention_heads": HEADS}
    layer |= {"num_hidden_layers": 1, "vocab_size": VOCABULARY, "max_position_embeddings": 16}
    plain = layer | {"intermediate_size": INNER}
    grouped = plain | {"num_attention_heads": 4, "num_key_value_heads": 2}
    encoder = {"Attention": 1, "LayerNorm": 3, "Gelu": 1}
    rotary = {"Attention": 1, "RotaryEmbedding": 2}
    llama = rotary | {"RMSNorm": 3, "Silu": 1}
    yield from_config("distilbert", hf.DistilBertConfig(**layer, hidden_dim=INNER), tokens, encoder)
    yield from_config("roberta", hf.RobertaConfig(**plain), tokens, encoder)
    yield from_config(
        "clip_text", hf.CLIPTextConfig(**plain), tokens, {"Attention": 1, "LayerNorm": 3}
    )
    yield from_config(
        "gpt_neox", hf.GPTNeoXConfig(**plain, rotary_pct=0.5), tokens, encoder | rotary
    )
    parallel = rotary | {"LayerNorm": 2, "Gelu": 1}
    gptj = hf.GPTJConfig(**layer, n_inner=INNER, rotary_dim=4)
    yield from_config("gptj", gptj, tokens, parallel, ("eager",))
    yield from_config("phi", hf.PhiConfig(**plain), tokens, parallel)
    yield from_config("qwen2", hf.Qwen2Config(**grouped), tokens, llama)
    yield from_config("llama_cache", hf.LlamaConfig(**grouped), cached_tokens, llama)
    gemma = hf.GemmaConfig(**grouped, head_dim=4)
    yield from_config("gemma", gemma, tokens, rotary | {"RMSNorm": 3, "Gelu": 1})
    bloom = hf.BloomConfig(vocab_size=VOCABULARY, hidden_size=WIDTH, n_layer=1, n_head=HEADS)
    yield from_config("bloom", bloom, tokens, encoder | {"LayerNorm": 4}, ("eager",))
    yield from_config("deberta", hf.DebertaV2Config(**plain), tokens, encoder, ("eager",))
    relative = hf.DebertaV2Config(
        **plain, relative_attention=True, position_buckets=4, pos_att_type=["p2c", "c2p"]
    )
    yield from_config("deberta_relative", relative, tokens, encoder, ("eager",))
    t5 = hf.T5Config(
        vocab_size=VOCABULARY, d_model=WIDTH, d_kv=8, d_ff=INNER, num_layers=1, num_heads=HEADS
    )
    yield from_config("t5", t5, token_pairs, {"Attention": 3, "RMSNorm": 7}, ("eager",))
    both: dict[str, Any] = {"d_model": WIDTH, "vocab_size": VOCABULARY, "pad_token_id": 1}
    for side in ("encoder", "decoder"):
        both |= {f"{side}_layers": 1, f"{side}_attention_heads": HEADS, f"{side}_ffn_dim": INNER}
    bart = hf.BartConfig(**both, max_position_embeddings=16)
    yield from_config("bart", bart, token_pairs, {"Attention": 3, "LayerNorm": 7, "Gelu": 2})
    whisper = hf.WhisperConfig(**both, num_mel_bins=4, max_source_positions=6)
    yield from_config(
        "whisper", whisper, fixed_size("input_features", 4, 12), encoder | {"Gelu": 3}
    )


def mobile_blocks(_: str) -> nn.Module:
    v3 = torchvision.models.mobilenetv3
    settings = [(8, 3, 16, 8, True, "HS", 1, 1, 1.0), (8, 5, 16, 8, False, "RE", 2, 1, 1.0)]
    blocks = [
        v3.InvertedResidual(v3.InvertedResidualConfig(*row), nn.BatchNorm2d) for row in settings
    ]
    return nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.BatchNorm2d(8), nn.Hardswish(), *blocks)


def encoder_layer(_: str) -> nn.Module:
    return nn.Sequential(
        nn.TransformerEncoderLayer(WIDTH, HEADS, INNER, activation="gelu", batch_first=True)
    )


def other_architectures() -> Iterator[Architecture]:
    pixels, one = fixed_size("pixel_values", 3, 8, 8), ("",)
    clip = hf.CLIPVisionConfig(
        hidden_size=WIDTH,
        intermediate_size=INNER,
        num_hidden_layers=1,
        num_attention_heads=HEADS,
        image_size=8,
        patch_size=4,
    )
    yield from_config("clip_vision", clip, pixels, {"Attention": 1, "LayerNorm": 3})
    swin = hf.SwinConfig(
        image_size=8, patch_size=2, embed_dim=8, depths=[2], num_heads=[2], window_size=2
    )
    yield from_config("swin", swin, pixels, {"Attention": 2, "LayerNorm": 6, "Gelu": 2}, ("eager",))
    convnext = hf.ConvNextConfig(patch_size=2, num_stages=2, hidden_sizes=[4, 8], depths=[1, 1])
    yield from_config("convnext", convnext, pixels, {"LayerNorm": 4, "Gelu": 2}, ("eager",))
    yield Architecture(
        "mobilenet_v3", mobile_blocks, pixels, {"HardSwish": 3, "HardSigmoid": 1}, one
    )
    encoder = {"Attention": 1, "LayerNorm": 2, "Gelu": 1}
    yield Architecture("encoder_layer", encoder_layer, fixed_size("src", 5, WIDTH), encoder, one)
    unet = {"GroupNorm": 3, "Silu": 2, "Attention": 1, "DepthToSpace": 1}
    yield Architecture("unet", lambda _: UNetBlock(), fixed_size("image", 3, 4, 4), unet, one)


def dynamic_axes(inputs: Inputs) -> dict[str, dict[int, str]]:
    axes = {name: {0: "batch"} for name in inputs}
    if "input_ids" in inputs:
        axes["input_ids"][1] = "length"
        axes["attention_mask"][1] = "total_length" if "past_key" in inputs else "length"
    return axes


def export(model: nn.Module, inputs: Inputs, exporter: str, folder: Path) -> None:
    values, axes = tuple(inputs.values()), dynamic_axes(inputs)
    automatic = tuple(dict.fromkeys(axes[name], torch.export.Dim.AUTO) for name in inputs)
    shapes = (automatic,) if isinstance(model, Named) else automatic
    path = folder / "model.onnx"
    if exporter == "pt2":
        torch.export.save(
            torch.export.export(model, values, dynamic_shapes=shapes), folder / "model.pt2"
        )
        return
    options: dict[str, Any] = {"dynamo": True, "dynamic_shapes": shapes, "external_data": False}
    if exporter != "dynamo":
        options = {"dynamo": False, "dynamic_axes": axes, "opset_version": int(exporter[2:])}
    torch.onnx.export(model, values, path, input_names=list(inputs), verbose=False, **options)
    # Stack traces are most of a small file, and name this machine's folders.
    exported = onnx.load(path)
    for node in exported.graph.node:
        node.ClearField("metadata_props")
    onnx.save(exported, path)


def record(model: nn.Module, inputs: Inputs, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    feeds = {name: value.numpy() for name, value in inputs.items()}
    if (path := folder.parent / "model.onnx").exists():
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(path, options)
        names = [output.name for output in session.get_outputs()]
        outputs = dict(zip(names, session.run(None, feeds), strict=True))
    else:
        signature = torch.export.load(path.with_suffix(".pt2")).graph_signature
        feeds = dict(zip(signature.user_inputs, feeds.values(), strict=True))
        results = model(*inputs.values())
        arrays = [
            item.detach().numpy() for item in (results if isinstance(results, tuple) else [results])
        ]
        outputs = dict(zip(signature.user_outputs, arrays, strict=True))
    for stem, values in (("input", feeds), ("output", outputs)):
        for index, (name, value) in enumerate(values.items()):
            onnx.save_tensor(numpy_helper.from_array(value, name), folder / f"{stem}_{index}.pb")


def write(architecture: Architecture, attention: str, exporter: str, folder: Path) -> None:
    torch.manual_seed(0)
    model = architecture.build(attention).eval()
    # Default gains and biases would be merged by the exporter, and small weights hide mistakes.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.2)
    folder.mkdir(parents=True, exist_ok=True)
    export(model, architecture.inputs(2, 5), exporter, folder)
    for index, sizes in enumerate([(2, 5), (3, 7)]):
        record(model, architecture.inputs(*sizes), folder / f"test_data_set_{index}")
    lines = [f"nn.{name} {count}\n" for name, count in architecture.expect.items()]
    (folder / "expect.txt").write_text("".join(lines))


def main(out: Path, pattern: str) -> None:
    warnings.simplefilter("ignore")
    for architecture in (*text_architectures(), *other_architectures()):
        for attention in architecture.attentions:
            for exporter in ("ts14" if attention != "sdpa" else "ts17", "dynamo", "pt2"):
                name = "_".join(filter(None, (architecture.name, attention, exporter)))
                if not re.search(pattern, name):
                    continue
                try:
                    write(architecture, attention, exporter, out / name)
                except Exception as error:  # Not every exporter takes every architecture.
                    print(f"{name}: not exported: {str(error)[:300]}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "")
