"""A guest program, how to build it, and the result that others get from it."""
import hashlib
import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.outside.toolchain import ROOT, Command, Toolchain, fill_once, run

QEMU_SECONDS = 60
HOST_SECONDS = 1


@dataclass(frozen=True)
class Case:
    name: str
    commands: Sequence[Command]  # run in an empty folder, they leave ./program, and may leave a host twin, ./native
    arguments: Sequence[str | Path] = ()
    may_be_unusable: bool = False  # one of a large set, of which some do not build, end or pass anywhere
    output_varies: bool = False  # then only the status counts
    hexsim_options: Sequence[str] = ()


@dataclass(frozen=True)
class Outcome:
    status: int | None  # as a shell gives it, or None when time ran out
    output: str
    errors: str


def execute(command: Command, seconds: float) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            done = subprocess.run(command, cwd=scratch, timeout=seconds, stdin=subprocess.DEVNULL, capture_output=True)
        except subprocess.TimeoutExpired:
            return Outcome(None, "", f"still running after {seconds} s")
    status = done.returncode if done.returncode >= 0 else 128 - done.returncode
    return Outcome(status, done.stdout.decode("latin-1"), done.stderr.decode(errors="replace"))


def fingerprint(words: Sequence[str | Path]) -> str:
    """The project's own files count by content, so that an edit is noticed and checkouts can share a cache."""
    digest = hashlib.sha256()
    for word in words:
        ours = isinstance(word, Path) and any(word.is_relative_to(ROOT / name) for name in ("tests", "examples"))
        digest.update((Path(word).read_bytes() if ours else str(word).encode()) + b"\0")
    return digest.hexdigest()[:12]


def build(tools: Toolchain, case: Case) -> Path:
    """The folder that holds the case's program, or nothing if it may be unusable and does not build."""
    def fill(folder: Path) -> None:
        try:
            for command in case.commands:
                run(["nice", *command], folder)
        except subprocess.CalledProcessError as error:
            if not case.may_be_unusable or error.returncode < 0:
                raise
        for leftover in folder.glob("*.o"):
            leftover.unlink()
    recipe = fingerprint([word for command in case.commands for word in command])
    return fill_once(tools.cache / "guests" / f"{case.name}-{recipe}", fill)


@dataclass(frozen=True)
class Expectation:
    output: str = ""
    unusable: str = ""  # why the case says nothing about a simulator


def ask_peers(tools: Toolchain, case: Case, folder: Path) -> Expectation:
    if not (folder / "program").exists():
        return Expectation(unusable="does not build")
    on_host = execute([folder / "native", *case.arguments], HOST_SECONDS) if (folder / "native").exists() else None
    if on_host and on_host.status != 0:
        return Expectation(unusable="does not end on the host")
    on_qemu = execute([tools.qemu, folder / "program", *case.arguments], QEMU_SECONDS)
    if on_qemu.status != 0:
        return Expectation(unusable="fails on QEMU")
    if on_host and on_host.output != on_qemu.output:
        return Expectation(unusable="differs between QEMU and the host")
    return Expectation(on_qemu.output)


def expectation(tools: Toolchain, case: Case, folder: Path) -> Expectation:
    """What the built program prints on QEMU, and on the host if it has a twin."""
    def record(into: Path) -> None:
        (into / "result.json").write_text(json.dumps(vars(ask_peers(tools, case, folder))))
    recorded = fill_once(folder / f"expected-{fingerprint(case.arguments)}", record)
    return Expectation(**json.loads((recorded / "result.json").read_text()))
