"""The debugger's commands, from scripts and at a terminal."""
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
TOUR = ROOT / "tests/guests/tour.c"
TOUR_STATUS = 3 * (1 + 2 + 3 + 4 + 5) + 24 + 4 - 3
LINE = {mark[1]: number for number, line in enumerate(TOUR.read_text().splitlines(), 1)
        if (mark := re.search(r"\S +// (\w+)$", line))}


@pytest.fixture
def debug(hexsim, tmp_path):
    def run(program, script, *options, arguments=(), status=0, **more):
        (tmp_path / "script").write_text(script.replace("; ", "\n"))
        done = hexsim("--script=script", *options, program, *arguments, **more)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout
    return run


@pytest.fixture(params=["linux", "standalone"])
def tour(request, guest, standalone_guest):
    return guest(TOUR, "-O0") if request.param == "linux" else standalone_guest(TOUR, "-O0", "-DSTANDALONE")


@pytest.fixture
def linux_tour(guest):
    return guest(TOUR, "-O0")


@pytest.fixture
def busy(guest):
    return guest("linux/busy.c", hvx=128)


def stops(output):
    """The marks of the lines of the tour at which the debugger stood."""
    marks = {number: mark for mark, number in LINE.items()}
    return [marks.get(int(line), "other") for line in re.findall(r"^Packet .* tour.c:(\d+)$", output, re.M)]


def packets(output):
    return [int(number) for number in re.findall(r"^Packet (\d+),", output, re.M)]


def printed(output):
    """What follows each `echo =`."""
    return re.findall(r"^=\n(.*)", output, re.M)


def test_lines_forwards(debug, tour):
    output = debug(tour, "break main; run; step; step; step; backtrace; finish; next; finish; next; s; s; until; c",
                   status=TOUR_STATUS)
    assert stops(output)[:9] == "start first recursion first recursion product start loop body".split()
    assert re.findall(r"^#\d+ .*<(\w+).* tour.c:(\d+)", output, re.M) == [
        ("factorial", str(LINE["first"])), ("factorial", str(LINE["recursion"])), ("main", str(LINE["start"]))]
    assert re.findall(r"r0 = \w+ \((\d+)\)", output) == ["6", "24"]
    assert f"exited with status {TOUR_STATUS} " in output


def test_lines_backwards(debug, tour):
    output = debug(tour, f"tbreak tour.c:{LINE['after']}; c; rn; rn; rn; echo =; print i; rs; rs; rs; reverse-finish")
    assert stops(output) == ["after", "loop", "body", "loop", "body", "other", "addition", "body"]
    assert printed(output) == ["4"]


def test_next_over_recursion_and_back(debug, tour):
    output = debug(tour, f"tbreak {LINE['recursion']} if n == 3; c; next; echo =; p below; reverse-next; echo =; p n")
    assert stops(output) == ["recursion", "product", "recursion"]
    assert printed(output) == ["2", "3"]
    assert packets(output)[0] == packets(output)[2]


@pytest.mark.parametrize("condition, holds", [("0.25", True), ("-0.0", False), ("1 - 1", False), ("0x100000000", True)])
def test_a_condition_is_true_as_in_c(debug, linux_tour, condition, holds):
    output = debug(linux_tour, f"break main if {condition}; continue", status=0 if holds else TOUR_STATUS)
    assert (stops(output), "The program exited" in output) == (["start"] * holds, not holds)


def test_a_breakpoint_on_an_optimised_function_is_at_its_entry(debug, guest):
    output = debug(guest(ROOT / "bench/workloads/scalar_sort.c", "-DSCALE=1"), "break main; c; c")
    assert "<main>" in output and output.count("Breakpoint 1\n") == 1 and "status 0" in output


def test_until(debug, linux_tour):
    output = debug(linux_tour, f"until tour.c:{LINE['body']}; until; until; info breakpoints")
    assert stops(output) == ["body", "loop", "after"]
    assert "No breakpoints" in output


def test_breakpoints_in_both_directions(debug, tour, engine):
    output = debug(tour, "b add if amount > 6; c; display amount; c; rc; cond 1; rc; dis 1; rc; ena; c 2; d 1; c",
                   f"--engine={engine}", status=TOUR_STATUS)
    assert re.findall(r"1: amount = (\d+)", output) == ["9", "12", "9", "6", "6"]
    assert "no further back" in output and f"status {TOUR_STATUS} " in output


