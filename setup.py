"""For pip: builds hexsim with make, and puts the library and the compilers inside the Python package."""
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

BUILD = Path(os.environ.get("HEXSIM_BUILD", "build"))


class BuildWithMake(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        with tempfile.TemporaryDirectory() as prefix:
            goal = ["all"] if self.editable_mode else ["install", f"PREFIX={prefix}", "DESTDIR="]
            if subprocess.run(["make", "-s", f"-j{os.cpu_count()}", f"BUILD={BUILD}", *goal]).returncode:
                raise SystemExit("hexsim could not be built. On Debian, `./bootstrap demo` installs what it needs.")
            if not self.editable_mode:
                installed = Path(self.build_lib, "hexsim/_installed")
                shutil.rmtree(installed, ignore_errors=True)
                shutil.copytree(f"{prefix}/share/hexsim", installed / "share/hexsim")
                (installed / "lib").mkdir()
                shutil.copy(f"{prefix}/lib/libhexsim.so.1", installed / "lib")


class HasBinaries(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


(BUILD / "pip").mkdir(parents=True, exist_ok=True)
setup(version=re.findall(r'#define HEXSIM_VERSION "(.*)"', Path("sim/hexsim.h").read_text())[0],
      distclass=HasBinaries, cmdclass={"build_py": BuildWithMake},
      options={"build": {"build_base": f"{BUILD}/pip"}, "egg_info": {"egg_base": f"{BUILD}/pip"}})
