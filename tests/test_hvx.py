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
