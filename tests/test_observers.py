"""Coverage, profiles, statistics and traces, read by the tools that they are for."""
import json
import os
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, ENGINES, GUESTS

COUNTING = ["--coverage=coverage", "--profile=profile", "--stats=stats"]
each_report = pytest.mark.parametrize("option", ["--coverage", "--profile", "--stats", "--trace"])

# The comments give the runs of each packet.
CALLS = """
        r16 = #100                                      // 1
    1:  call outer                                      // 100
        r16 = add(r16,#-1)                              // 100
        { p0 = cmp.gt(r16,#0); if (p0.new) jump:t 1b }  // 100
        { r0 = #0; r6 = #94 }                           // 1
        trap0(#1)                                       // 1
    .size _start, . - _start
    .macro function name
        .type \\name, @function
        \\name:
    .endm
    function outer
        { allocframe(#0); r1 = ##leaf }                 // 100
        callr r1                                        // 100
        call passes_on                                  // 100
        dealloc_return                                  // 100
    .size outer, . - outer
    function passes_on
        r2 = usr                                        // 100, on the slow path
        jump leaf                                       // 100
    .size passes_on, . - passes_on
    function leaf
        loop0(2f,#50)                                   // 200
    2:  { v0 = v1; r3 = add(r3,#1) }:endloop0           // 10000
        jumpr r31                                       // 200
    .size leaf, . - leaf
"""
CALLS_OWN = {"leaf": 10400, "outer": 400, "_start": 303, "passes_on": 200}
CALLS_PACKETS = sum(CALLS_OWN.values())


@pytest.fixture
def calls(asm_guest):
    return asm_guest(CALLS, hvx=128)


@pytest.fixture
def counted(guest):
    return guest("counted.c", "-O0", "-include", GUESTS / "guest.h")


