"""hexsim-test on other tools' suites, and its options for a flaky one. CTest and Meson give the expected verdicts."""
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import test_runner
from test_schedule_seed import RACE

add, start, runner, reproduce = test_runner.add, test_runner.start, test_runner.runner, test_runner.reproduce

# Each argument is a step: print a line, need a variable, need, make or remove a file, crash, hang or exit.
STEPS = r"""
static int starts(const char *text, const char *start) {
    while (*start && *text == *start) text++, start++;
    return !*start;
}
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i] + 1, **variable = argv + argc + 1;
        switch (*argv[i]) {
        case 'p': print(rest), print("\n"); break;
        case 'v': while (*variable && !starts(*variable, rest)) variable++; if (!*variable) return 1; break;
        case 'n': if (system_call(48, -100, rest, 0) != 0) return 1; break;
        case 'm': if (system_call(34, -100, rest, 0700) != 0) return 1; break;
        case 'r': if (system_call(35, -100, rest, 0x200) != 0) return 1; break;
        case 'c': return *(volatile int *)8;
        case 'h': for (;;) system_call(73, 0, 0, ((long[4]){1}));
        case 'x': return (rest[0] - '0') * 10 + rest[1] - '0';
        }
    }
    return 0;
}
"""

CTEST = r"""cmake_minimum_required(VERSION 3.22)
project(p NONE)
enable_testing()
function(case name arguments)
  add_test(NAME ${name} COMMAND ${HEXSIM} --hvx-length=64 ${CMAKE_SOURCE_DIR}/steps ${arguments})
  set_tests_properties(${name} PROPERTIES LABELS all ${ARGN})
endfunction()
case(passes "")
case(fails x03 ATTACHED_FILES_ON_FAIL ../CMakeLists.txt)
case(crashes c)
case(hangs h TIMEOUT 0.2)
case(expected x03 WILL_FAIL ON)
case(unexpected x00 WILL_FAIL ON)
case(expected_but_crashes c WILL_FAIL ON)
case(skipped x77 SKIP_RETURN_CODE 77)
case(not_skipped x77)
case(disabled c DISABLED ON)
case(matches "pa{2} b.c;x03" PASS_REGULAR_EXPRESSION "^a{2} b\\.[a-c]")
case(mismatches paa PASS_REGULAR_EXPRESSION "a{2}")
case(matches_but_crashes "pgood;c" PASS_REGULAR_EXPRESSION good)
case(forbidden pbad FAIL_REGULAR_EXPRESSION "worse|bad")
case(skips_by_output "pno board;x01" SKIP_REGULAR_EXPRESSION "no board")
case(variable "vBOARD=e k" ENVIRONMENT "BOARD=e k")
case(modified vBOARD=a:b ENVIRONMENT BOARD=a ENVIRONMENT_MODIFICATION BOARD=path_list_append:b)
case(unset vHOME= ENVIRONMENT_MODIFICATION HOME=unset:)
case(folder nsteps WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
case(other_folder nsteps)
case(lacks_file "" REQUIRED_FILES missing)
case(cleans rfixture FIXTURES_CLEANUP F)
case(uses nfixture FIXTURES_REQUIRED F)
case(sets_up mfixture FIXTURES_SETUP F)
case(sets_up_badly x01 FIXTURES_SETUP G)
case(uses_bad "" FIXTURES_REQUIRED G)
case(second rorder DEPENDS first)
case(first morder)
case(locks_a "mlock;rlock" RESOURCE_LOCK L)
case(locks_b "mlock;rlock" RESOURCE_LOCK L)
add_test(NAME on_host COMMAND sh -c "test $A = 1")
set_tests_properties(on_host PROPERTIES ENVIRONMENT A=1)
add_test(NAME not_built COMMAND missing)
"""

MESON = """project('p')
hexsim = find_program('HEXSIM')
steps = files('steps')
foreach name, case : {
  'passes': [[], {}], 'fails': [['x03'], {}], 'crashes': [['c'], {}], 'hangs': [['h'], {'timeout': 1}],
  'skipped': [['x77'], {}], 'expected': [['x03'], {'should_fail': true}], 'unexpected': [[], {'should_fail': true}],
  'expected_crash': [['c'], {'should_fail': true}], 'hard_error': [['x99'], {'should_fail': true}],
  'variable': [['vBOARD=e k'], {'env': ['BOARD=e k']}], 'other_folder': [['nsteps'], {}],
  'folder': [['nsteps'], {'workdir': meson.source_root(), 'is_parallel': false}],
  'tap': [['p1..2', 'pok 1', 'pnot ok 2 # TODO'], {'protocol': 'tap'}],
  'tap_fails': [['p1..2', 'pok 1', 'pnot ok 2'], {'protocol': 'tap'}],
  'tap_short': [['p1..2', 'pok 1'], {'protocol': 'tap'}], 'tap_skips': [['p1..0 # SKIP'], {'protocol': 'tap'}],
  'tap_expected': [['p1..1', 'pnot ok 1'], {'protocol': 'tap', 'should_fail': true}],
  'tap_exits': [['p1..1', 'pok 1', 'x01'], {'protocol': 'tap'}], 'not_tap': [['p1..1', 'pnot ok 1'], {}]}
  test(name, hexsim, args: [steps, case[0]], kwargs: case[1])
endforeach
"""


