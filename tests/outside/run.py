"""Runs real programs on hexsim, and compares each result with QEMU's and the host's."""
import argparse
import difflib
import os
import shlex
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.outside.case import Case, build, execute, expectation
from tests.outside.suites import SUITES
from tests.outside.toolchain import Toolchain, run, run_main

SIMULATOR_SECONDS = 300
REPORT_LINES = 20
INVALID_PACKET_STATUS = 132


def llvm_rejects_code(tools: Toolchain, folder: Path) -> bool:
    """clang may put two unused volatile loads of one register in a packet. That is invalid, but QEMU runs it."""
    return "<unknown>" in run([tools.llvm_tool("llvm-objdump"), "-d", "program"], folder)


def check(tools: Toolchain, simulator: list[str] | None, case: Case) -> str:
    """Returns the verdict, and prints the details of a failure."""
    folder = build(tools, case)
    expected = expectation(tools, case, folder)
    if expected.unusable and case.may_be_unusable:
        return f"skipped ({expected.unusable})"
    if expected.unusable:
        print(f"FAILED {case.name}: {expected.unusable} ({folder})", flush=True)
        return "failed"
    if not simulator:
        return "built"
    command = [*simulator, *case.hexsim_options, str(folder / "program"), *map(str, case.arguments)]
    outcome = execute(command, SIMULATOR_SECONDS)
    if outcome.status == 0 and (case.output_varies or outcome.output == expected.output):
        return "passed"
    if outcome.status == INVALID_PACKET_STATUS and case.may_be_unusable and llvm_rejects_code(tools, folder):
        return "skipped (has a packet that LLVM too calls invalid)"
    difference = difflib.unified_diff(expected.output.splitlines(), outcome.output.splitlines(), "expected", "printed",
                                      lineterm="")
    details = [shlex.join(command), *outcome.errors.splitlines(), *difference][:REPORT_LINES]
    print("\n    ".join([f"FAILED {case.name}: status {outcome.status}", *details]), flush=True)
    return "failed"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("selection", nargs="*", default=list(SUITES), metavar="SUITE[/PREFIX]",
                        help=f"suites, or cases by the start of their names (default: {' '.join(SUITES)})")
    parser.add_argument("--simulator", type=shlex.split, help="hexsim and its options; without it, only build")
    parser.add_argument("--cache", type=Path, required=True, help="the folder for tools, guests and expected results")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    for prefix in arguments.selection:
        if prefix.split("/")[0] not in SUITES:
            parser.error(f"{prefix} is in none of the suites: {', '.join(SUITES)}")
    if arguments.simulator:
        arguments.simulator[0] = os.path.abspath(arguments.simulator[0])  # Guests run in scratch folders.
    return arguments


def main() -> int:
    arguments = parse_arguments()
    tools = Toolchain(arguments.cache)
    total: Counter[str] = Counter()
    for prefix in arguments.selection:
        cases = [case for case in SUITES[prefix.split("/")[0]](tools) if case.name.startswith(prefix)]
        with ThreadPoolExecutor(arguments.jobs) as pool:
            verdicts = Counter(pool.map(partial(check, tools, arguments.simulator), cases))
        if not verdicts.keys() & {"passed", "failed", "built"}:
            print(f"FAILED {prefix}: no case can be run")
            verdicts["failed"] = 1
        print(f"{prefix}:", ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()), flush=True)
        total += verdicts
    if arguments.simulator:
        print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    run_main(main)
