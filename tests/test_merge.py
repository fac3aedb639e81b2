"""Reports of many runs: patterns in their names, hexsim's own gate, Cobertura and hexsim-merge."""
import json
import os
import re
import shutil
import socket
import subprocess
from xml.etree import ElementTree

import pytest
from test_observers import inconsistencies

BRANCHES = """volatile int sink;
void left(void) { sink = 1; }
void right(void) { sink = 2; }
void neither(void) { sink = 3; }
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (*argv[i] == 'l')
            left();
        else
            right();
    return argc > 5;
}
"""


@pytest.fixture
def program(c_guest, tmp_path):
    shutil.copy(c_guest(BRANCHES, "-O0"), tmp_path / "ways")
    (tmp_path / "parts").mkdir()
    return "ways"


@pytest.fixture
def merge(build_folder, tmp_path):
    def run(*words, status=0):
        done = subprocess.run([build_folder / "hexsim-merge", *words], cwd=tmp_path, text=True, capture_output=True)
        assert done.returncode == status, done.stderr
        return done.stderr
    return run


def line_counts(path):
    record = next(part for part in path.read_text().split("end_of_record") if "guest.c" in part)
    return {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}


def test_patterns_in_names(build_folder, program, tmp_path):
    process = subprocess.Popen([build_folder / "hexsim", "--coverage=parts/%e.%p.%h.%%p.%z", "--stats=parts/%u.json",
                                "--record=parts/%u.run", tmp_path / program], cwd=tmp_path)
    assert process.wait() == 0
    unique = next((tmp_path / "parts").glob("*.json")).stem
    assert set(os.listdir(tmp_path / "parts")) == {f"ways.{process.pid}.{socket.gethostname()}.%p.%z",
                                                   f"{unique}.json", f"{unique}.run"}


def test_a_replay_names_outputs_after_its_file(hexsim, program, tmp_path):
    hexsim("--record=run", program)
    assert hexsim("--replay=run", "--stats=%e.json").returncode == 0 and (tmp_path / "run.json").exists()


def test_coverage_is_summed_as_lcov_sums_it(hexsim, merge, program, tmp_path):
    for arguments in ("l", "l r", "l l"):
        hexsim(program, *arguments.split(), env={"HEXSIM_OPTIONS": "--coverage=parts/%u.info"})
    parts = [word for path in (tmp_path / "parts").iterdir() for word in ("-a", path)]
    subprocess.run(["lcov", "-q", *parts, "-o", tmp_path / "lcov.info"], check=True)
    merge("--coverage=sum.info", "parts", parts[1])  # one that is named twice counts once
    counts = line_counts(tmp_path / "sum.info")
    assert counts == line_counts(tmp_path / "lcov.info") and [counts[line] for line in (2, 3, 4)] == [4, 1, 0]


@pytest.mark.parametrize("maker", ["hexsim", "hexsim-test", "hexsim-merge"])
def test_cobertura(hexsim, merge, build_folder, program, tmp_path, maker):
    if maker == "hexsim-test":
        (tmp_path / "ways.args").write_text("l l")
        subprocess.run([build_folder / maker, "--cobertura=c.xml", program], cwd=tmp_path, check=True)
    else:
        hexsim("--cobertura=c.xml" if maker == "hexsim" else "--coverage=c.info", program, "l", "l")
    if maker == "hexsim-merge":
        merge("--cobertura=c.xml", "c.info")
    root = ElementTree.parse(tmp_path / "c.xml").getroot()
    source = next(found for found in root.iter("class") if found.get("filename").endswith("guest.c"))
    lines = {int(line.get("number")): line for line in source.find("lines")}
    assert [lines[number].get("hits") for number in (2, 3, 8, 10)] == ["2", "0", "2", "0"]
    assert [lines[number].get("condition-coverage") for number in (6, 7)] == ["100% (2/2)", "50% (1/2)"]
    assert {method.get("name") for method in source.iter("method")} == {"left", "right", "neither", "main"}
    hits = [line.get("hits") != "0" for line in root.iterfind(".//class/lines/line")]
    assert (int(root.get("lines-covered")), int(root.get("lines-valid"))) == (sum(hits), len(hits))


