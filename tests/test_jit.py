"""What compiled code must not get wrong once it is hot. tests/unit/test_random_packets.c has the broad comparison."""
import ctypes
import re
import subprocess
from types import SimpleNamespace

import pytest
from conftest import HAS_JIT

COMPILERS = [["--engine=auto"], ["--engine=auto", "--compile-at-once"], ["--compile-at-once", "--blocks-only"],
             ["--engine=jit"]]
each_compiler = pytest.mark.parametrize("options", COMPILERS, ids=" ".join)
pytestmark = pytest.mark.skipif(not HAS_JIT, reason="this build has no JIT")

ENGINE_LINE = re.compile(r"engine: (?P<packets>\d+) packets, (?P<fast>\d+) fast, (?P<compiled>\d+) compiled; "
                         r"(?P<blocks>\d+) blocks, (?P<regions>\d+) regions, (?P<stretches>\d+) vector stretches\n")


@pytest.fixture
def compiled(hexsim):
    """Runs as `hexsim` does, and insists that compiled code did the work. The result's `engine` has the counts."""
    def run(*arguments, share=0.3, **options):
        done = hexsim("--engine-stats", *arguments, **options)
        lines = [SimpleNamespace(**{name: int(count) for name, count in line.groupdict().items()})
                 for line in ENGINE_LINE.finditer(done.stderr)]
        assert lines, done.stderr
        for engine in lines:
            assert engine.compiled >= share * engine.packets, done.stderr
        done.engine, done.stderr = lines[-1], ENGINE_LINE.sub("", done.stderr)
        return done
    return run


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
def test_a_loop_that_leaves_its_buffer_faults_on_the_right_iteration(hexsim, compiled, asm_guest, options, start,
                                                                     access, iterations, address):
    program = asm_guest(MAP_64K + f"""
        {{ r0 = ##{start}; r1 = #0 }}
        r7 = ##1000000
        loop0(1f, r7)
    1:  {{ {access}; r1 = add(r1,#1) }}:endloop0
    """, hvx=128)
    done = compiled(*options, "--hvx-length=128", program, share=0 if options == ["--engine=auto"] else 0.3)  # short
    assert done.returncode == 139
    assert f"packet {7 + iterations}\n" in done.stderr and f"{address:#010x}" in done.stderr
    assert done.stderr == hexsim("--engine=reference", "--hvx-length=128", program).stderr


@each_compiler
@pytest.mark.parametrize("offsets, status, address", [
    ([0, 4, 8, 12], 139, 0x30010000),
    ([0, 5, 12], 135, 0x30000005),
    ([0, 0x10000, 0x10010000], 139, 0x30010000),
])
def test_merged_checks_miss_no_access(hexsim, compiled, asm_guest, options, offsets, status, address):
    loads = "\n".join(f"r2 = memw(r0+##{offset})" for offset in offsets)
    program = asm_guest(MAP_64K + f"""
        r2 = memw(r0+#0)
        r2 = memw(##0x40010000) // the stack, so that fast code may read on both sides of the gap
        r7 = ##1000000
        loop0(1f, r7)
    1:  {loads}
        {{ r0 = add(r0,#4); nop }}:endloop0
    """)
    done = compiled(*options, program, share=0.3 if offsets[1] == 4 else 0)  # the others fail at once
    assert done.returncode == status and f"{address:#010x}" in done.stderr
    assert done.stderr == hexsim("--engine=reference", program).stderr


