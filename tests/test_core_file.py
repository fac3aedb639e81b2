"""--core. lldb and llvm-readelf read the files."""
import os
import re
import resource
import signal
import subprocess

import pytest
import test_replay
from conftest import ROOT

dynamic_crash = test_replay.dynamic_crash

CRASH = test_replay.LINUX + """
int counter, untouched[1 << 20];
static Thread other;
static void idle(Thread *self) { for (;;) sleep_for(100); }
void store(int *where, int value) {
    int doubled = 2 * value;
    __asm__ volatile("v7 = vsplat(%0)" : : "r"(0x01020304) : "v7");
    *where = doubled;
}
CASE(crash) {
    start(&other, idle);
    sleep_for(1);
    counter = 1234;
    store((int *)BAD, 21);
}
CASE(hang) { for (;;) __asm__ volatile(""); }
CASE(pass) {}
CASE(child) { int child = fork(); if (child) wait_status(child); else crash(); }
"""


@pytest.fixture
def program(guest, tmp_path):
    (tmp_path / "crash.c").write_text(CRASH)
    return guest(tmp_path / "crash.c", "-O0", f"-ffile-prefix-map={tmp_path}=.", hvx=128)


@pytest.fixture
def lldb(llvm_tool, tmp_path):
    def run(files, *commands):
        script = [f"command script import {ROOT}/packaging/hexsim_core.py", f"hexsim-core {files}", *commands]
        words = [word for line in script for word in ("-o", line)]
        return subprocess.run([llvm_tool("lldb"), "--batch", "--no-lldbinit", *words],
                              cwd=tmp_path, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=60,
                              stderr=subprocess.STDOUT, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}).stdout
    return run


def test_lldb_shows_the_crash(hexsim, program, lldb, tmp_path):
    done = hexsim("--core=core", program, "crash", env={"TOKEN": "hush" * 9})
    assert done.returncode == 128 + signal.SIGSEGV and b"hush" not in (tmp_path / "core").read_bytes()
    shown = lldb(f"{program} core", "bt all", "print doubled", "print counter", "print untouched[600000]",
                 "register read v7 badva", "memory read 0x100")
    address = re.search(r"0x\w+", done.stderr)[0]
    assert re.search(rf"signal SIGSEGV\n.* {address} .*store\(where=0x0*100, value=21\).*\n.*crash", shown)
    assert re.search(r"thread #2(.*\n)+.*`idle", shown), shown
    assert re.findall(r"^\(int\) (\d+)", shown, re.M) == ["42", "1234", "0"]
    assert shown.count("0x01020304") == 32 and "badva = 0x00000100" in shown and "error: " in shown.splitlines()[-1]


def test_lldb_places_libraries(hexsim, dynamic_crash, lldb):
    hexsim("--core=core", *dynamic_crash)
    shown = lldb(f"{dynamic_crash[1]} core root/lib/library.so", "bt", "image lookup --name main")
    assert "library.so`plug(count=1)" in shown and "ld-test.so.1 is not here" in shown


def test_bare_metal(hexsim, standalone_c_guest, lldb):
    program = standalone_c_guest("volatile int kept; int main(void) { for (;;) kept = 77; }")
    assert hexsim("--core=core", "--max-packets=100000", program).returncode == 124
    shown = lldb(f"{program} core", "bt", "print kept")
    assert re.search(r"SIGSTOP\n.*`main", shown) and "int) 77" in shown


def test_only_a_failure_of_the_first_process_replaces_a_core(hexsim, program, llvm_tool, tmp_path):
    for case in ("pass", "child"):
        assert hexsim("--core=core", program, case).returncode == 0 and os.listdir(tmp_path) == ["crash.c"]
    for case, threads in (("crash", 2), ("hang", 1), ("pass", 1)):
        hexsim("--core=core", "--max-packets=100000", program, case)
        listing = subprocess.check_output([llvm_tool("llvm-readelf"), "-hn", tmp_path / "core"], text=True)
        assert "CORE (Core file)" in listing and listing.count("NT_PRSTATUS") == threads


def test_a_full_disk_keeps_the_status(hexsim, program, tmp_path):
    done = hexsim("--core=core", program, "crash",
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert done.returncode == 128 + signal.SIGSEGV and "cannot write core: File too large" in done.stderr
    assert os.listdir(tmp_path) == ["crash.c"]


def test_a_damaged_core_gets_a_clear_error(hexsim, program, lldb, tmp_path):
    hexsim("--core=core", program, "crash")
    os.truncate(tmp_path / "core", 9999)
    assert "cannot read core: it is truncated" in lldb(f"{program} core")
