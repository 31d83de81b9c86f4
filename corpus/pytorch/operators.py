"""The programs of the PyTorch corpus: one family of operators each, on a batch of any size."""

import math
from typing import Any

import torch
import torch.nn.functional as functional
from torch import Tensor, nn

aten = torch.ops.aten


class Unary(nn.Module):
    shapes = ((6,),)

    def forward(self, x: Tensor) -> list[Tensor]:
        unit = x.sigmoid()
        odd = (x.round() * 2).log()  # Holds NaN and infinity.
        whole = (x * 3).long()
        results = [x.abs(), -x, x.exp(), x.sin(), x.cos(), unit.tan(), x.atan(), x.sinh(), x.cosh()]
        results += [
            x.tanh(),
            x.asinh(),
            x.erf(),
            x.erfc(),
            x.floor(),
            x.ceil(),
            x.trunc(),
            x.sign(),
        ]
        results += [
            unit.asin(),
            unit.acos(),
            unit.atanh(),
            (unit + 1).acosh(),
            unit.sqrt(),
            unit.rsqrt(),
        ]
        results += [unit.reciprocal(), unit.log2(), unit.log10(), unit.log1p(), x.expm1(), x.exp2()]
        results += [(x * 1e-9).log1p() * 1e9, (x * 1e-9).expm1() * 1e9, x.square(), x.frac()]
        results += [odd.isnan(), odd.isinf(), odd.isfinite(), odd.nan_to_num(1.0, 2.0, -3.0)]
        return [
            *results,
            whole.sin(),
            whole.floor(),
            whole.abs(),
            ~whole,
            ~(x > 0),
            whole.logical_not(),
        ]


class Activations(nn.Module):
    shapes = ((3, 4),)

    def __init__(self) -> None:
        super().__init__()
        self.prelu = nn.PReLU(3)

    def forward(self, x: Tensor) -> list[Tensor]:
        x = x * 3
        names = ["relu", "relu6", "gelu", "silu", "mish", "elu", "selu", "celu", "hardswish"]
        names += ["hardsigmoid", "hardtanh", "leaky_relu", "softplus", "logsigmoid", "glu"]
        names += ["hardshrink", "softshrink"]
        results = [getattr(functional, name)(x) for name in names]
        results += [functional.gelu(x, approximate="tanh"), functional.softplus(x, 2.0, 3.0)]
        results += [functional.leaky_relu(x, 0.2), functional.elu(x, 0.5), self.prelu(x)]
        results += [functional.threshold(x, 0.5, -1.0), functional.hardtanh(x, -2.0, 3.0)]
        results += [x.softmax(1), x.log_softmax(-1), functional.dropout(x, 0.5, False)]
        return [*results, functional.dropout2d(x[..., None], 0.5, False)]


class Binary(nn.Module):
    shapes = ((6,), (6,))

    def forward(self, x: Tensor, y: Tensor) -> list[Tensor]:
        i, j, p, q = (x * 9).long(), (y.abs() * 3).int() + 1, x > 0, y > 0
        results = [x + y, x.add(y, alpha=2), x - 1.5, x.sub(y, alpha=3), 1 - x, x * y, x / y, i / j]
        results += [
            i * 0.5,
            i + j,
            x + i,
            p * x,
            p + q,
            p * q,
            i // j,
            i // -j,
            x // y,
            i % -j,
            x % y,
        ]
        results += [i.div(j, rounding_mode="trunc"), x.div(y, rounding_mode="floor"), x.fmod(y)]
        results += [i.fmod(j), x**2, 2**x, x.abs() ** y, i**2, x.maximum(y), x.minimum(y), x.max(y)]
        results += [
            x.clamp(-0.5, 0.5),
            x.clamp(max=0.2),
            x.clamp_min(0),
            x.clamp_max(y),
            i.clamp(0, 2.5),
        ]
        results += [x == y, i != 2, x < y, i <= 0.5, i > j, x >= 0, p == q, p > q]
        results += [p & q, p | q, p ^ q, i & j, i | 3, i ^ j, p.logical_and(i), p.logical_or(q)]
        results += [p.logical_xor(q), torch.where(p, x, y), torch.where(p, 1.0, i), p.where(q, ~p)]
        results += [x.masked_fill(q, -math.inf), x.lerp(y, 0.25), x.addcmul(x, y, value=2)]
        return [*results, x.double() * 0.1, x.half().float(), i.type_as(x), x.to(i), x.atan2(y)]


