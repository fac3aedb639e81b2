"""The front end with hexagon-sim's command line."""
import re
import subprocess

import pytest

REVISION = "hexagon-sim INFO: The rev_id used in the simulation is 0x00004060 (v60a_512)\n"
DROPPED = "hexagon-sim: the program failed with status 7; to exit with that instead of 0, add: -r\n"
COUNTS = ("\tT0: Insns=4 Packets=3\n\tT1: Insns=0 Packets=0\n\tT2: Insns=0 Packets=0\n\tT3: Insns=0 Packets=0\n"
          "\tTotal: Insns=4 Pcycles=8\n")


@pytest.fixture
def simulate(build_folder, tmp_path):
    def run(*words):
        return subprocess.run([build_folder / "compat/hexagon-sim", *words], cwd=tmp_path, timeout=60, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True)
    return run


@pytest.fixture
def seven(bare_guest):
    return bare_guest("{ r2 = #7; r3 = #0 }\nr0 = #0x18\ntrap0(#0)")


@pytest.mark.parametrize("line, arguments, status", [
    ("PROGRAM", "", 0),
    ("-mv60 --simulated_returnval --usefs . --pmu_statsfile pmu.txt PROGRAM -- a -r", "a -r", 3),
    ("--mv60 -r -- PROGRAM a -- --mv5", "a -- --mv5", 4),
    ("PROGRAM --march v60a_512 --hvx_length=128 -r", "", 1),
    ("--march=v60 PROGRAM -m v.txt -q -- -- b", "-- b", 0),
    ("--l2tcm_base 0xd800 --ahb:lowaddr=0 --reconnect -p PROGRAM -r --", "", 1),
])
def test_forms_of_the_command(simulate, standalone_c_guest, line, arguments, status):
    program = str(standalone_c_guest("""int main(int count, char **words) {
        for (int i = 0; i < count; i++) printf("%s ", words[i]);
        return count;
    }"""))
    done = simulate(*(program if word == "PROGRAM" else word for word in line.split()))
    assert (done.returncode, done.stdout.split()) == (status, [program, *arguments.split()])


def test_summary_and_statistics(simulate, seven, tmp_path):
    done = simulate(seven, "--pmu_statsfile=pmu", "-S", "stats")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", REVISION + DROPPED + "\nDone!\n" + COUNTS)
    assert (tmp_path / "stats").read_text() == COUNTS
    events = (tmp_path / "pmu").read_text()
    assert re.search(r"^QDSP6_clk_cnt +:8$", events, re.M)
    assert {"0x03:COMMITTED_PKT_ANY:3", "0x0c:COMMITTED_PKT_T0:3", "0x0f:COMMITTED_PKT_T3:0",
            "0x2a:COMMITTED_INSTS:4"} <= set(events.splitlines())


def test_a_report_reaches_standard_output_when_the_program_s_is_redirected(simulate, seven):
    assert simulate(seven, "-O", "out", "-E", "err", "--ihist", "histogram", "-S", "/dev/stdout").stdout == COUNTS


def test_trace_and_histogram(simulate, seven, tmp_path):
    done = simulate(seven, "-t", "trace", "--memtrace", "other", "--ihist", "histogram")
    assert done.returncode == 0 and "other is not written" in done.stderr
    trace = (tmp_path / "trace").read_text()
    assert "    r2 = 0x00000007\n" in trace and trace.endswith("{ trap0(#0) }\nend after 3 packets\n")
    assert re.search(r"^ +25.0% +1  J2_trap0$", (tmp_path / "histogram").read_text(), re.M)
    simulate(seven, "-u", "trace", "--pcfilter", f"0-{trace.split()[2]}")
    assert re.findall(r"^\w+", (tmp_path / "trace").read_text(), re.M) == ["0", "end"]


def test_each_thread_has_its_own_counts(simulate, standalone_c_guest):
    done = simulate(standalone_c_guest("""static void work(void *unused) { for (volatile int i = 0; i < 9999; i++); }
        int main(void) { thread_start(2, work, 0); thread_join(2); return 0; }"""))
    packets = [int(count) for count in re.findall(r"Packets=(\d+)", done.stderr)]
    assert packets[1] == packets[3] == 0 < packets[0] < 9999 < packets[2]
    assert f"Pcycles={2 * (sum(packets) + 1)}\n" in done.stderr


