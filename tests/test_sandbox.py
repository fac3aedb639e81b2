"""--sandbox, and what no guest may reach even without it. Each escape is also shown to work where nothing stops it."""
import errno
import mmap
import os
import re
import shutil
import stat
import subprocess

import pytest

from tests.test_linux_calls import CASES, cases_of

ESCAPES = cases_of("escapes")
REACHED = 42
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can do it at all")


@pytest.fixture(scope="module")
def probes(guest):
    return guest("linux/probes.c")


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "secret").write_text("secret")
    (folder / "link").symlink_to("secret")
    return folder


@pytest.fixture
def box(tmp_path, outside):
    folder = tmp_path / "the böx"
    (folder / "sub").mkdir(parents=True)
    (folder / "sub/file").write_text("inside")
    (folder / "to_secret").symlink_to("../outside/secret")
    (folder / "to_nothing").symlink_to("../outside/nothing")
    (folder / "to_outside").symlink_to(outside)
    (folder / "script").write_text(f"#!/bin/sh\nexit {REACHED}\n")
    (folder / "script").chmod(0o755)
    (folder / "privileged").touch()
    (folder / "privileged").chmod(0o4700)
    return folder


@pytest.fixture
def stranger():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as process:
        yield process


def state_of(folder):
    return [(path, path.lstat().st_mode, path.lstat().st_ctime_ns, path.is_file() and path.read_bytes())
            for path in [folder, *sorted(folder.iterdir())]]


def errors(done):
    assert done.returncode == 0, done.stderr
    return [errno.errorcode.get(int(word, 16), "ok") for word in done.stdout.split()]


@pytest.mark.parametrize("confined", [True, False], ids=["confined", "free"])
@pytest.mark.parametrize("escape", ESCAPES)
def test_escape(hexsim, guest, box, outside, stranger, escape, confined):
    before = state_of(outside)
    directory = os.open(outside, os.O_RDONLY)
    with open(outside / "secret") as inherited, open(outside / "secret", "a") as output:
        done = hexsim(*["--sandbox=."] * confined, guest("linux/escapes.c"), escape, outside, stranger.pid,
                      inherited.fileno(), cwd=box, stdin=directory, stdout=output, pass_fds=[inherited.fileno()])
    os.close(directory)
    assert done.returncode == (0 if confined else REACHED), done.stderr
    assert not confined or state_of(outside) == before


def test_a_path_that_changes_during_its_call(build_folder, c_guest, box, outside):
    """It lies in a shared file, and the test keeps making it empty, as a second program in the sandbox could."""
    path = os.fsencode(outside / "secret")
    (box / "path").write_bytes(path + bytes(4096))
    program = c_guest(f"""int main(void) {{
        const char *path = (char *)system_call(222, 0, 4096, 1, 1, system_call(56, -100, "path", 0), 0);
        CHECK(path[1] == {path[1]});
        for (int i = 0; i < 100000; i++)
            if (system_call(48, -100, path, 0) == 0) return {REACHED};
        return 0;
    }}""")
    with open(box / "path", "r+b") as file, mmap.mmap(file.fileno(), 0) as shared:
        with subprocess.Popen([build_folder / "hexsim", "--sandbox=.", program], cwd=box) as process:
            while process.poll() is None:
                for first in b"\0/" * 1000:
                    shared[0] = first
    assert process.returncode == 0


SEMIHOSTING_ESCAPES = {
    "open": 'CALL(0x01, WORD("../outside/secret"), 0, 17) != -1',
    "create": 'CALL(0x01, WORD("to_nothing"), 4, 10) != -1',
    "remove": 'CALL(0x0e, NAME("to_outside/secret")) == 0',
    "rename": 'CALL(0x0f, NAME("../outside/secret"), NAME("mine")) == 0',
    "stat": 'CALL(0x103, WORD("to_secret"), WORD((char[64]){0})) == 0',
    "access": 'CALL(0x105, WORD("to_secret"), 0) == 0',
    "opendir": '(int)semihost(0x180, WORD("to_outside"), 0) != 0',
    "mkdir": '(int)semihost(0x183, WORD("../outside/new"), 0755) == 0',
    "system": 'CALL(0x12, NAME(": >../outside/made")) == 0',
}


