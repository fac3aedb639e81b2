"""make install and make deb. The installed tree is moved before it is used."""
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def output(*command, folder="/", **variables):
    return subprocess.check_output(command, text=True, errors="replace", cwd=folder, env=os.environ | variables)


def make(build_folder, *arguments):
    output("make", f"BUILD={os.path.relpath(build_folder, ROOT)}", *arguments, folder=ROOT)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, build_folder):
    if b"__asan_init" in (build_folder / "lib/libhexsim.so").read_bytes():
        pytest.skip("a sanitized build is not for installing")
    folder = tmp_path_factory.mktemp("install")
    make(build_folder, "install", f"DESTDIR={folder}/stage here", "PREFIX=/opt/dsp")
    return (folder / "stage here/opt/dsp").rename(folder / "moved")


def options_of(program):
    return set(re.findall(r"^  (?:-., )?(--[a-z-]+)", output(program, "--help"), re.M))


def complete(prefix, line):
    script = f""". /usr/share/bash-completion/bash_completion; . {prefix}/share/bash-completion/completions/hexsim
        COMP_LINE=$1 COMP_POINT=${{#1}}; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        compopt() {{ :; }}; _hexsim "$1"; printf '%s\\n' "${{COMPREPLY[@]}}" """
    words = re.findall(r"=|[^ =]+", line)
    return output("bash", "-c", script, "-", line, *words, folder=prefix, PATH=f"{prefix}/bin:/usr/bin:/bin").split()


def check_programs(prefix, program):
    assert sorted(os.listdir(prefix / "bin")) == ["hexsim", "hexsim-c++", "hexsim-cc", "hexsim-merge", "hexsim-test"]
    output(prefix / "bin/hexsim", "--engine=jit", program)
    assert "1 passed" in output(prefix / "bin/hexsim-test", "-X--engine=jit", program)
    output(prefix / "lib/hexsim/compat/qemu-hexagon", program)


def check_manuals_and_completion(prefix):
    for name in ("hexsim", "hexsim-test", "hexsim-merge"):
        options = options_of(prefix / "bin" / name)
        page = output("man", name, MANPATH=str(prefix / "share/man"), MANWIDTH="200", LC_ALL="C")
        assert "--coverage" in options and options <= set(re.findall(r"^ +(?:-., )?(--[a-z-]+)", page, re.M))
        assert options | {"--version"} <= {word.rstrip("=") for word in complete(prefix, f"{name} --")}
    assert complete(prefix, "hexsim --engine=i") == ["interp"]
    assert complete(prefix, "hexsim --hvx-length 6") == ["64"]
    assert complete(prefix, "hexsim-test suite --junit=inc") == ["include"]
    assert complete(prefix, "hexsim-merge reports --cob") == ["--cobertura="]
    assert complete(prefix, "hexsim --stats program --e") == []


def check_links(prefix):
    folder = prefix / "share/doc/hexsim"
    links = [page.parent / target for page in [*folder.glob("*.md"), *folder.glob("docs/*.md")]
             for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert folder / "docs/running.md" in links and [link for link in links if not link.exists()] == []
    assert {page.name for page in ROOT.glob("[CR]*.md")} == {page.name for page in folder.glob("*.md")}


def check_library(prefix, folder, compiler, kernel):
    """The example, changed to insist on the JIT."""
    example = (prefix / "share/hexsim/examples/library/host_test.c").read_text()
    load = "check(machine, hexsim_load("
    assert load in example
    choose = "check(machine, hexsim_set_option(machine, HEXSIM_OPTION_ENGINE, HEXSIM_ENGINE_JIT));"
    (folder / "host.c").write_text(example.replace(load, choose + load))
    flags = output("pkg-config", "--cflags", "--libs", "hexsim", PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
    output(compiler, "host.c", *shlex.split(flags), folder=folder)
    assert "0 of 4096" in output(folder / "a.out", kernel, LD_LIBRARY_PATH=str(prefix / "lib"))


def check_ctest(prefix, folder, *definitions):
    output("cmake", "-S", prefix / "share/hexsim/examples", "-B", folder, "-DCMAKE_BUILD_TYPE=Release",
           f"-DCMAKE_TOOLCHAIN_FILE={prefix}/share/hexsim/toolchain.cmake", *definitions)
    output("cmake", "--build", folder, MAKEFLAGS="")
    log = output("ctest", "--verbose", folder=folder)
    assert "0 tests failed out of 1" in log and f"Test command: {prefix}/bin/hexsim" in log
    assert "1 passed, 0 failed" in output(prefix / "bin/hexsim-test", "-X--hvx-length=128", folder)


# One test, since it uninstalls what it has checked.
def test_the_installed_tree_and_the_package(prefix, build_folder, tmp_path, guest, asm_guest, llvm_tool):
    check_programs(prefix, asm_guest("r0 = #0"))
    check_manuals_and_completion(prefix)
    check_links(prefix)
    check_library(prefix, tmp_path, llvm_tool("clang"), guest(ROOT / "examples/library/kernel.c", hvx=128))
    check_ctest(prefix, tmp_path / "linux")
    check_ctest(prefix, tmp_path / "standalone", "-DHEXSIM_OS=standalone")
    make(build_folder, "uninstall", f"PREFIX={prefix}")
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []

    make(build_folder, "deb")
    package = next(build_folder.glob(f"hexsim_{output(build_folder / 'hexsim', '--version').split()[1]}_*.deb"))
    assert re.search(r"libdw1.*libelf1", output("dpkg-deb", "--field", package, "Depends"))
    assert "libreadline" in output("dpkg-deb", "--field", package, "Depends")
    assert "libiberty (= " in output("dpkg-deb", "--field", package, "Built-Using")
    output("dpkg-deb", "--extract", package, tmp_path / "unpacked")
    licences = (tmp_path / "unpacked/usr/share/doc/hexsim/copyright").read_text()
    assert all(part in licences for part in ("elfutils", "libiberty", "musl", "libc++", "Permission is hereby"))
    check_links(tmp_path / "unpacked/usr")
    check_programs(tmp_path / "unpacked/usr", asm_guest("r0 = #0"))
    call = "import hexsim; print(hexsim.compile('int twice(int x) { return 2 * x; }').twice(21))"
    packages = f"{tmp_path}/unpacked/usr/lib/python3/dist-packages"
    assert output(sys.executable, "-Bc", call, PYTHONPATH=packages) == "42\n"
