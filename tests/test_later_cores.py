"""What else the cores after V66 have: integer instructions, user DMA, VTCM, and clang's intrinsics for all of it."""
import re
import subprocess
from pathlib import Path

import pytest

DMA = """
    typedef struct __attribute__((aligned(16))) Descriptor {
        struct Descriptor *next;
        uint32_t control;
        const void *source;
        void *destination;
        uint32_t box[4];
    } Descriptor;
    enum { BOX = 1 << 24 };
    static volatile Descriptor list[3];
    static char text[] = "abcdefghijklmnop", copy[17];
    #define START(n) __asm__ volatile("dmstart(%0)" : : "r"(n) : "memory")
    #define LINK(tail, n) __asm__ volatile("dmlink(%0,%1)" : : "r"(tail), "r"(n) : "memory")
    #define STATUS(how) ({ uint32_t status; __asm__ volatile("%0 = " #how : "=r"(status) : : "memory"); status; })
    #define DONE(n) (list[n].control >> 31)
    int main(void) {
"""


@pytest.mark.parametrize("core, length", [("v67t", None), ("v69", 128)])
def test_integer_instructions(hexsim, guest, engine, core, length):
    done = hexsim(f"--engine={engine}", guest("later_integers.c", f"-m{core}", "-fno-strict-aliasing", hvx=length))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture
def run_dma(hexsim, c_guest):
    def run(body, *options, core="v75"):
        return hexsim(*options, c_guest(DMA + body + "print(copy); return 0; }", f"-m{core}"))
    return run


def test_dma_copies_lines_and_boxes(run_dma, engine):
    done = run_dma("""
        list[0] = (Descriptor){(Descriptor *)&list[1], 3, text + 13, copy};
        list[1] = (Descriptor){0, BOX, text, copy + 3, {0, 3 << 16 | 2, 2 << 16 | 4}};
        list[2] = (Descriptor){0, BOX | 1, text + 2, copy + 9, {9, 4 << 24 | 1, 3 << 8}};
        CHECK(STATUS(dmpause) == 0);
        START(0);
        START(list);
        CHECK(STATUS(dmwait) == 0 && DONE(0) && DONE(1) && !DONE(2));
        LINK(&list[1], &list[2]);
        CHECK(STATUS(dmpoll) == 0 && DONE(2) && list[1].next == &list[2]);
    """, f"--engine={engine}")
    assert (done.returncode, done.stdout, done.stderr) == (0, "nopabefijcfil", "")


def test_a_circular_list_is_an_error_until_dmpause(run_dma):
    done = run_dma("""
        list[0] = (Descriptor){(Descriptor *)&list[1], 1, text, copy};
        list[1] = (Descriptor){(Descriptor *)&list[1], 1, text + 1, copy + 1};
        list[2] = (Descriptor){0, 1, text + 2, copy + 2};
        START(list);
        CHECK(STATUS(dmwait) == ((uint32_t)&list[1] | 2));
        START(&list[2]);
        uint32_t stopped = STATUS(dmpause);
        CHECK(!DONE(2) && stopped % 4 == 2 && STATUS(dmpoll) == 0);
        list[1].next = (Descriptor *)&list[2];
        __asm__ volatile("dmresume(%0)" : : "r"(stopped) : "memory");
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "abc", "")


@pytest.mark.parametrize("start, status, words", [
    ("list[0] = (Descriptor){(Descriptor *)0x7000, 1, text, copy}; START(list);", 139, "descriptor at 0x00007000"),
    ("list[0] = (Descriptor){0, 1, text, (void *)main}; START(list);", 139, "read-only"),
    ("list[0] = (Descriptor){0, 1 << 26, text, copy}; START(list);", 132, "unsupported DMA descriptor"),
    ("list[0] = (Descriptor){0, BOX, text, copy, {9}}; START(list);", 132, "unsupported DMA descriptor"),
])
def test_a_dma_fault_is_raised_by_the_next_poll(run_dma, start, status, words):
    done = run_dma(start + 'print("started"); STATUS(dmpoll);', core="v68")
    assert (done.returncode, done.stdout) == (status, "started")
    assert words in done.stderr and "dmpoll" in done.stderr


def test_dmlink_faults_on_a_tail_that_it_cannot_write(run_dma):
    done = run_dma("LINK(0x7000, list);")
    assert done.returncode == 139 and "dmlink" in done.stderr and "nothing is mapped there" in done.stderr


def test_a_link_counts_until_an_error_has_been_reported(run_dma):
    """The first descriptor is linked to itself, as in a ring that reuses its tail. The third waits for its page."""
    done = run_dma("""
        list[0] = (Descriptor){0, 1, text, copy};
        list[1] = (Descriptor){0, 1, text + 1, copy + 1};
        LINK(list, list);
        LINK(list, &list[1]);
        CHECK(STATUS(dmpoll) == 0 && DONE(1));
        static char page[65536] __attribute__((aligned(65536))) = "X";
        CHECK(system_call(226, (uint32_t)page, sizeof page, 0, 0) == 0);
        list[2] = (Descriptor){0, 1, page, copy + 2};
        list[0] = (Descriptor){0, 1, text + 3, copy + 3};
        LINK(&list[1], &list[2]);
        LINK(&list[2], list);
        CHECK(!DONE(2) && system_call(226, (uint32_t)page, sizeof page, 1, 0) == 0 && STATUS(dmwait) == 0);
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "abXd", "")


def long_box(rows):
    """Each row copies the same megabyte."""
    return f"""static char from[1 << 20], to[1 << 20];
        list[0] = (Descriptor){{(Descriptor *)&list[1], BOX, from, to,
                               {{9, {rows % 256}U << 24 | 1 << 20, {rows // 256}}}}};
        list[1] = (Descriptor){{0, 3, text, copy}};
        START(list);
        CHECK(STATUS(dmpoll) == ((uint32_t)list | 1));"""


