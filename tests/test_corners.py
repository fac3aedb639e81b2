"""Corners of memory, registers and symbols where all engines share their code, so that comparing them shows nothing."""
import subprocess

import pytest

EXIT_WITH_R2 = "r0 = #0x18; trap0(#0)\n"
V68 = "-mcpu=hexagonv68"
READ_WRITE_EXECUTE, ONE_MEGABYTE, ONE_PAGE = 14 << 28, 0x10, 1


def mapping(index, address, physical, size):
    return (f"r1 = ##{3 << 30 | address >> 12}; r0 = ##{READ_WRITE_EXECUTE | physical >> 11 | size}\n"
            f"r2 = #{index}\n tlbw(r1:0,r2)\n")


@pytest.mark.parametrize("access", [
    "r2 = memw(r9+#0)",
    "memw(r9+#0) = r7\n r2 = #0\n syscfg = r2\n r2 = memuh(##0x500ffe)\n r3 = memuh(##0x300000)\n"
    "r2 = combine(r3.l,r2.l)\n r2 = not(r2)",
], ids=["load", "store"])
def test_an_access_across_pages_that_lie_apart(hexsim, bare_guest, engine, access):
    program = bare_guest(
        "r0 = ##0x2211\n memh(##0x500ffe) = r0\n r0 = ##0x4433\n memh(##0x300000) = r0\n"
        + mapping(0, 0, 0, ONE_MEGABYTE) + mapping(1, 0x200000, 0x500000, ONE_PAGE)
        + mapping(2, 0x201000, 0x300000, ONE_PAGE)
        + f"r0 = #1\n syscfg = r0\n r9 = ##0x200ffe\n r7 = ##~0x44332211\n {access}\n"
        "r2 = cmp.eq(r2,##0x44332211)\n" + EXIT_WITH_R2, V68)
    assert hexsim(f"--engine={engine}", "--allow-misaligned", program).returncode == 1


@pytest.mark.parametrize("offset, byte, result", [(0, 0x40, 2), (1, 0x41, 9), (2, 0x01, 513)])
def test_a_store_of_one_byte_changes_code_that_has_run(hexsim, bare_guest, engine, offset, byte, result):
    program = bare_guest(f"""
        r7 = #100
    1:  call constant
        r7 = add(r7,#-1)
        {{ p0 = cmp.eq(r7,#0); if (!p0.new) jump:t 1b }}
        r1 = ##constant
        memb(r1+#{offset}) = #{byte}
        call constant
        r2 = cmp.eq(r0,##{result})
        {EXIT_WITH_R2}
    constant: .word 0x78004020, 0x529fc000  // {{ r0 = #1; jumpr r31 }}
    """)
    assert hexsim(f"--engine={engine}", program).returncode == 1


def test_a_load_without_shuffling_sees_just_the_bytes_stored(hexsim, asm_guest, engine):
    program = asm_guest("""
        r1 = #0x77
        r9 = add(sp,#-8)
        memw(r9+#0) = ##0x04030201
        { memb(r9+#1) = r1; r8 = memw(r9+#0) }:mem_noshuf
        r0 = cmp.eq(r8,##0x04037701)""", V68)
    assert hexsim(f"--engine={engine}", program).returncode == 1


def test_the_global_pointer_has_no_low_bits(hexsim, asm_guest, engine):
    """QEMU 10 gives the same."""
    assert hexsim(f"--engine={engine}", asm_guest("r1 = #0xff\n gp = r1\n r0 = gp")).returncode == 0xc0


@pytest.mark.parametrize("local", [0, 8])
def test_a_name_means_the_global_symbol_before_a_local_one(hexsim, asm_guest, llvm_tool, tmp_path, local):
    program = asm_guest("nop\n .data\n .word 1\n .globl twin\n twin: .word 2, 3", "-g0", "-Wl,-Tdata=0x40000")
    subprocess.run([llvm_tool("llvm-objcopy"), f"--add-symbol=twin=.data:{local},local", program, tmp_path / "twins"],
                   check=True)
    assert "0x00040004 <twin>" in hexsim("--debug", "twins", input="x/1x twin").stdout