@pytest.mark.parametrize("confined", [True, False], ids=["confined", "free"])
@pytest.mark.parametrize("escape", SEMIHOSTING_ESCAPES)
def test_semihosting_escape(hexsim, standalone_c_guest, box, outside, escape, confined):
    cases = "".join(f"if (*argv[1] == 'a' + {i}) return {test} ? {REACHED} : 0;\n"
                    for i, test in enumerate(SEMIHOSTING_ESCAPES.values()))
    program = standalone_c_guest("""#define WORD(pointer) (uint32_t)(pointer)
        #define NAME(text) WORD(text), sizeof text - 1
        #define CALL(number, ...) (int)semihost(number, WORD(((uint32_t[]){__VA_ARGS__})), 0)
        int main(int argc, char **argv) {""" + cases + "return 1; }")
    before = state_of(outside)
    done = hexsim(*["--sandbox=."] * confined, "--allow-host-commands", program,
                  chr(ord("a") + list(SEMIHOSTING_ESCAPES).index(escape)), cwd=box)
    assert done.returncode == (0 if confined else REACHED), done.stderr
    assert not confined or state_of(outside) == before


@pytest.mark.parametrize("source, name", [case for case in CASES
                                          if not case[1].startswith(("host_program", "own_program_by_process_id"))])
def test_ordinary_calls_work(hexsim, guest, tmp_path, source, name):
    shutil.copy(guest(f"linux/{source}.c"), tmp_path / "p")
    done = hexsim("--timeout=30", "--sandbox=.", "--max-disk=8G", "./p", name)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_the_folder_is_the_root(hexsim, probes, box):
    (box / "sub/absolute").symlink_to("/sub/file")

    def run(*words):
        return hexsim(f"--sandbox={box}", probes, *words, input="input").stdout

    assert run("show_each", "sub/file", "/../sub/file", "sub/absolute", "/dev/stdin") == 3 * "inside" + "input"
    assert [run("show_directory", path) for path in (".", "..", "sub")] == ["/", "/", "/sub"]
    assert hexsim(f"--sandbox={box}", probes, "show_each", "/proc/self/exe", "/proc/self/exe",
                  text=False).stdout == 2 * probes.read_bytes()[:256]
    assert run("name_of_descriptor", "sub/absolute") == "/sub/file"


def test_only_harmless_devices_are_lent(hexsim, probes, box):
    lent = ["/dev/null", "/dev/zero", "/dev/urandom", "/dev/stdout"]
    done = hexsim(f"--sandbox={box}", probes, "write_each", *lent, "/dev/tty", "/dev", "/proc/self/exe")
    assert errors(done) == ["ok"] * 4 + ["ENOENT", "ENOENT", "EACCES"]


@as_root
def test_device_files(hexsim, probes, box):
    assert errors(hexsim("--sandbox=.", probes, "make_null_device", cwd=box)) == ["EPERM"]
    if errors(hexsim(probes, "make_null_device", cwd=box)) != ["ok"]:
        pytest.skip("this container forbids making devices")
    assert stat.S_ISCHR((box / "null").stat().st_mode)
    done = hexsim("--sandbox=.", probes, "open_each", "null", cwd=box)
    assert errors(done) == ["EACCES"] and "device files" in done.stderr


@as_root
def test_root_stays_itself(hexsim, probes, box, outside):
    for options, folder, result in [["--sandbox=."], box, "EPERM"], [[], outside, "ok"]:
        assert errors(hexsim(*options, probes, "give_file_away", cwd=folder)) == [result]
        assert errors(hexsim(*options, probes, "change_user", cwd=folder)) == ["ok", result]


def test_mounts_are_not_entered(build_folder, probes, box):
    if subprocess.run(["unshare", "-Urm", "true"], capture_output=True).returncode:
        pytest.skip("this user cannot have a mount namespace")
    for options, result in [["--sandbox=."], "EXDEV"], [[], "ok"]:
        done = subprocess.run(["unshare", "-Urm", "sh", "-c", 'mount --bind ../outside sub && exec "$@"', "sh",
                               build_folder / "hexsim", *options, probes, "open_each", "sub/secret", "sub"],
                              cwd=box, capture_output=True, text=True)
        assert errors(done) == [result] * 2


