"""Nanoseconds for each turn of a loop that does something unusual, less those of an empty turn."""
import tempfile
from pathlib import Path

from bench.compare import median_seconds, parse_options
from tests.outside.toolchain import Toolchain, run, run_main

TURNS = 20_000_000
BOUND = 20
BODIES = {
    "nothing": "nop",
    "a misaligned load": "r2 = memw(r4+#0)",
    "a misaligned store": "memw(r4+#0) = r7",
    "a store beside code": "memw(r5+#0) = r7",
    "a read of UPCYCLE": "r3:2 = upcycle",
    "a new rounding mode": "{ usr = r10; r10 = xor(r10,r11) }",
}
PROGRAM = """
    .globl _start
_start:
    r0 = ##1f
    {{ r0 = and(r0,##-4096); r1 = #4096 }}
    {{ r2 = #7; r6 = #226 }}
    trap0(#1)
    {{ r4 = add(sp,#-63); r5 = ##2f; r10 = #0 }}
    {{ r11 = ##0xc00000; r7 = ##{turns} }}
    loop0(1f, r7)
1:  {body}
    {{ nop; nop }}:endloop0
    {{ r0 = #0; r6 = #94 }}
    trap0(#1)
2:  .word 0
"""


def main() -> int:
    options = parse_options(__doc__, [])
    tools = Toolchain(options.cache)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, body in enumerate(BODIES.values()):
            (folder / "loop.s").write_text(PROGRAM.format(turns=TURNS, body=body))
            run([*tools.hexagon_clang, "-nostdlib", "-static", "-fuse-ld=lld", "loop.s", "-o", str(index)], folder)
        empty, *others = median_seconds([[*options.simulator, "--allow-misaligned", folder / str(index)]
                                         for index in range(len(BODIES))], options.runs)
    for what, seconds in zip(list(BODIES)[1:], others):
        nanoseconds = (seconds - empty) / TURNS * 1e9
        print(f"{what:24}{nanoseconds:6.1f} ns, {'within' if nanoseconds <= BOUND else 'OVER'} {BOUND}")
    return 0


if __name__ == "__main__":
    run_main(main)
