"""Serving a folder within the test's own process, and reading the page as its user does."""

import csv
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from werkzeug.serving import make_server

from ruletide.explore import open_result
from ruletide.explore.page.access import Access
from ruletide.explore.page.app import create_app

PHONE = {"width": 390, "height": 844}


@contextmanager
def served(folder, in_place_of=None):
    """Gives the page's address. It saves the second that the command takes to start."""
    result = open_result(folder)
    access = Access.to(result.folder.location)
    server = make_server("127.0.0.1", urlsplit(in_place_of or "//:0").port, create_app(result, access), threaded=True)
    thread = Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/?token={access.token}"
    finally:
        server.shutdown()
        thread.join()


def mailed(folder):
    return Path(open_result(folder).report()).as_uri()


def settled(page):
    page.evaluate("new Promise(done => setTimeout(done))")
    page.wait_for_selector("main[aria-busy=false]")
    return page


def visit(page, address):
    page.goto(address)
    return settled(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settled(page)


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


def rows(page):
    return page.locator(".grid tbody tr")


def names(page):
    return page.locator(".grid .name")


def expect_ranks(page, ranks):
    expect(page.locator(".grid td.rank")).to_have_text(list(map(str, ranks)))


def assert_accessible(page):
    faults = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    assert not [fault["id"] for fault in faults if fault["impact"] in ("serious", "critical")], page.url


def ratings(folder):
    found = open_result(folder).store.current()
    return {f"{' + '.join(rule.antecedent)} → {' + '.join(rule.consequent)}": found[rule] for rule in found}


def exported(page):
    with page.expect_download() as download:
        page.get_by_text("Export CSV").click()
    return list(csv.DictReader(Path(download.value.path()).read_text("utf-8").splitlines()))
