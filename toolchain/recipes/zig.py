"""Gets zig, whose package is the one place in Debian and conda-forge that has musl and arithmetic for Hexagon."""
import os
import re
import shutil
from pathlib import Path

from toolchain.recipes.jobs import announce, run
from toolchain.tools import ToolchainError

VERSION = "0.15.2"


def get_zig(scratch: Path) -> tuple[str, Path]:
    """Gives the program and the folder of its libraries' sources."""
    named = os.environ.get("ZIG")
    zig = shutil.which(named or "zig")
    if zig and run([os.path.abspath(zig), "version"], scratch).strip() == VERSION:
        zig = os.path.abspath(zig)
    elif named:
        raise ToolchainError(f"ZIG names {named}, which is not zig {VERSION}")
    elif micromamba := shutil.which("micromamba"):
        announce(f"fetching zig {VERSION} from conda-forge, for the sources of the C and C++ libraries")
        run([os.path.abspath(micromamba), "create", "--yes", "--quiet", "--prefix", scratch / "zig", "--channel",
             "conda-forge", f"zig={VERSION}"], scratch)
        zig = f"{scratch}/zig/bin/zig"
    else:
        raise ToolchainError(f"the C and C++ libraries are built from sources that come with zig {VERSION}. Install "
                             f"micromamba, which fetches it from conda-forge, or install that zig and set ZIG to its "
                             "path. Then run this again.")
    return zig, scratch / re.findall(r'lib_dir = "(.*)"', run([zig, "env"], scratch))[0]
