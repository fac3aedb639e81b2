"""Whichever request for memory fails, a run either is as it would have been, or says why not."""
import os
import re
import resource
import shutil
import signal
import socket
import struct
import subprocess
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from conftest import BUILD, GUEST_CC, HAS_JIT, ROOT

pytestmark = pytest.mark.skipif(b"__asan_init" in (BUILD / "hexsim").read_bytes(),
                                reason="the sanitizer has an allocator of its own, and reserves terabytes")

# How many of a run's requests are tried, evenly spread. 1000 covers all.
SAMPLES = int(os.environ.get("STARVE_SAMPLES", 16))
NEVER = 2 ** 63

GUEST = r"""
static volatile int totals[1 << 17];
__attribute__((noinline)) void add(int index) { totals[index] += index; }
int main(int argc, char **argv) {
    for (int i = 0; i < (argc > 2 ? 9000000 : 200); i++) add(i * 600 % (1 << 17));
    print_hex(totals[600]);
    if (argc == 2) add(1 << 20);
    return 0;
}
"""
SCRIPT = "break add\ncontinue\nbacktrace\nprint index\nwatch totals[0]\ndisplay r0\ndelete\ncontinue\nreverse-stepi\n"
DISPLAY = "1: r0 = 0x00000000 (0)"


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    path = tmp_path_factory.mktemp("shim") / "starve.so"
    subprocess.run([GUEST_CC, "-D_GNU_SOURCE", "-shared", "-fPIC", ROOT / "tests/preload/starve.c", "-o", path],
                   check=True)
    return path


def converse(process):
    """A short session with the remote stub. Gives its replies."""
    greeting = process.stderr.readline()
    if "waiting" not in greeting:
        return greeting
    replies = b""
    with socket.create_connection(("127.0.0.1", int(greeting.split(":")[-1])), 60) as link, suppress(ConnectionError):
        for text in (b"qXfer:features:read:target.xml:0,3000", b"qRcmd," + b"backtrace".hex().encode(), b"g", b"D"):
            link.sendall(b"$%s#%02x" % (text, sum(text) % 256))
            reply = b""
            while not re.search(rb"\$(OK|[^O#][^#]*)#..$", reply) and (part := link.recv(1 << 16)):
                reply += part
            replies += reply
    return re.sub(r"#..\$O", "", replies.decode())  # Console text may come in any pieces.


@pytest.fixture
def run(tmp_path, c_guest, standalone_c_guest):
    """run(command line, ...) gives the status, the messages, the output, and the files written in `out`."""
    for folder in ("suite", "tmp", "out"):
        (tmp_path / folder).mkdir()
    for name in ("guest", "suite/one.elf"):
        shutil.copy(c_guest(GUEST, "-gz=zlib"), tmp_path / name)
    shutil.copy(standalone_c_guest('int main(void) { printf("bare\\n"); }'), tmp_path / "bare")
    (tmp_path / "script").write_text(SCRIPT)
    (tmp_path / "suite/one.stdout").write_text("00000258\n")
    (tmp_path / "suite/one.options").write_text("--engine=interp")

    def timeless(text):
        return re.sub(r"\d+\.\d+(?= s|\"| million)", "1.0", text)

    def launch(line, variables={}, **options):
        program, *arguments = line.split()
        with subprocess.Popen([BUILD / program, *arguments], cwd=tmp_path, text=True, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              env={"TMPDIR": tmp_path / "tmp"} | variables, **options) as process:
            try:
                replies = converse(process) if "--gdb" in line else ""
                output, errors = process.communicate(timeout=60)
            finally:
                process.kill()
        files = {file.name: timeless(file.read_text()) for file in (tmp_path / "out").iterdir()}
        for name in files:
            (tmp_path / "out" / name).unlink()
        assert not os.listdir(tmp_path / "tmp")
        status = process.returncode
        if status == -signal.SIGSEGV and "bad address" in errors:  # the guest's crash, not the simulator's
            status = 128 + signal.SIGSEGV
        return status, timeless(errors), timeless(replies + output), files
    return launch


