from playwright.sync_api import expect

from tests.edge.display.rig import open_browser
from tests.edge.display.screen import Screen


def test_the_page_says_that_sound_is_blocked_until_it_is_touched(rig, chromium):
    url = rig.display("--device", "bed-1").url
    with open_browser(chromium, "--autoplay-policy=document-user-activation-required") as browser:
        screen = Screen(browser, url)
        expect(screen.banner).to_contain_text("No data from the monitor")
        notice = screen.page.get_by_text("The browser is blocking alarm sounds")
        expect(notice).to_be_visible()
        notice.click()
        screen.expect_sound("high")
        expect(notice).to_be_hidden()