def test_watchpoints_in_both_directions(debug, tour, engine):
    output = debug(tour, "tb main; c; watch total if total > 3; c; c; rc; rc; d; rwatch samples[0][2]; c; d; "
                         "watch samples; c; d; awatch square.sides; c", f"--engine={engine}")
    assert re.findall(r"total: (\d+) -> (\d+)", output) == [("3", "9"), ("9", "18"), ("9", "18"), ("3", "9")]
    after, before = packets(output)[1:3], packets(output)[3:5]
    assert before == [packet - 1 for packet in reversed(after)]
    assert "Read watchpoint 3, samples[0][2]: 3\n" in output
    assert re.search(r"-> +1 +-2 +3 +-4 +500 +24\* +700 +800\n", output)
    assert "Access watchpoint 5, square.sides: 4\n" in output


HOT_LOOP = """
    r1 = ##300000
    r2 = #0
    r3 = ##buffer
    loop0(again,r1)
again:
    { r2 = add(r2,#1); p0 = cmp.eq(r2,##200000) }
    if (!p0) jump skip
rare:
    { r5 = #77; memw(r3+#0) = r2 }
    v3 = vsplat(r5)
skip:
    { nop }:endloop0
    r0 = #0
    .data
    .p2align 7
buffer: .space 128
"""


@pytest.mark.parametrize("point", ["break rare", "watch r5", "watch *buffer", "watch v3.w[5]", "watch p0"])
def test_a_breakpoint_is_not_missed_in_compiled_code(debug, asm_guest, point):
    output = debug(asm_guest(HOT_LOOP, hvx=128), f"goto 300000; {point}; c; echo =; p/d r2; d; c; {point}; rc",
                   "--compile-at-once")
    assert printed(output) == ["200001"]
    rare = 4 + 3 * 200000 + 2
    assert packets(output)[-1] == rare + {"watch v3.w[5]": 1, "watch p0": 3}.get(point, 0)


@pytest.mark.parametrize("byte, stored", [(3, True), (4, False)])
def test_a_masked_store_reaches_only_its_lanes(debug, asm_guest, byte, stored):
    program = asm_guest("r1 = #4\n q0 = vsetq(r1)\n r2 = ##buffer\n if (q0) vmem(r2+#0) = v0\n r0 = #0\n"
                        ".data\n .p2align 7\n buffer: .space 128", hvx=128)
    output = debug(program, f"awatch buffer[{byte}]; continue", "--hvx-length=128")
    assert ("After the packet" in output, "The program exited" in output) == (stored, not stored)


EXPRESSIONS = {
    "1 + 2 * 3 - 8 / 2 % 3": "6", "-7 / 2": "-3", "1 << 4 | 3 & 1": "17", "-1 < 0xffffffff": "0", "-16 >> 2": "-4",
    "0 && *0": "0", "1 || 1 / 0": "1", "!5 + ~0": "-1", "1.5 * 2 + 'a'": "100", "(char)300": "44", "0b101": "5",
    "4294967296 + 1": "4294967297", "/x 255": "0x000000ff", "/t (char)5": "00000101", "/c 65": "65 'A'", "/o 8": "010",
    "samples": "{ { 1, -2, 3, -4 }, { 500, 600, 700, 800 } }", "samples[1][1..2]": "{ 600, 700 }",
    "samples[0][1]@2": "{ -2, 3 }", "*(samples[1] + 2)": "700", "&samples[1][0] - &samples[0][0]": "4",
    "*(unsigned short *)((char *)samples + 2)": "65534", "samples.uh[1]": "65534", "square.depth": "-3",
    "triangle.next->scale": "1.5", "/x square.bits": "0x3fc00000", "/s triangle.name": r'"tri\n"',
    "triangle.next == &square": "1", "$r7": "0xfffe0003 (-131069)", "r7.h": "{ 3, -2 }", "r7:6 >> 32": "-131069",
    "/d v1.h[0..3]": "{ 0, -7*, -7*, 0 }", "v1:0.b[130]": "-7", "q2[0..9]": "00010000* 00", "p3:0": "0x0000ff00",
    "usr": "0x00400021 [ ovf fpinpf round=zero ]", "sp == r29": "1", "$packet": "0",
}