@each_compiler
@pytest.mark.parametrize("extra", ["", "r6 = add(r6,#1)"], ids=["even", "odd"])
@pytest.mark.parametrize("limit, status", [([], 139), (["--max-packets=60000011"], 124)], ids=["fault", "limit"])
def test_a_large_loop_ends_in_the_right_state(hexsim, compiled, asm_guest, options, extra, limit, status):
    """The address that it fails at is made of all its registers."""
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
    done = compiled(*options, *limit, program)
    assert done.returncode == status
    assert done.stderr == hexsim("--engine=interp", *limit, program).stderr
    turns = 3_000_000
    sum_of_r9 = 25 * turns * (turns + 1) // 2 + turns * sum(range(4, 29))
    sum_of_r7 = sum(r8 + 29 for r8 in range(1000, turns + 1, 1000))
    assert status != 139 or f"{(sum_of_r7 + sum_of_r9) % 2**32 | 0xf0000000:#010x}" in done.stderr


@each_compiler
@pytest.mark.parametrize("limit", [30_000_001, 30_000_002, 30_000_003])
def test_max_packets_stops_inside_a_compiled_loop(compiled, asm_guest, options, limit):
    program = asm_guest("""
        r7 = #-1
        loop0(first, r7)
    first:  { r1 = add(r1,#1); r2 = memw(sp) }
    second: { r3 = add(r3,r1) }
    third:  { nop; nop; nop }:endloop0
    """)
    done = compiled(*options, f"--max-packets={limit}", "--stats", program)
    turns, rest = divmod(limit - 2, 3)
    assert done.returncode == 124
    assert f"<{['first', 'second', 'third'][rest]}>" in done.stderr
    assert re.search(rf"packets: +{limit}\ninstructions: +{2 + 6 * turns + [0, 2, 3][rest]}\n", done.stderr)


@each_compiler
def test_a_hot_loop_sees_and_clears_the_flags_of_usr(compiled, asm_guest, options):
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
    assert compiled(*options, program).returncode == 50


@each_compiler
def test_hot_code_that_is_overwritten_or_unmapped_is_dropped(compiled, c_guest, options):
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
    done = compiled(*options, program)
    assert (done.returncode, done.stdout) == (139, "unmapping\n")


def test_a_program_goes_on_past_the_bound_on_compiled_code(compiled, c_guest):
    program = c_guest(MAP + """
        enum { BLOCKS = 900000 };
        int main(void) {
            uint32_t *code = map(8 * BLOCKS + 4);
            for (int i = 0; i < BLOCKS; i++) code[2 * i] = ADD_ONE, code[2 * i + 1] = JUMP_TO_NEXT;
            code[2 * BLOCKS] = RETURN;
            __asm__ volatile("" ::: "memory");
            CHECK(CALL(code, CALL(code, 0)) == 2 * BLOCKS);
            return 0;
        }""")
    done = compiled("--compile-at-once", program)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.engine.blocks > 910000, "there was room for all, so nothing was compiled twice"


@each_compiler
def test_both_sides_of_a_fork_go_on_compiling(compiled, c_guest, options):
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
    done = compiled(*options, program)
    assert (done.returncode, done.stderr) == (42, "")


def test_version_names_the_jit(hexsim):
    assert "JIT: x86-64" in hexsim("--version").stdout


@pytest.mark.parametrize("options", [[], ["--host-level=avx2"], ["--compile-at-once"], ["--engine=jit"]], ids=" ".join)
@pytest.mark.parametrize("case", ["aligned overlap", "unaligned overlap", "mirrored pages", "load of a scalar",
                                  "scalar control", "vector control"])
def test_a_stretch_whose_guess_goes_wrong(compiled, guest, options, hvx_length, case):
    done = compiled(*options, guest("stretches.c", hvx=hvx_length), case, share=0.1)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.engine.stretches


@each_compiler
@pytest.mark.parametrize("work", ["v0.w = vadd(v0.w,v1.w)", "v0 = vmem(r4++#1); v1.w = vadd(v1.w,v2.w)",
                                  "vmem(r4++#1) = v0; v0.w = vadd(v0.w,v0.w)"])
