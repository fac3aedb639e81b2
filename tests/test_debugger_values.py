"""Variables as each form of DWARF describes them: the debugger shows the source's value, or says that it cannot."""
import re
import subprocess

import pytest
from conftest import GUEST_CC, GUEST_FLAGS

FORMS = ["-gdwarf-2", "-gdwarf-2 -gstrict-dwarf", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5 -glldb",
         "-gdwarf-4 -gsplit-dwarf", "-gdwarf-5 -gsplit-dwarf", "-gdwarf-4 -fdebug-types-section"]
START = "void _start(void) { main(); }\n"


@pytest.fixture
def build(tmp_path):
    """build({name: text}, flags) compiles in the test's folder, where .dwo files then lie."""
    def run(sources, flags=""):
        for name, text in sources.items():
            (tmp_path / name).write_text(text)
        subprocess.run([GUEST_CC, *GUEST_FLAGS, "-O0", "-w", *flags.split(), *sources, "-o", "program"], cwd=tmp_path,
                       check=True)
    return run


@pytest.fixture
def check(hexsim):
    """check(commands, {expression: value}) prints each. A value in [] is a part of an error."""
    def run(commands, expected, *options):
        script = commands.replace("; ", "\n") + "".join(f"\necho =\nprint {text}" for text in expected)
        output = hexsim("--debug", *options, "program", input=script, stderr=subprocess.STDOUT).stdout
        shown = dict(zip(expected, re.findall(r"^=\n(.*)", output, re.M), strict=True))
        assert {text: expected[text] if expected[text][0] == "[" and expected[text][1:-1] in said else said
                for text, said in shown.items()} == expected
        return output
    return run


C = """
struct { char a; int b; short c[2]; struct { long long d, e; }; } record = {1, 2, {3, 4}, {5, 6}};
struct { int a : 3; unsigned b : 9; char c; long long d : 40; _Bool e : 1; } fields = {-2, 300, 7, -5000000000, 1};
struct __attribute__((packed)) { char a : 7; unsigned b : 31; short c : 15; } packed = {100, 2000000001, -9999};
enum { HIGH = 0x80000000 } high = HIGH;
enum { LOW = -3 } low = LOW;
enum __attribute__((packed)) { BYTE = 200 } byte = BYTE;
_Complex float pair = {1.5, -2};
__fp16 half = 1;
struct { int a; __fp16 b; } mixed = {1, 1};
struct opaque *handle = (void *)&record;
struct { int count; short rest[]; } flexible = {2, {8, 9}};
int deep[1][1][1][1][1][1][1][1][1] = {7};
const void *anything = &packed;
__thread int own = 5;
int work(int rows) {
    int table[rows][rows + 1];
    for (int i = 0; i < 6; i++) table[i / 3][i % 3] = i;
    __asm__ volatile("filled:" :: "r"(table));
    return table[1][1] + own;
}
int main(void) { return work(2); }
"""


@pytest.mark.parametrize("form", FORMS[:-1])
def test_c(build, check, form):
    build({"a.c": C + START}, form)
    check("break work; continue", {
        "record": "{ a = 1, b = 2, c = { 3, 4 }, { d = 5, e = 6 } }", "record.e": "6",
        "(char *)record.c - &record.a": "8",
        "fields": "{ a = -2, b = 300, c = 7, d = -5000000000, e = 1 }", "fields.d": "-5000000000",
        "packed": "{ a = 100, b = 2000000001, c = -9999 }", "high": "2147483648", "low": "-3", "byte": "200",
        "pair": "{ 1.5, -2 }", "half": "1", "half + 1": "2", "/x half.uh": "{ 0x3c00 }",
        "mixed": "{ a = 1, b = 1 }", "*handle": "[not supported]", "handle + 1": "[not known]",
        "flexible": "{ count = 2, rest = { ... } }", "flexible.rest[1]": "9", "deep": "[not supported]", "rows": "2",
        "anything + 1 - anything": "1", "own": "[thread-local, and ugp]",
        "/s 0": "<cannot read 0x00000000>"})


