"""The timing model's rules. Expected cycles are worked out from the stages in LLVM's scheduler, the examples in the
manuals, and the parameters that docs/timing.md gives."""
import json
import re

import pytest
from conftest import ENGINES

DATA = "\n.data\n.p2align 12\ndata: .word data\n.space 16380\n"
SET_UP = "r10 = ##data\nr11 = ##data+4096\nr12 = ##data+8192\nr1 = ##data\n"


@pytest.fixture
def timed(hexsim, tmp_path):
    """timed(program, *options, parameters="") gives the statistics of a run."""
    def run(program, *options, parameters=""):
        done = hexsim(f"--timing={parameters}", "--stats=stats.json", *options, program)
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "stats.json").read_text())
    return run


@pytest.fixture
def traced(hexsim, asm_guest, tmp_path):
    """traced(body) runs it twice, and gives the cycles of each packet of the second run, with the caches warm."""
    def run(body, parameters="", core="v60", before=""):
        text = (f"{SET_UP}{before}\nr20 = #2\nagain:\n" + "nop\n" * 40 + f"first:\n{body}\nlast: nop\n"
                f"{{ r20 = add(r20,#-1); p3 = cmp.eq(r20,#1); if (!p3.new) jump:t again }}\nr0 = #0{DATA}")
        program = asm_guest(text, f"-mcpu=hexagon{core}", hvx=128)
        assert hexsim(f"--timing={parameters}", "--trace=trace", program).returncode == 0
        packets = re.findall(r"<(\w+)[^>]*> {.*\n    cycle (\d+)", (tmp_path / "trace").read_text())
        end = max(i for i, (label, _) in enumerate(packets) if label == "last" and packets[i - 1][0] != "last")
        start = max(i for i, (label, _) in enumerate(packets[:end]) if label == "again")
        cycles = [int(cycle) for _, cycle in packets[start:end]]
        return [later - earlier for earlier, later in zip(cycles, cycles[1:])]
    return run


@pytest.fixture
def per_pass(timed, asm_guest):
    """per_pass(body) is what each further pass of a hardware loop adds. The body ends with a packet."""
    def run(body, *options, parameters="", core="v60", before="", passes=1000):
        def total(count):
            text = (f"{SET_UP}{before}\nr20 = ##{count}\n.p2align 5\nloop0(start,r20)\n.p2align 4\n"
                    f"start:\n{body}:endloop0\nr0 = #0{DATA}.bss\n.p2align 12\nlarge: .space 8<<20\n")
            return timed(asm_guest(text, f"-mcpu=hexagon{core}", hvx=128), *options, parameters=parameters)["cycles"]
        return (total(2 * passes) - total(passes)) / passes
    return run


def last_packets(traced, first, second, **options):
    return traced(f"{{ {first} }}\n{{ {second} }}", **options)[-1]


DISTANCES = [  # on V60: a producer, a consumer, and their distance with gaps of 1 and 2
    ("r2 = add(r3,r4)", "r5 = add(r2,r4)", 1, 2),
    ("r2 = memw(r10)", "r5 = add(r2,r4)", 2, 2),
    ("r2 += mpyi(r3,r4)", "r2 += mpyi(r3,r4)", 2, 2),
    ("r1 = memw(r1)", "r1 = memw(r1)", 3, 4),
    ("r2 = memw(r10)", "r5 = mpyi(r2,r4)", 3, 4),
    ("r2 = mpyi(r3,r4)", "r5 = mpyi(r2,r4)", 3, 4),
    ("r2 = memw(r10)", "p0 = cmp.eq(r2,r4)", 3, 4),
    ("r2 = sfmpy(r3,r4)", "r5 = sfadd(r2,r4)", 4, 4),
    ("v1 = vmem(r10+#0)", "v2.w = vadd(v1.w,v3.w)", 2, 2),
    ("v1.w = vmpyi(v4.w,r3.b)", "vmem(r10+#0) = v1", 2, 2),
    ("v1.w += vmpyi(v4.w,r3.b)", "v1.w += vmpyi(v4.w,r3.b)", 2, 2),
    ("v1 = vmem(r10+#0)", "v2.w = vmpyi(v1.w,r3.b)", 4, 4),
    ("v1.w = vadd(v2.w,v3.w)", "v2.w = vasl(v1.w,r3)", 4, 4),
    ("v1.w = vadd(v2.w,v3.w)", "v2 = valign(v1,v3,r3)", 4, 4),
    ("r3:2 = memd(r10)", "r5 = mpyi(r3,r4)", 3, 4),  # each half of a pair counts
    ("r2 = memw(r10)", "r5 = mpyi(r3,r4)", 1, 2),
    ("r2 = memw(r1++#4)", "r5 = memw(r1)", 2, 2),  # a pointer is written before the result
]