def verdicts(done):
    return {name: word for word, name in re.findall(r"^(PASS|FAIL|SKIP) ([^\s:]+)", done.stdout, re.M)}


def junit_cases(path):
    return {case.get("name"): next((part.tag for part in case if not part.tag.startswith("system")), "pass")
            for case in ElementTree.parse(path).iter("testcase")}


@pytest.fixture
def steps(c_guest):
    return c_guest(STEPS)


@pytest.fixture
def tool(tmp_path, steps):
    shutil.copy(steps, tmp_path / "steps")
    return lambda *words: subprocess.run(words, cwd=tmp_path, text=True, capture_output=True).stdout


@pytest.fixture
def ctest_folder(tool, tmp_path, build_folder):
    (tmp_path / "CMakeLists.txt").write_text(CTEST)
    tool("cmake", "-B", "the build", f"-DHEXSIM={build_folder}/hexsim")
    return "the build"


def test_verdicts_are_ctests(runner, tool, ctest_folder):
    words = {"Passed": "PASS", "Skipped": "SKIP", "Not Run (Disabled)": "SKIP"}
    log = tool("ctest", "--test-dir", ctest_folder)
    expected = {name: words.get(word, "FAIL") for name, word in re.findall(r"#\d+: (\w+) \.+[ *]*(.*?)(?:  |\n)", log)}
    assert len(expected) == 32 and (expected["matches"], expected["skipped"]) == ("PASS", "SKIP")
    assert verdicts(runner("-j4", f"--ctest={ctest_folder}")) == expected


def test_a_chosen_test_brings_its_fixture_and_can_be_reproduced(runner, reproduce, ctest_folder):
    listed = runner("--list", "--filter=^uses$", f"--ctest={ctest_folder}")
    assert listed.stdout.split() == ["sets_up", "uses", "cleans"]
    assert reproduce(runner("--filter=^fails$", f"--ctest={ctest_folder}")).returncode == 3


def test_a_listed_test_keeps_the_files_that_it_attaches(runner, ctest_folder, tmp_path):
    runner("--filter=^fails$", "--artefacts=kept", f"--ctest={ctest_folder}")
    assert (tmp_path / "kept/fails.1/attached-1-CMakeLists.txt").read_text() == CTEST


def test_verdicts_are_mesons(runner, tool, tmp_path, build_folder):
    (tmp_path / "meson.build").write_text(MESON.replace("HEXSIM", f"{build_folder}/hexsim"))
    tool("meson", "setup", "out")
    tool("meson", "test", "-C", "out")
    words = {"OK": "PASS", "EXPECTEDFAIL": "PASS", "SKIP": "SKIP"}
    log = map(json.loads, (tmp_path / "out/meson-logs/testlog.json").read_text().splitlines())
    expected = {test["name"].removeprefix("p:"): words.get(test["result"], "FAIL") for test in log}
    assert len(expected) == 19 and verdicts(runner("--meson=out")) == expected


@pytest.mark.parametrize("words, complaint", [
    (["--ctest=."], "not a build folder"), (["--meson=."], "not a build folder"),
    (["--ctest=.", "suite"], "only one of"),
    (["--exclude=.", "suite"], "leaves no test"), (["--exclude=(", "suite"], "regular expression"),
    (["--rerun-failed=missing", "suite"], "missing: No such file"), (["--balance=suite/a.args", "suite"], "of results"),
    (["--artefacts=suite/a.args", "suite"], "suite/a.args")])
def test_bad_usage(runner, add, words, complaint):
    add("a", args="x0")
    done = runner(*words)
    assert done.returncode == 125 and complaint in done.stderr


def printing(*lines):
    return " ".join(f"'p{line}'" for line in lines)


def test_googletests_cases(runner, add, steps, tmp_path):
    """The lines are as GoogleTest 1.12 prints them. tests/toolchain/ runs the real thing."""
    add("g", steps, args=printing(
        "[==========] Running 4 tests from 1 test suite.", "[ RUN      ] A.Good", "text[       OK ] A.Good (1500 ms)",
        "[ RUN      ] A.Bad/0", "a.cc:3: <Failure>", "[  FAILED  ] A.Bad/0, where GetParam() = 1 (0 ms)",
        "[ RUN      ] A.Skips", "\033[0;32m[  SKIPPED ] \033[mA.Skips (0 ms)", "[ RUN      ] A.Crashes") + " c")
    done = runner("--junit=r.xml", "suite")
    assert junit_cases(tmp_path / "r.xml") == {"A.Good": "pass", "A.Bad/0": "failure", "A.Skips": "skipped",
                                               "A.Crashes": "failure"}
    good, bad, _, crash = ElementTree.parse(tmp_path / "r.xml").iter("testcase")
    assert good.get("time") == "1.500" and "a.cc:3: <Failure>" in bad[0].text and "bad address" in crash[0].text
    assert "  FAIL A.Bad/0\n" in done.stdout


