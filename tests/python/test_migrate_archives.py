"""`mdconvert migrate` on archives and links, well-formed or not."""

import gzip
import io
import lzma
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from migrating import codes, manifest, migrate, put, redone, save_mixed_tree, scaling, states
from support import mdconvert


def tar(entries, mode="w"):
    """An entry is a name with its bytes, or with a type and a target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, *rest in entries:
            entry = tarfile.TarInfo(name)
            if len(rest) == 2:
                entry.type, entry.linkname = rest
                archive.addfile(entry)
            else:
                entry.size = len(rest[0])
                archive.addfile(entry, io.BytesIO(rest[0]))
    return buffer.getvalue()


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["gztar", "bztar", "xztar", "zip", "7z"])
def test_an_archive_gives_the_states_of_its_tree(kind):
    expected = save_mixed_tree()
    if kind == "7z":
        command = ["cmake", "-E", "tar", "cf", "../all", "--format=7zip", "."]
        subprocess.run(command, cwd="src", check=True, env={**os.environ, "LC_ALL": "C.UTF-8"})
    else:
        os.rename(shutil.make_archive("all", kind, "src"), "all")
    migrate(source="all", status=3)
    assert states() == expected
    assert ".mdconvert" not in manifest()["old/cut.onnx"]["reason"]
    assert redone(source="all", status=3) == 0


def test_archives_within_archives_are_mirrored():
    inner = zipped([("a.onnx", scaling()), ("b.onnx.gz", gzip.compress(scaling(3)))])
    put("src/outer.tgz", tar([("./x/inner.zip", inner), ("\udce9.onnx", scaling())], "w:gz"))
    put("src/net.xz", lzma.compress(scaling(4)))
    migrate()
    assert {source: line["output"] for source, line in manifest().items()} == {
        "net.xz/net": "net.xz/net.yaml",
        "outer.tgz/x/inner.zip/a.onnx": "outer.tgz/x/inner.zip/a.onnx.yaml",
        "outer.tgz/x/inner.zip/b.onnx.gz/b.onnx": "outer.tgz/x/inner.zip/b.onnx.gz/b.onnx.yaml",
        "outer.tgz/\\xe9.onnx": "outer.tgz/%E9.onnx.yaml",
    }


@pytest.mark.parametrize("name", ["é.onnx", "ab.onnx"], ids=["marked as UTF-8", "not marked"])
def test_a_zip_with_a_name_that_is_no_utf8_loses_no_model(name):
    content = zipped([(name, scaling()), ("c.onnx", scaling())])
    put("all.zip", content.replace(name.encode(), b"\xe9\xff.onnx"))
    migrate(source="all.zip")
    assert list(states().values()) == ["verified"] * 2


def test_a_later_entry_replaces_an_earlier_one_with_a_warning():
    put("all.tar", tar([("a.onnx", b"old"), ("a.onnx", scaling())]))
    assert "a.onnx (earlier copy)" in mdconvert("migrate", "all.tar", "-o", "out").stderr
    assert states() == {"a.onnx": "verified"}


def test_a_repacked_archive_redoes_only_the_model_that_changed():
    put("all.tar", tar([("a.onnx", scaling(2)), ("b.onnx", scaling(3))]))
    assert redone(source="all.tar") == 2
    put("all.tar", tar([("a.onnx", scaling(2)), ("b.onnx", scaling(4))]))
    assert redone(source="all.tar") == 1
    shutil.rmtree("out/.mdconvert/unpacked")
    assert redone(source="all.tar") == 0


def test_a_data_set_does_not_stay_unpacked():
    pictures = [(f"{n}.png", b"pixels") for n in range(3)]
    put("src/data.tar", tar([*pictures, ("more.zip", zipped(pictures))]))
    assert [migrate()["skipped"], migrate()["skipped"]] == [6, 6]
    assert not list(Path("out").rglob("*.png"))
    put("src/data.tar", tar([*pictures, ("more.zip", zipped([("a.onnx", scaling())]))]))
    assert migrate("--exclude", "more")["models"] == 0
    assert migrate()["verified"] == 1


def test_no_entry_is_written_or_followed_outside():
    outside = Path("outside").absolute()
    secret = put(outside / "secret.onnx", scaling(7))
    refused = [
        ("../../../../up.onnx", scaling()),
        ("../../../../up.onnx", scaling()),
        (f"{outside}/absolute.onnx", scaling()),
        ("soft.onnx", tarfile.SYMTYPE, str(secret)),
        ("climbing.onnx", tarfile.SYMTYPE, "../../../../outside/secret.onnx"),
        ("hard.onnx", tarfile.LNKTYPE, str(secret)),
        ("d/top/through.onnx", scaling()),
        ("chained.onnx", tarfile.SYMTYPE, "d/top/../x"),
        ("pipe.onnx", tarfile.FIFOTYPE, ""),
    ]
    taken = [
        ("good.onnx", scaling()),
        ("d/soft.onnx", tarfile.SYMTYPE, "../good.onnx"),
        ("d/hard.onnx", tarfile.LNKTYPE, "good.onnx"),
    ]
    others = [("d/top", tarfile.SYMTYPE, ".."), ("../notes.txt", b"hello")]
    put("all.tar", tar(taken + others + refused))
    done = mdconvert("migrate", "all.tar", "-o", "out", status=3)
    assert codes() == {
        **{name: "archive-entry" for name, *_ in refused},
        **{name: None for name, *_ in taken},
    }
    assert "../notes.txt: its path holds '..'" in done.stderr
    assert "../notes.txt" in Path("out/index.html").read_text()
    assert sorted(os.listdir()) == ["all.tar", "out", "outside"]
    assert os.listdir(outside) == ["secret.onnx"]
    assert not [name for _, _, names in os.walk("out") for name in names if "up.onnx" in name]


def test_links_in_a_folder_stay_within_it_and_loops_end():
    put("outside/secret.onnx", scaling())
    put("src/real/a.onnx", scaling())
    links = {
        "same.onnx": "real/a.onnx",
        "out.onnx": "../outside/secret.onnx",
        "self.onnx": "self.onnx",
        "dangling.onnx": "nothing",
        "away": "../outside",
        "real/up": "..",
    }
    for name, target in links.items():
        Path("src", name).symlink_to(target)
    os.mkfifo("src/pipe.onnx")
    done = mdconvert("migrate", "src", "-o", "out", status=3)
    assert codes() == {
        **dict.fromkeys(["real/a.onnx", "same.onnx"]),
        **dict.fromkeys(["out.onnx", "self.onnx", "dangling.onnx"], "link"),
        "pipe.onnx": "invalid",
    }
    assert "away: it is a link that leads outside" in done.stderr


def test_a_damaged_archive_fails_and_gives_what_it_can():
    whole = tar([("a.onnx", scaling()), ("b.onnx", bytes(100_000))])
    put("src/cut.tar", whole[:50_000])
    put("src/text.zip", "no archive")
    put("src/empty.tgz")
    migrate(status=3)
    assert codes() == {
        "cut.tar": "archive",
        "cut.tar/a.onnx": None,
        "cut.tar/b.onnx": "archive-entry",
        "text.zip": "archive",
        "empty.tgz": "archive",
    }


def test_a_flipped_bit_under_gzip_does_not_pass_for_a_model():
    packed = gzip.compress(tar([("a.onnx", scaling()), ("note", b"intact")]), compresslevel=0)
    put("src/all.tgz", packed.replace(b"intact", b"intacu"))
    migrate(status=3)
    assert codes() == {"all.tgz": "archive"}


def test_size_and_nesting_have_limits():
    huge = tarfile.TarInfo("huge.onnx")
    huge.size = 1 << 40
    put("src/huge.tar", huge.tobuf(tarfile.GNU_FORMAT) + bytes(10_240))
    nested = zipped([("a.onnx", scaling())])
    for depth in range(2, 10):
        nested = zipped([("n.zip", nested)])
        if depth >= 8:
            put(f"src/{depth}.zip", nested)
    migrate(status=3)
    assert codes() == {
        "huge.tar": "limit",
        "8.zip" + 7 * "/n.zip" + "/a.onnx": None,
        "9.zip" + 8 * "/n.zip": "limit",
    }
