"""What a person is told when a guest faults. Addresses come from llvm-nm, and lines from the sources here."""
import os
import re
import subprocess

import pytest

PROGRAM = """\
int samples[8];
void (*volatile callback)(void);
#define APART __attribute__((noinline, disable_tail_calls))
APART int leaf(const int *p) { return *p; }
APART int other(void) { return samples[0]++; }
APART int framed(const int *p) { int first = other(); return first + *(const volatile int *)p; }
APART int early(const int *p, int n) {
    if (n < 100) return *(const volatile int *)p;
    return other() + other(); }
APART int nested(const int *p, int n) { return n ? nested(p, n - 1) + other() : *(const volatile int *)p; }
APART int indirect(void) { callback(); return 1; }
APART void endless(const int *p) { for (other();;) *(const volatile int *)p; }
APART int middle(char which, const int *p, int n) {
    if (which == 'l') return leaf(p) + 1;
    if (which == 'f') return framed(p) + 2;
    if (which == 'e') return early(p, n) + 3;
    if (which == 'n') return nested(p, n + 1) + 4;
    if (which == 'i') return indirect() + 5;
    endless(p); return 0; }
int main(int argc, char **argv) { return middle(argv[1][0], (int *)((char *)samples + argc), argc) + 1; }
"""
# The functions on the stack, innermost first, with their lines.
STACKS = {
    "leaf": [("leaf", 4), ("middle", 14), ("main", 20)],
    "framed": [("framed", 6), ("middle", 15), ("main", 20)],
    "early": [("early", 8), ("middle", 16), ("main", 20)],
    "nested": [("nested", 10), ("nested", 10), ("middle", 17), ("main", 20)],
    "indirect": [(None, None), ("indirect", 11), ("middle", 18), ("main", 20)],
    "zendless": [("endless", 12), ("middle", 19), ("main", 20)],
}


@pytest.fixture
def symbols(llvm_tool):
    def read(program):
        listing = subprocess.check_output([llvm_tool("llvm-nm"), "-S", "--defined-only", program], text=True)
        return {name: range(int(address, 16), int(address, 16) + int(size, 16))
                for address, size, _, name in map(str.split, listing.splitlines())}
    return read


def pointed_at(report):
    """The text from the caret's column on, in the line above it, and what the caret says."""
    lines = report.splitlines()
    index = next(index for index, line in enumerate(lines) if line.lstrip().startswith("^"))
    column = lines[index].index("^")
    return lines[index - 1][column:], lines[index][column + 2:]


def test_whole_report(hexsim, asm_guest, symbols, engine):
    program = asm_guest("""\
        r2 = ##samples+2
        call fir
        .size _start, . - _start
        .type fir, @function
        fir: loop0(1f,#4)
        1: { r4 += mpy(r3.l,r5.l):<<1:sat
             r3 = memw(r2++#4) }:endloop0
        jumpr r31
        .size fir, . - fir
        .data
        .p2align 2
        samples: .word 0, 0
        .size samples, 8
    """)
    known = symbols(program)
    done = hexsim(f"--engine={engine}", program)
    assert done.returncode == 135
    assert done.stderr.splitlines()[:5] == [
        f"{program}: misaligned load in thread 0, packet 3",
        f"  {known['fir'].start + 4:#010x} <fir+4> at guest.s:11, called from _start at guest.s:6",
        "    { r4 += mpy(r3.l,r5.l):<<1:sat",
        "      r3 = memw(r2++#4) }:endloop0",
        f"                ^ r2 = {known['samples'].start + 2:#010x} <samples+2>, but memw needs a multiple of 4",
    ]
    assert "--allow-misaligned" in done.stderr and "The packet changed nothing." in done.stderr


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"],
                                   ["-gdwarf-4", "-gz=zlib", "-ffunction-sections", "-Wl,--gc-sections"]])
