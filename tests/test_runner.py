"""hexsim-test. Each report is read by a program that its users have."""
import os
import pty
import re
import resource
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
    case 'g': // a child that would run for ever
        if (system_call(220, 17) == 0)
            for (;;) system_call(73, 0, 0, ((long[4]){1}));
        break;
    case 'k': system_call(129, system_call(172), 6); break;
    case 'n': // a notice, far from either end of what it prints
        for (int i = 0; i < 40; i++) {
            write(2, memset(block, '.', sizeof block), sizeof block);
            if (i == 20) system_call(999);
        }
        write(2, "\nhexsim: forged\n", 16);
        break;
    case 'v': for (char **variable = argv + argc + 1; *variable; variable++) print(*variable), print("\n"); break;
    case 'o': // an orphan in a session of its own makes the folder argv[2]
        if (system_call(220, 17) == 0) system_call(157), system_call(34, -100, argv[2], 0700);
        for (;;) system_call(73, 0, 0, ((long[4]){1}));
    case 's': for (;;) __asm__ volatile("");
    case 'x': return argv[1][1] - '0';
    case 'X': return 127;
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
    for name in ("b", "deep/er/a", ".hidden/c", "CMakeFiles/d", "meson-private/e"):
        add(name)
    shutil.copy(c_guest("int main(void) { return 0; }", "-c"), tmp_path / "suite/object.o")
    shutil.copy(c_guest(ACTOR), tmp_path / "suite/plain")
    shutil.copy("/bin/true", tmp_path / "suite")
    (tmp_path / "suite/loop").symlink_to(".")
    for name in ("config.status", "plain.stdout", "b.args", "b.elf.stdin.bin"):
        (tmp_path / "suite" / name).touch()
    os.mkfifo(tmp_path / "suite/pipe")
    done = runner("--list", "./suite/", tmp_path / "suite/b.elf")
    assert done.stdout.split() == ["suite/b.elf", "suite/deep/er/a.elf", "suite/plain"]


def failures(done):
    return dict(re.findall(r"^FAIL suite/(.*?): (.*) \(\S+ s\)$", done.stdout, re.M))


def test_every_elf_file_that_cannot_run_fails(runner, add, c_guest, tmp_path):
    add("good")
    add("host", "/bin/true")
    add("expected", "/bin/true", status="126")
    add("object", c_guest("int main(void) { return 0; }", "-c"))
    add("library", c_guest("int main(void) { return 0; }", "-fPIC", "-shared", "-Wl,-e,0"))
    shutil.copy("/bin/true", tmp_path / "suite/LOUD.ELF")
    os.mkfifo(tmp_path / "suite/pipe.elf")
    (tmp_path / "suite/link.elf").symlink_to("missing")
    for arguments in (["suite"], sorted((tmp_path / "suite").glob("*.[eE][lL][fF]"))):
        done = runner(*arguments)
        assert set(failures(done)) == {"LOUD.ELF", *(f"{name}.elf" for name in (
            "host", "expected", "object", "library", "pipe", "link"))}
        assert done.returncode == 1 and "\n1 passed, 7 failed" in done.stdout


def test_files_that_no_program_uses_fail(runner, add, c_guest, tmp_path):
    add("good", stdout="")
    add("two", stdout="ignored", elf_stdout="")
    add("linked")
    shutil.copy(c_guest(ACTOR), tmp_path / "suite/fir.axf")
    unused = [*(f"old.{suffix}" for suffix in "args options stdin stdin.bin stdout stdout.bin status".split()),
              "fir.stdout", "good.STATUS", "gone.elf.stdout"]
    for name in unused:
        (tmp_path / "suite" / name).touch()
    for name, target in {"nowhere": "missing", "itself": "itself", "linked.stdout": "missing"}.items():
        (tmp_path / "suite" / name).symlink_to(target)
    done = runner("suite")
    reasons = failures(done)
    assert set(reasons) == {*unused, "two.elf", "linked.elf", "nowhere", "itself"} and done.returncode == 1
    assert all(reasons[name].startswith("no program uses it") for name in unused)
    assert reasons["two.elf"] == "there is both suite/two.elf.stdout and suite/two.stdout: keep one"
    assert reasons["nowhere"].startswith("a link that leads nowhere")
    assert set(failures(runner("suite/fir.axf", "suite/good.elf"))) == {"fir.stdout"}


