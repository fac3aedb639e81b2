"""Times hexsim with --coverage and with --profile beside a plain run. Neither may take more than twice as long."""
import tempfile

from bench.compare import median_seconds, parse_options, races
from tests.outside.toolchain import Command, Toolchain, run_main

BOUND = 2


def main() -> int:
    options = parse_options(__doc__, ["scalar", "hvx", "flat"])
    tools = Toolchain(options.cache)
    hexsim = [*options.simulator, f"--hvx-length={options.hvx_length}"]
    worst = 0.0
    print(f"{'workload':16}{'plain s':>10}{'coverage/plain':>16}{'profile/plain':>16}")
    with tempfile.TemporaryDirectory() as folder:
        for race in (race for group in options.groups for race in races(tools, options, group)):
            if options.match not in race.name:
                continue
            ways: list[list[str]] = [[], [f"--coverage={folder}/coverage"], [f"--profile={folder}/profile"]]
            commands: list[Command] = [[*hexsim, *way, *race.on_hexsim] for way in ways]
            plain, coverage, profile = median_seconds(commands, race.runs)
            worst = max(worst, coverage / plain, profile / plain)
            print(f"{race.name:16}{plain:10.4f}{coverage / plain:16.2f}{profile / plain:16.2f}", flush=True)
    print(f"  counting takes at most {worst:.2f}x a plain run, {'within' if worst <= BOUND else 'OVER'} {BOUND}x")
    return 0


if __name__ == "__main__":
    run_main(main)
