import pytest

from tests.edge.display.rig import AUTOPLAY, Rig, open_browser
from tests.edge.display.screen import Screen


@pytest.fixture
def rig(mosquitto, tmp_path):
    with Rig(mosquitto.url, tmp_path) as rig:
        yield rig


# Playwright keeps an event loop running, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser(chromium):
    with open_browser(chromium, AUTOPLAY) as browser:
        yield browser


@pytest.fixture
def open_screen(browser):
    """Opens a page, and afterwards fails the test if it threw or reached for another server."""
    screens = []

    def open_screen(url, **options):
        screens.append(Screen(browser, url, **options))
        return screens[-1]

    yield open_screen
    for screen in screens:
        screen.page.context.close()
    assert [fault for screen in screens for fault in screen.faults] == []
