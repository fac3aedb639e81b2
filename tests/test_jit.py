"""What compiled code must not get wrong once it is hot. tests/unit/test_random_packets.c has the broad comparison."""
import re
import shutil
import subprocess

import pytest
from conftest import HAS_JIT

COMPILERS = [["--engine=auto"], ["--engine=auto", "--compile-at-once"], *[["--engine=jit"]] * HAS_JIT]
each_compiler = pytest.mark.parametrize("options", COMPILERS, ids=" ".join)

MAP = """
    #define BASE 0x30000000
    static uint32_t *map(uint32_t bytes) { return (uint32_t *)system_call(222, BASE, bytes, 7, 0x32, -1, 0); }
    enum { ADD_ONE = 0xb000c020, ADD_TWO = 0xb000c040, RETURN = 0x529fc000, JUMP_TO_NEXT = 0x5800c002 };
    #define CALL(code, argument) ((uint32_t (*)(uint32_t))(code))(argument)
"""

MAP_64K = """
    { r0 = ##0x30000000; r1 = ##0x10000 }
    { r2 = #3; r3 = #0x32; r4 = #-1; r5 = #0 }
    r6 = #222
    trap0(#1)
"""


@each_compiler
@pytest.mark.parametrize("start, access, iterations, address", [
    (0x30000000, "memw(r0++#4) = r1", 0x4000, 0x30010000),
    (0x3000fff8, "r3:2 = memd(r0++#-8)", 0x2000, 0x2ffffff8),
    (0x30000040, "v0 = vmem(r0++#1)", 512, 0x30010000),
    (0x30000040, "vmemu(r0++#1) = v0", 511, 0x30010000),
    (0x30000000, "r2 = memub(r0+#0); r0 = add(r0,r1)", 363, 0x30000000 + 363 * 362 // 2),
])
def test_a_loop_that_leaves_its_buffer_faults_on_the_right_iteration(hexsim, asm_guest, options, start, access,
                                                                     iterations, address):
    program = asm_guest(MAP_64K + f"""
        {{ r0 = ##{start}; r1 = #0 }}
        r7 = ##1000000
        loop0(1f, r7)
    1:  {{ {access}; r1 = add(r1,#1) }}:endloop0
    """, hvx=128)
    done = hexsim(*options, "--hvx-length=128", program)
    assert done.returncode == 139
    assert f"packet {7 + iterations}\n" in done.stderr and f"{address:#010x}" in done.stderr
    assert done.stderr == hexsim("--engine=reference", "--hvx-length=128", program).stderr


@each_compiler
@pytest.mark.parametrize("offsets, status, address", [
    ([0, 4, 8, 12], 139, 0x30010000),
    ([0, 5, 12], 135, 0x30000005),
    ([0, 0x10000, 0x10010000], 139, 0x30010000),
])
def test_merged_checks_miss_no_access(hexsim, asm_guest, options, offsets, status, address):
    loads = "\n".join(f"r2 = memw(r0+##{offset})" for offset in offsets)
    program = asm_guest(MAP_64K + f"""
        r2 = memw(r0+#0)
        r2 = memw(##0x40010000) // the stack, so that fast code may read on both sides of the gap
        r7 = ##1000000
        loop0(1f, r7)
    1:  {loads}
        {{ r0 = add(r0,#4); nop }}:endloop0
    """)
    done = hexsim(*options, program)
    assert done.returncode == status and f"{address:#010x}" in done.stderr
    assert done.stderr == hexsim("--engine=reference", program).stderr


@each_compiler
@pytest.mark.parametrize("extra", ["", "r6 = add(r6,#1)"], ids=["even", "odd"])
@pytest.mark.parametrize("limit, status", [([], 139), (["--max-packets=60000011"], 124)], ids=["fault", "limit"])
def test_a_large_loop_ends_in_the_right_state(hexsim, asm_guest, options, extra, limit, status):
    """Such a loop is compiled without a checked copy. The address that it fails at is made of all its registers."""
    body = "\n".join(f"{{ r{10 + i % 4} = add(r8,#{i}); r9 = add(r9,r{10 + (i + 3) % 4}) }}" for i in range(4, 30))
    program = asm_guest(MAP_64K + f"""
        {{ r7 = #0; r8 = #0; r9 = #0 }}
    1:  {{ r0 = ##0x30000000; r1 = #1000 }}
        loop0(2f, r1)
    2:  {{ r13 = memw(r0++#28); r8 = add(r8,#1); {extra} }}
        {body}
        {{ nop; nop }}:endloop0
        r7 = add(r7,r11)
        p0 = cmp.gtu(r8,##2999999)
        if (!p0) jump 1b
        r0 = add(r7,r9)
        r0 = or(r0,##0xf0000000)
        r0 = memub(r0+#0)
    """)
    done = hexsim(*options, *limit, program)
    assert done.returncode == status
    assert done.stderr == hexsim("--engine=interp", *limit, program).stderr
    turns = 3_000_000
    sum_of_r9 = 25 * turns * (turns + 1) // 2 + turns * sum(range(4, 29))
    sum_of_r7 = sum(r8 + 29 for r8 in range(1000, turns + 1, 1000))
    assert status != 139 or f"{(sum_of_r7 + sum_of_r9) % 2**32 | 0xf0000000:#010x}" in done.stderr


@each_compiler
@pytest.mark.parametrize("limit", [30_000_001, 30_000_002, 30_000_003])
def test_max_packets_stops_inside_a_compiled_loop(hexsim, asm_guest, options, limit):
    program = asm_guest("""
        r7 = #-1
        loop0(first, r7)
    first:  { r1 = add(r1,#1); r2 = memw(sp) }
    second: { r3 = add(r3,r1) }
    third:  { nop; nop; nop }:endloop0
    """)
    done = hexsim(*options, f"--max-packets={limit}", "--stats", program)
    turns, rest = divmod(limit - 2, 3)
    assert done.returncode == 124
    assert f"<{['first', 'second', 'third'][rest]}>" in done.stderr
    assert re.search(rf"packets: +{limit}\ninstructions: +{2 + 6 * turns + [0, 2, 3][rest]}\n", done.stderr)


@each_compiler
def test_a_hot_loop_sees_and_clears_the_flags_of_usr(hexsim, asm_guest, options):
    """Every fourth turn saturates, and one late turn is inexact, which only the host's unit knows at first."""
    program = asm_guest("""
        { r8 = #0; r9 = #0; r10 = #0 }
        r7 = ##4000000
        { r11 = ##0x7ffffffd; r12 = ##0x3f800000 }
        loop0(1f, r7)
    1:  { r1 = and(r8,#3); p0 = cmp.eq(r8,##3999900) }
        { r1 = add(r1,r11):sat; r2 = mux(p0,#1,#0) }
        r2 = sfadd(r2,r12)
        r3 = usr
        { r4 = and(r3,#1); r5 = extractu(r3,#1,#5); r3 = clrbit(r3,#0) }
        usr = r3
        { r9 = add(r9,r4); r10 = add(r10,r5); r8 = add(r8,#1) }:endloop0
        r9 = sub(r9,r10)
        r0 = add(r9,##-999850)
    """)
    assert hexsim(*options, program).returncode == 50


@each_compiler
def test_hot_code_that_is_overwritten_or_unmapped_is_dropped(hexsim, c_guest, options):
    program = c_guest(MAP + """
        static uint32_t call_often(uint32_t *code) {
            uint32_t sum = 0;
            for (int i = 0; i < 5000000; i++) sum = CALL(code, sum);
            return sum;
        }
        int main(void) {
            volatile uint32_t *code = map(0x10000);
            code[0] = ADD_ONE, code[1] = RETURN;
            CHECK(call_often((uint32_t *)code) == 5000000);
            code[0] = ADD_TWO;
            CHECK(call_often((uint32_t *)code) == 10000000);
            print("unmapping\\n");
            system_call(215, code, 0x10000);
            return call_often((uint32_t *)code);
        }""")
    done = hexsim(*options, program)
    assert (done.returncode, done.stdout) == (139, "unmapping\n")


def test_a_program_goes_on_past_the_bound_on_compiled_code(hexsim, c_guest):
    program = c_guest(MAP + """
        enum { BLOCKS = 600000 }; // over twice the exits that the stitcher has room for
        int main(void) {
            uint32_t *code = map(8 * BLOCKS + 4);
            for (int i = 0; i < BLOCKS; i++) code[2 * i] = ADD_ONE, code[2 * i + 1] = JUMP_TO_NEXT;
            code[2 * BLOCKS] = RETURN;
            __asm__ volatile("" ::: "memory");
            CHECK(CALL(code, CALL(code, 0)) == 2 * BLOCKS);
            return 0;
        }""")
    done = hexsim("--compile-at-once", program)
    assert (done.returncode, done.stderr) == (0, "")


@each_compiler
def test_both_sides_of_a_fork_go_on_compiling(hexsim, c_guest, options):
    program = c_guest("""
        static uint32_t sum_to(uint32_t limit) {
            uint32_t sum = 0;
            for (uint32_t i = 1; i <= limit; i++) __asm__ volatile("%0 = add(%0,%1)" : "+r"(sum) : "r"(i));
            return sum;
        }
        int main(void) {
            CHECK(sum_to(1u << 24) == 1u << 23);
            long child = system_call(220, 17);
            CHECK(sum_to(1u << 27) == 1u << 26);
            int status = 0;
            if (child) CHECK(system_call(260, child, &status) == child);
            return child ? status >> 8 : 42;
        }""")
    done = hexsim(*options, program)
    assert (done.returncode, done.stderr) == (42, "")


def test_without_the_plug_in_auto_runs_and_jit_is_an_error(build_folder, asm_guest, tmp_path):
    program = asm_guest("""
        { r0 = #0; r7 = ##50000007 }
        loop0(1f, r7)
    1:  { r0 = add(r0,#1); nop }:endloop0
    """)
    alone = shutil.copy(build_folder / "hexsim", tmp_path)
    assert subprocess.run([alone, program]).returncode == 50000007 % 256
    refused = subprocess.run([alone, "--engine=jit", program], capture_output=True, text=True)
    assert refused.returncode == 125
    assert ("hexsim-jit.so" if HAS_JIT else "LLVM") in refused.stderr


def test_version_says_whether_there_is_a_jit(hexsim):
    assert ("JIT: LLVM" if HAS_JIT else "JIT: none") in hexsim("--version").stdout
