"""HVX instructions that the builtin tests do not reach."""


def test_scatter_gather_and_histograms_match_scalar_code(hexsim, guest, engine, hvx_length):
    program = guest("hvx_across_lanes.c", "-mcpu=hexagonv66", hvx=hvx_length)
    done = hexsim(f"--engine={engine}", f"--hvx-length={hvx_length}", program)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_scatter_that_faults_stores_nothing(hexsim, asm_guest, engine):
    # Only its last word is unmapped. The handler of SIGSEGV exits with the first.
    program = asm_guest("""
        r0 = #11; r1 = ##action; r2 = #0; r3 = #8; r6 = #134
        trap0(#1)
        r0 = ##offsets; r1 = #-1; r2 = ##target
        m0 = r1; v0 = vmem(r0+#0); v1 = vsplat(r1)
        vscatter(r2,m0,v0.w).w = v1
        r0 = #1; r6 = #94
        trap0(#1)
    handler:
        r0 = memw(##target)
        .data
        .balign 128
    offsets: .fill 31, 4, 0
        .word 0x10000000
    action: .word handler, 0, 0, 0, 0
    target: .word 42
    """, "-mcpu=hexagonv66", hvx=128)
    assert hexsim(f"--engine={engine}", "--hvx-length=128", program).returncode == 42


def test_a_scatter_takes_its_offsets_from_a_load_in_its_packet(hexsim, asm_guest, engine):
    """The old offsets reach a page that is in use, and the new ones another. The load must run just once."""
    program = asm_guest("""
        r0 = ##offsets; r1 = ##0x1ffff; r2 = ##target; r3 = #42
        m0 = r1; r4 = memw(r0+#0); memw(r2+#0) = r3
        v0 = #0; v1 = vsplat(r3)
        { v0.cur = vmem(r0++#1); vscatter(r2,m0,v0.w).w = v1 }
        r0 = sub(##offsets+128,r0); r1 = memw(##target+65536)
        r0 = add(r0,r1)
        .pushsection .data
        .balign 128
    offsets: .fill 64, 4, 65536
    target: .space 0x20000
        .popsection
    """, "-mcpu=hexagonv66", hvx=128)
    assert hexsim(f"--engine={engine}", "--hvx-length=128", program).returncode == 42
