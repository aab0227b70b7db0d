import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ruletide.limits import limited, limits
from tests.kernel_cache import cache_folder

# numba checks no bounds unless told to. Checked kernels get their own cache, or the command would load them too.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(cache_folder())

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    from ruletide.runners.spark.session import local_session

    session = local_session()
    yield session
    session.stop()


@pytest.fixture(scope="session", autouse=True)
def _settings_apart(tmp_path_factory):
    """`review` keeps a secret among the user's settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("settings")))
        yield


@pytest.fixture(autouse=True)
def _spark_only_if_asked_for(request, monkeypatch):
    """`--engine auto` takes any running session, so a test's engine would depend on the tests before it."""
    if (
        "spark" not in request.fixturenames
        and "RULETIDE_SETUP" not in os.environ
        and "RULETIDE_STORE" not in os.environ
    ):
        monkeypatch.setattr("ruletide.runners.choosing.is_spark_at_hand", lambda: False)


@pytest.fixture(params=["embedded", "spark"])
def engine(request):
    """The test runs on each runner in turn. Pass this as `engine=`."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture
def lower_limits():
    """Call it with some fields of `Limits`. They hold for the rest of the test, in executors too."""
    with ExitStack() as stack:
        yield lambda **sizes: stack.enter_context(limited(replace(limits(), **sizes)))


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("RULETIDE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data sets are absent: set RULETIDE_DATA to their folder")
    return folder
