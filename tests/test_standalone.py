"""Bare-metal programs: the machine, semihosting, detection, fault reports and the runtime in examples/."""
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/standalone/dot_product.c"
ONE_MEGABYTE = "-Wl,--defsym=STACK_BYTES=0x10000"
EXIT = "r0 = #0x18; trap0(#0)\n"
STOP = ".word 0x6460c000\n"


def counts(done):
    return re.findall(r"^(?:packets|instructions): \d+$", done.stderr, re.M)


@pytest.mark.parametrize("name", ["events", "tlb", "threads", "reservations", "vector_length", "corners"])
def test_machine(hexsim, standalone_guest, engine, name):
    program = standalone_guest(f"standalone/{name}.c", ONE_MEGABYTE, hvx=64)
    run = ["--stats", program]
    done = hexsim(f"--engine={engine}", *run)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    if engine != "reference":
        assert counts(done) == counts(hexsim("--engine=reference", *run)) != []


def test_reservations_survive_going_back(hexsim, standalone_guest, tmp_path):
    (tmp_path / "script").write_text("break write_the_same\ncontinue\ncontinue\nreverse-continue\ndelete\ncontinue\n")
    done = hexsim("--script=script", standalone_guest("standalone/reservations.c", ONE_MEGABYTE))
    assert done.returncode == 0 and "status 0" in done.stdout, done.stdout


def test_semihosting(hexsim, standalone_guest, engine, tmp_path):
    given = tmp_path / "given"
    given.write_text("12345")
    os.utime(given, (1000, 2000))
    program = standalone_guest("standalone/semihosting.c")
    start = int(time.time())
    done = hexsim(f"--engine={engine}", program, "one", "--two", input="xyz", umask=0o022)
    assert done.returncode == 42, done.stdout
    console, status, folder, command, times = done.stdout.splitlines()
    assert (console, folder, command) == ("abcde", str(tmp_path), f"{program} one --two")
    assert status == f"inode {given.stat().st_ino % 2**32} links 1 size 5 times 1000 2000"
    assert [start <= int(seconds) <= time.time() for seconds in times.split()] == [True, True]
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"given": "12345", "kept": "012345"}
    assert done.stderr.startswith("to stderr\n")
    for notice in ("call 0x75 is not supported", "add: --allow-host-commands", "reports a crash", "room for 3 bytes"):
        assert done.stderr.count(notice) == 1


@pytest.mark.parametrize("arguments, status", [([], 42), (["for_another_reason"], 1)])
def test_arms_calls(hexsim, standalone_guest, tmp_path, arguments, status):
    done = hexsim(standalone_guest("standalone/arm_calls.c"), *arguments, input="ab")
    assert (done.returncode, done.stdout, done.stderr, list(tmp_path.iterdir())) == (status, "a", "b", [])


def test_a_call_finds_its_buffer_through_the_programs_miss_handler(hexsim, standalone_guest, engine, tmp_path):
    data = random.Random(1).randbytes(40000)
    (tmp_path / "data").write_bytes(data)
    with open(tmp_path / "data") as file:
        done = hexsim(f"--engine={engine}", standalone_guest("standalone/paged_buffer.c", ONE_MEGABYTE), stdin=file,
                      text=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, data, data[:10])


@pytest.mark.parametrize("options", [[], ["--sandbox=."]], ids=["free", "confined"])
@pytest.mark.parametrize("name, stream", [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/1", 1),
                                          ("/proc/self/fd/2", 2)])
def test_opening_a_stream_by_name_keeps_its_output(hexsim, standalone_c_guest, tmp_path, options, name, stream):
    program = standalone_c_guest("""int main(int count, char **words) {
        int stream = *words[2] - '0';
        for (int mode = 4; mode <= 8; mode += 2) {
            write(stream, "a", 1);
            int file = semihost(0x01, (uintptr_t)(uintptr_t[]){(uintptr_t)words[1], mode, 99}, 0);
            write(file, "b", 1);
            semihost(0x02, (uintptr_t)&file, 0);
        }
        return write(stream, "c", 1) != 1;
    }""")
    with open(tmp_path / "log", "w") as log:
        done = hexsim(*options, program, name, stream, **{"stdout" if stream == 1 else "stderr": log})
    assert (done.returncode, (tmp_path / "log").read_text()) == (0, "abababc")


