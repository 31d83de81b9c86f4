"""Fixtures for the end-to-end tests. The helpers behind them are in support.py."""

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Every test runs in its own empty folder, so it may use short relative paths."""
    monkeypatch.chdir(tmp_path)
