"""Where QEMU 10 departs from the architecture, so that no comparison with it can check us.

The packets that it wrongly runs or dies of are in test_packet_rules.py."""
import pytest

ILLEGAL, TRAP, MISALIGNED, FLOAT_TRAP = 132, 133, 135, 136
V68 = "-mcpu=hexagonv68"
SCRATCH = "r9 = and(r29,#-256)\nr9 = add(r9,#-256)\n"

# Each program with the exit status that it must have, which is r0 at its end, and any flags for the assembler.
CASES = {
    "a new guard tests bit 0 only": (7, """
        r1 = #2
        { p0 = r1; r0 = #1; if (p0.new) jump:nt 1f }
        r0 = #7
    1:"""),
    "a compound's guard tests bit 0 only": (7, """
        { r1 = #2; r0 = #1 }
        { p0 = r1; p0 = cmp.eq(r1,#2); if (p0.new) jump:nt 1f }
        r0 = #7
    1:"""),
    "callr r31 goes to the old link": (7, """
        { r31 = ##1f; r0 = #7 }
        callr r31
        r0 = #1
    1:"""),
    "a duplex reads the old stack pointer": (7, """
        r29 = #3
        .word 0x780040dd, 0x2c103811  // { r29 = #6; r0 = add(r29,#4); r1 = #1 }"""),
    "a duplex jumps to the old link": (7, """
        { r31 = ##1f; r0 = #1 }
        .word 0x7800401f, 0x48703fc0  // { r31 = #0; r0 = #7; jumpr r31 }
        r0 = #1
    1:"""),
    "a write to PC leaves a branch alone": (7, """
        { r0 = #7; r1 = #2 }
        .word 0x62214009, 0x5800c006  // { pc = r1; jump .+12 }
        r0 = #1"""),
    "a .tmp load can feed a new-value store": (7, """
        memw(r9+#0) = #7
        { v0.tmp = vmem(r9+#0); vmem(r9+#1) = v0.new }
        r0 = memw(r9+#128)"""),
    "a histogram counts beside a compare": (1, """
        v0 = vxor(v0,v0)
        { vmem(r9+#0) = v0; r1 = #1 }
        q0 = vsetq(r1)
        { vhist(q0); p0 = cmph.gt(r1,#1); v1.tmp = vmem(r9+#0) }
        r0 = vextract(v0,r9)"""),
    "scatter_release moves its pointer": (128, """
        r0 = r9
        vmem(r0++#1):scatter_release
        r0 = sub(r0,r9)""", V68),
    "p3:0 is read from before the packet": (7, """
        r1 = #7
        p3:0 = r1
        { r0 = p3:0; p0 = cmp.eq(r1,r1) }"""),
    "a call that loses a dual jump does not link": (7, """
        { r31 = #7; p0 = cmp.eq(r0,r0) }
        { if (p0) jump 1f; call _start }
    1:  r0 = r31"""),
    "a load may come before an ALU instruction": (7, """
        memw(r9+#0) = #3
        .word 0x91894001, 0x7800c082  // { r1 = memw(r9+#0); r2 = #4 }
        r0 = add(r1,r2)"""),
    "an extended jump drops the low bits of its offset": (7, """
        r0 = #7
        .word 0x00004000, 0x5800c01e  // jump ##15
        r0 = #1"""),
    "Vy.new is the first operand of vshuff": (7, """
        { r1 = #7; r2 = #0 }
        v6 = vsplat(r1)
        .word 0x19e26623, 0x2829c023  // { vshuff(v6,v3,r2); vmem(r9+#0) = v6.new }
        r0 = memw(r9+#0)"""),
    "a misaligned load faults": (MISALIGNED, "r9 = add(r9,#2)\nr0 = memw(r9+#0)"),
    "a misaligned store faults": (MISALIGNED, "r9 = add(r9,#1)\nmemh(r9+#0) = r0"),
    "a misaligned locked load faults": (MISALIGNED, "r9 = add(r9,#4)\nr1:0 = memd_locked(r9)"),
    "a misaligned locked store faults": (MISALIGNED, "r9 = add(r9,#2)\nmemw_locked(r9,p0) = r0"),
    "a supervisor instruction faults": (ILLEGAL, "r0 = ssr", V68),
    "a guest instruction faults": (ILLEGAL, "r0 = gsr", V68),
    "trap1 reaches the system": (ILLEGAL, "trap1(#1)", V68),
    "brkpt stops the program": (TRAP, "brkpt"),
    "trace does nothing": (7, "r0 = #7\ntrace(r0)"),
    "l2locka completes": (7, "r0 = #7\np0 = l2locka(r9)", V68),
    "l2unlocka completes": (7, "r0 = #7\nl2unlocka(r9)", V68),
    "unpause completes": (7, "r0 = #7\nunpause", "-mcpu=hexagonv73"),
    "the deprecated add saturates": (0x7f, """
        r1 = ##0x7fffffff
        r0 = add(r1,r1):sat:deprecated
        r0 = lsr(r0,#24)"""),
    "the deprecated subtraction saturates": (0x80, """
        { r1 = ##0x80000000; r2 = #1 }
        r0 = sub(r1,r2):sat:deprecated
        r0 = lsr(r0,#24)"""),
    "the deprecated packhl packs": (0x43, """
        { r2 = ##0x10002; r3 = ##0x400003 }
        r1:0 = packhl(r2,r3):deprecated
        r0 = or(r0,r1)"""),
    "only trap0(#1) is a system call": (7, """
        { r6 = #94; r0 = #1 }
        trap0(#2)
        r0 = #7"""),
    "a locked store needs the reservation, not the old value": (0xff, """
        r1 = memw_locked(r9)
        r1 = add(r1,#1)
        memw(r9+#0) = r1
        memw_locked(r9,p0) = r1
        r0 = p0"""),
    "the packet counter counts": (3, """
        r1 = usr
        r1 = or(r1,##0x1c00)
        usr = r1
        r1 = pktcountlo
        { nop }
        { nop }
        r0 = pktcountlo
        r0 = sub(r0,r1)""", V68),
    "the timer advances": (1, """
        r1 = utimerlo
        loop0(1f,#1000)
    1:  { nop }:endloop0
        r0 = utimerlo
        r0 = !cmp.eq(r0,r1)""", V68),
    "c5 holds nothing": (0, "r1 = #7\nc5 = r1\nr0 = c5"),
    "an enabled floating-point exception traps": (FLOAT_TRAP, """
        { r1 = ##1 << 25; r2 = ##0x7f800000 }
        usr = r1
        r0 = sfsub(r2,r2)"""),
    "the frame key scrambles only the saved link": (0x35, """
        { r1 = #0x30; r30 = #0 }
        { framekey = r1; r31 = #5 }
        allocframe(#0)
        r1:0 = memd(r30+#0)
        r0 = add(r0,r1)""", V68),
    "allocframe keeps to the frame limit": (139, "framelimit = r29\nallocframe(#8)", V68),
    "a reversed pair swaps its halves": (7, """
        { r1 = #7; r2 = #1 }
        { v2 = vsplat(r1); v3 = vsplat(r2) }
        v0:1 = vcombine(v2,v3)
        r0 = vextract(v0,r9)""", V68),
}


