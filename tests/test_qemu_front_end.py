"""compat/qemu-hexagon. The expected behaviour is that of QEMU 10's."""
import os
import signal
import subprocess
import time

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


@pytest.mark.parametrize("line, cause", [
    ("", "no program"), ("missing", "No such file"), (".", "a directory"), ("-frobnicate x", "unknown option"),
    ("-cpu v1 x", "not 'v1'"), ("-s big x", "-s needs a size"), ("-D -strace x", "-D needs a value before -strace")])
def test_its_own_failures_give_one(qemu, line, cause):
    done = qemu(*line.split())
    assert done.returncode == 1 and cause in done.stderr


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


@pytest.fixture(scope="module")
def facts(c_guest):
    """Prints the kernel's release, the time and a random word."""
    return c_guest(r"""int main(void) {
        char name[6][65]; long long now[2]; unsigned word;
        CHECK(system_call(160, name) == 0 && system_call(403, 0, now) == 0 && system_call(278, &word, 4, 0) == 4);
        print(name[2]), print(" "), print_hex(now[0]), print_hex(word);
        return 0;
    }""")


def test_seed_changes_randomness_only(qemu, facts):
    start = int(time.time())
    runs = [qemu("-seed", seed, facts).stdout.split() for seed in "112"]
    assert runs[0][2] == runs[1][2] != runs[2][2]
    assert runs[0][0] == os.uname().release and start <= int(runs[0][1], 16) <= time.time()


def test_kernel_release(qemu, facts):
    assert qemu("-r", "4.19.7", facts).stdout.split()[0] == "4.19.7"
    assert qemu("-r", "", facts).stdout.split()[0] == os.uname().release
    assert qemu(facts, env={"QEMU_UNAME": "5" * 99}).stdout.split()[0] == "5" * 64


def test_a_prefix_that_does_not_exist_is_ignored(qemu, asm_guest):
    assert qemu("-L", "absent", asm_guest("r0 = #3")).returncode == 3


def test_it_takes_the_vector_length_that_messages_advise(qemu, asm_guest):
    program = asm_guest("r0 = and(sp,#-256)\n r2 = r0\n v0 = vmem(r0++#1)\n r0 = sub(r0,r2)", hvx=128)
    assert qemu("--hvx-length=64", program).returncode == 64


def test_version(qemu):
    assert qemu("-version").stdout.startswith("qemu-hexagon version ")


def test_qemus_counters(qemu, hexsim, asm_guest):
    read = ".word 0x6a14c0{0}0, 0x6a15c0{0}1, 0x6a16c0{0}2\n".format  # c20 to c22, to r0 to r2 or r16 to r18
    for subtract, gain in ("r0,r16", 1005), ("r1,r17", 2006), ("r2,r18", 1000):
        program = asm_guest(f"""{read(1)} {{ r8 = #1; r9 = #2 }}; loop0(1f,#1000)
        1:  {{ v1 = v0; r8 = add(r8,#1) }}:endloop0
            {read(0)} r0 = sub({subtract}); r0 = add(r0,#-{gain}); r0 = !cmp.eq(r0,#0)""", hvx=128)
        assert qemu(program).returncode == 0
    assert hexsim("--arch=v73", program).returncode == 132


@pytest.mark.parametrize("number, value", [(5, 64), (16, 64), (17, 64), (20, 65), (21, 65), (22, 64),
                                           (23, 64), (29, 64), (30, 0)])
def test_every_control_register_exists_on_v60(qemu, asm_guest, number, value):
    program = asm_guest(f"r0 = #64\n.word {0x6220c000 | number}, {0x6a00c000 | number << 16}")
    assert qemu(program).returncode == value


def test_hexsims_options_come_from_a_variable(qemu, asm_guest, endings, tmp_path):
    assert qemu(asm_guest("1: jump 1b"), env={"HEXSIM_OPTIONS": "--max-packets 1000"}).returncode == 124
    (tmp_path / "the box").mkdir()
    confined = {"HEXSIM_OPTIONS": " --sandbox='the box' --env=A=1\t--env=C=3", "SECRET": "1"}
    assert qemu("-E", "B=2", "-U", "C", endings, "show_environment", env=confined).stdout.split() == ["A=1", "B=2"]


@pytest.mark.parametrize("text", ["--frobnicate", "word", "'--strace", "$(true)", "--debug", "--sandbox=$UNSET"])
def test_a_bad_variable_is_named(qemu, asm_guest, text):
    done = qemu(asm_guest("r0 = #0"), env={"HEXSIM_OPTIONS": text})
    assert done.returncode == 1 and "HEXSIM_OPTIONS" in done.stderr
