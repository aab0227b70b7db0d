"""Rating on the served page, in headless Chromium."""

import os

import pytest
from playwright.sync_api import expect

from ruletide.explore import open_result
from ruletide.explore.page.access import forwarding_file
from tests.explore.folders import SHOP, mined_tables, random_rules, write_grouped, write_shop, write_tables
from tests.explore.page.driving import (
    PHONE,
    expect_ranks,
    exported,
    names,
    press,
    ratings,
    rows,
    served,
    settled,
    visit,
)
from tests.explore.reviewing import review_server

IN_RANK_ORDER = range(1, len(SHOP) + 1)


@pytest.fixture
def shop(page, tmp_path):
    with served(write_shop(tmp_path)) as address:
        visit(page, address)
        yield address


def failure(page):
    return page.locator(".message.failure")


def outcome(page):
    return page.locator(".message.outcome")


def test_rate_reorder_undo_export_and_restart(page, tmp_path):
    with served(write_shop(tmp_path)) as address:
        press(visit(page, address), "y")
        expect(rows(page).first).to_contain_text("same items as a rule you liked")
        press(page, "u")
        expect_ranks(page, IN_RANK_ORDER)

        page.get_by_role("button", name="Weights").click()
        page.get_by_label("Same trend, other items").fill("0")
        press(page, "y")
        expect_ranks(page, [8, 6, 2, 3, 4, 5, 7])
        rows(page).nth(2).get_by_label("Not relevant").click()
        expect_ranks(page, reordered := [8, 6, 3, 5, 7, 4])
        saved = exported(page)
        assert [int(row["rank"]) for row in saved] == reordered
        assert saved[0]["reason"] == "same items as a rule you liked"

    page.get_by_text("Export CSV").click()
    expect(failure(page)).to_contain_text("The server does not answer")
    page.get_by_label("Dismiss").first.click()
    press(page, "y")
    expect(failure(page)).to_contain_text("did not go through")

    bookmark = page.url
    assert "token" not in bookmark
    with served(tmp_path, address):
        expect_ranks(other := visit(page.context.new_page(), bookmark), reordered)
        other.get_by_role("link", name="Not relevant").click()
        expect_ranks(other, [2])


def test_a_browser_without_the_token_is_told_how_to_get_in(page, shop):
    for address in (shop.partition("?")[0], shop + "x"):
        with page.context.browser.new_page() as stranger:
            expect(visit(stranger, address).locator("main")).to_contain_text("needs its token")
            expect(rows(stranger)).to_have_count(0)
    visit(page, shop + "x")
    expect_ranks(visit(page, shop.partition("?")[0]), IN_RANK_ORDER)
    assert page.context.cookies() == []
    with page.context.browser.new_page() as newcomer, forwarding_file(shop) as file:
        newcomer.goto(file)
        expect_ranks(newcomer, IN_RANK_ORDER)


def test_typing_in_a_list_of_choices_rates_nothing(page, tmp_path):
    with served(write_grouped(tmp_path, "Country", {"France": SHOP, "Germany": {"beer > salt": [5] * 4}})) as address:
        visit(page, address).get_by_label("Country").focus()
        page.keyboard.type("Germany")
        expect(names(page)).to_have_text(["beer → salt"])
        expect(page.get_by_label("Country")).to_be_focused()
    assert ratings(tmp_path) == {}


@pytest.mark.parametrize("view", ["unrated", "all"])
def test_c_clears_the_rule_that_was_clicked(page, shop, tmp_path, view):
    open_result(tmp_path).rate("tea", "jam")
    visit(page, f"{shop}#view={view}")
    rows(page).filter(has_text="cheese → wine").get_by_label("Relevant", exact=True).click()
    expect(outcome(page)).to_contain_text("Saved as relevant: cheese → wine")
    press(page, "c")
    assert ratings(tmp_path) == {"tea → jam": True}


def test_keys_rate_the_row_that_was_tabbed_to_or_searched_for(page, shop, tmp_path):
    names(page).nth(1).focus()
    press(page, "Tab", "Tab", "Tab", "n")
    assert ratings(tmp_path) == {"wine → cheese": False}
    press(page, "/", *"scone", "Enter", "y")  # Its c and n are rating keys outside the search box.
    assert ratings(tmp_path) == {"wine → cheese": False, "tea → scone": True}


@pytest.mark.thorough
def test_keys_rate_the_row_that_was_scrolled_to(page, tmp_path):
    with served(write_tables(tmp_path, mined_tables(*random_rules(60, 500, 2, seed=0)))) as address:
        visit(page, address).mouse.wheel(0, 900)
        page.wait_for_function("() => scrollY > 800")
        current = page.locator("tr[aria-current]")
        expect(current).to_be_in_viewport(ratio=0.8)
        name = current.locator(".name").text_content()
        press(page, "y")
    assert ratings(tmp_path) == {name: True}