@pytest.mark.parametrize("name", CASES)
def test_architectural_result(name, asm_guest, hexsim, engine):
    status, text, *flags = CASES[name]
    done = hexsim(f"--engine={engine}", "--hvx-length=128", asm_guest(SCRATCH + text, *flags, hvx=128))
    assert done.returncode == status, done.stderr


def test_vectors_have_the_chosen_length(asm_guest, hexsim, engine, hvx_length):
    program = asm_guest(SCRATCH + "r0 = r9\nv0 = vmem(r0++#1)\nr0 = sub(r0,r9)", hvx=hvx_length)
    assert hexsim(f"--engine={engine}", f"--hvx-length={hvx_length}", program).returncode == hvx_length


def test_a_reservation_does_not_outlast_another_threads_store(hexsim, asm_guest, engine):
    # The parent waits, between its locked load and its locked store, for the child to change the word.
    program = asm_guest("""
        { r0 = ##0x10f00; r1 = add(sp,#-4096); r6 = #220 }
        trap0(#1)
        { r9 = ##word; p0 = cmp.eq(r0,#0); if (p0.new) jump:t child }
        r1 = memw_locked(r9)
        memw(r9+#64) = #1
    1:  { r2 = memw(r9); if (cmp.eq(r2.new,#0)) jump:t 1b }
        memw_locked(r9,p0) = r1
        { r0 = memw(r9); jump 3f }
    child:
        { r2 = memw(r9+#64); if (cmp.eq(r2.new,#0)) jump:t child }
        memw(r9) = #7
    2:  jump 2b
    3:
        .data
        .balign 64
    word: .skip 128""")
    assert hexsim(f"--engine={engine}", "--max-packets=10000000", program).returncode == 7
