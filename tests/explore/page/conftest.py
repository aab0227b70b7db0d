import pytest

from tests.explore.reviewing import NO_BROWSER, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found or pytest.skip(NO_BROWSER)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        errors = []
        context.on("weberror", lambda found: errors.append(found.error))
        context.set_default_timeout(20_000)
        yield context.new_page()
        assert not errors
