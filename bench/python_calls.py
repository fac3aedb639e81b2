"""What a call from Python costs. It fails if an empty call takes 10 microseconds, or if an array is copied twice."""
import sys
import time
import timeit
import tracemalloc
from collections.abc import Callable

import numpy as np

import hexsim

SOURCE = """
    void empty(void) {}
    int add(int a, int b) { return a + b; }
    void reads(const char *bytes) {}
    void writes(char *bytes) {}"""
TARGET_MICROSECONDS, LARGE = 10, 16 << 20


def microseconds(action: Callable[[], object], times: int) -> float:
    return min(timeit.repeat(action, number=times, repeat=7, timer=time.process_time)) / times * 1e6


def main() -> None:
    kernel = hexsim.compile(SOURCE)
    small, large = np.ones(1024, np.uint8), np.ones(LARGE, np.uint8)
    resident, target = kernel.machine.array(large), np.ones_like(large)
    empty = microseconds(lambda: kernel.empty(), 20000)
    for name, cost in [("an empty function", empty),
                       ("two integers", microseconds(lambda: kernel.add(1, 2), 20000)),
                       ("1 KB, in and out", microseconds(lambda: kernel.writes(small), 2000)),
                       ("16 MB, in", microseconds(lambda: kernel.reads(large), 5)),
                       ("16 MB, in and out", microseconds(lambda: kernel.writes(large), 5)),
                       ("16 MB in the guest's memory", microseconds(lambda: kernel.writes(resident), 2000)),
                       ("NumPy's own copy of 16 MB", microseconds(lambda: np.copyto(target, large), 5))]:
        print(f"{name:30}{cost:10.1f} us")
    tracemalloc.start()
    kernel.writes(large)
    temporary = tracemalloc.get_traced_memory()[1]
    print(f"temporary memory for 16 MB    {temporary:10} bytes")
    sys.exit(empty >= TARGET_MICROSECONDS or temporary > LARGE // 100)


if __name__ == "__main__":
    main()