@pytest.mark.parametrize("producer, consumer, alone, in_turns", DISTANCES)
def test_distance_from_a_result_to_its_use(traced, producer, consumer, alone, in_turns):
    assert last_packets(traced, producer, consumer) == alone
    assert last_packets(traced, producer, consumer, parameters="gap=2") == in_turns


@pytest.mark.parametrize("core, producer, consumer, distance", [
    ("v60", "r2 = add(r3,r4)", "p0 = cmp.eq(r2,r4)", 2),
    ("v65", "r2 = add(r3,r4)", "p0 = cmp.eq(r2,r4)", 1),
    ("v60", "r2 = memw(r10)", "memw(r11) = r2", 2),
    ("v66", "r2 = memw(r10)", "memw(r11) = r2", 1),
    ("v60", "p0 = cmp.eq(r3,r3); if (p0.new) r2 = r3", "r5 = add(r2,r4)", 1),
    ("v65", "p0 = cmp.eq(r3,r3); if (p0.new) r2 = r3", "r5 = add(r2,r4)", 2),
    ("v60", "v1.w = vadd(v2.w,v3.w)", "v2.h = vsat(v1.w,v3.w)", 4),
    ("v62", "v1.w = vadd(v2.w,v3.w)", "v2.h = vsat(v1.w,v3.w)", 2),
    ("v73", "v1.qf32 = vadd(v2.sf,v3.sf)", "v2.qf32 = vmpy(v1.qf32,v3.qf32)", 4),
    ("v81", "v1 = vmem(r10+#0)", "v2.qf32 = vmpy(v1.sf,v3.sf)", 4),
])
def test_later_cores_have_their_own_stages(traced, core, producer, consumer, distance):
    assert last_packets(traced, producer, consumer, core=core) == distance


MANUAL_CHAIN = """
    { v2.w = vadd(v0.w,v1.w) }
    { v3.w = vadd(v2.w,v1.w) }
    { v4.w = vmpyi(v3.w,r3.b) }
    { v5.w = vsub(v4.w,v1.w) }
    { v7:6.w = vunpack(v5.h) }
    { v0.w = vadd(v6.w,v7.w) }"""


@pytest.mark.parametrize("parameters", ["", "gap=2"])
def test_chain_of_the_hvx_manual_takes_eight_thread_cycles(per_pass, engine, parameters):
    assert per_pass(MANUAL_CHAIN, f"--engine={engine}", parameters=parameters) == 2 * 8


def test_it_is_the_multiply_and_the_unpack_that_stall(traced):
    assert traced(MANUAL_CHAIN)[1:] == [2, 4, 2, 4, 2]


@pytest.mark.parametrize("body, cycles", [
    ("{ r2 = add(r2,#1) }", 1),  # a hardware loop costs nothing
    ("{ r1 = memw(r1) }", 3),  # a stall across the loop's end
    ("{ v1.w = vadd(v2.w,v3.w) }", 2),
    ("{ v1.w = vadd(v2.w,v3.w) }\n{ r2 = add(r2,#1) }", 2),  # a scalar packet fills the gap
    ("{ v1.w = vadd(v2.w,v3.w) }\n{ v4.w = vadd(v2.w,v3.w) }\n{ v5.w = vasl(v1.w,r3) }", 6),  # one packet between
    ("{ v1.w = vadd(v2.w,v3.w) }\n{ v1.cur = vmem(r10+#0); v5.w = vasl(v1.w,r3) }", 4),  # within a packet
    ("{ r2 = memw(r10); r3 = memw(r11) }", 1 + 3),  # the same bank
    ("{ r2 = memw(r10); r3 = memw(r11+#8) }", 1),
    ("{ r2 = memw(r10); r3 = memw(r10+#4) }", 1),  # and the same line
    ("{ r2 = memw(r10); r3 = memw(r10+#64) }", 1 + 3),
    ("{ r2 = memw(r10); if (p0) r3 = memw(r11) }", 1),  # cancelled
    ("{ r2 = add(r3,r4); memw(r11) = r2.new }", 1 + 1),
    ("{ v1 = vmemu(r10+#0) }\n{ v2 = v3 }", 2 + 2 + 2),
    ("{ vmem(r11+#0) = v0 }\n{ v1 = vmem(r11+#0) }", 30 + 2),  # 15 packets from a store to a load
    ("{ vmem(r11+#0) = v0 }\n{ v1 = vmem(r11+#1) }", 4),
    ("{ r2 = vextract(v0,r3) }\n{ nop }", 2 + 20),
])
def test_cycles_of_a_loop(per_pass, body, cycles):
    assert per_pass(body, "--engine=jit" if "jit" in ENGINES else "--engine=auto") == cycles


