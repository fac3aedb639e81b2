"""make recorded: writes this folder's files afresh from QEMU, and fails if that changed one."""
import os
import subprocess
from pathlib import Path

import pytest

from tests.outside.toolchain import Toolchain, named_program
from tests.test_builtins import builtins_program


@pytest.fixture(scope="module")
def qemu():
    return Toolchain(Path(os.environ["OUTSIDE_CACHE"])).qemu


def record(name, *command):
    path = Path(__file__).with_name(f"{name}.txt")
    before = path.read_text() if path.exists() else None
    path.write_text(subprocess.check_output(command, text=True))
    assert path.read_text() == before, f"{path.name} has changed: see git diff"


@pytest.mark.parametrize("name, hvx", [("builtins-scalar", None), ("builtins-hvx128", 128)])
def test_builtins(qemu, guest, name, hvx):
    record(name, qemu, builtins_program(guest, name, hvx), "400")


def test_builtins_with_short_vectors(guest):
    qemu = named_program("QEMU_HVX64") or pytest.skip("QEMU_HVX64 must name a QEMU built for 64-byte vectors")
    record("builtins-hvx64", qemu, builtins_program(guest, "builtins-hvx64", 64), "400")


def test_float_corners(qemu, guest):
    record("float-corners", qemu, guest("float_corners.c", "-mcpu=hexagonv67", "-fno-strict-aliasing"), "20000")