def test_options_without_effect_say_so_once_unless_quiet(simulate, seven):
    words = ["--bypass_idle", "--bypass_idle", "--rtos", "plugins.cfg", "-mv66g_1024", seven]
    notes = simulate(*words).stderr
    assert notes.count("--bypass_idle has no effect") == 1
    assert "--rtos has no effect" in notes and "v66g_1024 is simulated as plain v66" in notes
    assert simulate(*words, "--quiet").stderr == DROPPED + "\nDone!\n" + COUNTS


@pytest.mark.parametrize("options", [[], ["-r"]])
def test_crash(simulate, standalone_c_guest, options):
    program = standalone_c_guest("int main(int count, char **words) { return *(int *)(0x200001 + count); }")
    done = simulate(*options, program)
    assert done.returncode == 255
    assert "CRASH!\nI think the exception was: 0x20, Misaligned Load @ 0x200002\n\nDone!\n" in done.stderr
    assert "misaligned load in thread 0" in done.stderr


@pytest.mark.parametrize("words, status, message", [
    (["--mhmx", "2"], 125, "matrix unit"),
    (["--nonsense"], 125, "unknown option --nonsense"),
    (["--usefs"], 125, "--usefs needs a value"),
    (["-mv99"], 125, "not 'v99'"),
    (["--march="], 125, "the core must be"),
    (["--hvx_length", "32"], 125, "must be 64 or 128"),
    (["--memfill", "256"], 125, "from 0 to 255"),
    (["--sim_in", "absent"], 125, "absent: No such file"),
    (["--pmu_statsfile", "absent/pmu"], 125, "cannot write absent/pmu"),
    (["--plimit", "4"], 124, "Pcycles=6"),
])
def test_refusals_and_limits(simulate, seven, words, status, message):
    done = simulate(seven, *words)
    assert done.returncode == status and message in done.stderr


def test_a_missing_program_is_an_error(simulate):
    assert (simulate("absent").returncode, simulate("-r").returncode) == (127, 125)


@pytest.mark.parametrize("options, status", [([], 0x1f), (["--memfill", "0xa5"], 0xa5)])
def test_untouched_memory(simulate, bare_guest, options, status):
    assert simulate("-r", *options, bare_guest("r2 = memub(##0x7000000); r0 = #0x18; trap0(#0)")).returncode == status


@pytest.mark.parametrize("options, noted, length", [
    ([], True, 128), ([], False, 64), (["--hvx_length", "128"], False, 128), (["--hvx-length=64"], True, 64)])
def test_vector_length(simulate, bare_guest, options, noted, length):
    code = "r0 = ##0x80000000; ssr = r0; r2 = #0; v0 = vmem(r2++#1); r0 = #0x18; trap0(#0)"  # sets SSR.XE first
    assert simulate("-r", *options, bare_guest(code, hvx=128, note=noted)).returncode == length


def test_streams_and_search_directory(simulate, standalone_c_guest, tmp_path):
    program = standalone_c_guest("""int main(void) {
        for (const char *name = "ab"; *name; name++) {
            char byte;
            uintptr_t file = semihost(0x01, (uintptr_t)(uintptr_t[]){(uintptr_t)name, 0, 1}, 0);
            semihost(0x06, (uintptr_t)(uintptr_t[]){file, (uintptr_t)&byte, 1}, 0);
            write(1, &byte, 1);
        }
        write(2, &(char){semihost(0x07, 0, 0)}, 1);
        return 0;
    }""")
    (tmp_path / "fs").mkdir()
    for name, text in {"a": "1", "fs/a": "2", "fs/b": "3", "in": "4", "out": "old text"}.items():
        (tmp_path / name).write_text(text)
    done = simulate("--usefs", "fs", "-I", "in", "--sim_out", "out", "-E", "err", program)
    assert (done.stdout, (tmp_path / "out").read_text(), (tmp_path / "err").read_text()) == ("", "13", "4")
    assert "Done!" in done.stderr


def test_hexsims_options_come_from_a_variable(build_folder, bare_guest):
    done = subprocess.run([build_folder / "compat/hexagon-sim", "--plimit=1000000", bare_guest("1: jump 1b")],
                          env={"HEXSIM_OPTIONS": "--max-packets=1234"}, capture_output=True, text=True, timeout=60)
    assert done.returncode == 124 and "1234" in done.stderr
