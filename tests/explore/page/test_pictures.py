"""The pictures, in headless Chromium, from the mailed file unless a test needs the server."""

import random
import re
from itertools import combinations

import pandas as pd
import pytest
from playwright.sync_api import expect

import ruletide
from tests.explore.folders import HOSTILE, RISING, SHOP, mined_tables, write_evaluation, write_shop, write_tables
from tests.explore.page.driving import PHONE, assert_accessible, card, mailed
from tests.explore.page.shops import PLANTED, sales, write_movers
from tests.explore.reviewing import review_server

SETS = {"麺類": ["うどん", "そば", "ラーメン"], "tea": ["tea", "scone", "jam"], HOSTILE[0]: [HOSTILE[5], "b", "c"]}


@pytest.fixture(scope="module")
def movers_file(tmp_path_factory):
    return mailed(write_movers(tmp_path_factory.mktemp("movers")))


@pytest.fixture(scope="module")
def discovery(tmp_path_factory):
    """Three bundles, each a category. Tea also goes with noodles."""
    folder, draw = tmp_path_factory.mktemp("discovery"), random.Random(1)
    others = [f"other {number}" for number in range(200)]
    baskets = [items for items in SETS.values() for _ in range(60)] + [["tea", "そば"]] * 30
    baskets += [draw.sample(others, 3) for _ in range(1500)]
    products = pd.DataFrame([(item, name) for name, items in SETS.items() for item in items], columns=["item", "aisle"])
    ruletide.discover(pd.DataFrame({"items": baskets}), items="items", item_table=products, out=folder)
    return mailed(folder)


def drawn(place):
    expect(place.locator(".xtick text").first).to_be_visible()
    return place


def boxes(found):
    return found.evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")


def overlap(one, other):
    return all(
        min(one[high], other[high]) - max(one[low], other[low]) > 0.5
        for low, high in (("left", "right"), ("top", "bottom"))
    )


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def assert_distinct_labels(chart):
    for axis in ("xtick", "ytick"):
        labels = chart.locator(f".{axis} text")
        assert 2 <= len(set(labels.all_text_contents())) == labels.count()
        assert not any(overlap(*two) for two in combinations(boxes(labels), 2))


def test_the_map_has_a_box_for_each_bundle_zooms_and_opens_an_item(page, discovery):
    page.goto(f"{discovery}#page=map")
    bundles = page.locator(".box", has_text="Bundle")
    expect(bundles).to_have_count(3)
    assert {frozenset(box.locator("li").all_inner_texts()) for box in bundles.all()} == set(
        map(frozenset, SETS.values())
    )
    assert not any(overlap(*two) for two in combinations(boxes(page.locator(".box a")), 2))
    expect(page.locator(".bridges title")).to_have_text(re.compile(r"tea \+ そば: together 30 times"))
    drawn(page)
    assert_accessible(page)

    before = bundles.first.bounding_box()["width"]
    page.locator(".zoom-frame").press("+")
    assert bundles.first.bounding_box()["width"] == pytest.approx(1.25 * before, abs=1)
    x, y = middle(bundles.first.locator("h3").bounding_box())
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 50, y, steps=2)
    page.mouse.up()
    assert middle(bundles.first.locator("h3").bounding_box())[0] == pytest.approx(x - 50, abs=1)
    page.locator(".box").get_by_role("link", name="そば").focus()
    assert set(page.locator(".lit").all_inner_texts()) == {*SETS["麺類"], "tea"}
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("そば")
    assert not page.evaluate("window.hacked")


def test_the_matrix_counts_links_by_category_and_is_walked_by_arrows(page, discovery):
    page.goto(f"{discovery}#page=map")
    matrix = card(page, "Categories")
    expect(matrix.locator("h3")).to_have_text(re.compile("1 link between (tea and 麺類|麺類 and tea)"))
    expect(matrix.locator("li")).to_contain_text(["tea + そば"])
    expect(matrix.get_by_role("button", name=f"3 links within {HOSTILE[0]}")).to_have_text("3")
    matrix.locator("[aria-pressed=true]").press("ArrowRight")
    expect(matrix.locator("h3")).to_have_text(re.compile("3 links within"))


def test_a_longer_rule_is_one_line_and_never_pairs(page, tmp_path):
    page.goto(f"{mailed(write_shop(tmp_path, {'bread milk > butter': RISING, 'tea > jam': RISING}))}#page=map")
    lines = page.locator(".board svg a")
    expect(lines.locator("title")).to_have_text(
        ["bread + milk → butter: 80 of 100 records", "tea → jam: 80 of 100 records"]
    )
    assert [line.locator(".ring").count() for line in lines.all()] == [2, 1]