def test_a_crash_passes_only_where_that_very_crash_is_expected(runner, add):
    add("fault", args="f", status="11")
    add("other", args="k", status="139")
    add("option", options="--fast", status="125")
    add("meant", args="k", status="134")
    add("exits", args="X", status="127")
    assert verdicts(runner("suite")) == {
        "fault": "killed by SIGSEGV: status 139, expected 11", "other": "killed by SIGABRT: status 134, expected 139",
        "option": "exit status 125 is the simulator's, which could not run it", "meant": "", "exits": ""}


@pytest.mark.parametrize("options, margin", [([], ""), (["--tap"], "# ")])
def test_notices_of_passing_tests_are_shown_once(runner, add, options, margin):
    for name in "abc":
        add(name, args="n")
    add("quiet")
    done = runner(*options, "suite")
    assert re.search(rf"\n{margin}NOTE suite/a.elf and 2 more: system call 999 is not supported.*\n"
                     rf"{margin}4 passed, 0 failed, 1 notice \(", done.stdout)
    assert done.returncode == 0 and done.stdout.count("NOTE") == 1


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
    add("short", args="c", stdin="a\n", stdout="a\nb\n")
    add("silent", stdout="a\n")
    assert verdicts(runner("suite")) == {"end": ""} | dict.fromkeys("middle far short silent".split(), "output differs")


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
    assert reproduce(done).returncode in (139, -signal.SIGSEGV)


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


@pytest.mark.parametrize("options", [[], ["--save-packets=counts"]])
def test_options_for_all_tests_may_name_each_one_s_folder(runner, add, tmp_path, options):
    add("it's here/a")
    add("{dir}/b")
    assert runner(*options, "-X", "--stats={dir}/s t.json", "suite").returncode == 0
    assert {path.parent.name for path in tmp_path.rglob("s t.json")} == {"it's here", "{dir}"}


def test_filter_and_shards(runner, add):
    for name in ("a1", "a2", "b", "a3", "a4"):
        add(name)
    shards = [set(verdicts(runner("--filter=/a[0-9]", f"--shard={index}/3", "suite"))) for index in (1, 2, 3)]
    assert shards == [{"a1", "a4"}, {"a2"}, {"a3"}]
    add("é")
    assert set(verdicts(runner(r"--filter=/.\.elf", "suite"))) == {"b", "é"}
    assert runner("--shard=9/9", "suite").returncode == 0


@pytest.mark.parametrize("arguments, message", [
    ("", "no PATH"), ("missing", "missing: No such file"), ("tmp", "found no Hexagon program in tmp"),
    ("suite/a.args", "neither a Hexagon program nor a folder"), ("--filter=zzz suite", "no test's name matches"),
    ("--filter=( suite", "regular expression"), ("--shard=0/2 suite", "I/N"), ("--shard=3/2 suite", "I/N"),
    ("-j0 suite", "--jobs"), ("--timeout=soon suite", "seconds"), ("--hvx-length=64 suite", "goes after -X"),
    ("--junit=missing/report.xml suite", "cannot write"), ("--junit=/dev/full suite", "No space"),
    ("--max-growth=5 suite", "needs --check-packets"), ("--check-packets=missing suite", "No such file"),
    ("--junit=same --coverage=./same suite", "named for two reports"),
])
def test_bad_usage(runner, add, arguments, message):
    add("a", args="x0")
    done = runner(*arguments.split())
    assert done.returncode == 125 and message in done.stderr