def test_expressions(debug, linux_tour):
    setup = "set r7 = 0xfffe0003; set var v1.h[1..2] = -7; set q2[3] = 1; set $p1 = -1; set usr = 0x400021; "
    output = debug(linux_tour, setup + "".join(f"echo =; print {text}; " for text in EXPRESSIONS), "--hvx-length=128")
    assert dict(zip(EXPRESSIONS, printed(output))) == EXPRESSIONS


MISTAKES = {
    "break mian": 'No symbol "mian". Did you mean "main"?', "contnue": 'Did you mean "continue"?',
    "info regsiters": 'Did you mean "info registers"?', "re": "could be: reverse-continue,",
    "break tuor.c:3": 'Did you mean "tour.c"?', "break tour.c:999": "no code from line 999",
    "break total": "watch total",
    "break *main+2": "is inside the packet at", "break main if totl": 'Did you mean "total"?',
    "print square.side": 'Did you mean "sides"?', "print 1 +": "at the end", "print 1 / 0": "Division by zero",
    "print *0": "Cannot read", "print v0.h[64]": "from 0 to 63", "print v0 + 1": "several lanes",
    "print 12ab": "not a number",
    "print/z 1": "A format is", "print r2:1": "A pair is", "print " + "(" * 200: "deeper than the limit of 100",
    "x/4w 0": "Cannot read",
    "watch 5": "watch *(5)", "delete 7": "number 7", "set 1 = 2": "can be set", "set *0 = 1": "Cannot write",
    "stepi 0": "at least 1", "thread 3": "no thread 3", "goto": "Usage: goto PACKET", "finish now": "no arguments",
    "dump /nowhere/file total": "Cannot write /nowhere/file", "picture out pixels, 4": "whole rows",
}


def test_mistakes_are_named_and_lose_nothing(hexsim, linux_tour):
    done = hexsim("--debug", linux_tour, input="\n".join([*MISTAKES, "info breakpoints", "continue"]))
    assert done.returncode == TOUR_STATUS
    for wanted, said in zip(MISTAKES.values(), done.stderr.splitlines(), strict=True):
        assert wanted in said
    assert "No breakpoints" in done.stdout and f"status {TOUR_STATUS} " in done.stdout


@pytest.mark.parametrize("opening, closing", ["()", ("!", ""), ("(int)", ""), ("v0.w[", "]"), ("0||0&&0|0+0*(", ")")])
def test_the_limit_on_nesting(hexsim, linux_tour, opening, closing):
    lines = [f"print/d {opening * depth}0{closing * depth}" for depth in (100, 101, 20000)]
    done = hexsim("--debug", linux_tour, input="\n".join(lines))
    assert done.stdout.endswith("\n0\n")
    assert done.stderr == "The expression is nested deeper than the limit of 100.\n" * 2


def test_a_step_shows_what_changed(debug, asm_guest):
    program = asm_guest("""
        { r1 = ##word; r2 = #5 }
        { if (p0) r3 = #1; r2 = #5; memw(r1+#0) = r2 }
        { r4 = ##0x7fffffff; loop0(1f,#3) }
     1: { r4 = add(r4,r4):sat }:endloop0
        v2 = vsplat(r2)
        v3.h = vadd(v2.h,v2.h)
        q1 = vcmp.gt(v3.h,v2.h)
        .data
        .type word, @object
        .size word, 4
  word: .word 9""", hvx=64)
    output = debug(program, "si; si; si; si; info loops; si 4; si; rsi", "--hvx-length=64")
    assert re.search(r"if \(p0\) r3 = #1 +cancelled\n", output)
    assert re.search(r"<word>\]: 0x00000009 -> 0x00000005\n", output)
    assert output.count("r2: ") == 1
    assert "lc0: 3 -> 2" in output and re.search(r"usr: \w+0 \[ \] -> \w+1 \[ ovf \]", output)
    assert "lc0 = 2, so it goes round 1 more time\n" in output
    assert re.search(r"v3.h:\n +\[0..15\]( +0){16}\n +->( +10\* +0){8}\n", output)
    assert output.count("-> " + " ".join(["11001100*"] * 8)) == 2 and "Undone:" in output


def test_vectors_have_their_length_before_the_first_is_used(debug, c_guest, hvx_length):
    program = c_guest("HVX_Vector kept; int main(void) { kept += kept; return 0; }", hvx=hvx_length)
    assert f"Vectors have {hvx_length} bytes" in debug(program, "info vectors")


