import pytest

import ruletide
from tests.cli.shop import AISLES, OPTIONS, sales


@pytest.fixture(scope="session")
def discovery(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    sales().to_csv(folder / "sales.csv", index=False)
    (products := folder / "products.csv").write_text(
        "product,aisle\n" + "".join(map("{},{}\n".format, AISLES, AISLES.values()))
    )
    options = OPTIONS | {"value": "price", "item_table": products}
    ruletide.discover(folder / "sales.csv", **options, engine="embedded", out=folder / "found")
    return folder / "found"
