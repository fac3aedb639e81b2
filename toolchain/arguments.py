"""Reads as much of a clang command line as the driver has to know."""
import re
import shlex
from pathlib import Path

from toolchain.tools import ToolchainError

# Options whose value is the next word.
SEPARATE = re.compile(r"-([oxIDULluzeTGB]|M[FTQJ]|X\w+|mllvm|target|-param|-sysroot|-config|i(nclude|nclude-pch|macros"
                      r"|system|quote|dirafter|sysroot|prefix|withprefix\w*)|-serialize-diagnostics|working-directory)")
HEADER = re.compile(r".*(\.(h|hh|hpp|hxx|H)|-header)")


def read_response_files(words: list[str], inside: tuple[str, ...] = ()) -> list[str]:
    """Replaces each @FILE by its words. Like clang, it leaves one that cannot be read as it is."""
    result = []
    for word in words:
        if not word.startswith("@") or word in inside or not Path(word[1:]).is_file():
            result.append(word)
            continue
        try:
            data = Path(word[1:]).read_bytes()
            wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
            text = data.decode("utf-16" if wide else "utf-8-sig", "surrogateescape")
            result += read_response_files(shlex.split(text), (*inside, word))
        except (OSError, ValueError) as error:
            raise ToolchainError(f"cannot read {word[1:]}: {error}") from None
    return result


class Arguments:
    def __init__(self, words: list[str]) -> None:
        self.options: list[str] = []  # with separate values joined on
        self.inputs: list[str] = []  # each file's language as -x gave it, or else its name
        language = "none"
        rest = iter(read_response_files(words))
        for word in rest:
            if word == "-" or not word.startswith("-"):
                self.inputs.append(word if language == "none" else language)
                continue
            self.options.append(word + next(rest, "") if SEPARATE.fullmatch(word) else word)
            if word.startswith("-x"):
                language = self.options[-1][2:]

    def last(self, pattern: str) -> str:
        """The last option that matches, which is the one that counts, or else nothing."""
        return next((option for option in reversed(self.options) if re.fullmatch(pattern, option, re.S)), "")

    @property
    def makes_code(self) -> bool:
        return not self.last(r"-E|-M|-MM|-fsyntax-only|--precompile|--analyze")

    @property
    def links(self) -> bool:
        has_input = self.last(r"-l.*|-Wl,.*|-Xlinker.*") or not all(map(HEADER.fullmatch, self.inputs))
        return bool(has_input) and self.makes_code and not self.last("-c|-S")
