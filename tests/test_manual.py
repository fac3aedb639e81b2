"""The README and docs/: their commands print what they show, and the options, targets and links in them exist."""
import os
import re
import shutil
import subprocess
from functools import cache

import pytest
from conftest import BUILD, GUEST_CC, HAS_JIT, ROOT

PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
each_page = pytest.mark.parametrize("page", sorted(PAGES))

PROGRAMS = {"hexsim": "hexsim", "hexsim-test": "hexsim-test", "hexagon-sim": "compat/hexagon-sim",
            "qemu-hexagon": "compat/qemu-hexagon", "hexsim-merge": "hexsim-merge"}
HOME_PAGES = {"hexsim": "running", "hexsim-test": "test-runner", "hexagon-sim": "hexagon-sim", "qemu-hexagon": "linux",
              "hexsim-merge": "ci"}

# These need root, the network, zig, QEMU, what other tests build, or minutes. Only their names are checked.
NOT_RUN = re.compile(r"^(\w+=\S* )*(make|sudo|zig|\./bootstrap|\.ci/|build/\S*tests/)"
                     r"|/proc/sys|build/guests|\(qemu-hexagon")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
DEVELOPERS_PAGES = {f"docs/{name}.md" for name in ("architecture", "fuzzing", "instructions", "performance", "testing")}


def examples(text):
    """The lines of each shell block, and its output if a plain block follows at once."""
    blocks = list(BLOCK.finditer(text))
    for block, after in zip(blocks, [*blocks[1:], None]):
        if block[1] == "sh":
            shows = after and not after[1] and text[block.end():after.start()].isspace()
            yield block[2].replace("\\\n", "").splitlines(), after[2] if shows else None


def commands(page):
    return [line for lines, _ in examples(PAGES[page]) for line in lines]


def matches(shown, printed):
    """`...` stands for any text within a line, or alone on a line for any lines. Spaces that end a line are ignored."""
    pattern = "".join(r"(?:.*\n)*" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
                      for line in map(str.rstrip, shown.splitlines()))
    return bool(re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in printed.splitlines())))


