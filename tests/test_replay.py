"""--record and --replay. What a replay must do is what the recorded run did."""
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
import zlib

import pytest

from test_linux_calls import CASES, FOLDER
from test_remote import NO_LOADER, PIE

LINUX = '#include "tests/guests/linux/linux.h"\n'
FLAKY = """
int sample, *volatile pointer = &sample;
__attribute__((noinline)) void choose(unsigned random) {
    if (random % 4 == 0)
        pointer = 0;
}
int main(void) {
    unsigned random;
    system_call(278, &random, sizeof random, 0);
    for (volatile unsigned turns = random >> 20; turns; turns--) continue;
    choose(random);
    print_hex(random);
    return *pointer;
}"""
SPIN = 'int main(void) { print("spinning\\n"); for (;;) __asm__ volatile(""); }'
FILE_HEADER, BLOCK_HEADER = 16, 20


def without_hints(report):
    return re.sub(r" +To stop .*|hexsim: child .*", "", report).split()


@pytest.fixture
def desk(tmp_path_factory):
    """Another folder, which replays must leave empty."""
    folder = tmp_path_factory.mktemp("desk")
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def replay(hexsim, tmp_path, desk):
    return lambda *options, **more: hexsim(f"--replay={tmp_path}/run", *options, cwd=desk, env={"OTHER": "1"}, **more)


@pytest.fixture
def round_trip(hexsim, replay):
    """Records a run, checks that its replay looks the same, and gives both."""
    def run(*words, **options):
        first = hexsim("--record=run", *words, **options)
        again = replay()
        assert (again.returncode, again.stdout) == (first.returncode, first.stdout), again.stderr
        if "(child process)" in first.stderr:
            assert "--replay-child=" in again.stderr
        else:
            assert without_hints(again.stderr) == without_hints(first.stderr)
        return first, again
    return run


@pytest.fixture
def debug(replay):
    return lambda *commands, options=(): replay("--debug", *options, input="\n".join(commands) + "\n")


@pytest.fixture
def case(guest, tmp_path):
    """case(text) gives the words that run it as the body of a case of tests/guests/linux/linux.h."""
    def build(text):
        (tmp_path / "case.c").write_text(LINUX + "CASE(only) {\n" + text + "\n}\n")
        return guest(tmp_path / "case.c", f"-ffile-prefix-map={tmp_path}=."), "only"
    return build


@pytest.fixture
def dynamic_crash(guest, tmp_path):
    """The words that run a program whose library faults."""
    (tmp_path / "root/lib").mkdir(parents=True)
    (tmp_path / "library.c").write_text("int plug(int count) { return *(volatile int *)(8 * count); }")
    shutil.copy(guest("linux/dynamic_loader.c", *PIE, NO_LOADER), tmp_path / "root/lib/ld-test.so.1")
    shutil.copy(guest(tmp_path / "library.c", "-O0", *PIE, NO_LOADER, "-Wl,-e,plug"), tmp_path / "root/lib/library.so")
    return "--sysroot=root", guest("tour.c", "-O0", *PIE, "-Wl,-pie,--dynamic-linker=/lib/ld-test.so.1")


@pytest.fixture
def crash(hexsim, c_guest, tmp_path):
    """The report of a recorded crash, whose program has been deleted."""
    shutil.copy(c_guest(FLAKY), tmp_path / "flaky")
    done = next(done for done in (hexsim("--record=run", "flaky") for _ in range(200)) if done.returncode)
    (tmp_path / "flaky").unlink()
    assert done.returncode == 128 + signal.SIGSEGV and "hexsim --debug --replay=run" in done.stderr
    return done


def test_a_flaky_crash_happens_again_at_the_same_packet(crash, replay, engine):
    again = replay(f"--engine={engine}")
    assert (again.returncode, again.stdout) == (crash.returncode, crash.stdout)
    assert without_hints(again.stderr) == without_hints(crash.stderr)


def test_the_debugger_opens_at_the_fault_and_goes_back_to_its_cause(crash, debug):
    done = debug("watch pointer", "reverse-continue", "backtrace", "delete", "continue")
    packet = re.search(r"packet \d+", crash.stderr)[0]
    assert re.search(r"Before the packet at .*<choose\+.* guest.c:[45]", done.stdout), done.stdout
    assert packet in done.stdout.lower().split("watchpoint")[0] and f"in thread 0, {packet}" in done.stdout
    assert done.stdout.count(crash.stdout) == 1