def test_an_unrolled_loop_may_later_start_elsewhere(compiled, asm_guest, options, work):
    done = compiled(*options, asm_guest(f"""
           {{ r0 = #0; r3 = ##3000 }}
        1: {{ r4 = ##buffer; loop0(3f,#64) }}
           p0 = cmp.gt(r3,#1)
           if (p0) jump 3f
           loop0(2f,#64)
           jump 3f
        2: r0 = add(r0,#1)
           jump 3f
        3: {{ {work} }}:endloop0
           {{ r3 = add(r3,#-1); if (cmp.gt(r3.new,#0)) jump:t 1b }}
           jump 4f
           .bss
           .p2align 7
        buffer: .space 8192
           .text
        4:""", hvx=128))
    assert done.returncode == 63


@each_compiler
def test_a_vector_address_wraps_round_below_zero(compiled, standalone_c_guest, options):
    done = compiled(*options, standalone_c_guest("""
        __attribute__((noinline)) static uint32_t word_below(uint32_t address) {
            __asm__ volatile("r9 = add(%0,##-0x20000); v0 = vmem(r9+#0); %0 = vextract(v0,%1)"
                             : "+r"(address) : "r"(0) : "r9", "v0", "memory");
            return address;
        }
        int main(void) {
            *(volatile uint32_t *)0x1000000 = 1, *(volatile uint32_t *)0xffff0000 = 2;
            for (int round = 0; round < 20000; round++)
                if (word_below(round < 15000 ? 0x1020000 : 0x10000) != (round < 15000 ? 1 : 2)) return 1;
            return 0;
        }""", hvx=64))
    assert (done.returncode, done.stderr) == (0, "")


@each_compiler
def test_gathers_and_scatters_stay_off_the_slow_path(compiled, asm_guest, options):
    """Each turn adds 1 to the word at offset 0, once for each of 16 lanes, and gathers it into the next vector."""
    done = compiled(*options, asm_guest(MAP_64K + """
        { r4 = r0; r1 = #1; r2 = #63; r7 = ##20001 }
        { v0 = vxor(v0,v0); v1 = vsplat(r1); m0 = r2 }
        loop0(1f, r7)
    1:  vscatter(r4,m0,v0.w).w += v1
        { vtmp.w = vgather(r4,m0,v0.w).w; vmem(r4+#1) = vtmp.new }:endloop0
        r0 = memw(r4+#124)
    """, "-mv65", hvx=64))
    assert done.returncode == 20001 * 16 % 256
    assert done.engine.packets - done.engine.fast < 1000


TURNS = 100000


@each_compiler
@pytest.mark.parametrize("body, option, status", [
    ("{ r2 = memw(r4+#0); memw(r4+##9) = r7 }; r3 = memw(r4+##9); r0 = add(r0,r3)", "--allow-misaligned", TURNS**2),
    ("memw(r5+#0) = r7; r3 = memw(r5+#0); r0 = add(r0,r3)", "--deterministic", TURNS**2),
    ("r3:2 = upcycle; nop; r9:8 = upcycle; r2 = sub(r8,r2); r0 = add(r0,r2)", "--deterministic", 4 * TURNS),
    ("usr = r10; r2 = sfadd(r12,r13); usr = r11; r3 = sfadd(r12,r13); r2 = sub(r2,r3); r0 = add(r0,r2)",
     "--deterministic", TURNS),
], ids=["misaligned", "beside code", "counter", "rounding mode"])
def test_what_is_unusual_stays_off_the_slow_path(compiled, asm_guest, options, body, option, status):
    """Two packets are four cycles, and 1 + 2^-30 is one unit more when it is rounded up."""
    packets = re.sub(r";(?![^{]*})", "\n", body)
    program = asm_guest(f"""
        r0 = ##1f
        {{ r0 = and(r0,##-4096); r1 = #4096 }}
        {{ r2 = #7; r6 = #226 }}
        trap0(#1)
        {{ r4 = add(sp,#-64); r5 = ##2f; r0 = #0 }}
        {{ r10 = ##0xc00000; r11 = #0 }}
        {{ r12 = ##0x3f800000; r13 = ##0x30800000 }}
        r7 = ##{TURNS}
        loop0(1f, r7)
    1:  {packets}
        {{ nop; nop }}:endloop0
        p0 = cmp.eq(r0,##{status % 2**32})
        r0 = mux(p0,#42,#1)
        jump 3f
    2:  .word 0
    3:
    """)
    done = compiled(*options, option, program)
    assert done.returncode == 42 and done.engine.packets - done.engine.fast < 1000


