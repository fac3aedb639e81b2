"""The limits on what a guest takes, and the ends of its waits."""
import errno
import fcntl
import os
import re
import resource
import signal
import subprocess

import pytest

from tests.conftest import BUILD
from tests.test_linux_calls import cases_of

SANITIZED = b"__asan_init" in (BUILD / "hexsim").read_bytes()
unsanitized = pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory does not fit under ulimit -d")


@pytest.fixture(scope="module")
def probes(guest):
    return guest("linux/probes.c")


def ulimit(kind, soft, hard=None):
    return lambda: resource.setrlimit(kind, (soft, hard or soft))


def counts(done):
    return [int(word, 16) for word in done.stdout.split()]


@pytest.mark.parametrize("what, limit", [("threads", 5), ("threads", 4100), ("open-files", 10), ("open-files", 1500),
                                         ("processes", 1), ("processes", 4)])
def test_count(hexsim, probes, what, limit):
    done = hexsim(f"--max-{what}={limit}", probes, "many_" + what.split("-")[-1],
                  preexec_fn=ulimit(resource.RLIMIT_NOFILE, 1024, 2048))
    assert f"limit of {limit} {what.replace('-', ' ')}; to allow more, add: --max-{what}=N" in done.stderr
    assert counts(done)[-1:] == ([limit] if limit > 1 else [])


def test_default_limit_on_threads(hexsim, probes):
    assert counts(hexsim(probes, "many_threads"))[-1] == 4096


def test_hosts_limit_on_open_files_spares_the_reports(hexsim, probes, tmp_path):
    done = hexsim("--stats=stats.json", probes, "many_files", preexec_fn=ulimit(resource.RLIMIT_NOFILE, 40))
    assert done.returncode == 0 and "ulimit -n" in done.stderr and (tmp_path / "stats.json").exists()


def test_request_for_memory_is_refused_until_some_is_freed(hexsim, probes):
    done = hexsim("--max-memory=32M", probes, "many_megabytes")
    assert done.returncode == 0 and "limit of 32 MiB of memory; to allow more, add: --max-memory" in done.stderr
    assert [29 <= count < 32 for count in counts(done)] == [True, True]


@pytest.mark.parametrize("case", ["touch_all", "read_into_all"])
def test_use_of_memory_past_the_limit_ends_the_run(hexsim, probes, engine, case):
    done = hexsim("--max-memory=8M", f"--engine={engine}", probes, case)
    assert done.returncode == 124 and "limit of 8 MiB of memory" in done.stderr


def test_a_gathered_write_takes_no_more_than_the_limit(hexsim, probes):
    assert counts(hexsim("--max-memory=8M", probes, "write_the_same_often")) == [8 << 20]


def test_standalone_memory(hexsim, standalone_c_guest):
    program = standalone_c_guest("int main(void) { memset(heap_start, 1, 8 << 20); return 0; }")
    assert [hexsim(f"--max-memory={size}", program).returncode for size in ("4M", "0.5g")] == [124, 0]


def test_file_past_the_limit(hexsim, asm_guest):
    program = asm_guest("r0 = #0\n.bss\n.space 0xd0000000")
    done = hexsim(program)
    assert done.returncode == 126 and "limit of 3072 MiB of memory" in done.stderr
    done = hexsim("--max-memory=4G", program)
    assert done.returncode == 0, done.stderr


@unsanitized
@pytest.mark.parametrize("system", ["linux", "standalone"])
def test_file_that_the_host_cannot_hold(hexsim, asm_guest, system):
    program = asm_guest("r0 = #0\n.data\n.space 24 << 20")
    done = hexsim(f"--os={system}", program, preexec_fn=ulimit(resource.RLIMIT_DATA, 56 << 20))
    assert done.returncode == 126 and "cannot hold its segments" in done.stderr, done.stderr


