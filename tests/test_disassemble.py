"""--disassemble, against LLVM's disassembler and assembler."""
import os
import random
import re
import subprocess

import pytest

from tests.listings import compare_listings, listing


@pytest.fixture(params=["v60", "v73", "v81"])
def core(request):
    return request.param


@pytest.fixture
def every_row(core, build_folder, asm_guest):
    """A program with each row of the core in several packets, with random operands, extended or not."""
    generator = build_folder / "tests/tools/random_listing"
    return asm_guest(subprocess.check_output([generator, core[1:], "1", "12"], text=True))


def test_every_row_reads_as_in_llvm(core, every_row, build_folder, llvm_tool):
    objdump = llvm_tool("llvm-objdump")
    if int(re.search(r"version (\d+)", subprocess.check_output([objdump, "--version"], text=True))[1]) < 22:
        pytest.skip("needs LLVM 22: release 19 misreads extended compare-and-jumps, and crashes on some rows")
    words, differences = compare_listings(build_folder / "hexsim", objdump, every_row, core)
    assert words > 12 * 2000
    assert differences == []


def test_what_the_assembler_packs_is_valid(core, every_row, build_folder, llvm_tool, hexsim, tmp_path):
    """Deals instructions into packets at random. The assembler drops the bad ones and orders the rest."""
    texts = listing(build_folder / "hexsim", f"--arch={core}", "--disassemble", every_row).values()
    pool = [re.sub(r"((?:jump(?::n?t)?|call) |loop\d\()0x\w+", r"\1.", text.strip("{ }")) for text in texts]
    # The assembler overlooks a histogram with nothing to count, trap1 or rte with company, the predicates in c5:4,
    # a gather without its store, and the pointer of a .tmp load.
    pool = [text for text in pool if not re.search(r"immext|hist|trap1|rte|gather|c5:4 =|tmp.*\+\+", text)]
    dealer = random.Random(1)
    packets = []
    for _ in range(3000):
        starts = [dealer.randrange(len(pool)) for _ in range(dealer.randint(2, 3))]
        insns = [text for start in starts for text in pool[start:start + dealer.randint(1, 2)]][:4]
        packets.append("{ " + "; ".join(insns) + " }" + dealer.choice([""] * 8 + [":endloop0", ":endloop1"]))

    def assemble(lines):
        return subprocess.run([llvm_tool("llvm-mc"), "-triple=hexagon", f"-mcpu=hexagon{core}", "-filetype=obj",
                               f"-mattr=+hvx{core},+audio,+cabac,+hvx-ieee-fp,+hvx-qfloat",
                               "-o", tmp_path / "packets.o"], input="\n".join(lines), text=True, capture_output=True)
    while refused := {int(line) for line in re.findall(r":(\d+):\d+: error", assemble(packets).stderr)}:
        packets = [packet for line, packet in enumerate(packets, 1) if line not in refused]
    lines = hexsim(f"--arch={core}", "--disassemble", "packets.o").stdout.split("{")
    assert len(lines) > 500
    assert [line for line in lines if "invalid" in line] == []


@pytest.mark.parametrize("core", os.environ.get("UNIT_CORES", "v60 v66 v73 v81").split())
def test_hvx_units_are_counted_as_the_assembler_counts_them(core, build_folder, asm_guest, llvm_tool, hexsim):
    """Packs single instructions, ordered by their slots. Of the packets that break no other rule, the assembler must
    refuse just those that hexsim refuses."""
    words = subprocess.check_output([build_folder / "tests/tools/random_listing", core[1:], "2", "3"], text=True)
    text = hexsim(f"--arch={core}", "--disassemble", asm_guest(words)).stdout
    pool = [(int(word, 16), insn) for word, insn in re.findall(r"(\w{8})  \{ (.*\b[vq]\d.*) \}$", text, re.M)]
    pool = [(word, insn) for word, insn in pool if not re.search(r"gather|tmp.*\+\+|extract", insn)]
    dealer = random.Random(1)
    packets = [sorted(dealer.sample(pool, dealer.randint(2, 4)), key=lambda item: "mem" in item[1])
               for _ in range(int(os.environ.get("UNIT_PACKETS", 4000)))]
    packed = [word & ~0x8000 if index < len(packet) else word
              for packet in packets for index, (word, _) in enumerate(packet, 1)]
    program = asm_guest(f".word {', '.join(map(str, packed))}")
    verdicts = re.findall(r"\}\S*(.*)", hexsim(f"--arch={core}", "--disassemble", program).stdout)
    judged = [("{ " + "; ".join(insn for _, insn in packet) + " }", bool(verdict))
              for packet, verdict in zip(packets, verdicts)
              if not verdict or "HVX units" in verdict or "slot 1 as" in verdict and len(packet) == 4]
    errors = subprocess.run([llvm_tool("llvm-mc"), "-triple=hexagon", f"-mcpu=hexagon{core}", f"-mattr=+hvx{core}",
                             "-mattr=+hvx-ieee-fp,+hvx-qfloat", "-filetype=obj", "-o", os.devnull],
                            input="\n".join(text for text, _ in judged), text=True, capture_output=True).stderr
    reasons = {int(line): reason for line, reason in re.findall(r":(\d+):\d+: error: (.*)", errors)}
    compared = [(text, refused, line in reasons) for line, (text, refused) in enumerate(judged, 1)
                if "slot" in reasons.get(line, "slot")]
    assert [(text, ours) for text, ours, theirs in compared if ours != theirs] == []
    assert 200 < sum(ours for _, ours, _ in compared) < len(compared) - 200


