import os

import pytest

LEAST_RUNS = 1000


def _runs(reporter):
    passed = reporter.stats.get("passed", ())
    return [value for report in passed for name, value in report.user_properties if name == "runs"]


def pytest_sessionfinish(session):
    is_whole = os.environ.get("CHAOS_WHOLE") and not os.environ.get("CHAOS_SEEDS")
    if is_whole and not hasattr(session.config, "workerinput") and session.exitstatus == pytest.ExitCode.OK:
        reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        if sum(_runs(reporter)) <= LEAST_RUNS:
            reporter.write_line(f"\nThe whole suite must play over {LEAST_RUNS} runs.", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter):
    if runs := _runs(terminalreporter):
        terminalreporter.write_line(f"chaos: {len(runs)} stories, {sum(runs)} runs")