class Reductions(nn.Module):
    shapes = ((3, 4),)

    def forward(self, x: Tensor) -> list[Tensor]:
        p = x > 0
        results = [
            x.sum(),
            x.sum((1, 2)),
            p.sum(1),
            x.mean(),
            x.mean(-1, True),
            x.prod(1),
            x.amax((1, 2)),
        ]
        results += [
            x.amin(1),
            x.max(),
            x.min(),
            *x.max(1),
            *x.min(2, True),
            x.argmax(1),
            x.argmin(),
        ]
        results += [p.any(), p.any(1), p.all(1), x.logsumexp(1), x.var(1), x.std(1, correction=0)]
        results += [
            x.var(0),
            *torch.var_mean(x, (1, 2)),
            x.norm(dim=1),
            x.norm(1, 1),
            x.norm(math.inf, 1),
        ]
        results += [x.norm(3, 1), functional.normalize(x, dim=1), x.cumsum(1), p.cumsum(2)]
        return [
            *results,
            *x.topk(2),
            *x.topk(1, 1, False),
            *x.sort(),
            x.argsort(1, True),
            x.diff(),
            x.diff(prepend=x[..., :1]),
        ]


class Movement(nn.Module):
    shapes = ((4, 6),)

    def forward(self, x: Tensor) -> list[Tensor]:
        n, image = x.shape[0], x.view(-1, 4, 2, 3)
        results = [x.reshape(n * 4, 6), x.flatten(), x.flatten(0, 1), x.unflatten(2, (2, -1)), x.mT]
        results += [x.swapaxes(1, 2)]
        results += [
            x.permute(0, -1, 1),
            x.transpose(1, 2).contiguous(),
            x[0].t(),
            x[0].T,
            x.movedim(1, 2),
        ]
        results += [
            x[:, :1].squeeze(1),
            x.squeeze(1),
            x[:1, :, :1].squeeze(),
            x.unsqueeze(-1),
            x[:, -1],
        ]
        results += [
            x[:, 1:, ::2],
            x.narrow(2, -3, 2),
            x[:, :1].expand(-1, 4, -1),
            x[0].expand(n, 4, 6),
        ]
        results += [x[:, :1].expand_as(x), image.view_as(x), image.reshape_as(x), x.repeat(1, 2, 1)]
        results += [x[0].repeat(n, 1, 1), x[0].tile(2), x.repeat_interleave(2, 1), x.flip(1, 2)]
        results += [
            x.roll((1, -2), (1, 2)),
            x.roll(5),
            torch.cat([x, x.long()], 1),
            x.tril(),
            x.triu(1),
        ]
        results += [
            torch.cat([torch.empty(0), x], 1),
            *x.split(4, 2),
            *x.split([1, 3], 1),
            *x.chunk(3, 1),
        ]
        results += [*image.unbind(2), x.clone().detach(), aten.alias(x), x.unfold(2, 3, 2)]
        results += [functional.pixel_shuffle(image, 2), functional.pixel_unshuffle(x[:, None], 2)]
        results += [
            functional.channel_shuffle(image, 2),
            functional.pad(x, (1, 2, 0, -1), value=2.0),
        ]
        return results + [
            functional.pad(x, (1, 2), mode) for mode in ("reflect", "replicate", "circular")
        ]


