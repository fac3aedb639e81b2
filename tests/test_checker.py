"""--check. Each expected line, lane and size follows from the guest's source."""
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import BUILD, ENGINES, GUESTS, ROOT, cached_file, inline_source

FOUND = 134
ALL_CHECKS = "--check=default,leaks,saturation,vtcm"
BUGS = GUESTS / "check/bugs.c"
MARKS = [(mark[1], mark[2], number) for number, line in enumerate(BUGS.read_text().splitlines(), 1)
         if (mark := re.search(r"\S +// (\w+)(: .*| made| freed)$", line))]
TITLES = {name: text[2:] for name, text, _ in MARKS if text.startswith(":")}
LINES = {(name, "" if text.startswith(":") else text.strip()): number for name, text, number in MARKS}


def build(source, *flags, compiler="hexsim-cc"):
    inputs = [source, ROOT / "toolchain/include/hexsim_check.h", *sorted(ROOT.glob("toolchain/runtime/**/*.[cS]"))]
    command = [BUILD / compiler, "-g", "-mcpu=hexagonv66", *flags, source]
    return cached_file(f"{source.stem}.elf", repr(command).encode() + b"".join(file.read_bytes() for file in inputs),
                       lambda output: subprocess.run([*command, "-o", output], check=True))


@pytest.fixture(scope="module")
def bugs():
    return build(BUGS, "-O2", "-mhvx-length=128b")


def mistakes(hexsim, program, name, *options):
    """What is wrong with the report on that bug."""
    done = hexsim(ALL_CHECKS if name in ("leak", "saturate", "scatter") else "--check", *options, program, name,
                  input="short")
    parts = {"": done.stderr.partition(", allocated")[2] if name == "leak" else done.stderr,
             "made": done.stderr.partition("was allocated")[2], "freed": done.stderr.partition("was freed")[2]}
    is_right = done.returncode == FOUND and f": {TITLES[name]} in thread " in done.stderr and all(
        re.findall(r"(?<!from_pool at )bugs\.c:(\d+)", text)[:1] == [str(LINES[name, part])]
        for part, text in parts.items() if (name, part) in LINES)
    return [] if is_right else [f"{name}: status {done.returncode}\n{done.stderr}"]


@pytest.mark.parametrize("level, length, system", [
    ("-O0", 64, []), ("-O0", 128, []), ("-O2", 64, []), ("-O2", 128, []), ("-O2", 128, ["--standalone"])], ids=str)
def test_planted_bugs_are_found_at_their_lines(hexsim, level, length, system):
    program = build(BUGS, level, f"-mhvx-length={length}b", *system)
    assert len(TITLES) == 37
    if wrong := [mistake for name in TITLES for mistake in mistakes(hexsim, program, name)]:
        pytest.fail("\n".join(wrong), pytrace=False)


@pytest.mark.parametrize("flags", [["-O0", "-mhvx-length=64b"], ["-O2", "-mhvx-length=128b"],
                                   ["-O2", "-mhvx-length=128b", "--standalone", "-DSTANDALONE"]], ids=" ".join)
def test_sound_code_gives_no_report(hexsim, flags):
    done = hexsim("--check=default,leaks", build(GUESTS / "check/sound.c", *flags))
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
