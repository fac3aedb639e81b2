"""tests/skips.py, on test files of its own."""
import subprocess
import sys

import pytest
from conftest import ROOT

IN_A_TEST = "def test(): pytest.skip({!r})"
FORMS = [IN_A_TEST, "@pytest.mark.skipif(True, reason={!r})\ndef test(): pass",
         "pytest.skip({!r}, allow_module_level=True)"]


@pytest.fixture
def run(tmp_path):
    def launch(form, reason, **variables):
        (tmp_path / "test_skipped.py").write_text("import pytest\n" + form.format(reason))
        (tmp_path / "test_passed.py").write_text("def test(): pass")
        return subprocess.run([sys.executable, "-m", "pytest", "-p", "tests.skips"], cwd=tmp_path, text=True,
                              env={"PYTHONPATH": ROOT, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables,
                              capture_output=True)
    return launch


@pytest.mark.parametrize("form", FORMS)
def test_an_unexpected_skip_fails_in_ci_alone(run, form):
    assert run(form, "no lldb").returncode == 0
    done = run(form, "no lldb", CI="true")
    assert done.returncode != 0 and "no lldb\nCI allows only" in done.stdout


def test_only_a_sanitized_build_may_skip_for_being_one(run):
    assert run(IN_A_TEST, "a sanitized build", CI="true").returncode == 1
    assert run(IN_A_TEST, "a sanitized build", CI="true", SANITIZE="address,undefined").returncode == 0


def test_a_host_level_that_cannot_run_is_named(run):
    done = run(IN_A_TEST, "this processor lacks avx512", CI="true")
    assert done.returncode == 0 and "not tested, since this processor lacks them: avx512\n" in done.stdout
