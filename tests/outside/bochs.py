"""Runs commands under Linux on a processor with AVX-512, which Bochs emulates. The machine has no network."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.outside.toolchain import ROOT, fill_once, run

LIBRARIES = "usr/lib/x86_64-linux-gnu"
SETTINGS = """
cpu: model=corei7_icelake_u, ips=200000000, reset_on_triple_fault=0
memory: guest=2048, host=2048
romimage: file={bochs}/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file={bochs}/usr/share/vgabios/vgabios.bin
display_library: term
vga: update_freq=1
sound: driver=dummy
speaker: enabled=0
clock: sync=none
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial
log: bochs.log
panic: action=fatal
error: action=ignore
info: action=ignore
"""
# The serial port is slow, and so is all that the kernel can do without. The tests need none of the features cleared.
KERNEL_OPTIONS = "console=ttyS0,115200 loglevel=1 clearcpuid=xsaves,xsavec,pku,fsrm mitigations=off cryptomgr.notests"
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /dev /tmp
mount -t proc proc /proc
mount -t devtmpfs dev /dev
cd /files
sh /script
stty -onlcr # waits for the output to drain
poweroff -f
"""


def fill_root(root: Path, bochs: Path, files: dict[str, Path], script: str) -> None:
    for folder in ("bin", "files"):
        (root / folder).mkdir(parents=True)
    shutil.copy(bochs / "bin/busybox", root / "bin")
    for name, file in files.items():
        shutil.copy(file, root / "files" / name)
        needs = subprocess.run(["ldd", file], text=True, capture_output=True).stdout
        for library in re.findall(r"/(\S+) \(0x", needs):
            (root / library).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(f"/{library}", root / library)
        if needs:
            run(["strip", "--strip-debug", name], root / "files")  # The emulated CD is slow.
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)


def make_cd(scratch: Path, bochs: Path, environment: dict[str, str]) -> None:
    cd, root = scratch / "cd", scratch / "root"
    cd.mkdir()
    with open(cd / "initrd", "wb") as archive:
        names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        subprocess.run([bochs / "bin/busybox", "cpio", "-o", "-H", "newc"], cwd=root, input=names, text=True,
                       stdout=archive, stderr=subprocess.PIPE, check=True)
    for file in ("vmlinuz", "usr/lib/ISOLINUX/isolinux.bin", "usr/lib/syslinux/modules/bios/ldlinux.c32"):
        shutil.copy(bochs / file, cd)
    (cd / "isolinux.cfg").write_text(f"default /vmlinuz initrd=/initrd {KERNEL_OPTIONS}\n")
    run([bochs / "usr/bin/xorriso", "-as", "mkisofs", "-o", "boot.iso", "-b", "isolinux.bin", "-no-emul-boot",
         "-boot-load-size", "4", "-boot-info-table", "cd"], scratch, environment)


def run_script(cache: Path, files: dict[str, Path], script: str) -> Iterator[str]:
    """Yields the console's lines as they come. The script starts in a folder that holds the files, by their keys."""
    bochs = fill_once(cache.resolve() / "bochs", lambda folder: run([ROOT / "tests/outside/get-bochs", "."], folder))
    environment = {**os.environ, "LD_LIBRARY_PATH": f"{bochs}/{LIBRARIES}:{bochs}/lib/x86_64-linux-gnu",
                   "LTDL_LIBRARY_PATH": f"{bochs}/{LIBRARIES}/bochs/plugins", "TERM": "vt100"}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        fill_root(scratch / "root", bochs, files, script)
        make_cd(scratch, bochs, environment)
        (scratch / "bochsrc").write_text(SETTINGS.format(bochs=bochs))
        (scratch / "commands").write_text("continue\nquit\n")  # Debian's build starts in its debugger.
        reader, writer = os.pipe()
        (scratch / "serial").symlink_to(f"/dev/fd/{writer}")
        with open(scratch / "output", "w") as output, open(reader, errors="replace") as console:
            emulator = subprocess.Popen([bochs / "usr/bin/bochs-bin", "-q", "-f", "bochsrc", "-rc", "commands"],
                                        cwd=scratch, env=environment, stdin=subprocess.DEVNULL, stdout=output,
                                        stderr=output, pass_fds=[writer])
            os.close(writer)
            try:
                for line in console:
                    yield line.rstrip()
            finally:
                emulator.kill()
                emulator.wait()
        if "soft power off" not in (said := (scratch / "output").read_text(errors="replace")):
            sys.exit(f"Bochs ended early:\n{said}")


def run_commands(cache: Path, files: dict[str, Path], commands: list[str]) -> list[tuple[int, str]]:
    """Gives each command's status, and its output with standard error."""
    script = "".join(f"echo @begin; {command}; echo @end $?\n" for command in commands)
    console = "\n".join(run_script(cache, files, script))
    return [(int(status), output) for output, status in re.findall(r"(?s)@begin\n(.*?)@end (\d+)", console)]