@unsanitized
def test_memory_is_committed_on_demand(hexsim, probes, tmp_path, engine):
    limit = ulimit(resource.RLIMIT_DATA, 2000000 << 10)
    (tmp_path / "script").write_text("continue\nreverse-continue\ncontinue\n")
    for options in [], ["--script=script"]:
        done = hexsim(f"--engine={engine}", *options, probes, "touch_little", preexec_fn=limit)
        assert (done.returncode, done.stderr) == (0, "")


@unsanitized
@pytest.mark.parametrize("case", ["touch_all", "read_into_all"])
def test_host_without_memory_is_no_fault_of_the_guest(hexsim, probes, case):
    done = hexsim(probes, case, preexec_fn=ulimit(resource.RLIMIT_DATA, 100 << 20))
    assert done.returncode == 125 and "out of memory" in done.stderr


@pytest.mark.parametrize("option", ["--max-memory=5G", "--max-memory=100", "--max-memory=1MB", "--max-memory=",
                                    "--max-threads=0", "--max-open-files=2", "--max-processes=99999"])
def test_bad_limit(hexsim, probes, option):
    done = hexsim(option, probes)
    assert done.returncode == 125 and option.split("=")[0] in done.stderr


@pytest.mark.parametrize("case, status", [("limit_file_size", 0), ("limit_processor_time", 137)])
def test_guests_own_limits_spare_the_reports(hexsim, probes, tmp_path, case, status):
    done = hexsim("--stats=stats.json", probes, case)
    assert done.returncode == status and "packets" in (tmp_path / "stats.json").read_text(), done.stderr


WAITS = ["wait_to_read", "wait_to_write", "wait_to_complain", "wait_for_reader", "wait_for_writer",
         "wait_for_file_lock", "wait_for_record_lock", "wait_in_poll", "wait_asleep", "wait_for_futex",
         "wait_for_child", "wait_for_counter", "make_slow_calls"]


@pytest.fixture
def start_waiting(build_folder, tmp_path):
    """Starts hexsim beside a FIFO and a locked file, on pipes that nobody serves."""
    os.mkfifo(tmp_path / "fifo")
    with open(tmp_path / "locked", "w") as locked:
        fcntl.flock(locked, fcntl.LOCK_EX)
        fcntl.lockf(locked, fcntl.LOCK_EX)
        yield lambda *words: subprocess.Popen([build_folder / "hexsim", *words], cwd=tmp_path, stdin=subprocess.PIPE,
                                              stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.parametrize("case", [*WAITS, "stop_with_child"])
def test_timeout_ends_a_wait(start_waiting, probes, case):
    with start_waiting("--timeout=0.1", probes, case) as process:
        assert process.wait(30) == 124
        process.communicate(timeout=30)  # the pipes end when the last child does


@pytest.mark.parametrize("case", WAITS)
def test_request_to_end_ends_a_wait(start_waiting, probes, case):
    with start_waiting("--sandbox=.", "--strace", probes, case) as process:
        sign = {"make_slow_calls": b"getrandom", "wait_to_complain": b"mmap2"}.get(case, b" waits\n")
        assert any(sign in line for line in process.stderr)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM


def test_timeout_ends_a_write_that_waits_although_there_was_room(hexsim, probes):
    master, terminal = os.openpty()
    os.write(terminal, b"x" * 100)  # so that the last room is less than a whole piece
    assert hexsim("--timeout=0.2", probes, "wait_to_write", stdout=terminal, timeout=30).returncode == 124
    os.close(master)
    os.close(terminal)


def test_timeout_ends_a_semihosting_read(start_waiting, standalone_c_guest):
    with start_waiting("--timeout=0.1", standalone_c_guest("int main(void) { return semihost(7, 0, 0); }")) as process:
        assert process.wait(30) == 124


@pytest.mark.parametrize("case, script, status", [
    ("execute", "trap '' ALRM TERM; sleep 100; :", 124),
    ("execute", "kill -STOP $$", 124),
    ("execute", "setsid sleep 100 & exit 3", 3),
    ("execute_in_child", "trap '' ALRM TERM; sleep 100; :", 124),
    ("execute_and_leave", "sleep 100; :", 0),
])
def test_timeout_ends_a_host_program_and_all_that_it_starts(start_waiting, probes, case, script, status):
    with start_waiting("--timeout=1", probes, case, "/bin/sh", "-c", "echo started; " + script) as process:
        assert process.communicate(timeout=30)[0] == b"started\n"  # the pipe ends when the last of them does
        assert process.returncode == status


def test_host_program_under_a_timeout_gets_signals_and_gives_its_end(start_waiting, probes):
    with start_waiting("--timeout=100", probes, "execute", "/bin/sh", "-c", "echo; exec cat") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGUSR1)
        assert process.wait(30) == -signal.SIGUSR1