def test_listing_names_symbols_and_marks_what_is_invalid(asm_guest, hexsim):
    program = asm_guest("""
        call helper
    helper:
        { r0 = ##0x12345678; r1 = memw(r2++#4) }:endloop0
        jump helper + 12
        .word 0x7800c020, 0, 0xe0002000
    """, "-Wl,-Ttext=0x30000")
    assert hexsim("--disassemble", program).stdout.splitlines()[1:14] == [
        "Disassembly of section .text:",
        "",
        "00030000 <_start>:",
        "   30000:  5a00c002  { call 0x30004 <helper> }",
        "",
        "00030004 <helper>:",
        "   30004:  01239159  { immext(#0x12345640)",
        "   30008:  78004700    r0 = ##0x12345678",
        "   3000c:  9b82c021    r1 = memw(r2++#0x4) }:endloop0",
        "   30010:  5800c000  { jump 0x30010 <helper+0xc> }",
        "   30014:  7800c020  { r0 = #0x1 }",
        "   30018:  00000000  { r0 = memw(r0+#0x0); r0 = memw(r0+#0x0) }"
        "  // invalid: the packet writes a register twice",
        "   3001c:  e0002000  { <unknown> }  // invalid: duplex class 15 is reserved",
    ]


@pytest.mark.parametrize("flags", [[], ["-s"]])
def test_padding_between_functions_is_not_invalid(bare_guest, hexsim, flags):
    program = bare_guest("""jumpr r31
        .size _start, 4
        .section .text.next, "ax"
        .p2align 6
        next: jumpr r31
    """, *flags)
    text = hexsim("--disassemble", program).stdout
    assert "invalid" not in text and text.count("00000000    // padding") == 15 and text.count("{ jumpr r31 }") == 2


def test_zeros_within_a_function_are_invalid(bare_guest, hexsim):
    program = bare_guest("nop\n .word 0, 0, 0\n .size _start, 16")
    assert hexsim("--disassemble", program).stdout.count("// invalid") == 3


def test_each_of_very_many_sections_has_its_own_label(guest, hexsim, tmp_path):
    count = 66000  # A symbol's own field numbers 65,279 sections.
    source = tmp_path / "many.s"
    source.write_text("".join(f'.section .text.{n}, "ax"\nf{n}: .word 0x7f00c000\n' for n in range(count)))
    text = hexsim("--disassemble", guest(source, "-c", "-g0")).stdout
    assert re.findall(r"section \.text\.(\d+):\n\n0+ <f(\d+)>:\n ", text) == [(str(n),) * 2 for n in range(count)]


def test_names_in_a_listing_stay_text(asm_guest, hexsim, llvm_tool, tmp_path):
    name = b"\x1b[2J\xff\xc2\x9b\xc3\xa9"
    subprocess.run([llvm_tool("llvm-objcopy"), b"--redefine-sym=leaf=" + name, b"--rename-section=.text=" + name,
                    asm_guest("call leaf\n call leaf + 4\n leaf: nop"), tmp_path / "program"], check=True)
    text = hexsim("--disassemble", "program", encoding="utf-8").stdout
    assert text.count(r"\x1b[2J\xff\xc2\x9bé") == 4 and "\x1b" not in text
