"""hexsim-test. Each report is read by a program that its users have."""
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

# What it does is chosen by the first letter of its first argument.
ACTOR = r"""
static char block[4096];
int main(int argc, char **argv) {
    switch (argc > 1 ? argv[1][0] : 0) {
    case 'a': for (int i = 2; i < argc; i++) print("["), print(argv[i]), print("]\n"); break;
    case 'c': for (long size; (size = system_call(63, 0, block, sizeof block)) > 0;) write(1, block, size); break;
    case 'd':
        CHECK(system_call(34, -100, "made", 0700) == 0 && system_call(34, -100, "made/closed", 0) == 0);
        break;
    case 'e': while (argv[argc + 1]) argc++; break;
    case 'f': return *(volatile int *)8;
    case 'l':
        for (int i = 0; i < 256; i++) write(2, memset(block, '.', sizeof block), sizeof block);
        return *(volatile int *)8;
    case 'o': // an orphan in a session of its own makes the folder argv[2]
        if (system_call(220, 17) == 0) system_call(157), system_call(34, -100, argv[2], 0700);
        for (;;) system_call(73, 0, 0, ((long[4]){1}));
    case 's': for (;;) __asm__ volatile("");
    case 'x': return argv[1][1] - '0';
    case 'z': system_call(129, system_call(172), 19); break;
    }
    return 0;
}
"""


@pytest.fixture
def add(tmp_path, c_guest):
    """add(name, args=..., stdout_bin=...) puts a program into the suite, with files beside it."""
    def place(name, program=None, **files):
        path = tmp_path / "suite" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(program or c_guest(ACTOR), f"{path}.elf")
        for suffix, content in files.items():
            Path(f"{path}.{suffix.replace('_', '.')}").write_bytes(os.fsencode(content))
    return place


@pytest.fixture
def start(tmp_path, build_folder):
    def launch(*arguments, variables={}, **options):
        (tmp_path / "tmp").mkdir(exist_ok=True)
        defaults = {"cwd": tmp_path, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                    "env": os.environ | {"TMPDIR": str(tmp_path / "tmp")} | variables}
        return subprocess.Popen([build_folder / "hexsim-test", *map(str, arguments)], **defaults | options)
    return launch


@pytest.fixture
def runner(start, tmp_path):
    def run(*arguments, **options):
        process = start(*arguments, **options)
        output, errors = process.communicate(timeout=120)
        assert "Sanitizer" not in errors and "runtime error:" not in errors, errors
        assert list((tmp_path / "tmp").iterdir()) == []
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)
    return run


def verdicts(done):
    return dict(re.findall(r"^(?:PASS|FAIL) suite/(.*)\.elf(?:: (.*))? \(\S+ s\)$", done.stdout, re.M))


@pytest.fixture
def reproduce(tmp_path):
    def run(done):
        command = re.search(r"to reproduce:\n +(.*)", done.stdout)[1]
        return subprocess.run(["bash", "-c", command], capture_output=True, text=True, errors="replace",
                              env=os.environ | {"TMPDIR": str(tmp_path)})
    return run


def test_only_programs_are_found_and_each_once(runner, add, c_guest, tmp_path):
    for name in ("b", "deep/er/a", ".hidden/c", "CMakeFiles/d"):
        add(name)
    add("object", c_guest("int main(void) { return 0; }", "-c"))
    shutil.copy(c_guest(ACTOR), tmp_path / "suite/plain")
    shutil.copy("/bin/true", tmp_path / "suite")
    (tmp_path / "suite/loop").symlink_to(".")
    (tmp_path / "suite/nowhere").symlink_to("missing")
    os.mkfifo(tmp_path / "suite/pipe")
    done = runner("--list", "./suite/", tmp_path / "suite/b.elf")
    assert done.stdout.split() == ["suite/b.elf", "suite/deep/er/a.elf", "suite/plain"]


def test_statuses(runner, add, tmp_path):
    add("zero")
    assert runner("suite").returncode == 0
    add("three", args="x3")
    add("wanted", args="x3", status="3")
    add("unwanted", status="3")
    add("fault", args="f", status="139 # on purpose")
    add("limited", args="s", options="--max-packets 100", status="124")
    (tmp_path / "suite/empty.elf").touch()
    done = runner("suite")
    assert verdicts(done) == {"zero": "", "wanted": "", "fault": "", "limited": "",
                              "three": "exit status 3, expected 0", "unwanted": "exit status 0, expected 3",
                              "empty": "exit status 126, expected 0"}
    assert done.returncode == 1 and "\n4 passed, 3 failed (" in done.stdout


