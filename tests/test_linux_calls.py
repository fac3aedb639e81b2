"""System calls, through guests that check each result against what Linux's manual pages promise."""
import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "guests/linux"


def cases_of(source):
    return re.findall(r"^(?:CASE|ATTEMPT|ON_A_FILE)\((\w+)", (FOLDER / f"{source}.c").read_text(), re.M)


CONFINABLE = ["sockets", "own_process", "locks", "details", "shared_memory"]
CASES = [(source, name) for source in ["files", "mappings", "threads", "signals", "processes", *CONFINABLE]
         for name in cases_of(source)]


@pytest.mark.parametrize("options", [["--engine=reference"], [], ["--deterministic"]], ids=lambda words: "".join(words))
@pytest.mark.parametrize("source, name", CASES)
def test_case(hexsim, guest, source, name, options):
    done = hexsim("--timeout=30", *options, guest(FOLDER / f"{source}.c"), name)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "hexsim:" not in done.stderr


@pytest.mark.parametrize("source, name", [case for case in CASES if case[0] in CONFINABLE])
def test_case_in_a_sandbox(hexsim, guest, source, name):
    done = hexsim("--timeout=30", "--sandbox=.", guest(FOLDER / f"{source}.c"), name)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("source, name", [
    ("sockets", "passing_a_descriptor"), ("sockets", "a_stream_waits_for_room_and_for_all"),
    ("own_process", "threads_and_descriptors"), ("locks", "a_thread_ends_with_a_robust_lock"),
    ("shared_memory", "files_are_shared_only_on_request")])
def test_case_runs_again_from_the_journal(hexsim, guest, tmp_path, source, name):
    (tmp_path / "script").write_text("continue\nreverse-continue\ncontinue\n")
    done = hexsim("--script=script", guest(FOLDER / f"{source}.c"), name)
    assert (done.returncode, done.stdout.count("status 0"), done.stderr) == (0, 2, ""), done.stdout


@pytest.mark.parametrize("name", cases_of("vector_signals"))
def test_handlers_leave_the_vectors_alone(hexsim, guest, hvx_length, name):
    done = hexsim(f"--hvx-length={hvx_length}", guest(FOLDER / "vector_signals.c", hvx=hvx_length), name)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_vectors_survive_going_back_into_a_handler(hexsim, guest, tmp_path):
    (tmp_path / "script").write_text("break expect\ncontinue\ncontinue\ncontinue\nreverse-continue\ndelete\ncontinue\n")
    done = hexsim("--hvx-length=128", "--script=script", guest(FOLDER / "vector_signals.c", "-fno-inline", hvx=128),
                  "nested_handlers")
    assert done.returncode == 0 and "status 0" in done.stdout, done.stdout
