"""libhexsim. tests/library/api.c has the tests of its functions."""
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def output(*command):
    return subprocess.check_output(command, text=True)


def test_its_functions(build_folder, guest, standalone_guest):
    programs = [build("library.c", hvx=128) for build in (guest, standalone_guest)]
    done = subprocess.run([build_folder / "tests/library/api", *programs], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr == "" and len(done.stdout.splitlines()) == 2  # Check's own; the library prints nothing


def test_the_example(build_folder, guest):
    kernel = guest(ROOT / "examples/library/kernel.c", hvx=128)
    assert output(build_folder / "examples/library/host_test", kernel).startswith("mix: 0 of 4096 samples wrong")


def test_it_exports_the_header_and_nothing_else(build_folder, llvm_tool):
    exported = output(llvm_tool("llvm-nm"), "-Dj", "--defined-only", build_folder / "lib/libhexsim.so").split()
    declared = re.findall(r"^(?!typedef|//)\w.*\b(hexsim_\w+)\(", (ROOT / "sim/hexsim.h").read_text(), re.M)
    assert {name for name in exported if "asan" not in name} == set(declared)


def test_it_has_no_means_to_exit_or_print(build_folder, llvm_tool):
    library = build_folder / "lib/libhexsim.so"
    imported = set(re.findall(r"^\w+", output(llvm_tool("llvm-nm"), "-Dju", library), re.M))
    assert "malloc" in imported
    assert not imported & {"exit", "abort", "stdout", "stderr", "printf", "puts", "perror"}
    assert "readline" not in output(llvm_tool("llvm-readelf"), "--dynamic", library)


def test_the_header_serves_c99_and_cpp(llvm_tool):
    for language in (["-xc", "-std=c99"], ["-xc++", "-std=c++11"]):
        subprocess.run([llvm_tool("clang"), *language, "-pedantic", "-Wall", "-Werror", "-fsyntax-only", "-include",
                        ROOT / "sim/hexsim.h", "/dev/null"], check=True)


def test_the_uart_interrupts_firmware_that_sleeps(build_folder, standalone_guest):
    line, totals = output(build_folder / "examples/library/uart",
                          standalone_guest(ROOT / "examples/library/shout.c")).splitlines()
    packets, microseconds = map(int, re.findall(r"\d+", totals))
    assert line == ">HELLO, DSP" and packets < 5000 and microseconds in (954, 955)  # 11 bytes at 115,200 baud
