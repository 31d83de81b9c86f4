"""The review as a dialogue, driven through a pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess

import pytest
from reviewing import YAML, convert, edit, entries, review, statuses
from support import BINARY


class Terminal:
    def __init__(self, **variables):
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        self.screen, theirs = pty.openpty()
        # A test run in the background ignores some signals, and its children would inherit that.
        self.process = subprocess.Popen(
            ["env", "--default-signal", BINARY, "review", YAML, "--reviewer", "ana"],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment,
        )
        os.close(theirs)
        self.first = self.read()

    def read(self):
        """All up to the next prompt, or to the program's end."""
        text = b""
        while not text.endswith((b"[q]uit? ", b"Comment: ")):
            assert select.select([self.screen], [], [], 60)[0], text
            try:
                text += os.read(self.screen, 65536)
            except OSError:
                assert self.process.wait(60) == 0
                break
        return text.decode()

    def type(self, line):
        os.write(self.screen, line.encode() + b"\n")
        return self.read()


@pytest.fixture
def start():
    terminals = []

    def open_terminal(**variables):
        terminals.append(Terminal(**variables))
        return terminals[-1]

    yield open_terminal
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.screen)


def test_the_largest_error_comes_first_and_a_group_is_one_question(start):
    ids = convert()
    terminal = start()
    for part in [
        "[1/2]",
        ids[2],
        "1.4149",
        "d2, e2, s2, m2, gelu2",
        "nn.Gelu(q2)",
        "largest error",
    ]:
        assert part in terminal.first
    assert "2 places" in terminal.type("r too coarse")
    assert "2 accepted, 1 rejected, 0 pending" in terminal.type("a")
    assert statuses(ids) == ["accepted", "accepted", "rejected"]
    assert (entries()[ids[2]]["comment"], entries()[ids[2]]["reviewer"]) == ("too coarse", "ana")
    review("--check")


def test_opening_a_group_skipping_going_back_and_commenting(start):
    ids = convert()
    terminal = start()
    terminal.type("reject")
    assert "You have rejected" in terminal.type("b")
    assert "Type a letter" in terminal.type("all of them")
    terminal.type("a")
    assert "[2/3]" in terminal.type("o")
    terminal.type("c")
    terminal.type("ask Bo")
    assert "[3/3]" in terminal.type("s")
    assert "1 accepted, 0 rejected, 2 pending" in terminal.type("q")
    assert statuses(ids) == ["pending", "pending", "accepted"]
    assert sorted(entries()[key].get("comment", "") for key in ids) == ["", "", "ask Bo"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL, signal.SIGHUP])
def test_an_interruption_keeps_the_decisions_made(start, how):
    ids = convert()
    terminal = start()
    terminal.type("r")
    terminal.process.send_signal(how)
    terminal.process.wait(60)
    assert statuses(ids) == ["pending", "pending", "rejected"]


def test_what_another_reviewer_decides_meanwhile_stays(start):
    ids = convert()
    terminal = start()
    review("--reject", ids[2], "--reviewer", "bo")
    assert "bo has rejected it" in terminal.type("a")
    terminal.type("a")
    assert statuses(ids) == ["accepted", "accepted", "rejected"]


def test_a_refused_rejection_leaves_the_question_open(start):
    convert(divisors=[1.414])
    edit("approximate: none", "approximate: tanh")
    answer = start().type("r")
    assert "node 'gelu0'" in answer and "[1/1]" in answer


def test_colour_is_for_terminals_that_want_it_and_names_stay_text(start):
    convert(prefix="\x1b[2J\n  evidence  none\x9b")
    assert "\x1b[1m" in start().first
    for text in [start(NO_COLOR="1").first, review().stdout]:
        assert "\x1b" not in text and "\x9b" not in text and "\\x1b[2J" in text
        assert text.count("\n  evidence") == 1