def test_an_edit_that_needs_other_answers_ends_the_replay(hexsim, c_guest, debug):
    program = c_guest('volatile int count = 1; int main(void) { if (count > 1) system_call(34, -100, "made", 0777); }')
    hexsim("--record=run", program)
    assert "the run has left its recording" in debug("break main", "continue", "set count = 2", "continue").stdout


@pytest.mark.parametrize("source, name", CASES)
def test_each_kind_of_call(round_trip, guest, source, name):
    first, _ = round_trip("--timeout=30", guest(FOLDER / f"{source}.c"), name)
    assert first.returncode == 0, first.stderr


def test_input_and_arguments_are_kept(round_trip, c_guest):
    program = c_guest("""int main(int argc, char **argv) {
        char text[64];
        write(2, text, system_call(63, 0, text, sizeof text));
        print(argv[1]), print(argv[2]);
    }""")
    _, again = round_trip(program, "a=b\n", "", input="typed")
    assert (again.stdout, again.stderr) == ("a=b\n", "typed")


def test_only_what_went_to_the_standard_streams_is_printed(round_trip, case):
    _, again = round_trip(*case("""
        int copy = sys(DUP, 1);
        sys(DUP3, create("file", "", 0), 1, 0);
        print("to the file");
        print_to(copy, "to the copy");"""))
    assert again.stdout == "to the copy"


def test_a_recording_holds_only_the_variables_that_are_named(round_trip, case, tmp_path):
    words = case("""
        static char text[PAGE];
        for (char **variable = environment; *variable; variable++) print(*variable), print(" ");
        sys(READ, sys(OPENAT, HERE, "/proc/self/environ", O_RDONLY), text, sizeof text);
        sys(READ, sys(OPENAT, HERE, "/proc/thread-self/environ", O_RDONLY), text, sizeof text);
        if (fork()) sys(WAIT4, -1, 0), print("done");""")
    first, _ = round_trip("--env=BOARD", "--env=MODE=fast", *words, env={"TOKEN": "hush" * 100, "BOARD": "evk"})
    assert first.stdout.split() == ["BOARD=evk", "MODE=fast", "done"]
    assert not re.search(b"hush|TOKEN", (tmp_path / "run").read_bytes())


