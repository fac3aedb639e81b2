"""System calls, through guests that check each result against what Linux's manual pages promise."""
import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "guests/linux"


def cases_of(source):
    return re.findall(r"^(?:CASE|ATTEMPT|ON_A_FILE)\((\w+)", (FOLDER / f"{source}.c").read_text(), re.M)


CASES = [(source, name) for source in ["files", "mappings", "threads", "signals", "processes"]
         for name in cases_of(source)]


@pytest.mark.parametrize("options", [["--engine=reference"], [], ["--deterministic"]], ids=lambda words: "".join(words))
@pytest.mark.parametrize("source, name", CASES)
def test_case(hexsim, guest, source, name, options):
    done = hexsim("--timeout=30", *options, guest(FOLDER / f"{source}.c"), name)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "hexsim:" not in done.stderr


@pytest.mark.parametrize("name", cases_of("vector_signals"))
def test_handlers_leave_the_vectors_alone(hexsim, guest, hvx_length, name):
    done = hexsim(f"--hvx-length={hvx_length}", guest(FOLDER / "vector_signals.c", hvx=hvx_length), name)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_vectors_survive_going_back_into_a_handler(hexsim, guest, tmp_path):
    (tmp_path / "script").write_text("break expect\ncontinue\ncontinue\ncontinue\nreverse-continue\ndelete\ncontinue\n")
    done = hexsim("--hvx-length=128", "--script=script", guest(FOLDER / "vector_signals.c", "-fno-inline", hvx=128),
                  "nested_handlers")
    assert done.returncode == 0 and "status 0" in done.stdout, done.stdout
