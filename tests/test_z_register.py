"""V66's Z register, by what its kernels are for: the expected values are those of plain convolutions."""
import random
import struct

import pytest
from test_builtins import each_engine_and_level

CHANCE = random.Random(66)
PIXELS, WEIGHTS = CHANCE.randbytes(1024), CHANCE.randbytes(128 * 8 * 9)
DATA = f"""
    .data
    .p2align 8
    pixels: .byte {','.join(map(str, PIXELS))}
    weights: .byte {','.join(map(str, WEIGHTS))}
    .comm results,512,128
    .text
"""
WRITE_RESULTS = "r1 = ##results\n" + "".join(f"vmem(r1+#{n}) = v{4 + n}\n" for n in range(4)) + """
    r0 = #1; r2 = #512; r6 = #64; trap0(#1); r0 = #0
"""


def convolution(first, stride, taps, lanes):
    """Four outputs of 32 channels, from pixels of 32 bytes. A vector of weights has four of each channel's."""
    pixels, weights = struct.unpack(f"1024{lanes}", PIXELS), struct.unpack(f"{len(WEIGHTS)}b", WEIGHTS)
    return struct.pack("<128i", *(
        sum(pixels[first + 32 * stride * output + at] * weights[at // 4 * 128 + 4 * channel + at % 4]
            for at in range(32 * taps)) for output in range(4) for channel in range(32)))


@pytest.mark.parametrize("core, first, stride, lanes", [(66, 0, 1, "ub"), (66, 160, 2, "ub"), (81, 96, 1, "b")])
@each_engine_and_level
def test_a_filter_slides_along_a_row(hexsim, asm_guest, core, first, stride, lanes, engine, host_level):
    """Nine taps take it round the register. Each load comes in the packet that last needs what it replaces."""
    step = f"v0.tmp = vmem(r3++#1); v7:4.w += vrmpyz(v0.b,r2.{lanes}++)"
    program = asm_guest(DATA + f"""
        r0 = ##pixels + {first & -128}
        r2 = ##pixels + {first + 96 * stride + 4 + (stride == 2)}
        r3 = ##weights
        r4 = ##pixels + 768
        v7 = vsplat(r3)
        p0 = cmp.eq(r0,r0); p1 = !cmp.eq(r0,r0)
        z = vmem(r0++#1)
        if (p0) z = vmem(r0+#0)
        if (p1) z = vmem(r4+#0)
        {{ v0.tmp = vmem(r3++#1); v7:4.w = vrmpyz(v0.b,r2.{lanes}) }}
        r2 = add(r2,#4); loop0(1f,#17)
    1:  {{ {step} }}
        {{ {step} }}
        {{ {step}; z = vmem(r2+#0) }}
        {{ {step} }}:endloop0
        {{ {step} }}
        {{ {step} }}
        {{ {step} }}
    """ + WRITE_RESULTS, f"-mv{core}", hvx=128)
    done = hexsim(f"--engine={engine}", f"--host-level={host_level}", program, text=False)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == convolution(first, stride, 9, "B" if lanes == "ub" else "b")


@pytest.mark.parametrize("text", ["z = vmem(r0+#0)", "v3:0.w += vrmpyz(v4.b,r0.ub)"])
@pytest.mark.parametrize("offset, length, reason", [(2, 128, "bit 1 of its pointer"), (0, 64, "vectors of 64 bytes")])
def test_what_no_kernel_shows_is_refused(hexsim, asm_guest, engine, text, offset, length, reason):
    done = hexsim(f"--engine={engine}", asm_guest(f"{DATA}r0 = ##pixels + {offset}\n{text}", "-mv66", hvx=length))
    assert done.returncode == 132 and "unsupported use of the Z register" in done.stderr and reason in done.stderr


@pytest.mark.parametrize("text", ["v7:4.w = vrmpyz(v0.b,r0.b)", "z = vmem(r0+#0)"])
def test_a_hot_loop_is_refused_as_well(hexsim, asm_guest, text):
    program = asm_guest(f"""{DATA}r0 = ##pixels; r1 = ##20000
        1: {text}
        r1 = add(r1,#-1); r2 = lsr(r1,#31); r0 += asl(r2,#1); p0 = cmp.gt(r1,#-2); if (p0) jump 1b
        r0 = #0""", "-mv66", hvx=128)
    assert hexsim(program).returncode == 132


def test_trace_and_debugger_show_both_halves(hexsim, asm_guest, tmp_path):
    program = asm_guest(DATA + "r0 = ##pixels\nz = vmem(r0+#1)\nv7:4.w = vrmpyz(v0.b,r0.b)\nr0 = #0", "-mv66", hvx=128)
    assert hexsim("--trace=trace", program).returncode == 0
    trace = (tmp_path / "trace").read_text()
    assert "v7:4.w = vrmpyz(v0.b,r0.b)" in trace and all(f" {name} = " in trace for name in ("z1", "v4", "v7"))
    commands = "stepi 2\nprint/u z1.ub[5]\nreverse-stepi\nprint/u z1.ub[5]\n"
    shown = [int(line) for line in hexsim("--debug", program, input=commands).stdout.splitlines() if line.isdigit()]
    assert shown == [PIXELS[133], 0]


def test_a_signal_handler_leaves_it_alone(hexsim, c_guest):
    program = c_guest("""
        #include "tests/guests/linux/linux.h"
        static _Alignas(256) uint8_t ones[128] = {[0 ... 127] = 1}, zeros[128];
        static void spoil(int signal, SignalInfo *info, Context *context) {
            __asm__ volatile("z = vmem(%0+#0)" : : "r"(zeros));
        }
        CASE(kept) {
            handle(SIGUSR1, spoil, 0);
            __asm__ volatile("z = vmem(%0+#0)" : : "r"(ones));
            raise(SIGUSR1);
            int sum;
            __asm__ volatile("r1 = #100; v4 = vmem(%1+#0); v3:0.w = vrmpyz(v4.b,r1.ub); %0 = vextract(v0,r1)"
                             : "=r"(sum) : "r"(ones) : "r1");
            CHECK(sum == 4);
        }""", "-mv66", hvx=128)
    assert hexsim(program, "kept").returncode == 0
