from axe_playwright_python.sync_playwright import Axe

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 740}


def assert_accessible(page):
    """Fails on whatever axe finds serious or critical."""
    violations = Axe().run(page).response["violations"]
    serious = [
        f"{violation['id']}: {node['html'][:200]}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not serious, "\n\n".join(serious)


def assert_fits(page):
    """Fails if the page scrolls sideways."""
    overflow = page.locator("html").evaluate("html => html.scrollWidth - html.clientWidth")
    assert overflow <= 0, f"The page is {overflow}px too wide."


def go_back(page):
    """Playwright's own waits for a load, which a page from the back/forward cache never fires."""
    page.evaluate("history.back()")
