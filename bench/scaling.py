"""Processor time and peak memory when a program, its symbols, its run or its threads are ten times the usual size."""
import argparse
import os
import subprocess
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

MOST_GROWTH = 15
FAULT_STATUS = -signal.SIGSEGV
LOOK_UPS = "break last\nbreak program.c:1\nprint total\ncontinue\nbacktrace\ncontinue\nreverse-stepi\ninfo locals\nc\n"
USES: dict[str, list[str]] = {
    "fault report": [],
    "--disassemble": ["--disassemble"],
    "--profile": ["--profile=profile"],
    "--coverage": ["--coverage=coverage"],
    "debugger": ["--debug"],
}
# Each program ends with a fault in `last`.
ENDING = """\
int total; __attribute__((noinline)) void last(void) { *(volatile int *)8 = total; }
void work(void);
void _start(void) { work(); last(); }
"""


def many_functions(scale: int) -> Iterator[str]:
    count = 2000 * scale
    for number in range(count):
        yield f"int kept{number};\nvoid step{number}(int n) {{\n    if (n & 1) total += kept{number};\n}}\n"
    yield "void (*const steps[])(int) = {\n"
    yield from (f"step{number},\n" for number in range(count))
    yield f"}};\nvoid work(void) {{ for (int i = 0; i < {count}; i++) steps[i](i); }}\n"


def many_labels(scale: int) -> Iterator[str]:
    yield '__asm__(".globl work\\n work:\\n"\n'
    yield from (f'"label{number}: jump label{number + 1}\\n"\n' for number in range(20000 * scale))
    yield f'"label{20000 * scale}: jumpr r31");\n'


def long_run(scale: int) -> Iterator[str]:
    yield "int data[4096];\nvoid step(unsigned n) { data[n % 4096] += total++; }\n"
    yield f"void work(void) {{ for (unsigned i = 0; i < {5000000 * scale}; i++) step(i); }}\n"


def many_calls(scale: int) -> Iterator[str]:
    """Functions of one packet, each called from its own place, many times."""
    count = 10000 * scale
    yield '__asm__(".globl work\\n work: allocframe(#0)\\n r2 = #200\\n 1:\\n"\n'
    yield from (f'"call leaf{number}\\n"\n' for number in range(count))
    yield '"r2 = add(r2,#-1)\\n p0 = cmp.eq(r2,#0)\\n if (!p0) jump ##1b\\n dealloc_return\\n"\n'
    yield from (f'".type leaf{number},@function\\n leaf{number}: jumpr r31\\n .size leaf{number},4\\n"\n'
                for number in range(count))
    yield ");\n"


def many_threads(scale: int) -> Iterator[str]:
    yield f"#define THREADS {1500 * scale}\n"
    yield Path(__file__).with_name("barrier.c").read_text()


JOBS: dict[str, Callable[[int], Iterator[str]]] = {
    "program size": many_functions, "symbol count": many_labels, "call sites": many_calls,
    "run length": long_run, "threads": many_threads}


def build(compiler: list[str], lines: Iterator[str], program: Path) -> Path:
    source = program.with_name("program.c")
    with source.open("w") as file:
        file.write(ENDING)
        file.writelines(lines)
    subprocess.run([*compiler, "-O0", "-ffunction-sections", source, "-o", program], check=True)
    return program


def cost(simulator: Path, options: list[str], program: Path) -> tuple[float, float]:
    """Seconds and megabytes. The latter cannot be less than this process takes, since the child starts as its copy."""
    with subprocess.Popen([simulator, "--max-threads=16000", *options, program], cwd=program.parent, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        assert process.stdin
        process.stdin.write(LOOK_UPS if "--debug" in options else "")
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != (0 if "--disassemble" in options else FAULT_STATUS):
        sys.exit(f"{program.name} ended wrongly with the options {options}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulator", type=Path, required=True)
    parser.add_argument("--compiler", type=str.split, required=True, help="builds a freestanding guest")
    parser.add_argument("--runs", type=int, default=3, help="of which the fastest counts")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    options = parser.parse_args()
    missed = []
    print(f"{'':30}{'1x s':>8}{'10x s':>8}{'ratio':>7}{'1x MB':>8}{'10x MB':>8}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for job in options.jobs:
            programs = [build(options.compiler, JOBS[job](scale), Path(folder, f"{job} {scale}x")) for scale in (1, 10)]
            for use, words in USES.items():
                (time, memory), (more_time, more_memory) = [
                    min(cost(options.simulator.resolve(), words, program) for _ in range(options.runs))
                    for program in programs]
                print(f"{job:15}{use:15}{time:8.3f}{more_time:8.3f}{more_time / time:7.1f}"
                      f"{memory:8.0f}{more_memory:8.0f}{more_memory / memory:7.1f}", flush=True)
                if more_time > MOST_GROWTH * time:
                    missed.append(f"{job} with {use}")
    if missed:
        sys.exit(f"more than {MOST_GROWTH} times the time: {', '.join(missed)}")


if __name__ == "__main__":
    main()
