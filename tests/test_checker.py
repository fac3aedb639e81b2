"""--check. Each expected line, lane and size follows from the guest's source."""
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import BUILD, ENGINES, GUESTS, ROOT, cached_file, inline_source

FOUND = 134
ALL_CHECKS = "--check=default,leaks,saturation,vtcm"
BUGS = GUESTS / "check/bugs.c"
MARKS = [(mark[1], mark[2], number) for number, line in enumerate(BUGS.read_text().splitlines(), 1)
         if (mark := re.search(r"\S +// (\w+)(: .*| made| freed)$", line))]
TITLES = {name: text[2:] for name, text, _ in MARKS if text.startswith(":")}
LINES = {(name, "" if text.startswith(":") else text.strip()): number for name, text, number in MARKS}


def build(source, *flags, compiler="hexsim-cc"):
    inputs = [source, ROOT / "toolchain/include/hexsim_check.h", *sorted(ROOT.glob("toolchain/runtime/**/*.[cS]"))]
    command = [BUILD / compiler, "-g", "-mcpu=hexagonv66", *flags, source]
    return cached_file(f"{source.stem}.elf", repr(command).encode() + b"".join(file.read_bytes() for file in inputs),
                       lambda output: subprocess.run([*command, "-o", output], check=True))


@pytest.fixture(scope="module")
def bugs():
    return build(BUGS, "-O2", "-mhvx-length=128b")


def mistakes(hexsim, program, name, *options):
    """What is wrong with the report on that bug."""
    done = hexsim(ALL_CHECKS if name in ("leak", "saturate", "scatter") else "--check", *options, program, name,
                  input="short")
    parts = {"": done.stderr.partition(", allocated")[2] if name == "leak" else done.stderr,
             "made": done.stderr.partition("was allocated")[2], "freed": done.stderr.partition("was freed")[2]}
    is_right = done.returncode == FOUND and f": {TITLES[name]} in thread " in done.stderr and all(
        re.findall(r"(?<!from_pool at )bugs\.c:(\d+)", text)[:1] == [str(LINES[name, part])]
        for part, text in parts.items() if (name, part) in LINES)
    return [] if is_right else [f"{name}: status {done.returncode}\n{done.stderr}"]


@pytest.mark.parametrize("level, length, system", [
    ("-O0", 64, []), ("-O0", 128, []), ("-O2", 64, []), ("-O2", 128, []), ("-O2", 128, ["--standalone"])], ids=str)
def test_planted_bugs_are_found_at_their_lines(hexsim, level, length, system):
    program = build(BUGS, level, f"-mhvx-length={length}b", *system)
    assert len(TITLES) == 37
    if wrong := [mistake for name in TITLES for mistake in mistakes(hexsim, program, name)]:
        pytest.fail("\n".join(wrong), pytrace=False)


@pytest.mark.parametrize("flags", [["-O0", "-mhvx-length=64b"], ["-O2", "-mhvx-length=128b"],
                                   ["-O2", "-mhvx-length=128b", "--standalone", "-DSTANDALONE"]], ids=" ".join)
def test_sound_code_gives_no_report(hexsim, flags):
    done = hexsim("--check=default,leaks", build(GUESTS / "check/sound.c", *flags))
    assert (done.returncode, done.stderr) == (0, ""), done.stderr


@pytest.mark.parametrize("context, status", [(0, FOUND), (1, 0)])
def test_another_hvx_context_has_other_registers(hexsim, context, status):
    source = inline_source("context.c", r"""#include <stdlib.h>
        int main(void) {
            __asm__ volatile("v0 = vmemu(%0+#0); r2 = ssr; r3 = or(r2,%1); ssr = r3; r3 = #0; r3 = vextract(v0,r3);"
                             "p0 = cmp.eq(r3,#0); if (p0) jump 1f; nop; 1: ssr = r2"
                             :: "r"(malloc(256)), "r"(CONTEXT << 27) : "r2", "r3", "p0", "v0");
        }""")
    assert hexsim("--check", build(source, "-O2", "--standalone", f"-DCONTEXT={context}")).returncode == status


def titles(report):
    return re.findall(r": ([\w ]+) in thread \d", report)


def test_every_engine_makes_the_same_findings_and_cycles(hexsim, bugs):
    names = [name for name, title in TITLES.items() if title != "stack overflow"]
    ways = [[f"--engine={engine}"] for engine in ENGINES] + [["--engine=jit", "--compile-at-once"]] * ("jit" in ENGINES)
    for timing in [], ["--timing=l2_kb=64"]:
        runs = [hexsim(ALL_CHECKS, "--keep-going", "--deterministic", "--stats=/dev/stdout", *timing, *way, bugs,
                       *names, input="short", errors="replace") for way in ways]
        assert {(done.returncode, done.stderr) for done in runs} == {(FOUND, runs[0].stderr)}
        assert len({tuple(re.findall(r'"(?:packets|cycles)": *\d+', done.stdout)) for done in runs}) == 1
        assert set(titles(runs[0].stderr)) == {TITLES[name] for name in names}


