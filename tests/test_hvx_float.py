"""HVX floating point against exact arithmetic (float_model.py), lane by lane."""
import functools
import math
import os
import random
import re

import pytest
from float_model import FORMATS, add, greatest_exponent, ieee_sum, multiply, read, real, to_ieee
from test_builtins import each_engine_and_level

VECTORS = int(os.environ.get("FLOAT_VECTORS", 2))  # for each instruction
BYTES = {kind: form.bits // 8 for kind, form in FORMATS.items()} | {"w": 4, "h": 2, "uh": 2, "b": 1, "ub": 1, "hf2": 4}
UPWARD = 3 << 22
FEATURES = ["-mhvx-ieee-fp", "-mhvx-qfloat"]


def signed(lane, kind):
    return lane if kind[0] == "u" else lane - (lane >> 8 * BYTES[kind] - 1 << 8 * BYTES[kind])


def integer(kind, value, rounding, nan_by_sign=True):
    low = 0 if kind[0] == "u" else -2 ** (8 * BYTES[kind] - 1)
    high = low + 256 ** BYTES[kind] - 1
    if math.isnan(value):
        value = math.copysign(math.inf, value if nan_by_sign else 1)
    return rounding(min(max(value, low), high)) % 256 ** BYTES[kind]


def ieee_instructions(core):
    """Each is its text, the kinds of its sources and of its result, and a function of lanes."""
    pairs = [("sf", "sf"), ("hf", "hf"), ("sf", "hf"), ("sf", "bf")] + [("hf", "f8")] * (core >= 79)
    for to, of in pairs:
        for name, terms in {"vadd": lambda u, v: (u, v), "vsub": lambda u, v: (u, -v),
                            "vmpy": lambda u, v: [u * v]}.items():
            yield f"D.{to} = {name}(U.{of},V.{of})", [of, of], to, lambda u, v, to=to, of=of, terms=terms: ieee_sum(
                to, *terms(real(of, u), real(of, v)))
        if of != "sf":
            yield f"D.{to} += vmpy(U.{of},V.{of})", [of, of, to], to, lambda u, v, x, to=to, of=of: ieee_sum(
                to, real(to, x), real(of, u) * real(of, v))

    def products(u, v):
        return [real("hf", u >> at & 0xffff) * real("hf", v >> at & 0xffff) for at in (0, 16)]
    yield "D.sf = vdmpy(U.hf,V.hf)", ["hf2"] * 2, "sf", lambda u, v: ieee_sum("sf", *products(u, v))
    yield "D.sf += vdmpy(U.hf,V.hf)", ["hf2", "hf2", "sf"], "sf", lambda u, v, x: ieee_sum(
        "sf", real("sf", x), *products(u, v))
    for to, of in [("sf", "hf"), ("hf", "sf"), ("bf", "sf")] + [("hf", "f8"), ("f8", "hf")] * (core >= 79):
        sources = f"v0.{of},v1.{of}" if BYTES[to] < BYTES[of] else f"U.{of}"
        yield f"D.{to} = vcvt({sources})", [of], to, lambda u, to=to, of=of: ieee_sum(to, real(of, u))
    for kind in ["h", "uh"] + ["b", "ub"] * (core >= 79):
        name, sources = ("vcvt", "U.hf") if BYTES[kind] == 2 else ("vcvt2", "v0.hf,v1.hf")
        yield f"D.hf = {name}(U.{kind})", [kind], "hf", lambda u, kind=kind: ieee_sum("hf", float(signed(u, kind)))
        yield f"D.{kind} = {name}({sources})", ["hf"], kind, lambda u, kind=kind: integer(
            kind, real("hf", u), round, False)
    for kind, whole in [("sf", "w"), ("hf", "h")]:
        yield f"D.{kind} = U.{whole}", [whole], kind, lambda u, kind=kind, whole=whole: ieee_sum(
            kind, float(signed(u, whole)))
        yield f"D.{whole} = U.{kind}", [kind], whole, lambda u, kind=kind, whole=whole: integer(
            whole, real(kind, u), int)
    for kind in ["sf", "hf", "bf"] + ["f8"] * (core >= 79):
        for pick in (min, max):
            def extreme(u, v, kind=kind, pick=pick):
                values = [real(kind, u), real(kind, v)]
                return ieee_sum(kind, math.nan if any(map(math.isnan, values)) else pick(
                    values, key=lambda value: (value, math.copysign(1, value))))
            yield f"D.{kind} = v{'f' * (kind != 'bf')}{pick.__name__}(U.{kind},V.{kind})", [kind] * 2, kind, extreme


def qfloat_instructions(core):
    extended = core >= 79

    def binary(name, to, first, second):
        def compute(u, v):
            u, v = read(first, u, extended), read(second, v, extended)
            v = v._replace(flipped=v.flipped ^ (name == "vsub"))
            return (multiply if name == "vmpy" else add)(to, u, v, extended)
        return f"D.{to} = {name}(U.{first},V.{second})", [first, second], to, compute

    def unary(text, to, of, flips):
        def compute(u):
            u = read(of, u, True)
            zero = u._replace(flipped=1, significand=0, exponent=1 - greatest_exponent(FORMATS[to]), special="")
            return add(to, u._replace(flipped=u.flipped ^ flips(u)), zero, True)
        return f"D.{to} = {text}", [of], to, compute

    for q, f in [("qf32", "sf"), ("qf16", "hf")]:
        yield from (binary(name, q, *of) for name in ("vadd", "vsub") for of in [(q, q), (q, f), (f, f)])
        yield from (binary("vmpy", q, *of) for of in [(q, q), (f, f)] + [(q, f)] * (q == "qf16"))
        if core >= 81:
            yield binary("vsub", q, f, q)
            for of in (q, f):
                yield unary(f"U.{of}", q, of, lambda u: 0)
                yield unary(f"vneg(U.{of})", q, of, lambda u: 1)
                yield unary(f"vabs(U.{of})", q, of, lambda u: u.negative)
        for name, holds in [("gt", lambda a, b: a > b)] + [("eq", lambda a, b: a == b)] * (core >= 81):
            def compare(u, v, f=f, holds=holds):
                u, v = read(f, u, extended), read(f, v, extended)
                is_unordered = extended and "nan" in (u.special, v.special)
                return (holds(u.value, v.value) and not is_unordered) * (256 ** BYTES[f] - 1)
            yield f"q0 = vcmp.{name}(U.{f},V.{f})\nr0 = #-1\nD = vand(q0,r0)", [f, f], f, compare
    yield from (binary("vmpy", "qf32", *of) for of in [("qf16", "qf16"), ("qf16", "hf"), ("hf", "hf")])
    for to, of in [("sf", "qf32"), ("hf", "qf16"), ("hf", "qf32")] + [("bf", "qf32")] * (core >= 81):
        yield f"D.{to} = U.{of}", [of], to, lambda u, to=to, of=of: to_ieee(to, read(of, u, extended), extended)


def random_lane(chance, kind, extended, tame=False):
    """Runs of equal bits make ties and special values, and a middling exponent keeps results in range.

    A tame lane is too small for any result to overflow, and its exponent lies in its field's range."""
    bits = 8 * BYTES[kind]
    if kind == "hf2":
        return random_lane(chance, "hf", False) << 16 | random_lane(chance, "hf", False)
    lane = chance.getrandbits(bits)
    if chance.random() < 0.5:
        lane = functools.reduce(int.__xor__, (2 ** chance.randint(0, bits) - 1 for _ in range(chance.randint(1, 4))))
    form, middling = FORMATS.get(kind), chance.random() < 0.6
    if form:
        shift = 0 if kind[0] == "q" else form.fraction
        field = form.bias + chance.randint(-6, 6) if middling else lane >> shift & form.top
        lane = lane & ~(form.top << shift) | (field % (form.bias * 3 // 2) if tame else field) << shift
    if extended and kind[0] == "q":
        lane |= (chance.getrandbits(bits // 8) | 2 * ((middling or tame) and bits == 32)) << bits
    return lane


def lay_out(lanes, size):
    """The visible bytes and the extension bits. A pair has the even lanes first."""
    if len(lanes) * size > 128:
        lanes = lanes[::2] + lanes[1::2]
    return (b"".join((lane % 256 ** size).to_bytes(size, "little") for lane in lanes),
            bytes(lane >> 8 * size + byte & 1 for lane in lanes for byte in range(size)))


def step(chance, extended, tame, text, sources, result, compute):
    """Code that runs one instruction and stores its results, what it should store, and the lanes of its sources."""
    count = 128 // min(BYTES[kind] for kind in [*sources, result])
    columns = [[random_lane(chance, kind, extended, tame) for _ in range(count)] for kind in sources]
    code = []
    for first, kind, lanes in zip((0, 2, 4), sources, columns):
        visible, hidden = lay_out(lanes, BYTES[kind])
        code += [".data", ".p2align 7", f"1: .byte {','.join(map(str, visible + hidden))}", ".text", "r0 = ##1b"]
        for half in range(len(visible) // 128):
            code.append(f"v{first + half} = vmem(r0+#{half})")
            if extended and kind[0] == "q":
                code += [f"v6 = vmem(r0+#{len(visible) // 128 + half})", "v6.x = vsetqfext(v6,r21)",
                         f"v{first + half} = vmerge(v6.x,v{first + half}.w)"]
    for letter, first, kind in [("U", 0, sources[0]), ("V", 2, sources[0]), ("D", 4, result)]:
        text = text.replace(letter, f"v{first + 1}:{first}" if count * BYTES[kind] > 128 else f"v{first}")
    visible, hidden = lay_out([compute(*lanes) for lanes in zip(*columns)], BYTES[result])
    halves = range(4, 4 + len(visible) // 128)
    code += [text, *(f"vmem(r20++#1) = v{half}" for half in halves)]
    if not extended or result[0] != "q":
        return code, visible, text
    return code + [f"v6 = vgetqfext(v{half}.x,r21)\nvmem(r20++#1) = v6" for half in halves], visible + hidden, text


@functools.cache
def plan(core, tame):
    chance = random.Random(core)
    instructions = [*([] if tame else ieee_instructions(core)), *qfloat_instructions(core)]
    return [step(chance, core >= 79, tame, *instruction) for instruction in instructions for _ in range(VECTORS)]


def check_lanes(hexsim, asm_guest, core, tame, rounds, *options):
    """USR asks for rounding upward, which must be ignored, and the status is its flags, which must stay clear."""
    steps = plan(core, tame)
    size = sum(len(wanted) for _, wanted, _ in steps)
    program = asm_guest("\n".join([
        f".comm results,{size},128", "r21 = ##0x01010101", f"r0 = ##{UPWARD}", "usr = r0", f"r22 = #{rounds}",
        "again: r20 = ##results", *(line for code, _, _ in steps for line in code),
        "r22 = add(r22,#-1)", "p0 = cmp.gt(r22,#0)", "if (p0) jump ##again",
        "r0 = #1", "r1 = ##results", f"r2 = ##{size}", "r6 = #64", "trap0(#1)", "r0 = usr", ""]),
        f"-mv{core}", *FEATURES, hvx=128)
    done = hexsim(*options, program, text=False)
    assert (done.returncode, done.stderr, len(done.stdout)) == (0, b"", size)
    start = 0
    for _, wanted, text in steps:
        assert done.stdout[start:start + len(wanted)].hex(" ", 4) == wanted.hex(" ", 4), text
        start += len(wanted)


@pytest.mark.parametrize("core", [75, 81])
@each_engine_and_level
def test_every_lane_is_as_in_exact_arithmetic(hexsim, asm_guest, core, engine, host_level):
    check_lanes(hexsim, asm_guest, core, False, 1, f"--engine={engine}", f"--host-level={host_level}")


@pytest.mark.parametrize("core", [75, 81])
@pytest.mark.parametrize("tame, rounds", [(True, 2), (False, 350)], ids=["holds", "given-up"])
def test_compiled_code_is_exact_whatever_becomes_of_its_guess(hexsim, asm_guest, core, tame, rounds, host_level):
    """It guesses that nothing overflows. After 300 bail-outs it is made again without that."""
    check_lanes(hexsim, asm_guest, core, tame, rounds, "--engine=jit", f"--host-level={host_level}")


@pytest.mark.parametrize("core, feature", [(68, "qfloat"), (73, "ieee-fp"), (79, "qfloat"), (81, "ieee-fp")])
def test_loops_that_clang_vectorises_agree_with_scalar_ones(hexsim, guest, engine, core, feature):
    program = guest("float_loops.c", f"-mv{core}", f"-mhvx-{feature}", "-fvectorize", hvx=128)
    assert re.search(r"v\d+\.(qf32|sf) = vmpy", hexsim("--disassemble", program).stdout)
    done = hexsim(f"--engine={engine}", program)
    assert (done.returncode, done.stderr) == (0, "")


ONE_PLUS_ZERO = "r0 = ##0x3f800000\nv0 = vsplat(r0)\nv1 = #0\nr1 = #-1\nv2.qf32 = vadd(v0.sf,v1.sf)\n"
KEPT, RESET = 0b0010, 0b1010


def first_word(hexsim, asm_guest, engine, core, text):
    """Of v3, after the text has run."""
    program = asm_guest(text + """
        r0 = #0; r0 = vextract(v3,r0); memw(r29+#-8) = r0
        r0 = #1; r1 = add(r29,#-8); r2 = #4; r6 = #64; trap0(#1); r0 = #0
    """, f"-mv{core}", *FEATURES, hvx=128)
    done = hexsim(f"--engine={engine}", program, text=False)
    assert (done.returncode, done.stderr) == (0, b"")
    return int.from_bytes(done.stdout, "little")


@pytest.mark.parametrize("text, bits", [
    ("READ(v2)", KEPT), ("v2 = v2\nREAD(v2)", RESET), ("vmem(r9+#0) = v2\nv2 = vmem(r9+#0)\nREAD(v2)", RESET),
    ("p0 = cmp.eq(r0,r0)\nif (!p0) v2 = v0\nREAD(v2)", KEPT), ("p0 = cmp.eq(r0,r0)\nif (p0) v2 = v0\nREAD(v2)", RESET),
    ("{ v2 = v0; READ(v2) }", KEPT), ("{ v2.cur = vmem(r9+#0); READ(v2) }", RESET),
    ("{ v2.tmp = vmem(r9+#0); READ(v2) }", RESET), ("{ v2.tmp = vmem(r9+#0); v4 = v2 }\nREAD(v2)", KEPT),
    ("{ v0.tmp = v2; READ(v0) }", KEPT), ("{ v5:4.tmp = vcombine(v2,v0); READ(v5) }", KEPT),
])
def test_other_writes_reset_the_extension_bits(hexsim, asm_guest, engine, text, bits):
    text = "r9 = add(r29,#-512)\n" + ONE_PLUS_ZERO + re.sub(r"READ\((v\d)\)", r"v3 = vgetqfext(\1.x,r1)", text)
    mask = sum((bits >> byte & 1) * 0xff << 8 * byte for byte in range(4))
    assert first_word(hexsim, asm_guest, engine, 79, text) == mask


@pytest.mark.parametrize("usr, operand, text, result", [
    (0, 1, "v3.w = vilog2(v0.sf)", -149 % 2 ** 32), (1 << 17, 1, "v3.w = vilog2(v0.sf)", 1 << 31),
    (0, 1, "q0 = vcmp.gt(v0.sf,v1.sf)\nv3 = vand(q0,v0)", 1),
    (1 << 17, 1, "q0 = vcmp.gt(v0.sf,v1.sf)\nv3 = vand(q0,v0)", 0),
    (0, 0xfc007000, "v3.f8 = vcvt(v0.hf,v1.hf)", 0x00800080),
    (1 << 24, 0xfc007000, "v3.f8 = vcvt(v0.hf,v1.hf)", 0x00ff007f),
    (0, 0x11223344, "r2 = #1\nv1 = vnot(v0)\nv3 = valign4(v0,v1,r2)", 0x223344ee),
    (0, 0x04030201, "v5:4.hf = vcvt(v0.ub)\nv3 = v4", 0x40003c00),
    (0, 0x40003c00, "v3.ub = vcvt(v0.hf,v1.hf)", 0x00000201),
    (0, 0x3e004100, ".word 0x1e06e0c3", 0x00020002),  # v3.h = v0.hf:rnd, which LLVM 22 prints but cannot read
    (0, 0x80007e00, "v3.hf = vmin(v0.hf,v1.hf)", 0x80007fff),
    (0, 0x40004200, "v2.qf16 = vmpy(v0.hf,r0.hf)\nv3.hf = v2.qf16", 0x44004880),
])
def test_modes_and_single_cases(hexsim, asm_guest, engine, usr, operand, text, result):
    setup = f"r0 = ##{usr}\nusr = r0\nr0 = ##{operand}\nv0 = vsplat(r0)\nv1 = #0\n"
    assert first_word(hexsim, asm_guest, engine, 81, setup + text) == result


def test_any_register_takes_a_result_beside_scalar_ones(hexsim, asm_guest, engine):
    """Each packet also stores its result, whose visible bytes read as 1."""
    text = ONE_PLUS_ZERO + "r9 = add(r29,#-512)\n" + "".join(
        f"{{ v{n}.qf32 = vadd(v0.sf,v1.sf); r{n % 8} = #0; r{(n + 6) % 8} = #0; vmem(r9+#0) = v{n}.new }}\n"
        for n in range(2, 32))
    assert first_word(hexsim, asm_guest, engine, 79, text + "v3 = vmem(r9+#0)\n") == 0x4000007f


@pytest.mark.parametrize("core, zero", [(73, "1.40129846e-45"), (79, "0")])
def test_trace_and_debugger_show_lanes_as_numbers(hexsim, asm_guest, tmp_path, core, zero):
    program = asm_guest("r0 = ##0x3e00c100\nv0 = vsplat(r0)\nv5:4.qf32 = vmpy(v0.hf,v0.hf)\n"
                        "v6.qf32 = vsub(v4.qf32,v4.qf32)\nr0 = #0\n", f"-mv{core}", *FEATURES, hvx=128)
    assert hexsim("--trace=trace", program).returncode == 0
    trace = (tmp_path / "trace").read_text()
    lanes = {name: float(first) for name, first in re.findall(r"(v\d)\.qf32 = ([-\d][^ ]*)", trace)}
    assert lanes == pytest.approx({"v4": 6.25, "v5": 2.25, "v6": float(zero)}, rel=1e-6, abs=1e-44)
    commands = ["stepi 4", "print v0.hf[0]", "print v0.bf[1]", "print v5.qf32[3]", "print v6.qf32[0]",
                "set v5.qf32[1] = -0.75", "print v5.qf32[1] * 2", "print v5.qf32[2]",
                "set v0.hf[0] = 0.1", "print v0.uh[0]"]
    output = hexsim("--debug", program, input="\n".join(commands)).stdout
    assert "v6.qf32" in output and "x6" not in output
    shown = list(map(float, re.findall(r"(?m)^(-?\d\S*?)\*?$", output)))
    assert shown == pytest.approx([-2.5, 0.125, 2.25, float(zero), -1.5, 2.25, 0x2e66], rel=1e-6, abs=1e-44)


def test_debugger_tells_a_bfloat_from_a_half(hexsim, c_guest):
    program = c_guest("__bf16 brain = 1.5; _Float16 half = -0.25; int main(void) { return 0; }", "-mv81")
    assert hexsim("--debug", program, input="print brain\nprint half\n").stdout.split()[-2:] == ["1.5", "-0.25"]
