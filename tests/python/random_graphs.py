"""Seeded graphs of rank 4 that mix layouts, views, epilogues and writes in place.

Each is a case in the form of tests/kernels. A step gives a term and the shape of its result.
"""

import math
import random

MOST_ELEMENTS = 20_000


class Graph:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.given, self.terms, self.shapes = {}, {}, {}
        pick = self.random.choice
        shape = [pick([1, 1, 2]), pick([1, 3, 8, 17, 32]), pick(range(1, 12)), pick([1, 5, 16, 60])]
        self.shapes[self.give("float32", shape)] = shape

    def give(self, kind, shape, bounds=""):
        name = f"given{len(self.given)}"
        self.given[name] = f"{kind}{shape}{bounds}"
        return name

    def weight(self, shape, depth):
        return self.give("constant float32", shape, f" in -{depth**-0.5:.3f}..{depth**-0.5:.3f}")

    def peer(self, shape):
        return self.random.choice([name for name, own in self.shapes.items() if own == shape])

    def part_of(self, shape):
        return [self.random.choice([size, 1]) for size in shape]


def resized(shape, axis, size):
    return [*shape[:axis], size, *shape[axis + 1 :]]


def convolve(graph, x, shape):
    size, groups = graph.random.choice([(1, 1), (3, 1), (3, shape[1])])
    count = groups if groups > 1 else graph.random.choice([1, 4, 20, 32])
    depth = shape[1] // groups
    weight = graph.weight([count, depth, size, size], depth * size * size)
    return f"Conv({x}, {weight}, pads={[size // 2] * 4}, group={groups})", resized(shape, 1, count)


def multiply(graph, x, shape):
    count = graph.random.choice([3, 16, 40])
    return f"MatMul({x}, {graph.weight([shape[3], count], shape[3])})", resized(shape, 3, count)


def combine(graph, x, shape):
    other = graph.give("either float32", graph.part_of(shape), " in -1..1")
    mask = graph.give("bool", graph.part_of(shape))
    peer = graph.peer(shape)
    terms = [f"Sub({x}, {peer})", f"Mul({x}, {other})", f"Where({mask}, {x}, {peer})"]
    return graph.random.choice([*terms, f"Relu({x})", f"nn.Gelu({x})"]), shape


def normalize(graph, x, shape):
    axis = graph.random.randrange(4)
    terms = [
        f"Softmax({x}, axis={axis})",
        f"nn.LayerNorm({x}, axes=[{axis}], epsilon=0.1)",
        f"nn.InstanceNorm({x}, epsilon=0.1)",
        f"Sub({x}, ReduceMean({x}, [{axis}]))",
        f"MaxPool({x}, kernel_shape=[3, 3], pads=[1, 1, 1, 1])",
    ]
    return graph.random.choice(terms), shape


def transpose(graph, x, shape):
    order = graph.random.choice([[0, 2, 3, 1], [0, 3, 1, 2], graph.random.sample(range(4), 4)])
    return f"Transpose({x}, perm={order})", [shape[axis] for axis in order]


def reshape(graph, x, shape):
    n, c, h, w = shape
    shape = graph.random.choice([[n, c, w, h], [n, c, 1, h * w], [n, h, c, w], [1, n * c, h, w]])
    return f"Reshape({x}, {shape})", shape


def move(graph, x, shape):
    axis = graph.random.randrange(4)
    size, step = shape[axis], graph.random.choice([1, 2, -1])
    start = graph.random.randrange(size)
    kept = len(range(start, size if step > 0 else -1, step))
    peer = graph.peer(shape)
    term, size = graph.random.choice(
        [
            (f"Slice({x}, [{start}], [{step * MOST_ELEMENTS}], [{axis}], [{step}])", kept),
            (f"Concat({x}, {peer}, axis={axis})", 2 * size),
            (f"Pad({x}, [1, 2], none, [{axis}], mode='edge')", size + 3),
            (f"Gather({x}, [{start}, 0], axis={axis})", 2),
            (f"ScatterND({x}, [[0]], Slice({peer}, [-1], [{MOST_ELEMENTS}], [0]))", size),
        ]
    )
    return term, resized(shape, axis, size)


STEPS = [convolve, multiply, combine, combine, combine, normalize, transpose, reshape, move, move]


def random_case(seed):
    graph = Graph(seed)
    count = graph.random.randint(3, 12)
    while len(graph.terms) < count:
        names = list(graph.shapes)
        x = graph.random.choice([names[-1], names[-1], graph.random.choice(names)])
        term, shape = graph.random.choice(STEPS)(graph, x, graph.shapes[x])
        if math.prod(shape) <= max(MOST_ELEMENTS, math.prod(graph.shapes[x])):
            name = f"made{len(graph.terms)}"
            graph.terms[name], graph.shapes[name] = term, shape
    *earlier, last = graph.terms
    results = [name for name in earlier if graph.random.random() < 0.15]
    case = {"test": f"graph {seed}", "devices": ["cpu"], "special": [], "tolerance": 3e-4}
    return {**case, "given": graph.given, "let": graph.terms, "graph": [*results, last]}
