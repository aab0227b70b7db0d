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
os.environ["RULETIDE_NO_CLASS_ARCHIVE"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    from ruletide.runners.spark.session import local_session

    session = local_session()
    yield session
    session.stop()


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