@pytest.mark.parametrize("case", STACKS)
def test_callers_with_lines(hexsim, c_guest, case, flags):
    report = hexsim(c_guest(PROGRAM, *flags), case).stderr
    found = re.findall(r"(?:<|called from )(\w+)\S* (?:at|near) guest\.c:(\d+)", report)
    assert [(name, int(line)) for name, line in found] == [frame for frame in STACKS[case] if frame[0]]
    assert ("(3 times)" in report) == (case == "nested")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("case", STACKS)
def test_callers_without_debug_information_or_symbols(hexsim, c_guest, symbols, llvm_tool, tmp_path, case, level):
    program = c_guest(PROGRAM, level, "-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    expected = [name for name, _ in STACKS[case] if name]
    assert re.findall(r"(?:^  0x\w+ <|called from )(\w+)", hexsim(program, case).stderr, re.M) == expected

    subprocess.run([llvm_tool("llvm-strip"), program, "-o", tmp_path / "stripped"], check=True)
    addresses = re.findall(r"(?:^  |called from )(0x\w+)", hexsim("stripped", case).stderr, re.M)
    known = symbols(program)
    assert [name for address in addresses for name in known if int(address, 16) in known[name]] == [*expected, "_start"]


def test_lines_and_symbols_follow_a_relocated_program(hexsim, c_guest):
    report = hexsim(c_guest(PROGRAM, "-fPIE", "-Wl,-pie,--no-dynamic-linker", "-fvisibility=hidden"), "leaf").stderr
    assert re.search(r"0x080\w{5} <leaf\S*> at guest.c:4, called from middle at guest.c:14", report)
    assert "<samples+2>" in report


def test_call_frame_information_finds_a_return_address_kept_elsewhere(hexsim, asm_guest):
    report = hexsim(asm_guest("""\
        call outer
        outer: .cfi_startproc
        { sp = add(sp,#-16); memw(sp+#-12) = lr }
        .cfi_def_cfa r29, 16
        .cfi_offset r31, -12
        call inner
        jump outer
        .cfi_endproc
        inner: r0 = memw(r0)
        jumpr r31
    """)).stderr
    assert re.findall(r"called from (\w+)", report) == ["outer", "_start"]


FAULTS = [
    # The code, the status, the title, what the caret points at, and what it says.
    ("r1 = #0\n r0 = memb(r1+#8)", 139, "load from a bad address", "r1+#8",
     "r1 = 0x00000000, so the address is 0x00000008, but nothing is mapped there"),
    ("r1 = ##_start\n memw(r1) = r0", 139, "store to a bad address", "r1+#0", "<_start>, but that memory is read-only"),
    ("r1 = #1\n { r2 = #0; memd(sp+r1<<#2) = r5:4 }", 135, "misaligned store", "r29+r1", "memd needs a multiple of 8"),
    ("r0 = memh(##0x70000000)", 139, "load from a bad address", "##", "the address is 0x70000000, but nothing"),
    ("r1 = #2\n { memw(sp) = r0; memw(r1) = r0 }", 135, "misaligned store", "r1+#0", "r1 = 0x00000002"),
    ("r1 = #0\n v0 = vmem(r1+#1)", 139, "load from a bad address", "r1+#1", "the address is 0x00000080"),
    ("r5 = #64\n callr r5", 139, "jump to a bad address", "r5", "r5 = 0x00000040, but nothing is mapped there"),
    ("r5 = sp\n callr r5", 139, "jump to a bad address", "r5", "that memory is not executable"),
    ("r5 = ##_start+2\n callr r5", 135, "jump to a misaligned address", "r5", "a packet starts at a multiple of 4"),
    (".word 0x78004021, 0x7800c041", 132, "invalid packet", "r1 = #2", "the packet writes r1 twice"),
    ("p0 = cmp.eq(r0,r0)\n p1 = p0\n { if (p0) r1 = #1; if (p1) r1 = #2 }", 132, "invalid packet", "r1 = #",
     "r1 twice, since both conditions hold"),
    (".word 0x7f004000, 0xffff3fff", 132, "invalid packet", ".word 0xffff3fff", "duplex class 15 is reserved"),
    (".word 0x57e0c000", 132, "privileged instruction", "rte", "it needs monitor mode, but the thread is in user mode"),
    (".word 0x6a20c000", 132, "privileged instruction", "r0 = g", "it needs guest mode"),
    ("trap0(#0xdb)", 133, "breakpoint", "trap0", "no debugger"),
    ("r0 = ##0x4000000\n usr = r0\n r1 = sfmake(#1):pos\n r2 = #0\n r3,p0 = sfrecipa(r1,r2)", 136,
     "floating-point exception", "r3,p0", "a division by zero"),
]


@pytest.mark.parametrize("code, status, title, target, reason", FAULTS)
def test_each_fault(hexsim, asm_guest, engine, code, status, title, target, reason):
    done = hexsim(f"--engine={engine}", "--hvx-length=128", asm_guest(code, hvx=128))
    assert done.returncode == status
    assert f": {title} in thread 0, packet " in done.stderr
    text, explanation = pointed_at(done.stderr)
    assert text.startswith(target) and reason in explanation


def test_frame_limit(hexsim, asm_guest):
    done = hexsim(asm_guest("framelimit = r29\n allocframe(#8)", "-mcpu=hexagonv62"))
    assert done.returncode == 139 and "stack overflow" in done.stderr and "below framelimit" in done.stderr


@pytest.mark.parametrize("code, advice", [
    ("1: allocframe(#1024)\n call 1b", "The stack has overflowed"),
    ("r0 = #0\n r0 = memw(r0+#12)", "null pointer"),
    ("r31 = ##0x44444444\n jumpr r31", "a write over the saved return address"),
    (".word 0", "probably not code"),
    ("r1:0 = memd(##0xbadc0fee)", "__builtin_trap"),
])
def test_advice(hexsim, asm_guest, code, advice):
    assert advice in hexsim(asm_guest(code)).stderr


def test_instruction_beyond_the_core_is_named_with_its_core(hexsim, asm_guest):
    program = asm_guest("r1:0 = dfadd(r3:2,r5:4)", "-mcpu=hexagonv66")
    assert hexsim(program).returncode == 0
    done = hexsim("--arch=v60", program)
    assert done.returncode == 132 and "--arch=v66" in done.stderr
    text, explanation = pointed_at(done.stderr)
    assert text.startswith("dfadd") and "needs V66 or later, but this core is V60" in explanation


def test_qfloat_on_an_early_core_names_the_first_that_has_it(hexsim, asm_guest):
    done = hexsim("--arch=v66", asm_guest("v0.qf32 = vadd(v1.sf,v2.sf)", "-mcpu=hexagonv68", hvx=128))
    text, explanation = pointed_at(done.stderr)
    assert done.returncode == 132 and text.startswith("vadd") and "needs V68" in explanation


@pytest.mark.parametrize("core, text", [
    ("v66", "v0 = zextract(r0)"), ("v66", "v3:0.w += vr8mpyz(v4.n,r1.b)"), ("v81", "r0 = tlbp(r3:2)"),
    ("v81", "{ v0.f8 = v1.qf16; vmem(r0+#0) = v0.new }"),
])
def test_what_the_assembler_takes_is_never_called_invalid(hexsim, asm_guest, core, text):
    program = asm_guest(text, f"-mcpu=hexagon{core}", hvx=128)
    report, listing = hexsim(program).stderr, hexsim("--disassemble", program).stdout
    assert "unsupported instruction" in report and f"belongs to {core.upper()}" in report
    assert "// not simulated" in listing and "invalid" not in report + listing


def test_running_into_padding_is_not_called_invalid(hexsim, bare_guest):
    done = hexsim("--os=linux", bare_guest("nop\n .word 0, 0, 0"))
    assert done.returncode == 132 and "invalid" not in done.stderr
    assert pointed_at(done.stderr) == (".word 0x00000000 }", "the word is zero, as padding and untouched memory are")


@pytest.mark.parametrize("words, halves, is_linkers", [
    ("0x00004d0a, 0x20003f01", ["r0 = add(r0,##0x34280)", "<unknown half 0x1f01>"], True),
    ("0x20033e28", ["r3 = add(r3,#0)", "<unknown half 0x1e28>"], True),
    ("0x20133e28", ["r3 = add(r3,#1)", "<unknown half 0x1e28>"], False),
    ("0x3e282003", ["<unknown half 0x1e28>", "r3 = add(r3,#0)"], False),
])
def test_both_halves_of_a_broken_duplex_are_shown(hexsim, asm_guest, words, halves, is_linkers):
    program = asm_guest(f".word {words}")
    report = hexsim(program).stderr
    assert re.findall(r"^    [{ ] ([^ ^].*?)(?: })?$", report, re.M) == halves
    assert pointed_at(report)[0].startswith("<unknown half")
    assert ("zig's linker" in report and "lld 22" in report) == is_linkers
    assert "; ".join(halves).replace("(r3,#", "(r3,#0x") in hexsim("--disassemble", program).stdout


def test_a_later_instruction_in_code_for_v60_is_blamed_on_the_compiler(hexsim, asm_guest):
    report = hexsim(asm_guest(".word 0x1c47e6a2", hvx=128)).stderr  # v3:2.h += vadd(v6.ub,v7.ub)
    assert "V6_vaddubh_acc" in report and "compiler's fault" in report and "-fno-vectorize" in report
    report = hexsim("--arch=v60", asm_guest("v3:2.h += vadd(v6.ub,v7.ub)", "-mcpu=hexagonv62", hvx=128)).stderr
    assert "--arch=v62" in report and "compiler" not in report


def test_two_loads_into_one_register_are_blamed_on_the_compiler(hexsim, asm_guest):
    report = hexsim(asm_guest(".word 0x91804002, 0x9181c002")).stderr  # r2 = memw(r0+#0); r2 = memw(r1+#0)
    assert "writes r2 twice" in report and "compiler's fault" in report and "volatile" in report


def test_an_audio_instruction_is_named_with_its_core(hexsim, asm_guest):
    done = hexsim(asm_guest(".word 0xe880c040"))  # as LLVM assembles r1:0 = cmpyrw(r1:0,r1:0) for hexagonv67t
    assert done.returncode == 132
    assert "r1:0 = cmpyrw(r1:0,r1:0)" in done.stderr and "v67" in done.stderr.lower()


def test_a_row_without_a_line_does_not_hide_another_at_its_address(hexsim, c_guest):
    program = c_guest(r"""int main(void) {
        __asm__ volatile("r0 = #1\n .loc 0 40\n .loc 0 0\n r0 = memw(r0)" ::: "r0");
    }""")
    assert re.search(r"<main\S*> at guest.c:40\b", hexsim(program).stderr)


HANDLED = """\
int samples[2];
static void set_handler(void *handler, int flags) { system_call(134, 7, ((long[]){(long)handler, flags, 0, 0}), 0, 8); }
static void raise_bus_error(void) { system_call(130, system_call(178), 7); }
static void raise_again(void) { set_handler(0, 0); raise_bus_error(); }
void later(void) { system_call(135, 2, &(long long){0}, 0, 8); raise_again(); }
static void recover(void) { __asm__("fp = #0; r31 = #0; jump later"); }  // as longjmp would
int main(int argc, char **argv) {
    if (argv[1][0] == 'f' && system_call(220, 17, 0, 0, 0, 0)) return system_call(260, -1, 0, 0, 0) < 0;
    set_handler(argv[1][0] == 'r' ? recover : argv[1][0] == 'n' ? 0 : raise_again, argv[1][0] == 'u' ? 0x40000000 : 0);
    int *volatile odd = (int *)((char *)samples + 2);
    return *odd;
}
"""


@pytest.mark.parametrize("case", ["blocked", "unblocked"])
def test_a_fault_that_a_handler_raises_again_keeps_its_report(hexsim, c_guest, case):
    program = c_guest(HANDLED, "-O0", "-w")
    caught, plain = (hexsim(program, word) for word in (case, "no handler"))
    assert caught.returncode == plain.returncode == 135 and "misaligned load" in plain.stderr
    assert re.sub(r"(packet|-at) \d+", "", caught.stderr) == re.sub(r"(packet|-at) \d+", "", plain.stderr)
    packet = re.search(r"--stop-at (\d+)", caught.stderr)[1]
    there = hexsim(f"--max-packets={packet}", program, case).stderr
    assert caught.stderr.splitlines()[1] in there.splitlines()


def test_a_fault_that_the_program_got_over_is_not_blamed_later(hexsim, c_guest):
    done = hexsim(c_guest(HANDLED, "-O0", "-w"), "recovers")
    assert done.returncode == 135 and "killed by SIGBUS" in done.stderr and "misaligned" not in done.stderr


def test_a_child_s_report_says_whose_it_is(hexsim, c_guest):
    program = c_guest(HANDLED, "-O0", "-w")
    done = hexsim(program, "forks")
    assert done.returncode == 0 and done.stderr.startswith(f"{program} (child process): misaligned load in thread 0")


def test_names_in_reports_and_traces_stay_text(hexsim, c_guest, llvm_tool, tmp_path):
    name, escaped = b"\x1b[2J\xff\xc2\x9b\xc3\xa9", r"\x1b[2J\xff\xc2\x9bé"
    program = c_guest('#line 1 "\\033[2J\\377\\302\\233é.c"\nint main(void) { return *(volatile int *)4; }', "-O0")
    subprocess.run([llvm_tool("llvm-objcopy"), b"--redefine-sym=main=" + name, program, name], check=True, cwd=tmp_path)
    report = hexsim("--trace=trace", "--coverage=coverage", "--profile=profile", "--stats", os.fsdecode(name),
                    encoding="utf-8").stderr
    assert report.startswith(f"{escaped}: load")
    assert re.search(rf"<{re.escape(escaped)}\S*> at {re.escape(escaped)}", report)
    for text in report, *((tmp_path / file).read_text(encoding="utf-8") for file in ("trace", "coverage", "profile")):
        assert escaped in text and not re.search("[\x1b\x9b]", text)


def test_a_jump_past_the_end_of_a_mapped_file(hexsim, c_guest, tmp_path):
    (tmp_path / "short").write_bytes(b"code")
    done = hexsim(c_guest("""int main(void) {
        long start = system_call(222, 0, 1 << 18, 5, 2, system_call(56, -100, "short", 0), 0);
        return ((int (*)(void))(start + (1 << 17)))();
    }"""))
    assert done.returncode == 135 and "bus error" in done.stderr and "past the end of a mapped file" in done.stderr


def test_a_trap_is_reported_with_the_number_of_its_own_packet(hexsim, asm_guest):
    report = hexsim(asm_guest("nop\n nop\n trap0(#0xdb)")).stderr
    assert "breakpoint in thread 0, packet 2\n" in report and "--stop-at 2\n" in report


def test_a_global_symbol_wins_over_a_local_one(hexsim, asm_guest, llvm_tool, tmp_path):
    program = asm_guest("nop\n early: nop\n .globl twin\n twin: nop\n late: nop")
    subprocess.run([llvm_tool("llvm-objcopy"), "--redefine-sym=early=twin", "--redefine-sym=late=twin", program,
                    tmp_path / "program"], check=True)
    assert re.search(r"[Pp]acket 2\b", hexsim("--debug", "program", input="break twin\ncontinue").stdout)


@pytest.mark.parametrize("options", [[], ["--disassemble"]])
def test_a_name_in_an_error_stays_text(hexsim, options):
    done = hexsim(*options, os.fsdecode(b"\x1b[2J\xff"))
    assert done.stderr == "hexsim: \\x1b[2J\\xff: No such file or directory\n"
