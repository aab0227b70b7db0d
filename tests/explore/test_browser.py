"""The review page and the report in headless Chromium."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ruletide.explore import open_result
from tests.explore.folders import HOSTILE, SHOP, write_evaluation, write_hostile, write_shop
from tests.explore.reviewing import NO_BROWSER, chromium, review_server

IN_RANK_ORDER = [str(rank + 1) for rank in range(len(SHOP))]


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found or pytest.skip(NO_BROWSER)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        errors = []
        context.on("weberror", lambda found: errors.append(found.error))
        yield context.new_page()
        assert not errors


def ranks(page):
    return page.locator("#rules td.rank")


def test_rate_reorder_undo_export_and_restart(page, tmp_path):
    with review_server(write_shop(tmp_path)) as address:
        page.goto(address)
        expect(ranks(page)).to_have_text(IN_RANK_ORDER)

        page.keyboard.press("y")
        expect(ranks(page).first).to_have_text("8")
        expect(page.locator("#rules tr").first).to_contain_text("same items as a rule you liked")
        page.keyboard.press("u")
        expect(ranks(page)).to_have_text(IN_RANK_ORDER)

        page.get_by_label("Same trend, other items").fill("0")
        page.wait_for_url("**/*omega2=0&*")
        page.keyboard.press("y")
        expect(ranks(page)).to_have_text(["8", "6", "2", "3", "4", "5", "7"])
        page.locator("#rules tr").nth(2).get_by_label("Not relevant").click()
        reordered = ["8", "6", "3", "5", "7", "4"]
        expect(ranks(page)).to_have_text(reordered)

        with page.expect_download() as download:
            page.get_by_text("Export CSV").click()
        assert [
            row["rank"] for row in csv.DictReader(Path(download.value.path()).read_text().splitlines())
        ] == reordered

    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("did not go through")

    with review_server(tmp_path) as address:
        page.goto(f"{address}#weight.omega2=0")
        expect(ranks(page)).to_have_text(reordered)
        page.locator("[data-view=disliked]").click()
        expect(ranks(page)).to_have_text(["2"])


def test_two_tabs_and_python_lose_no_rating(page, tmp_path):
    other = page.context.new_page()
    with review_server(write_shop(tmp_path, trends=False)) as address:
        for tab in (page, other):
            tab.goto(address)
            expect(ranks(tab)).to_have_text(IN_RANK_ORDER)
        expect(page.locator("#no-history")).to_contain_text("time-series terms are off")
        open_result(tmp_path).rate("soap", "towel")
        page.keyboard.press("y")
        other.keyboard.type("jn")
        for tab in (page, other):
            expect(tab.locator("#status")).to_contain_text("Saved")
    assert {row.antecedent[0]: row.relevant for row in open_result(tmp_path).ratings().itertuples()} == {
        "soap": True,
        "tea": True,
        "bread": False,
    }


def test_search_filter_and_detail(page, tmp_path):
    with review_server(write_shop(tmp_path)) as address:
        page.goto(address)
        expect(ranks(page)).to_have_text(IN_RANK_ORDER)
        page.keyboard.type("/scone")  # Its c and n are rating keys outside the search box.
        expect(ranks(page)).to_have_text(["6"])
        page.get_by_label("Search items").fill("")
        page.get_by_label("Trend", exact=True).select_option("rising")
        expect(ranks(page)).to_have_text(["1"])
        page.locator("#rules td.rule").click()
        expect(page.locator("#chart .point")).to_have_count(8, timeout=20_000)
        expect(page.locator("#related .name")).to_have_text(["jam → tea", "tea → scone"])
    assert open_result(tmp_path).ratings().empty


def test_names_stay_text_on_the_page(page, tmp_path):
    with review_server(write_hostile(tmp_path)) as address:
        page.goto(address)
        expect(page.locator("#rules .antecedent")).to_have_count(len(HOSTILE))
        assert page.locator("#rules .antecedent").all_text_contents() == HOSTILE
        page.keyboard.press("Enter")
        expect(page.locator("#chart .xtick").last).to_have_text(HOSTILE[-1], timeout=20_000)
        expect(page.locator("body img, body script, svg a")).to_have_count(0)
        assert page.evaluate("window.hacked") is None


def test_the_report_draws_offline_and_names_stay_text(page, tmp_path):
    report = Path(open_result(write_hostile(tmp_path)).report()).as_uri()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.context.set_offline(True)
    page.goto(report)
    expect(page.locator("#scatter .point")).to_have_count(len(HOSTILE))
    expect(page.locator("#top-rules")).to_contain_text(HOSTILE[-1])
    expect(page.locator("#network .ytick", has_text=HOSTILE[0])).to_have_count(1)
    expect(page.locator("body img, svg a")).to_have_count(0)
    assert page.evaluate("window.hacked") is None
    assert requests == [report]


def test_an_evaluations_report_draws_a_curve_for_each_estimator(page, tmp_path):
    page.goto(Path(open_result(write_evaluation(tmp_path)).report()).as_uri())
    expect(page.locator(".curves .legendtext")).to_have_text(["direct", "mle"])