def check_examples(text, folder, variables):
    """Runs the blocks in one shell. One whose output is shown may fail, as the example of a fault does."""
    blocks = [("\n".join(line for line in lines if not NOT_RUN.search(line)), shown) for lines, shown in examples(text)]
    blocks = [(script, shown) for script, shown in blocks if script]
    whole = "".join(f"set {'-e' if shown is None else '+e'}\n{script}\nprintf '\\0'\n" for script, shown in blocks)
    done = subprocess.run(["bash", "-o", "pipefail", "-c", whole], cwd=folder, env=variables, text=True, timeout=300,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    *outputs, rest = done.stdout.split("\0")
    # A shell that reads a script reports a death by a signal in words of its own.
    outputs = [re.sub(r"^bash: line \d+: +\d+ .*\n", "", output, flags=re.M) for output in outputs]
    for (script, shown), printed in zip(blocks, outputs):
        assert shown is None or matches(shown, printed), f"{script}\nprinted:\n{printed}\nbut the page shows:\n{shown}"
    assert len(outputs) == len(blocks), f"{blocks[len(outputs)][0]}\nfailed:\n{rest}"


def spans(page):
    return re.findall(r"`([^`]+)`", BLOCK.sub("", PAGES[page]).replace("\n", " "))


def mentions(page):
    """Also the commands in sentences, transcripts and CI recipes."""
    shown = re.findall(r"^(?:\$| +-) (.*)", "".join(text for _, text in BLOCK.findall(PAGES[page])), re.M)
    return [part.strip() for line in commands(page) + spans(page) + shown for part in line.split(" #")[0].split("&&")]


def options_in(text):
    return set(re.findall(r"(?<![\w-])(--?[A-Za-z0][\w-]*(?::\w+)?)", text))


@cache
def help_options(program):
    return options_in(subprocess.check_output([BUILD / PROGRAMS[program], "--help"], text=True))


@cache
def make_database():
    return subprocess.run(["make", "--print-data-base", "--question", "clean"], cwd=ROOT, text=True,
                          env={"PATH": os.environ["PATH"]}, capture_output=True).stdout


@cache
def sources(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if b"__asan_init" in (BUILD / "hexsim").read_bytes():
        pytest.skip("a sanitized build is not for installing")
    if not HAS_JIT:
        pytest.skip("the manual is about a build with the JIT")
    folder = tmp_path_factory.mktemp("usr")
    subprocess.run(["make", "-s", f"BUILD={os.path.relpath(BUILD, ROOT)}", "install", f"PREFIX={folder}"], cwd=ROOT,
                   check=True)
    return folder


@pytest.fixture
def checkout(tmp_path, prefix, c_guest, standalone_c_guest):
    """What the manual takes for granted: the sources, a build, and the reader's own programs."""
    for folder in ("build/tests", "FOLDER", "data", "out"):
        (tmp_path / folder).mkdir(parents=True)
    for link, target in {"examples": ROOT / "examples", "build/hexsim": prefix / "bin/hexsim",
                         "build/hexsim-test": prefix / "bin/hexsim-test"}.items():
        (tmp_path / link).symlink_to(target)
    for name in ("PROGRAM", "fir.elf", "decoder.elf", "FOLDER/fir.elf", "build/tests/fir.elf"):
        shutil.copy(c_guest("int main(void) { return 0; }"), tmp_path / name)
    for name in ("program.elf", "test.elf"):
        shutil.copy(standalone_c_guest("int main(void) { return 0; }"), tmp_path / name)
    shutil.copy(ROOT / "examples/standalone/dot_product.c", tmp_path / "kernel.c")
    subprocess.run([prefix / "bin/hexsim-test", "--save-packets=packets.txt", "build/tests"], cwd=tmp_path, check=True)
    return tmp_path


@pytest.mark.parametrize("page", sorted(page for page in PAGES if not all(map(NOT_RUN.search, commands(page)))))
def test_the_commands_print_what_is_shown(page, checkout, prefix):
    for name, text in re.findall(r"^```c\n// (\w+\.c)\n(.*?)^```", PAGES[page], re.M | re.S):
        (checkout / name).write_text(text)
    text = PAGES[page].replace("clang-22", GUEST_CC).replace("/usr/share/hexsim", f"{prefix}/share/hexsim")
    check_examples(text, checkout, {"PATH": f"{prefix}/bin:{prefix}/lib/hexsim/compat:{os.environ['PATH']}",
                                    "PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"})


@pytest.mark.parametrize("script, shown", [
    ("echo 12", "13"), ("echo 12", "1"), ("echo a; echo b", "a"), ("echo a; echo b >&2", "a"), ("true", "a"),
    ("echo a; echo b", "a...b"), ("echo a; echo b", "...\na"), ("false\ntrue", None), ("false | true", None)])
def test_a_wrong_example_is_found(tmp_path, script, shown):
    page = "```sh\necho a; echo b 1.5 c; false\n```\n```\n...\nb ... c\n```\n"
    check_examples(page, tmp_path, None)
    with pytest.raises(AssertionError, match="but the page shows" if shown else "failed:"):
        check_examples(page + f"```sh\n{script}\n```\n\n" + (f"```\n{shown}\n```\n" if shown else ""), tmp_path, None)


@pytest.mark.parametrize("page", sorted(PAGES.keys() - DEVELOPERS_PAGES - {"README.md"}))
def test_a_page_for_users_opens_with_a_command_and_its_output(page):
    lines, shown = next(examples(PAGES[page].split("\n## ")[0]), ([], None))
    assert not all(map(NOT_RUN.search, lines)) and re.search(r"\w", shown or "")


@each_page
def test_targets_and_variables_exist(page):
    for line in mentions(page):
        if goal := re.match(r"\./bootstrap (\w+)", line):
            assert f"\n  {goal[1]} " in subprocess.check_output([ROOT / "bootstrap", "--help"], text=True), line
        if test := re.search(r"\bbuild/(tests/unit/\w+)", line):
            assert (ROOT / f"{test[1]}.c").exists(), line
        words = re.sub(r"'.*?'", "", line).removeprefix("sudo ").split()
        for word in words[1:] if words[:1] == ["make"] else []:
            if "=" in word:
                assert re.search(rf"\b{word.split('=')[0]}\b", sources("Makefile", "*/*.mk", "exec/jit/*.mk")), line
            elif not word.startswith("-") and not word.endswith(("/NAME", "/FILE")):
                assert f"\n{word}:" in make_database(), line


@each_page
def test_documented_options_exist(page):
    """Those after a program's name are its own, and a long one by itself is one of ours."""
    scripts = set(re.findall(r'"(--[\w-]+)', sources("bench/*.py", "tests/differential/*.py", "tests/outside/*.py")))
    scripts |= options_in(subprocess.check_output([BUILD / "hexsim-cc", "--help"], text=True))
    for line in mentions(page):
        if command := re.match(rf"(?:\S*/)?({'|'.join(PROGRAMS)}) (.*)", line):
            words = re.sub(r"-X \S+|-mv\d+|(?<=-j)\d+", "", command[2])
            assert options_in(words) <= help_options(command[1]), line
        elif line.startswith("--"):
            assert options_in(line.replace("--no-", "--")) <= scripts.union(*map(help_options, PROGRAMS)), line


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_option_of_the_help_is_documented_and_taken(program, tmp_path):
    page = f"docs/{HOME_PAGES[program]}.md"
    assert len(help_options(program)) > 10
    assert not help_options(program) - options_in(" ".join(mentions(page)))

    def answer(option):
        return subprocess.run([BUILD / PROGRAMS[program], option], cwd=tmp_path, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True).stderr.partition("\n")[0]

    def is_refused(option):
        """It is answered in the words that a made-up one gets."""
        dashes, name = re.fullmatch("(-+)(.*)", option).groups()
        return answer(option) == answer(f"{dashes}%").replace("%", name)

    assert is_refused("--made-up") and is_refused("-Z")
    assert not [option for option in help_options(program) - {"-mvNN", "--mvNN"} if is_refused(option)]


@each_page
def test_links_and_paths_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
    for span in spans(page):
        if re.fullmatch(r"(base|bench|cli|debugger|decode|examples|exec|gen|hvx|loader|sim|tests)/[a-z0-9_./-]*", span):
            assert (ROOT / span).exists()


def test_the_readme_lists_every_page():
    assert not [page for page in PAGES if page != "README.md" and f"]({page})" not in PAGES["README.md"]]
