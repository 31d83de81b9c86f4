"""Image pipelines typed by hand, beside the same steps in OpenCV."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support import CORPUS, mdconvert, refusal

EDGES = CORPUS / "pipelines/edges.yaml"
BORDERS = {
    "reflect": cv2.BORDER_REFLECT_101,
    "replicate": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
}


def photo(height, width, name="photo.png", **options):
    pixels = np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)
    if name.endswith(".jpg"):
        pixels = cv2.GaussianBlur(pixels, (9, 9), 3)
    Image.fromarray(pixels).save(name, **options)
    return pixels.astype(np.float32)


def run_nodes(nodes, picture="photo.png", mode="rgb", device="cpu"):
    Path("graph.yaml").write_text(f"""graph:
      nodes:
        - {{id: photo, op: io.Imread, attrs: {{color_mode: {mode}}}}}
        {nodes}
    """)
    mdconvert("run", "graph.yaml", "--input", picture, "-o", "out.npy", "--device", device)
    return np.load("out.npy")


def channels_last(array):
    return array[0].transpose(1, 2, 0)


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("size", [(37, 53), (2, 3), (1, 9)])
def test_the_edge_pipeline_matches_opencv(device, size):
    gray = cv2.cvtColor(photo(*size), cv2.COLOR_RGB2GRAY)
    edges = -cv2.Laplacian(cv2.GaussianBlur(gray, (5, 5), 1.5), cv2.CV_32F, ksize=1)
    expected = cv2.normalize(edges, None, 0, 1, cv2.NORM_MINMAX)
    for output in ("edges.npy", "edges.png"):
        mdconvert("run", EDGES, "--input", "photo=photo.png", "-o", output, "--device", device)
    np.testing.assert_allclose(np.load("edges.npy")[0, 0], expected, atol=2e-4)
    assert np.abs(np.asarray(Image.open("edges.png")) - expected * 255).max() < 0.6


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("op", "attributes", "opencv"),
    [
        ("GaussianBlur", "kernel_size: 7", lambda x, **k: cv2.GaussianBlur(x, (7, 7), 0, **k)),
        ("Laplacian", "kernel_size: 5", lambda x, **k: -cv2.Laplacian(x, -1, ksize=5, **k)),
        ("Sobel", "direction: y", lambda x, **k: cv2.Sobel(x, -1, 0, 1, **k)),
    ],
)
def test_each_filter_matches_opencv_at_each_border(op, attributes, opencv, border):
    expected = opencv(photo(11, 19), borderType=BORDERS[border])
    attrs = f"{{{attributes}, border_mode: {border}}}"
    got = run_nodes(f"- {{id: f, op: filter.{op}, inputs: ['photo:0'], attrs: {attrs}}}")
    np.testing.assert_allclose(channels_last(got), expected, atol=2e-3)


def test_colour_modes_are_opencvs():
    photo(5, 7)
    blue_first = cv2.imread("photo.png")
    assert np.array_equal(channels_last(run_nodes("", mode="bgr")), blue_first)
    gray = cv2.cvtColor(blue_first, cv2.COLOR_BGR2GRAY)
    assert np.array_equal(run_nodes("", mode="gray")[0, 0], gray)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_turned_upright(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    photo(24, 40, "photo.jpg", exif=exif, quality=95)
    got = channels_last(run_nodes("", "photo.jpg", "bgr"))
    assert np.array_equal(got, cv2.imread("photo.jpg"))


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        *[("photo.png", mode, {}) for mode in ("1", "L", "LA", "P", "RGBA", "I;16")],
        ("photo.png", "P", {"transparency": 3}),
        ("photo.jpg", "L", {}),
        ("photo.jpg", "CMYK", {}),
        ("photo.jpg", "RGB", {"progressive": True}),
        ("photo.jpg", "RGB", {"subsampling": 0}),
    ],
)
def test_each_kind_of_picture_has_opencvs_pixels(name, mode, options):
    random = np.random.default_rng(0)
    picture = Image.fromarray(random.integers(0, 256, (13, 21, 4), np.uint8)).convert(mode)
    if mode == "I;16":
        picture = Image.fromarray(random.integers(0, 2**16, (13, 21), np.uint16))
    picture.save(name, **options)
    assert np.array_equal(channels_last(run_nodes("", name, "bgr")), cv2.imread(name))


def png_of(width, height, rows, is_interlaced=False):
    """Gray, with a gamma that must be ignored."""
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, is_interlaced),
        b"gAMA" + struct.pack(">I", 100_000),
        b"IDAT" + zlib.compress(b"".join(bytes([0, *row]) for row in rows)),
        b"IEND",
    ]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def test_an_interlaced_png_is_put_together():
    Path("photo.png").write_bytes(png_of(2, 2, [[10], [20], [30, 40]], is_interlaced=True))
    assert run_nodes("", mode="gray")[0, 0].tolist() == [[10, 20], [30, 40]]


@pytest.mark.parametrize(("side", "words"), [(16_000, "too short"), (20_000, "the limit is")])
def test_a_picture_cannot_declare_more_than_it_holds(side, words):
    Path("photo.png").write_bytes(png_of(side, side, [[1]]))
    assert words in refusal("run", EDGES, "--input", "photo.png", "-o", "edges.png")


def test_a_jpeg_with_too_many_codes_is_refused():
    photo(16, 16, "photo.jpg")
    data = bytearray(Path("photo.jpg").read_bytes())
    counts = data.index(b"\xff\xc4") + 5
    data[counts : counts + 16] = b"\xff" * 16
    Path("photo.jpg").write_bytes(data)
    assert "Huffman" in refusal("run", EDGES, "--input", "photo.jpg", "-o", "edges.png")


def test_a_jpeg_that_lacks_its_middle_is_refused():
    photo(64, 64, "photo.jpg")
    data = Path("photo.jpg").read_bytes()
    Path("photo.jpg").write_bytes(data[:-200] + data[-2:])
    assert "premature end" in refusal("run", EDGES, "--input", "photo.jpg", "-o", "edges.png")


@pytest.mark.parametrize("name", ["photo.png", "photo.jpg"])
def test_a_cut_picture_is_refused(name):
    photo(64, 64, name)
    Path(name).write_bytes(Path(name).read_bytes()[:-200])
    assert name in refusal("run", EDGES, "--input", name, "-o", "edges.png")


def test_a_picture_fits_a_model_with_its_channels_last():
    pixels = photo(6, 5)
    Path("graph.yaml").write_text("""graph:
      inputs: [{name: x, dtype: uint8, shape: [1, H, W, 3]}]
      nodes: [{id: y, op: onnx.Identity, inputs: [x]}]
    """)
    mdconvert("run", "graph.yaml", "--input", "photo.png", "-o", "copy.png")
    assert np.array_equal(np.asarray(Image.open("copy.png")), pixels)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("kernel_size: 5", "kernelsize: 5", ["line 10", "did you mean 'kernel_size'"]),
        ("kernel_size: 5", "kernel_size: 4", ["line 10", "value % 2 == 1"]),
        ("border_mode: reflect", "border_mode: reflekt", ["line 13", "did you mean 'reflect'"]),
        ("node: edges", "node: edgs", ["line 26", "did you mean 'edges'"]),
        ("gpu", "gup", ["line 26", "did you mean 'gpu'"]),
        ("placements", "placemnts", ["line 25", "did you mean 'placements'"]),
        ("read_once", "readonce", ["line 20", "did you mean 'read_once'"]),
    ],
)
def test_a_typing_mistake_gets_its_line(old, new, words):
    photo(8, 8)
    Path("graph.yaml").write_text(EDGES.read_text().replace(old, new))
    (message,) = refusal("run", "graph.yaml", "--input", "photo.png").splitlines()
    assert all(word in message for word in words), message