class Indexing(nn.Module):
    shapes = ((4, 6),)

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(4, 3, padding_idx=0)

    def forward(self, x: Tensor) -> list[Tensor]:
        n, rows, columns = x.shape[0], torch.tensor([3, -4]), torch.tensor([[1], [5], [0]])
        order, batch = x.argsort(1), torch.arange(x.shape[0])
        results = [self.table(order), x[:, rows], x[:, rows, columns], x[batch, order[:, 0, 0]]]
        results += [
            x[batch, :, order[:, 0, 0]],
            x.index_select(2, columns[:, 0]),
            x.gather(1, order),
        ]
        results += [
            x.gather(1, order[:, :, :2]),
            x.scatter(1, order, x),
            x.scatter(1, order[:, :1], 2.0),
        ]
        results += [x.scatter_add(1, order // 2, x), x.index_put((batch, order[:, 0, 0]), x[:, 1])]
        results += [x.index_copy(1, rows[:1], x[:, :1]), functional.one_hot(order[:, 0], 4)]
        results += [
            x.slice_scatter(x[:, :2], 1, 1, 4, 2),
            x.select_scatter(x[:, 0], 1, -1),
            x[x > 0],
        ]
        results += [torch.arange(1, 3 * n, 2), torch.arange(0.5, 2, 0.25), torch.linspace(-1, 1, 6)]
        results += [
            torch.zeros(n, 2),
            torch.ones(n, 2),
            torch.full((n, 2), 1.5),
            torch.scalar_tensor(2),
        ]
        results += [
            torch.zeros_like(x),
            torch.ones_like(x),
            torch.full_like(x, 3),
            x.new_zeros(n, 2),
        ]
        results += [x.new_ones(n, 2), x.new_full((n, 2), n), torch.eye(3), (x > 1).nonzero()]
        results += [x.index_add(2, torch.tensor([1, 1]), x[..., :2], alpha=2)]
        results += [torch.rand(n, 2) < 1, torch.randn_like(x).isfinite()]
        return [*results, *torch.meshgrid(rows, columns[:, 0], indexing="ij")]


class Layers(nn.Module):
    shapes = ((4, 5, 6),)

    def __init__(self) -> None:
        super().__init__()
        on_image: list[nn.Module] = [
            nn.Conv2d(4, 2, 3, 2, 1),
            nn.Conv2d(4, 4, (2, 3), padding="same", dilation=(1, 2), groups=4, bias=False),
            nn.ConvTranspose2d(4, 2, 3, 2, 1, 1, groups=2),
            nn.BatchNorm2d(4),
            nn.BatchNorm2d(4, affine=False),
            nn.InstanceNorm2d(4, affine=True),
            nn.GroupNorm(2, 4),
            nn.LayerNorm((5, 6)),
            nn.LayerNorm(6, elementwise_affine=False),
            nn.RMSNorm(6),
            nn.utils.parametrizations.weight_norm(nn.Linear(6, 2)),
            nn.MaxPool2d(3, 2, 1),
            nn.MaxPool2d(2, padding=1, ceil_mode=True),
            nn.MaxPool2d((2, 3), 2, (1, 0), ceil_mode=True),
            nn.AvgPool2d((2, 3), 2, (1, 0), ceil_mode=True),
            nn.AvgPool2d(3, 2, 1),
            nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
            nn.AdaptiveAvgPool2d(1),
            nn.AdaptiveAvgPool2d((5, 2)),
            nn.AdaptiveAvgPool2d((3, 4)),
            nn.AdaptiveMaxPool2d((1, 3)),
            nn.Upsample(scale_factor=1.5),
            nn.Upsample((3, 7), mode="bilinear"),
            nn.Upsample((3, 7), mode="bilinear", align_corners=True),
            nn.Upsample((3, 7), mode="bicubic"),
            nn.Unfold((2, 3), padding=1, stride=3),
        ]
        on_line: list[nn.Module] = [
            nn.Conv1d(4, 2, 3),
            nn.ConvTranspose1d(4, 1, 2),
            nn.MaxPool1d(2),
        ]
        on_line += [
            nn.AvgPool1d(2),
            nn.AdaptiveAvgPool1d(3),
            nn.Upsample(9),
            nn.Upsample(9, mode="linear"),
        ]
        on_volume: list[nn.Module] = [nn.Conv3d(1, 1, 3), nn.MaxPool3d(2), nn.AvgPool3d(2)]
        on_volume += [nn.AdaptiveAvgPool3d(1), nn.Upsample((2, 2, 3), mode="trilinear")]
        self.on_image, self.on_line, self.on_volume = map(
            nn.ModuleList, (on_image, on_line, on_volume)
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        line, volume = x[:, :, 0], x[:, None]
        results = [layer(x) for layer in self.on_image] + [layer(line) for layer in self.on_line]
        results += [layer(volume) for layer in self.on_volume]
        return [*results, functional.grid_sample(x, x[:, :2, :, :2], align_corners=False)]


class Products(nn.Module):
    shapes = ((4, 3, 4), (2, 5, 4))

    def forward(self, x: Tensor, y: Tensor) -> list[Tensor]:
        a, b, attend = x[:, 0], y[:, 0].mT, functional.scaled_dot_product_attention
        mask = y[:, :1, None, :, 0] > 0
        mask = mask & (x[:, :1, :, :1] > -0.5)  # Some queries see no key at all.
        results = [a @ b, a.bmm(b), a[0].mm(b[0]), a[0].mv(a[0, 0]), a[0, 0].dot(a[0, 1])]
        results += [a[0, 0].outer(a[0, 1]), torch.addmm(b[0, 0], a[0], b[0], beta=0.5, alpha=2)]
        results += [torch.baddbmm(b[:, :1], a, b, alpha=0.5), torch.einsum("bij,bjk->bik", a, b)]
        results += [functional.linear(a[:, 0], a[0], a[0, :, 0]), attend(x, x, x, is_causal=True)]
        results += [attend(x, y, y, enable_gqa=True), attend(x[:, :2], y, y, mask, scale=0.3)]
        return [*results, attend(x[:, :2], y, y, mask.float()), attend(a, a, a)]


class Sizes(nn.Module):
    """Arithmetic on sizes that are not known until the model runs."""

    shapes = ((None, 4),)

    def forward(self, x: Tensor) -> list[Tensor]:
        n, length = x.shape[:2]
        half, rest = length // 2, length % 2
        results = [
            x[:, :half],
            x[:, half + rest :],
            x[:, length - 1],
            x.reshape(n * length, 4),
            x / length,
        ]
        results += [
            x[:, -half:],
            x + torch.sym_max(n, length),
            x + torch.sym_min(n, length),
            x + x.numel(),
        ]
        results += [
            x * (n / length),
            functional.pad(x, (0, 0, 0, length)),
            x.flatten(1),
            x.roll(1, 1),
        ]
        results += [
            x * torch.sym_float(length),
            x + (x > 0).sum().item(),
            x.broadcast_to(2, n, length, 4),
        ]
        results += [
            x.clip(0, 1).multiply(x).true_divide(2),
            torch.concat([x, x], 1),
            x.split(length, 1)[0],
        ]
        return [*results, x * (n**2), functional.interpolate(x.mT, size=2 * length)]


class Writes(nn.Module):
    """Writes in place, some of them through views, and blocks that hold a graph."""

    shapes = ((4, 6),)

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(7, 6)[1:].t())  # Stored with an offset and strides.

    def forward(self, x: Tensor) -> list[Tensor]:
        y = (x @ self.weight).relu_()
        first_row = y[:, 0]
        y[:, :2, 1] = 5.0
        y[:, 1:3] += x[:, :2]
        y.transpose(1, 2)[:, -1] = x[:, :, 0]
        y.view(-1, 24)[:, 3:5].zero_()
        y[x > 1] = -1.0
        with torch.no_grad():
            wave = x.cos()
        branch: Any = torch.cond(x.shape[0] > 2, lambda v: v.sin() + wave, lambda v: v * 2, (x,))
        chosen: Any = torch.cond(x.sum() > 0, torch.neg, torch.exp, (x,))
        return [y, first_row * 2, branch, chosen]


class Recurrent(nn.Module):
    shapes = ((3, 4),)

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(4, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(4, 2, num_layers=2, bias=False, batch_first=True)

    def forward(self, x: Tensor) -> list[Tensor]:
        return [self.lstm(x)[0], *self.gru(x)]


class Network(nn.Module):
    """A stem and an encoder layer, for the forms that decomposition gives them."""

    shapes = ((2, 4, 4),)
    expect = "nn.Attention 1\nnn.LayerNorm 2\nnn.GroupNorm 1\nnn.Gelu 1\n"

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            *(
                nn.Conv2d(2, 4, 3, padding=1),
                nn.BatchNorm2d(4),
                nn.MaxPool2d(2),
                nn.GroupNorm(2, 4),
            ),
            *(nn.ConvTranspose2d(4, 4, 2), nn.ReflectionPad2d(1), nn.ZeroPad2d((0, 1, 0, 1))),
            *(nn.InstanceNorm2d(4), nn.AdaptiveAvgPool2d(2)),
        )
        self.layer = nn.TransformerEncoderLayer(4, 2, 4, activation="gelu", batch_first=True)

    def forward(self, x: Tensor) -> list[Tensor]:
        image = self.stem(x)
        pooled = functional.adaptive_avg_pool2d(
            image.contiguous(memory_format=torch.channels_last), 1
        )
        return [self.layer(image.flatten(2).mT).log_softmax(-1), pooled]


PROGRAMS: list[type[nn.Module]] = [Unary, Activations, Binary, Reductions, Movement, Indexing]
PROGRAMS += [Layers, Products, Sizes, Writes, Recurrent, Network]
