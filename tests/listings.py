"""Compares the listing of hexsim --disassemble with llvm-objdump's."""
import re
import subprocess
from pathlib import Path

LINE = re.compile(r"^ *([0-9a-f]+):\s+(?:(?:[0-9a-f]{2} ){3}[0-9a-f]{2}\s+)?[0-9a-f]{8} (.*)", re.MULTILINE)
# The two choose among symbols differently, and llvm-objdump does not print :mem_noshuf.
IGNORED = re.compile(r" <[^<> ]+>|:mem_noshuf")


def normalise(text: str) -> str:
    if "// invalid" in text or "// padding" in text or "<unknown>" in text:
        return "<unknown>"
    return " ".join(IGNORED.sub("", text).split()).replace("} :", "}:")


def listing(*command: str | Path) -> dict[int, str]:
    """The text of each word, by its address."""
    lines = LINE.findall(subprocess.check_output(command, text=True))
    return {int(address, 16): normalise(text) for address, text in lines}


def compare_listings(hexsim: Path, objdump: str, program: Path, core: str) -> tuple[int, list[str]]:
    """Returns the number of words in LLVM's listing, and a line for each difference."""
    ours = listing(hexsim, f"--arch={core}", "--disassemble", program)
    theirs = listing(objdump, "-dz", f"--mcpu=hexagon{core}",
                     f"--mattr=+hvx{core},+audio,+cabac,+zreg,+hvx-ieee-fp,+hvx-qfloat", program)
    return len(theirs), [f"{address:x}: hexsim has {ours.get(address)!r}, LLVM {theirs.get(address)!r}"
                         for address in sorted(ours.keys() | theirs.keys()) if ours.get(address) != theirs.get(address)]
