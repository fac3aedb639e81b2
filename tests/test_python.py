"""The Python package. Expected values follow from the C, and the compiler is the judge of the calling convention."""
import gc
import os
import random
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import BUILD, ROOT, inline_source

if "address" in os.environ.get("SANITIZE", ""):
    pytest.skip("Python cannot load a library that was built with a sanitizer", allow_module_level=True)

VARIABLES = {"HEXSIM_BUILD": str(BUILD), "PYTHONPATH": str(ROOT / "python")}
os.environ["HEXSIM_BUILD"] = str(BUILD)
sys.path.insert(0, VARIABLES["PYTHONPATH"])
import hexsim  # noqa: E402

SOURCE = """#include <hexagon_types.h>
    void fill(char *bytes, int size) { for (volatile int i = 0; i < size; i++) bytes[i] = 1; }
    #include <assert.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    typedef struct { int16_t re, im; } Point;
    typedef struct { double weight; Point at[2]; char tag; } Wide;
    int table[4] = {1, 2, 3, 4};
    static const int *kept;
    void add(int16_t *out, const int16_t *a, const int16_t *b, size_t count) {
        for (size_t i = 0; i < count; i++) out[i] = a[i] + b[i];
    }
    void spoil(const int16_t *in) { *(volatile int16_t *)in = 9; }
    int8_t narrow(int8_t x) { return -x; }
    int widen(int8_t x, uint16_t y, _Bool z) { return x + y + z; }
    uint64_t twice(uint64_t x) { return 2 * x; }
    double mean(float a, double b) { return (a + b) / 2; }
    _Bool is_null(const void *p) { return !p; }
    size_t length(const char *text) { return strlen(text); }
    Point conjugate(Point p) { return (Point){p.re, -p.im}; }
    Wide heavier(Wide w, int by) { w.weight += by; w.at[1].im++; return w; }
    int norms(const Point *p, int n) { return n ? p->re * p->re + p->im * p->im + norms(p + 1, n - 1) : 0; }
    int apply(int8_t (*function)(int8_t), int x) { return function(x); }
    void keep(const int *p) { kept = p; }
    int recall(int i) { return kept[i]; }
    int entry(int i) { return table[i]; }
    HVX_VectorPair products(HVX_Vector a, int step, HVX_VectorPair sums, HVX_Vector b) {
        return Q6_Ww_vmpyacc_WwVhVh(sums, Q6_Vh_vadd_VhVh(a, Q6_V_vsplat_R(step)), b);
    }
    void greet(int n) { printf("hello %d", n); free(malloc(1 << 20)); }
    void insist(int x) { assert(x > 0); }
    void spin(void) { puts("started"); for (;;) __asm__ volatile(""); }
    void doze(void) { puts("started"); sleep(1000); }
    int main(int argc, char **argv) { return argc + atoi(getenv("N")); }"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    (folder / "kernel.c").write_text(SOURCE)
    subprocess.run([BUILD / "hexsim-cc", "-O2", "-g", "kernel.c", "-o", "kernel"], cwd=folder, check=True)
    return folder / "kernel"


@pytest.fixture
def kernel(program):
    with hexsim.load(program) as loaded:
        yield loaded


def python(*arguments, variables=VARIABLES, **options):
    return subprocess.run([sys.executable, "-B", *map(str, arguments)], env={**os.environ, **variables}, text=True,
                          capture_output=True, **options)


def test_numbers(kernel):
    assert kernel.narrow(5) == -5 and kernel.narrow(np.int64(-127)) == 127
    assert kernel.widen(-3, 65535, True) == kernel.widen(-3, z=np.True_, y=65535) == 65533
    assert kernel.twice(2**62 + 1) == 2**63 + 2
    assert kernel.mean(1, 2.5) == 1.75
    assert kernel.is_null(None) is True and kernel.is_null(b"x") is False
    assert kernel.length("naïve") == 6 and kernel.length(b"abc") == 3
    assert kernel.apply(kernel.narrow, 9) == -9
    assert repr(kernel.add) == "<hexsim.Function void add(int16 *out, const int16 *a, const int16 *b, uint32 count)>"


def test_structs(kernel):
    assert kernel.conjugate((3, 4)).item() == kernel.conjugate({"re": 3, "im": 4}).item() == (3, -4)
    wide = kernel.heavier(kernel.heavier({"weight": 0.5, "at": [(1, 2), (3, 4)], "tag": 7}, 2), 1)
    assert (wide["weight"], wide["at"].tolist(), wide["tag"]) == (3.5, [(1, 2), (3, 6)], 7)
    points = np.array([(1, 2), (3, 4)], kernel.norms.dtype("p"))
    assert kernel.norms(points, 2) == kernel.norms(points.view(np.int16), 2) == kernel.norms([(1, 2), (3, 4)], 2) == 30
    with pytest.raises(TypeError, match="norms: p: expected an array of const struct of 4 bytes"):
        kernel.norms(np.zeros(2, "f2,f2"), 2)


def test_vectors_by_value(kernel):
    a, b, sums = np.arange(64, dtype=np.int16), np.arange(64, dtype=np.int16) - 9, np.arange(64, dtype=np.int32)
    wide = (a + 2).astype(np.int32) * b
    assert (kernel.products(a, 0x20002, sums, b) == sums + np.concatenate([wide[0::2], wide[1::2]])).all()


def test_arguments_of_any_types_in_any_order_arrive():
    types = {"signed char": -7, "unsigned short": 40000, "int": -70000, "long long": -2**40, "float": 1.5,
             "double": 0.1, "Three": (1, 2, 3), "Halves": (4, 5), "Words": (6, 7), "Twelve": (8, 9, 10),
             "Long": (2**50,), "Longs": (11, 2**33), "Ten": (12, 13), "Two": (14, 15)}
    source = """typedef struct { char a, b, c; } Three; typedef struct { short a, b; } Halves;
        typedef struct { int a, b; } Words; typedef struct { int a, b, c; } Twelve;
        typedef struct { long long a; } Long; typedef struct { long long a, b; } Longs;
        typedef struct __attribute__((packed)) { short a; long long b; } Ten; typedef struct { char a, b; } Two;"""
    chance = random.Random(1)
    lists = [chance.choices(list(types), k=chance.randint(1, 10)) for _ in range(120)]
    for n, names in enumerate(lists):
        checks = [f"p{i}{member} == {part}" for i, name in enumerate(names) for member, part in
                  (zip([".a", ".b", ".c"], types[name]) if name[0].isupper() else [("", types[name])])]
        parameters = ", ".join(f"{name} p{i}" for i, name in enumerate(names))
        body = f"*ok = {' && '.join(checks)}; return p{len(names) - 1};"
        source += f"{names[-1]} f{n}(int *ok, {parameters}) {{ {body} }}"
    kernel = hexsim.compile(source, ["-O0"])
    for n, names in enumerate(lists):
        ok = np.zeros(1, np.int32)
        result = kernel[f"f{n}"](ok, *map(types.get, names))
        assert ok[0] == 1 and (result.item() if isinstance(result, np.void) else result) == types[names[-1]], str(names)


def test_arrays_of_any_layout_come_back(kernel):
    a = np.arange(24, dtype=np.int16).reshape(4, 6)
    out = np.full((4, 12), -1, np.int16)
    kernel.add(out[:, ::2], np.asfortranarray(a), a[::-1], a.size)
    assert (out[:, ::2] == a + a[::-1]).all() and (out[:, 1::2] == -1).all()
    kernel.spoil(a[1])
    kernel.spoil(a[2:, 1])
    assert (a[1, 0], a[2, 1], a[3, 1]) == (9, 9, 19)
    raw = bytearray(4)
    kernel.add(raw, [1, 2], np.array([3, 65535], np.uint16), 2)
    assert raw == b"\4\0\1\0"


def test_arrays_that_overlap_do_so_in_the_guest(kernel):
    numbers = np.array([1, 1, 0, 0, 0, 0, 0], np.int16)
    kernel.add(numbers[2:], numbers[1:], numbers, 5)
    assert numbers.tolist() == [1, 1, 2, 3, 5, 8, 13]
    kernel.add(numbers[::2], numbers[::2], numbers[::2], 4)
    assert numbers.tolist() == [2, 1, 4, 3, 10, 8, 26]
    with pytest.raises(ValueError, match="a and out overlap"):
        kernel.add(numbers[::2], numbers[:4], [0] * 4, 4)


def test_an_array_has_no_temporary_copy(kernel):
    large = np.ones(1 << 22, np.int16)
    tracemalloc.start()
    kernel.add(large[1::2], large[::2], [5], 1)
    kernel.add(large, large, large, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert large[:4].tolist() == [2, 12, 2, 1] and peak < large.nbytes / 20


def test_arrays_in_the_guest_are_shared_and_outlive_the_program(program):
    kernel = hexsim.load(program)
    numbers = kernel.machine.array([5, 6, 7], np.int32)
    kernel.keep(numbers[1:])
    numbers[2] = 70
    assert (kernel.recall(-1), kernel.recall(1)) == (5, 70)
    assert kernel.machine.read(kernel.machine.address_of(numbers), np.int32, 3).tolist() == [5, 6, 70]
    for _ in range(50):  # more than the guest has, unless they are freed
        kernel.machine.zeros(1 << 28, np.uint8)
    kernel.machine.close()
    with pytest.raises(hexsim.Error, match="is closed"):
        kernel.recall(0)
    del kernel
    gc.collect()
    assert numbers.tolist() == [5, 6, 70]


def test_variables(kernel):
    kernel.machine.write("table", np.array([9, 8], ">i4"))
    assert kernel.entry(1) == 8 and kernel.machine.read("table", np.int32).tolist() == [9, 8, 3, 4]
    with pytest.raises(ValueError, match="table has 16 bytes, not 20"):
        kernel.machine.write("table", np.zeros(5, np.int32))


@pytest.mark.parametrize("call, error, words", [
    (lambda k: k.add(np.zeros(4), None, None, 0), TypeError, "add: out: expected an array of int16, not of float64"),
    (lambda k: k.add(np.zeros(4, ">i2"), None, None, 0), TypeError, "not of >i2"),
    (lambda k: k.add([0], None, None, 0), TypeError, "give an array and not a list"),
    (lambda k: k.add(1.5, None, None, 0), TypeError, "not float"),
    (lambda k: k.add(None), TypeError, r"add\(out, a, b, count\) takes 4 arguments"),
    (lambda k: k.narrow(1, x=1), TypeError, "takes 1 arguments"),
    (lambda k: k.narrow(128), OverflowError, "narrow: x: 128 does not fit in int8"),
    (lambda k: k.twice(-1), OverflowError, "does not fit in uint64"),
    (lambda k: k.narrow(1.0), TypeError, "float"),
    (lambda k: k.mean("1", 2), TypeError, "expected a number"),
    (lambda k: k.conjugate({"real": 1}), TypeError, "re, im"),
    (lambda k: k.fill(b"abc", 3), ValueError, "written to bytes, which is read-only"),
    (lambda k: k.spoil([1]), ValueError, "written to in"),
    (lambda k: k.absent, AttributeError, 'no symbol "absent"'),
    (lambda k: k.table, AttributeError, "table is not a function"),
    (lambda k: k.machine.zeros(1 << 32, np.uint8), hexsim.Error, "more than there can be"),
    (lambda k: hexsim.load("/missing"), FileNotFoundError, "/missing"),
    (lambda k: hexsim.load(__file__), hexsim.LoadError, "test_python.py"),
    (lambda k: hexsim.load(k.machine.path, hvx_length=96), ValueError, "hvx_length cannot be 96"),
    (lambda k: hexsim.load(k.machine.path, speed=1), TypeError, "no option 'speed'"),
    (lambda k: hexsim.compile("\nint f(void) { return g; }"), hexsim.CompileError, r"source.c:2:.*'g'")])
def test_mistakes_are_named_and_harmless(kernel, call, error, words):
    with pytest.raises(error, match=words):
        call(kernel)
    assert kernel.narrow(1) == -1


def test_a_fault_has_the_whole_report(kernel):
    out = np.zeros(2000, np.int8)
    with pytest.raises(hexsim.Fault, match=r"(?s)store to a bad address.*kernel.c:2.*memb.*bytes is the") as caught:
        kernel.fill(out, 62000)
    assert kernel.fill.address <= caught.value.pc < kernel.fill.address + 100 and out.all()
    with pytest.raises(hexsim.Fault, match="offset 2000 of the buffer of 2000 bytes"):
        kernel.fill(out, 2001)
    kernel.keep([1])
    with pytest.raises(hexsim.Fault, match="freed buffer"):
        kernel.recall(0)


def test_counts_limits_and_endings(program, capfd):
    kernel = hexsim.load(program, args=["a", "b"], env={"N": "40"}, max_packets=10000)
    before = kernel.machine.counts
    with pytest.raises(hexsim.PacketLimit, match="fill"):
        kernel.fill(np.zeros(10**5, np.uint8), 10**5)
    assert kernel.fill.counts.packets == kernel.machine.counts.packets - before.packets == 10000
    kernel.greet(7)
    assert kernel.machine.run() == 43 and capfd.readouterr().out == "hello 7"
    with pytest.raises(hexsim.Exited, match="SIGABRT") as caught:
        hexsim.load(program).insist(0)
    assert caught.value.status == 134 and "x > 0" in capfd.readouterr().err
    with hexsim.load(program) as kernel:
        kernel.greet(8)
    assert capfd.readouterr().out == "hello 8"


def test_a_shared_object_without_debug_information(guest):
    source = inline_source("plain.c", "int at(const short *p, int i, float f) { return p[i] * f; }")
    for flag in ("-g0", "-gline-tables-only"):
        kernel = hexsim.load(guest(source, "-fPIC", "-shared", flag))
        assert kernel.at(np.array([1, -4], np.int16), 1, np.float32(1.5)) == -6
        with pytest.raises(TypeError, match="build it with -g"):
            kernel.at(None, 0, 1.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("flags", [["-shared"], ["-std=c89", "-Wall"]])
def test_flags_may_name_other_files_and_libraries(tmp_path, flags):
    (tmp_path / "other.c").write_text("#include <math.h>\ndouble root(double x) { return sqrt(x); }")
    kernel = hexsim.compile("\ufeffdouble root(double);\r\ndouble f(int x) { return root(x); }",
                            [*flags, tmp_path / "other.c", "-lm"])
    assert kernel.f(81) == 9


def test_cxx_on_bare_metal(capfd):
    kernel = hexsim.compile("""#include <stdio.h>
        namespace dsp { float half(const float &x) { printf("%g", x); return x / 2; } }
        int same(int x) { return x; } int same(float) { return 2; }""", ["-std=c++17", "-nostdlib++"], language="c++",
                            os="standalone")
    assert kernel.half([3]) == 1.5 and capfd.readouterr().out == "3"
    assert kernel["_Z4samef"](0) == kernel["same(float)"](0) == 2
    with pytest.raises(AttributeError, match="name one of them"):
        kernel.same(1)


def test_threads_take_turns_on_one_machine(kernel):
    def work(n):
        out = np.zeros(5000, np.int16)
        kernel.add(out, np.full(5000, n, np.int16), np.ones(5000, np.int16), 5000)
        return set(out)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(100))) == [{n + 1} for n in range(100)]


@pytest.mark.parametrize("function", ["spin", "doze"])
def test_control_c(program, function):
    script = f"""if True:
        import hexsim, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        kernel = hexsim.load({str(program)!r})
        try:
            kernel.{function}()
        except KeyboardInterrupt:
            print(kernel.narrow(3))"""
    with subprocess.Popen([sys.executable, "-Bc", script], env={**os.environ, **VARIABLES}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        try:
            assert child.stdout.readline() == "started\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "-3\n"
        finally:
            child.kill()


def test_the_example_passes_when_pip_has_installed_the_package(tmp_path):
    done = python("-m", "pip", "install", "--no-build-isolation", "--no-deps", "--no-index", "--no-compile",
                  f"--target={tmp_path}/site", ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    done = python("-m", "pytest", "-c/dev/null", "-pno:cacheprovider", ROOT / "examples/python", cwd=tmp_path,
                  variables={"PYTHONPATH": f"{tmp_path}/site", "HEXSIM_BUILD": "none"})
    assert " 28 passed" in done.stdout, done.stdout + done.stderr


def test_cycles_come_from_the_timing_model():
    """A float multiply that needs its own result takes 4 cycles."""
    source = """void square(int count) {
        __asm__ volatile("loop0(1f,%0)\\n1: { r2 = sfmpy(r2,r2) }:endloop0" :: "r"(count) : "r2", "lc0", "sa0"); }"""
    for options, cycles in ({}, 2), ({"timing": True}, 4), ({"timing": "gap=3"}, 6):
        kernel = hexsim.compile(source, **options)
        spent = [(kernel.square(count), kernel.square.cycles)[1] for count in (10, 1000, 2000)]
        assert spent[2] - spent[1] == 1000 * cycles
    assert kernel.machine.timing()["cycles"] == kernel.machine.cycles
    assert kernel.machine.timing()["stalls"]["dependency"] >= 3 * 3000
    with pytest.raises(hexsim.Error, match="without the option for timing"):
        hexsim.compile(source).machine.timing()
    with pytest.raises(hexsim.Error, match="no parameter 'gaps'"):
        hexsim.compile(source, timing="gaps=2")


@pytest.fixture
def shouter(standalone_guest):
    with hexsim.load(standalone_guest(ROOT / "examples/library/shout.c"), max_packets=100_000) as program:
        yield program.machine


def test_a_device_with_a_line_and_events(shouter):
    waiting, sent, start = [], [], shouter.time

    def read(offset, size):
        shouter.set_line(15, False)
        return waiting.pop()

    def arrive(byte):
        waiting.append(byte)
        shouter.set_line(15, True)
    shouter.map_device(0xe0000000, 4096, read, lambda *access: sent.append((*access, (shouter.time - start) // 10**9)))
    events = [shouter.schedule((1 + i) * 10**9, lambda byte=byte: arrive(byte)) for i, byte in enumerate(b"axb\n")]
    shouter.cancel(events[1])
    assert shouter.run() == 0
    assert sent == [(0, 4, byte, second) for byte, second in zip(b">AB\n", [0, 1, 3, 4])]


def test_a_line_wakes_a_machine_that_was_deadlocked(shouter):
    shouter.map_device(0xe0000000, 4096, lambda offset, size: shouter.set_line(15, False) or 10, lambda *access: None)
    with pytest.raises(hexsim.Error, match="deadlock"):
        shouter.run()
    shouter.set_line(15, True)
    assert shouter.run() == 0


@pytest.mark.parametrize("in_event", [False, True])
def test_what_a_hook_raises_comes_through(shouter, in_event):
    shouter.map_device(0xe0000000, 4096, write=lambda *access: in_event or 1 / 0)
    shouter.schedule(10**6, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shouter.run()


def test_only_bare_metal_has_lines_and_events(c_guest):
    machine = hexsim.load(c_guest("int main(void) { return 0; }")).machine
    for attempt in (lambda: machine.set_line(1, True), lambda: machine.schedule(1, print)):
        with pytest.raises(hexsim.Error, match="only a standalone program"):
            attempt()


def test_the_checker_guards_arrays_and_results():
    kernel = hexsim.compile("""#include <hexagon_types.h>
        #include <stdlib.h>
        typedef struct { char tag; int value; } Padded;
        static void *volatile block;
        int at(const int *words, int i) { return words[i]; }
        void copy_vector(char *out, const char *in) { *(HVX_Vector *)out = *(const HVX_Vector *)in; }
        int fresh(void) { return block = malloc(4), *(int *)block; }
        void tag(Padded *out) { block = malloc(8), *(Padded *)block = (Padded){0}, *out = *(Padded *)block; }""",
                            check=True, hvx_length=128)
    words, out = np.arange(3, dtype=np.int32), np.zeros(128, np.int8)
    assert kernel.at(words, 2) == 2
    with pytest.raises(hexsim.Finding, match="just past the end of a buffer of 12 bytes"):
        kernel.at(words, 3)
    kernel.copy_vector(out, np.ones(128, np.int8))
    with pytest.raises(hexsim.Finding, match="undefined bytes reach the host: the first is byte 100 of"):
        kernel.copy_vector(out, np.ones(100, np.int8))
    with pytest.raises(hexsim.Finding, match="byte 0 of the result"):
        kernel.fresh()
    kernel.tag(np.zeros(1, np.dtype([("tag", np.int8), ("value", np.int32)], align=True)))
    assert kernel.at(words, 1) == 1
    with pytest.raises(ValueError, match="hep"):
        hexsim.compile("int x;", check="hep")