@pytest.mark.parametrize("options", [[], ["--sandbox=."]], ids=["free", "confined"])
@pytest.mark.parametrize("case", cases_of("disk"))
def test_disk_space(hexsim, guest, tmp_path, case, options):
    with open(tmp_path / "output", "w") as output:
        done = hexsim("--max-disk=1M", *options, guest("linux/disk.c"), case, stdout=output)
    assert done.returncode == 0, (tmp_path / "output").read_text()[-200:]
    assert "limit of 1 MiB of disk space; to allow more, add: --max-disk=SIZE" in done.stderr


@pytest.mark.parametrize("options, status", [([], 0), (["--sandbox=."], errno.ENOSPC)])
def test_only_the_sandbox_limits_disk_space_by_default(hexsim, c_guest, options, status):
    program = c_guest("""int main(void) {
        int file = system_call(279, "memfd", 0);
        CHECK(system_call(46, file, 0, 1 << 30, 0) == 0);
        return -system_call(46, file, 0, (1 << 30) + 1, 0);
    }""")
    assert hexsim(*options, program).returncode == status


@unsanitized
def test_runner_and_threads_fit_under_the_usual_data_limit(build_folder, probes, tmp_path):
    (tmp_path / "threads.elf").write_bytes(probes.read_bytes())
    (tmp_path / "threads.args").write_text("many_threads")
    (tmp_path / "threads.status").write_text("1")  # when one more cannot be started
    done = subprocess.run([build_folder / "hexsim-test", "-v", tmp_path], capture_output=True, text=True,
                          preexec_fn=ulimit(resource.RLIMIT_DATA, 2000000 << 10))
    assert done.returncode == 0 and "limit of 4096 threads" in done.stdout


@pytest.mark.parametrize("call, limit, what", [
    ("system_call(107, 1, 0, &(int){0})", 61, "timers"),
    ("(system_call(135, 0, &(long long){-1}, 0, 8), system_call(129, system_call(172), 40))", 256, "queued signals"),
    ('(system_call(222, 0, 4096, 5, 2, system_call(56, -100, argv[1]), 0), 0)', 63, "files whose symbols are read"),
])
def test_a_fixed_limit_is_named_when_it_is_passed(hexsim, c_guest, asm_guest, call, limit, what):
    library = asm_guest("nop", "-Wl,-pie,--no-dynamic-linker,--no-rosegment")
    source = "int main(int argc, char **argv) {{ for (int i = 0; i < {} + argc - 2; i++) {}; return 0; }}"
    program = c_guest(source.format(limit, call))
    assert hexsim(program, library).stderr == ""
    assert re.search(rf"reached the limit of \d+ {what}", hexsim(program, library, "one more").stderr)


def test_a_profile_says_when_calls_nest_beyond_its_limit(hexsim, asm_guest):
    program = asm_guest("r0 = ##1100000\n 1: r0 = add(r0,#-1)\n p0 = cmp.eq(r0,#0)\n if (!p0) call 1b")
    assert "1048576 open calls" in hexsim("--profile=profile", program).stderr