def test_a_long_list_runs_over_several_instructions(run_dma, engine):
    done = run_dma(long_box(800) + "CHECK(!DONE(0) && STATUS(dmwait) == 0 && DONE(0));", f"--engine={engine}")
    assert (done.returncode, done.stdout, done.stderr) == (0, "abc", "")


def test_the_time_limit_ends_a_wait_for_dma(run_dma):
    done = run_dma(long_box(65535) + 'STATUS(dmwait); print("finished");', "--timeout=0.2")
    assert (done.returncode, done.stdout) == (124, "")


def test_dmstart_is_an_error_while_the_engine_runs(run_dma):
    done = run_dma(long_box(800) + "START(&list[1]); CHECK(STATUS(dmwait) == ((uint32_t)list | 2) && !DONE(1));")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_memcpy_instruction(run_dma):
    done = run_dma("""__asm__ volatile("m0 = %2; memcpy(%0,%1,m0)"
                                       : : "r"(copy), "r"(text), "r"(15) : "m0", "memory");""")
    assert (done.returncode, done.stdout) == (0, "abcdefghijklmnop")


@pytest.mark.parametrize("core, base, megabytes", [(66, 0xd8200000, 0.25), (68, 0xd8400000, 4), (81, 0xd9000000, 8)])
def test_vtcm_is_where_the_configuration_table_says(hexsim, standalone_c_guest, core, base, megabytes):
    program = standalone_c_guest("""int main(void) {
        unsigned table;
        __asm__("%0 = cfgbase" : "=r"(table));
        volatile unsigned *entries = (unsigned *)(table << 16), *vtcm = (unsigned *)(entries[0x38 / 4] << 16);
        vtcm[entries[0x3c / 4] * 256 - 1] = 7;
        printf("%x %d %d", (unsigned)vtcm, entries[0x3c / 4], vtcm[entries[0x3c / 4] * 256 - 1]);
        return 0;
    }""", f"-mv{core}")
    assert hexsim(program).stdout == f"{base:x} {int(megabytes * 1024)} 7"


def test_hmx_is_refused_by_name(hexsim, asm_guest):
    done = hexsim(asm_guest(".word 0xa6e0c011", "-mv73"))
    assert done.returncode == 132 and "HMX" in done.stderr


def test_a_signal_handler_leaves_the_extension_bits(hexsim, c_guest):
    program = c_guest("""
        static void handler(void) { __asm__ volatile("v2 = #0" : : : "v2"); }
        int main(void) {
            system_call(134, 10, (uint32_t[8]){(uint32_t)handler}, 0, 8);
            register uint32_t r0 __asm__("r0") = system_call(172, 0, 0, 0, 0);
            __asm__ volatile("v0 = #0; v2.qf32 = vadd(v0.sf,v0.sf); r1 = #10; r6 = #129; trap0(#1);"
                             "v2.sf = v2.qf32; r0 = vextract(v2,r0)" : "+r"(r0) : : "r1", "r6", "v0", "v2");
            return r0 != 0;
        }""", "-mv79", hvx=128)
    assert hexsim(program).returncode == 0


# They convert between f8 and qf16, for which the sources disagree.
NOT_SIMULATED = {"V6_vconv_f8_qf16", "V6_vconv_qf16_f8"}


@pytest.mark.parametrize("header, core, length",
                         [("hexagon_protos.h", "v71t", None), ("hvx_hexagon_protos.h", "v81", 128)])
def test_every_intrinsic_runs(hexsim, c_guest, llvm_tool, header, core, length):
    """Every scalar argument is the address of a buffer, which holds its own address."""
    folder = subprocess.check_output([llvm_tool("clang"), "-print-resource-dir"], text=True).strip()
    text = Path(folder, "include", header).read_text()
    found = re.findall(r"(?s)Prototype:\s+(\S+)\s+(\w+)\((.*?)\).*?#define (.*?[^\\])\n", text)
    assert len(found) == text.count("#define Q6_")
    calls = []
    for result, name, parameters, definition in found:
        if any(re.search(rf"{builtin}\b", definition) for builtin in NOT_SIMULATED):
            continue
        arguments = [argument.rsplit(maxsplit=1) for argument in parameters.split(",") if argument]
        values = ["0" if re.match(r"I[a-zA-Z]\d", variable)
                  else "(void *)buffer" if "*" in kind + variable or "Address" in kind
                  else f"*(volatile {kind} *)vectors" if "HVX" in kind else "(int)buffer"
                  for kind, variable in arguments]
        call = f"{name}({', '.join(values)})"
        calls.append(call if result == "void" else f"*(volatile {result} *)out = {call}")
    functions = "".join(f"static __attribute__((noinline)) void call{n}(void) {{ {call}; }}\n"
                        for n, call in enumerate(calls))
    run_all = "".join(f"*buffer = (char *)buffer, call{n}();" for n in range(len(calls)))
    program = c_guest(f"""#include <{header}>
        typedef int Word32; typedef unsigned UWord32; typedef long long Word64; typedef char Byte;
        typedef unsigned long long UWord64; typedef float Float32; typedef double Float64;
        static _Alignas(4096) char *buffer[1024], vectors[256], out[256];
        {functions} int main(void) {{ {run_all} return 0; }}
    """, f"-m{core}", "-O1", "-fno-strict-aliasing", *["-mhvx-ieee-fp", "-mhvx-qfloat"] * bool(length), hvx=length)
    done = hexsim(program)
    assert (done.returncode, done.stderr) == (0, "")