@pytest.mark.parametrize("save", [
    lambda text: text,
    lambda text: text.rstrip("\n"),
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
], ids=["clean", "unended", "windows"])
def test_files_beside_a_program(runner, add, tmp_path, save):
    add("args", args=save("# a remark\na 'one  word' \"it's \\\"\" \\\n x\\ y '' é#\n{dir}/data\n"),
        stdout=save(f"[one  word]\n[it's \"]\n[x y]\n[]\n[é#]\n[{tmp_path}/suite/data]\n"))
    add("input", args=save("c\n"), stdin=save("1\n2\n"), stdout_bin="1\n2\n")
    add("output", args="c", stdin_bin=save("1\n2\n"), elf_stdout="1\n2\n")
    add("status", args="s", options=save("--engine=interp\n--max-packets=9\n"), status=save("124\n"))
    assert verdicts(runner("suite")) == {"args": "", "input": "", "output": "", "status": ""}


def test_faults_in_those_files_are_named(runner, add):
    add("quote", args="a\nb 'c\n")
    add("status", status="256")
    add("wide", stdout="text".encode("utf-16"))
    add("both", stdin="", stdin_bin="")
    add("option", options="--fast")
    add("word", options="hvx-length=64")
    done = runner("suite")
    assert verdicts(done) == {
        "quote": "suite/quote.args:2: a quotation does not end",
        "status": "suite/status.status must hold one number from 0 to 255",
        "wide": "suite/wide.stdout holds NUL bytes: save it as UTF-8, or add .bin to its name if it is not text",
        "both": "there is both suite/both.stdin and suite/both.stdin.bin: keep one",
        "option": "exit status 125, expected 0", "word": "exit status 125, expected 0"}
    assert "unknown option --fast" in done.stdout and "options must all start with --" in done.stdout


def test_a_mismatch_shows_a_diff_however_late_it_comes(runner, add, reproduce):
    lines = "".join(f"{number}\n" for number in range(40000))
    add("text", args="c", stdin=f"\ufeff{lines}got\r\nend", stdout=f"{lines}wanted\nend\n")
    done = runner("suite")
    assert verdicts(done) == {"text": "output differs"}
    assert "     39999\n    -wanted\n    +got\n     end\n" in done.stdout
    assert reproduce(done).stdout == f"{lines}got\nend\n"


def test_only_blank_lines_at_the_end_are_ignored(runner, add):
    add("end", args="c", stdin="a\n", stdout="a\n \n\n")
    add("middle", args="c", stdin="a\nb\n", stdout="a\n\nb\n")
    add("far", args="c", stdin="a" + "\n" * 50000 + "b\n", stdout="a\n")
    assert verdicts(runner("suite")) == {"end": "", "middle": "output differs", "far": "output differs"}


def test_exact_bytes_stay_exact(runner, add):
    data = b"\xef\xbb\xbf\0\r\n\xff"
    add("same", args="c", stdin_bin=data, stdout_bin=data)
    add("other", args="c", stdin_bin=data, stdout_bin=data.replace(b"\r", b""))
    assert verdicts(runner("suite")) == {"same": "", "other": "output differs at offset 4 (7 bytes, expected 6)"}


def test_a_fault_comes_with_its_report_and_a_command(runner, add, reproduce):
    add("it's $HOME\n\udcff", args="l")
    done = runner("suite")
    assert "<main+0x" in done.stdout and "The packet changed nothing" in done.stdout
    left_out = int(re.search(r"\[(\d+) bytes left out\]", done.stdout)[1])
    assert 2**20 - 2**16 < left_out < 2**20 - 2**16 + 2000 and len(done.stdout) < 2**16 + 2000
    assert reproduce(done).returncode == 139


def test_each_test_has_an_empty_folder(runner, add):
    for name in "abcde":
        add(name, args="d")
    assert runner("-j2", "suite").returncode == 0


def test_a_standalone_program(runner, add, standalone_c_guest):
    add("bare", standalone_c_guest('int main(void) { printf("%d\\n", 6 * 7); return 3; }'), stdout="42", status="3")
    assert verdicts(runner("--save-packets=counts", "suite")) == {"bare": ""}


def test_time_limits(runner, add):
    add("spins", args="s", status="124", options="--timeout=0.2")
    add("stopped", args="z")
    done = runner("--timeout=0.1", "-j2", "suite")
    assert verdicts(done) == {"spins": "timed out after 0.2 s", "stopped": "timed out after 0.1 s"}
    assert "stopped by the time limit" in done.stdout