def test_system_registers(debug, bare_guest):
    program = bare_guest("r0 = ##0x4000\nevb = r0\nr1 = elr\nr2 = #9\nsgp0 = r2\nnop\nnop")
    output = debug(program, "si 2; set elr = 0x88; si; watch sgp0; c; rsi; echo =; p/d $sgp0", "--os=standalone")
    assert re.search(r"evb = r0 } +evb: 0x00000000 -> 0x00004000", output) and "r1: 0x00000000 -> 0x00000088" in output
    assert "Watchpoint 1, sgp0: 0x00000000 -> 0x00000009" in output and printed(output) == ["0"]


def test_looking_at_code_and_memory(debug, linux_tour):
    output = debug(linux_tour, "tb add; c; list; disassemble; x/5dh samples; x; x/s square.name; x/2i add; "
                               "info locals; info registers; help")
    assert f"=> {LINE['addition']:<5}     total += amount;" in output
    assert re.search(r"<add>:  { allocframe.*\n(.*\n)*=> \w+ <add\+.*\n(.*\n)*.*dealloc_return", output)
    assert "<samples>:  1  -2  3  -4  500\n" in output and "<samples+0xa>:  600\n" in output
    assert ':  "square"\n' in output and "amount = 3\n" in output
    assert re.search(r"^r31 +\w+ <main\+", output, re.M)
    manual = (ROOT / "docs/debugger.md").read_text()
    for name in re.findall(r"^  ((?:info )?[a-z-]+)[ ,]", output.split("Running\n")[1], re.M):
        assert f"`{name}" in manual


def test_dumps(debug, linux_tour, tmp_path):
    debug(linux_tour, 'dump raw samples[0]; picture "a b.pgm" pixels; picture scaled.pgm samples[1], 2')
    assert (tmp_path / "raw").read_bytes() == bytes([1, 0, 254, 255, 3, 0, 252, 255])
    assert (tmp_path / "a b.pgm").read_bytes() == b"P5\n3 2\n255\n" + bytes([0, 10, 20, 30, 40, 255])
    assert (tmp_path / "scaled.pgm").read_bytes() == b"P5\n2 2\n255\n" + bytes([0, 85, 170, 255])


@pytest.mark.parametrize("command", ["dump {} total", "picture {} pixels"])
def test_a_dump_overwrites_no_input(hexsim, linux_tour, tmp_path, command):
    for name in ("program", "other.elf"):
        shutil.copy(linux_tour, tmp_path / name)
    for name in ("in.raw", "piped", "earlier"):
        (tmp_path / name).write_text("samples")
    (tmp_path / "link").symlink_to("in.raw")
    guarded = ["program", "./other.elf", "in.raw", "link", "piped", "script"]
    (tmp_path / "script").write_text("\n".join(map(command.format, [*guarded, "earlier"])))
    before = [(tmp_path / name).read_bytes() for name in guarded]
    with open(tmp_path / "piped") as piped:
        done = hexsim("--script=script", "program", "in.raw", stdin=piped)
    assert done.returncode == 1 and re.findall(r"Will not write over (\S+),", done.stderr) == guarded
    assert [(tmp_path / name).read_bytes() for name in guarded] == before
    assert (tmp_path / "earlier").read_bytes() != b"samples"


def test_a_dump_follows_no_link_that_a_sandboxed_guest_could_make(hexsim, linux_tour, tmp_path):
    (tmp_path / "box").mkdir()
    (tmp_path / "box/out").symlink_to("../outside")
    done = hexsim("--sandbox=box", "--debug", linux_tour, input="dump box/out total\ndump box/plain total")
    assert "no symbolic link" in done.stderr and not (tmp_path / "outside").exists()
    assert (tmp_path / "box/plain").read_bytes() == bytes(4)


ENDINGS = {
    "r0 = #7": 7, "r0 = #0": 0, "r0 = #139": 139, "r0 = #0\n r0 = memw(r0)": -signal.SIGSEGV, "brkpt": -signal.SIGTRAP,
    "r6 = #172\n trap0(#1)\n r1 = #6\n r6 = #129\n trap0(#1)": -signal.SIGABRT,
    "r0 = sp\n r1 = #0\n r2 = memw(sp+#0)\n r3 = #0\n r6 = #98\n trap0(#1)": 124,  # a futex that nothing wakes
}


