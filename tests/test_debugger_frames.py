"""Frames, their variables and their types. The expected values are worked out from the programs' sources."""
import re
import shutil
import subprocess

import pytest
from conftest import GUEST_CC, GUEST_FLAGS, GUESTS

FRAMES = GUESTS / "frames.c"
LINE = {mark[1]: number for number, line in enumerate(FRAMES.read_text().splitlines(), 1)
        if (mark := re.search(r"\S +// (\w+)$", line))}
GONE = "<optimised out>"
BUILDS = ["-O0", "-O2", "-O2 -gdwarf-4", "-O2 -gsplit-dwarf", "-O2 -gdwarf-4 -gsplit-dwarf", "-O0 -gsplit-dwarf"]


@pytest.fixture
def build(tmp_path):
    """build(file or text, flags) makes `program` in the test's folder, where .dwo files then lie."""
    def run(source, flags="-O0", suffix="c"):
        if isinstance(source, str):
            (tmp_path / f"a.{suffix}").write_text(source)
            source = f"a.{suffix}"
        subprocess.run([GUEST_CC, *GUEST_FLAGS, "-w", *flags.split(), source, "-o", "program"], cwd=tmp_path,
                       check=True)
    return run


@pytest.fixture
def ask(hexsim):
    """ask("a; b") gives what each command printed."""
    def run(script, *options):
        lines = "".join(f"echo ====\n{command}\n" for command in script.split("; "))
        output = hexsim("--debug", *options, "program", input=lines, stderr=subprocess.STDOUT).stdout
        return [answer.rstrip("\n") for answer in output.split("====\n")[1:]]
    return run


def frames(text):
    """Each frame's function, line and variables."""
    return [(name, int(line or 0), dict(re.findall(r"^ {8}(\w+) = (.*)", variables, re.M))) for name, line, variables
            in re.findall(r"^#\d+ +\w+ <([\w:]+).*>(?: \w+ \S+:(\d+))?\n?((?: {8}.*\n?)*)", text, re.M)]


def position(text):
    return int(re.search(r"^Packet .*:(\d+)$", text, re.M)[1])


def outer(depth):
    x, y = (3, 7) if depth else (7, 3)
    return {"at": f"{{ x = {x}, y = {y} }}", "wide": str(5000000004 - depth), "gone": str(12 - depth), "ratio": "2.5",
            "depth": str(depth), "parts": f"{{ a = {x}, b = -5, c = 3 }}", "sum": "10"}


def agrees(shown, right):
    """A value or any of its members may be missing."""
    return shown in (GONE, "<not saved>") or re.fullmatch(re.escape(shown).replace(re.escape(GONE), r"-?\d+"), right)


@pytest.mark.parametrize("flags", BUILDS)
def test_every_frame_has_its_variables(build, ask, flags):
    build(FRAMES, flags)
    found = frames(ask("break leaf if given == 16; continue; backtrace full")[-1])
    assert [frame[:2] for frame in found[:6]] == [
        ("leaf", LINE["leaf"]), ("inner", LINE["inner"]), ("middle", LINE["middle"]), ("outer", LINE["inlining"]),
        ("outer", LINE["recursion"]), ("main", LINE["main"])]
    right = [{"given": "16"}, {"side": "4", "area": "16"}, {"base": "3"}, outer(0), outer(1), {"constant": "2.5"}]
    for (_, _, shown), values in zip(found, right):
        assert shown.keys() == values.keys()
        for name in shown:
            may_be_gone = "-O2" in flags and name in ("at", "gone", "ratio", "parts", "sum")
            assert shown[name] == values[name] or (may_be_gone and agrees(shown[name], values[name])), name
    assert [found[3][2][name] for name in ("at", "parts")] == [outer(0)[name] for name in ("at", "parts")]