def test_options_for_all_tests_come_before_their_own(runner, add):
    add("plain")
    add("own", options="--max-packets=1000")
    assert verdicts(runner("-X", "--max-packets=2", "suite")) == {"own": "", "plain": "exit status 124, expected 0"}


def test_filter_and_shards(runner, add):
    for name in ("a1", "a2", "b", "a3", "a4"):
        add(name)
    shards = [set(verdicts(runner("--filter=/a[0-9]", f"--shard={index}/3", "suite"))) for index in (1, 2, 3)]
    assert shards == [{"a1", "a4"}, {"a2"}, {"a3"}]
    assert runner("--shard=9/9", "suite").returncode == 0


@pytest.mark.parametrize("arguments, message", [
    ("", "no PATH"), ("missing", "missing: No such file"), ("tmp", "found no Hexagon program in tmp"),
    ("suite/a.args", "neither a Hexagon program nor a folder"), ("--filter=zzz suite", "no test's name matches"),
    ("--filter=( suite", "regular expression"), ("--shard=0/2 suite", "I/N"), ("--shard=3/2 suite", "I/N"),
    ("-j0 suite", "--jobs"), ("--timeout=soon suite", "seconds"), ("--hvx-length=64 suite", "goes after -X"),
    ("--junit=missing/report.xml suite", "cannot write"), ("--junit=/dev/full suite", "No space"),
    ("--max-growth=5 suite", "needs --check-packets"), ("--check-packets=missing suite", "No such file"),
    ("--save-packets=suite/a.args suite", "not a file of packet counts"),
])
def test_bad_usage(runner, add, arguments, message):
    add("a", args="x0")
    done = runner(*arguments.split())
    assert done.returncode == 125 and message in done.stderr


AWKWARD_NAME = "<a & \"b\"> é # SKIP\nok 9\udcff"
AWKWARD_OUTPUT = bytes(range(256)) + "]]> é \uffff\nok 7\nBail out!\n".encode() + b"\xed\xa0\x80\xf4\x90\x80\x80\xc3"


def test_junit(runner, add, tmp_path):
    add("good")
    add("broken", status="?")
    add(AWKWARD_NAME, args="c", stdin_bin=AWKWARD_OUTPUT, status="1")
    runner("--junit=report.xml", "suite")
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["3", "1", "1", "0"]
    failed = suite.find("testcase[failure]")
    assert failed.get("name") == "suite/<a & \"b\"> é # SKIP\\x0aok 9\\xff.elf"
    assert failed.find("failure").get("message") == "exit status 0, expected 1"
    assert "\\xfe\\xff]]> é \\xef\\xbf\\xbf\nok 7\n" in failed.find("system-out").text
    assert suite.find("testcase[error]").get("name") == "suite/broken.elf"


def test_tap(add, tmp_path, build_folder):
    def prove():
        return subprocess.run(["prove", "--exec", f"{build_folder}/hexsim-test --tap -j1 --", "suite/good.elf"],
                              cwd=tmp_path, text=True, capture_output=True)
    add("good")
    assert "Result: PASS" in prove().stdout
    add(AWKWARD_NAME, args="c", stdin_bin=AWKWARD_OUTPUT, status="1")
    tap = subprocess.run([build_folder / "hexsim-test", "--tap", "-j1", "suite"], cwd=tmp_path, capture_output=True)
    (tmp_path / "saved.tap").write_bytes(tap.stdout)
    summary = subprocess.run(["prove", "--exec", "cat", "saved.tap"], cwd=tmp_path, text=True, capture_output=True)
    assert "Tests: 2 Failed: 1)\n  Failed test:  1\n" in summary.stdout and "Parse errors" not in summary.stdout


def test_a_terminal_gets_progress_and_failures(runner, add):
    add("good")
    add("bad", args="x1")
    ours, theirs = pty.openpty()
    runner("suite", stdout=theirs, variables={"TERM": "xterm"})
    shown = ""
    while "1 passed, 1 failed" not in shown:  # a terminal hands its text over in pieces
        assert select.select([ours], [], [], 60)[0], shown
        shown += os.read(ours, 65536).decode()
    assert "[0/2, 0 failed] suite/bad.elf" in shown and "FAIL suite/bad.elf" in shown and "PASS" not in shown


