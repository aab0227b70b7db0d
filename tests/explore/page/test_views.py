"""Exploring, in headless Chromium. Most of this holds alike for the served page and the mailed file."""

import csv
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect

import ruletide
from ruletide.explore import open_result
from ruletide.explore.contents import Selection
from ruletide.explore.export import csv_chunks
from ruletide.explore.findings import overview_of
from ruletide.schema import TABLES
from tests.explore.folders import (
    HOSTILE,
    SHOP,
    mined_tables,
    random_rules,
    shop_tables,
    write_grouped,
    write_hostile,
    write_shop,
    write_tables,
)
from tests.explore.page.driving import (
    PHONE,
    assert_accessible,
    card,
    expect_ranks,
    exported,
    mailed,
    names,
    press,
    rows,
    served,
    settled,
    visit,
)

RELEASED = Path(__file__).parents[2] / "store" / "released"


@pytest.fixture(params=["served", "mailed"])
def opened(request):
    """`with opened(folder) as address`, in each form."""
    return served if request.param == "served" else lambda folder: nullcontext(mailed(folder))


@pytest.fixture(scope="module")
def discovery(tmp_path_factory):
    """Generated: tea, pot and cosy go together; milk comes as one of two; jam joins bread in the second month."""
    random, sales = np.random.default_rng(0), []
    for record in range(1600):
        items = {f"filler {each}" for each in random.choice(30, 2)}
        if random.random() < 0.15:
            items |= {"tea", "pot", "cosy"}
        if random.random() < 0.3:
            items |= {"cereal", random.choice(["oat milk", "cow milk"])}
        if has_bread := random.random() < 0.2:
            items.add("bread")
        if random.random() < ((0.9 if has_bread else 0.025) if record % 2 else 0.2):
            items.add("jam")
        shop = "north" if record % 8 < 6 else "south"
        sales += [
            {"order": record, "item": item, "month": f"m{record % 2 + 1}", "shop": shop, "price": 2} for item in items
        ]
    folder = tmp_path_factory.mktemp("found")
    options = {"record": "order", "item": "item", "period_column": "month", "by": "shop", "value": "price"}
    kinds = dict.fromkeys(["bread", "jam", "cereal"], "Food") | dict.fromkeys(["tea", "oat milk", "cow milk"], "Drink")
    options["item_table"] = tmp_path_factory.mktemp("products") / "products.csv"
    options["item_table"].write_text("item,aisle\n" + "".join(f"{item},{kind}\n" for item, kind in kinds.items()))
    ruletide.discover(pa.Table.from_pylist(sales).to_pandas(), **options, engine="embedded", out=folder)
    return folder


def every_view(page):
    """Goes to each page of the navigation in turn, and then to the first rule and the first item."""
    hrefs = page.locator(".side nav a").evaluate_all("links => links.map(link => link.hash)")
    for href in hrefs:
        page.evaluate("hash => location.hash = hash", href)
        if href in ("#page=rules", "#page=items") and names(settled(page)).count():
            hrefs.append(names(page).first.get_attribute("href"))
        expect(settled(page).locator("main [role=alert]")).to_have_count(0)
        yield href


def test_a_discovery_opens_on_its_findings_and_leads_to_items_and_rules(page, opened, discovery):
    result = open_result(discovery)
    (link,) = result.arrow_table("links", period="m2", group="north", item="jam").to_pylist()
    with opened(discovery) as address:
        expect(visit(page, address).locator("h1")).to_have_text("What goes together in m2, north")
        expect(card(page, "Bundles").locator(".chips").first).to_contain_text("cosy")
        expect(card(page, "Links").locator("li", has_text="bread + jam")).to_contain_text(f"worth {4 * link['count']}")
        expect(card(page, "Changes").locator("li").first).to_contain_text("Up to")
        card(page, "Substitutes").get_by_role("link", name="oat milk").click()
        expect(card(page, "What stands in for it").locator(".name")).to_have_text(["cow milk"])
        expect(card(page, "What goes with it").locator(".name")).to_have_text(["cereal"])
        visit(page, f"{address}#page=item&item=tea")
        assert sorted(card(page, "Its bundle").locator(".name").all_inner_texts()) == ["cosy", "pot", "tea"]

        visit(page, f"{address}#page=rule&antecedent=jam&consequent=bread")
        expect(page.locator(".lede")).to_contain_text(f"Of the {link['other_count']} records with jam in m2, north")
        expect(card(page, "Example records").locator(".example")).to_have_text(
            [f"order {id}" for id in link["examples"]]
        )