@pytest.mark.parametrize("code", ENDINGS)
@pytest.mark.parametrize("afterwards", ["", "backtrace\nreverse-stepi\nquit", "nonsense"])
def test_commands_give_the_status_of_the_program(hexsim, asm_guest, code, afterwards):
    done = hexsim("--debug", asm_guest(code), input=f"continue\n{afterwards}", as_shell=False)
    assert done.returncode == (ENDINGS[code] or (afterwards == "nonsense"))


def test_a_script_that_runs_out_of_time(debug, asm_guest):
    assert "time" in debug(asm_guest("1: jump 1b"), "continue", "--timeout=0.2", status=124)


def test_text_of_the_program_stays_text(hexsim, guest, tmp_path):
    source = tmp_path / "a\33[2J.c"
    source.write_bytes(b'const char *text = "\\33\\377\xc3\xa9\\"";\nstruct { int MEMBER; } record;\n'
                       b"void _start(void) { int LOCALS = 1; /* \33[2J \x9b \xc2\x9b */ }\n")
    program = guest(source, "-O0", "-w").read_bytes()
    (tmp_path / "program").write_bytes(program.replace(b"MEMBER", b"MEMB\33\xff").replace(b"LOCALS", b"LOC\33\n\xff"))
    done = hexsim("--debug", "program", text=False, stderr=subprocess.STDOUT,
                  input=b"stepi 2\nlist\ndisassemble\ninfo locals\nprint record\nprint record.MEMBxx\nprint/s text")
    output = done.stdout.decode()
    assert "\33" not in output and "\x9b" not in output
    for shown in (r"/* \x1b[2J \x9b \xc2\x9b */", "\na\\x1b[2J.c:3\n", r"{ MEMB\x1b\xff = 0 }", r'"\033\377é\""'):
        assert shown in output


def test_a_script_as_windows_saves_it(hexsim, linux_tour, tmp_path):
    script = tmp_path / "script"
    script.write_bytes(b"\xef\xbb\xbfbreak add \r\n# a comment\r\n\r\ncontinue\r\necho =\r\nprint amount")
    done = hexsim("--script", "script", linux_tour)
    assert (done.returncode, printed(done.stdout)) == (0, ["3"])


def test_scripts_from_other_systems(hexsim, linux_tour, tmp_path):
    (tmp_path / "script").write_bytes(b"# a comment\recho one\recho two\r")
    assert hexsim("--script=script", linux_tour).stdout == "one\ntwo\n"
    (tmp_path / "script").write_text("echo one\r\n", encoding="utf-16")
    done = hexsim("--script=script", linux_tour)
    assert (done.returncode, done.stdout) == (1, "") and "save them as UTF-8" in done.stderr


@pytest.mark.parametrize("options, words", [
    (["--script=missing"], "missing: No such file"), (["--gdb=70000"], "from 0 to 65535"),
    (["--debug", "--gdb=0"], "neither"), (["--debug", "--stats"], "back and forth")])
def test_bad_options(hexsim, linux_tour, options, words):
    done = hexsim(*options, linux_tour)
    assert done.returncode == 125 and words in done.stderr


FAULTING = "int *volatile pointer = (int *)2, good = 42;\nint main(void) { return *pointer; }"


@pytest.mark.parametrize("builder", ["c_guest", "standalone_c_guest"])
def test_a_fault_stops_before_its_packet_and_can_be_mended(hexsim, debug, request, builder):
    program = request.getfixturevalue(builder)(FAULTING)
    report = hexsim(program).stderr
    options = re.search(r"add: (--debug --stop-at (\d+))\n", report)
    register = re.search(r"\^ (r\d+) = 0x00000002", report)[1]
    output = hexsim(*options[1].split(), program, input=f"set {register} = &good\ncontinue\n").stdout
    assert packets(output) == [int(options[2])] and "exited with status 42" in output
    output = debug(program, f"c; echo =; p $packet; echo =; p/d {register}; set {register} = &good; c; goto 0; c",
                   status=42)
    assert printed(output) == [options[2], "2"] and "misaligned load" in output and "--stop-at" not in output
    assert output.count("exited with status 42") == 2  # the change is part of the history


