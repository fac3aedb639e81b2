"""Fixtures of the end-to-end tests. docs/testing.md shows how to use them."""
import hashlib
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("BUILD", "build")
GUESTS = ROOT / "tests/guests"
RUNTIME = ROOT / "examples/standalone"
GUEST_CACHE = ROOT / "build/guests"
GUEST_CC = os.environ.get("GUEST_CC", "clang-22")
GUEST_FLAGS = ["--target=hexagon-unknown-linux-musl", "-mcpu=hexagonv60", "-O2", "-g", "-G0", "-fno-pic",
               "-ffreestanding", "-nostdlib", "-static", "-fuse-ld=lld", "-Qunused-arguments", f"-I{ROOT}"]

HAS_JIT = not (BUILD / "gen/llvm-none").exists() and " avx2 " in Path("/proc/cpuinfo").read_text()
ENGINES = ["reference", "interp", "auto", *["jit"] * HAS_JIT]
# Each level with the processor features that it needs, as the compiler's macros name them.
HOST_LEVELS = {
    "baseline": [],
    "avx2": ["AVX2", "BMI2", "FMA"],
    "avx512bw": ["AVX512VL", "AVX512BW", "AVX512CD", "AVX512DQ"],
    "avx512": ["AVX512VL", "AVX512VBMI", "AVX512VBMI2", "AVX512VNNI", "AVX512BITALG", "AVX512VPOPCNTDQ"],
}

ASSEMBLY_START = ".text\n.globl _start\n.type _start, @function\n_start:\n"
ASSEMBLY_EXIT = "\n.text\nr6 = #94\ntrap0(#1)\n"
# It is not loaded, so it moves no address.
LENGTH_NOTE = '.section .note.tests, "", @note\n.p2align 2\n.word 7, 4, 1\n.asciz "hexsim"\n.p2align 2\n.word {}\n'


@pytest.fixture(params=ENGINES)
def engine(request):
    """Repeats a test for each value of --engine."""
    return request.param


@cache
def native_macros():
    return subprocess.check_output([GUEST_CC, "-march=native", "-dM", "-E", "-"], input="", text=True).split()


@pytest.fixture(params=HOST_LEVELS)
def host_level(request):
    """Repeats a test for each value of --host-level that this machine can run."""
    if any(f"__{feature}__" not in native_macros() for feature in HOST_LEVELS[request.param]):
        pytest.skip(f"this processor lacks {request.param}")
    return request.param


@pytest.fixture(params=[64, 128])
def hvx_length(request):
    """Repeats a test for each vector length."""
    return request.param


@pytest.fixture(scope="session")
def build_folder():
    return BUILD


@pytest.fixture
def hexsim(tmp_path):
    """hexsim(*arguments, **options of subprocess.run) runs the simulator in the test's folder, capturing text.
    Death by a signal gives the status that a shell would, unless as_shell is false."""
    def run(*arguments, as_shell=True, **options):
        defaults = {"cwd": tmp_path, "timeout": 300, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        done = subprocess.run([BUILD / "hexsim", *map(str, arguments)], **defaults | options)
        # A test that expects a failure must not take a sanitizer's for it.
        assert "Sanitizer" not in str(done.stderr) and "runtime error:" not in str(done.stderr), done.stderr
        if done.returncode < 0 and as_shell:
            done.returncode = 128 - done.returncode
        return done
    return run


@pytest.fixture(scope="session")
def library_call():
    """library_call(file, function, *numbers) is what tests/library/call.c prints."""
    return lambda *words: subprocess.check_output([BUILD / "tests/library/call", *map(str, words)], text=True)


@pytest.fixture(scope="session")
def llvm_tool():
    """llvm_tool("llvm-objdump") is the path of that tool in the guest compiler's release."""
    return cache(lambda name: subprocess.check_output([GUEST_CC, f"-print-prog-name={name}"], text=True).strip())


@cache
def shared_inputs():
    """Whatever may change a guest besides its own sources and flags: the compiler, headers and runtimes."""
    files = [file for folder in (GUESTS, ROOT / "examples", ROOT / "bench") for file in sorted(folder.rglob("*"))
             if file.suffix in (".h", ".inc", ".ld") or file.parent == RUNTIME]
    return subprocess.check_output([GUEST_CC, "--version"]) + b"".join(file.read_bytes() for file in files)


def cached_file(name, key, write):
    """The file appears whole or not at all, since tests run in parallel."""
    path = GUEST_CACHE / hashlib.sha256(key).hexdigest()[:16] / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            write(Path(scratch, name))
            Path(scratch, name).rename(path)
    return path


@pytest.fixture(scope="session")
def guest():
    """guest(source, *flags, hvx=None, note=True) builds a file of tests/guests, or any absolute path, into a program.

    The flags go to clang after the default ones; a Path among them is a further input. hvx is a vector length, which
    a note in the file records unless note is false."""
    def build(source, *flags, hvx=None, note=True):
        source = GUESTS / source
        vector_flags = ["-mhvx", f"-mhvx-length={hvx}b"] if hvx else []
        notes = [inline_source("note.s", LENGTH_NOTE.format(hvx))] if hvx and note else []
        command = [GUEST_CC, *GUEST_FLAGS, *vector_flags, source, *flags, *notes]
        inputs = [word.read_bytes() for word in command if isinstance(word, Path)]
        return cached_file(f"{source.stem}.elf", b"".join([shared_inputs(), repr(command).encode(), *inputs]),
                           lambda output: subprocess.run([*command, "-o", output], check=True))
    return build


def inline_source(name, text):
    return cached_file(name, text.encode(), lambda output: output.write_text(text))


@pytest.fixture(scope="session")
def c_guest(guest):
    """c_guest(text, ...) builds C that defines main, after tests/guests/guest.h. Lines count from the text's first."""
    def build(text, *flags, **options):
        return guest(inline_source("guest.c", text), "-include", GUESTS / "guest.h", *flags, **options)
    return build


@pytest.fixture(scope="session")
def asm_guest(guest):
    """asm_guest(text, ...) builds assembly that runs from its first line and, past its last, exits with status r0."""
    def build(text, *flags, **options):
        return guest(inline_source("guest.s", ASSEMBLY_START + text + ASSEMBLY_EXIT), *flags, **options)
    return build


@pytest.fixture(scope="session")
def standalone_guest(guest):
    """standalone_guest(source, ...) builds a bare-metal program with the runtime in examples/."""
    return lambda source, *flags, **options: guest(source, f"--config={RUNTIME}/clang.cfg", *flags, **options)


@pytest.fixture(scope="session")
def standalone_c_guest(standalone_guest):
    """standalone_c_guest(text, ...) does so for C that defines main, after that runtime's header."""
    def build(text, *flags, **options):
        source = inline_source("guest.c", '#include "examples/standalone/runtime.h"\n#line 1\n' + text)
        return standalone_guest(source, *flags, **options)
    return build


@pytest.fixture(scope="session")
def bare_guest(guest):
    """bare_guest(text, ...) builds assembly that runs from its first line, with nothing after it, not even a note."""
    def build(text, *flags, note=False, **options):
        return guest(inline_source("guest.s", ASSEMBLY_START + text), *flags, note=note, **options)
    return build