def test_a_category_narrows_the_findings_to_those_of_the_terminal_and_follows_to_the_lists(page, discovery):
    result = open_result(discovery)
    visit(page, mailed(discovery))
    for category in (None, "Food", "Drink"):
        page.get_by_label("Category").select_option(label=category or "Every category")
        topics = {topic.title: topic for topic in overview_of(result.contents, Selection(), category).topics}
        for title in ("Links", "Where the money is"):
            told = [finding.subject for finding in topics[title].findings]
            expect(card(settled(page), title).locator(".name")).to_have_text(told)
    card(page, "Links").locator("a.more").click()
    links = result.table("links", period="m2", group="north")
    drinks = links[links[["item", "other"]].isin(["tea", "oat milk", "cow milk"]).any(axis=1)]
    assert 0 < len(drinks) < len(links)
    expect_ranks(settled(page), drinks["rank"])


@pytest.mark.thorough
def test_no_view_has_a_serious_fault_of_access_or_is_wider_than_a_phone(page, discovery):
    with served(discovery) as address:
        press(visit(page, f"{address}#page=rules"), "y")
        for _ in every_view(visit(page, address)):
            for button in page.locator(".tools [aria-expanded]").all():
                button.click()
            assert_accessible(page)
            desktop = page.viewport_size
            page.set_viewport_size(PHONE)
            page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
            assert page.locator(".grid td").evaluate_all(
                "all => all.every(td => td.getBoundingClientRect().right < 390)"
            )
            page.set_viewport_size(desktop)


def test_back_bookmarks_and_reload(page, opened, tmp_path):
    with opened(write_tables(tmp_path, mined_tables(*random_rules(60, 500, 3, seed=0)))) as address:
        first = names(visit(page, address)).all_text_contents()
        page.get_by_label("Period").select_option("2024-01")
        expect(names(page)).not_to_have_text(first)
        bookmark, earlier = page.url, names(page).all_text_contents()
        page.go_back()
        expect(names(page)).to_have_text(first)
        expect(page.get_by_label("Period")).to_have_value("2024-03")

        expect(names(visit(page, bookmark))).to_have_text(earlier)
        page.get_by_role("button", name="Next").focus()
        press(page, "Enter")
        press(page, "Enter")
        page.reload()
        expect_ranks(page, range(51, 61))
        expect(visit(page, f"{address}#period=1999").locator("main")).to_contain_text("no period “1999”")


def test_all_words_of_a_search_are_in_one_item(page, tmp_path):
    labels = {"a": "JUMBO BAG PINK POLKADOT", "b": "JUMBO BAG RED", "c": "PINK CRÈME CUP", "d": "age=30 to 40"}
    counts = {"a > b": [9], "b > c": [8], "c > a": [7], "c > d": [6]}
    search = visit(page, mailed(write_shop(tmp_path, counts, labels=labels))).get_by_label("Search items")
    for words, ranks in {"jumbo bag pink": [1, 3], "jumbo, creme": [2, 3], "AGE=30 to": [4], ".*": []}.items():
        search.fill(words)
        expect_ranks(page, ranks)


def test_sorting_and_filtering_by_any_measure(page, opened, tmp_path):
    with opened(write_shop(tmp_path, SHOP | {"salt > pepper": [7] * 4}, rankings=["direct", "mle"])) as address:
        visit(page, address).get_by_label("Estimator", exact=True).select_option("mle")
        expect(names(page).first).to_have_text("salt → pepper")
        page.get_by_role("button", name="Lift", exact=True).click()
        expect_ranks(page, range(9, 0, -1))
        press(page, "Enter")
        expect_ranks(page, range(1, 10))
        page.get_by_role("button", name="Filter").click()
        page.get_by_label("Confidence at most").fill("7")
        expect_ranks(page, [1])
        page.get_by_text("Clear the filters").click()
        page.get_by_label("Support at least").fill("7")  # It has no column until now.
        expect(page.locator("td[data-title=Support]")).to_have_text(["7%", "7.5%", "8%"])
        page.get_by_label("Trend", exact=True).select_option("rising")
        expect(names(page)).to_have_text(["tea → jam"])
        page.get_by_label("Trend", exact=True).select_option("")
        page.get_by_label("Period").select_option("")
        expect(rows(page).first).to_contain_text("2024-04")
        expect(rows(page)).to_have_count(3)


