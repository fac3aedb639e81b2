"""The source tree keeps the rules of tests/layers.py, and those rules find what breaks them."""
import subprocess

import pytest
from conftest import BUILD, GUEST_CC

from tests.layers import Use, offences, read_sources, references


def test_the_tree_keeps_the_rules():
    sources = read_sources()
    taken = list(references(sources, BUILD))
    assert any(use.user.startswith("sim/") and use.used.startswith("exec/") for use in taken)
    assert offences(sources, taken) == []


@pytest.mark.parametrize("file, header, kind", [
    ("base/failure.c", '"decode/row.h"', "upward"),
    ("base/failure.c", "<decode/row.h>", "upward"),
    ("base/failure.c", '"../decode/row.h"', "upward"),
    ("base/failure.c", '"gen/opcodes.h"', "upward"),
    ("cli/main.c", '"tests/unit/random.h"', "upward"),
    ("exec/reference/reference.c", '"exec/interp/threaded.h"', "upward"),
    ("sim/linux/files.c", '"sim/machine.h"', "upward"),
    ("sim/standalone/files.c", '"sim/machine.h"', "upward"),
    ("sim/linux/files.c", '"sim/standalone/standalone.h"', "strangers"),
    ("debugger/commands/prompt.c", '"debugger/gdb/connection.h"', "strangers"),
])
def test_one_wrong_include_is_found(file, header, kind):
    sources = read_sources()
    before = offences(sources, [])
    sources[file] = sources.get(file, "") + f"#include {header}\n"
    assert [line for line in offences(sources, []) if line not in before and line.startswith(f"{kind}: {file} ")]


def test_a_cycle_through_sources_and_headers_is_found():
    sources = {"base/a.c": '#include "base/a.h"\n#include "base/b.h"', "base/a.h": "",
               "base/b.h": '#include "c.h"', "base/c.h": "", "base/c.c": '#include "base/c.h"\n'}
    assert offences(sources, []) == []
    sources["base/c.c"] += '#include "base/a.h"'
    assert offences(sources, []) == [
        "cycle: base/a.c includes base/b.h; base/b.h includes base/c.h; base/c.c includes base/a.h"]


def test_a_cycle_through_a_file_with_no_header_is_found(tmp_path):
    sources = {"base/a.h": "void a(void), part(void);", "base/b.h": "void b(void);",
               "base/a.c": '#include "base/a.h"\nvoid a(void) { part(); }',
               "base/part.c": '#include "base/a.h"\n#include "base/b.h"\nvoid part(void) { a(), b(); }',
               "base/b.c": '#include "base/a.h"\n#include "base/b.h"\nvoid b(void) { a(); }'}
    (tmp_path / "base").mkdir()
    for file, text in sources.items():
        (tmp_path / file).write_text(text)
    subprocess.run([GUEST_CC, "-I..", "-c", "a.c", "b.c", "part.c"], cwd=tmp_path / "base", check=True)
    taken = list(references(sources, tmp_path))
    assert offences(sources, taken) == ["cycle: base/a.c takes part from base/part.c; "
                                        "base/part.c takes b from base/b.c; base/b.c takes a from base/a.c"]
    assert offences(sources, [use for use in taken if use.used != "base/b.c"]) == []


def test_a_name_that_is_taken_from_above_is_found():
    assert offences({}, [Use("base/a.c", "takes run from", "cli/b.c")]) == ["upward: base/a.c takes run from cli/b.c"]


@pytest.mark.parametrize("file", ["new/a.c", "exec/new/a.h", "sim/a.c", "a.c"])
def test_a_file_in_no_room_is_found(tmp_path, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).touch()
    assert offences(read_sources(tmp_path), []) == [f"no room: {file}"]