@pytest.mark.parametrize("load, work, by_rule, fitted", [
    ("r2 = memb(r10); r3 = memb(r11)", "r4 = add(r2,r3); memb(r12) = r4.new", 3, 7),
    ("r2 = memb(r10)", "r4 = max(r2,r3); memb(r12) = r4.new", 3, 4),
    ("r2 = memw(r10); r3 = memw(r11)", "r4 = sfmpy(r2,r3); memw(r12) = r4.new", 4, 8),
])
def test_published_scalar_loops(per_pass, load, work, by_rule, fitted):
    """The vendor's simulator takes 7.2, 4.2 and 8.2 cycles for an element, with the start and the end."""
    body = f"{{ {load} }}\n{{ {work} }}"
    assert per_pass(body, core="v68", parameters="bank_conflict=0,new_value_store=0") == by_rule
    assert per_pass(body, core="v68") == fitted


def test_gathers_come_every_other_packet_and_their_results_24_later(per_pass):
    options = {"core": "v73", "before": "r2 = #127\nm0 = r2"}
    gather = "{ vtmp.w = vgather(r10,m0,v0.w).w; vmem(r11+#0) = vtmp.new }\n"
    assert per_pass(gather + "{ v2 = v3 }", **options) == 2 * 3
    assert per_pass(gather + "{ v2 = vmem(r11+#0) }", **options) == 2 * 24 + 2


# Branches.

def branch_stalls(timed, asm_guest, body):
    program = asm_guest(f"r20 = #1000\nagain:\n{body}\n"
                        "{ r20 = add(r20,#-1); p3 = cmp.eq(r20,#1); if (!p3.new) jump:t again }\nr0 = #0")
    return timed(program)["stalls"]["branch"] - 5  # for the end


@pytest.mark.parametrize("body, stalls", [
    ("{ p0 = cmp.eq(r0,r0); if (p0.new) jump:t next }\nnop\nnext:", 0),
    ("{ p0 = cmp.eq(r0,r0); if (p0.new) jump:nt next }\nnop\nnext:", 5),  # a wrong hint is soon overruled
    ("{ p0 = bitsclr(r20,#3); if (p0.new) jump:nt next }\nnop\nnext:", 5 * 250 + 5),  # first taken with no history
    ("r2 = ##next\njumpr r2\nnext:", 5 * 1000),
    ("r2 = ##next\nhintjr(r2)\njumpr r2\nnext:", 0),
    ("call leaf\njump next\nleaf: jumpr r31\nnext:", 0),
    ("{ r2 = add(r3,#0); if (cmp.eq(r2.new,r3)) jump:t next }\nnop\nnext:", 2 * 1000),
    ("loop0(short,#2)\nshort: { nop }:endloop0", 5 * 1000),
    ("loop0(short,#3)\nshort: { nop }:endloop0", 0),
])
def test_what_branches_cost(timed, asm_guest, body, stalls):
    assert branch_stalls(timed, asm_guest, body) == stalls


@pytest.mark.parametrize("padding, cycles", [(2, 1), (3, 2)])
def test_jump_to_a_packet_that_crosses_a_fetch_boundary(traced, padding, cycles):
    body = (f"jump first_target\n.p2align 4\n.space {4 * padding}\n"
            "first_target: { r2 = mux(p0,r3,r4); r5 = mux(p0,r3,r4) }")
    assert traced(body)[-1] == cycles


# Memory.

