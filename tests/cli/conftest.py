import pytest

import ruletide
from tests.cli.shop import OPTIONS, sales


@pytest.fixture(scope="session")
def discovery(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    sales().to_csv(folder / "sales.csv", index=False)
    ruletide.discover(folder / "sales.csv", **OPTIONS, value="price", engine="embedded", out=folder / "found")
    return folder / "found"