@pytest.mark.parametrize("flags", ["-O1", "-O2", "-Os", "-O2 -mcpu=hexagonv68"])
def test_no_packet_of_optimised_code_shows_a_wrong_value(build, ask, flags):
    build(FRAMES, flags)
    answers = ask("break outer; continue; delete; " + "; ".join(["backtrace full; stepi"] * 70))
    seen = 0
    for stack in answers[3::2]:
        calls = [shown for name, _, shown in frames(stack) if name == "outer"]
        for depth, shown in zip((1, 0), reversed(calls)):
            assert [name for name in shown if not agrees(shown[name], outer(depth)[name])] == [], stack
            seen += sum(shown[name] == outer(depth)[name] for name in shown)
    assert seen > 100


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_all_arguments_are_known_at_a_function_s_breakpoint(build, ask, flags):
    build(FRAMES, flags)
    assert ask("break outer; continue; info args")[-1].splitlines() == [
        f"{name} = {outer(1)[name]}" for name in ("at", "wide", "gone", "ratio", "depth")]


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_selecting_a_frame(build, ask, flags):
    build(FRAMES, flags)
    up, side, list_, _, depth, args, _, down, here, top, stuck, none, _, bottom, _, _, after = ask(
        "break leaf if given == 16; continue; up; print side; list; up 3; print depth; info args; frame 2; down; "
        "frame; up 99; up; frame 99; frame 0; down; up; stepi; frame")[2:]
    assert up == down == here and re.fullmatch(rf"#1 .*<inner, inlined> at frames.c:{LINE['inner']}\n.*// inner", up)
    assert (side, depth) == ("4", "1") and "wide = 5000000003" in args and "sum" not in args
    assert re.search(r"^=> .*// inner", list_, re.M)
    assert "<_start" in top and stuck == "This is the outermost frame." and bottom == "This is the innermost frame."
    assert none == "There is no frame 99: they go from 0 to 6." and after.startswith("#0 ")


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_changing_a_caller_s_variable(build, ask, flags):
    """With -O2, it is in a register that the callee has saved."""
    build(FRAMES, flags)
    answers = ask("break leaf if given == 16; continue; delete; frame 4; set wide = 1600; finish; info symbol $pc")
    assert f"({3 + (1600 >> 4) + 1 + 10})" in answers[-2] and answers[-1].startswith("main + ")


def test_a_caller_s_registers(build, ask):
    build("""void callee(void) { __asm__ volatile("r16 = #2\\n r17 = #2\\n inside: nop" ::: "r16", "r17"); }
        void _start(void) { __asm__ volatile("r16 = #7\\n r17 = #8\\n r18 = #9" ::: "r16", "r17", "r18");
                            callee(); }""")
    answers = ask("break inside; continue; print/d r16; print/x fp + 8; info frame; up; print/x r17:16; print/d r18; "
                  "print/x sp; print $pc; set r16 = 5; down; print/d r16; finish; print/d r16")
    assert [answers[i] for i in (2, 6, 7, 12, 14)] == ["2", "0x0000000800000007", "9", "2", "5"]
    assert answers[8] == answers[3] and "<_start+" in answers[9] and "The caller's r16 is saved at" in answers[4]


def test_registers_that_nothing_describes_are_not_guessed(build, ask):
    build(".globl _start\n_start: r16 = #1\n call f\nf: allocframe(#0)\n r16 = #2\ninside: dealloc_return", suffix="s")
    assert ask("break inside; continue; up; print r16; info registers r16")[3:] == [
        "r16 is not saved in this frame.", "r16         <not saved>"]


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_inlined_calls_are_stepped_like_others(build, ask, flags):
    build(FRAMES, flags)
    stop = "tbreak inner; continue; "
    answers = ask(stop + "backtrace; finish; backtrace")
    assert [name for name, _, _ in frames(answers[2])[:3]] == ["inner", "middle", "outer"]
    assert "inner" not in [name for name, _, _ in frames(answers[-1])]
    for direction in "", "reverse-":
        assert "inlined" not in ask(stop + f"up; {direction}finish; frame")[-1]
    lines = [position(answer) for answer in ask("tbreak outer if !depth; continue" + "; next" * 5)[2:]]
    assert LINE["inlining"] in lines and min(lines) > LINE["middle"]
    lines = [position(answer) for answer in ask(f"tbreak {LINE['after'] + 1}; continue" + "; reverse-next" * 3)[2:]]
    assert LINE["inlining"] in lines and min(lines) > LINE["middle"]


def test_symbols_and_lines(build, ask, llvm_tool, tmp_path):
    build(FRAMES)
    table = subprocess.check_output([llvm_tool("llvm-dwarfdump"), "--debug-line", tmp_path / "program"], text=True)
    rows = [(int(address, 16), int(line)) for address, line in re.findall(r"^0x(\w+) +(\d+)", table, re.M)]
    start = next(address for address, line in rows if line == LINE["before"])
    end = next(address for address, line in rows if address > start and line != LINE["before"])
    by_line, by_address, code, data, none = ask(
        f"info line frames.c:{LINE['before']}; info line *{start}; info symbol leaf + 8; info symbol &seed; "
        "info symbol 0")
    assert re.fullmatch(rf'Line {LINE["before"]} of ".*frames.c" starts at {start:#010x} <outer.*> '
                        rf"and ends at {end:#010x} <outer.*>\.", by_line) and by_address == by_line
    assert (code, data, none) == ("leaf + 8 in section .text", "seed in section .data", "No symbol covers 0x00000000.")


