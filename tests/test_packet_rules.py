"""A packet that breaks a rule is refused, with the reason. LLVM encodes the instructions, and the test packs them."""
import struct
import subprocess
from functools import cache

import pytest

INVALID_PACKET = 132
PARSE_BITS, MORE, LOOP_END, LAST = 0xc000, 0x4000, 0x8000, 0xc000

# A piece of a packet is a word, an instruction with any extender, or the last word of a valid packet in braces.
EXTENDER = 0x00004001
NEW_STORE = "{ r0 = #1; memw(r9+#0) = r0.new }"
NEW_JUMP = "{ r0 = add(r21,r22); if (cmp.eq(r0.new,#0)) jump:nt . }"
NEW_VECTOR_STORE = "{ v0 = v1; vmem(r9+#0) = v0.new }"
IF_P0_NEW = "{ p0 = bitsset(r1,r2); if (p0.new) r9 = memw(r9+#0) }"
GUARDED_NEW_STORE = "{ if (p0) r0 = #1; if (p0) memw(r9+#0) = r0.new }"
DUPLEX = "{ r0 = r1; r2 = r3 }"
TMP_LOAD = "v0.tmp = vmem(r1+#0)"

BROKEN = {
    "none of four words ends the packet": [["nop"] * 5],
    "no instruction has this encoding": [[0x1d80c000]],
    "duplex class 15 is reserved": [[0xe0002000]],
    "a constant extender must": [[EXTENDER], [EXTENDER, "nop"], [EXTENDER, "r0 = ##1000"], [EXTENDER, DUPLEX]],
    "nothing in the packet produces": [
        [NEW_STORE], [IF_P0_NEW], ["p1 = cmp.eq(r0,r1)", IF_P0_NEW], ["r1:0 = combine(r2,r3)", NEW_STORE],
        ["p0 = cmp.eq(r0,r1)", NEW_JUMP], ["memw(r0++#4) = r1", NEW_JUMP], ["r0 = #1", NEW_VECTOR_STORE],
        ["q0 = vsetq(r0)", NEW_VECTOR_STORE], ["v0 = v1", NEW_STORE], ["vhist"]],
    "not available on this core": [["r1:0 = vsplatb(r0)"], ["v0.uw = vrotr(v1.uw,v2.uw)"]],
    "writes a register twice": [
        [0], ["r0 = #1", "r0 = #2"], ["r1:0 = combine(r2,r3)", "r1 = #2"], ["if (p0) r0 = #1", "r0 = #2"],
        [0x9b80c020], [0x9b80e020],  # r0 = memw(r0++#4), then the same under "if (p0)"
        ["call .", "r31 = #0"], ["r29 = #0", "deallocframe"], ["usr = r0", "r1 = add(r2,r3):sat"],
        ["v0 = v1", "v1:0 = vcombine(v2,v3)"], ["q0 = vsetq(r0)", "q0 = not(q1)"], ["v0 = v1", "v0.cur = vmem(r0+#0)"],
        [0x19e0e121],  # vshuff(v1,v1,r0)
        ["lc0 = r0", "nop", ":endloop0"], ["loop1(.,#1)", "nop", "nop", ":endloop1"]],
    "must start at an even register": [[0xf502c301]],  # combine(r2,r3) into a pair at r1
    "reversed vector pair needs V67": [["v0:1 = vcombine(v2,v3)"]],
    "c20 to c29 are reserved": [[0x6a14c000]],
    "from c16 up need V62": [["r0 = framekey"], ["c17:16 = r1:0"]],
    "no slot": [["r0 = memw(r1+#0)", "r2 = mpyi(r3,r4)"], ["r0 = mpyi(r3,r4)", "r1 = mpyi(r3,r4)", "r2 = mpyi(r3,r4)"],
                ["r9 = memw(r1+#0)", DUPLEX], ["nop", "nop", "nop", DUPLEX]],
    "slot 1 may hold only": [["r0 = memw(r1+#0)", "dczeroa(r2)"]],
    "takes slot 1 as well": [["r0 = memw(r1+#0)", "v0 = vmemu(r2+#0)"], ["nop", "nop", "nop", "vmemu(r2+#0) = v0"]],
    "no store in slot 1": [["memw(r1+#0) = r2", "memw(r3+#0) += #1"], ["memw(r1+#0) = r2", "v0 = vmem(r0+#0)"],
                           ["r0 = #1", "memw(r1+#0) = r2", 0xa1a9d400]],  # memw(r9+#0) = r0.new
    ":mem_noshuf, which needs V65": [["memw(r1+#0) = r2", "r3 = memw(r4+#0)"]],
    "only one vector load": [["v0 = vmem(r0+#0)", "v1 = vmem(r0+#1)"]],
    "must be alone": [["trap0(#1)", "nop"], ["nop", "isync"]],
    "only with integer arithmetic": [["r2 = sfadd(r3,r4)", "r0 = memw_locked(r1)"], ["jump .", "r0 = memw_locked(r1)"]],
    "no other HVX instruction": [["vhist", "v2 = v3", TMP_LOAD]],
    "ends a loop may not branch": [["jump .", "nop", ":endloop0"], ["jumpr r31", "nop", "nop", ":endloop1"]],
    "only two branches": [["if (p1) jump .", "if (p2) jump .", 0x1000c100]],  # a compound of cmp.eq and a jump
    "two branches": [["jump .", "jump ."], ["if (p0) jump .", "jumpr r31"], ["if (p0) jump .", "dealloc_return"],
                     ["if (p0) jump .", "r0 = #1", NEW_JUMP]],
    "written late": [["r1,p0 = sfrecipa(r2,r3)", IF_P0_NEW], ["p3:0 = r0", IF_P0_NEW],
                     ["r1,p0 = sfrecipa(r2,r3)", "p0 = cmp.eq(r0,r1)"], ["p3:0 = r0", "p2 = cmp.eq(r0,r1)"]],
    "the same guard": [["if (p0) r0 = #1", NEW_STORE], ["if (!p0) r0 = #1", GUARDED_NEW_STORE],
                       ["if (p1) r0 = #1", GUARDED_NEW_STORE], ["if (p0) v0 = v1", NEW_VECTOR_STORE]],
    "floating-point result": [["r0 = sfadd(r1,r2)", NEW_JUMP]],
    "more HVX units": [["v0 = vror(v1,r0)", "v2 = vror(v1,r0)"], ["v0 = vror(v1,r0)", "v2 = vmemu(r0+#0)"],
                       ["v1:0.w = vmpy(v4.h,v5.h)", "v3:2 = vcombine(v4,v5)", "v6 = v7"]],
    "accumulate into": [["v0.w += vmpyi(v1.w,r0.b)", TMP_LOAD]],
}