def walk(kilobytes, stride, access):
    """Goes round so much memory."""
    return (f"{{ r3 = add(r13,r2); r2 = add(r2,#{stride}) }}\n"
            f"{{ r2 = and(r2,##{kilobytes * 1024 - 1}) }}\n{{ {access} }}")


@pytest.mark.parametrize("kilobytes, parameters, stall", [
    (32, "", 0), (64, "", 20), (512, "", 20), (1024, "", 200),
    (64, "l1d_kb=64", 0), (64, "l1_miss=7", 7), (1024, "l2_kb=1536", 20), (1024, "l2_miss=333", 333)])
def test_scalar_load_waits_for_the_level_that_has_its_line(per_pass, kilobytes, parameters, stall):
    cycles = per_pass(walk(kilobytes, 64, "r4 = memw(r3)"), before="r13 = ##large\nr2 = #0", parameters=parameters,
                      passes=20000)
    assert cycles == 3 + stall


def test_line_in_use_survives_a_stream(timed, asm_guest):
    body = ("r13 = ##large\nr20 = #1000\nloop0(start,r20)\nstart: r4 = memw(r10)\n"
            "{ r4 = memw(r13); r13 = add(r13,#4096) }:endloop0")
    stats = timed(asm_guest(f"{SET_UP}{body}\nr0 = #0{DATA}.bss\n.p2align 12\nlarge: .space 8<<20\n"))
    assert 1001 <= stats["caches"]["l1d"]["load_misses"] <= 1002


@pytest.mark.parametrize("before_load, stall", [
    ("nop", 0),
    ("dccleana(r11)", 0),
    ("dcinva(r11)", 200),
    ("dccleaninva(r11)", 200),
    ("vmem(r11+#0) = v0\n" + "nop\n" * 30, 20),  # which takes the line out of L1
    ("dcinva(r11)\ndcfetch(r11)", 200 - 1),
    ("vmem(r11+#0) = v0\n" + "nop\n" * 30 + "dcfetch(r11)\n" + "nop\n" * 30, 0),
    ("dcinva(r11)\ndczeroa(r11)", 0),
    ("dcinva(r11)\nmemw(r11) = r2", 200 - 1),
])
def test_cache_instructions(traced, before_load, stall):
    assert traced(f"{before_load}\nr4 = memw(r11)")[-1] == 1 + stall


def test_code_that_is_not_in_the_cache(traced):
    assert traced("r2 = ##first_far\nicinva(r2)\n.p2align 5\nfirst_far: nop")[-1] == 1 + 20


STREAM = {"before": "r13 = ##large", "core": "v68", "passes": 16384}


def test_vector_misses_overlap(per_pass):
    """The published rate of reading is 19.7 bytes in a cycle."""
    assert 128 / per_pass("{ v0 = vmem(r13++#1) }", **STREAM) == pytest.approx(19.7, rel=0.05)
    assert per_pass("{ v0 = vmem(r13++#1) }", parameters="vector_queue=0", **STREAM) == 2 + 200
    assert per_pass("{ v0 = vmem(r13++#1) }", parameters="bus_bytes=8", **STREAM) == 128 / 8


@pytest.mark.parametrize("prefetch", [
    "r5 = ##0x00808001\nl2fetch(r4,r5)", "r7 = ##0x80\nr6 = ##0x00800001\nl2fetch(r4,r7:6)",
    "r7 = ##0x10040\nr6 = ##0x00400002\nl2fetch(r4,r7:6)"])
def test_l2fetch_hides_the_latency(per_pass, prefetch):
    work = "{ v0 = vmem(r13++#1) }\n" + "{ v1 = v2 }\n" * 31
    plain = per_pass(work + "{ nop }", **STREAM | {"passes": 500})
    fetched = per_pass(f"r4 = add(r13,#1024)\n{prefetch}\n{work}{{ nop }}", **STREAM | {"passes": 500})
    assert plain > 190 and 64 <= fetched < 75


def test_l2fetch_with_a_zero_field_cancels(timed, asm_guest):
    def lines(second):
        body = (f"r13 = ##large\nr7 = #128\nr6 = ##0x00801000\nl2fetch(r13,r7:6)\n{second}\nr20 = ##40000\n"
                "loop0(start,r20)\nstart: { nop }:endloop0\nsyncht\nr0 = #0\n.bss\n.p2align 12\nlarge: .space 1<<20\n")
        return timed(asm_guest(body, "-mcpu=hexagonv68"))["caches"]["l2"]["l2fetch_misses"]
    assert lines("nop") == 4096
    assert lines("r5 = #0\nl2fetch(r13,r5)") < 100


