"""Finds clang and the LLVM tools of its release."""
import os
import shutil
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = ["--target=hexagon-unknown-linux-musl", "-mcpu=hexagonv60"]


class ToolchainError(Exception):
    """Its text is for the user."""


def find_clang() -> str:
    named = os.environ.get("HEXSIM_CLANG")
    for name in [named] if named else ["clang-22", "clang-21", "clang-20", "clang-19", "clang"]:
        if path := shutil.which(name):
            return os.path.abspath(path)
    raise ToolchainError(f"HEXSIM_CLANG names {named}, which is not a program" if named else
                         "clang is not installed. On Debian, install clang-22, lld-22 and llvm-22.")


def llvm_tool(name: str) -> Path:
    tool = Path(find_clang()).resolve().with_name(name)
    if not tool.exists():
        raise ToolchainError(f"{name} is not beside clang in {tool.parent}. On Debian, install lld-22 and llvm-22.")
    return tool