def test_arrays_of_variable_length(build, check):
    build({"a.c": C + START})
    check("break filled; continue", {"table": "{ { 0, 1, 2 }, { 3, 4, 5 } }", "table[1][2]": "5"})


def test_a_frame_that_is_not_set_up(build, check):
    build({"a.c": C + START})
    check("break *work; continue", {"rows": "[prologue]"})


CPP = """
struct A { int a = 1, both = 2, hidden = 3; };
struct B { short b = 4, both = 5; };
struct C : A, B { int hidden = 6; static int count; int get(int &by, int &&moved); } object;
struct V : virtual A { int v = 7; };
int C::count = 8, count = 9, gain = 10, b = 11;
int A::*selector = &A::both;
namespace dsp {
int gain = 12;
namespace { int quiet = 13; }
int scale(int by) { return by * gain + quiet; }
int scale(short by) { return by; }
}
namespace one { int twice = 14; }
namespace two { int twice = 15; }
int C::get(int &by, int &&moved) { return by + moved + b; }
int main() { V shared; return object.get(gain, 16) + dsp::scale(17) + dsp::scale((short)18); }
extern "C" """


@pytest.mark.parametrize("form", FORMS)
def test_c_plus_plus(build, check, form):
    build({"a.cc": CPP + START}, form + " -fno-rtti -fno-exceptions -fstandalone-debug")
    check("break C::get; continue", {
        "object": "{ <A> = { a = 1, both = 2, hidden = 3 }, <B> = { b = 4, both = 5 }, hidden = 6 }", "object.b": "4",
        "object.hidden": "6", "object.A.hidden": "3", "object.both": "[Several base classes]", "b": "4", "::b": "11",
        "by + 1": "11", "moved": "16", "count": "8", "::count": "9", "gain": "10", "dsp::gain": "12", "quiet": "13",
        "twice": "[several namespaces]", "two::twice": "15", "selector": "[not supported]"})
    assert "{ <A> = <not supported>, " in check("break C::get; continue; finish; print shared",
                                                {"shared.v": "7", "shared.a": "[virtual base]"})
    check("break scale; continue", {"by": "17", "gain": "12", "count": "9"})
    check("break dsp::scale; continue 2", {"by": "18"})


def test_a_name_means_what_it_does_in_the_source(build, check):
    build({"a.c": "static int level = 1, mine = 2; int other(void) { return level + mine; }",
           "b.c": "int level = 3, mine = 4, unused = 5, size = 6;",
           "c.c": """extern int level, size; static volatile int mine = 7; int other(void);
                     static inline __attribute__((always_inline)) int inner(int given) {
                         static int calls = 8;
                         return given + size + calls++;
                     }
                     int main(void) { int size = 9, outer = 10; return inner(level + mine + other()); }""" + START},
          "-fdata-sections -Wl,--gc-sections")
    check("break c.c:4; continue", {"level": "3", "mine": "7", "size": "6", "calls": "8", "outer": "10",
                                    "unused": "[optimised out]"})


def test_a_dropped_function_does_not_claim_address_zero(build, check):
    build({"a.c": """int level = 1;
                     int dropped(int a) { int level = a * a; return level * level + a * level - a / level; }
                     void _start(void) { int own = 2;
                                         level += own; }"""},
          "-ffunction-sections -Wl,--gc-sections,--image-base=0,-Ttext=0,-N")
    assert 'No symbol "dropped"' in check("break a.c:4; continue; break dropped", {"level": "1", "own": "2"})


def test_split_information_that_cannot_be_read(build, check, tmp_path):
    build({"a.c": C + START}, "-gsplit-dwarf")
    unknown = {"record": "[debug information is missing]", "low": "[debug information is missing]", "record.w[1]": "2"}
    check("break work; continue", unknown | {"rows": "[not supported under --sandbox]"}, "--sandbox=.")
    for file in tmp_path.glob("*.dwo"):
        file.unlink()
    assert check("break work; continue; info locals", unknown | {"rows": "[.dwo file]"}).count(".dwo file") == 2