def processes_in(folder):
    def directory(process):
        try:
            return os.readlink(process / "cwd")
        except OSError:
            return ""
    return [process.name for process in Path("/proc").glob("[0-9]*") if directory(process).startswith(str(folder))]


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="processes are found through /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption_leaves_a_report_and_no_process(start, add, tmp_path, number):
    add("1")
    add("2", args="o {dir}/ready")
    add("3")
    process = start("-j1", "--junit=report.xml", "suite", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    while not (tmp_path / "suite/ready").exists():
        assert process.poll() is None
        time.sleep(0.02)
    assert len(processes_in(tmp_path / "tmp")) == 2
    process.send_signal(number)
    assert re.search(r"STOP suite/2.elf.*killed by SIGTERM.*guest.c:.*1 passed, 0 failed, 2 interrupted or not run",
                     process.communicate()[0], re.S)
    assert process.returncode == -number
    assert processes_in(tmp_path / "tmp") == [] and list((tmp_path / "tmp").iterdir()) == []
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//skipped")) == 2


@pytest.fixture
def add_packets(add, asm_guest):
    """Two packets set up the loop, and two exit."""
    return lambda name, packets: add(name, asm_guest(f"r0 = #0\nloop0(1f,#{packets - 4})\n1: {{ nop }}:endloop0"))


def test_the_gate_fails_what_grew_too_much(runner, add_packets, reproduce, tmp_path):
    for name in ("faster", "limit", "over"):
        add_packets(name, 200)
    assert runner("--save-packets=counts", "suite").returncode == 0
    assert (tmp_path / "counts").read_text() == (
        "hexsim-packets 1\n200 suite/faster.elf\n200 suite/limit.elf\n200 suite/over.elf\n")
    for name, packets in {"faster": 100, "limit": 205, "over": 206, "new": 10}.items():
        add_packets(name, packets)
    done = runner("--check-packets=counts", "--max-growth=2.5%", "suite")
    assert verdicts(done) == {"faster": "", "limit": "", "new": "",
                              "over": "206 packets, up 3.00% from 200 (2.5% is allowed)"}
    assert done.returncode == 1 and "1 without a saved packet count" in done.stdout
    assert reproduce(done).returncode == 0


def test_saving_keeps_the_counts_of_tests_that_did_not_run(runner, add_packets, tmp_path):
    add_packets("a\n\udcff", 10)
    (tmp_path / "counts").write_text("\ufeffhexsim-packets 1\r\n# why\r\n7 other \r\nhexsim-packets 1\r\n\r\n8\tmore")
    runner("--save-packets=counts", "suite")
    assert (tmp_path / "counts").read_text() == "hexsim-packets 1\n8 more\n7 other\n10 suite/a\\x0a\\xff.elf\n"
    add_packets("a\n\udcff", 11)
    assert runner("--check-packets=counts", "suite").returncode == 1


@pytest.mark.parametrize("text, message", [
    ("hexsim-packets 2\n", "counts:1: this hexsim-test reads only format 1"),
    ("hexsim-packets 1\n1,000 suite/a.elf\n", "counts:2: expected a count"),
    ("hexsim-packets 1\n5 elsewhere/a.elf\n", "has no count for suite/a.elf"),
])
def test_unfit_counts_are_refused(runner, add, tmp_path, text, message):
    add("a")
    (tmp_path / "counts").write_text(text)
    done = runner("--check-packets=counts", "suite")
    assert done.returncode == 125 and message in done.stderr


def test_counts_depend_on_neither_the_place_nor_the_environment(runner, add, tmp_path):
    add("path", args="a {dir}")
    add("variables", args="e")
    runner("--save-packets=counts", "suite")
    moved = tmp_path / "a/much/longer/path"
    shutil.copytree(tmp_path / "suite", moved / "suite")
    runner("--save-packets=counts", "suite", cwd=moved, variables={"ONE": "more"})
    assert (moved / "counts").read_text() == (tmp_path / "counts").read_text()
    assert len((moved / "counts").read_text().splitlines()) == 3


def test_coverage_adds_up_over_the_suite(runner, add, c_guest, tmp_path):
    program = c_guest("""int main(int argc, char **argv) {
        if (argc > 1)
            return 0;
        return 1;
    }""", "-O0")
    for name in "abc":
        add(name, program, args="x")
    add("fails", program)
    (tmp_path / "suite/empty.elf").touch()
    assert "3 passed, 2 failed" in runner("--coverage=all.info", "suite").stdout
    record = next(text for text in (tmp_path / "all.info").read_text().split("SF:") if "guest.c\n" in text)
    assert {"FNDA:4,main", "DA:2,4", "DA:3,3", "DA:4,1"} <= set(record.split())
    subprocess.run(["genhtml", "--quiet", "all.info", "-o", "html"], cwd=tmp_path, check=True)
