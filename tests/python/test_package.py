"""The Python package, on the library that was just built."""

import importlib
import io
import os
import re
import shutil
import threading
import time
import unittest
import warnings
import weakref
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnx.backend.test
import pytest
from reviewing import save_layers
from support import BINARY, CORPUS, load_yaml, mdconvert, parse_model, run_onnxruntime
from test_onnx_suite import REFUSALS, UNREPEATABLE

pytestmark = pytest.mark.release_only

X = np.linspace(-3, 3, 16, dtype=np.float32).reshape(2, 8)


@pytest.fixture
def md():
    return importlib.import_module("mdconvert")


def test_convert_writes_what_the_program_writes(md):
    report = md.convert(save_layers(), "a.yaml", shape={"x": [2, 8]}, disable=["leaky"])
    Path("cli").mkdir()
    mdconvert("model.onnx", "-o", "cli/a.yaml", "--shape", "x=2,8", "--disable", "leaky")
    assert Path("a.yaml").read_text() == Path("cli/a.yaml").read_text()
    assert (report.format, report.inputs[0].shape, len(report.pending)) == ("onnx", (2, 8), 3)


def test_decisions_change_the_model_and_are_saved(md):
    proto = onnx.load(save_layers())
    Path("model.onnx").unlink()
    model = md.load(proto)
    assert model.inputs[0].shape == (None, 8)
    first, second, third = model.pending
    assert "1.414" in first.reason and first.max_abs_error > 0
    before = model.session()
    model.accept(first, second.id, reviewer="Ada", comment="close enough")
    model.reject(third)
    assert not model.pending
    assert [node.op for node in model.nodes].count("nn.Gelu") == 2
    model.save("m.yaml")
    mdconvert("review", "m.yaml", "--check")
    saved = {entry["id"]: entry for entry in load_yaml("m.yaml")["rewrites"]}
    assert (saved[first.id]["reviewer"], saved[third.id]["status"]) == ("Ada", "rejected")

    exported = model.to_onnx(opset=20)
    assert [node.op_type for node in exported.graph.node].count("Gelu") == 2
    (expected,) = run_onnxruntime(exported.SerializeToString(), {"x": X})
    np.testing.assert_allclose(model.run({"x": X})["y"], expected, atol=1e-5)
    np.testing.assert_allclose(before.run({"x": X})["y"], expected, atol=1e-2)


def test_a_yaml_keeps_its_comments_and_nobodys_decisions_are_overwritten(md):
    mdconvert(save_layers(), "-o", "m.yaml")
    Path("m.yaml").write_text(Path("m.yaml").read_text().replace("graph:\n", "graph:  # ours\n"))
    mine, theirs = md.load("m.yaml"), md.load("m.yaml")
    mine.reject(mine.pending[0])
    mine.save("m.yaml")
    mine.accept(*mine.pending)
    mine.save("m.yaml")
    assert "# ours" in Path("m.yaml").read_text()
    with pytest.raises(md.InvalidError, match="decisions that this model has not seen"):
        theirs.save("m.yaml")
    with pytest.raises(md.InvalidError, match="overwrite the source"):
        md.load("model.onnx").save("model.onnx")


def test_errors_carry_the_c_messages(md):
    with pytest.raises(md.Error, match="nowhere.onnx"):
        md.load("nowhere.onnx")
    with pytest.raises(md.UsageError, match="did you mean 'opset'"):
        md.load(save_layers(), opsett=13)
    with md.load("model.onnx") as model:
        with pytest.raises(md.NotFoundError, match="unknown rewrite"):
            model.reject("nonsense")
        with pytest.raises(ValueError, match=re.escape("is float64[2, 8]; the model expects")):
            model.run({"x": X.astype(np.float64)})
        assert model.run({"x": np.asfortranarray(X)})["y"].shape == (2, 8)
        session = model.session()
    with pytest.raises(md.UsageError, match="closed"):
        session.run({"x": X})


def test_a_fallback_is_a_warning(md):
    model = md.load(parse_model("g (float[2, 2] x) => (float y) {y = Det(x)}"))
    with pytest.warns(md.ModelWarning, match="npu-sim declines"):
        assert model.run({"x": np.eye(2, dtype="f")}, device="npu-sim")["y"] == 1


def test_elements_under_a_byte_and_text_come_back_whole(md):
    model = md.load(
        parse_model("""g (int4[3] a, string[2] b) => (int4[3] x, string[2] y) {
            x = Identity(a)  y = Identity(b)
        }""")
    )
    small, text = np.array([-8, 7, -1], ml_dtypes.int4), np.array(["é\0x", ""], object)
    results = model.run({"a": small, "b": text})
    assert (results["x"].tolist(), results["y"].tolist()) == (small.tolist(), text.tolist())


