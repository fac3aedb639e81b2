"""A Linux program seen from outside: its start, its ends, and the options that watch or tame it."""
import os
import re
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

PIE = ["-fPIE", "-fvisibility=hidden"]
NO_LOADER = "-Wl,-pie,--no-dynamic-linker"


@pytest.fixture(scope="module")
def endings(guest):
    return guest("linux/endings.c")


def test_everything_after_the_program_is_its_own(hexsim, endings):
    words = ["show_arguments", "--stats", "", "two words", "é"]
    done = hexsim(endings, *words)
    assert (done.stdout.splitlines(), done.stderr) == ([str(endings), *words], "")


def test_environment(hexsim, endings):
    assert hexsim(endings, "show_environment", env={"A": "1", "B": "=,"}).stdout == "A=1\nB==,\n"


def test_auxiliary_vector(hexsim, endings):
    words = [int(word, 16) for word in hexsim(endings, "show_auxiliary_vector").stdout.split()]
    vector = dict(zip(words[::2], words[1::2]))
    entry, headers, header_count = struct.unpack_from("<24xII12xH", endings.read_bytes())
    assert [vector[key] for key in (3, 4, 5, 6, 7, 9)] == [0x10000 + headers, 32, header_count, 65536, 0, entry]
    assert vector[25] and vector[31]


def test_inherited_descriptors(hexsim, endings, build_folder, tmp_path):
    assert hexsim(endings, "copy_input", input="text\n" * 100).stdout == "text\n" * 100
    subprocess.run(["sh", "-c", '"$0" "$1" write_to_three 3>file', build_folder / "hexsim", endings], cwd=tmp_path)
    assert (tmp_path / "file").read_text() == "three"


def test_guest_cannot_close_the_simulators_standard_error(hexsim, endings):
    assert "store to a bad address" in hexsim(endings, "fault_without_standard_error").stderr


def test_abort_is_reported_with_its_place(hexsim, endings):
    done = hexsim(endings, "abort")
    assert done.returncode == 134 and "killed by SIGABRT" in done.stderr and "<abort+" in done.stderr


def test_callers_continue_through_a_signal_handler(hexsim, endings):
    assert re.search(r"<fault\S*> at .*, interrupting fault_in_handler", hexsim(endings, "fault_in_handler").stderr)


