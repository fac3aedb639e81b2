"""hexsim's options, its exit statuses, and what it says of a file that it cannot run."""
import json
import os
import random
import re
import resource
import signal
import struct
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

SPIN = "1: jump 1b"


def test_status_is_the_guests(hexsim, asm_guest):
    done = hexsim(asm_guest("r0 = #0x12a"))
    assert (done.returncode, done.stdout, done.stderr) == (0x2a, "", "")


@pytest.mark.parametrize("code, number", [
    ("r0 = memw(##0)", signal.SIGSEGV), ("r0 = memw(##1)", signal.SIGBUS), (".word 0x57e0c000", signal.SIGILL),
    *((f"r6 = #172\n trap0(#1)\n r1 = #{number}\n r6 = #129\n trap0(#1)", number) for number in (6, 9, 13, 32, 40))])
def test_it_dies_of_the_guests_signal_with_reports_and_no_core(asm_guest, tmp_path, code, number):
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    with subprocess.Popen([BUILD / "hexsim", "--stats=stats", asm_guest(code)], cwd=tmp_path,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (most, most))) as process:
        ending = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert (ending.si_code, ending.si_status) == (os.CLD_KILLED, number)
    assert os.listdir(tmp_path) == ["stats"] and "packets" in json.loads((tmp_path / "stats").read_text())


def test_a_status_that_looks_like_a_signal_is_still_an_exit(hexsim, asm_guest):
    assert hexsim(asm_guest("r0 = #139"), as_shell=False).returncode == 139


def test_ctest_does_not_pass_a_crash(c_guest, tmp_path):
    program = c_guest('int main(int n, char **words) { print("done\\n"); return n > 1 ? *(volatile int *)0 : 1; }')
    (tmp_path / "CTestTestfile.cmake").write_text("".join(
        f'add_test({name}_{end} "{BUILD}/hexsim" "{program}" {word})\n'
        f"set_tests_properties({name}_{end} PROPERTIES {name} {value})\n"
        for name, value in {"WILL_FAIL": "TRUE", "PASS_REGULAR_EXPRESSION": "done"}.items()
        for end, word in {"fails": "", "crashes": "x"}.items()))
    report = subprocess.run(["ctest"], cwd=tmp_path, capture_output=True, text=True).stdout
    verdicts = re.findall(r"_(\w{5,7}) \.+\W*(Passed|Exception)", report)
    assert verdicts == [("fails", "Passed"), ("crashes", "Exception")] * 2


def test_help_and_version(hexsim):
    assert hexsim("--help").stdout.startswith("Usage: hexsim [OPTION]... PROGRAM")
    assert hexsim("-h").stdout == hexsim("--help").stdout
    assert re.match(r"hexsim \d+\.\d+", hexsim("--version").stdout)
    with open("/dev/full", "w") as full:
        assert hexsim("--help", stdout=full).returncode == 125


@pytest.mark.parametrize("words, complaint", [
    ([], "no program"),
    (["--frobnicate", "x"], "unknown option --frobnicate"),
    (["-x", "x"], "unknown option -x"),
    (["--hvx-lenght=64", "x"], 'Did you mean "--hvx-length"?'),
    (["-hvx-length=64", "x"], 'Did you mean "--hvx-length"?'),
    (["--engine=intrep", "x"], 'Did you mean "interp"?'),
    (["--max-p=1", "x"], "--max-p could be any of: --max-packets --max-processes"),
    (["--coverage-include=src", "x"], "needs --coverage=FILE"),
    (["--timeout"], "--timeout needs a value"),
    (["--deterministic=yes", "x"], "takes no value"),
    (["--hvx-length=32", "x"], "must be 64 or 128, not '32'"),
    (["--arch=v5", "x"], "v60, v62"),
    (["--engine=fast", "x"], "auto, reference, interp or jit"),
    (["--host-level=neon", "x"], "baseline, avx2, avx512bw or avx512"),
    (["--max-packets=-1", "x"], "whole number"),
    (["--max-packets=99999999999999999999", "x"], "whole number"),
    (["--timeout=0", "x"], "positive number of seconds"),
    (["--timeout=nan", "x"], "positive number of seconds"),
    (["--sysroot=missing", "x"], "sysroot missing: No such file"),
    (["--trace", "--sandbox=.", "x"], "--trace needs a value before --sandbox=."),
    (["--env==1", "x"], "NAME or NAME=VALUE"),
    (["--max-memory=5g", "x"], "a size from 1M to 4G"),
    (["--max-memory=1MB", "x"], "a size from 1M to 4G"),
    (["--max-disk=K", "x"], "a size from 1 to 1024T"),
    (["--max-threads=0", "x"], "must be from 1 to"),
])
def test_bad_usage(hexsim, words, complaint):
    done = hexsim(*words)
    assert (done.returncode, done.stdout) == (125, "") and complaint in done.stderr


@pytest.mark.parametrize("value, length", [("64b", 64), ("128b", 128), ("128B", 128)])
def test_the_vector_length_may_be_spelt_as_for_clang(hexsim, asm_guest, value, length):
    program = asm_guest("r1 = and(sp,#-256)\n r0 = r1\n v0 = vmem(r0++#1)\n r0 = sub(r0,r1)", hvx=128, note=False)
    assert hexsim(f"--hvx-length={value}", program).returncode == length


def test_stats_count_what_ran(hexsim, asm_guest, engine):
    program = asm_guest("loop0(1f,#10)\n 1: { v0 = v1; r1 = add(r1,#1); r2 = add(r2,#100) }:endloop0", hvx=128)
    report = hexsim(f"--engine={engine}", "--hvx-length=128", "--stats", program).stderr
    assert report.startswith("packets: 13\ninstructions: 33\nHVX instructions: 10\n") and "packets/s" in report