def test_going_back_over_a_trap(debug, asm_guest):
    output = debug(asm_guest("r0 = #1\n brkpt\n r0 = #2\n r0 = #3"), "continue; stepi 2; rsi; rsi 2; goto 4; rc")
    assert packets(output) == [4, 3, 1, 4, 0] and output.count("breakpoint in thread 0") == 1


def test_going_back_from_a_handler_that_cannot_start(debug, bare_guest):
    output = debug(bare_guest("r0 = #2\n evb = r0\n r1 = memw(r0)"), "continue; continue; reverse-stepi",
                   status=128 + signal.SIGBUS)
    assert packets(output) == [2, 2, 1] and output.count("misaligned load") == 2


def test_changing_the_past_drops_the_future(debug, tour):
    output = debug(tour, "c; break add; rc; set amount = 100; d; c; run", status=TOUR_STATUS - 15 + 100)
    assert re.findall(r"status (\d+)", output) == [str(TOUR_STATUS), *[str(TOUR_STATUS - 15 + 100)] * 2]
    assert output.count("is dropped") == 1


def test_threads(debug, busy):
    output = debug(busy, "break work if self; c; c; info threads; d; thread 1; si; si; si; rsi; rsi; "
                         "thread 0; bt", "--deterministic", arguments=["everything"], input="seed")
    assert re.findall(r"^Packet \d+, thread (\d)", output, re.M) == list("121111110")
    assert re.search(r"^\* 2 .*<work", output, re.M) and re.search(r"^#\d .*<main", output, re.M)
    places = re.findall(r"^Packet \d+, thread 1, (\w+)", output, re.M)[2:]
    assert places == [places[0], places[1], places[2], places[1], places[0]] and len(set(places)) == 3


def test_what_the_system_writes_is_watched(debug, busy):
    output = debug(busy, "watch state[0]; c; c; rc", arguments=["reading"], input="\1\0\0\0", status=4)
    assert output.count("state[0]: 0 -> 1\n") == 2 and output.count("{ trap0(#1) }  ") == 2


FORKING = """
    volatile int generation;
    __attribute__((noinline)) void milestone(void) { generation += 0; }
    int main(int argc, char **argv) {
        int ends[2], status = 0;
        system_call(59, ends, 0);
        for (; generation < 2 && !system_call(220, 17, 0, 0, 0, 0); generation++) continue;
        if (generation == 2 && argc > 1) system_call(57, ends[1]), system_call(63, ends[0], &status, 1);
        milestone();
        if (generation == 2) return 5;
        if (argc > 1) return 0;
        system_call(260, -1, &status, 0, 0);
        return status & 0x7f ? 100 + (status & 0x7f) : (status >> 8) + 10;
    }"""


@pytest.mark.parametrize("script, generation, status", [
    ("break milestone; c; echo =; p generation; c", 0, 25),
    ("set follow-fork-mode child; break milestone; c; echo =; p generation; rsi; c; c", 2, 25),
    ("follow-fork-mode child; break milestone; c; echo =; p generation", 2, 100 + signal.SIGKILL + 10),
    ("follow-fork-mode child; watch generation; c; follow-fork-mode parent; d; b milestone; c; echo =; p generation; c",
     1, 25)])
def test_following_a_child(debug, c_guest, script, generation, status):
    """Each process adds 10 to its child's status."""
    output = debug(c_guest(FORKING), script, status=status)
    assert printed(output) == [str(generation)] and ("now in the child" in output) == bool(generation)


@pytest.mark.parametrize("command, status", [("p generation", 0), ("p nothing", 1)])
def test_the_session_outlasts_the_first_process(debug, c_guest, command, status):
    """The last child waits until the others have closed their pipe, which they do by ending."""
    output = debug(c_guest(FORKING), f"follow-fork-mode child; break milestone; c; {command}; c", arguments=["orphan"],
                   status=status)
    assert "exited with status 5 " in output


def test_history_starts_afresh_at_a_fork(debug, busy):
    output = debug(busy, "break milestone; c; rc; c; c", arguments=["forking"])
    start = int(re.search(r"starts afresh at packet (\d+)", output)[1])
    assert packets(output)[1] == start > 0 and "no further back" in output
    assert output.count("child\n") == 1 and output.count("status 0") == 1


def test_history_starts_afresh_at_execve(debug, busy):
    output = debug(busy, "watch threads; c; break milestone; c; rc; d; c", arguments=["executing"], input="abc",
                   status=3)
    assert "now runs" in output and packets(output)[0] == packets(output)[2] < packets(output)[1]
    assert "exited with status 3" in output


