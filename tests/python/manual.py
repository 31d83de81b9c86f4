"""The pages of the manual, and the examples in them. docs/testing.md gives the convention."""

import os
import re
import subprocess
import textwrap
from typing import NamedTuple

from support import BINARY, ROOT

GENERATED = ROOT / "docs/operators.md"
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").rglob("*.md")) - {GENERATED})]
BLOCK = re.compile(
    r"(?P<excuse>^<!-- not run: .+ -->\n\n?)?"
    r"(?:^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```$"
    r"|(?<=\n\n)(?P<indented>(?:^    .*\n|^\n(?=    ))+)"
    r"|^\|.*\| `(?P<cell>mdconvert [^`A-Z]+)` \|$)",
    re.MULTILINE,
)


class Block(NamedTuple):
    place: str
    language: str
    text: str
    is_excused: bool = False
    is_in_table: bool = False


def page_name(page):
    return str(page.relative_to(ROOT))


def blocks_of(page):
    """Its fenced and indented blocks, and the commands that fill the last cell of a table's row."""
    text = page.read_text()
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        content = match["fenced"] or textwrap.dedent(match["indented"] or match["cell"] or "")
        yield Block(
            f"{page_name(page)}:{line}",
            match["language"] or "",
            content,
            bool(match["excuse"]),
            bool(match["cell"]),
        )


def commands_of(block):
    """Each command of a block, with the lines that the page shows as its output."""
    lines = block.text.replace("\\\n", "").splitlines()
    if not block.text.startswith("$ "):
        return [(line, []) for line in lines if line.strip()]
    commands = []
    for line in lines:
        if line.startswith("$ "):
            commands.append((line[2:], []))
        elif line.strip():
            commands[-1][1].append(line)
    return commands


def is_run(block):
    calls_mdconvert = re.search(r"^(\$ )?(\w+=\S+ )*mdconvert ", block.text, re.MULTILINE)
    is_shell = block.language in ("", "sh") and bool(calls_mdconvert)
    return (is_shell or block.language in ("console", "python")) and not block.is_excused


def shell(command):
    """Runs a line of the manual with this mdconvert, and with none of the user's git settings."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {
        "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "Ada", f"GIT_{role}_EMAIL": "ada@example.com"}
    return subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # On one core, a migration finishes its models in order.
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
        timeout=300,
    )


def run_block(block):
    if block.language == "python":
        exec(compile(block.text, block.place, "exec"), {})
        return
    for command, shown in commands_of(block):
        done = shell(command)
        context = f"{block.place}: {command}\n{done.stdout}"
        may_say_no = re.match(r"mdconvert (diff|compare|migrate|review .*--check)", command)
        assert done.returncode in ((0, 3) if may_say_no else (0,)), context
        printed = iter(" ".join(line.split()) for line in done.stdout.splitlines())
        for line in shown:
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            is_printed = line.strip() == "..." or any(re.fullmatch(pattern, it) for it in printed)
            assert is_printed, f"{context}\nlacks: {line}"