@pytest.mark.parametrize("lines", [
    ["1..2", "ok 1 - a", "ok 2 - b # SKIP no board"], ["ok", "not ok 2 # TODO later", "1..2"], ["1..2", "ok", "not ok"],
    ["1..3", "ok 1"], ["1..1", "Bail out! no board"], ["TAP version 13", "ok 1"], ["1..0 # SKIP no board"],
    ["1..2", "ok 1", "ok 1"], ["1..1", "    not ok 1", "ok 1\r"]])
def test_tap_is_judged_as_prove_judges_it(runner, add, steps, tmp_path, build_folder, lines):
    add("t", steps, args=printing(*lines))
    (tmp_path / "t.tap").write_text("\n".join(lines).replace("\r", "") + "\n")
    passes = subprocess.run(["prove", "--exec=cat", tmp_path / "t.tap"], capture_output=True).returncode == 0
    assert runner("suite").returncode == (not passes)
    ours = subprocess.run(["prove", f"--exec={build_folder}/hexsim-test --tap", tmp_path / "suite/t.elf"],
                          capture_output=True)
    assert (ours.returncode == 0) == passes


def test_output_that_only_looks_like_tap_is_left_alone(runner, add, steps):
    add("plain", steps, args=printing("not ok yet", "ok now"))
    add("compared", steps, args=printing("1..1", "not ok"), stdout="1..1\nnot ok\n")
    assert runner("suite").returncode == 0


def test_skips_and_exclusions(runner, add, steps, tmp_path):
    for name, arguments in {"a": "x77", "b": "c", "c": "c", "d": ""}.items():
        add(name, steps, args=arguments)
    done = runner("--skip-status=77", "--exclude=/b", "--exclude=/c", "--junit=r.xml", "suite")
    assert done.returncode == 0 and junit_cases(tmp_path / "r.xml") == {"suite/a.elf": "skipped", "suite/d.elf": "pass"}
    assert runner("suite/a.elf").returncode == 1


def test_fail_fast_and_a_rerun_of_what_is_left(runner, add, steps, tmp_path):
    for name, arguments in {"a": "", "b": "x01", "c": ""}.items():
        add(name, steps, args=arguments)
    done = runner("-j1", "--fail-fast", "--save-results=results", "suite")
    assert done.returncode == 1 and verdicts(done) == {"suite/a.elf": "PASS", "suite/b.elf": "FAIL"}
    rerun = ["--rerun-failed=results", "--save-results=results", "suite"]
    assert verdicts(runner(*rerun)) == {"suite/b.elf": "FAIL", "suite/c.elf": "PASS"}
    (tmp_path / "suite/b.args").unlink()
    assert verdicts(runner(*rerun)) == {"suite/b.elf": "PASS"}
    done = runner(*rerun)
    assert done.returncode == 0 and not verdicts(done)


def test_shards_are_balanced_by_earlier_times(runner, add, tmp_path):
    times = {"a": 900, "b": 100, "c": 500, "d": 300, "new": None}
    for name in times:
        add(name)
    (tmp_path / "times").write_text("hexsim-results 1\n" + "".join(f"{time} pass suite/{name}.elf\n"
                                                                   for name, time in times.items() if time))
    shards = [re.findall(r"/(\w+)", runner("--list", f"--shard={i}/2", "--balance=times", "suite").stdout)
              for i in (1, 2)]
    assert shards == [["a", "d"], ["b", "c", "new"]]


def test_repeating_finds_a_race_whose_recording_replays(runner, reproduce, hexsim, build_folder, tmp_path):
    (tmp_path / "suite").mkdir()
    subprocess.run([build_folder / "hexsim-cc", "-xc", "-", "-o", tmp_path / "suite/race"], input=RACE, text=True,
                   check=True)
    assert runner("-X--deterministic", "suite").returncode == 0
    done = runner("-X--deterministic", "--repeat=50", "--artefacts=kept", "suite")
    assert re.search(r"in run \d+ of 50", done.stdout)
    folder, = (tmp_path / "kept").iterdir()
    again = hexsim(f"--replay={folder}/recording")
    assert again.returncode == 1 and again.stdout == (folder / "output.txt").read_text() == reproduce(done).stdout


def test_only_a_failure_leaves_artefacts(runner, add, steps, hexsim, tmp_path):
    add("good", steps, args="mmade")
    add("bad", steps, args="vBOARD=evk mmade c")
    for _ in range(2):
        runner("--artefacts=100%p/kept", "--env=BOARD=evk", "--coverage=c.info", "suite", variables={"TOKEN": "hush"})
    assert sorted(os.listdir(tmp_path / "100%p/kept")) == ["suite_bad.elf.1", "suite_bad.elf.2"]
    folder = tmp_path / "100%p/kept/suite_bad.elf.1"
    assert os.listdir(folder / "files") == ["made"] and b"hush" not in (folder / "recording").read_bytes()
    assert (folder / "errors.txt").read_text().startswith(hexsim(f"--replay={folder}/recording").stderr.split("\n")[0])
    assert "SIGSEGV" in (folder / "report.txt").read_text()
