"""Programs as toolchains write them, at the loader's limits, and damaged in the ways that cost the most."""
import re
import resource
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = """\
struct Pair { short left, right; } pair = {3, 4};
__attribute__((noinline)) int peek(volatile int *place) {
    return *place;
}
int main(int argc, char **argv) {
    return peek((int *)(argc + 1)) + pair.left;
}
"""
FORMS = {
    "DWARF 4": ["-gdwarf-4"],
    "DWARF 5": ["-gdwarf-5"],
    "compressed DWARF 4": ["-gdwarf-4", "-gz=zlib"],
    "compressed DWARF 5": ["-gdwarf-5", "-gz=zlib"],
    "PIE": ["-fPIE", "-fvisibility=hidden", "-Wl,-pie,--no-dynamic-linker", "-funwind-tables"],
    "a section for each function": ["-ffunction-sections", "-Wl,--gc-sections"],
}
COMPRESSED = 0x800


@pytest.fixture(scope="module")
def little_memory(build_folder):
    """Options for `hexsim`. A sanitizer cannot run under such a limit."""
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))}
    return {} if b"__asan_init" in (build_folder / "hexsim").read_bytes() else limit


class Elf:
    """Replaces sections by appending to the file."""

    def __init__(self, path):
        self.data = bytearray(path.read_bytes())
        start, count, names = struct.unpack_from("<I12xHH", self.data, 32)
        self.headers = [start + 40 * index for index in range(count)]
        self.names = struct.unpack_from("<I", self.data, self.headers[names] + 16)[0]

    def header(self, name):
        return next(at for at in self.headers if self.data.startswith(
            name.encode() + b"\0", self.names + struct.unpack_from("<I", self.data, at)[0]))

    def section(self, name):
        start, size = struct.unpack_from("<II", self.data, self.header(name) + 16)
        return bytes(self.data[start:start + size])

    def replace(self, name, content, flags=0):
        self.data += bytes(-len(self.data) % 4)
        struct.pack_into("<IIII", self.data, self.header(name) + 8, flags, 0, len(self.data), len(content))
        self.data += content
        return self

    def compress(self, name, content, kind=1):
        return self.replace(name, struct.pack("<III", kind, len(content), 1) + zlib.compress(content), COMPRESSED)


@pytest.fixture
def plain(c_guest):
    return c_guest(PROGRAM, "-O0")


def check_lines_everywhere(hexsim, program, source_name, folder):
    done = hexsim("--coverage=counts é.info", program)
    assert done.returncode == 135 and done.stderr.startswith(f"{program}: misaligned load")
    assert f"at {source_name}:3, called from main at {source_name}:6\n" in done.stderr
    record = re.search(f"SF:[^\n]*/{source_name}\n(.*?)end_of_record", (folder / "counts é.info").read_text(), re.S)
    assert {"FNDA:1,peek", "DA:3,1", "DA:6,1"} <= set(record[1].split())
    done = hexsim("--debug", program, input=f"break {source_name}:3\ncontinue\nprint place\nprint pair\nbacktrace")
    assert done.returncode == 0 and done.stderr == ""
    assert "return *place;" in done.stdout and "\n0x00000002\n{ left = 3, right = 4 }\n" in done.stdout
    assert re.search(f"#1 .*<main.* at {source_name}:6", done.stdout)


@pytest.mark.parametrize("form", FORMS)
def test_lines_and_variables(hexsim, c_guest, tmp_path, form):
    check_lines_everywhere(hexsim, c_guest(PROGRAM, "-O0", *FORMS[form]), "guest.c", tmp_path)


def test_the_compression_of_older_toolchains(hexsim, c_guest, llvm_tool, tmp_path):
    parts = ["info", "abbrev", "line", "str", "ranges", "frame"]
    subprocess.run([llvm_tool("llvm-objcopy"), *[f"--rename-section=.debug_{part}=.zdebug_{part}" for part in parts],
                    c_guest(PROGRAM, "-O0", "-gdwarf-4", "-ffunction-sections"), tmp_path / "program"], check=True)
    elf = Elf(tmp_path / "program")
    for name in (f".zdebug_{part}" for part in parts):
        elf.replace(name, b"ZLIB" + struct.pack(">Q", len(elf.section(name))) + zlib.compress(elf.section(name)))
    (tmp_path / "program").write_bytes(elf.data)
    check_lines_everywhere(hexsim, "program", "guest.c", tmp_path)