def test_a_model_that_has_run_is_freed_with_its_last_reference(md):
    model = md.load(parse_model("g (float x) => (float y) {y = Neg(x)}"))
    assert model.run({"x": np.float32(2)}) == {"y": -2}
    reference = weakref.ref(model)
    del model
    assert reference() is None


def test_failed_runs_and_changing_feeds_do_not_add_to_a_sessions_memory(md):
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    weight = np.ones((1024, 1024), np.float32)
    proto = parse_model(
        """g (float[1, 1024] x, int64[1] i, float[1] d) => (float[1, 1] y) {
            t = Neg(w)  p = MatMul(x, t)  e = Neg(d)  q = Sub(p, e)  y = Gather<axis = 1>(q, i)
        }""",
        w=weight,
        d=np.float32([1]),
    )
    session = md.load(proto, no_rewrite=True).session()
    feeds = {"x": weight[:1], "i": np.int64([0])}
    sizes = []
    for _ in range(8):
        assert session.run(feeds)["y"] == -1023
        assert session.run(feeds | {"d": np.float32([24])})["y"] == -1000
        with pytest.raises(md.InvalidError):
            session.run(feeds | {"i": np.int64([5000])})
        sizes.append(resident_bytes())
    assert sizes[-1] - sizes[1] < 4 * weight.nbytes


def test_a_model_whose_file_was_written_over_refuses_to_run(md):
    text = "g (float[2, 8] x) => (float[2, 8] y) {y = Add(x, w)}"
    onnx.save(parse_model(text, w=X), "model.onnx")
    os.utime("model.onnx", (0, 0))
    model = md.load("model.onnx")
    assert np.array_equal(model.run({"x": X})["y"], 2 * X)
    onnx.save(parse_model(text, w=5 * X), "model.onnx")
    with pytest.raises(md.FileError, match="loaded again"):
        model.run({"x": X})


def test_each_run_draws_new_random_numbers(md):
    model = md.load(parse_model("g (float[2, 8] x) => (float[2, 8] y) {y = RandomNormalLike(x)}"))
    first, second = (model.run({"x": X})["y"] for _ in range(2))
    assert not np.array_equal(first, second)
    assert np.array_equal(model.session().run({"x": X})["y"], first)


def test_an_option_of_another_call_is_refused(md):
    proto = parse_model("g (float x) => (float y) {y = Neg(x)}")
    with pytest.raises(md.UsageError, match="'device' belongs to run"):
        md.load(proto, device="npu-sim")
    with pytest.raises(md.UsageError, match="'no_rewrite' belongs to load"):
        md.load(proto).run({"x": np.float32(2)}, no_rewrite=True)


def test_other_threads_go_on_during_a_run(md):
    model = md.load(
        parse_model("""g (float x, int64 n) => (float y) {
            y = Loop(n, , x) <body = b (int64 i, bool c, float a) => (bool d, float e) {
                d = Identity(c)  e = Cos(a)
            }>
        }""")
    )
    session = model.session()
    session.run({"x": np.float32(0), "n": np.int64(1)})
    worker = threading.Thread(target=session.run, args=[{"x": np.float32(0), "n": np.int64(10**6)}])
    worker.start()
    turns = 0
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


def test_migrate_runs_locally(md, monkeypatch):
    monkeypatch.setenv("PATH", f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}")
    Path("models").mkdir()
    shutil.copy(CORPUS / "onnx/feed_forward.onnx", "models")
    assert md.migrate("models", "out", to="onnx", jobs=1)["verified"] == 1
    with pytest.raises(md.MigrationError, match="nowhere"):
        md.migrate("nowhere", "out")


def test_onnxs_own_runner_drives_the_backend():
    backend = importlib.import_module("mdconvert.backend")
    assert backend.run_node(onnx.helper.make_node("Neg", ["a"], ["b"]), [X])[0][0, 0] == 3
    assert not backend.supports_device("abacus")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The inverse transform's records are off by 2e-7 where the exact value is 0.
        loose = {f"test_dft_inverse{ending}": {"atol": 1e-6} for ending in ("", "_opset19")}
        runner = onnx.backend.test.BackendTest(backend, test_kwargs=loose)
        cases = [case for case in runner.test_suite if case.id().endswith("_cpu")]
        cases = [case for case in cases if "RealModel" not in case.id()]  # Those are downloads.
        result = unittest.TextTestRunner(io.StringIO()).run(unittest.TestSuite(cases))
    assert result.testsRun > 1800
    failed = {case.id().split(".")[-1][:-4]: why for case, why in result.errors + result.failures}
    # The runner itself fails on a sequence that holds a scalar.
    refused = {name.split("/")[1] for name in REFUSALS} | {"test_loop16_seq_none"}
    unexpected = {n for n in failed if n not in refused and not UNREPEATABLE.match(f"node/{n}")}
    assert not {name: failed[name][-300:] for name in unexpected}