@pytest.mark.parametrize("by", ["mouse", "keyboard"])
def test_a_related_rule_opens_in_view_with_a_way_back(page, tmp_path, by):
    page.set_viewport_size({"width": 1200, "height": 500})
    visit(page, mailed(write_shop(tmp_path)) + "#page=rule&antecedent=tea&consequent=jam")
    expect(names(page)).to_have_text(["jam → tea", "tea → scone"])
    if by == "mouse":
        names(page).last.click()
    else:
        press(page, "j", "j", "Enter")
    expect(page.locator("h1")).to_have_text("tea → scone")
    expect(page.locator("h1")).to_be_in_viewport(ratio=1)
    expect(page.locator("h1")).to_be_focused()
    page.get_by_role("link", name="Back").click() if by == "mouse" else press(page, "Escape")
    expect(page.locator("h1")).to_have_text("tea → jam")
    expect(names(page).last).to_be_focused()
    expect(names(page).last).to_be_in_viewport()


def test_periods_and_groups_side_by_side(page, tmp_path):
    south = {"tea > jam": [5, 5, 5, 50], "ice > cone": [9, 9, 0, 9]}
    with served(write_grouped(tmp_path, "shop", {"north": SHOP, "south": south})) as address:
        visit(page, f"{address}#page=compare")
        expect(rows(page).first.locator("td").nth(2)).to_have_text("60%60 of 100")
        page.get_by_label("Other period").select_option("2024-04")
        page.get_by_label("Other shop").select_option("south")
        expect(page.locator(".tabs a")).to_have_text(["In both 1", "Only in north 7", "Only in south 1"])
        expect(rows(page).locator("td")).to_have_text(
            ["tea → jam", "80%80 of 100", "50%50 of 100", "+30 pts", "1", "1"]
        )
        page.get_by_role("link", name="Only in south").click()
        expect(names(page)).to_have_text(["ice → cone"])
        names(page).click()
        expect(page.locator(".lede")).to_contain_text("in 2024-04, south, 9 (9%)")
        visit(page, f"{address}#page=compare&group.shop=south&view=this")
        expect(rows(page).locator("td").nth(2)).to_have_text("0%0 of 100, not listed")


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """40 shops in 100 weeks. Each lists 12 rules, about items of its own."""
    weeks = [f"w{week:03}" for week in range(100)]
    tables = shop_tables({f"a{rule} > b{rule}": [90 - rule] * 100 for rule in range(12)}, periods=weeks)
    for name, table in tables.items():
        table = pa.Table.from_pylist(table, pa.schema(TABLES[name])) if isinstance(table, list) else table
        shops = [table.add_column(0, "shop", pa.repeat(shop, len(table))) for shop in range(40)]
        tables[name] = pa.concat_tables(shops).combine_chunks()
    return write_tables(tmp_path_factory.mktemp("chain"), tables, by=["shop"])


@pytest.mark.thorough
def test_40_groups_in_100_periods_each_have_their_rules_counts_and_charts(page, opened, chain):
    with opened(chain) as address:
        visit(page, f"{address}#page=groups&start=25")
        expect(page.locator(".range")).to_have_text("26 to 40 of 40")
        expect(rows(page).last.locator(".best .name")).to_have_text(["a0 → b0", "a1 → b1", "a2 → b2"])
        expect(rows(page).last.locator("td[data-title=Rules]")).to_have_text("12")
        rows(page).last.get_by_role("link", name="39", exact=True).click()
        expect(page.locator(".sparkline")).to_have_count(12)
        page.get_by_label("Period").select_option("w000")
        expect(page.get_by_label("shop")).to_have_value("39")
        if address.startswith("file:"):
            assert (chain / "report.html").stat().st_size < 10**7
            expect(page.locator(".notice")).to_contain_text("holds 9 of these 12 rules")
            visit(page, f"{address}#page=compare")
            expect(page.locator(".tabs a")).to_have_text(["In both 9", "Only in w099 0", "Only in w098 0"])
            page.get_by_role("link", name="About this run").click()
            expect(card(page, "What this file leaves out")).to_contain_text("of 48,000 rows, down to rank 12 in w099")
        else:
            expect_ranks(settled(page), range(1, 13))