@pytest.mark.parametrize("option", ["--junit", "--coverage", "--save-packets"])
def test_no_report_overwrites_a_file_of_the_suite(runner, add, tmp_path, option):
    add("a", stdout="")
    add("b", args="a {dir}/data.pcm", stdin="")
    for name in ("empty.elf", "data.pcm"):
        (tmp_path / "suite" / name).touch()
    shutil.copy("/bin/true", tmp_path / "suite/host")
    os.link(tmp_path / "suite/b.stdin", tmp_path / "suite/alias")
    before = {path: path.read_bytes() for path in (tmp_path / "suite").iterdir()}
    for name in ("a.elf", "b.elf", "empty.elf", "host", "a.stdout", "alias", "data.pcm", "b.status"):
        done = runner(option, f"suite/{name}", "suite/b.elf")
        assert done.returncode == 125 and f"will not write over suite/{name}" in done.stderr
    assert "will not write over" in runner("-X", "--profile={dir}/a.stdout", "suite/b.elf").stdout
    assert {path: path.read_bytes() for path in (tmp_path / "suite").iterdir()} == before


def test_no_report_overwrites_the_counts_that_are_checked(runner, add, tmp_path):
    add("a", args="a report.xml")
    (tmp_path / "report.xml").touch()
    assert runner("--save-packets=counts", "--junit=report.xml", "suite").returncode == 0
    assert runner("--check-packets=counts", "--junit=./counts", "suite").returncode == 125
    assert (tmp_path / "counts").read_text().startswith("hexsim-packets")


@pytest.mark.parametrize("option", ["--sandbox=suite", "-X--sandbox=.", "--save-packets=counts"])
def test_confined_tests_get_only_the_variables_that_are_named(runner, add, tmp_path, option):
    add("shows", args="v", options="--env OWN=3", stdout="BOARD=evk\nTOKEN=hush\nKEY=mum\nOWN=3")
    add("fails", args="x1")
    options = [option, "--env=BOARD=evk", "--env=TOKEN=hush", "-X--env=KEY"]
    variables = {"TOKEN": "hush", "KEY": "mum", "SECRET": "sesame"}
    assert runner(*options, "-v", "--junit=report.xml", "suite/shows.elf", variables=variables).returncode == 0
    assert "sesame" not in (tmp_path / "report.xml").read_text()
    runner(*options, "--junit=report.xml", "suite/fails.elf", variables=variables)
    report = (tmp_path / "report.xml").read_text()
    assert "--env=BOARD=evk --env=TOKEN --env=KEY" in report and not re.search("hush|mum|sesame", report)


def test_the_command_of_a_gated_test_passes_its_variables_on(runner, add, reproduce, monkeypatch):
    add("shows", args="v", status="1")
    monkeypatch.setenv("BOARD", "the evk")
    assert reproduce(runner("--save-packets=counts", "--env=BOARD", "suite")).stdout == "BOARD=the evk\n"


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


def test_junit_keeps_to_what_jenkins_and_gitlab_take(runner, add, tmp_path):
    """Jenkins's schema has properties only in a suite. GitLab shows an element's text, and not its message."""
    add("good", args="a chatter")
    add("bad", args="x3")
    add("broken", status="?")
    runner("--junit=report.xml", "suite")
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert {part.tag for part in suite.findall("testcase/*")} == {"failure", "error"}
    assert all(part.text.startswith(part.get("message")) for part in suite.findall("testcase/*"))
    assert suite[0].tag == "properties"
    assert {part.get("name") for part in suite[0]} == {"packets:suite/good.elf", "packets:suite/bad.elf"}
    runner("-v", "--junit=report.xml", "suite")
    assert ElementTree.parse(tmp_path / "report.xml").find(".//system-out").text == "[chatter]\n"


def test_junit_stays_small_enough_for_gitlab(runner, add, tmp_path):
    for number in range(100):
        add(f"loud{number}", args="c", stdin_bin='"' * 70000, status="1")
    runner("--junit=report.xml", "suite", stdout=subprocess.DEVNULL)
    failures = ElementTree.parse(tmp_path / "report.xml").findall(".//failure")
    assert len(failures) == 100 and "left out" in failures[-1].text
    assert (tmp_path / "report.xml").stat().st_size < 30e6