def test_vtcm_has_no_misses_but_is_slow_for_scalars(timed, standalone_c_guest):
    def stalls(access):
        program = standalone_c_guest(f"""#include "examples/hvx_types.h"
            int main(void) {{
                for (unsigned at = 0; at < 1000 * 128; at += 128) *(volatile {access} *)(0xd8200000 + at);
                return 0;
            }}""", "-mcpu=hexagonv66", hvx=128)
        return timed(program)["stalls"]
    vector, scalar = stalls("HVX_Vector"), stalls("int")
    assert vector["hvx_miss"] == 0
    assert scalar["data_miss"] - vector["data_miss"] == pytest.approx(48 * 1000, abs=400)


# What the guest sees.

def test_cycle_counter_follows_the_model(hexsim, asm_guest, engine):
    program = asm_guest(f"""{SET_UP}r20 = #2
        again: r17:16 = c15:14
        loop0(start,#50)
        start: {{ r1 = memw(r1) }}:endloop0
        r19:18 = c15:14
        {{ r20 = add(r20,#-1); p3 = cmp.eq(r20,#1); if (!p3.new) jump:t again }}
        r0 = sub(r18,r16){DATA}""")
    assert hexsim(f"--engine={engine}", program).returncode == 2 * 52
    assert hexsim(f"--engine={engine}", "--timing=fetch_crossing=0", program).returncode == 2 + 1 + 3 * 49


CHASE = """
static void *volatile ring = (void *)&ring;
static void chase(int count) { void *at = (void *)&ring; while (count--) at = *(void *volatile *)at; }
static unsigned long long now(void) {
    unsigned long long time[2];
    system_call(403, 1, (long)time, 0, 0, 0, 0);
    return time[0] * 1000000000 + (unsigned)time[1];
}
"""


@pytest.mark.parametrize("megahertz", [1000, 250])
def test_clock_follows_the_model(hexsim, c_guest, megahertz):
    program = c_guest(CHASE + "int main(void) { long long start = now(); chase(100000); print_hex(now() - start); }")
    printed = hexsim("--deterministic", f"--timing=megahertz={megahertz}", program).stdout
    assert int(printed, 16) == pytest.approx(3 * 100000 * 1000 / megahertz, rel=0.01)


def test_timer_comes_on_time_under_every_engine(hexsim, c_guest):
    program = c_guest(CHASE + """
        static unsigned long long start;
        static void ring_bell(int signal) { print_hex(now() - start); exit(0); }
        int main(void) {
            long action[] = {(long)ring_bell, 0, 0, 0, 0}, in_a_millisecond[] = {0, 0, 0, 1000};
            system_call(134, 14, (long)action, 0, 8, 0, 0);
            start = now();
            system_call(103, 0, (long)in_a_millisecond, 0, 0, 0, 0);
            chase(100000000);
        }""")
    times = {hexsim("--deterministic", "--timing", f"--engine={engine}", program).stdout for engine in ENGINES}
    assert len(times) == 1 and 1000000 <= int(times.pop(), 16) < 1003000


THREADS = """
static char stacks[8][4096] __attribute__((aligned(8)));
static volatile int ids[8];
static void work(void) { __asm__ volatile("loop0(1f,%0)\\n1: { nop }:endloop0" :: "r"(1000000) : "lc0", "sa0"); }
static void finish(void) { work(); system_call(93, 0, 0, 0, 0, 0, 0); }
int main(void) {
    for (int i = 1; i < COUNT; i++) {
        ids[i] = 1;
        __asm__ volatile("r0 = ##0x250f00\\nr1 = %0\\nr2 = #0\\nr3 = %1\\nr4 = %1\\nr6 = #220\\ntrap0(#1)\\n"
                         "p0 = cmp.eq(r0,#0)\\nif (p0) jumpr %2" :: "r"(stacks[i] + 4096), "r"(&ids[i]), "r"(finish)
                         : "r0", "r1", "r2", "r3", "r4", "r6", "p0", "memory");
    }
    work();
    for (int i = 1; i < COUNT; i++) while (ids[i]) system_call(98, (long)&ids[i], 0, 1, 0, 0, 0);
    return 0;
}"""