TYPES = """
typedef short Lanes __attribute__((vector_size(64)));
typedef struct shape {
    struct point { int x, y; } corners[2];
    unsigned int filled : 1;
    int (*area)(const struct shape *, ...);
    union { float f; int i; };
    enum colour { RED, GREEN = 5, BLUE } colour;
    short (*rows)[4];
    char *const name;
} Shape;
typedef Shape *Handle;
Shape shape; Handle handle; Lanes lanes; struct secret *secret; void *anything;
volatile short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
long long work(int count, char **words) { int table[count]; __asm__ volatile("inside:" :: "r"(table)); return 0; }
void _start(void) { work(5, 0); }
"""
SHAPE = """struct shape {
    struct point corners[2];
    unsigned int filled : 1;
    int (*area)(const struct shape *, ...);
    union {
        float f;
        int i;
    };
    enum colour colour;
    short (*rows)[4];
    char * const name;
}"""
NAMES = {
    "whatis shape": "Shape", "whatis Shape": "struct shape", "whatis Handle": "Shape *", "whatis *handle": "Shape",
    "whatis &handle": "Handle *", "whatis grid": "volatile short [2][3]", "whatis &grid[1]": "volatile short (*)[3]",
    "whatis grid[1][2]": "volatile short", "whatis *shape.rows": "short [4]", "whatis work": "long long (int, char **)",
    "whatis *shape.area": "int (const struct shape *, ...)", "whatis lanes": "Lanes", "whatis lanes[1]": "short",
    "ptype lanes": "short __attribute__((vector_size(64)))", "whatis table": "int [5]", "whatis anything": "void *",
    "whatis *anything": "void", "whatis 1 + 1.0": "double", "whatis (unsigned char)count": "unsigned char",
    "whatis (struct point *)0": "struct point *", "whatis r1:0": "long long",
    "whatis lanes.ub[0..3]": "unsigned char [4]",
    "ptype shape": SHAPE, "ptype Handle": SHAPE + " *", "ptype enum colour": "enum colour { RED, GREEN = 5, BLUE }",
    "ptype secret": "struct secret {\n    <incomplete type>\n} *",
}
SIZES = ["sizeof(Shape)", "sizeof shape.corners", "sizeof(struct point) * 2", "sizeof grid / sizeof *grid",
         "sizeof(Handle)", "sizeof *handle", "sizeof(Lanes)", "sizeof(long long int)", "sizeof(unsigned short)",
         "sizeof(enum colour)", "sizeof(const char *)", "sizeof(1 + 1.0)", "sizeof(grid[0][0] + 1)",
         "sizeof(long double)", "BLUE"]


@pytest.mark.parametrize("flags", ["-O0", "-O0 -gdwarf-4", "-O0 -gsplit-dwarf"])
def test_types(build, ask, flags):
    build(TYPES + f"unsigned sizes[] = {{{', '.join(SIZES)}}};", flags)
    start = "break inside; continue; "
    assert dict(zip(NAMES, ask(start + "; ".join(NAMES))[2:])) == {
        command: "type = " + name for command, name in NAMES.items()}
    *sizes, compiled = ask("; ".join(f"print {size}" for size in [*SIZES, "sizes"]))
    assert f"{{ {', '.join(sizes)} }}" == compiled
    assert ask(start + "print sizeof table; print *(struct point *)grid; print (Handle)0 + 1 == sizeof(Shape); "
                       "print sizeof *secret; ptype union shape; info locals")[2:-1] == [
        "20", "{ x = 131073, y = 262147 }", "1", "The size of that is not known.",
        'No such type "shape" is defined in the debug information.']


