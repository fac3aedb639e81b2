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
    lines = {line["line_number"]: line["count"] for line in gcov["lines"]}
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
            if (argc > 5) return 1;
        return 0;
    }""", "-O0", "-w")
    for name, arguments in [("a", ["x"]), ("b", ["y"]), ("c", [])]:  # The last does not reach the inner branch.
        shutil.copy(program, tmp_path / f"{name}.elf")
        (tmp_path / f"{name}.args").write_text(" ".join(arguments))
        hexsim(f"--coverage={name}.info", program, *arguments)
    tool(BUILD / "hexsim-test", "-j1", "--coverage=ours", ".", cwd=tmp_path)
    tool("lcov", "--rc=lcov_branch_coverage=1", *(f"-a={name}.info" for name in "abc"), "-o", "all", cwd=tmp_path)
    merged = lcov_record(tmp_path / "ours", "guest.c")
    assert merged == lcov_record(tmp_path / "all", "guest.c")
    assert [merged["lines"][line] for line in (2, 3, 4)] == [3, 2, 3]


GC = ["-ffunction-sections", "-Wl,--gc-sections"]
AT_ZERO = ["-Wl,--image-base=0,-Ttext=0,-N"]
UNUSED = """\
volatile int sink;
static inline __attribute__((always_inline)) void touch(int n) { sink = n; }
void unused(void) {
    touch(1);
    sink = 2;
}
void same_size(void) {
    touch(3);
    sink = 4;
}
int main(void) {
    for (int i = 0; i < 10; i++) same_size();
    return 0;
}
"""


@pytest.mark.parametrize("flags", [["-O0"], ["-O1", "-fno-inline"], ["-O0", "-gdwarf-2", "-gstrict-dwarf"],
                                   ["-O0", "-gdwarf-4"], ["-O0", "-fpie", "-static-pie", "-Wl,-pie"],
                                   ["-O0", "-Wl,-z,dead-reloc-in-nonalloc=.debug_*=0xffffffff"]])
def test_dropped_functions_count_as_if_they_had_been_kept(hexsim, c_guest, llvm_tool, tmp_path, flags):
    kept, dropped = c_guest(UNUSED, *flags), c_guest(UNUSED, *flags, *GC)
    assert " unused" in tool(llvm_tool("llvm-nm"), kept) and " unused" not in tool(llvm_tool("llvm-nm"), dropped)
    assert hexsim("--coverage=kept", kept).returncode == hexsim("--coverage=dropped", dropped).returncode == 0
    record = lcov_record(tmp_path / "dropped", "guest.c")
    assert record == lcov_record(tmp_path / "kept", "guest.c")
    assert record["functions"] == {"touch": 10, "unused": 0, "same_size": 10, "main": 1}
    assert (max(record["lines"].get(line, -1) for line in range(3, 7)), record["lines"][7]) == (0, 10)


def test_a_discarded_duplicate_is_not_unexecuted_code(hexsim, guest, tmp_path):
    (tmp_path / "both.h").write_text("""inline int twice(int n) {
        #ifdef OTHER
        n += 0 * *(volatile int *)&n;
        #endif
        return 2 * n;
    }""")
    (tmp_path / "one.cc").write_text("""#include "both.h"
        int other(); int replaced() { return 0; }
        extern "C" void _start() { asm volatile("r0 = %0; r6 = #94\\n trap0(#1)" :: "r"(twice(0) + other())); }""")
    (tmp_path / "two.cc").write_text("""#define OTHER
        #include "both.h"
        __attribute__((weak)) int replaced() { return 1; }
        int other() { return twice(replaced()); }""")
    assert hexsim("--coverage=coverage", guest(tmp_path / "one.cc", tmp_path / "two.cc", "-O0", *GC)).returncode == 0
    both = lcov_record(tmp_path / "coverage", "both.h")
    assert (both["functions"], both["lines"]) == ({"_Z5twicei": 2}, {1: 2, 5: 2})
    assert lcov_record(tmp_path / "coverage", "two.cc")["functions"] == {"_Z8replacedv": 0, "_Z5otherv": 1}


LOW = """\
volatile int sink;
void dropped(void) { sink = 1; sink = 2; }
void first(void) { sink = 3; sink = 4; }
void also_dropped(void) { sink = 5; sink = 6; }
__asm__(".section .text.start,\\"ax\\"\\n.globl _start\\n_start: r29 = ##0x100000\\n jump run\\n.previous");
void run(void) {
    for (int i = 0; i < 10; i++) first();
    __asm__ volatile("r0 = #0x18; r2 = #0\\n trap0(#0)");
}
"""


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("lowest", ["_start", "first"])
def test_code_at_address_zero_keeps_its_own_lines(hexsim, guest, llvm_tool, tmp_path, lowest, version):
    (tmp_path / "low.c").write_text(LOW)
    (tmp_path / "order").write_text(lowest)
    flags = [tmp_path / "low.c", "-O0", version, *GC,
             f"-Wl,--symbol-ordering-file={tmp_path}/order"]
    low, high = guest(*flags, *AT_ZERO), guest(*flags)
    assert f"00000000 T {lowest}" in tool(llvm_tool("llvm-nm"), low)
    for name, program in ("low", low), ("high", high):
        assert hexsim("--os=standalone", f"--coverage={name}", program).returncode == 0
    record = lcov_record(tmp_path / "low", "low.c")
    assert record == lcov_record(tmp_path / "high", "low.c")
    assert [record["lines"][line] for line in (2, 3, 4, 7)] == [0, 10, 0, 11]
    assert hexsim("--os=standalone", "--max-packets=1", low).stderr.endswith("<_start+8>\n")


def test_assembly_at_address_zero_keeps_its_own_lines(hexsim, bare_guest, tmp_path):
    program = bare_guest("""r0 = #0x18
        r2 = #0
        trap0(#0)
        .section .text.unused, "ax"
        unused: nop
        nop
        nop
        nop""", *GC, *AT_ZERO)
    assert hexsim("--os=standalone", "--coverage=coverage", program).returncode == 0
    assert lcov_record(tmp_path / "coverage", "guest.s")["lines"] == {5: 1, 6: 1, 7: 1, 9: 0, 10: 0, 11: 0, 12: 0}


@pytest.mark.parametrize("detail", ["-g", "-gline-tables-only"])
def test_a_function_is_filed_under_its_own_source(hexsim, c_guest, tmp_path, detail):
    program = c_guest("""#line 1 "inner.h"
        static inline int product(int a, int b) { return a * b >> 15; }
        #line 1 "outer.c"
        __attribute__((noinline)) int scale(int x, int y) { return product(x, y) + 1; }
        int main(int argc) { return scale(argc, argc) != 1; }""", "-w", detail)
    assert hexsim(*COUNTING, program).returncode == 0
    assert lcov_record(tmp_path / "coverage", "outer.c")["functions"] == {"scale": 1, "main": 1}
    assert lcov_record(tmp_path / "coverage", "inner.h")["functions"] == {"product": 1}
    assert re.search(r"/outer.c\nfn=scale\nfi=\S*/inner.h\n", (tmp_path / "profile").read_text())


def inconsistencies(path):
    """What lcov 2.0 to 2.5 refuse as inconsistent. Debian 12 has 1.16, which does not look."""
    found = []
    for record in path.read_text().split("end_of_record"):
        lines = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M)}
        called = re.findall(r"^FNDA:[1-9]\d*,(.*)", record, re.M)
        functions = [(int(line), name) for line, name in re.findall(r"^FN:(\d+),(.*)", record, re.M)]
        starts = sorted({line for line, _ in functions})
        for start, end in zip(starts, [*starts[1:], 1 << 32]):
            ran = any(count for line, count in lines.items() if start <= line < end)
            if start not in lines or ran != any(name in called for line, name in functions if line == start):
                found.append(f"function at {start}")
        for line in {int(line) for line in re.findall(r"^BRDA:(\d+)", record, re.M)}:
            if bool(lines[line]) != bool(re.search(rf"^BRDA:{line},\d+,\d+,[1-9]", record, re.M)):
                found.append(f"branches at {line}")
    return found


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_coverage_keeps_the_rules_of_lcov_2(hexsim, guest, tmp_path, level):
    (tmp_path / "rules.cc").write_text("""volatile int sink;
        int stop() { asm volatile("r0 = #0; r6 = #94\\n trap0(#1)"); return sink; }
        void inlined_and_kept() { sink = 1; }
        void uncalled() { sink = 2; }
        static void only_inlined()
        { sink = 3; }
        void (*volatile callback)();
        extern "C" void _start() {
            callback = [] { sink = 4; };
            inlined_and_kept();
            only_inlined();
            if (stop()) callback();
            sink = 5;
        }""")
    shutil.copy(guest(tmp_path / "rules.cc", level), tmp_path / "rules.elf")
    assert hexsim("--coverage=coverage", "rules.elf").returncode == 0
    assert inconsistencies(tmp_path / "coverage") == []
    functions = lcov_record(tmp_path / "coverage", "rules.cc")["functions"]
    assert [functions[name] for name in ("_Z16inlined_and_keptv", "_Z8uncalledv", "_ZL12only_inlinedv")] == [1, 0, 1]
    tool(BUILD / "hexsim-test", "--coverage=merged", "rules.elf", cwd=tmp_path)
    assert (tmp_path / "merged").read_text() == (tmp_path / "coverage").read_text()


def test_genhtml_finds_a_source_whose_path_is_not_ascii(hexsim, guest, tmp_path):
    source = tmp_path / "mes données" / "濾波 a\\b.c"
    source.parent.mkdir()
    shutil.copy(GUESTS / "counted.c", source)
    hexsim("--coverage=coverage", guest(source, "-O0", "-include", GUESTS / "guest.h"), env={"LC_ALL": "C"})
    assert f"SF:{source}\n" in (tmp_path / "coverage").read_text(encoding="utf-8")
    assert "Overall coverage rate" in tool("genhtml", "-o", "html", "coverage", cwd=tmp_path)


def test_a_source_has_one_name_however_it_was_reached(hexsim, c_guest, tmp_path):
    program = c_guest('#line 7 "/top/a/./b/../../kernel.c"\nint main(void) { return 0; }')
    hexsim("--coverage=coverage", program)
    assert "SF:/top/kernel.c\n" in (tmp_path / "coverage").read_text()


@pytest.mark.parametrize("flags, reason", [
    (["-g0"], "compile it with -g"), (["-Wl,--compress-debug-sections=zstd"], "zstd")])
def test_empty_coverage_never_replaces_a_file(hexsim, asm_guest, tmp_path, flags, reason):
    (tmp_path / "coverage").write_text("earlier")
    done = hexsim("--coverage=coverage", "--stats=stats", asm_guest("r0 = #0\n" * 200, *flags))
    assert done.returncode == 125 and "coverage is not written" in done.stderr and reason in done.stderr
    assert (tmp_path / "coverage").read_text() == "earlier" and sorted(os.listdir(tmp_path)) == ["coverage", "stats"]


def marks(folder):
    """What each of the three reports says has cut the run short."""
    trigger = re.search(r"^desc: Trigger: cut short by (.*)", (folder / "profile").read_text(), re.M)
    return (set(re.findall(r"^TN:(.*)", (folder / "coverage").read_text(), re.M)), trigger and trigger[1],
            json.loads((folder / "stats").read_text()).get("cut_short"))


@pytest.mark.parametrize("code, options, cause", [
    ("for (;;) continue", ["--max-packets=99"], "the packet limit"),
    ("*(volatile int *)4 = 0", [], "SIGSEGV"),
    ("system_call(129, system_call(172), 6)", [], "SIGABRT"),
    ("static int word; system_call(422, &word, 128, 0, 0)", [], "a deadlock"),
    ('system_call(221, "/bin/true", argv, 0)', [], "the execve of a host program"),
])
def test_every_early_end_is_marked_in_every_report(hexsim, c_guest, tmp_path, code, options, cause):
    program = c_guest(f"int main(int argc, char **argv) {{ {code}; return 0; }}")
    done = hexsim(*COUNTING, "--trace=trace", "--stats", *options, program)
    assert marks(tmp_path) == ({"cut_short"}, cause, cause)
    assert f"cut short by {cause}\npackets: " in done.stderr
    assert f"\ncut short by {cause}\nend after" in (tmp_path / "trace").read_text()


FAMILY = """\
#define fork() system_call(220, 17, 0, 0, 0, 0)
#define wait() system_call(260, -1, 0, 0, 0)
int before(void) { return 0; }
int in_child(void) { return 0; }
int in_grandchild(void) { return 0; }
int after_exec(void) { return 0; }
int never(void) { return 0; }
long split(void) { return fork(); }
int main(int argc, char **argv) {
    if (argc > 1) return after_exec();
    before();
    long child = split();
    if (child) { PARENT; return 0; }
    in_child();
    if (!fork()) return in_grandchild();
    wait();
    CHILD;
    return 0;
}
"""


@pytest.mark.parametrize("ending, executed", [
    ("", 0), ("*(volatile int *)4 = 0", 0), ("system_call(129, system_call(172), 15)", 0),
    ('system_call(221, "/bin/true", argv, 0)', 0),
    ('system_call(221, argv[0], ((char *[]){"a", "b", 0}), 0)', 1),
    ('system_call(221, "./text", argv, 0); after_exec()', 1),
])
def test_children_are_counted_once(hexsim, c_guest, tmp_path, ending, executed):
    (tmp_path / "text").write_text("no program")
    (tmp_path / "text").chmod(0o755)
    assert hexsim(*COUNTING, c_guest(FAMILY, "-O0", "-DPARENT=wait()", f"-DCHILD={ending}")).returncode == 0
    assert marks(tmp_path) == ({""}, None, None)
    record, starts = lcov_record(tmp_path / "coverage", "guest.c"), 1 + ("argv[0]" in ending)
    assert record["functions"] == {"main": starts, "before": 1, "split": 1, "in_child": 1, "in_grandchild": 1,
                                   "after_exec": executed, "never": 0}
    assert [record["lines"][line] for line in range(10, 17)] == [starts, 1, 1, 2, 1, 1, 1]
    stats = json.loads((tmp_path / "stats").read_text())
    own = {row["name"]: row["packets"] for row in stats["functions"]}
    assert own["before"] == own["in_child"] == own["in_grandchild"] and sum(own.values()) == stats["packets"]
    assert {name: costs(tmp_path / "profile")[name] for name in ("before", "in_child", "main")}.items() <= own.items()


def test_a_fork_adds_exactly_the_packets_of_the_child(hexsim, asm_guest, engine, tmp_path):
    program = asm_guest("""
            loop0(1f,#1000)                             // 1
        1:  { nop }:endloop0                            // 1000
            { r0 = #17; r1 = #0; r6 = #220 }            // 1
            trap0(#1)                                   // 1
            { p0 = cmp.eq(r0,#0); if (p0.new) jump:t 2f }  // 2
            { r2 = #0; r3 = #0; r6 = #260 }             // 1
            trap0(#1)                                   // 1
        2:  loop0(3f,#500)                              // 2
        3:  { r0 = #0 }:endloop0                        // 1000, and then 4 to exit
    """)
    assert hexsim(f"--engine={engine}", *COUNTING, program).returncode == 0
    assert json.loads((tmp_path / "stats").read_text())["packets"] == 2013
    assert costs(tmp_path / "profile") == {"_start": 2013}


@pytest.mark.parametrize("parent, child", [
    ("system_call(129, child, 9); wait()", "for (;;) continue"),
    ("", "while (system_call(173) == first) system_call(124)"),  # until its parent has gone
    ("wait()", "for (;;) continue"),
])
def test_a_child_that_does_not_finish_is_marked(hexsim, c_guest, tmp_path, parent, child):
    program = c_guest(FAMILY.replace("before();", "long first = system_call(172);"), "-O0", f"-DPARENT={parent}",
                      f"-DCHILD={child}")
    assert hexsim(*COUNTING, *["--max-packets=9999"] * (parent == "wait()"), program).returncode == 0
    assert marks(tmp_path) == ({"cut_short"}, *["an unfinished child process"] * 2)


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


def test_a_trace_goes_on_through_an_exec_and_stays_in_the_first_process(hexsim, guest, tmp_path):
    def traced_and_counted(case):
        done = hexsim("--trace=trace", "--stats=stats", guest("linux/processes.c"), case)
        *numbers, last = re.findall(r"^\w+", (tmp_path / "trace").read_text(), re.M)
        assert (done.returncode, numbers, last) == (0, [*map(str, range(len(numbers)))], "end")
        return json.loads((tmp_path / "stats").read_text())["packets"] - len(numbers), done.stderr

    assert traced_and_counted("execve_keeps_what_it_should")[0] == 0
    untraced, notices = traced_and_counted("child_has_a_copy_of_memory")
    assert untraced > 0 and "the trace does not follow its children" in notices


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