@pytest.mark.parametrize("limit", [16, 48])
def test_with_few_descriptors_fewer_run_at_once(runner, add, limit):
    for number in range(40):
        add(f"echo{number}", args="c", stdin="x", stdout="x")
    done = runner("-j256", "suite", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    assert done.returncode == 0 and "40 passed" in done.stdout


def test_a_long_mismatch_gets_a_bounded_diff(runner, add):
    lines = [f"{number * 7919 % 5003}\n" for number in range(200000)]
    add("noise", args="c", stdin="".join(lines), stdout="".join(lines[:9000] + lines[:8999:-1]))
    add("slip", args="c", stdin="".join(lines), stdout="".join(lines[:100000] + ["slip\n"] + lines[100000:]))
    noise, slip = runner("-j1", "suite").stdout.split("FAIL ")[1:]
    assert "@@ -8998," in noise and "later lines differ too" in noise
    assert "@@ -99998,7 +99998,6 @@" in slip and "-slip\n" in slip and "later lines" not in slip


@pytest.mark.parametrize("suffix", ["stdin", "stdout.bin", "args"])
def test_a_companion_without_an_end_fails_only_its_test(runner, add, tmp_path, suffix):
    for name in "pipe", "zero", "null":
        add(name)
    os.mkfifo(tmp_path / f"suite/pipe.{suffix}")
    for name in "zero", "null":
        (tmp_path / f"suite/{name}.{suffix}").symlink_to(f"/dev/{name}")
    assert verdicts(runner("suite")) == {"null": ""} | {
        name: f"suite/{name}.{suffix} is a pipe or a device: make it a regular file" for name in ("pipe", "zero")}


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
    add("1", args="g")
    add("2", args="o {dir}/ready")
    add("3")
    process = start("-j1", "--junit=report.xml", "suite", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    while not (tmp_path / "suite/ready").exists():
        assert process.poll() is None
        time.sleep(0.02)
    while len(processes_in(tmp_path / "tmp")) != 2:  # the first test's child has been killed, and has only to go
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(number)
    assert re.search(r"STOP suite/2.elf.*killed by SIGTERM.*guest.c:.*1 passed, 0 failed, 2 interrupted or not run",
                     process.communicate()[0], re.S)
    assert process.returncode == -number
    assert processes_in(tmp_path / "tmp") == [] and list((tmp_path / "tmp").iterdir()) == []
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert [case.get("name") for case in suite.findall("testcase[error]")] == ["suite/2.elf", "suite/3.elf"]
    assert (suite.get("errors"), suite.get("skipped")) == ("2", "0")


def test_an_interrupted_run_is_not_taken_for_a_whole_one(start, add, tmp_path):
    add("1")
    add("2", args="s")
    (tmp_path / "counts").write_text("hexsim-packets 1\n")
    process = start("-j1", "--tap", "--save-packets=counts", "--coverage=all.info", "suite")
    while not process.stdout.readline().startswith("ok 1"):
        assert process.poll() is None
    process.terminate()
    assert re.match(r"not ok 2 - suite/2.elf\n.*\nBail out! 1 passed", process.stdout.read(), re.S)
    assert "counts is not written" in process.stderr.read() and process.wait() == -signal.SIGTERM
    assert (tmp_path / "counts").read_text() == "hexsim-packets 1\n"
    assert (tmp_path / "all.info").read_text().startswith("TN:cut_short\n")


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
    assert verdicts(done) == {"faster": "", "limit": "",
                              "new": "counts has no count for it; to save one, add: --save-packets=counts",
                              "over": "206 packets, up 3.00% from 200 (2.5% is allowed)"}
    assert done.returncode == 1 and "1 without a saved packet count" in done.stdout
    assert "NOTE suite/faster.elf: 100 packets, down 50.00% from 200" in done.stdout
    assert reproduce(done).returncode == 0


def test_the_gate_counts_a_child_s_packets(runner, add, asm_guest):
    def add_family(turns):
        add("forks", asm_guest(f"""{{ r6 = #220; r0 = #17; r1 = #0 }}
            trap0(#1)
            {{ p0 = cmp.eq(r0,#0); if (p0.new) jump:t 1f }}
            {{ r6 = #260; r1 = #0; r2 = #0; r3 = #0 }}
            trap0(#1)
            jump 3f
        1:  loop0(2f,#{turns})
        2:  {{ nop }}:endloop0
        3:  r0 = #0"""))
    add_family(10)
    assert "NOTE" not in runner("--save-packets=counts", "suite").stdout
    add_family(1000)
    now, before = re.match(r"(\d+) packets, up .* from (\d+)",
                           verdicts(runner("--check-packets=counts", "suite"))["forks"]).groups()
    assert int(now) - int(before) == 990


def test_the_gate_says_when_a_child_is_left_running(runner, add):
    add("leaves", args="g")
    assert "NOTE" not in runner("suite").stdout
    assert "NOTE suite/leaves.elf: a child process was killed" in runner("--save-packets=counts", "suite").stdout


def test_a_test_that_fails_keeps_its_saved_count(runner, add, add_packets, tmp_path):
    add_packets("grown", 30)
    add("wrong", args="x1")
    saved = "hexsim-packets 1\n20 suite/grown.elf\n5000 suite/wrong.elf\n"
    (tmp_path / "counts").write_text(saved)
    assert "0 passed, 2 failed" in runner("--check-packets=counts", "--save-packets=counts", "suite").stdout
    assert (tmp_path / "counts").read_text() == saved


def test_a_renamed_test_does_not_escape_the_gate(runner, add_packets, tmp_path):
    for name in ("old", "elsewhere/ \\x41\n\udcff", "same"):
        add_packets(name, 20)
    runner("--save-packets=counts", "suite")
    (tmp_path / "suite/old.elf").rename(tmp_path / "suite/new.elf")
    for saving, status in ([], 1), (["--save-packets=counts"], 0), ([], 0):
        done = runner("--check-packets=counts", *saving, "suite/new.elf", "suite/same.elf")
        assert done.returncode == status
        assert re.findall("NOTE (.*)", done.stdout) == ["counts has a count for suite/old.elf, which is gone"]


def test_saving_keeps_the_counts_of_tests_that_did_not_run(runner, add_packets, tmp_path):
    add_packets("a\n\udcff", 10)
    (tmp_path / "counts").write_text("\ufeffhexsim-packets 1\r\n# why\r\n7 other \r\nhexsim-packets 1\r\n\r\n8\tmore")
    runner("--save-packets=counts", "suite")
    assert (tmp_path / "counts").read_text() == "hexsim-packets 1\n8 more\n7 other\n10 suite/a\\x0a\\xff.elf\n"
    add_packets("a\n\udcff", 11)
    assert runner("--check-packets=counts", "suite").returncode == 1


@pytest.mark.parametrize("text, message", [
    ("notes\n", "counts:1: not a file of packet counts"),
    ("hexsim-packets 2\n", "counts:1: this hexsim-test reads only format 1"),
    ("hexsim-packets 1\n1,000 suite/a.elf\n", "counts:2: expected a count"),
    ("hexsim-packets 1\n9 a\n9 a\nhexsim-packets 1\n8 a\n", "counts:5: a has 8 packets here, but 9 on line 3"),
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


def test_empty_coverage_never_replaces_a_file(runner, add, c_guest, tmp_path):
    add("bare", c_guest(ACTOR, "-g0"))
    (tmp_path / "all.info").write_text("earlier")
    done = runner("--coverage=all.info", "suite")
    assert done.returncode == 125 and "all.info is not written" in done.stderr
    assert runner("--coverage=all.info", "--shard=2/2", "suite").returncode == 0
    assert (tmp_path / "all.info").read_text() == "earlier"
    add("lines")
    done = runner("--coverage=all.info", "suite")
    assert done.returncode == 0 and re.search("NOTE suite/bare.elf: .*no source lines", done.stdout)
    assert "FNDA:1,main" in (tmp_path / "all.info").read_text()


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
