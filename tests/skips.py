"""A pytest plug-in that names what this machine cannot test. With CI=true, any other skip is a failure."""
import os
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

LACKS_LEVEL = r"this processor lacks (\w+)"


def expected_reasons() -> list[str]:
    """What no package can supply. A missing tool or a missing part of the build is not among these."""
    reasons = [LACKS_LEVEL, "this container forbids", "this user cannot"]
    if os.geteuid() != 0:
        reasons += ["only root"]
    if "address" in os.environ.get("SANITIZE", ""):
        reasons += ["sanitize", "needs a limit on memory"]
    return reasons


def reason_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    return report.longrepr[2] if isinstance(report.longrepr, tuple) else str(report.longrepr)


def fail_if_unexpected(report: pytest.TestReport | pytest.CollectReport) -> None:
    if report.skipped and os.environ.get("CI") == "true":
        reason = reason_of(report)
        if not any(re.search(expected, reason) for expected in expected_reasons()):
            report.outcome = "failed"
            report.longrepr = f"{reason}\nCI allows only the skips that tests/{Path(__file__).name} lists."


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    fail_if_unexpected((yield).get_result())


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_make_collect_report() -> Generator[None, Any, None]:
    fail_if_unexpected((yield).get_result())


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reasons = "\n".join(map(reason_of, terminalreporter.stats.get("skipped", [])))
    if levels := sorted(set(re.findall(LACKS_LEVEL, reasons))):
        terminalreporter.write_line(f"Host levels not tested, since this processor lacks them: {', '.join(levels)}")
