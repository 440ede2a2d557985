"""One page in Chromium, as someone at the bedside sees and hears it."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.edge.display.rig import TOUCH_SCREEN

PATIENCE_MS = 90_000
DASHES = "– –"
A_NUMBER = re.compile(r"^\d")
expect.set_options(timeout=PATIENCE_MS)

# Keeps the sounds that the page has started, and those of them that it has not stopped.
EAR = """
window.started = [];
window.playing = new Set();
const { start, stop } = AudioScheduledSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function () {
  started.push(this.buffer.duration);
  playing.add(this);
  start.call(this);
};
AudioBufferSourceNode.prototype.stop = function () { playing.delete(this); stop.call(this); };
"""
# A burst has 10, 3 or 2 pulses.
HEARS = """wanted => {
  const heard = [...playing].filter((s) => s.loop && s.context.state === "running").map((s) => {
    let [pulses, last] = [0, -Infinity];
    s.buffer.getChannelData(0).forEach((sample, index) => {
      if (!sample) return;
      pulses += index - last > 0.04 * s.buffer.sampleRate;
      last = index;
    });
    return { 10: "high", 3: "medium", 2: "low" }[pulses];
  });
  return (heard.join() || null) === wanted;
}"""
HAS_INK = """([name, wanted]) => {
  const canvas = document.querySelector(`.trace.${name} canvas`);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.some(Boolean) === wanted;
}"""


class Screen:
    def __init__(self, browser, url, viewport=TOUCH_SCREEN, **options):
        self.page = browser.new_page(viewport=viewport, **options)
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.add_init_script(EAR)
        self.faults, self._server = [], urlsplit(url).netloc
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._check_origin)
        self.page.goto(url)
        self.banner = self.page.locator(".banner .slot").first
        self.pause = self.page.locator("button.pause")

    def _check_origin(self, request):
        if urlsplit(request.url).netloc != self._server:
            self.faults.append(f"asked for {request.url}")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def number(self, vital):
        return self[f".monitor .tile.{vital} .number"]

    def remark(self, vital):
        return self[f".monitor .tile.{vital} .remark"]

    def wait_for_vitals(self):
        for vital in ("heart_rate", "spo2"):
            expect(self.number(vital)).to_have_text(A_NUMBER)

    def wait_for(self, script, argument=None):
        self.page.wait_for_function(script, arg=argument, polling=250)

    def expect_sound(self, priority):
        self.wait_for(HEARS, priority)

    def expect_trace(self, name, drawn=True):
        self.wait_for(HAS_INK, [name, drawn])

    def expect_alarm(self, label, priority):
        expect(self.banner.locator("strong")).to_have_text(label)
        expect(self.banner.locator(".marks")).to_have_text(
            {"low": "!", "medium": "!!", "high": "!!!"}[priority]
        )
        self.expect_sound(priority)

    def expect_text(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def tab(self, name):
        self["nav"].get_by_text(name, exact=True).click()

    def menu(self, title):
        self.tab("Menu")
        self[".menu"].get_by_text(title).click()
        expect(self["h1"]).to_have_text(title)

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def fill(self, **fields):
        for name, value in fields.items():
            field = self[f"[name={name}]"]
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(value)