def test_line_ends_do_not_matter(merge, tmp_path):
    record = "SF:a.c\nFN:1,f\nFNDA:1,f\nDA:1,2\nend_of_record\n"
    (tmp_path / "clean.info").write_text(record)
    (tmp_path / "edited.info").write_text(record.replace("\n", " \t\r\n"))
    merge("--coverage=sum.info", "clean.info", "edited.info")
    total = (tmp_path / "sum.info").read_text()
    assert re.findall("^(?:SF|FNDA|DA):.*", total, re.M) == ["SF:a.c", "FNDA:2,f", "DA:1,4"]


def test_cobertura_keeps_names_as_text_and_relative(merge, tmp_path):
    (tmp_path / "c.info").write_text(f'SF:{tmp_path}/a<&">.c\n'
                                     'FN:1,_Z1fIiEvv\nFNDA:1,_Z1fIiEvv\nDA:1,1\nend_of_record\n')
    merge("--cobertura=c.xml", "c.info")
    root = ElementTree.parse(tmp_path / "c.xml")
    assert root.find(".//class").get("filename") == 'a<&">.c' and root.find(".//method").get("name") == "void f<int>()"


def test_profiles_and_statistics_are_summed(hexsim, merge, program, c_guest, tmp_path):
    for words in ([program, "l"], [program, "l", "r"], [c_guest("int main(void) { return 0; }")]):
        hexsim("--profile=parts/%u.out", "--stats=parts/%u.json", "--record=parts/%u.run", *words)
    merge("--profile=sum.out", "--stats=sum.json", "parts")

    def costs(path):
        text = subprocess.check_output(["callgrind_annotate", "--auto=no", "--threshold=100", path], text=True)
        return [sum(int(cost) for cost in re.findall(rf"^ *(\d+) .*{name}", text, re.M))
                for name in ("PROGRAM TOTALS", ":left", ":right", ":main")]
    expected = [sum(column) for column in zip(*map(costs, (tmp_path / "parts").glob("*.out")))]
    total = json.loads((tmp_path / "sum.json").read_text())
    functions = {function["name"]: function["packets"] for function in total["functions"]}
    assert all(expected) and costs(tmp_path / "sum.out") == expected
    assert [total["packets"], functions["left"], functions["right"], functions["main"]] == expected