def test_a_replay_changes_no_file_and_signals_no_process(hexsim, case, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        words = case(f"""
            create("made", "x", 1);
            CHECK(sys(UNLINKAT, HERE, "removed", 0) == 0 && sys(KILL, {other.pid}, SIGSTOP) == 0);
            *(char *)sys(MMAP, 0, PAGE, PROT_RW, MAP_SHARED, sys(OPENAT, HERE, "mapped", O_RDWR), 0) = 'n';""")
        for options in (["--record=run", *words], ["--replay=run"]):
            (tmp_path / "made").unlink(missing_ok=True)
            (tmp_path / "removed").touch()
            (tmp_path / "mapped").write_text("o")
            assert hexsim(*options).returncode == 0
            other.send_signal(signal.SIGCONT if len(options) > 1 else 0)
        state = open(f"/proc/{other.pid}/stat").read().split()[2]
        other.kill()
    assert state != "T" and (tmp_path / "mapped").read_text() == "o"
    assert (tmp_path / "removed").exists() and not (tmp_path / "made").exists()


def test_threads_timers_and_a_child_race_as_they_did(round_trip, case):
    first, _ = round_trip(*case("""
        volatile uint32_t *shared = (uint32_t *)map_pages(1, PROT_RW, MAP_SHARED), digest = 0;
        int child = fork();
        for (int i = 0; i < 300; i++) {
            for (int64_t spin = now() % 4096; spin; spin--) digest = digest * 31 + *shared;
            *shared = !child;
            if (i % 100) sys(YIELD); else sleep_for(1);
        }
        if (child) wait_status(child);
        print_hex(digest);"""))
    assert len(first.stdout.split()) == 2


def test_a_child_is_replayed_on_request(round_trip, replay, debug, case):
    first, again = round_trip(*case("""
        print("before ");
        if (!fork()) print("first "), exit(0);
        sys(WAIT4, -1, 0);
        if (!fork()) print("second "), *(volatile int *)BAD = 1;
        sys(WAIT4, -1, 0);
        print("after");"""))
    assert again.stdout == "before first second after" and "child 1" not in again.stderr
    child = replay(re.search("--replay-child=2", again.stderr)[0])
    assert (child.returncode, child.stdout) == (128 + signal.SIGSEGV, "before second ")
    assert without_hints(child.stderr) == without_hints(first.stderr.replace(" (child process)", ""))
    assert "Breakpoint 1\n" in debug("break main", "reverse-continue", options=["--replay-child=2"]).stdout
    assert "holds no child 3" in replay("--replay-child=3").stderr


def test_an_executed_program_is_kept_too(hexsim, replay, c_guest, tmp_path):
    shutil.copy(c_guest('int main(void) { print("second"); return 7; }'), tmp_path / "second")
    hexsim("--record=run", c_guest('int main(int argc, char **argv) { system_call(221, "second", argv, 0); }'))
    (tmp_path / "second").unlink()
    again = replay()
    assert (again.returncode, again.stdout) == (7, "second")


def test_libraries_are_kept_and_extracted(dynamic_crash, hexsim, replay, tmp_path):
    first = hexsim("--record=run", *dynamic_crash)
    shutil.rmtree(tmp_path / "root")
    again = replay()
    assert "library.c:1" in first.stderr and without_hints(again.stderr) == without_hints(first.stderr)
    hexsim("--replay=run", "--extract=out")
    assert sorted(os.listdir(tmp_path / "out")) == ["ld-test.so.1", "library.so", "tour.elf"]


def test_a_host_program_is_not_run_again(hexsim, replay, c_guest, tmp_path):
    hexsim("--record=run", c_guest("""int main(void) {
        static char *words[] = {"sh", "-c", "> made", 0};
        system_call(221, "/bin/sh", words, 0);
    }"""))
    again = replay()
    assert (tmp_path / "made").exists() and again.returncode == 124 and "execve of a host program" in again.stderr


def test_a_separate_debug_file_is_kept(hexsim, replay, c_guest, llvm_tool, tmp_path):
    program, objcopy = c_guest("int main(void) { return *(volatile int *)8; }"), llvm_tool("llvm-objcopy")
    subprocess.run([objcopy, "--only-keep-debug", program, tmp_path / "debug"], check=True)
    subprocess.run([objcopy, "--strip-all", "--add-gnu-debuglink=debug", program, "stripped"], cwd=tmp_path, check=True)
    hexsim("--record=run", "stripped")
    (tmp_path / "debug").unlink()
    assert "guest.c:1" in replay().stderr


def test_programs_are_extracted_without_replacing_a_file(hexsim, c_guest, tmp_path):
    program = c_guest("int main(void) { return 7; }")
    shutil.copy(program, tmp_path / ".first")
    hexsim("--record=run", "./.first")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/first").write_text("kept")
    for _ in range(2):
        done = hexsim("--replay=run", "--extract=out")
        assert done.returncode == 7 and "extracted out/first.2" in done.stderr
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == {
        "first": b"kept", "first.2": program.read_bytes()}
    assert "cannot write run/first: Not a directory" in hexsim("--replay=run", "--extract=run").stderr


@pytest.mark.parametrize("option", ["--schedule-seed=5", "--coverage=c.info", "--profile=p.out", "--stats=s.json",
                                    "--deterministic", "--save-packets=counts", "--core=core"])
def test_other_options_do_not_upset_a_recording(round_trip, case, option):
    first, _ = round_trip(option, *case("""
        static Thread other;
        static volatile int total;
        int child = fork();
        if (!child) exit(0);
        start(&other, (void *)now);
        while (other.id) total++;
        wait_status(child);
        print_hex(total);"""))
    assert first.returncode == 0


def test_bare_metal(round_trip, standalone_c_guest):
    first, _ = round_trip(standalone_c_guest("""int main(void) {
        register int call __asm__("r0") = 7; // reads a character
        __asm__ volatile("trap0(#0)" : "+r"(call) : : "r1", "memory");
        return call;
    }"""), input="A")
    assert first.returncode == ord("A")


def test_the_machines_options_are_kept(round_trip, asm_guest):
    first, _ = round_trip("--allow-misaligned", "--sandbox=.", asm_guest("r0 = memw(sp+##1)\nr0 = #5"))
    assert first.returncode == 5


@pytest.mark.parametrize("limit", ["--max-packets=1234567", "--timeout=0.1"])
def test_a_limit_strikes_at_the_same_packet(round_trip, debug, c_guest, limit):
    first, _ = round_trip(limit, c_guest(SPIN))
    packet = int(re.search(r"at packet (\d+)", first.stderr)[1])
    assert first.returncode == 124 and f"acket {packet - 1}" in debug("reverse-stepi").stdout


@pytest.fixture
def spinning(build_folder, tmp_path):
    def start(*words):
        process = subprocess.Popen([build_folder / "hexsim", *words], cwd=tmp_path, text=True, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE)
        assert process.stdout.readline() == "spinning\n"
        return process
    return start


def test_a_signal_comes_at_the_same_packet(spinning, replay, c_guest):
    process = spinning("--record=run", c_guest(SPIN))
    process.terminate()
    report = process.communicate()[1]
    again = replay()
    assert (again.returncode, again.stderr) == (128 + signal.SIGTERM, report)


def test_a_run_that_is_killed_leaves_what_it_had_done(spinning, replay, c_guest, tmp_path):
    process = spinning("--record=run", c_guest(SPIN))
    size = (tmp_path / "run").stat().st_size
    while (tmp_path / "run").stat().st_size == size:
        time.sleep(0.01)
    process.kill()
    process.communicate()
    again = replay()
    assert (again.returncode, again.stdout) == (125, "spinning\n") and "cut short at packet" in again.stderr


def test_a_replay_can_be_interrupted(hexsim, spinning, c_guest):
    hexsim("--record=run", "--timeout=0.3", c_guest(SPIN))
    process = spinning("--replay=run", "--engine=reference")
    process.terminate()
    assert "killed by SIGTERM" in process.communicate()[1] and process.returncode == -signal.SIGTERM


def test_a_full_disk_is_reported(hexsim, replay, c_guest):
    program = c_guest("char big[1 << 20]; int main(void) { system_call(278, big, sizeof big, 0); }")
    done = hexsim("--record=run", program, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19,) * 2))
    assert done.returncode == 125 and "cannot write run: File too large" in done.stderr
    assert "cut short" in replay().stderr