CPP = """
volatile int sink;
namespace dsp {
int gain = 12;
struct Base { short id = 2; };
template <typename T, int N> struct Fir : Base {
    T taps[N] = {5, 6};
    static int count;
    struct State { int position; } state = {1};
    __attribute__((always_inline)) int tap(int index) const { sink = taps[index]; return sink; }
    __attribute__((noinline)) int run(const int &by, char) { int first = tap(0); sink = first + by; return id; }
};
__attribute__((noinline)) int scale(int by) { return sink = by; }
__attribute__((noinline)) int scale(short by, int) { return sink = by; }
}
dsp::Fir<int, 2> fir;
int amount = 9;
extern "C" void _start() { fir.run(amount, sink); dsp::scale(sink); dsp::scale((short)3, sink); dsp::gain++; }
"""


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_c_plus_plus(build, ask, flags):
    build(CPP, flags + " -fstandalone-debug", "cc")
    answers = ask("break tap; continue; backtrace 2; print index; up; print by; print taps; whatis by; whatis this; "
                  "ptype fir; print sizeof(dsp::Fir<int,2>); whatis fir.state; print *(dsp::Base *)&fir; "
                  "print sizeof(Fir<int, 2>::State); info args")
    assert re.findall("<(.*)> at", re.sub(r"\+\w+>", ">", answers[2])) == [
        "dsp::Fir<int, 2>::tap(int) const, inlined", "dsp::Fir<int, 2>::run(int const&, char)"]
    assert answers[3:4] + answers[5:9] == ["0", "9", "{ 5, 6 }", "type = const int &", "type = dsp::Fir<int, 2> *"]
    assert answers[9].splitlines()[0] == "type = struct dsp::Fir<int, 2> : dsp::Base {"
    assert {"int taps[2];", "static int count;", "int run(const int &, char);"} < set(
        map(str.strip, answers[9].split("\n")))
    assert answers[10:14] == ["16", "type = dsp::Fir<int, 2>::State", "{ id = 2 }", "4"] and "by = 9" in answers[14]


def test_a_function_that_starts_with_an_inlined_call(build, ask):
    build(CPP, "-O2", "cc")
    answers = ask("break run if by == 9; continue; info args; step; frame")
    assert "Breakpoint 1\n" in answers[1] and "by = 9" in answers[2] and "tap(int) const, inlined" in answers[4]
    assert answers[1].split("Packet ")[1].split()[0] == answers[3].split("Packet ")[1].split()[0]


def test_c_plus_plus_names_without_debug_information(build, ask):
    build(CPP, "-O2 -g0", "cc")
    both, one, quoted, member, gain, short, address, unclear, symbol, code, variable, typo = ask(
        "break dsp::scale; break scale(short, int); break 'dsp::scale(int)'; break Fir::run; print dsp::gain; "
        "print gain; print &'dsp::gain'; print scale; info symbol 'dsp::scale(int)'; disassemble scale(short, int); "
        "break dsp::gain; print dsp::gian")
    assert [re.findall(r"<(dsp.*?\))>", answer) for answer in (both, one, quoted, member)] == [
        ["dsp::scale(int)", "dsp::scale(short, int)"], ["dsp::scale(short, int)"], ["dsp::scale(int)"],
        ["dsp::Fir<int, 2>::run(int const&, char)"]]
    assert gain == short == "12" and address.endswith("<dsp::gain>") and "overloaded" in unclear
    assert symbol == "dsp::scale(int) in section .text" and "<dsp::scale(short, int)>:" in code
    assert "is a variable" in variable and 'Did you mean "dsp::gain"?' in typo


def test_thread_local_variables(build, ask):
    """The program fills them in through the compiler's own offsets."""
    build("""__thread char first; __thread long long second; __thread short third;
        _Alignas(8) char storage[64];
        void fill(void) { first = 1, second = 2, third = 3; __asm__("inside:"); }
        void _start(void) { __asm__ volatile("ugp = %0" :: "r"(storage + 64)); fill(); }""")
    assert ask("break inside; continue; print first; print second; print third")[2:] == ["1", "2", "3"]


def test_vectors_in_registers(build, ask, hvx_length):
    build(f"""typedef int Vector __attribute__((vector_size({hvx_length})));
        typedef int Pair __attribute__((vector_size({2 * hvx_length})));
        volatile int seed = 5; volatile Vector out; volatile Pair outs;
        __attribute__((noinline)) void mix(Pair pair, int by, Vector one) {{ outs = pair; out = one + by; }}
        void _start(void) {{ mix((Pair){{0}} + seed, seed + 1, (Vector){{0}} + (seed + 2)); }}""",
          f"-O2 -mhvx -mhvx-length={hvx_length}b")
    assert ask("break mix; continue; info args", f"--hvx-length={hvx_length}")[-1].splitlines() == [
        f"pair = {{ {', '.join('5' * (hvx_length // 2))} }}", "by = 6",
        f"one = {{ {', '.join('7' * (hvx_length // 4))} }}"]


@pytest.mark.parametrize("watched, change", [
    ("v1.h[40]", ["v1.h[40]: 0 -> -2"]), ("v1:0.uw[35]", ["v1.uw[3]: 0 -> 4294901758"]),
    ("buffer[5]", ["<buffer>].ub[5]: 0 -> 255"]), ("v1.h[2..3]", ["v1.h[2..3]:", "-2* -2*"])])
