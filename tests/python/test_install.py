"""What `cmake --install` and CPack give, used from outside the tree."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from reviewing import save_layers
from support import BINARY, ROOT, load_yaml, mdconvert

pytestmark = pytest.mark.release_only

BUILD = BINARY.parent


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def assert_example_works(program, **options):
    said = output_of(program, save_layers(), "out.yaml", **options)
    assert said.count("rejecting") == 3 and "y starts with" in said
    assert [entry["status"] for entry in load_yaml("out.yaml")["rewrites"]].count("rejected") == 3


def test_the_example_builds_with_find_package(prefix):
    shutil.copytree(ROOT / "examples/library", "example")
    output_of("cmake", "-S", "example", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "b")
    assert_example_works("b/convert_and_run")


@pytest.mark.parametrize("is_static", [False, True])
def test_the_example_builds_with_pkg_config(prefix, is_static):
    (libraries,) = {path.parent for path in prefix.rglob("libmetadef.a")}
    environment = {**os.environ, "PKG_CONFIG_PATH": f"{libraries}/pkgconfig"}
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * is_static, "metadef"]
    flags = output_of(*query, env=environment)
    if is_static:
        flags = flags.replace("-lmetadef", "-l:libmetadef.a")
    else:
        environment["LD_LIBRARY_PATH"] = str(libraries)
    source = ROOT / "examples/library/convert_and_run.c"
    output_of("cc", "-Wall", "-Wextra", "-Werror", source, "-o", "example", *flags.split())
    assert_example_works("./example", env=environment)


def defined_symbols(*arguments):
    lines = output_of("gcc-nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return [line.split()[-1] for line in lines if re.search(r" [TDRBC] ", line)]


def test_both_libraries_export_the_public_api_and_nothing_else():
    header = (ROOT / "include/metadef.h").read_text()
    declared = re.findall(r"^METADEF_(?:API|CALL) [^(]*?(\w+)\(", header, re.MULTILINE)
    assert len(declared) > 20
    assert sorted(defined_symbols("--dynamic", BUILD / "libmetadef.so")) == sorted(declared)
    assert sorted(defined_symbols(BUILD / "libmetadef.a")) == sorted(declared)


def test_no_symbol_is_defined_twice():
    symbols = Counter(defined_symbols(BUILD / "libmetadef_inner.a", BUILD / "libmetadef_base.a"))
    assert len(symbols) > 1000
    assert [name for name, count in symbols.items() if count > 1] == []


def test_the_library_has_no_constructors_and_does_not_print():
    sections = output_of("objdump", "--section-headers", BUILD / "libmetadef.a")
    assert ".text" in sections and ".init_array" not in sections
    needed = output_of("nm", "--undefined-only", BUILD / "libmetadef.a").split()
    assert not {"stdout", "stderr", "printf", "puts", "exit"} & set(needed)


def test_the_man_page_has_every_command_and_option(prefix):
    page = (
        (prefix / "share/man/man1/mdconvert.1").read_text().replace("\\&", "").replace("\\-", "-")
    )
    commands = re.findall(r"^  (\w+)  ", mdconvert("--help").stdout, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        assert f'.SS "mdconvert {command} ' in page
        options = re.findall(r"^  (?:-., )?(--[\w-]+)", mdconvert(command, "--help").stdout, re.M)
        assert all(f"\\fB{option}\\fR" in page for option in options)


@pytest.mark.parametrize(
    ("typed", "offered"), [("rev", "review revert"), ("review m.yaml --acc", "--accept")]
)
def test_bash_and_zsh_complete_commands_and_options(prefix, typed, offered):
    words = [str(prefix / "bin/mdconvert"), *typed.split()]
    bash = f"""source {prefix}/share/bash-completion/completions/mdconvert
        COMP_WORDS=({" ".join(words)}) COMP_CWORD={len(words) - 1}
        _mdconvert {words[0]} {words[-1]} {words[-2]}; echo "${{COMPREPLY[@]}}" """
    assert output_of("bash", "-c", bash).split() == offered.split()
    zsh = f"""_files() {{ }}; _describe() {{ print -l -- ${{${{(P)2}}%%:*}} }}
        words=({" ".join(words)}) CURRENT={len(words)} PREFIX={words[-1]}
        () {{ source {prefix}/share/zsh/vendor-completions/_mdconvert }}"""
    assert set(offered.split()) <= set(output_of("zsh", "-c", zsh).split())


def test_the_deb_depends_on_what_it_uses():
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    (package,) = Path().glob("*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    for library in ("yaml", "pcre2", "protobuf-c", "jansson", "archive", "png", "turbojpeg"):
        assert f"lib{library}" in depends
    assert "./usr/bin/mdconvert" in output_of("dpkg-deb", "--contents", package)