@pytest.mark.parametrize("limit", [0, 1, 1234567])
def test_packet_limit_is_exact(hexsim, asm_guest, limit):
    done = hexsim(f"--max-packets={limit}", "--stats", asm_guest(SPIN))
    assert done.returncode == 124 and f"packets: {limit}\n" in done.stderr and "<_start>" in done.stderr


def test_program_may_end_with_its_last_allowed_packet(hexsim, asm_guest):
    program = asm_guest("r0 = #7")
    assert [hexsim(f"--max-packets={limit}", program).returncode for limit in (2, 3)] == [124, 7]


def test_timeout(hexsim, asm_guest):
    done = hexsim("--timeout=0.02", asm_guest(SPIN))
    assert done.returncode == 124 and "time limit" in done.stderr


def test_allow_misaligned(hexsim, asm_guest, engine):
    program = asm_guest("r1 = add(sp,#-7)\n memw(r1) = ##0x01020304\n r0 = memub(sp+#-6)")
    assert [hexsim(f"--engine={engine}", *options, program).returncode
            for options in ([], ["--allow-misaligned"])] == [135, 3]


def patched(data, offset, layout, value):
    return data[:offset] + struct.pack(layout, value) + data[offset + struct.calcsize(layout):]


@pytest.mark.parametrize("flags", [0, 4, 0x61, 0x8067, 0x81, 0xffffffff])
def test_any_core_in_the_header_loads(hexsim, asm_guest, tmp_path, flags):
    (tmp_path / "program").write_bytes(patched(asm_guest("r0 = #9").read_bytes(), 36, "<I", flags))
    assert hexsim("program").returncode == 9


FIRST_SEGMENT = 52 + 32  # lld puts PT_PHDR before it


@pytest.mark.parametrize("damage, cause", [
    (lambda data: b"", "empty"),
    (lambda data: b"#!/bin/sh\n", "a script"),
    (lambda data: b"int main() {}\n", "not an ELF file"),
    (lambda data: data[:30], "truncated"),
    (lambda data: data[:100], "truncated"),
    (lambda data: data[:struct.unpack_from("<I", data, FIRST_SEGMENT + 16)[0] + 2], "truncated"),
    (lambda data: patched(data, 18, "<H", 40), "built for Arm"),
    (lambda data: patched(data, 4, "B", 2), "32-bit"),
    (lambda data: patched(data, 44, "<H", 0), "no segment"),
    (lambda data: patched(data, FIRST_SEGMENT + 20, "<I", 1), "larger in the file"),
    (lambda data: patched(data, FIRST_SEGMENT + 20, "<I", 0xffffffff), "past the end of memory"),
])
def test_damaged_file_gets_one_line(hexsim, asm_guest, tmp_path, damage, cause):
    (tmp_path / "program").write_bytes(damage(asm_guest("r0 = #9").read_bytes()))
    done = hexsim("program")
    assert done.returncode == 126 and re.fullmatch(f"hexsim: program: .*{cause}.*\n", done.stderr)


def test_things_that_are_not_programs(hexsim, asm_guest, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path, status, cause in [("missing", 127, "No such file"), (".", 126, "a directory"),
                                ("fifo", 126, "not a regular file"), (sys.executable, 126, "not for Hexagon"),
                                (asm_guest("nop", "-c"), 126, "an object file")]:
        done = hexsim(path)
        assert done.returncode == status and re.fullmatch(f"hexsim: .*{cause}.*\n", done.stderr)


@pytest.fixture
def faulting_program(c_guest, build_folder):
    """Its bytes do not depend on where the project is."""
    return c_guest("int main(int argc, char **argv) { return *(volatile int *)argc; }", "-fdebug-compilation-dir=.",
                   f"-ffile-prefix-map={ROOT}=.", f"-ffile-prefix-map={build_folder}=build").read_bytes()


def test_debug_strings_without_an_end(hexsim, faulting_program, tmp_path):
    last_name = faulting_program.rindex(b".h\0")
    (tmp_path / "program").write_bytes(faulting_program[:last_name] + b".hh" + faulting_program[last_name + 3:])
    done = hexsim("program")
    assert done.returncode == 135 and re.search("<main.* at guest.c:1", done.stderr)


def test_random_damage_never_ends_the_simulator(hexsim, faulting_program, tmp_path):
    data = faulting_program
    generator = random.Random(1)
    for _ in range(150):
        damaged = bytearray(data)
        for _ in range(8):
            damaged[generator.randrange(generator.choice([300, len(data), len(data)]))] = generator.randrange(256)
        (tmp_path / "program").write_bytes(damaged)
        (tmp_path / "stats").unlink(missing_ok=True)
        done = hexsim("--max-packets=1000", "--stats=stats", "program", errors="replace", as_shell=False)
        assert done.returncode >= 0 or (tmp_path / "stats").exists()  # which a crash of its own would not leave


@pytest.mark.parametrize("options, variables", [
    ([], "A=1 TOKEN=secret"),
    (["--env=B=x=y", "--env", "A=", "--env=ABSENT"], "A= B=x=y TOKEN=secret"),
    (["--sandbox=."], ""),
    (["--env=A", "--sandbox=.", "--env=B=1", "--env=B=2", "--env=TOK"], "A=1 B=2"),
])
def test_environment(hexsim, guest, options, variables):
    done = hexsim(*options, guest("linux/endings.c"), "show_environment", env={"A": "1", "TOKEN": "secret"})
    assert (done.returncode, sorted(done.stdout.split())) == (0, variables.split())
