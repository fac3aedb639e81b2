"""Full disks, closed pipes and signals, under every output of every program."""
import json
import os
import re
import resource
import select
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import BUILD, HAS_JIT

QEMU, SIM = "compat/qemu-hexagon", "compat/hexagon-sim"
ENDINGS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]

# What it does is chosen by the first letter of its argument.
ACTOR = r"""
static void handle(int signal) { print("handled\n"), exit(signal); }
int main(int argc, char **argv) {
    char what = argc > 1 ? argv[1][0] : 0;
    if (what == 'h') CHECK(system_call(134, 15, ((long[5]){(long)handle}), 0, 8) == 0);
    if (what == 'l') CHECK(system_call(36, "victim", -100, "report") == 0);
    if (!what || what == 'l') return system_call(172) + system_call(172) + system_call(172) < 0;
    print("ready\n");
    if (what == 'r') system_call(63, 0, &what, 1);
    for (;;) if (what == 'c') system_call(172); else __asm__ volatile("");
}
"""


@pytest.fixture
def start(tmp_path, c_guest, standalone_c_guest):
    """start(command line, ...) starts one of the programs in a folder that has guests and a script."""
    (tmp_path / "suite").mkdir()
    (tmp_path / "tmp").mkdir()
    for name in ("guest", "suite/one.elf", "suite/two.elf"):
        shutil.copy(c_guest(ACTOR), tmp_path / name)
    shutil.copy(standalone_c_guest("int main(int argc, char **argv) { while (argc > 1) printf(\"ready\\n\"); }"),
                tmp_path / "bare")
    (tmp_path / "script").write_text("info registers\ncontinue\ninfo registers\n")
    with ExitStack() as stack:
        def launch(line, prepare=lambda: None, **options):
            def prepare_child():
                for number in ENDINGS:
                    signal.signal(number, signal.SIG_DFL)
                prepare()
            program, *arguments = line.split()
            defaults = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = subprocess.Popen([BUILD / program, *arguments], cwd=tmp_path, text=True, preexec_fn=prepare_child,
                                       env=os.environ | {"TMPDIR": str(tmp_path / "tmp")}, **defaults | options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process
        yield launch
    assert not [*tmp_path.glob("*.part"), *tmp_path.glob("tmp/*")]


def ending(process):
    """Its status and its messages. Its input stays open."""
    status = process.wait(timeout=60)
    return status, process.stderr.read() if process.stderr else None


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def break_pipe(descriptor):
    reader, writer = os.pipe()
    os.dup2(writer, descriptor)
    os.close(reader)


def fill_file(descriptor):
    os.dup2(os.open("full", os.O_WRONLY | os.O_CREAT), descriptor)
    limit_files(0)()


STREAM_TROUBLES = {
    "No space left on device": lambda descriptor: os.dup2(os.open("/dev/full", os.O_WRONLY), descriptor),
    "File too large": fill_file,
    "Broken pipe": break_pipe,
    "Bad file descriptor": os.close,
}
each_stream_trouble = pytest.mark.parametrize("cause", STREAM_TROUBLES)

REPORTS = [
    *(f"hexsim --{name}={{}} guest" for name in ("trace", "stats", "profile", "coverage")),
    *(f"hexsim-test --{name}={{}} suite" for name in ("junit", "coverage", "save-packets")),
    *(f"{SIM} --{name} {{}} bare" for name in ("statsfile", "pmu_statsfile", "ihist", "pctrace")),
]
LOG = f"{QEMU} -strace -D {{}} guest"


@each_stream_trouble
@pytest.mark.parametrize("line", [
    "hexsim --help", "hexsim --version", "hexsim-test --help", f"{SIM} --help", f"{QEMU} -h",
    "hexsim --disassemble guest", "hexsim --script=script guest spin", "hexsim --stats=/dev/stdout guest",
    "hexsim --trace=/dev/stdout guest spin", "hexsim-test suite", "hexsim-test --tap suite", "hexsim-test --list suite",
])
def test_standard_output_that_cannot_be_written(start, line, cause):
    status, errors = ending(start(line, lambda: STREAM_TROUBLES[cause](1)))
    runner_dies = cause == "Broken pipe" and re.fullmatch("hexsim-test (--tap )?suite", line)
    assert status == (-signal.SIGPIPE if runner_dies else 1 if QEMU in line else 125)
    assert re.fullmatch(f".*: cannot write (standard output|/dev/stdout|the listing): {cause}\n", errors)


@each_stream_trouble
@pytest.mark.parametrize("line", ["hexsim --strace guest calls", "hexsim --stats guest", f"{SIM} bare",
                                  f"{QEMU} -strace guest calls", "hexsim --strace --script=script guest calls",
                                  "hexsim --no-such-option"])
def test_standard_error_that_cannot_be_written(start, line, cause):
    assert ending(start(line, lambda: STREAM_TROUBLES[cause](2)))[0] == 125


def test_a_message_for_a_closed_stream_lands_in_no_report(start, tmp_path):
    process = start("hexsim --trace=trace --max-packets=2 guest", lambda: os.closerange(0, 3))
    assert ending(process)[0] == 124 and "stopped by" not in (tmp_path / "trace").read_text()


@pytest.mark.parametrize("line", [*(line for line in REPORTS if "save-packets" not in line), LOG])
@pytest.mark.parametrize("path, cause", [("missing/report", "No such file or directory"), ("tmp", "Is a directory"),
                                         ("/dev/full", "No space left on device")])
def test_a_report_that_cannot_be_written(start, line, path, cause):
    status, errors = ending(start(line.format(path)))
    assert status == (1 if line == LOG and path != "/dev/full" else 125) and f"cannot write {path}: {cause}" in errors


@pytest.mark.parametrize("line", REPORTS)
@pytest.mark.parametrize("earlier", [None, "hexsim-packets 1\n"])
def test_a_failed_write_leaves_what_was_there(start, tmp_path, line, earlier):
    report = tmp_path / "report"
    if earlier:
        report.write_text(earlier)
    process = start(line.format("report"), limit_files(20))
    status, errors = ending(process)
    if "test --coverage" in line:
        assert status == 125 and "report is not written" in errors and "File too large" in process.stdout.read()
    else:
        assert status == 125 and "cannot write report: File too large" in errors
        assert ("the earlier file is unchanged" in errors) == bool(earlier)
    assert (report.read_text() if report.exists() else None) == earlier


def test_a_report_keeps_its_link_and_its_permissions(start, tmp_path):
    (tmp_path / "real").write_text("earlier")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    assert ending(start("hexsim --stats=link guest")) == (0, "")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").stat().st_mode & 0o777 == 0o640
    assert "cut_short" not in json.loads((tmp_path / "real").read_text())


def test_a_report_reaches_a_descriptor_that_the_caller_holds(start, tmp_path):
    with open(tmp_path / "held", "w+") as held:
        print("earlier" * 9999, file=held, flush=True)
        assert ending(start(f"hexsim --stats=/dev/fd/{held.fileno()} guest", pass_fds=[held.fileno()])) == (0, "")
        held.seek(0)
        assert json.load(held)["packets"]


def test_a_guest_cannot_redirect_a_report(start, tmp_path):
    (tmp_path / "victim").write_text("precious")
    assert ending(start("hexsim --stats=report guest link")) == (0, "")
    assert (tmp_path / "victim").read_text() == "precious" and json.loads((tmp_path / "report").read_text())


@pytest.mark.parametrize("number", ENDINGS)
@pytest.mark.parametrize("line", ["hexsim guest spin", "hexsim guest read", f"{SIM} bare spin", f"{QEMU} guest read",
                                  "hexsim --compile-at-once guest spin", *["hexsim --engine=jit guest spin"] * HAS_JIT,
                                  "hexsim --script=script guest spin", "hexsim --script=script guest read",
                                  "hexsim --stop-at=999999999999 guest spin"])
def test_a_signal_says_where_the_guest_was(start, line, number):
    process = start(line)
    assert "ready\n" in iter(process.stdout.readline, "")
    process.send_signal(number)
    status, errors = ending(process)
    assert status == -number
    assert re.search(rf"killed by {number.name} in thread 0, packet \d+\n  0x\w+ <\w+", errors)


@pytest.mark.parametrize("number", ENDINGS)
@pytest.mark.parametrize("state", ["reading commands", "listening", "connected"])
def test_a_signal_ends_a_debugger_that_waits(start, number, state):
    process = start("hexsim --debug guest" if state == "reading commands" else "hexsim --gdb=0 guest")
    greeting = (process.stdout if state == "reading commands" else process.stderr).readline()
    with socket.socket() as link:
        if state == "connected":
            link.connect(("127.0.0.1", int(greeting.split(":")[-1])))
            link.sendall(b"$?#3f")
            assert link.recv(1) == b"+"
        process.send_signal(number)
        status, errors = ending(process)
    assert status == -number and errors.startswith(f"guest: killed by {number.name} in thread 0, packet 0\n")


@pytest.mark.parametrize("program", ["hexsim", QEMU])
def test_a_guest_s_own_handler_decides(start, program):
    process = start(f"{program} guest handle")
    process.stdout.readline()
    process.terminate()
    assert ending(process) == (15, "") and process.stdout.read() == "handled\n"


def test_an_ignored_signal_stays_ignored(start):
    process = start("hexsim --script=script guest spin", lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert "ready\n" in iter(process.stdout.readline, "")
    process.send_signal(signal.SIGHUP)
    time.sleep(0.1)
    process.terminate()
    assert ending(process)[0] == -signal.SIGTERM


@pytest.mark.parametrize("limit, cause, expected", [("", "SIGTERM", -signal.SIGTERM),
                                                    ("--timeout=0.3", "the time limit", 124)])
def test_reports_of_a_run_that_was_cut_short_say_so(start, tmp_path, limit, cause, expected):
    process = start(f"hexsim {limit} --stats --stats=stats --profile=profile --coverage=coverage --trace=trace "
                    "--trace-packets=0-9 guest spin")
    if not limit:
        process.stdout.readline()
        process.terminate()
    status, errors = ending(process)
    assert status == expected and f"cut short by {cause}\npackets: " in errors
    assert json.loads((tmp_path / "stats").read_text())["cut_short"] == cause
    assert (tmp_path / "trace").read_text().splitlines()[-2] == f"cut short by {cause}"
    assert f"cut short by {cause}" in subprocess.check_output(["callgrind_annotate", tmp_path / "profile"], text=True)
    assert set(re.findall("^TN:(.*)", (tmp_path / "coverage").read_text(), re.M)) == {"cut_short"}
    subprocess.run(["lcov", "--quiet", "--summary", tmp_path / "coverage"], check=True)


def test_hexagon_sim_s_files_say_so_too(start, tmp_path):
    process = start(f"{SIM} --statsfile stats --pmu_statsfile pmu --ihist histogram bare spin")
    process.stdout.readline()
    process.terminate()
    assert ending(process)[0] == -signal.SIGTERM
    assert all("cut short by SIGTERM\n" in (tmp_path / name).read_text() for name in ("stats", "pmu", "histogram"))


def test_an_interrupted_suite_s_coverage_says_so(start, tmp_path):
    (tmp_path / "suite/two.args").write_text("spin")
    process = start("hexsim-test -j1 --coverage=coverage suite")
    process.stdout.readline()
    process.terminate()
    assert ending(process)[0] == -signal.SIGTERM and (tmp_path / "coverage").read_text().startswith("TN:cut_short\n")


@pytest.mark.parametrize("line, stream, expected", [
    ("hexsim --trace=/dev/stdout guest spin", "stdout", -signal.SIGTERM),
    ("hexsim --strace guest calls", "stderr", -signal.SIGTERM),
    ("hexsim --strace --timeout=1 guest calls", "stderr", 124),
    ("hexsim --script=script guest spin", "stdout", -signal.SIGTERM),
    ("hexsim-test --tap suite", "stdout", -signal.SIGTERM),
])
def test_a_reader_that_takes_nothing_does_not_hold_up_the_end(start, line, stream, expected):
    reader, writer = os.pipe()
    while select.select([], [writer], [], 0)[1]:
        os.write(writer, bytes(4096))
    process = start(line, **{stream: writer})
    if expected != 124:
        await_stall(process)
        process.terminate()
    status, errors = ending(process)
    os.close(reader)
    os.close(writer)
    assert status == expected and (stream == "stderr" or "nothing reads it" in errors)


def await_stall(process):
    """Until it sleeps, having caught or blocked SIGTERM."""
    while True:
        status = Path(f"/proc/{process.pid}/status").read_text()
        masks = [int(mask, 16) for mask in re.findall(r"Sig(?:Cgt|Blk):\s*(\w+)", status)]
        if "(sleeping)" in status and any(mask >> signal.SIGTERM - 1 & 1 for mask in masks):
            return
        assert process.poll() is None
        time.sleep(0.01)


def test_a_named_pipe_is_waited_for_only_until_the_time_limit(start, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    status, errors = ending(start("hexsim --timeout=0.1 --stats=pipe guest"))
    assert status == 124 and "cannot write pipe: nothing reads it" in errors
    process = start("hexsim --stats=pipe guest")
    assert json.loads((tmp_path / "pipe").read_text()) and ending(process) == (0, "")
