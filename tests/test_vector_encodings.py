"""The compiler's encodings for AVX2 and AVX-512, as LLVM reads them. The host need not be able to run them."""
import re
import subprocess

import pytest
from conftest import GUEST_CC

GENERAL = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split()
MEMORY_SIZES = {4: "dword", 8: "qword", 16: "xmmword", 32: "ymmword", 64: "zmmword"}
REGISTER_SIZES = {16: "xmm", 32: "ymm", 64: "zmm"}

# Intel's names for what each operation means. r is the result, a to c are the operands, and b16 is b's first lane.
LANES = {"B": "b", "H": "w", "W": "d"}
SHIFTS = {"SHL": "vpsll", "SHR": "vpsrl", "SAR": "vpsra"}
PLAIN = {
    **{f"{op}_{lane}": f"vp{op.lower()}{x}" for op in ("ADD", "SUB") for lane, x in LANES.items()},
    **{f"{op}_SAT_{u}{lane}": f"vp{op.lower()}{u.lower()}s{LANES[lane]}"
       for op in ("ADD", "SUB") for u in ("", "U") for lane in "BH"},
    **{f"{op}_{u}{lane}": f"vp{op.lower()}{u.lower() or 's'}{x}"
       for op in ("MIN", "MAX") for u in ("", "U") for lane, x in LANES.items()},
    **{f"{op}_EACH": f"{name}vd" for op, name in SHIFTS.items()},
    "MUL_H": "vpmullw", "MUL_W": "vpmulld", "MUL_HIGH": "vpmulhw", "MUL_ROUND": "vpmulhrsw", "DOT_H": "vpmaddwd",
    "DOT_B": "vpmaddubsw", "AVERAGE_UB": "vpavgb", "AVERAGE_UH": "vpavgw", "PACK_B": "vpacksswb",
    "PACK_UB": "vpackuswb", "PACK_H": "vpackssdw", "PACK_UH": "vpackusdw", "LOOK_UP": "vpshufb",
    "MUL_EVENS": "vpmuldq", "ADD_F": "vaddps", "SUB_F": "vsubps", "MUL_F": "vmulps",
    "INTERLEAVE 96": "vpunpcklbw", "INTERLEAVE 97": "vpunpcklwd", "INTERLEAVE 98": "vpunpckldq",
    "INTERLEAVE 104": "vpunpckhbw", "INTERLEAVE 105": "vpunpckhwd", "INTERLEAVE 106": "vpunpckhdq",
    "INTERLEAVE 108": "vpunpcklqdq", "INTERLEAVE 109": "vpunpckhqdq",
}
LOGIC = {"OR": "vpor", "XOR": "vpxor", "AND": "vpand", "AND_NOT": "vpandn"}
COMPARISONS = {f"{op}_{lane}": f"vpcmp{name}{x}" for op, name in (("EQUAL", "eq"), ("GREATER", "gt"))
               for lane, x in LANES.items()}
