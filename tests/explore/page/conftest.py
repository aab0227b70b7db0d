import pytest
from playwright.sync_api import expect

from tests.explore.reviewing import NO_BROWSER, chromium

DESKTOP = {"width": 1280, "height": 720}
# Only a page that is stuck may run out of time. On a slow and busy machine, the first chart can take 20 seconds.
PATIENCE_MS = 120_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found or pytest.skip(NO_BROWSER)


@pytest.fixture(scope="module")
def tab(browser):
    """A new window would cost more than most tests do."""
    context = browser.new_context(viewport=DESKTOP)
    context.set_default_timeout(PATIENCE_MS)
    return context.new_page()


@pytest.fixture
def page(tab):
    """A blank page, on which no script may fail."""
    errors = []

    def note(found):
        errors.append(found.error)

    tab.context.on("weberror", note)
    yield tab
    tab.context.remove_listener("weberror", note)
    for other in tab.context.pages[1:]:
        other.close()
    tab.goto("about:blank")
    tab.unroute_all()
    tab.context.set_offline(False)
    tab.emulate_media(media="null")
    tab.set_viewport_size(DESKTOP)
    tab.mouse.move(0, 0)
    assert not errors
