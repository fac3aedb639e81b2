"""Times hexsim --check beside a plain run, and Valgrind's Memcheck beside the native twin."""
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.compare import FLAT_SIZES, Race, median_seconds, parse_options, races
from tests.outside.toolchain import ROOT, Command, Toolchain, run, run_main

BOUNDS = {"heap,stack,align": 3, "default": 10}
MEMCHECK = ["valgrind", "--tool=memcheck", "--quiet", "--log-file=/dev/null"]
TWIN_ARCH = "x86-64-v3"  # Valgrind has no AVX-512


def with_undefined_bytes(compiler: Path, hvx_length: int) -> Iterator[Race]:
    """These have no twins, and no bound."""
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(ROOT.glob("bench/workloads/undefined/*.c")):
            run([compiler, "-O2", f"-mhvx-length={hvx_length}b", source, "-o", "guest"], Path(folder))
            yield Race(source.stem, [], [Path(folder, "guest")], [], 3)


def is_long(race: Race) -> bool:
    """Memcheck would take minutes for the largest size."""
    suite, _, size = race.name.partition(" ")
    return suite in FLAT_SIZES and int(size) == FLAT_SIZES[suite][-1]


def main() -> int:
    options = parse_options(__doc__, ["scalar", "embedded", "hvx", "flat"])
    options.twin_arch = TWIN_ARCH
    tools = Toolchain(options.cache)
    hexsim = [*options.simulator, f"--hvx-length={options.hvx_length}"]
    has_memcheck = shutil.which(MEMCHECK[0])
    worst = dict.fromkeys(BOUNDS, 0.0)

    def report(race: Race) -> list[float]:
        commands: list[Command] = [[*hexsim, f"--check={checks}", *race.on_hexsim] for checks in BOUNDS]
        plain, *checked = median_seconds([[*hexsim, *race.on_hexsim], *commands], race.runs)
        ratios = [seconds / plain for seconds in checked]
        row = f"{race.name:18}{plain:9.3f}{ratios[0]:18.2f}{ratios[1]:9.2f}{checked[1]:9.3f}"
        if race.native and has_memcheck:
            native, memcheck = median_seconds([race.native, [*MEMCHECK, *race.native]], 1)
            row += f"{memcheck / native:17.1f}{memcheck:12.3f}"
        print(row, flush=True)
        return ratios

    print(f"{'workload':18}{'plain s':>9}{'heap,stack,align':>18}{'all four':>9}{'its s':>9}"
          f"{'Memcheck/native':>17}{'Memcheck s':>12}")
    for group in options.groups:
        for race in races(tools, options, group):
            if options.match in race.name and not is_long(race):
                worst = {checks: max(worst[checks], ratio) for checks, ratio in zip(BOUNDS, report(race))}
    for checks, ratio in worst.items():
        print(f"  --check={checks} takes at most {ratio:.2f}x a plain run, "
              f"{'within' if ratio <= BOUNDS[checks] else 'OVER'} {BOUNDS[checks]}x")
    for race in with_undefined_bytes(Path(options.simulator[0]).absolute().with_name("hexsim-cc"), options.hvx_length):
        if options.match in race.name:
            report(race)
    if not has_memcheck:
        print("  Memcheck is left out, since valgrind is not installed")
    return 0


if __name__ == "__main__":
    run_main(main)
