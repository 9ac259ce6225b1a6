import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.checks import DESKTOP
from tests.support.needs import missing

PATIENCE_MS = 15_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    # Playwright's event loop counts as running while it is open. That would break async tests and
    # trip Django's guard on the ORM, so it ends with each module.
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            missing("Chromium is not installed.")
        # Playwright turns off the back/forward cache, which users' browsers have.
        cache_on = ["--disable-back-forward-cache"]
        with playwright.chromium.launch(
            executable_path=program, ignore_default_args=cache_on
        ) as browser:
            yield browser


@pytest.fixture
def new_page(browser):
    """Opens pages, and fails the test on their console errors, which include CSP violations.

    `page.expect_errors("404")` excuses the errors that hold that text.
    """
    contexts, errors = [], []
    # htmx swaps in a form that comes back with errors, but Chromium logs its status.
    expected = ["status of 422"]

    def note(message):
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    def open_page(**options):
        context = browser.new_context(**{"viewport": DESKTOP, "locale": "en-US"} | options)
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        page.expect_errors = lambda *texts: expected.extend(texts)
        return page

    yield open_page
    unexpected = [error for error in errors if not any(text in error for text in expected)]
    for context in contexts:
        context.close()
    assert not unexpected


@pytest.fixture
def page(new_page):
    return new_page()