@pytest.mark.thorough
def test_the_scatter_names_every_rule_at_a_spot_and_zooms_to_distinct_labels(page, tmp_path):
    rules = [([f"a{number}"], [HOSTILE[5]]) for number in range(235)]
    tables = mined_tables(rules, [50] * 232 + [2, 51, 90], trends=False)
    page.goto(f"{mailed(write_tables(tmp_path, tables))}#page=map")
    scatter = drawn(card(page, "Support and confidence"))
    scatter.scroll_into_view_if_needed()
    assert_distinct_labels(scatter)
    unzoomed = scatter.locator(".xtick").all_text_contents()

    def point_at_the_largest():
        x, y = middle(max(boxes(scatter.locator(".point")), key=lambda box: box["width"]))
        page.mouse.move(x, y, steps=3)
        return x, y

    point_at_the_largest()
    expect(scatter.locator("li")).to_have_count(233)  # The dot hides that of 51.
    for _ in range(2):
        x, y = point_at_the_largest()
        page.mouse.move(x - 14, y - 14)
        page.mouse.down()
        page.mouse.move(x + 14, y + 14, steps=3)
        page.mouse.up()
        page.wait_for_timeout(400)  # Sooner, the next drag would be a double click.
        assert_distinct_labels(scatter)
    point_at_the_largest()
    expect(scatter.locator("li")).to_have_count(232)
    assert scatter.locator(".xtick").all_text_contents() != unzoomed
    page.mouse.dblclick(x + 60, y + 60)
    expect(scatter.locator(".xtick")).to_have_text(unzoomed)
    assert not page.evaluate("window.hacked")


def test_risers_give_counts_and_periods_and_a_line_names_its_rule(page, movers_file):
    page.goto(f"{movers_file}#page=trends&group.shop=north")
    expect(card(page, "Risers").locator("li")).to_have_text(
        ["tea → jamFrom 10% in 2024-01 (10 of 100) to 74% in 2024-09 (74 of 100)"]
    )
    fallers = drawn(card(page, "Fallers"))
    fallers.scroll_into_view_if_needed()
    for trace, entry in zip(fallers.locator(".trace:has(.point)").all(), fallers.locator("li a").all(), strict=True):
        (x, y), (next_x, next_y) = map(middle, boxes(trace.locator(".point"))[:2])
        page.mouse.move((x + next_x) / 2, (y + next_y) / 2, steps=2)
        expect(fallers.locator(".hovertext")).to_contain_text(entry.inner_text().replace(" →", "→"))
    assert_accessible(page)

    page.get_by_label("shop").select_option("south")
    expect(card(page, "Fallers").locator("li a")).to_have_text(["tea → jam"])
    expect(card(page, "Risers")).to_contain_text("No rule is rising")
    page.locator(".tallies div", has_text="Falling").get_by_role("link").click()
    expect(page.locator(".grid tbody tr", has_text="tea → jam")).to_have_count(1)


def test_too_few_periods_are_not_told_as_no_change(page, tmp_path):
    early = sales("north", PLANTED).query("month < '2024-05'")
    ruletide.mine(early, items="items", period_column="month", trends=True, out=tmp_path)
    page.goto(f"{mailed(tmp_path)}#page=trends")
    expect(card(page, "Too little data for trends")).to_contain_text("five complete periods")


def test_a_rule_and_an_item_have_their_history(page, movers_file):
    page.goto(f"{movers_file}#page=rule&antecedent=kite&consequent=string&group.shop=north&period=2024-02")
    rows = card(page, "History").locator("tbody tr")
    expect(rows.nth(1).locator("td")).to_have_text(["2024-02", "70", "80", "88%"])
    expect(rows.last.locator("td")).to_have_text(["2024-10 (partial)", "–", "–", "–"])
    expect(drawn(card(page, "History")).locator(".point")).to_have_count(9)
    seen, expected = boxes(page.locator(".bars .bar"))
    assert seen["width"] > 2 * expected["width"]
    expect(page.locator(".bars dd").first).to_have_text("70")

    page.get_by_role("heading", level=1).get_by_role("link", name="kite").click()
    expect(rows.first.locator("td").nth(1)).to_have_text("1")
    expect(rows.nth(1).locator("td").nth(2)).not_to_have_text("80")


@pytest.mark.thorough
def test_charts_fit_the_paper(page, movers_file):
    page.set_viewport_size({"width": 1900, "height": 900})
    page.goto(f"{movers_file}#page=trends&group.shop=north")
    drawn(card(page, "Fallers"))
    widths = "[...document.querySelectorAll('.main-svg')].map(each => each.width.baseVal.value)"
    on_screen = page.evaluate(widths)
    page.evaluate(f"addEventListener('beforeprint', () => window.onPaper = {widths})")
    page.pdf(format="A4")
    assert max(page.evaluate("onPaper")) < 600 < min(on_screen)
    page.wait_for_function(f"() => {widths}[0] == {on_screen[0]}")


@pytest.mark.thorough
def test_the_map_and_the_matrix_fit_the_paper(page, discovery):
    page.goto(f"{discovery}#page=map")
    drawn(page)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins
    assert max(box["right"] for box in boxes(page.locator(".box, .matrix"))) <= 688


