"""One browser and one server for a module's tests. The server follows each test's sandbox."""

import shutil

import pytest
from django.conf import settings
from django.test.testcases import LiveServerThread
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="There is no chromium on PATH.")


@pytest.fixture(scope="module")
def window():
    server = LiveServerThread("127.0.0.1", static_handler=lambda handler: handler)
    server.daemon = True
    server.start()
    server.is_ready.wait()
    expect.set_options(timeout=30_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs a loop in this thread.
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser.new_context(base_url=f"http://127.0.0.1:{server.port}")
        browser.close()
    server.terminate()


@pytest.fixture
def page(window, reviewer):
    """A tab of the reviewer's. A script error fails the test."""
    name = settings.SESSION_COOKIE_NAME
    login = {"name": name, "value": reviewer.client.cookies[name].value}
    window.clear_cookies()
    window.add_cookies([login | {"domain": "127.0.0.1", "path": "/"}])
    page, faults = window.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    page.close()
    assert faults == []


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def sees(page, text):
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()