def test_a_run_that_does_not_start_leaves_the_earlier_file(hexsim, tmp_path):
    (tmp_path / "run").write_text("earlier")
    assert hexsim("--record=run", "missing").returncode == 127
    assert os.listdir(tmp_path) == ["run"] and (tmp_path / "run").read_text() == "earlier"


def with_setting(data, old, new):
    """Edits the first block, and mends its checksums as docs/replay.md describes them."""
    kind, process, size = struct.unpack_from("<3I", data, FILE_HEADER)
    start = FILE_HEADER + BLOCK_HEADER
    body = data[start:start + size].replace(old, new, 1)
    head = struct.pack("<4I", kind, process, size, zlib.crc32(body))
    return data[:FILE_HEADER] + head + struct.pack("<I", zlib.crc32(head)) + body + data[start + size:]


@pytest.mark.parametrize("damage, complaint", [
    (lambda data: b"", "the file is empty"),
    (lambda data: b"#!/bin/sh\n" * 9, "not a recording"),
    (lambda data: data[:8] + b"\2" + data[9:], "its format is version 2, and this hexsim reads version 1"),
    (lambda data: data[:12], "truncated"),
    (lambda data: data[:500], "truncated"),
    (lambda data: data[:-1], "truncated"),
    (lambda data: data[:26] + b"\1" + data[27:], "damaged: the block at byte 16 has a wrong header"),
    (lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:], "damaged: the block at byte 16 does not match"),
    (lambda data: with_setting(data, b"program=", b"quantum="), "a setting that this hexsim lacks: quantum"),
    (lambda data: with_setting(data, b"argument=1", b"argument=2"), "the run went otherwise"),
])
def test_a_damaged_file_gets_a_clear_error(hexsim, c_guest, tmp_path, damage, complaint):
    hexsim("--record=run", c_guest("int main(int argc, char **argv) { return *argv[1]; }"), "1")
    (tmp_path / "run").write_bytes(damage((tmp_path / "run").read_bytes()))
    done = hexsim("--replay=run")
    assert done.returncode == 125 and "hexsim: run: " in done.stderr and complaint in done.stderr, done.stderr


@pytest.mark.parametrize("words, complaint", [
    (["--replay=run", "program"], "leave out program"), (["--replay=run", "--arch=v66"], "leave out --arch"),
    (["--replay=run", "--record=other"], "neither --record"), (["--record=run", "--debug", "program"], "--replay"),
    (["--replay-child=1", "program"], "needs --replay"), (["--replay=run", "--trace=run"], "run"),
    (["--replay=run", "--save-packets=p"], "speed gate"), (["--extract=out", "program"], "needs --replay"),
    (["--replay=missing"], "missing: No such file")])
def test_bad_usage(hexsim, tmp_path, words, complaint):
    (tmp_path / "run").write_text("kept")
    done = hexsim(*words)
    assert done.returncode == 125 and complaint in done.stderr and (tmp_path / "run").read_text() == "kept"