@pytest.mark.thorough
def test_on_a_phone_a_swipe_scrolls_and_labels_are_distinct(browser, tmp_path):
    counts = {rule: [own[month % 4] for month in range(100)] for rule, own in SHOP.items()}
    file = mailed(write_shop(tmp_path, counts, periods=[f"2024-W{week:03}" for week in range(100)]))
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        for view in ("rule&antecedent=tea&consequent=jam", "map"):
            page.goto(f"{file}#page={view}")
            chart = drawn(card(page, "Support and confidence" if view == "map" else "History").locator("ruletide-plot"))
            chart.scroll_into_view_if_needed()
            assert_distinct_labels(chart)
            expect(chart.locator(".xtick text").last).to_be_visible()
            assert max(box["right"] for box in boxes(chart.locator("text"))) <= PHONE["width"]
            ticks = chart.locator(".xtick text, .ytick text")
            labels, top, (x, y) = ticks.all_text_contents(), page.evaluate("scrollY"), middle(chart.bounding_box())
            touch = context.new_cdp_session(page)
            for kind, drop in (
                ("touchStart", 0),
                ("touchMove", 30),
                ("touchMove", 60),
                ("touchMove", 90),
                ("touchEnd", 0),
            ):
                points = [] if kind == "touchEnd" else [{"x": x + drop / 4, "y": y + drop}]
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            page.wait_for_function(f"() => scrollY < {top}")
            assert ticks.all_text_contents() == labels
        expect(page.get_by_text("Drag to zoom")).to_be_hidden()


def test_an_evaluation_opens_on_its_verdict(page, tmp_path):
    page.goto(mailed(write_evaluation(tmp_path)))
    expect(page.locator(".verdict .lead")).to_contain_text("“direct” scores best")
    chart = drawn(card(page, "Recall by rank")).get_by_role("img").first
    expect(chart).to_have_accessible_name(re.compile("direct ends at 70% after 50 rules; mle ends at 40%"))
    page.get_by_text("Tuned parameters").click()
    expect(page.locator("details[open]")).to_contain_text("best for each period in hindsight")
    expect(page.locator("main")).not_to_contain_text("used on the next")
    assert_accessible(page)
    page.get_by_label("Period", exact=True).select_option("autumn")
    expect(chart).to_have_accessible_name(re.compile("direct ends at 80% after 50 rules; mle ends at 30%"))


@pytest.mark.thorough
def test_each_group_has_its_verdict_and_its_tables(page, tmp_path):
    scores = {"north": {"direct": 0.6, HOSTILE[5]: 0.4}, "south": {"direct": 0.1, HOSTILE[5]: 0.3}}
    rows = [
        {"shop": shop, "period": "all", "estimator": name, "ranking": name, "rank": 9, "records": 9, "periods": 1}
        | {"measure": "recall", "mean": score, "recall": score}
        for shop, own in scores.items()
        for name, score in own.items()
    ]
    tables = {"periods": rows[::2], "means": rows, "metrics": rows, "curves": rows}
    page.goto(mailed(write_tables(tmp_path, tables, command="evaluate", by=["shop"], rankings=list(scores["north"]))))
    expect(page.locator(".verdict .lead")).to_contain_text(f"“direct” in 1 and “{HOSTILE[5]}” in 1")
    page.get_by_role("link", name="south").click()
    expect(page.locator(".verdict .lead")).to_contain_text(f"“{HOSTILE[5]}” scores best")
    expect(card(page, "Mean recall").locator("td")).to_have_text(["direct", "0.100", HOSTILE[5], "0.300"])
    drawn(page).locator("ruletide-plot").hover()
    expect(page.locator(".hoverlayer")).to_contain_text(HOSTILE[5])


@pytest.mark.thorough
def test_a_short_curve_keeps_its_last_value_in_the_mean(page, tmp_path):
    points = [("a", 1, 0.2), ("b", 1, 1.0), ("a", 2, 0.4)]
    curves = [
        {"period": period, "ranking": "direct", "rank": rank, "recall": recall} for period, rank, recall in points
    ]
    tables = {"periods": [{"period": name, "records": 9} for name in "ab"], "metrics": curves, "curves": curves}
    page.goto(mailed(write_tables(tmp_path, tables, command="evaluate")))
    expect(page.get_by_role("img").first).to_have_accessible_name(re.compile("ends at 70% after 2 rules"))


@pytest.mark.thorough
def test_a_chart_library_that_fails_to_load_is_told_and_the_rest_stands(page, tmp_path):
    with review_server(write_shop(tmp_path)) as address:
        page.route("**/api/plotly*", lambda route: route.abort())
        page.goto(f"{address}#page=map")
        expect(card(page, "Support and confidence")).to_contain_text("its library did not load")
        page.locator(".box").get_by_role("link", name="tea").click()
        expect(card(page, "History")).to_contain_text("its library did not load")
        page.unroute("**/api/plotly*")
        page.go_back()
        drawn(page)