def test_host_commands_run_when_allowed(hexsim, standalone_c_guest):
    program = standalone_c_guest("""int main(void) {
        printf("%x\\n", (int)semihost(0x12, (uintptr_t)(uintptr_t[]){(uintptr_t)"echo hi; exit 3", 15}, 0));
        return 0;
    }""")
    assert hexsim("--allow-host-commands", program).stdout == "hi\n300\n"


def test_a_terminal_is_recognised(hexsim, standalone_c_guest):
    program = standalone_c_guest("int main(void) { return semihost(0x09, (uintptr_t)(int[]){0}, 0); }")
    master, terminal = os.openpty()
    assert hexsim(program, stdin=terminal).returncode == 1
    os.close(master), os.close(terminal)


def test_other_threads_run_while_one_waits_for_input(standalone_c_guest, build_folder):
    program = standalone_c_guest("""static void greet(void *unused) { printf("ready\\n"); }
        int main(void) { thread_start(1, greet, 0); return semihost(0x07, 0, 0); }""")
    with subprocess.Popen([build_folder / "hexsim", "--timeout=30", program], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        run.communicate(b"A")
    assert run.returncode == ord("A")


@pytest.mark.parametrize("ending", [signal.SIGPIPE, signal.SIGTERM])
def test_a_write_waits_for_its_reader_until_a_signal(standalone_c_guest, build_folder, ending):
    program = standalone_c_guest("int main(void) { for (int i = 0;; i++) printf(\"%d\\n\", i); }")
    with subprocess.Popen([build_folder / "hexsim", "--timeout=30", program], stdout=subprocess.PIPE) as run:
        assert [int(run.stdout.readline()) for _ in range(3000)] == list(range(3000))
        run.stdout.close() if ending == signal.SIGPIPE else run.terminate()
        assert run.wait() == -ending


def test_strace_names_calls(hexsim, standalone_c_guest):
    done = hexsim("--strace", standalone_c_guest("int main(void) { return write(9, (void *)0x100000, 2); }"))
    assert "write(0x9, 0x100000, 0x2) = -1 EBADF\n" in done.stderr


@pytest.mark.parametrize("text, options, status", [
    ("r2 = #5\n" + EXIT, [], 5),
    ("r2 = #6\n" + STOP, [], 6),
    ("r2 = #5\n" + EXIT + "r0 = #7; r6 = #94; trap0(#1)", [], 7),
    ("r2 = #5\n" + EXIT + "r0 = #7; r6 = #94; trap0(#1)", ["--os=standalone"], 5),
    ("evb = r0; r2 = #5\n" + EXIT + "trap0(#1)", [], 5),
    ("r2 = #6\n" + STOP, ["--os=linux"], 132),
])
def test_the_system_is_told_from_a_stripped_file(hexsim, bare_guest, text, options, status):
    assert hexsim(*options, bare_guest(text, "-s")).returncode == status


def test_segments_load_at_their_physical_addresses(hexsim, bare_guest, tmp_path):
    script = tmp_path / "flash.ld"
    script.write_text("SECTIONS { .text 0 : { *(.text) } .data 0x500000 : AT(0x100000) { *(.data) } }\n")
    program = bare_guest("r2 = memw(##0x100000); r3 = memw(##0x500000); r2 = add(r2,r3)\n" + EXIT + ".data\n.word 33",
                         "-Wl,--build-id=none", "-T", script)
    assert hexsim(program).returncode == 33


@pytest.mark.parametrize("options, status", [([], 64), (["--hvx-length=128"], 128), (["--arch=v68"], 128),
                                             (["--arch=v68", "--hvx-length=64"], 64)])
def test_first_vector_length(hexsim, bare_guest, options, status):
    program = bare_guest("r0 = ##0x80000000; ssr = r0; r2 = #0; v0 = vmem(r2++#1)\n" + EXIT, hvx=64)
    assert hexsim(*options, program).returncode == status


@pytest.mark.parametrize("ssr, status", [(0, 5), (1 << 16, 139)])
def test_monitor_mode_has_no_frame_limit(hexsim, bare_guest, engine, ssr, status):
    program = bare_guest(f"r29 = #64; framelimit = r29; r0 = ##{ssr}; ssr = r0; allocframe(#8); r2 = #5\n" + EXIT,
                         "-mcpu=hexagonv68")
    assert hexsim(f"--engine={engine}", program).returncode == status


@pytest.mark.parametrize("statement, status, title, reason", [
    ("return *(volatile int *)(0x200001 + value);", 135, "misaligned load", "memw needs a multiple of 4"),
    ("*(volatile int *)(8 * value) = 1;", 139, "store to a bad address", "no TLB entry maps it"),
    ('__asm__ volatile("trap0(#3)");', 133, "unserved trap", "no handler"),
    ('__asm__ volatile("r0 = #0; ssr = r0; v0 = v1" ::: "r0");', 132, "HVX instruction while HVX is off", "SSR.XE"),
    ('__asm__ volatile("r0 = ##0x10000; ssr = r0; rte" ::: "r0");', 132, "privileged instruction", "in user mode"),
])
def test_report_is_of_the_fault_and_not_of_its_handler(hexsim, standalone_c_guest, statement, status, title, reason):
    program = standalone_c_guest(f"""__attribute__((noinline)) int guilty(int value) {{ {statement} return value; }}
        int main(int count, char **words) {{ return guilty(count) + 1; }}""", hvx=64)
    done = hexsim(program)
    assert done.returncode == status
    assert f": {title} in thread 0" in done.stderr and reason in done.stderr
    assert re.search(r"<guilty(\+\w+)?> at \S*guest.c:1, called from main at \S*guest.c:2", done.stderr)


@pytest.mark.parametrize("table, handler", [
    ("", ""),
    ("evb = r0", "r0 = #0xcd; trap0(#0)"),
    ("evb = r0", "r0 = #0; ssr = r0; r1 = #0; r0 = #0xcd; trap0(#0)"),
    ("evb = r0", "memh(r1+#0) = r1"),
], ids=["no table", "handler reports", "handler leaves the event", "handler faults too"])
def test_report_has_the_number_and_registers_of_the_first_fault(hexsim, bare_guest, engine, table, handler):
    program = bare_guest(f"r0 = ##table\n{table or 'nop'}\nr1 = #3\nr0 = memw(r1+#0)\n{EXIT}"
                         f".p2align 8\ntable: nop; nop; nop\n{handler}")
    done = hexsim(f"--engine={engine}", program)
    assert done.returncode == 135
    assert "misaligned load in thread 0, packet 3\n" in done.stderr and "r1 = 0x00000003" in done.stderr


def test_deadlock_names_what_each_thread_waits_for(hexsim, standalone_c_guest):
    done = hexsim(standalone_c_guest("""static void lock(void *unused) { __asm__ volatile("k0lock"); }
        int main(void) { lock(0); thread_start(2, lock, 0); __asm__ volatile(".word 0x6440c000"); }"""))
    assert done.returncode == 124
    assert "thread 0 waits in wait" in done.stderr and "thread 2 waits in k0lock, which thread 0 holds" in done.stderr


def test_example(hexsim, standalone_guest, engine, hvx_length):
    done = hexsim(f"--engine={engine}", standalone_guest(EXAMPLE, hvx=hvx_length))
    product = sum(i % 251 * (i // 100) for i in range(1 << 14))
    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(rf"{hvx_length}-byte vectors\nscalar {product} in \d+ cycles\nHVX    {product} in \d+ cycles\n",
                        done.stdout)


def test_printf_and_division(hexsim, standalone_c_guest):
    done = hexsim(standalone_c_guest(r"""volatile long long wide = -1234567890123456789, by = 1000003;
        int main(int count, char **words) {
            printf("%lld %lld %llu %llx|%5d|%-5d|%05d|%3s|%c%%|%p|%zu\n", wide / by, wide % by,
                   (uint64_t)wide / by, (uint64_t)wide % by, -42, 42, -42, words[1], 'c', (void *)16, sizeof wide);
            return printf("%300s", "") - 200;
        }"""), "x")
    wide, by = 1234567890123456789, 1000003
    numbers = f"{-(wide // by)} {-(wide % by)} {(2**64 - wide) // by} {(2**64 - wide) % by:x}"
    assert (done.returncode, done.stdout) == (100, numbers + "|  -42|42   |-0042|  x|c%|0x10|8\n" + " " * 300)