def test_names_stay_text_on_the_page_and_in_its_export_and_the_file_needs_no_network(page, tmp_path):
    requests, address = [], mailed(write_hostile(tmp_path))
    page.on("request", lambda request: request.url.startswith("data:") or requests.append(request.url))
    page.context.set_offline(True)
    assert visit(page, address).locator(".antecedent").all_text_contents() == HOSTILE
    expected = csv.DictReader("".join(csv_chunks(open_result(tmp_path).arrow_rules(period="latest"))).splitlines())
    for ours, theirs in zip(exported(page), expected, strict=True):
        assert list(ours) == list(theirs)
        assert all(ours[name] == value or float(ours[name]) == float(value) for name, value in theirs.items())
    for _ in every_view(page):
        expect(page.locator("main img, main script, a[href='/x']")).to_have_count(0)
    assert page.evaluate("window.hacked") is None
    assert requests == [address]


def test_a_small_share_is_not_zero_and_terms_explain_themselves(page, tmp_path):
    tables = mined_tables([(["tea"], ["jam"]), (["jam"], ["tea"])], [[9], [8]], trends=False)
    counts = {"antecedent_count": [4528, 4528], "count": [9, 4527], "confidence": [9 / 4528, 4527 / 4528]}
    tables["rules"] = pa.table(tables["rules"].to_pydict() | counts, tables["rules"].schema)
    visit(page, mailed(write_tables(tmp_path, tables)))
    expect(page.locator("td[data-title=Confidence]")).to_have_text(["0.2%9 of 4,528", "99.9%4,527 of 4,528"])
    page.get_by_label("Explain: Lift").last.focus()
    expect(page.get_by_role("tooltip")).to_contain_text("1 means no difference")
    press(page, "Escape")
    expect(page.get_by_role("tooltip")).to_be_hidden()


def test_with_scripts_off_there_is_a_message(browser, opened, discovery):
    with browser.new_context(java_script_enabled=False) as context, opened(discovery) as address:
        page = context.new_page()
        page.goto(address)
        expect(page.get_by_text("JavaScript")).to_be_visible()
        expect(page.get_by_text("bread + jam")).to_have_count(2 * address.startswith("file:"))  # a link, and its money


@pytest.mark.thorough
def test_paper_has_the_folded_sections_the_choices_and_every_column(page, discovery):
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins.
    page.emulate_media(media="print")
    for view, folded in {"about": "--period-column", "rules": "1 means no difference"}.items():
        expect(visit(page, f"{mailed(discovery)}#page={view}").get_by_text(folded)).to_be_hidden()
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        expect(page.get_by_text(folded)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.get_by_text("m2, north")).to_be_visible()
    expect(page.get_by_text("Export CSV")).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("mined", "Rules"),
        pytest.param("evaluated", "Which estimator", marks=pytest.mark.thorough),
        ("recommended", "Recommendations"),
    ],
)
def test_folders_of_the_first_release_show_every_view(page, tmp_path, name, opening):
    with served(RELEASED / name) as address:
        expect(visit(page, address).locator("h1")).to_contain_text(opening)
        assert len(list(every_view(page))) > 1
    address = Path(open_result(RELEASED / name).report(tmp_path / "report.html")).as_uri()
    expect(visit(page, address).locator("h1")).to_contain_text(opening)


def test_itemsets_are_listed_and_nothing_is_rated(page, tmp_path):
    tables = {
        "itemsets": [{"period": "all", "rank": 1, "items": ["jam", "tea"], "count": 3, "support": 0.75}],
        "items": [{"period": "all", "item": item, "count": 3} for item in ("jam", "tea")],
        "periods": [{"period": "all", "records": 4}],
    }
    with served(write_tables(tmp_path, tables, command="itemsets", rankings=[])) as address:
        expect(rows(visit(page, address)).filter(has_text="jam + tea")).to_contain_text("75%")
        expect(page.get_by_label("Relevant")).to_have_count(0)
        assert len(list(every_view(page))) == 4


def test_a_result_without_rules_says_so(page, opened, tmp_path):
    with opened(write_shop(tmp_path, {}, periods=["all"])) as address:
        expect(visit(page, address).locator("main")).to_contain_text("This run listed no rules")
        assert len(list(every_view(page))) > 1