def test_checks_change_no_cycle(hexsim, guest):
    program = guest(ROOT / "bench/workloads/hvx_conv.c", "-DSCALE=1", hvx=128)
    counts = [re.search(r"^cycles: .*", hexsim(*check, "--timing", "--stats", program).stderr, re.M)[0]
              for check in ([], ["--check"])]
    assert counts[0] == counts[1]


@pytest.mark.parametrize("name, words", [
    ("store_past", "is just past the end of a block of 40 bytes"), ("store_before", "is 2 bytes before a block"),
    ("vector_store_past", "strays in bytes 120-127"), ("masked_store_past", "strays in byte 20"),
    ("use_freed", "is at offset 4 of a freed block of 16 bytes"), ("store_misaligned", "goes 4 bytes back"),
    ("saturate", "lane 5"), ("write_lane", "byte 127"), ("leak", "300 bytes in 3 blocks")])
def test_a_report_says_where(hexsim, bugs, name, words):
    assert words in hexsim(ALL_CHECKS, bugs, name).stderr


def test_each_check_finds_only_its_own(hexsim, bugs):
    own = {"heap": "load_past", "stack": "use_returned", "uninit": "branch_on_heap", "align": "store_misaligned",
           "saturation": "saturate", "vtcm": "scatter", "leaks": "leak"}
    for check, name in own.items():
        assert titles(hexsim(f"--check={check}", "--keep-going", bugs, *own.values()).stderr) == [TITLES[name]]
    assert hexsim("--check", bugs, "saturate", "scatter", "leak").returncode == 0
    for mistake in "--check=heap,algin", "--check=", "--keep-going":
        assert hexsim(mistake, bugs).returncode == 125


def test_keeping_going_reports_a_place_once(hexsim, bugs):
    done = hexsim("--check", "--keep-going", bugs, "load_past", "load_past", "free_twice")
    assert (done.returncode, titles(done.stderr)) == (FOUND, ["heap overrun", "double free"])
    assert done.stderr.endswith("has made 2 findings\n")


@pytest.mark.parametrize("insn, at_limit, beyond", [
    ("v2.h = vadd(v0.h,v0.h):sat", 0xc000c000, 0xbfff0000), ("v2.ub = vadd(v0.ub,v1.ub):sat", 0xfe, 0xff),
    ("v2.w = vabs(v0.w):sat", 0x80000001, 0x80000000), ("v2.ub = vsat(v0.h,v1.h)", 0xff, 0x100),
    ("v2.h = vpack(v0.w,v1.w):sat", 0x7fff, 0x8000), ("v2.ub = vasr(v0.h,v1.h,r7):rnd:sat", 0x1fe, 0x1ff),
    ("v2.h = vmpy(v0.h,v0.h):<<1:rnd:sat", 0x8001, 0x8000), ("v3:2.uh = vsub(v1:0.uh,v5:4.uh):sat", 0x10001, 0x10000)])
def test_a_result_at_the_limit_is_no_saturation(hexsim, asm_guest, hvx_length, insn, at_limit, beyond):
    for word, status in (at_limit, 0), (beyond, FOUND):
        program = asm_guest(f"""r0 = ##{word}\n v0 = vsplat(r0)\n r7 = #1\n v1 = vsplat(r7)\n v4 = v1\n v5 = v1
                                {insn}\n r0 = #0""", hvx=hvx_length)
        assert hexsim("--check=saturation", program).returncode == status


@pytest.mark.parametrize("table, status", [("0xd8200000", 0), ("0xd8240000 - 256", FOUND), ("(unsigned)rows", FOUND)])
def test_a_gather_must_stay_in_vtcm(hexsim, standalone_c_guest, table, status):
    program = standalone_c_guest(f"""#include <hexagon_types.h>
        HVX_Vector rows[8];
        int main(void) {{
            Q6_vgather_ARMVw((HVX_Vector *)0xd8200000, {table}, 1023, Q6_V_vsplat_R(512));
            return 0;
        }}""", "-mv66", hvx=128)
    assert (hexsim("--check", program).returncode, hexsim("--check=vtcm", program).returncode) == (0, status)


@pytest.mark.parametrize("text, status", [
    (b"heap:load_past", 0), (b"uninit:load_past", FOUND), (b"heap:load", FOUND), (b"*:main", 0), (b"", FOUND),
    (b"# Known.\n\n stack,heap : check/bug?.c # why\n", 0), (b"\xef\xbb\xbfalign:a\r\nheap:load_*\r\n", 0),
    (b"heap:bugs.elf", 0), (b"load_past", 125), (b"heap:", 125), (b"hep:main", 125), ("*:main".encode("utf-16"), 125)])