@pytest.mark.parametrize("options, result", [(["--sandbox=."], "EPERM"), ([], "ok")])
def test_terminal_can_be_asked_but_not_controlled(hexsim, probes, options, result):
    master, terminal = os.openpty()
    assert errors(hexsim(*options, probes, "use_terminal", stdin=terminal)) == ["ok", result, result, "ENOTTY"]
    os.close(master)
    os.close(terminal)


@pytest.mark.parametrize("options, status", [(["--sandbox=."], 0), ([], -10)])
def test_signal_to_the_group_reaches_only_the_programs_processes(hexsim, probes, options, status):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0) as bystander:
        assert hexsim(*options, probes, "signal_own_group", process_group=bystander.pid).returncode == 0
    assert bystander.returncode == status


@pytest.mark.parametrize("killed", [False, True])
def test_no_child_outlives_the_run(build_folder, probes, tmp_path, killed):
    command = [build_folder / "hexsim", f"--sandbox={tmp_path}", "--timeout=100", probes, "leave_children"]
    with subprocess.Popen(command + ["stay"] * killed, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        if killed:
            process.kill()
        assert process.communicate(timeout=30)[0] == b""


def test_executed_program_stays_confined(hexsim, probes, box):
    shutil.copy(probes, box / "sub/next")
    done = hexsim(f"--sandbox={box}", probes, "execute", "/sub/next", "open_each", "sub/file", "to_secret")
    assert errors(done) == ["ok", "ENOENT"]


def test_sysroot_lends_files_for_reading(hexsim, probes, box, outside, tmp_path):
    (tmp_path / "beyond").touch()
    options = [f"--sandbox={box}", f"--sysroot={outside}", probes]
    assert hexsim(*options, "show_each", "/link", "/sub/file").stdout == "secretinside"
    assert errors(hexsim(*options, "write_each", "/secret")) == ["EACCES"]
    assert errors(hexsim(*options, "open_each", "/../beyond")) == ["ENOENT"]


@pytest.fixture
def sysroot(tmp_path):
    folder = tmp_path / "root/hexsim-lib"
    (folder / "folder").mkdir(parents=True)
    (folder / "file").write_text("library")
    (folder / "link").symlink_to("file")
    (tmp_path / "to_nothing").symlink_to("root/hexsim-lib/folder/new")
    return folder


@pytest.mark.parametrize("options, folder, status", [
    ([], "root/hexsim-lib", 0),
    (["--sysroot=root"], "/hexsim-lib", errno.EROFS),
    (["--sysroot=root"], "root/hexsim-lib", errno.EROFS),
    (["--sysroot=root", "--sandbox=."], "root/hexsim-lib", errno.EROFS),
], ids=["no sysroot", "lent", "by its own name", "in the sandbox"])
@pytest.mark.parametrize("attempt", cases_of("sysroot"))
def test_sysroot_cannot_be_changed(hexsim, guest, sysroot, attempt, options, folder, status):
    before = state_of(sysroot)
    done = hexsim(*options, guest("linux/sysroot.c"), attempt, folder)
    assert done.returncode == status, done.stderr
    assert not status or (state_of(sysroot) == before and "may not change the sysroot" in done.stderr)


def test_folder_in_the_sysroot_where_the_program_starts_is_its_own(hexsim, guest, sysroot):
    run = ["--sysroot=..", guest("linux/sysroot.c")]
    assert hexsim(*run, "truncate", "/hexsim-lib", cwd=sysroot).returncode == errno.EROFS
    assert hexsim(*run, "truncate", ".", cwd=sysroot).returncode == 0


def test_reports_and_source_lines_still_work(hexsim, c_guest, box, tmp_path, engine):
    program = c_guest("int main(void) {\n for (volatile int i = 0; i < 1000; i++) {}\n return *(volatile int *)4; }")
    done = hexsim(f"--sandbox={box}", f"--engine={engine}", "--coverage=lines.info", program)
    assert done.returncode == 139 and re.search(r"(at|near) guest.c:[23]", done.stderr)
    assert "DA:2," in (tmp_path / "lines.info").read_text()


def test_going_back_repeats_no_effect(hexsim, probes, box, tmp_path):
    (tmp_path / "script").write_text("continue\nreverse-continue\ncontinue\n")
    done = hexsim(f"--sandbox={box}", "--script=script", probes, "show_each", "/sub/file")
    assert done.returncode == 0 and done.stdout.count("inside") == 1, done.stderr


def test_report_cannot_be_led_outside(hexsim, c_guest, box, outside):
    program = c_guest('int main(void) { return system_call(36, "../outside/secret", -100, "report"); }')
    done = hexsim("--sandbox=.", "--stats=report", program, cwd=box)
    assert done.returncode == 0 and "packets" in (box / "report").read_text(), done.stderr
    assert (outside / "secret").read_text() == "secret"


@pytest.mark.parametrize("folder, cause", [("missing", "No such file"), ("outside/secret", "Not a directory")])
def test_bad_folder(hexsim, build_folder, probes, tmp_path, outside, folder, cause):
    runner = subprocess.run([build_folder / "hexsim-test", f"--sandbox={folder}", probes], cwd=tmp_path,
                            capture_output=True, text=True)
    for done in hexsim(f"--sandbox={folder}", probes), runner:
        assert done.returncode == 125 and f"sandbox {folder}: {cause}" in done.stderr


def test_kernel_without_openat2(build_folder, probes, box):
    def run(*options):
        return subprocess.run([build_folder / "tests/tools/without_openat2", build_folder / "hexsim", *options, probes,
                               "open_each", "sub/file", "/proc/self/mem"], cwd=box, capture_output=True, text=True)

    done = run("--sandbox=.")
    assert (done.returncode, done.stdout) == (125, "") and "openat2" in done.stderr
    assert errors(run()) == ["ok", "EACCES"]


def test_runner(build_folder, probes, box, outside, tmp_path):
    """The first test makes the input of the second a link to the secret, and the third asks for a wider sandbox."""
    files = {"a.args": "make_link ../../outside/secret sub/b.stdin",
             "b.args": "show_each /dev/stdin {dir}/file", "b.stdin": "input\n", "b.stdout": "input\ninside",
             "c.args": "open_each outside/secret", "c.options": f"'--sandbox={tmp_path}'", "c.stdout": "00000002"}
    for name, text in files.items():
        (box / "sub" / name).write_text(text)
        shutil.copy(probes, box / "sub" / f"{name[0]}.elf")
    command = [build_folder / "hexsim-test", "-j1", "--sandbox=.", "sub"]
    done = subprocess.run(command, cwd=box, capture_output=True, text=True)
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout
    done = subprocess.run(command, cwd=box, capture_output=True, text=True, env={"TMPDIR": box})
    assert done.returncode == 125 and "TMPDIR" in done.stderr


@pytest.mark.parametrize("case", ["open_each", "write_each", "open_each_in_child"])
def test_simulators_memory_is_out_of_reach(hexsim, probes, tmp_path, case):
    (tmp_path / "link").symlink_to("/proc/self/mem")
    paths = ["/proc/self/mem", "/proc/thread-self/mem", "//proc/./self/task/../mem", tmp_path / "link"]
    paths += ["mem", "environ"] if "child" in case else []  # the parent's
    assert errors(hexsim(probes, case, *paths)) == ["EACCES"] * len(paths)


def test_simulators_descriptors_are_out_of_reach(hexsim, probes, tmp_path):
    (tmp_path / "link").symlink_to("/proc/self/fd")
    folders = ["/proc/self/fd", "/dev/fd", "/proc/thread-self/fd", "/proc//self/./fd", "link", "/proc/self/root/dev/fd"]
    paths = [f"{folder}/{number}" for folder in folders for number in range(3, 12)]
    assert set(errors(hexsim("--trace=trace", probes, "open_each", *paths))) == {"ENOENT"}
    assert set(errors(hexsim(probes, "open_each_in_child", *(f"fd/{n}" for n in range(7))))) == {"EACCES"}
    # Opening the first of these gives the guest a descriptor 3, under all of those names.
    (tmp_path / "own").write_text("x")
    assert hexsim(probes, "show_each", "own", *(f"{folder}/3" for folder in folders)).stdout == "x" * 7