def test_paths_with_spaces_and_accents(hexsim, guest, tmp_path):
    folder = tmp_path / "mes données"
    folder.mkdir()
    (folder / "filtre à été.c").write_text(PROGRAM)
    shutil.copy(guest(folder / "filtre à été.c", "-O0", "-include", ROOT / "tests/guests/guest.h"), folder / "prêt 1")
    check_lines_everywhere(hexsim, "mes données/prêt 1", "filtre à été.c", tmp_path)
    (folder / "à faire").write_text('dump "mes données/deux moitiés" pair')
    assert hexsim("--script=mes données/à faire", folder / "prêt 1").returncode == 0
    assert (folder / "deux moitiés").read_bytes() == struct.pack("<hh", 3, 4)


@pytest.mark.parametrize("how", ["--strip-debug", "--strip-all", "--strip-sections"])
def test_a_stripped_program(hexsim, plain, llvm_tool, tmp_path, how):
    subprocess.run([llvm_tool("llvm-objcopy"), how, plain, tmp_path / "program"], check=True)
    done = hexsim("--coverage=counts", "--profile=profile", "program")
    assert done.returncode == 135 and "called from" in done.stderr and "has no source lines" in done.stderr
    assert ("<peek+" in done.stderr) == (how == "--strip-debug")
    done = hexsim("--debug", "program", input="break guest.c:3\ncontinue\nreverse-step\nbacktrace")
    assert "no line information" in done.stderr and "Undone:" in done.stdout and "#2 " in done.stdout


def test_zstd_is_named(hexsim, plain, tmp_path):
    elf = Elf(plain)
    (tmp_path / "program").write_bytes(elf.compress(".debug_info", elf.section(".debug_info"), kind=2).data)
    for options in ([], ["--coverage=counts"], ["--debug"]):
        done = hexsim(*options, "program", input="continue\nbacktrace")
        assert done.stderr.count("compressed with zstd; use -gz=zlib") == 1 and "with -g\n" not in done.stderr
        assert "<peek+" in done.stdout + done.stderr


def with_segments(path, count, size=4):
    """Adds segments that hold only zeros, until there are `count` program headers."""
    data = bytearray(path.read_bytes())
    start, present = struct.unpack_from("<I12xH", data, 28)
    headers = data[start:start + 32 * present]
    headers += struct.pack("<8I", 1, 0, 0x1000000, 0x1000000, 0, size, 6, 4) * (count - present)
    data += bytes(-len(data) % 4)
    struct.pack_into("<I", data, 28, len(data))
    struct.pack_into("<H", data, 44, count)
    return data + headers


@pytest.mark.parametrize("count, size, refusal", [
    (1024, 4, None),
    (1025, 4, "it has 1025 program headers, and the limit of segments is 1024"),
    (0xffff, 4, "it has 65535 program headers, and the limit of segments is 1024"),
    (1024, 1 << 30, "damaged: its segments add up to more than the limit of 4 GB"),
])
def test_the_limits_on_segments(hexsim, asm_guest, tmp_path, count, size, refusal):
    (tmp_path / "program").write_bytes(with_segments(asm_guest("r0 = #9"), count, size))
    done = hexsim("program")
    assert (done.returncode, done.stderr) == ((126, f"hexsim: program: {refusal}\n") if refusal else (9, ""))


def test_segments_that_share_a_page(hexsim, asm_guest):
    program = asm_guest("r0 = #6\n memw(##word) = r0\n r0 = memw(##word)\n .data\n word: .skip 0x20000",
                        "-Wl,-z,max-page-size=4096")
    assert hexsim(program).returncode == 6


def write_with_symbols(path, program, count):
    """The added symbols are empty, and the file is sparse."""
    elf = Elf(program)
    symbols = elf.section(".symtab")
    struct.pack_into("<I", elf.replace(".symtab", symbols).data, elf.header(".symtab") + 20, 16 * count)
    with path.open("wb") as file:
        file.write(elf.data)
        file.truncate(len(elf.data) - len(symbols) + 16 * count)


