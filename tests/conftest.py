import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

DATA = Path(os.environ.get("FRACSPAN_DATA", Path(__file__).parents[2] / "shared" / "data"))

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), derandomize=False, max_examples=3000
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def data():
    """The directory of public recordings, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the public recordings are absent: set FRACSPAN_DATA to their directory")
    return DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where the recordings are present, a test that needs them may not be skipped."""
    report = yield
    if report.skipped and "data" in getattr(item, "fixturenames", ()) and DATA.is_dir():
        report.outcome = "failed"
        report.longrepr = f"{DATA} is present, but the test was skipped: {report.longrepr}"
    return report