@pytest.fixture
def starve(run, shim, tmp_path):
    """starve(command line, first, last) fails those requests. Gives the number of requests, and the run's result."""
    def launch(line, first=NEVER, last=NEVER):
        plan = tmp_path / "plan"
        plan.write_bytes(struct.pack("3Q", 0, first, last))
        result = run(line, {"LD_PRELOAD": shim, "STARVE_PLAN": plan})
        return struct.unpack_from("Q", plan.read_bytes())[0], result
    return launch


def spread(requests):
    return range(1, requests + 1, requests // SAMPLES + 1)


def admits_failure(name, text):
    """Whether a report that is not the usual one is whole, and claims no success."""
    if name == "junit":
        return any(part.tag in ("failure", "error") for part in ElementTree.fromstring(text).iter())
    if name == "packets":
        return len(text.splitlines()) == 1  # Its header, and no count.
    return re.search("cut[ _]short", text)


def is_the_same_session(output, usual):
    """The debugger may go on without a display or without its history, if it says so. All else must be as usual."""
    notice = "no memory for|no history, since|history starts afresh"
    cannot_go_back = re.search("no history, since|no further back", output)

    def compared(text):
        if cannot_go_back:
            text = "".join(text.partition(re.search("exited with .*", usual)[0])[:2])
        return [line for line in text.splitlines() if not re.search(notice, line) and line != DISPLAY]
    return re.search(notice, output) and compared(output) == compared(usual)


def is_true(line, result, usual):
    status, errors, output, files = result
    if result == usual:
        return True
    if status == 0 and "--script" in line:
        return errors == usual[1] and is_the_same_session(output, usual[2])
    # For these, 1 stands for a test, a start or a command that failed.
    failures = (125, 126, *[1] * bool(re.search("hexsim-test|qemu|--script", line)))
    whole = all(text == usual[3].get(name) or admits_failure(name, text) for name, text in files.items())
    told = re.search("(out of|no|Cannot allocate) memory|Memory exhausted", errors + output)
    return told and whole and (status in failures or status == usual[0] == 128 + signal.SIGSEGV)


LINES = [
    "hexsim --deterministic guest",
    "hexsim --strace --deterministic guest fault",
    "hexsim --disassemble guest",
    "hexsim --coverage=out/coverage guest",
    "hexsim --profile=out/profile --stats=out/stats --stats guest",
    "hexsim --deterministic --timing --profile=out/profile --stats=out/stats --annotate=out/loops "
    "--report=out/page guest",
    "hexsim --deterministic --trace=out/trace --trace-function=add guest",
    "hexsim --deterministic --script=script guest",
    "hexsim --deterministic --gdb=0 guest",
    "hexsim-test --junit=out/junit --coverage=out/coverage --save-packets=out/packets --filter=one suite",
    "compat/hexagon-sim --statsfile out/stats --ihist out/histogram bare",
    "compat/qemu-hexagon -E A=b guest",
]


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("lasting", [False, True])
def test_each_request_in_turn(starve, line, lasting):
    requests, usual = starve(line)
    assert requests > 5 and usual[0] == (139 if "fault" in line else 0)
    assert "--script" not in line or DISPLAY in usual[2] and "Undone:" in usual[2]
    results = {first: starve(line, first, NEVER if lasting else first)[1] for first in spread(requests)}
    assert not {first: result for first, result in results.items() if not is_true(line, result, usual)}
    assert any(result != usual for result in results.values())


@pytest.mark.parametrize("limit, start", [(resource.RLIMIT_DATA, 0), (resource.RLIMIT_AS, 4096)], ids=["-d", "-v"])
@pytest.mark.parametrize("line", ["hexsim --compile-at-once --coverage=out/coverage guest for long",
                                  *["hexsim --engine=jit guest"] * HAS_JIT])
def test_ulimit(run, limit, start, line):
    usual = run(line)
    results = {megabytes: run(line, preexec_fn=lambda: resource.setrlimit(limit, [start + megabytes << 20] * 2))
               for megabytes in (4, 24, 28, 32, 64, 128, 384, 448, 640)}
    assert not {megabytes: result[:2] for megabytes, result in results.items() if not is_true(line, result, usual)}
    assert results[4] != usual == results[128]
