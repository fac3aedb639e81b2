"""System calls, through guests that check each result against what Linux's manual pages promise."""
import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "guests/linux"
CASES = [(source, name) for source in ["files", "mappings", "threads", "signals", "processes"]
         for name in re.findall(r"^CASE\((\w+)\)", (FOLDER / f"{source}.c").read_text(), re.M)]


@pytest.mark.parametrize("options", [["--engine=reference"], [], ["--deterministic"]], ids=lambda words: "".join(words))
@pytest.mark.parametrize("source, name", CASES)
def test_case(hexsim, guest, source, name, options):
    done = hexsim("--timeout=30", *options, guest(FOLDER / f"{source}.c"), name)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "hexsim:" not in done.stderr
