import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import ruletide
from ruletide.limits import limited, limits
from tests.kernel_cache import cache_folder
from tests.setups import QUICK_JVM

# numba checks no bounds unless told to. Checked kernels get their own cache, or the command would load them too.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(cache_folder())
os.environ["JAVA_TOOL_OPTIONS"] = QUICK_JVM
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads spin, on cores that other tests could use

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


def uses_spark(test):
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    return "spark" in test.fixturenames or parameters.get("engine") == "spark" or test.get_closest_marker("own_spark")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker gets all the tests on Spark, so that there is one JVM. Other tests stay with their file's fixtures."""
    for test in items:
        test.add_marker(pytest.mark.xdist_group("spark" if uses_spark(test) else test.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """`--engine auto` takes any running session, so a test and its fixtures would depend on the tests before it."""
    with pytest.MonkeyPatch.context() as patch:
        if not uses_spark(item):
            patch.setattr("ruletide.runners.choosing.is_spark_at_hand", lambda: False)
        return (yield)


def compile_searches():
    """Or else each of Spark's workers would compile the largest kernels, all at the same time."""
    import pandas as pd

    options = {"data": pd.DataFrame({"items": [[*"abc"], [*"abd"], [*"ab"]]}), "items": "items", "engine": "embedded"}
    ruletide.mine(**options, max_antecedent=2).to_arrow()
    ruletide.itemsets(**options).to_arrow()


@pytest.fixture(scope="session")
def spark(pytestconfig):
    from ruletide.runners.spark.session import active_session, local_session

    compile_searches()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", f"{QUICK_JVM} -Dspark.python.daemon.module=tests.setups.daemon")
        patch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=os.pathsep)
        session = active_session() or local_session()
    with session:
        yield session


@pytest.fixture
def idle_spark(spark, monkeypatch):
    """Spark is there to be moved to, as if it had not been started."""
    monkeypatch.setattr("ruletide.runners.choosing.is_spark_at_hand", lambda: False)
    return spark


@pytest.fixture(scope="session", autouse=True)
def _settings_apart(tmp_path_factory):
    """`review` keeps a secret among the user's settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("settings")))
        yield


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
