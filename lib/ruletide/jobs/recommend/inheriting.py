"""The options that `recommend` takes over from the run that mined the rules."""

from typing import Any

from ruletide.errors import require
from ruletide.jobs.job import addresses_in
from ruletide.read.files import BASKET_EXTENSIONS, split_name
from ruletide.settings import LAYOUTS, RecommendSettings


def _are_basket_files(data: Any) -> bool:
    addresses = [] if data is None else addresses_in(data)
    return bool(addresses) and all(split_name(address)[1] in BASKET_EXTENSIONS for address in addresses)


def inherit(settings: RecommendSettings, mined: dict[str, Any], data: Any) -> RecommendSettings:
    """Records are read as they were for mining, unless the options say otherwise."""
    inherited = ["by", "fold_case"]
    is_table = any(mined.get(name) for name in LAYOUTS if name != "baskets")
    if not any(getattr(settings, name) for name in LAYOUTS) and not (is_table and _are_basket_files(data)):
        inherited += [*LAYOUTS, "item_separator", "record", "ignore", "no_header"]
    if (settings.text or "text" in inherited) and not settings.words:
        inherited += ["vocabulary"] if settings.vocabulary else ["vocabulary", "words"]
    if "item" in inherited and mined.get("level") and mined.get("exclude"):  # which may name items by their labels
        inherited += ["label"]
    if mined.get("attributes") and "ignore" in inherited:  # Only the columns that were mined give items.
        inherited.remove("ignore")
    defaults = {name: mined[name] for name in inherited if mined.get(name)}
    if defaults.get("text") and not defaults.keys() & {"vocabulary", "words"}:
        require(settings.vocabulary or settings.words, "The rules were mined from text. Give --text and --vocabulary.")
    given = defaults | settings.model_dump(exclude_unset=True)
    return RecommendSettings.load(given | _levels(mined, given))


def _levels(mined: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The options that turn items into the categories that were mined. With no way to do so, records hold those.

    Where items were mined, the excluded ones are in no rule, so neither they nor the item table matter.
    """
    table = given.get("item_table") or mined.get("item_table")
    if not (mined.get("level") and (table or given.get("item"))):
        return {}
    options = {"level": mined["level"]}
    if table:
        options |= {"item_table": table, "item_key": mined.get("item_key") or mined.get("item")}
        options["item_sheet"] = None if "item_table" in given else mined.get("item_sheet")
    return options | given | {"exclude": [*(mined.get("exclude") or ()), *given.get("exclude", ())]}