@pytest.mark.parametrize("sent, status", [(signal.SIGUSR1, 10), (signal.SIGTERM, -signal.SIGTERM)])
def test_signal_from_outside_reaches_the_guest(build_folder, endings, sent, status):
    with subprocess.Popen([build_folder / "hexsim", "--timeout=30", endings, "await_signal"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(sent)
        assert process.wait() == status


def test_deadlock_says_where_each_thread_waits(hexsim, endings):
    done = hexsim(endings, "deadlock")
    assert done.returncode == 124 and "deadlock" in done.stderr
    waits = re.findall(r"thread (\d) waits in (\w+)\((?:\w+ <(\w+)>)?.*\n  \w+ <(\w+)", done.stderr)
    assert waits == [("0", "futex", "threads", "deadlock"), ("1", "futex", "gate", "wait_at_gate"),
                     ("2", "read", "", "read_own_pipe")]


def test_timeout_ends_a_guest_that_waits_for_input(build_folder, endings):
    with subprocess.Popen([build_folder / "hexsim", "--timeout=0.05", endings, "copy_input"],
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert "thread 0 waits in read(0, " in process.stderr.read()
        assert process.wait() == 124


def test_unsupported_call_is_named_once(hexsim, endings):
    done = hexsim(endings, "unsupported_calls")
    assert done.returncode == 0
    assert re.findall(r"system call (.*) is not supported", done.stderr) == ["socket (198)", "9999"]


def test_strace_decodes_arguments(hexsim, endings):
    assert hexsim("--deterministic", "--strace", endings, "calls_to_trace").stderr.splitlines() == [
        '1000 openat(AT_FDCWD, "new", O_RDWR|O_CREAT|O_EXCL, 0644) = 3',
        r'1000 write(3, "a\"\n\001", 4) = 4',
        r'1000 pread64(3, "\"\n\001", 8, 1) = 3',
        '1000 openat(AT_FDCWD, "missing", O_RDONLY|O_DIRECTORY, 0) = -1 ENOENT (No such file or directory)',
        "1000 rt_sigprocmask(SIG_BLOCK, [SIGTERM], NULL, 8) = 0",
        "1000 mmap2(0x70000000, 1, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0) = 0x70000000",
        "1000 exit_group(0) = ?",
    ]


def test_deterministic_runs_agree_on_every_engine(hexsim, endings, engine):
    def observe(*options):
        done = hexsim("--stats", *options, endings, "show_what_varies")
        assert done.returncode == 0
        return done.stdout.split(), done.stderr.splitlines()[:3]

    assert observe("--deterministic", f"--engine={engine}") == observe("--deterministic")
    first, second = observe()[0], observe()[0]
    assert first[0] != second[0] and first[1] != second[1] and first[-2] != second[-2]


def test_deterministic_run_does_not_see_how_input_is_divided(build_folder, endings):
    command = [build_folder / "hexsim", "--deterministic", "--strace", endings, "copy_input"]
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        for _ in range(20):
            process.stdin.write(b"12345")
            time.sleep(0.002)
        trace = process.communicate()[1].decode()
    assert re.findall(r"read\(0, .* = (\d+)", trace) == ["64", "36", "0"]


def test_made_up_ids_reach_no_stranger(build_folder, guest, tmp_path):
    """In a namespace of its own, a bystander has the id that the program takes for its own."""
    script = """echo 999 >/proc/sys/kernel/ns_last_pid; setsid sleep 100 &
        until read -r name </proc/1000/comm && [ "$name" = sleep ]; do :; done
        trap : USR1; "$@" && kill -0 1000 && cut -d' ' -f2,19 /proc/1000/stat"""
    namespace = ["unshare", "-Urpf", "--mount-proc", "--kill-child", "setsid", "sh", "-c"]
    if subprocess.run([*namespace, "echo 9 >/proc/sys/kernel/ns_last_pid"], capture_output=True).returncode:
        pytest.skip("this user cannot have a PID namespace")
    done = subprocess.run([*namespace, script, "sh", build_folder / "hexsim", "--deterministic",
                           guest("linux/probes.c"), "use_own_ids", "/proc/1000/comm"], capture_output=True, text=True)
    assert done.stdout == f"probes.elf\n(sleep) {os.nice(0)}\n", done.stderr


def dirty_kilobytes(build_folder, guest, folder, *call):
    folder.mkdir()
    with subprocess.Popen([build_folder / "hexsim", guest("linux/probes.c"), "write_mapping_and_wait", *call],
                          cwd=folder, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        maps = Path(f"/proc/{process.pid}/smaps").read_text()
        process.kill()
    return sum(map(int, re.search(r"/mapped\n.*?Shared_Dirty: *(\d+).*?Private_Dirty: *(\d+)", maps, re.S).groups()))


@pytest.mark.parametrize("call", ["msync", "sync"])
def test_flushing_leaves_no_dirty_page(build_folder, guest, tmp_path, call):
    if subprocess.check_output(["stat", "-fc%T", tmp_path], text=True) == "tmpfs\n":
        pytest.skip("this user cannot flush a file in tmpfs")
    assert dirty_kilobytes(build_folder, guest, tmp_path / "flushed", call) == 0
    assert dirty_kilobytes(build_folder, guest, tmp_path / "left") > 0


def test_deterministic_run_skips_idle_time(hexsim, endings):
    assert hexsim("--deterministic", endings, "sleep_for_a_day").returncode == 0


@pytest.fixture
def dynamic_program(guest, c_guest, asm_guest, tmp_path):
    """It exits with its argc. The loader in its sysroot lies behind an absolute link, and first calls a library."""
    loader = guest("linux/dynamic_loader.c", *PIE, NO_LOADER)
    library = asm_guest("p0 = cmp.gt(r0,#3)\n r0 = #0\n if (p0) r0 = memw(r0)\n jumpr r31", NO_LOADER)
    (tmp_path / "root/lib").mkdir(parents=True)
    (tmp_path / "root/lib/loader.so").write_bytes(loader.read_bytes())
    (tmp_path / "root/lib/library.so").write_bytes(library.read_bytes())
    (tmp_path / "root/lib/ld-test.so.1").symlink_to("/lib/loader.so")
    return c_guest("int main(int argc, char **argv) { return argc; }", *PIE,
                   "-Wl,-pie,--dynamic-linker=/lib/ld-test.so.1")


def test_dynamic_program(hexsim, dynamic_program, build_folder, tmp_path):
    assert hexsim("--sysroot=root", dynamic_program, "a", "b").returncode == 3
    command = [build_folder / "compat/qemu-hexagon", "-L", tmp_path / "root", dynamic_program, "a"]
    assert subprocess.run(command).returncode == 2


def test_fault_in_a_library_has_its_lines(hexsim, dynamic_program):
    report = hexsim("--sysroot=root", dynamic_program, "a", "b", "c").stderr
    assert re.search(r"at guest\.s:7, called from \w+ at dynamic_loader\.c", report)


@pytest.mark.parametrize("options, advice", [([], "--sysroot"), (["--sysroot=."], "is not in the sysroot .")])
def test_missing_dynamic_loader(hexsim, dynamic_program, options, advice):
    done = hexsim(*options, dynamic_program)
    assert done.returncode == 126 and "/lib/ld-test.so.1" in done.stderr and advice in done.stderr


def test_dynamic_program_in_the_sandbox(hexsim, dynamic_program, tmp_path):
    (tmp_path / "empty").mkdir()
    for options in ["--sandbox=root"], ["--sandbox=empty", "--sysroot=root"]:
        assert hexsim(*options, dynamic_program, "a", "b").returncode == 3
        assert "at guest.s:7" in hexsim(*options, dynamic_program, "a", "b", "c").stderr
    done = hexsim("--sandbox=empty", dynamic_program)
    assert done.returncode == 126 and "is not in the sandbox" in done.stderr


def test_the_limit_on_processes_binds_all_but_root(hexsim, c_guest):
    done = hexsim(c_guest("""int main(void) {
        enum { SETUID = 146, SETRLIMIT = 164, GETUID = 174, CLONE = 220, NOBODY = 65534, EAGAIN = 11 };
        uint32_t one[2] = {1, 1};
        CHECK(system_call(GETUID) != 0 || system_call(SETUID, NOBODY) == 0);
        CHECK(system_call(SETRLIMIT, 6, one) == 0);
        CHECK(system_call(CLONE, 17) == -EAGAIN && system_call(CLONE, 0x10f00) == -EAGAIN); // a process, and a thread
        return 0;
    }"""))
    assert (done.returncode, done.stderr) == (0, "")
