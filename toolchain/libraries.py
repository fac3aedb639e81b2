"""Where the Hexagon libraries are kept. Each is built on first use, into a folder named after what went into it."""
import fcntl
import hashlib
import importlib
import os
import shutil
from pathlib import Path
from typing import NamedTuple, Optional

from toolchain.tools import HERE, ToolchainError

INSTALLED = HERE / "libraries"


def cache_folder() -> Path:
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("HEXSIM_CACHE") or Path(user_cache, "hexsim")).absolute()


class Library(NamedTuple):
    recipe: str  # a module of toolchain/recipes, whose build(folder, scratch) fills the folder
    inputs: list[str]  # patterns for the other files that shape it

    @property
    def name(self) -> str:
        patterns = [f"recipes/{self.recipe}.py", *self.inputs]
        files = [file for pattern in patterns for file in sorted(HERE.glob(pattern))]
        return f"{self.recipe}-{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}"

    def find(self) -> Optional[Path]:
        name = self.name
        return next((folder / name for folder in (INSTALLED, cache_folder()) if (folder / name).is_dir()), None)

    def get(self) -> Path:
        return self.find() or self.build()

    def build(self) -> Path:
        """Compilers that start together wait for one of them, and the folder appears whole or not at all."""
        folder = cache_folder() / self.name
        scratch = folder.with_suffix(".draft")
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock = folder.with_suffix(".lock").open("w")
        except OSError as error:
            raise ToolchainError(f"cannot keep the libraries in {folder.parent}: {error.strerror}. "
                                 "Name another folder with HEXSIM_CACHE.") from None
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                shutil.rmtree(scratch, ignore_errors=True)  # of a build that was killed
                try:
                    (scratch / "result").mkdir(parents=True)
                    importlib.import_module(f"toolchain.recipes.{self.recipe}").build(scratch / "result", scratch)
                    (scratch / "result").rename(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
        return folder


C = Library("libc", ["recipes/syscall_arch.h", "recipes/__config_site", "runtime/strncasecmp.c"])
RUNTIME = Library("runtime", ["runtime/**/[a-z]*.*", "include/hexsim_*.h", "../examples/standalone/start.S",
                              "../examples/standalone/supervisor.h", "recipes/libc.py", *C.inputs])
CXX = Library("libcxx", ["recipes/__config_site"])