def test_a_watch_on_a_lane_shows_that_lane(build, ask, watched, change):
    build(".globl _start\n_start: r0 = ##0xfffefffe\n r1 = ##buffer\n v1 = vsplat(r0)\n vmem(r1+#0) = v1\n nop\n"
          ".data\n.p2align 7\n.type buffer, @object\nbuffer: .space 128\n.size buffer, 128", "-mhvx", "s")
    step = ask(f"watch {watched}; continue", "--hvx-length=128")[1].split("After the packet")[1].split("\nPacket")[0]
    assert all(part in step for part in change) and step.count("->") == 1


@pytest.mark.parametrize("place", [".", ".debug"])
def test_debug_information_in_a_linked_file(build, ask, hexsim, llvm_tool, tmp_path, place):
    def objcopy(*arguments):
        subprocess.run([llvm_tool("llvm-objcopy"), *arguments], cwd=tmp_path, check=True)
    build(FRAMES, "-O2")
    script = "break leaf if given == 16; continue; backtrace full; info symbol &seed"
    whole = ask(script)
    assert hexsim("--coverage=whole.info", "program").returncode == 0
    (tmp_path / ".debug").mkdir()
    objcopy("--only-keep-debug", "program", f"{place}/program.debug")
    objcopy("--strip-all", f"--add-gnu-debuglink={place}/program.debug", "program")
    assert b".debug_" not in (tmp_path / "program").read_bytes()
    assert "wide = 5000000003" in whole[2] and ask(script) == whole
    assert hexsim("--coverage=split.info", "program").returncode == 0
    assert (tmp_path / "split.info").read_text() == (tmp_path / "whole.info").read_text()

    with (tmp_path / place / "program.debug").open("ab") as file:
        file.write(b"changed")
    assert "of another build" in hexsim("--debug", "program", input="break leaf").stderr
    (tmp_path / place / "program.debug").unlink()
    assert ask("break frames.c:9") == ["The program's debug information is in program.debug. Put that file beside it."]


@pytest.mark.parametrize("command", ['directory "new place"', 'directory "new place/src"',
                                     'set substitute-path /ci/./job/ "new place"'])
def test_sources_that_have_moved(build, ask, tmp_path, command):
    (tmp_path / "new place/src").mkdir(parents=True)
    shutil.copy(FRAMES, tmp_path / "new place/src")
    build(FRAMES, f"-fdebug-prefix-map={GUESTS}=/ci/job/src")
    lost, other, _, _, found, _, stop, _, again, bad = ask(
        f'list leaf; substitute-path /ci/jo "new place"; list leaf; {command}; list leaf; break leaf; continue; '
        "directory; list; directory nowhere")
    assert "/ci/job/src/frames.c" in lost and "directory FOLDER" in lost and other == ""
    assert "// leaf" in found and "// leaf" in stop and "Cannot read" in again
    assert bad == 'There is no folder "nowhere".'


def test_a_class_that_another_file_describes(build, ask, tmp_path):
    """clang describes a class only beside its constructor."""
    base = "struct Base { Base(); int id; short pair[2]; };\n"
    (tmp_path / "base.cc").write_text(base + "Base::Base() : id(1), pair{2, 3} {}")
    build(base + """struct Derived : Base { Base more[1]; int own = 4; };
        extern "C" void _start() { Derived whole; Base *part = &whole; __asm__("inside:"); }""", "-O0 base.cc", "cc")
    base = "{ id = 1, pair = { 2, 3 } }"
    assert ask("break inside; continue; print whole; print whole.pair[1]; print *part; print part[1].id; "
               "print *(Base *)&whole; print sizeof *part; ptype part")[2:] == [
        f"{{ <Base> = {base}, more = {{ {base} }}, own = 4 }}", "3", base, "1", base, "8",
        "type = struct Base {\n    int id;\n    short pair[2];\n    Base(void);\n} *"]


def test_exceptions(ask, build, build_folder, tmp_path):
    (tmp_path / "a.cc").write_text("""void fail(int code) { throw code; }
        int main() { int tries = 2; try { fail(41); } catch (int code) { return 0; } }""")
    subprocess.run([build_folder / "hexsim-c++", "-g", "-O0", "a.cc", "-o", "program"], cwd=tmp_path, check=True)
    answers = ask("catch throw; catch catch; continue; up; info args; continue; up; print tries")
    assert (answers[4], answers[7]) == ("code = 41", "2") and "<main+" in answers[6]
    build(FRAMES)
    assert "uses no exceptions" in ask("catch throw")[0]
