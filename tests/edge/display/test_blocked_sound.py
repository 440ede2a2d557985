from playwright.sync_api import expect

from tests.edge.display.rig import open_browser
from tests.edge.display.screen import Screen
from tests.mosquitto import wait_until

NOTICE = "The browser is blocking alarm sounds"


def test_the_page_says_that_sound_is_blocked_until_it_is_touched(rig, chromium):
    url = rig.display("--device", "bed-1").url
    with open_browser(chromium, "--autoplay-policy=document-user-activation-required") as browser:
        screen = Screen(browser, url)
        # Playwright's own queries count as a touch.
        tools = screen.page.context.new_cdp_session(screen.page)

        def shown():
            answer = tools.send("Runtime.evaluate", {"expression": "document.body.innerText"})
            return answer["result"]["value"]

        wait_until(lambda: "No data from the monitor" in shown())
        assert NOTICE in shown()
        screen.page.mouse.click(400, 60)
        screen.expect_sound("high")
        expect(screen.page.get_by_text(NOTICE)).to_be_hidden()