def test_another_folder_on_the_same_port_takes_no_rating(page, tmp_path):
    with served(write_shop(tmp_path / "a")) as address:
        visit(page, address)
    with served(write_shop(tmp_path / "b"), address) as other:
        visit(page.context.new_page(), other)  # So the browser has that folder's token too.
        press(page, "y")
        expect(failure(page)).to_contain_text("now serves another result")
    assert ratings(tmp_path / "a") == ratings(tmp_path / "b") == {}


def test_a_filter_changed_while_the_server_is_down_shows_no_old_rows(page, tmp_path):
    with served(write_shop(tmp_path)) as address:
        visit(page, address)
    page.get_by_label("Period").select_option("2024-01")
    expect(page.locator("main")).to_contain_text("The server does not answer")
    expect(rows(page)).to_have_count(0)
    with served(tmp_path, address):
        rows(page).first.locator(".rank").click()
        expect(page.locator("h1")).to_have_text("tea → scone")


def test_undo_leaves_a_newer_rating_from_another_tab(page, shop, tmp_path):
    other = visit(page.context.new_page(), f"{shop}#view=all")
    press(page, "y")
    press(other, "n")
    press(page, "u")
    expect(failure(page)).to_contain_text("The newer rating stays")
    assert ratings(tmp_path) == {"tea → jam": False}
    press(other, "u")
    assert ratings(tmp_path) == {"tea → jam": True}


@pytest.mark.thorough
def test_a_rules_own_view_rates_it_and_undo_goes_back_step_by_step(page, shop, tmp_path):
    press(page, "j", "Enter")
    press(page, "y", "n", "c")
    for expected in [{"bread → butter": False}, {"bread → butter": True}, {}]:
        press(page, "u")
        assert ratings(tmp_path) == expected
    press(visit(page, f"{shop}#page=rule&antecedent=nuts&consequent=bolts"), "y")
    assert ratings(tmp_path) == {}


def test_every_rating_is_listed_whatever_the_filters(page, shop, tmp_path):
    press(page, "y")
    open_result(tmp_path).rate("soap", "towel", relevant=False)
    write_shop(tmp_path, {"ice > cone": [5]}, trends=False)
    visit(page, f"{shop}#search=ice").get_by_role("link", name="Your ratings").click()
    expect(names(page)).to_have_text(["soap → towel", "tea → jam"])
    press(page, "c")
    expect(names(page)).to_have_text(["tea → jam"])


def test_mining_again_while_the_page_is_open(page, shop, tmp_path):
    write_shop(tmp_path, {"ice > cone": [9], "tea > jam": [5], "salt > pepper": [4]}, trends=False)
    press(page, "y")
    expect(page.locator(".message.news")).to_contain_text("mined again")
    expect(names(page)).to_have_text(["ice → cone", "salt → pepper"])

    write_shop(tmp_path, {"nuts > raisins": [9]}, trends=False)
    press(page, "y")
    expect(page.locator(".message.news")).to_contain_text("the rating was not saved")
    expect(names(page)).to_have_text(["nuts → raisins"])
    assert ratings(tmp_path) == {"tea → jam": True}


def test_a_read_only_folder_is_explored_and_refuses_ratings(page, tmp_path):
    folder = write_shop(tmp_path / "shop")
    folder.chmod(0o555)
    # Root would write all the same, unless it gives up that right.
    launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    with review_server(folder, launcher) as address:
        expect(visit(page, address).locator(".lede")).to_contain_text("read-only")
        press(page, "y")
        expect(failure(page)).to_contain_text("The rating was not saved")
        expect_ranks(page, IN_RANK_ORDER)


@pytest.mark.thorough
def test_rating_on_a_phone(page, tmp_path):
    labels = {"tea": "ENGLISH BREAKFAST TEA, 250 G CADDY", "jam": "STRAWBERRY AND ROSE PETAL JAM"}
    page.set_viewport_size(PHONE)
    with served(write_shop(tmp_path, labels=labels)) as address:
        button = rows(visit(page, address)).first.get_by_label("Relevant", exact=True)
        sizes = [button.bounding_box()]
        button.click()
        words, undo = outcome(page).locator("p"), page.get_by_role("button", name="Undo")
        expect(words).to_have_text(f"Saved as relevant: {labels['tea']} → {labels['jam']}")
        assert words.evaluate("p => p.scrollWidth <= p.clientWidth && p.scrollHeight <= p.clientHeight")
        for part in (words, undo):
            expect(part).to_be_in_viewport(ratio=1)
        assert all(min(box["width"], box["height"]) >= 44 for box in [*sizes, undo.bounding_box()])
        undo.click()
        settled(page)
    assert ratings(tmp_path) == {}