def test_suppressions(hexsim, bugs, tmp_path, text, status):
    (tmp_path / "known").write_bytes(text)
    done = hexsim("--check", "--suppressions=known", bugs, "load_past")
    assert done.returncode == status and ("known:1: " in done.stderr) == (status == 125)


def test_suppressions_must_be_readable(hexsim, bugs):
    for path in "missing", ".":
        done = hexsim("--check", f"--suppressions={path}", bugs)
        assert done.returncode == 125 and f"cannot read {path}" in done.stderr


@pytest.mark.parametrize("name, watched, origin", [("use_freed", "words[1]", "<free>"),
                                                   ("branch_on_local", "local", "<branch_in_frame>")])
def test_the_debugger_goes_back_to_the_origin(hexsim, tmp_path, engine, name, watched, origin):
    script = f"continue\nwatch {watched}\nreverse-continue\ndelete\ncontinue\ncontinue\n"
    (tmp_path / "script").write_text(script)
    program = build(BUGS, "-O0", "-mhvx-length=128b")
    output = hexsim("--check", f"--engine={engine}", "--script=script", program, name).stdout
    first, again = re.findall(f"{TITLES[name]} in thread .*", output)
    assert first == again and origin in output and "exited" in output


def test_a_recording_has_the_findings(hexsim, bugs):
    recorded = hexsim("--check", "--keep-going", "--record=run", bugs, "branch_after_short_read", input="short")
    replayed = hexsim("--replay=run")
    assert (replayed.returncode, re.sub(" To stop .*", "", replayed.stderr)) == (FOUND, recorded.stderr)


@pytest.mark.parametrize("observer", ["--coverage=out", "--profile=out", "--trace=out"])
def test_observers_work_beside_it(hexsim, bugs, tmp_path, observer):
    assert not mistakes(hexsim, bugs, "use_reallocated", observer) and (tmp_path / "out").stat().st_size


ALLOCATOR = "__attribute__((noinline, weak)) char *{}(unsigned size) {{ static char pool[64]; return pool; }}\n"


def test_new_is_served_where_there_is_no_malloc(hexsim, c_guest):
    program = c_guest(ALLOCATOR.format("_Znwj") + "int main(void) { return _Znwj(3)[3]; }")
    assert titles(hexsim("--check", program).stderr) == ["heap overrun"]


def test_malloc_is_found_in_the_dynamic_loader(hexsim, guest, c_guest, tmp_path):
    source = ALLOCATOR.format("malloc") + "void _start(void) { *(volatile char *)(malloc(3) + 3) = 1; }"
    loader = guest(inline_source("loader.c", source), "-fPIE", "-Wl,-pie,--no-dynamic-linker")
    program = c_guest("int main(void) { return 0; }", "-fPIE", f"-Wl,-pie,--dynamic-linker={loader}")
    assert titles(hexsim("--check", program).stderr) == ["heap overrun"]


def test_dma_defines_what_it_writes(hexsim, c_guest):
    program = c_guest("""int main(void) {
        char copy[8];
        volatile uint32_t descriptor[4] __attribute__((aligned(16))) = {0, 4, (uint32_t)"abcd", (uint32_t)copy};
        __asm__ volatile("dmstart(%0)\\n r0 = dmwait" : : "r"(descriptor), "r"(copy) : "r0", "memory");
        write(1, copy, 4);
        write(1, copy, 5);
        return 0;
    }""", "-mv68")
    done = hexsim("--check", program)
    assert (done.stdout, titles(done.stderr)) == ("abcd", ["undefined bytes in a call"])


def test_a_stripped_program_gets_a_notice(hexsim):
    done = hexsim("--check", build(inline_source("empty.c", "int main(void) {}"), "-s"))
    assert done.returncode == 0 and "has no symbols" in done.stderr


def test_a_finding_fails_a_test_whatever_it_expects(bugs, tmp_path):
    for name, bug in ("sound", ""), ("known", "use_freed"), ("faulty", "load_past"):
        os.symlink(bugs, tmp_path / f"{name}.elf")
        (tmp_path / f"{name}.args").write_text(bug)
    (tmp_path / "faulty.status").write_text(str(FOUND))
    (tmp_path / "passed-over").write_text("heap:use_freed")
    done = subprocess.run([BUILD / "hexsim-test", "--check", "--suppressions=passed-over", "--junit=report.xml", "."],
                          cwd=tmp_path, capture_output=True)
    report = ElementTree.parse(tmp_path / "report.xml")
    failure, = report.iter("failure")
    assert done.returncode == 1 and len(list(report.iter("testcase"))) == 3
    assert re.fullmatch(rf"heap overrun in load_past\w* at bugs.c:{LINES['load_past', '']}", failure.get("message"))
    assert "The block was allocated" in (tmp_path / "report.xml").read_text()
