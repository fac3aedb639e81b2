"""compat/qemu-hexagon. The expected behaviour is that of QEMU 10's."""
import signal
import subprocess

import pytest


@pytest.fixture
def qemu(build_folder, tmp_path):
    return lambda *words, env={}: subprocess.run([build_folder / "compat/qemu-hexagon", *words], env=env, cwd=tmp_path,
                                                 capture_output=True, text=True, timeout=60)


@pytest.fixture(scope="module")
def endings(guest):
    return guest("linux/endings.c")


def test_it_ends_as_the_guest_does(qemu, asm_guest, endings):
    assert qemu(asm_guest("r0 = #42")).returncode == 42
    assert qemu(endings, "abort").returncode == -signal.SIGABRT
    done = qemu(asm_guest("r0 = memw(r0)"))
    assert done.returncode == -signal.SIGSEGV and "load from a bad address" in done.stderr


@pytest.mark.parametrize("words", [[], ["missing"], ["."], ["-frobnicate", "x"], ["-cpu", "v1", "x"],
                                   ["-s", "big", "x"]])
def test_its_own_failures_give_one(qemu, words):
    done = qemu(*words)
    assert done.returncode == 1 and done.stderr


def test_it_allows_quietly_what_qemu_does(qemu, asm_guest):
    code = "v0 = v1\n r0 = add(sp,#1)\n r0 = memw(r0)\n r0 = #5\n r6 = #94\n trap0(#0)\n r0 = #6"
    done = qemu(asm_guest(code, hvx=128))
    assert (done.returncode, done.stderr) == (5, "")


def test_environment_options(qemu, endings):
    done = qemu("-E", "A=1,B=2", "-U", "C,B", "--E", "D=4", endings, "show_environment",
                env={"C": "3", "D": "0", "E": "5"})
    assert sorted(done.stdout.split()) == ["A=1", "D=4", "E=5"]


def test_options_override_variables(qemu, endings):
    assert qemu(endings, "show_arguments", env={"QEMU_ARGV0": "a"}).stdout.split()[0] == "a"
    assert qemu("-0", "b", endings, "show_arguments", "-h", env={"QEMU_ARGV0": "a"}).stdout == "b\nshow_arguments\n-h\n"


def test_stack_size(qemu, endings):
    assert int(qemu("-s", "16M", endings, "show_stack_limit").stdout, 16) == 16 << 20


def test_core(qemu, asm_guest):
    program = asm_guest(".word 0xe802c460")  # dfadd, of V66
    assert qemu("-cpu", "v66", program).returncode == qemu(program, env={"QEMU_CPU": "any"}).returncode == 0
    assert qemu("-cpu", "v60", program).returncode == -signal.SIGILL
    assert "v73" in qemu("-cpu", "help").stdout


def test_tracing(qemu, asm_guest, tmp_path):
    program = asm_guest("r0 = #3")
    assert "exit_group(3)" in qemu("-strace", program).stderr
    assert qemu("-d", "strace", "-D", "log", "-one-insn-per-tb", program).stderr == ""
    assert "exit_group(3)" in (tmp_path / "log").read_text()


def test_version(qemu):
    assert qemu("-version").stdout.startswith("qemu-hexagon version ")