def test_the_limit_on_symbols(hexsim, plain, tmp_path):
    write_with_symbols(tmp_path / "program", plain, 4000000)
    assert "<peek+" in hexsim("program").stderr
    write_with_symbols(tmp_path / "program", plain, 4000001)
    for done in (hexsim("program"), hexsim("--disassemble", "program")):
        assert done.returncode == 126 and "4000001 symbols, and the limit is 4000000" in done.stderr


@pytest.mark.parametrize("part", ["symbols", "lines"])
def test_no_memory_for_symbols_or_lines(hexsim, plain, little_memory, tmp_path, part):
    if not little_memory:
        pytest.skip("needs a limit on memory")
    if part == "symbols":
        write_with_symbols(tmp_path / "program", plain, 4000000)
    else:
        elf = Elf(plain)
        rows = elf.section(".debug_line")[4:] + b"\x20" * 5000000
        (tmp_path / "program").write_bytes(elf.replace(".debug_line", struct.pack("<I", len(rows)) + rows).data)
    for options, status in [([], [135]), (["--coverage=counts"], [125, 135]), (["--debug"], [125])]:
        done = hexsim(*options, "program", input="continue", **little_memory)
        assert done.returncode in status and "program: out of memory for its symbols and debug" in done.stderr
    assert not (tmp_path / "counts").exists()
    assert hexsim("--disassemble", "program", **little_memory).returncode == (125 if part == "symbols" else 0)


@pytest.mark.parametrize("section", [".debug_line", ".strtab"])
def test_the_limit_on_inflating(hexsim, plain, little_memory, tmp_path, section):
    for growth in (80, 200):
        elf = Elf(plain)
        elf.compress(section, elf.section(section) + bytes(growth * len(elf.data)))
        (tmp_path / "program").write_bytes(elf.data)
        done = hexsim("program", **little_memory)
        assert done.returncode == 135
        assert ("at guest.c:3" if growth < 100 else "the limit of 100 times the file's size") in done.stderr
    done = hexsim("--disassemble", "program")
    assert done.returncode == 126 and "the limit of 100 times" in done.stderr


@pytest.mark.parametrize("directives, callers", [
    (".cfi_offset 100000000, 0", ["outer", "_start"]),
    (".cfi_remember_state\n .cfi_def_cfa_offset 64\n .cfi_restore r31\n .cfi_restore_state", ["outer", "_start"]),
    (".cfi_def_cfa r30, 400\n .skip 2000\n .cfi_def_cfa_register r29\n .cfi_def_cfa_offset 16", ["outer", "_start"]),
    (".cfi_sections .debug_frame", ["outer", "_start"]),
    (".cfi_restore r31", ["outer"]),
    (".cfi_def_cfa 100000000, 0", ["outer"]),
    (".rept 10000\n .cfi_remember_state\n .endr", ["outer"]),
])
def test_call_frame_instructions(hexsim, asm_guest, little_memory, directives, callers):
    report = hexsim(asm_guest(f"""\
        call outer
        outer: .cfi_startproc
        {{ sp = add(sp,#-16); memw(sp+#-12) = lr; jump 1f }}
        .cfi_def_cfa r29, 16
        .cfi_offset r31, -12
        {directives}
        nop
        1: call inner
        .cfi_undefined r31
        jump outer
        .cfi_endproc
        inner: r0 = memw(r0)
        jumpr r31
    """), **little_memory).stderr
    assert re.findall(r"called from (\w+)", report) == callers


def test_a_source_that_is_no_file(hexsim, c_guest):
    done = hexsim("--debug", c_guest('#line 1 "/dev/zero"\n' + PROGRAM), input="list main")
    assert done.returncode == 1 and "Cannot read line 1 of /dev/zero" in done.stderr


def test_unions_that_multiply(hexsim, c_guest):
    layers = "".join(f"union U{n + 1} {{ union U{n} a, b, c, d, e, f, g, h, i, j, k, l; }};" for n in range(9))
    program = c_guest(f"union U0 {{ int a; }}; {layers} union U9 all; int main(void) {{ return 0; }}")
    done = hexsim("--debug", program, input="print all")
    assert done.returncode == 0 and done.stdout.count(" = ") <= 4096 + 5 and done.stdout.endswith(", ... }\n")