@pytest.mark.parametrize("count, cycles", [(1, 1), (2, 1), (4, 2), (8, 4)])
def test_threads_share_two_clusters(timed, c_guest, count, cycles):
    """A cluster commits one packet in a cycle."""
    stats = timed(c_guest(THREADS, f"-DCOUNT={count}"))
    assert stats["cycles"] == pytest.approx(cycles * 1000000, rel=0.1)


def test_the_model_has_as_many_threads_as_the_core(timed, c_guest):
    stats = timed(c_guest(THREADS, "-DCOUNT=2"), "--hardware-threads=1")
    assert stats["cycles"] == pytest.approx(2000000, rel=0.1)


# The same cycles, however they are reached.

@pytest.mark.parametrize("workload", ["hvx_conv", "hvx_median", "scalar_vm", "embedded_packer"])
def test_every_engine_gives_the_same_figures(hexsim, guest, tmp_path, workload):
    program = guest(f"../../bench/workloads/{workload}.c", "-DSCALE=1", hvx=128)
    files = set()
    for options in [*([f"--engine={engine}"] for engine in ENGINES), ["--compile-at-once"], ["--profile=profile"]]:
        hexsim("--timing=l2_kb=64,l1i_kb=1", "--max-packets=1300000", "--stats=stats", "--annotate=loops", *options,
               program)
        files.add((tmp_path / "stats").read_text() + (tmp_path / "loops").read_text())
    assert len(files) == 1
    stats = json.loads((tmp_path / "stats").read_text())
    assert stats["cycles"] == stats["packets"] + sum(stats["stalls"].values())
    assert stats["cycles"] == sum(function["cycles"] for function in stats["functions"])


def test_cycles_are_the_same_after_going_backwards(hexsim, guest, timed, tmp_path):
    program = guest("../../bench/workloads/hvx_conv.c", "-DSCALE=1", hvx=128)
    (tmp_path / "script").write_text("stepi 300000\nprint $cycle\ncontinue\nprint $cycle\nreverse-continue\n"
                                     "stepi 400000\nreverse-stepi 100000\nprint $cycle\ncontinue\nprint $cycle\n")
    printed = re.findall(r"^(\d+)$", hexsim("--timing=l2_kb=64", "--script=script", program).stdout, re.M)
    assert len(printed) == 4 and printed[:2] == printed[2:]
    assert int(printed[1]) == timed(program, parameters="l2_kb=64")["cycles"]


def test_recording_keeps_the_parameters(hexsim, c_guest):
    program = c_guest(CHASE + "int main(void) { chase(100); print_hex(__builtin_readcyclecounter()); }")
    recorded = hexsim("--timing=l2_miss=5000", "--record=run", program).stdout
    assert int(recorded, 16) > 5000 and hexsim("--replay=run").stdout == recorded


@pytest.mark.parametrize("parameters, complaint", [
    ("l2_mis=3", "no parameter 'l2_mis'; --timing=help lists them. Did you mean \"l2_miss\"?"),
    ("l2_miss", "needs l2_miss=N"), ("gap=0", "from 1 to 8"), ("gap=-1", "from 1 to 8"), ("gap=1x", "from 1 to 8"),
    ("l2_line=96", "l2_line to be a power of 2"), ("l1d_ways=7", "cannot make l1d_kb=32"),
    ("l1_line=128", "no more than l2_line")])
def test_bad_parameter_is_named(hexsim, asm_guest, parameters, complaint):
    done = hexsim(f"--timing={parameters}", asm_guest("r0 = #0"))
    assert done.returncode == 125 and complaint in done.stderr


def test_largest_and_least_parameters_run(hexsim, guest):
    program = guest("../../bench/workloads/hvx_conv.c", "-DSCALE=1", hvx=128)
    names = [line.split()[0] for line in hexsim("--timing=help").stdout.splitlines()[1:]]
    limits = {name: re.search(r"from (\d+) to (\d+)", hexsim(f"--timing={name}", program).stderr).groups()
              for name in names}
    expected = hexsim(program).stdout
    for end in 0, 1:
        done = hexsim("--timing=" + ",".join(f"{name}={ends[end]}" for name, ends in limits.items()), program)
        assert (done.returncode, done.stdout) == (0, expected), done.stderr
