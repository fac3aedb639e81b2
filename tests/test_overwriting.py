"""No output of any front end overwrites an input, or another output."""
import json
import os
import shutil
import subprocess

import pytest
from conftest import BUILD

QEMU, SIM = "compat/qemu-hexagon", "compat/hexagon-sim"
HEXSIM_OUTPUTS = [f"hexsim --{name}={{}} " for name in ("trace", "stats", "profile", "coverage")]
SIM_OUTPUTS = [f"{SIM} {name} {{}} " for name in ("-O", "-E", "-S", "-t", "-m", "--pmu_statsfile", "--ihist")]
each_output = pytest.mark.parametrize("line", [
    *(line + "guest" for line in [*HEXSIM_OUTPUTS, f"{QEMU} -strace -D {{}} "]),
    *(line + "-- guest" for line in SIM_OUTPUTS)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def run(tmp_path, c_guest, standalone_c_guest):
    (tmp_path / "box").mkdir()
    for name in ("in.raw", "box/inner.raw"):
        (tmp_path / name).write_text("samples")
    (tmp_path / "link").symlink_to("in.raw")
    (tmp_path / "dangling").symlink_to("box/../new")
    os.link(tmp_path / "in.raw", tmp_path / "twin")
    shutil.copy("/bin/true", tmp_path / "native")

    def launch(line, stdin=os.devnull, stdout=subprocess.PIPE):
        for name in ("guest", "other.elf"):
            shutil.copy((standalone_c_guest if SIM in line else c_guest)("int main() { return 0; }"), tmp_path / name)
        program, *arguments = line.split()
        before = contents(tmp_path)
        with open(tmp_path / stdin) as file:
            done = subprocess.run([BUILD / program, *arguments], cwd=tmp_path, text=True, timeout=60, stdin=file,
                                  stdout=stdout, stderr=subprocess.PIPE)
        done.changed_nothing = contents(tmp_path) == before
        return done
    return launch


def assert_refused(done, reason):
    assert done.changed_nothing and reason in done.stderr
    assert done.returncode == (1 if "qemu" in done.args[0].name else 125)


@each_output
@pytest.mark.parametrize("path, arguments, reason", [
    ("./guest", "", "the program"), ("other.elf", "", "an ELF file"), ("native", "", "an ELF file"),
    ("twin", " link", "one of the arguments")])
def test_inputs_are_kept(run, line, path, arguments, reason):
    assert_refused(run(line.format(path) + arguments), f"will not write over {path}, which is {reason}")


@each_output
def test_redirected_input_is_kept(run, line):
    assert_refused(run(line.format("link"), stdin="twin"), "which is standard input")


@pytest.mark.parametrize("line", [
    "hexsim --profile other.elf guest",
    *(f"hexsim --trace=in.raw guest {word}" for word in ("-iin.raw", "--in=in.raw", "@link", "a,in.raw,b", "in.raw:2")),
    "hexsim --trace=new guest ./new",
    "hexsim --trace=dangling guest new",
    "hexsim --sandbox=box --trace=box/inner.raw guest /inner.raw",
    "hexsim --sysroot=box --trace=box/inner.raw guest /inner.raw",
    f"{SIM} --usefs box -S box/inner.raw guest -- inner.raw",
    f"{SIM} -I in.raw -O link guest",
    f"{SIM} -O in.raw -E other.elf guest",
    f"{QEMU} -0 name -strace -D guest guest",
])
def test_other_ways_to_name_an_input(run, line):
    assert_refused(run(line), "will not write over")


@pytest.mark.parametrize("line", [
    "hexsim --trace=new --stats=dangling guest", "hexsim --profile=twin --coverage=link guest",
    f"{SIM} -S new --pmu_statsfile ./new guest", f"{SIM} -O in.raw -t link guest", f"{SIM} -E new -S new guest"])
def test_two_outputs_do_not_share_a_file(run, line):
    assert_refused(run(line), "is named for two reports")


def test_what_is_no_input_is_written(run, tmp_path):
    assert run("hexsim --stats=in.raw guest box/inner.raw . in -i").returncode == 0
    assert json.loads((tmp_path / "in.raw").read_text())["packets"]
    assert run("hexsim --stats=/dev/null --trace=/dev/null guest /dev/null").returncode == 0
    assert run(f"{SIM} -O new -E new guest").returncode == 0


@pytest.mark.parametrize("line", ["hexsim --trace=/dev/stdout guest /dev/stdout",
                                  f"{QEMU} -strace -D /dev/stdout guest",
                                  f"{SIM} -O /dev/stdout -t /dev/stdout guest"])
def test_standard_output_is_added_to(run, tmp_path, line):
    with open(tmp_path / "in.raw", "a") as file:
        assert run(line, stdout=file).returncode == 0
    text = (tmp_path / "in.raw").read_text()
    assert text.startswith("samples") and ("trap0" in text or "exit_group(0)" in text)
