"""Nanoseconds for each turn of a loop that does something unusual, less those of an empty turn."""
import tempfile
from pathlib import Path

from bench.compare import median_seconds, parse_options
from tests.outside.toolchain import Toolchain, run, run_main

# Each with its bound in nanoseconds, by which the number of turns goes.
BODIES = {
    "nothing": ("nop", 20),
    "a misaligned load": ("r2 = memw(r4+#0)", 20),
    "a misaligned store": ("memw(r4+#0) = r7", 20),
    "a store beside code": ("memw(r5+#0) = r7", 20),
    "a read of UPCYCLE": ("r3:2 = upcycle", 20),
    "a new rounding mode": ("{ usr = r10; r10 = xor(r10,r11) }", 20),
    "a gather of words": ("{ vtmp.w = vgather(r8,m0,v0.w).w; vmem(r9+#0) = vtmp.new }", 100),
    "a gather of halfwords": ("{ vtmp.h = vgather(r8,m0,v1.h).h; vmem(r9+#0) = vtmp.new }", 100),
    "a scatter of words": ("vscatter(r8,m0,v0.w).w = v2", 100),
    "a scatter of halfwords": ("vscatter(r8,m0,v1.h).h += v2", 100),
    "a histogram": ("{ v0.tmp = vmem(r12+#1); vhist }", 200),
}
NANOSECONDS = 400_000_000  # that a loop takes at its bound
PROGRAM = """
    .globl _start
_start:
    r0 = ##1f
    {{ r0 = and(r0,##-4096); r1 = #4096 }}
    {{ r2 = #7; r6 = #226 }}
    trap0(#1)
    {{ r4 = add(sp,#-63); r5 = ##2f; r10 = #0 }}
    {{ r11 = ##0xc00000; r7 = ##{turns} }}
    {{ r8 = ##region; r9 = ##region + 0x10000 }}
    {{ r12 = ##offsets; r2 = ##0xffff }}
    {{ m0 = r2; v0 = vmem(r12+#0) }}
    v1 = vmem(r12+#1)
    loop0(1f, r7)
1:  {body}
    {{ nop; nop }}:endloop0
    {{ r0 = #0; r6 = #94 }}
    trap0(#1)
2:  .word 0

    .data
    .balign 128
offsets:
    .rept 32
    .word (. - offsets) * 20011 % 0x10000
    .endr
    .rept 64
    .half (. - offsets) * 20011 % 0x10000
    .endr
    .lcomm region, 0x10080, 128
"""


def main() -> int:
    options = parse_options(__doc__, [])
    tools = Toolchain(options.cache)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, (body, bound) in enumerate(BODIES.values()):
            (folder / "loop.s").write_text(PROGRAM.format(turns=NANOSECONDS // bound, body=body))
            run([*tools.hexagon_clang, "-mv66", "-mhvx", "-nostdlib", "-static", "-fuse-ld=lld", "loop.s", "-o",
                 str(index)], folder)
        seconds = median_seconds([[*options.simulator, "--allow-misaligned", folder / str(index)]
                                  for index in range(len(BODIES))], options.runs)
    empty, *others = [time / (NANOSECONDS // bound) * 1e9 for time, (_, bound) in zip(seconds, BODIES.values())]
    for (what, (_, bound)), nanoseconds in zip(list(BODIES.items())[1:], others):
        print(f"{what:24}{nanoseconds - empty:6.1f} ns, {'within' if nanoseconds - empty <= bound else 'OVER'} {bound}")
    return 0


if __name__ == "__main__":
    run_main(main)
