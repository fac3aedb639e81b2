"""Location expressions that clang seldom writes for Hexagon, in DWARF written by hand. The expected values follow from
sections 2.5 and 2.6 of DWARF 5."""
import subprocess

OPERATIONS = dict(
    deref=0x06, const1u=0x08, const1s=0x09, const4u=0x0c, constu=0x10, consts=0x11, dup=0x12, drop=0x13, over=0x14,
    pick=0x15, swap=0x16, rot=0x17, abs=0x19, and_=0x1a, div=0x1b, minus=0x1c, mod=0x1d, mul=0x1e, neg=0x1f, not_=0x20,
    or_=0x21, plus=0x22, plus_uconst=0x23, shl=0x24, shr=0x25, shra=0x26, xor=0x27, bra=0x28, eq=0x29, ge=0x2a, gt=0x2b,
    le=0x2c, lt=0x2d, ne=0x2e, skip=0x2f, regx=0x90, bregx=0x92, piece=0x93, deref_size=0x94, nop=0x96,
    call_frame_cfa=0x9c, bit_piece=0x9d, implicit_value=0x9e, value=0x9f, entry_value=0xa3, const_type=0xa4,
    regval_type=0xa5, deref_type=0xa6, convert=0xa8, reinterpret=0xa9, xderef=0x18,
    **{f"{name}{n}": first + n for name, first in (("lit", 0x30), ("reg", 0x50), ("breg", 0x70)) for n in range(32)})
BASE_TYPES = {"int": (5, 4), "long": (5, 8), "byte": (6, 1), "unsigned": (7, 4), "float": (4, 4)}  # encoding, size
GONE = "<optimised out>"

# In `callee`: r0 = 9, r1 = -8, r3:2 = 2^32 + 2, r4 points to the words 0x11223344 and -1, r5 = 1.5f, and p1 is true.
# The caller passed r16 + 1 = 41 in r0, and does not say what it passed in r1.
CASES = [
    ("int", "breg0 3 lit2 mul lit5 minus value", "19"),
    ("int", "breg1 0 lit3 div value", "-2"),
    ("int", "breg0 0 lit4 mod value", "1"),
    ("int", "breg1 0 lit1 shra value", "-4"),
    ("int", "breg1 0 lit28 shr value", "15"),
    ("int", "lit3 lit4 shl lit5 or_ lit1 xor const1u 0x3c and_ value", "52"),
    ("int", "breg1 0 abs breg0 0 neg plus not_ value", "0"),
    ("int", "breg1 0 lit0 lt breg1 0 lit0 ge plus lit2 lit2 le plus lit1 lit2 gt plus lit1 lit2 ne plus value", "3"),
    ("int", "breg1 0 const1s 0xf8 eq value", "1"),
    ("int", "lit1 lit2 lit3 rot minus mul value", "-3"),
    ("int", "lit1 lit7 swap over minus nop dup pick 2 mul swap drop value", "-42"),
    ("int", "lit0 lit4 dup rot plus swap lit1 minus dup bra 0xf6 0xff drop value", "10"),
    ("int", "lit1 skip 1 0 lit2 value", "1"),
    ("int", "breg4 0 plus_uconst 4", "-1"),
    ("int", "breg4 1 deref_size 2 value", str(0x2233)),
    ("int", "breg4 4 deref lit2 div value", "0"),
    ("int", "call_frame_cfa breg29 0 minus value", "0"),
    ("int", "regx 64", "1"),
    ("long", "regx 34", str(2**32 + 2)),
    ("long", "bregx 34 1 lit1 shr value", str(2**31 + 1)),
    ("long", "consts 0x7b value", "-5"),
    ("long", "lit0 not_ value", "-1"),
    ("long", "breg1 0 convert int convert long value", "-8"),
    ("long", "breg1 0 convert unsigned convert long value", str(2**32 - 8)),
    ("int", "breg4 4 deref_type 1 byte convert 0 value", "-1"),
    ("float", "regval_type 5 float const_type float 4 0 0 0 0x40 mul neg value", "-3"),
    ("int", "breg5 0 reinterpret float convert int value", "1"),
    ("float", "breg1 0 convert int convert float value", "-8"),
    ("long", "implicit_value 8 1 0 0 0 1 0 0 0", str(2**32 + 1)),
    ("long", "reg0 piece 4 reg3 piece 4", str(2**32 + 9)),
    ("int", "reg0 bit_piece 4 0 breg4 0 bit_piece 12 4 lit1 value piece 2", str(0x13349)),
    ("pair", "reg1 piece 4 breg4 4 piece 4", "{ -8, -1 }"),
    ("pair", "piece 4 reg0 piece 4", f"{{ {GONE}, 9 }}"),
    ("pair", "reg0 piece 4", f"{{ 9, {GONE} }}"),
    ("pair", "regx 99 bit_piece 32 32 regx 100 piece 4", "{ 9, -8 }"),
    ("long", "reg0 piece 4", GONE),
    ("int", "entry_value 1 reg0 lit1 plus value", "42"),
    ("int", "entry_value 1 reg1 value", GONE),
    ("int", "lit0 deref value", "<cannot be read>"),
    ("int", "lit1 lit0 div value", GONE),
    ("int", "lit1 plus value", "<not supported>"),
    ("int", "lit1 skip 0xfd 0xff", "<not supported>"),
    ("int", "lit1 lit1 xderef", "<not supported>"),
]