BOTH = {
    **{op: name + " {r}, {a}, {b}" for op, name in PLAIN.items()},
    **{f"ABS_{lane}": f"vpabs{x} {{r}}, {{a}}" for lane, x in LANES.items()},
    **{f"{op}_{lane}": name + LANES[lane] + " {r}, {a}, {b16}" for op, name in SHIFTS.items() for lane in "HW"},
    **{f"{op}_{lane}_BY": name + LANES[lane] + " {r}, {a}, {imm}" for op, name in SHIFTS.items() for lane in "HW"},
    "CONVERT_F": "vcvtdq2ps {r}, {a}",
    "ADD_PRODUCT_F": "vfmadd231ps {r_is_a}, {b}, {c}",
    "LOAD_FLOAT_MODE": "vldmxcsr {a4}",
    "STORE_FLOAT_MODE": "vstmxcsr {a4}",
    "PICK_WORDS": "vpshufd {r}, {a}, {imm}",
    "ALIGN": "vpalignr {r}, {a}, {b}, {imm}",
    "PAIR_WORDS": "vshufps {r}, {a}, {b}, {imm}",
    "BROADCAST 4": "vpbroadcastd {r}, {a4}",
    "BROADCAST 8": "vpbroadcastq {r}, {a8}",
}
AVX2 = {
    **{op: name + " {r}, {a}, {b}" for op, name in (LOGIC | COMPARISONS).items()},
    "LOAD": "vmovdqu {r}, {a}",
    "STORE": "vmovdqu {r}, {a}",
    "BROADCAST 16": "vbroadcasti128 {r}, {a16}",
    "WIDEN_F": "vcvtph2ps {r}, {a16}",
    "GUARD": "vptest {a}, {a}",
    "BLEND": "vpblendvb {r}, {c}, {b}, {a}",
    "BLEND_HALVES": "vpblendw {r}, {a}, {b}, {imm}",
    "BLEND_WORDS": "vpblendd {r}, {a}, {b}, {imm}",
    "PICK_LANES": "vperm2i128 {r}, {a}, {b}, {imm}",
}
# An instruction of three operands overwrites its first, so the result must be in that register.
AVX512 = {
    **{op: name + "d {r}, {a}, {b}" for op, name in LOGIC.items()},
    **{op: f"{name} k1, {{a}}, {{b}}; vpmovm2{name[-1]} {{r}}, k1" for op, name in COMPARISONS.items()},
    "LOAD": "vmovdqu32 {r}, {a}",
    "STORE": "vmovdqu32 {r}, {a}",
    "BROADCAST 16": "vbroadcasti32x4 {r}, {a16}",
    "WIDEN_F": "vcvtph2ps {r}, {a32}",
    "GUARD": "vptestmd k1, {a}, {a}; kortestw k1, k1",
    "LOGIC": "vpternlogd {r_is_a}, {b}, {c}, {imm}",
    "LEADING_ZEROS_W": "vplzcntd {r}, {a}",
    "COUNT_ONES_H": "vpopcntw {r}, {a}",
    "PERMUTE": "vpermb {r}, {a}, {b}",
    "PERMUTE_TWO": "vpermt2b {r_is_b}, {a}, {c}",
    "ADD_DOT_BYTES": "vpdpbusd {r_is_a}, {b}, {c}",
}


def operand_text(operand, size):
    if operand.isdigit():
        return f"{REGISTER_SIZES.get(size)}{operand}"
    if operand == "here":
        return f"{MEMORY_SIZES[size]} ptr [here]"
    base, index, offset = map(int, operand.split(","))
    registers = " + ".join(GENERAL[number] for number in (base, index) if number >= 0)
    return f"{MEMORY_SIZES[size]} ptr [{registers}{f' + {offset}'.replace('+ -', '- ') if offset else ''}]"


def expected_text(template, width, imm, result, operands):
    fields = {"imm": imm, "r": operand_text(result, width)}
    for letter, operand in zip("abc", operands):
        fields |= {f"{letter}{size}": operand_text(operand, size) for size in MEMORY_SIZES}
        fields[letter] = operand_text(operand, width)
        fields[f"r_is_{letter}"] = fields["r"] if operand == result else "another register"
    return template.format(**fields)


def disassemble(llvm_tool, folder, codes):
    """The text of each piece of code. An address that is relative to rip reads `here` if it is the piece's start."""
    source = "".join(f"piece{number}: .byte {code}\n" for number, code in enumerate(codes))
    subprocess.run([GUEST_CC, "--target=x86_64-linux-gnu", "-c", "-xassembler", "-", "-o", folder / "code.o"],
                   input=source, text=True, check=True)
    listing = subprocess.check_output([llvm_tool("llvm-objdump"), "-d", "-Mintel", "--no-show-raw-insn",
                                       "--no-leading-addr", "--no-print-imm-hex", folder / "code.o"], text=True)
    for number, piece in enumerate(re.split(r"<piece\d+>:\n", listing)[1:]):
        if f"<piece{number}>" in piece:
            piece = re.sub(r"rip - \d+", "here", piece)
        yield "; ".join(filter(None, (" ".join(line.partition("#")[0].split()) for line in piece.splitlines())))


@pytest.mark.parametrize("width, own, other", [(32, AVX2, AVX512), (64, AVX512, AVX2)], ids=["avx2", "avx512"])
def test_each_operation_is_the_instruction_that_it_means(build_folder, llvm_tool, tmp_path, width, own, other):
    templates, seen, codes, expected = BOTH | own, set(), [], []
    for line in subprocess.check_output([build_folder / "tests/tools/vector_encodings"], text=True).splitlines():
        op, its_width, imm, result, *operands, code = line.split("|")
        op = f"{op} {imm}" if f"{op} {imm}" in templates else op
        if int(its_width) == width and (op in templates or op not in other):
            seen.add(op)
            codes.append(code)
            expected.append(expected_text(templates[op], width, imm, result, operands))
    assert seen == templates.keys()
    pairs = zip(disassemble(llvm_tool, tmp_path, codes), expected, strict=True)
    assert [pair for pair in pairs if pair[0] != pair[1]][:10] == []