def tool(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def lcov_record(path, source):
    record = next(text for text in path.read_text().split("end_of_record") if f"/{source}\n" in text)
    return {
        "lines": {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)$", record, re.M)},
        "functions": {name: int(count) for count, name in re.findall(r"^FNDA:(\d+),(.+)$", record, re.M)},
        "branches": re.findall(r"^BRDA:(\d+),(\d+),\d,(\S+)\nBRDA:\1,\2,\d,(\S+)$", record, re.M),
    }


def annotate(profile, *options):
    return tool("callgrind_annotate", "--threshold=100", "--show-percs=no", *options, profile, cwd=profile.parent)


def costs(profile, *options):
    rows = re.findall(r"^ *([\d,]+)  \S+:(\S+) \[", annotate(profile, "--auto=no", *options), re.M)
    return {name: int(count.replace(",", "")) for count, name in rows}


def test_lines_functions_and_branches_count_as_gcov_does_on_the_host(hexsim, counted, tmp_path):
    tool("gcc", "--coverage", "-O0", GUESTS / "counted.c", "-o", "counted", cwd=tmp_path)
    tool("./counted", cwd=tmp_path)
    gcov, = json.loads(tool("gcov", "-b", "--json-format", "--stdout", "counted.gcda", cwd=tmp_path))["files"]
    assert hexsim("--coverage=coverage", counted).returncode == 0
    ours = lcov_record(tmp_path / "coverage", "counted.c")
    assert ours["functions"] == {function["name"]: function["execution_count"] for function in gcov["functions"]}
    # clang 19 gives no code to the first line of some functions.
    bare = {function["start_line"] for function in gcov["functions"]} - ours["lines"].keys()
    lines = {line["line_number"]: line["count"] for line in gcov["lines"] if line["line_number"] not in bare}
    assert {number: ours["lines"].get(number) for number in lines} == lines
    assert sorted((int(line), int(way)) for line, _, *ways in ours["branches"] for way in ways) == sorted(
        (line["line_number"], way["count"]) for line in gcov["lines"] for way in line["branches"])


def test_genhtml_reads_coverage(hexsim, counted, tmp_path):
    hexsim("--coverage=coverage", counted)
    assert "Overall coverage rate" in tool("genhtml", "--branch-coverage", "-o", "html", "coverage", cwd=tmp_path)
    page = next(tmp_path.glob("html/**/counted.c.func.html")).read_text()
    assert re.search(r'>square</a></td>\s*<td class="coverFnHi">503<', page)
    assert re.search(r'>never_called</a></td>\s*<td class="coverFnLo">0<', page)


def test_a_suite_merges_as_lcov_would(hexsim, c_guest, tmp_path):
    program = c_guest("""int main(int argc) {
        if (argc > 1)
            return argc > 5;
        return 0;
    }""", "-O0", "-w")
    for name, arguments in [("a", []), ("b", ["x"]), ("c", ["y"])]:
        shutil.copy(program, tmp_path / f"{name}.elf")
        (tmp_path / f"{name}.args").write_text(" ".join(arguments))
        hexsim(f"--coverage={name}.info", program, *arguments)
    tool(BUILD / "hexsim-test", "--coverage=ours", ".", cwd=tmp_path)
    tool("lcov", "--rc=lcov_branch_coverage=1", *(f"-a={name}.info" for name in "abc"), "-o", "all", cwd=tmp_path)
    merged = lcov_record(tmp_path / "ours", "guest.c")
    assert merged == lcov_record(tmp_path / "all", "guest.c")
    assert [merged["lines"][line] for line in (2, 3, 4)] == [3, 2, 1]


def test_a_source_has_one_name_however_it_was_reached(hexsim, c_guest, tmp_path):
    program = c_guest('#line 7 "/top/a/./b/../../kernel.c"\nint main(void) { return 0; }')
    hexsim("--coverage=coverage", program)
    assert "SF:/top/kernel.c\n" in (tmp_path / "coverage").read_text()


def test_coverage_without_lines_says_what_to_do(hexsim, asm_guest):
    assert "compile it with -g" in hexsim("--coverage=coverage", asm_guest("r0 = #0", "-g0")).stderr


def test_the_profile_has_each_function_and_call(hexsim, calls, engine, tmp_path):
    assert hexsim(f"--engine={engine}", "--profile=profile", calls).returncode == 0
    profile = tmp_path / "profile"
    assert costs(profile) == CALLS_OWN
    assert costs(profile, "--inclusive=yes") == {
        "_start": CALLS_PACKETS, "outer": 11000, "leaf": 10400, "passes_on": 5400}
    source = annotate(profile, "--auto=yes")
    assert re.search(r"^ *10,000 +2:  \{ v0 = v1", source, re.M)
    assert re.search(r"callr r1.*\n *5,200 +=> \S+:leaf \(100x\)", source)


def test_calls_end_at_a_longjmp_and_at_the_exit(hexsim, asm_guest, engine, tmp_path):
    program = asm_guest("""
                r16 = #40
        1:      { r17 = sp; r18 = ##2f }
                call first
                nop
        2:      r16 = add(r16,#-1)
                { p0 = cmp.gt(r16,#0); if (p0.new) jump:t 1b }
                call last
        first:  allocframe(#8)
                call second
        second: { sp = r17; r31 = r18 }
                jumpr r31
        last:   r0 = #0
    """)
    assert hexsim(f"--engine={engine}", "--profile=profile", program).returncode == 0
    assert costs(tmp_path / "profile", "--inclusive=yes") == {"_start": 325, "first": 160, "second": 80, "last": 3}


def test_statistics(hexsim, calls, engine, tmp_path):
    done = hexsim(f"--engine={engine}", "--hvx-length=128", "--stats", "--stats=stats", calls)
    stats = json.loads((tmp_path / "stats").read_text())
    histogram = {row["name"]: row["count"] for row in stats.pop("histogram")}
    pairs = 10000 + 100 + 1  # The compare and its jump are one instruction.
    assert stats == {
        "version": 1, "program": str(calls), "packets": CALLS_PACKETS, "instructions": CALLS_PACKETS + pairs,
        "hvx_packets": 10000, "hvx_instructions": 10000,
        "packet_fill": {"1": CALLS_PACKETS - pairs, "2": pairs, "3": 0, "4": 0},
        "functions": [{"name": name, "packets": packets} for name, packets in CALLS_OWN.items()],
    }
    assert sum(histogram.values()) == stats["instructions"]
    assert (histogram["V6_vassign"], histogram["J2_call"], histogram["J2_callr"]) == (10000, 200, 100)
    assert "packet fill: 1.89 instructions (1 in 10.6%, 2 in 89.4%, 3 in 0.0%, 4 in 0.0%)\n" in done.stderr
    assert "HVX share: 46.7% of instructions, in 88.5% of packets\n" in done.stderr
    assert re.search(r"top functions.*\n +92.0% +10400  leaf\n +3.5% +400  outer\n", done.stderr)


def test_names_stay_text(hexsim, calls, llvm_tool, tmp_path):
    name, program = b'a"\\\n\xff\xed\xa0\x80\xc3\xa9', os.fsdecode(b'p"\n\xfe.elf')
    subprocess.run([llvm_tool("llvm-objcopy"), b"--redefine-sym=leaf=" + name, calls, tmp_path / program], check=True)
    assert hexsim(*COUNTING, program, errors="replace").returncode == 0
    stats = json.loads((tmp_path / "stats").read_text(encoding="utf-8"))
    assert stats["program"] == 'p"\n\ufffd.elf' and stats["functions"][0]["name"] == name.decode(errors="replace")
    assert r'fn=a"\\x0a\xff\xed\xa0\x80é' in (tmp_path / "profile").read_text(encoding="utf-8").splitlines()


def reports_on_each_engine(hexsim, tmp_path, *arguments):
    reports = set()
    partly_traced = ["--trace=/dev/null", "--trace-packets=50-99"]
    for options in [*([f"--engine={engine}"] for engine in ENGINES), ["--compile-at-once"], partly_traced]:
        status = hexsim(*options, *COUNTING, "--deterministic", *arguments).returncode
        reports.add((status, *((tmp_path / name).read_text() for name in ("coverage", "profile", "stats"))))
    (status, _, profile, stats), = reports
    assert profile.endswith(f"totals: {json.loads(stats)['packets']}\n")
    return status, json.loads(stats)


@pytest.mark.parametrize("source, case", [
    ("threads.c", "locked_accesses"), ("signals.c", "faulting_packet_is_retried"),
    ("processes.c", "child_has_a_copy_of_memory")])
def test_every_engine_counts_threads_signals_and_forks_alike(hexsim, guest, tmp_path, source, case):
    assert reports_on_each_engine(hexsim, tmp_path, guest(f"linux/{source}"), case)[0] == 0


@pytest.mark.parametrize("name", ["events", "threads"])
def test_every_engine_counts_a_standalone_program_alike(hexsim, standalone_guest, tmp_path, name):
    program = standalone_guest(f"standalone/{name}.c", "-Wl,--defsym=STACK_BYTES=0x10000", hvx=64)
    assert reports_on_each_engine(hexsim, tmp_path, program)[0] == 0


def test_a_run_that_is_cut_short_is_counted_up_to_there(hexsim, calls, asm_guest, tmp_path):
    status, stats = reports_on_each_engine(hexsim, tmp_path, "--max-packets=5000", calls)
    assert (status, stats["packets"]) == (124, 5000)
    faulting = asm_guest("loop0(1f,#99)\n1: { nop }:endloop0\nr0 = memw(##0)")
    status, stats = reports_on_each_engine(hexsim, tmp_path, faulting)
    assert (status, stats["packets"]) == (139, 100)


def test_overwritten_code_counts_as_what_it_was(hexsim, c_guest, tmp_path):
    status, stats = reports_on_each_engine(hexsim, tmp_path, c_guest("""int main(void) {
        volatile uint32_t *code = (uint32_t *)system_call(222, 0, 4096, 7, 0x22, -1, 0);
        code[1] = 0x529fc000; // jumpr r31
        for (int i = 0; i < 3; i++) {
            code[0] = i < 1 ? 0x8c40c0c0 : 0x8c80c0e0; // brev, swiz
            for (int j = 0; j < 2000; j++) ((void (*)(void))code)();
        }
        return 0;
    }"""))
    histogram = {row["name"]: row["count"] for row in stats["histogram"]}
    assert (status, histogram["S2_brev"], histogram["A2_swiz"]) == (0, 2000, 4000)


def test_a_trace_shows_every_effect(hexsim, asm_guest, engine, tmp_path):
    program = asm_guest("""
        { r1 = ##0x300000; r2 = #-2 }
        { p0 = cmp.eq(r2,#0); if (p0.new) r3 = #1; memh(r1+#2) = r2 }
        r5:4 = memd(r1+#0)
        { v0 = vsplat(r2); r7 = #6 }
        q0 = vsetq(r7)
        if (q0) vmem(r1+#0) = v0
        r0 = sath(r1)
        .data
        .word 0x11223344, 0x55667788
    """, "-Wl,-Ttext=0x200000,-Tdata=0x300000", hvx=64)
    hexsim(f"--engine={engine}", "--hvx-length=64", "--trace=trace", program)
    packets = [text.split("\n    ") for text in re.split(r"\n(?! )", (tmp_path / "trace").read_text())]
    assert packets[2][0] == "2 t0 0x00200014 <_start+0x14> { r5:4 = memd(r1+#0) }"
    assert [set(packet[1:]) for packet in packets[:7]] == [
        {"r1 = 0x00300000", "r2 = 0xfffffffe"},
        {"p0 = 0x00", "cancelled if (p0.new) r3 = #1", "store 0x00300002 = 0xfffe"},
        {"load 0x00300000 = 0x55667788fffe3344", "r4 = 0xfffe3344", "r5 = 0x55667788"},
        {"v0 =" + " fffffffe" * 16, "r7 = 0x00000006"},
        {"q0 = ffffffff 0000ffff" + " 00000000" * 14},
        {"store 0x00300000 = fffffffe ....fffe" + " ........" * 14},
        {"r0 = 0x00007fff", "usr = 0x00056001"},  # Linux starts it at 0x56000.
    ]
    assert packets[9:] == [["end after 9 packets"], [""]]


def test_a_limited_trace_is_a_part_of_the_whole(hexsim, calls, tmp_path):
    def trace(*limits):
        assert hexsim("--trace=trace", *limits, calls).returncode == 0
        return re.split(r"\n(?! )", (tmp_path / "trace").read_text())[:-2]

    whole = trace()
    assert [int(text.split()[0]) for text in whole] == list(range(CALLS_PACKETS))
    assert trace("--trace-packets=5000-5010") == whole[5000:5011]
    assert trace("--trace-packets=-3") == whole[:4] and trace("--trace-packets=11300-") == whole[11300:]
    outer = trace("--trace-function=outer")
    assert outer == [text for text in whole if text.split()[3].startswith("<outer")] and len(outer) == 400
    assert trace(f"--trace-addresses={outer[0].split()[2]}-{outer[3].split()[2]}") == outer
    assert trace("--trace-function=outer", "--trace-packets=0-60") == outer[:3]


def test_a_trace_on_standard_output_keeps_its_place_among_the_program_s_words(hexsim, c_guest, tmp_path):
    with open(tmp_path / "log", "w") as log:
        hexsim("--trace=/dev/stdout", c_guest('int main(void) { print("hello\\n"); return 0; }'), stdout=log)
    assert re.search(r"\A0 t0 .*trap0\(#1\) }\nhello\n\d+ t0 .*packets\n\Z", (tmp_path / "log").read_text(), re.S)


@pytest.mark.parametrize("case", ["child_has_a_copy_of_memory", "execve_keeps_what_it_should"])
def test_reports_are_of_one_program_in_one_process(hexsim, guest, tmp_path, case):
    assert hexsim("--trace=trace", "--stats=stats", guest("linux/processes.c"), case).returncode == 0
    packets = json.loads((tmp_path / "stats").read_text())["packets"]
    assert re.findall(r"^\w+", (tmp_path / "trace").read_text(), re.M) == [*map(str, range(packets)), "end"]


@pytest.mark.parametrize("options, message", [
    (["--profile=missing/profile"], "cannot write missing/profile: No such file"),
    (["--profile=program"], "will not write over program"),
    (["--profile=same", "--coverage=./same"], "is named for two reports"),
    (["--trace=trace", "--trace-function=lief"], "has no function lief"),
    (["--trace=trace", "--trace-packets=9-3"], "needs a rising range"),
    (["--trace=trace", "--trace-addresses=main"], "needs a rising range"),
    (["--trace-packets=1-2"], "need --trace=FILE"),
])
def test_a_slip_is_refused_before_the_run(hexsim, calls, tmp_path, options, message):
    shutil.copy(calls, tmp_path / "program")
    done = hexsim(*options, "program")
    assert done.returncode == 125 and message in done.stderr
    assert os.listdir(tmp_path) == ["program"] and (tmp_path / "program").read_bytes() == calls.read_bytes()


def test_a_return_to_a_misaligned_address_is_a_fault_under_a_profile(hexsim, asm_guest, engine):
    done = hexsim(f"--engine={engine}", "--profile=profile", asm_guest("r31 = #1\n jumpr r31"))
    assert done.returncode == 135