PROGRAM = """
.globl _start
_start:     r16 = #40
            r0 = add(r16,#1)
            call callee
returned:   nop
callee:     r0 = #9
            r1 = #-8
            r3:2 = combine(#1,#2)
            r4 = ##words
            r5 = ##0x3fc00000
            p1 = cmp.eq(r0,r0)
            v0 = vsplat(r0)
            v1 = vsplat(r1)
inside:     jumpr r31
end:
.data
words: .word 0x11223344, -1

.section .debug_abbrev, ""
.byte 1, 0x11, 1, 0x11, 1, 0x12, 1, 0, 0          // a unit: low_pc, high_pc
.byte 2, 0x24, 0, 0x3e, 11, 0x0b, 11, 0, 0        // a base type: encoding, byte_size
.byte 3, 0x01, 1, 0x49, 19, 0, 0                  // an array: type
.byte 4, 0x21, 0, 0x37, 11, 0, 0                  // a subrange: count
.byte 5, 0x2e, 1, 0x03, 8, 0x11, 1, 0x12, 1, 0, 0 // a subprogram: name, low_pc, high_pc
.byte 6, 0x34, 0, 0x03, 8, 0x49, 19, 2, 24, 0, 0  // a variable: name, type, location
.byte 7, 0x48, 1, 0x7d, 1, 0x7f, 19, 0, 0         // a call site: call_return_pc, call_origin
.byte 8, 0x49, 0, 0x02, 24, 0x7e, 24, 0, 0        // its parameter: location, call_value
.byte 0
.section .debug_info, ""
.Lunit: .word .Lend - .Lunit - 4
.short 5; .byte 1, 4; .word 0
.byte 1; .word _start, end
{types}
.Lpair: .byte 3; .word .Lint - .Lunit; .byte 4, 2, 0
.byte 5; .asciz "_start"; .word _start, callee
.byte 7; .word returned, .Lcallee - .Lunit; .byte 8, 1, 0x50, 2, 0x80, 1, 0, 0
.Lcallee: .byte 5; .asciz "callee"; .word callee, end
{variables}
.byte 0, 0
.Lend:
"""


def encoded(expression):
    words = [f".L{word} - .Lunit" if word in BASE_TYPES else str(OPERATIONS.get(word, word))
             for word in expression.split()]
    return f".byte {len(words)}, {', '.join(words)}"


def test_location_expressions(hexsim, guest, tmp_path):
    (tmp_path / "a.s").write_text(PROGRAM.format(
        types="\n".join(f".L{name}: .byte 2, {encoding}, {size}" for name, (encoding, size) in BASE_TYPES.items()),
        variables="\n".join(f'.byte 6; .asciz "x{i}"; .word .L{type_} - .Lunit; {encoded(expression)}'
                            for i, (type_, expression, _) in enumerate(CASES))).replace("; ", "\n"))
    program = guest(tmp_path / "a.s", "-g0", hvx=64)
    shown = hexsim("--debug", program, input="break inside\ncontinue\necho ==\ninfo locals", stderr=subprocess.STDOUT)
    values = [line.split(" = ")[1] for line in shown.stdout.split("==\n")[1].splitlines()]
    assert [(*case[:2], value) for case, value in zip(CASES, values, strict=True)] == CASES