def test_overwriting_code_drops_only_what_it_touches(compiled, c_guest):
    program = c_guest(MAP + """
        int main(void) {
            volatile uint32_t *code = map(0x10000);
            for (int i = 0; i < 100; i++) code[2 * i] = ADD_ONE, code[2 * i + 1] = RETURN;
            uint32_t sum = 0;
            for (int round = 0; round < 200; round++) {
                code[0] = round % 2 ? ADD_ONE : ADD_TWO;
                for (int i = 0; i < 100 * 100; i++) sum = CALL(code + 2 * (i % 100), sum);
            }
            return sum != 200 * 100 * 100 + 100 * 100;
        }""")
    done = compiled(program)
    assert done.returncode == 0
    assert 200 < done.engine.blocks < 1000


@pytest.mark.parametrize("options", [["--engine=interp"], *COMPILERS], ids=" ".join)
def test_code_written_through_a_second_mapping_is_seen_after_icinva(hexsim, c_guest, options):
    program = c_guest(MAP + """
        int main(void) {
            long file = system_call(279, "code", 0);
            system_call(46, file, 0, 4096, 0);
            volatile uint32_t *written = (uint32_t *)system_call(222, 0, 4096, 3, 1, file, 0);
            uint32_t *code = (uint32_t *)system_call(222, 0, 4096, 5, 1, file, 0), sum = 0;
            for (int round = 0; round < 4; round++) {
                written[0] = round % 2 ? ADD_ONE : ADD_TWO, written[1] = RETURN;
                __asm__ volatile("icinva(%0); isync" : : "r"(code) : "memory");
                for (int i = 0; i < 10000; i++) sum = CALL(code, sum);
            }
            return sum != 60000;
        }""")
    assert hexsim(*options, program).returncode == 0


@each_compiler
def test_deep_and_unmatched_calls_return_rightly(compiled, c_guest, options):
    """The first is far deeper than the host's stack of return addresses. The second never comes back to its caller."""
    program = c_guest("""
        __attribute__((noinline)) static uint32_t sum_to(uint32_t n) {
            if (!n) return 0;
            uint32_t below = sum_to(n - 1);
            __asm__ volatile("" : "+r"(below));
            return below + n;
        }
        int main(void) {
            for (int i = 0; i < 20; i++) CHECK(sum_to(50000) == 1250025000);
            uint32_t count = 0;
            for (int i = 0; i < 100000; i++)
                __asm__ volatile("call 1f; %0 = #0; 1: r31 = add(pc,##2f@PCREL); jumpr r31; 2: %0 = add(%0,#1)"
                                 : "+r"(count) : : "r31");
            return count != 100000;
        }""")
    assert compiled(*options, program).returncode == 0


def test_no_page_is_writable_and_executable(compiled, asm_guest):
    """The kernel refuses such a page, and any that becomes executable, after PR_SET_MDWE."""
    def restrict():
        if ctypes.CDLL(None).prctl(65, 1, 0, 0, 0) != 0:
            raise OSError
    program = asm_guest("""
        { r0 = #0; r7 = ##5000007 }
        loop0(1f, r7)
    1:  { r0 = add(r0,#1); nop }:endloop0
    """)
    try:
        done = compiled(program, preexec_fn=restrict)
    except subprocess.SubprocessError:
        pytest.skip("this container forbids PR_SET_MDWE, or its kernel is older than that")
    assert (done.returncode, done.stderr) == (5000007 % 256, "")
