"""The rules of the source tree's structure. `make layers` prints what breaks them."""
import os
import re
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]

# A room is a folder without its subfolders, or one module. It may use its own row and those below.
ROWS = [
    ["cli", "cli/runner", "cli/merge", "gen", "gen/lower"],
    ["debugger/debugger"],
    ["debugger/gdb", "debugger/commands"],
    ["debugger/control"],
    ["debugger/values"],
    ["sim/library", "sim/hexsim"],
    ["sim/machine"],
    ["sim/linux", "sim/standalone"],
    ["sim/observers", "sim/timing", "sim/check", "sim/devices"],
    ["sim/core", "sim/host", "sim/os"],
    ["loader", "hvx", "hvx/isa"],
    ["exec/engine"],
    ["exec/jit", "exec/jit/x86", "exec/jit/vector"],
    ["exec/interp"],
    ["exec/reference"],
    ["exec/translate", "exec/profile"],
    ["exec/hooks"],
    ["exec/isa", "exec/cpu", "exec/memory"],
    ["decode"],
    ["base"],
]
STRANGERS = [{"debugger/gdb", "debugger/commands"}, {"sim/linux", "sim/standalone"}]
# These may use any room, and no room may use them.
OUTSIDE = {"bench", "docs", "examples", "packaging", "python", "tests", "toolchain"}
# What gen/ writes into the build folder belongs to the room that it is made for.
GENERATED = {"gen/opcodes": "decode", "gen/rows": "decode", "gen/actions": "exec/isa",
             "gen/scalar_semantics": "exec/isa", "gen/hvx_semantics": "hvx", "gen/templates": "exec/jit",
             "gen/vector_templates": "exec/jit"}

ROW_OF = {room: index for index, row in enumerate(ROWS) for room in row}
SOURCE_SUFFIXES = (".c", ".h", ".def", ".inc", ".S")


class Use(NamedTuple):
    user: str
    how: str
    used: str

    def __str__(self) -> str:
        return " ".join(self)


def module_of(file: str) -> str:
    """x.c, x.h and x.def are one module."""
    return os.path.splitext(file)[0]


def room_of(file: str) -> str | None:
    generated = [room for prefix, room in GENERATED.items() if file.startswith(prefix)]
    return next((room for room in (*generated, module_of(file), os.path.dirname(file)) if room in ROW_OF), None)


def read_sources(root: Path = ROOT) -> dict[str, str]:
    """The text of each file that must be in a room, by its path."""
    folders = [folder for folder in root.iterdir() if folder.name not in OUTSIDE
               and not folder.name.startswith((".", "build")) and not (folder / "gen/stamp").exists()]
    files = [*root.glob("*"), *(file for folder in folders for file in folder.rglob("*"))]
    return {str(file.relative_to(root)): file.read_text() for file in sorted(files) if file.suffix in SOURCE_SUFFIXES}


def includes(sources: dict[str, str]) -> Iterator[Use]:
    """Those of the project's own files, however they are spelled."""
    for file, text in sources.items():
        for quote, name in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.M):
            beside = os.path.normpath(PurePosixPath(file).parent / name)
            if quote == '"' and beside in sources:
                yield Use(file, "includes", beside)
            elif quote == '"' or name in sources or name.split("/")[0] in OUTSIDE:
                yield Use(file, "includes", os.path.normpath(name))


def references(sources: dict[str, str], build: Path) -> Iterator[Use]:
    """What the objects take from each other. Includes alone miss it where a header declares another file's names."""
    objects = {str(path): file for file in sources
               if file.endswith(".c") and (path := build / f"{module_of(file)}.o").exists()}
    listing = subprocess.check_output(["nm", "--portability", "-A", "--extern-only", *objects], text=True)
    symbols = [(objects[path], name, kind) for path, name, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.M)]
    defined = [(name, file) for file, name, kind in symbols if kind in "TDBR"]
    # Several programs may each define a name.
    counts = Counter(name for name, _ in defined)
    homes = {name: file for name, file in defined if counts[name] == 1}
    return (Use(file, f"takes {name} from", homes[name])
            for file, name, kind in symbols if kind == "U" and name in homes)


def misplaced(sources: dict[str, str], uses: list[Use]) -> Iterator[str]:
    yield from (f"no room: {file}" for file in sources if not room_of(file))
    for use in uses:
        user, used = room_of(use.user), room_of(use.used)
        if user and (not used or ROW_OF[used] < ROW_OF[user]):
            yield f"upward: {use}"
        elif {user, used} in STRANGERS:
            yield f"strangers: {use}"


def shortest_paths(uses: list[Use]) -> dict[str, dict[str, list[Use]]]:
    """From each module to each other one that it reaches."""
    graph: dict[str, dict[str, Use]] = {}
    for use in uses:
        graph.setdefault(module_of(use.user), {}).setdefault(module_of(use.used), use)
    paths: dict[str, dict[str, list[Use]]] = {start: {start: []} for start in graph}
    for start, found in paths.items():
        queue = deque([start])
        while queue:
            module = queue.popleft()
            for reached, use in graph.get(module, {}).items():
                if reached not in found:
                    found[reached] = [*found[module], use]
                    queue.append(reached)
    return paths


def cycles(uses: list[Use], are_apart: Callable[[str, str], bool]) -> Iterator[str]:
    """For each module, the shortest way to another and back, if there is one."""
    paths = shortest_paths(uses)
    for start, found in paths.items():
        trips = [found[other] + paths[other][start] for other in found
                 if other != start and start in paths.get(other, {}) and are_apart(start, other)]
        if trip := min(trips, key=len, default=None):
            first = trip.index(min(trip))
            yield "cycle: " + "; ".join(map(str, trip[first:] + trip[:first]))


def offences(sources: dict[str, str], taken: list[Use]) -> list[str]:
    def are_apart(one: str, other: str) -> bool:
        """A file with no header may be part of a module in its room, as a handler is of the table that calls it."""
        return f"{one}.h" in sources and f"{other}.h" in sources or room_of(one) != room_of(other)

    included = list(includes(sources))
    return sorted({*misplaced(sources, included + taken), *cycles(included, lambda one, other: True),
                   *cycles(taken, are_apart)})


if __name__ == "__main__":
    tree = read_sources()
    sys.exit("\n".join(offences(tree, list(references(tree, Path(sys.argv[1]))) if sys.argv[1:] else [])) or None)