def test_tables_are_joined_as_people_save_them(merge, tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfhexsim-packets 1\r\n7 one\r\n5 both")
    (tmp_path / "b").write_text("# shard 2\nhexsim-packets 1\n5 both\n9 two\n")
    (tmp_path / "c").write_text("hexsim-results 1\n3 fail one\n4 pass two\n")
    (tmp_path / "d").write_text("hexsim-results 1\n6 pass one\n")
    merge("--packets=packets", "--results=results", *"abcd")
    assert (tmp_path / "packets").read_text() == "hexsim-packets 1\n5 both\n7 one\n9 two\n"
    assert (tmp_path / "results").read_text() == "hexsim-results 1\n6 pass one\n4 pass two\n"


@pytest.mark.parametrize("option, text, complaint", [
    ("packets", "hexsim-packets 1\n6 one\n", "6 packets here, but 7 on line 2 of parts/a"),
    ("packets", "hexsim-packets 2\n", "reads only format 1"), ("packets", "hello", "parts/b is not coverage"),
    ("coverage", "", "found no report"), ("coverage", "SF:a.c\nDA:1,x\n", "parts/b"),
    ("stats", '{"version": 1', "parts/b:"), ("stats", '{"version": 2}', "version 1"),
    ("profile", "# callgrind format\nversion: 1\ncreator: hexsim\nsummary: 5\n", "incomplete")])
def test_a_bad_part_leaves_the_earlier_sum(merge, program, tmp_path, option, text, complaint):
    (tmp_path / "parts/a").write_text("hexsim-packets 1\n7 one\n")
    (tmp_path / "parts/b").write_text(text)
    (tmp_path / "sum").write_text("earlier")
    assert complaint in merge(f"--{option}=sum", "parts", status=125) and (tmp_path / "sum").read_text() == "earlier"


def test_a_sum_is_not_one_of_its_own_parts(hexsim, merge, program):
    hexsim("--coverage=parts/a.info", program)
    merge("--coverage=parts/sum.info", "parts")
    assert "parts/sum.info" in merge("--coverage=parts/sum.info", "parts", status=125)


def test_the_gate_of_hexsim_itself(hexsim, program, c_guest, tmp_path):
    assert hexsim("--save-packets=counts", "--stats=s.json", program, "l").returncode == 0
    packets = json.loads((tmp_path / "s.json").read_text())["packets"]
    assert (tmp_path / "counts").read_text() == f"hexsim-packets 1\n{packets} ways l\n"
    assert hexsim("--check-packets=counts", tmp_path / program, "l", env={"PADDING": "x" * 99}).returncode == 0
    unknown = hexsim("--check-packets=counts", program, "r")
    assert unknown.returncode == 124 and "has no count" in unknown.stderr
    (tmp_path / "counts").write_text(f"hexsim-packets 1\n{packets - 1} ways l\n")
    grown = hexsim("--check-packets=counts", "--save-packets=counts", program, "l")
    assert grown.returncode == 124 and f"{packets} packets, up" in grown.stderr
    assert hexsim("--check-packets=counts", "--max-growth=10", program, "l").returncode == 0
    assert hexsim("--save-packets=counts", program, *"lllll").returncode == 1
    assert (tmp_path / "counts").read_text() == f"hexsim-packets 1\n{packets - 1} ways l\n"


def test_runs_may_save_to_one_file_at_once(build_folder, program, tmp_path):
    runs = [subprocess.Popen([build_folder / "hexsim", "--save-packets=counts", program, f"l{number}"], cwd=tmp_path)
            for number in range(16)]
    assert not any(run.wait() for run in runs) and len((tmp_path / "counts").read_text().splitlines()) == 17


@pytest.mark.parametrize("front_end", ["hexagon-sim", "qemu-hexagon"])
def test_the_gate_fails_a_run_of_any_front_end(build_folder, program, standalone_c_guest, tmp_path, front_end):
    if front_end == "hexagon-sim":
        program = standalone_c_guest("int main(void) { return 0; }")

    def run(option):
        return subprocess.run([build_folder / "compat" / front_end, program], cwd=tmp_path, capture_output=True,
                              env={"HEXSIM_OPTIONS": f"--{option}-packets=counts"}).returncode
    assert run("save") == 0 and run("check") == 0
    (tmp_path / "counts").write_text(re.sub(r"\n\d+", "\n1", (tmp_path / "counts").read_text()))
    assert run("check") == 124


@pytest.mark.parametrize("runs", ["b", "c", "n", "bc", "cb", "nbc"])
def test_cases_that_register_themselves_keep_the_rules_of_lcov_2(hexsim, merge, c_guest, tmp_path, runs):
    """As with GoogleTest's TEST, the first line of each case runs even if the case does not."""
    (tmp_path / "parts").mkdir()
    program = c_guest("""extern volatile int sink;
        #line 1 "cases.c"
        void helper(void) { sink = 1; }
        void b(void) {
            sink = 2; }
        void other_helper(void) { sink = 3; }
        void c(void) {
            sink = 4; }
        #line 1 "main.c"
        volatile int sink;
        int main(int argc, char **argv) {
        #line 2 "cases.c"
            sink = 5;
        #line 5 "cases.c"
            sink = 6;
        #line 3 "main.c"
            if (*argv[1] == 'b') b();
            if (*argv[1] == 'c') c();
            return 0;
        }""", "-O0")
    for index, name in enumerate(runs):
        hexsim(f"--coverage=parts/{index}", program, name)
        assert inconsistencies(tmp_path / f"parts/{index}") == []
    merge("--coverage=sum", "parts")
    assert inconsistencies(tmp_path / "sum") == []
    assert all(f"FN:{dict(b=2, c=5)[name]},{name}\n" in (tmp_path / "sum").read_text() for name in runs.strip("n"))
