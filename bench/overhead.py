"""Times hexsim with --coverage, --profile, --record and --timing beside a plain run."""
import tempfile

from bench.compare import median_seconds, parse_options, races
from tests.outside.toolchain import Command, Toolchain, run_main

BOUNDS = {"coverage": 2, "profile": 2, "record": 1.2, "timing": 3}
WITHOUT_LINES = ("flat", "startup")  # their programs are built without -g, so they have no coverage


def main() -> int:
    options = parse_options(__doc__, ["scalar", "hvx", "flat"])
    tools = Toolchain(options.cache)
    hexsim = [*options.simulator, f"--hvx-length={options.hvx_length}"]
    worst: dict[str, float] = {}
    print(f"{'workload':16}{'plain s':>10}" + "".join(f"{way + '/plain':>16}" for way in BOUNDS))
    with tempfile.TemporaryDirectory() as folder:
        for group, race in ((group, race) for group in options.groups for race in races(tools, options, group)):
            if options.match not in race.name:
                continue
            ways = [way for way in BOUNDS if way != "coverage" or group not in WITHOUT_LINES]
            commands: list[Command] = [[*hexsim, f"--{way}" + f"={folder}/{way}" * (way != "timing"), *race.on_hexsim]
                                       for way in ways]
            plain, *others = median_seconds([[*hexsim, *race.on_hexsim], *commands], race.runs)
            ratios = {way: seconds / plain for way, seconds in zip(ways, others)}
            worst |= {way: max(worst.get(way, 0), ratios[way]) for way in ways}
            cells = [f"{ratios[way]:16.2f}" if way in ways else f"{'-':>16}" for way in BOUNDS]
            print(f"{race.name:16}{plain:10.4f}{''.join(cells)}", flush=True)
    for way, ratio in worst.items():
        print(f"  --{way} takes at most {ratio:.2f}x a plain run, "
              f"{'within' if ratio <= BOUNDS[way] else 'OVER'} {BOUNDS[way]}x")
    return 0


if __name__ == "__main__":
    run_main(main)
