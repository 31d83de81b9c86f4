"""The table of lowered operators in docs/formats.md."""

import runpy

from support import ROOT

SCRIPT = runpy.run_path(str(ROOT / "scripts/list_lowered.py"))


def test_the_table_is_current():
    assert SCRIPT["PAGE"].read_text() == SCRIPT["page"](), "run python scripts/list_lowered.py"


def test_only_the_roots_of_a_pattern_are_listed():
    pattern = "tf.Erfc(Mul(Neg(x) | tf.Neg(x), scale)) | tf.Erf(x, **a)"
    assert SCRIPT["root_operators"](pattern) == ["tf.Erfc", "tf.Erf"]