def test_shared_memory_has_no_history(debug, busy):
    output = debug(busy, "break milestone; c; rsi; c", arguments=["sharing"])
    assert "no history, since the memory at" in output and "status 0" in output


def test_the_hunt_in_the_manual(debug, guest):
    """Addresses and packet numbers depend on the compiler; the rest must be as shown."""
    def general(text):
        return re.sub(r"0x[0-9a-f]+|[Pp]acket \d+|after \d+", "N", text)
    hunt = re.search(r"```\n\$ [^\n]*brighten.elf\n(.*?)```", (ROOT / "docs/debugger.md").read_text(), re.S)[1]
    script = "\n".join(re.findall(r"^\(hex\) (.*)", hunt, re.M))
    output = general(debug(guest(ROOT / "examples/brighten.c", hvx=128), script, "--hvx-length=128", status=1))
    results = [line for line in hunt.splitlines() if re.match(r"{|Watchpoint|Wrote", line)]
    assert len(results) > 5 and all(general(line) in output for line in results)


class Terminal:
    def __init__(self, *command):
        self.process, self.master = pty.fork()
        if self.process == 0:
            os.execve(command[0], command, {**os.environ, "TERM": "xterm", "INPUTRC": "/dev/null", "NO_COLOR": ""})

    def expect(self, pattern, keys=""):
        os.write(self.master, keys.encode())
        seen, deadline = "", time.monotonic() + 30
        while not re.search(pattern, seen, re.S):
            assert select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0], seen
            seen += os.read(self.master, 1).decode()
        return seen

    def ask(self, keys, pattern):
        return self.expect(pattern + r".*\(hex\) ", keys)

    def quit(self):
        os.write(self.master, b"\4")
        process, self.process = self.process, None
        return os.waitpid(process, 0)[1]


@pytest.fixture
def terminal(build_folder):
    opened = []

    def start(*arguments):
        opened.append(Terminal(str(build_folder / "hexsim"), *map(str, arguments)))
        opened[-1].ask("", "Packet")
        return opened[-1]
    yield start
    for each in opened:
        if each.process:
            os.kill(each.process, signal.SIGKILL)
            os.waitpid(each.process, 0)
        os.close(each.master)


def test_the_prompt(terminal, linux_tour):
    prompt = terminal("--debug", linux_tour)
    assert "\33[36m" in prompt.ask("stepi\n", "Packet 1,")
    prompt.ask("\n", "Packet 2,")
    prompt.ask("stpei\n", "Did you mean")
    prompt.ask("\n", "Packet 3,")
    prompt.ask("tbr\tfacto\t\n", "Temporary breakpoint 1: .*<factorial")
    prompt.ask("info br\t\n", "Temporary breakpoint 1")
    prompt.ask("p/d $framek\t+ 41\n", "\r41\r")
    prompt.ask("\33[A + 1\n", "\r42\r")
    prompt.expect("half a line", "half a line")
    prompt.ask("\3", "")
    prompt.ask("x/2dh samples\n", "1  -2")
    prompt.ask("\n", "3  -4")
    prompt.ask("\33[200~print 1200+34\rprint 5600+78\33[201~\r", "1234.*5678")
    assert prompt.quit() == 0


def test_control_c_stops_a_guest_that_runs_or_waits(terminal, c_guest):
    prompt = terminal("--debug", c_guest("""int main(void) {
        char key;
        print("waiting\\n");
        system_call(63, 0, &key, 1);
        print("spinning\\n");
        for (;;) __asm__ volatile("");
    }"""))
    prompt.expect("waiting", "continue\n")
    prompt.ask("\3", "Interrupted")
    prompt.expect(r"continue\r\n.*\r", "continue\n")
    prompt.expect("spinning", "\n")
    prompt.ask("\3", "Interrupted.*<main")
    prompt.ask("reverse-stepi\n", "Undone")
    assert prompt.quit() == 0


def test_a_script_at_a_terminal_leads_to_the_prompt(terminal, linux_tour, tmp_path):
    (tmp_path / "script").write_text("break add\ncontinue\n")
    prompt = terminal("--script", tmp_path / "script", linux_tour)
    prompt.ask("print amount\n", "\r3\r")
    assert prompt.quit() == 0
