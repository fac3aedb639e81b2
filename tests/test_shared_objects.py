"""Kernels that ship as shared objects. The expected values follow from the C."""
import struct

import pytest
from conftest import inline_source

KERNEL = """
    #include "examples/compiler_helpers.h"
    int factor = 3, table[40] = {11, 22, 33}, *third = &table[2];
    static int hidden[70] = {[69] = 5};
    #define TEN(at) hidden + at, hidden + at, hidden + at, hidden + at, hidden + at, 0, 0, 0, hidden + at, hidden + at
    int *many[] = {TEN(0), TEN(1), TEN(2), TEN(3), TEN(69)};
    __attribute__((noinline)) int multiply(int a, int b) { return a * b; }
    static int subtract(int a, int b) { return a - b; }
    int (*operations[])(int, int) = {multiply, subtract};
    extern int absent(void) __attribute__((weak));
    int order;
    __attribute__((constructor(102))) static void second(void) { *(volatile int *)&order = order * 10 + 3; }
    __attribute__((constructor(101))) static void first(void) { *(volatile int *)&order = order * 10 + 2; }
    void _init(void) { order = 1; }

    int through_data(void) { return *third; }
    int tripled(int a) { return multiply(a, factor); }
    int operate(int which) { return operations[which](7, 2); }
    int follow(int which) { return many[which] ? *many[which] : -1; }
    int copied(int size) { int copy[40]; __builtin_memcpy(copy, table, size); return copy[size / 4 - 1] / factor; }
    int has_absent(void) { return absent != 0; }
    int constructed(void) { return order++; }"""


@pytest.fixture
def shared(guest):
    return lambda text, *flags, **options: guest(inline_source("kernel.c", text), "-fPIC", "-shared", *flags, **options)


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-Wl,-Bsymbolic,-z,now"], ["-Wl,--pack-dyn-relocs=relr"], ["-s"]])
def test_it_is_relocated_and_constructed(library_call, shared, flags):
    for call, value in [("through_data", 33), ("tripled 5", 15), ("operate 0", 14), ("operate 1", 5), ("follow 49", 5),
                        ("follow 45", -1), ("copied 12", 11), ("has_absent", 0), ("constructed", 123)]:
        assert library_call(shared(KERNEL, *flags), *call.split()) == f"128 {value}\n" * 2, call


def test_vector_code_in_a_constructor(library_call, shared, hvx_length):
    kernel = shared("""#include "examples/hvx_types.h"
        int words[64] __attribute__((aligned(128)));
        __attribute__((constructor)) static void fill(void) { VEC(words) = Q6_V_vsplat_R(words[63] + 4); }
        int sum(void) { int total = 0; for (int i = 0; i < 64; i++) total += words[i]; return total; }""",
                    hvx=hvx_length, note=False)
    assert library_call(kernel, "sum") == f"{hvx_length} {hvx_length}\n" * 2


def test_a_position_independent_program_can_be_called(library_call, c_guest):
    program = c_guest("int seven = 7, *pointer = &seven; int main(void) { return *pointer; }", "-fPIE",
                      "-Wl,-pie,--no-dynamic-linker")
    assert library_call(program, "main") == "128 7\n" * 2


@pytest.mark.parametrize("text, flags, words", [
    ("int elsewhere(void); int f(void) { return elsewhere(); }", [], 'undefined symbol "elsewhere"'),
    ("extern int gain; int f(void) { return gain; }", [], 'undefined symbol "gain"'),
    ("__thread int mine; int f(void) { return mine; }", [], "thread-local"),
    ("__thread int mine; int f(void) { return mine; }", ["-ftls-model=initial-exec"], "thread-local"),
    (KERNEL, ["-Wl,--pack-dyn-relocs=android"], "neither RELA nor RELR"),
    ("int *volatile p; __attribute__((constructor)) void begin(void) { *p = 1; }", [], "<begin"),
], ids=["function", "variable", "tls", "initial-exec", "android", "crash"])
def test_what_cannot_be_loaded_is_named(library_call, shared, text, flags, words):
    refusal = library_call(shared(text, *flags), "f")
    assert refusal.startswith("status -4: ") and words in refusal


@pytest.mark.parametrize("damage, words", [
    (lambda place, info: (place, 200), "unknown relocation type 200"),
    (lambda place, info: (0x70000000, info), "outside its segments"),
    (lambda place, info: (place, 0xffffff06), "outside the file"),
])
def test_a_damaged_relocation(library_call, shared, tmp_path, damage, words):
    data = bytearray(shared("static int x; int *p = &x;").read_bytes())
    headers, count = struct.unpack_from("<I12xH", data, 32)
    at, = (offset for kind, offset in (struct.unpack_from("<4xI8xI", data, headers + 40 * i) for i in range(count))
           if kind == 4)
    struct.pack_into("<II", data, at, *damage(*struct.unpack_from("<II", data, at)))
    (tmp_path / "damaged.so").write_bytes(data)
    assert words in library_call(tmp_path / "damaged.so", "f")


def test_it_is_not_a_program(hexsim, library_call, shared, c_guest):
    with_entry = c_guest("int main(void) { return 0; }", "-fPIC", "-shared")
    executes = c_guest("int main(int count, char **words) { return system_call(221, words[1], words + 1, 0); }")
    for words in [shared(KERNEL)], [with_entry], ["--os=standalone", shared(KERNEL)], [executes, shared(KERNEL)]:
        done = hexsim(*words)
        assert done.returncode == 126 and "a shared object, not a program" in done.stderr
    assert "call its functions" in library_call(shared(KERNEL))


def test_a_dynamic_loader_is_a_program(hexsim, asm_guest):
    assert hexsim(asm_guest(".globl _dl_debug_state\n_dl_debug_state: r0 = #9", "-shared")).returncode == 9
