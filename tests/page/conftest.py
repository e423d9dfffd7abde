import pytest
from playwright.sync_api import expect, sync_playwright

from browsers import find_browser
from page.visitor import Visitor

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    # For a module only: while Playwright runs, its thread cannot start an event loop.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@pytest.fixture
def visit(browser):
    """Open pages. None of them may log an error, or ask another host for anything."""
    visitors = []

    def visit(url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield visit
    for visitor in visitors:
        visitor.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def user(visit, app):
    """A page on the shared app, set for short and repeatable replies."""
    return visit(app.url).ready().set(Temperature=0, Length=12)