@pytest.fixture(scope="session")
def pack(llvm_tool):
    @cache
    def encode(text):
        assembled = subprocess.check_output([llvm_tool("llvm-mc"), "-triple=hexagon", "-mcpu=hexagonv68",
                                             "-mattr=+hvxv68", "-filetype=obj"], input=text.encode())
        data = subprocess.check_output([llvm_tool("llvm-objcopy"), "-Obinary", "-", "-"], input=assembled)
        words = struct.unpack(f"<{len(data) // 4}I", data)
        return words[-1:] if text.startswith("{") else words

    def words_of(pieces):
        words = [word for piece in pieces if not str(piece).startswith(":")
                 for word in (encode(piece) if isinstance(piece, str) else [piece])]
        parse = [LOOP_END if f":endloop{i}" in pieces else MORE for i in range(len(words) - 1)]
        parse.append(LAST if words[-1] & PARSE_BITS else 0)
        return ", ".join(hex(word & ~PARSE_BITS | bits) for word, bits in zip(words, parse))
    return words_of


@pytest.mark.parametrize("reason, pieces", [(reason, each) for reason in BROKEN for each in BROKEN[reason]], ids=str)
def test_broken_rule_is_named(reason, pieces, pack, asm_guest, hexsim):
    program = asm_guest(f".word {pack(pieces)}")
    assert hexsim(program).returncode == INVALID_PACKET
    assert reason in hexsim("--disassemble", program).stdout


@pytest.mark.parametrize("guards, status", [(0, 9), (1, 1), (0x100, 2), (0x101, INVALID_PACKET)])
def test_guarded_writers_clash_only_if_both_run(guards, status, asm_guest, hexsim, engine):
    program = asm_guest(f"""
        {{ r0 = #9; r1 = #{guards} }}
        p3:0 = r1
        {{ if (p0) r0 = #1; if (p1) r0 = #2 }}
    """)
    assert hexsim(f"--engine={engine}", program).returncode == status


@pytest.mark.parametrize("guards, status", [(1, 9), (0x100, 1), (0x101, INVALID_PACKET)])
def test_a_guarded_call_is_a_writer_of_r31(guards, status, asm_guest, hexsim, engine):
    program = asm_guest(f"""
           {{ r0 = #1; r1 = #{guards}; r2 = ##1f }}
           p3:0 = r1
           .word 0x7e004000 | 31, 0x5100c100 | 2 << 16  // if (p0) r31 = #0; if (p1) callr r2
           r0 = #9
        1:""")
    assert hexsim(f"--engine={engine}", program).returncode == status


def test_a_new_value_store_does_not_take_that_of_another_writer(asm_guest, hexsim, engine):
    """Its producer is the load, which the old p0 cancels. So it stores the old r13."""
    program = asm_guest("""
        { r7 = add(r29,#-8); r1 = #0; r13 = #3 }
        { r12 = ##0x50000; p0 = cmp.gt(r1,r1); memb(r7+#0) = r1 }
        { p0 = cmp.eq(r1,r1); if (!p0) r13 = asrh(r12); if (p0) r13 = memb(r7+#0); if (p0.new) memb(r7+#1) = r13.new }
        r0 = memub(r7+#1)""")
    assert hexsim(f"--engine={engine}", program).returncode == 3


def test_a_return_beside_a_store_loads_the_old_frame(asm_guest, hexsim, engine):
    program = asm_guest("""
           { r30 = #42; r31 = ##1f }
           allocframe(#0)
           { r0 = #7; r1 = r30; memw(r30+#-4) = r30 }
           .word 0x9f403010  // the duplex { dealloc_return; memb(r1+#0) = r0 }
        1: r0 = r30""")
    assert hexsim(f"--engine={engine}", program).returncode == 42


@pytest.mark.parametrize("text, before, since", [
    ("r0 = framekey", "v60", "v62"),
    ("{ memw(r29+#0) = r9; r8 = memw(r29+#0) }:mem_noshuf", "v62", "v65"),
    ("v0:1 = vcombine(v2,v3)", "v66", "v67"),
])
def test_rule_ends_with_a_later_core(text, before, since, asm_guest, hexsim):
    program = asm_guest(f"{text}\nr0 = #0", "-mcpu=hexagonv68", hvx=128)
    assert hexsim(f"--arch={before}", program).returncode == INVALID_PACKET
    assert hexsim(f"--arch={since}", program).returncode == 0
