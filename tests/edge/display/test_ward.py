import dataclasses
import re

from msgspec.structs import replace
from playwright.sync_api import expect

from edge.mqtt import topics
from edge.mqtt.messages import SensorStatus
from tests.edge.display.rig import last_second, status
from tests.edge.display.screen import DASHES
from tests.mosquitto import free_port

DESKTOP = {"width": 1280, "height": 720}
MARKUP = "<img src=x><b>bold</b>"


def test_the_ward_shows_the_gravest_first_and_a_silent_one_is_an_alarm(rig, open_screen):
    url = rig.display().url
    crowd = rig.crowd([f"home{number}" for number in range(30)])
    ward = open_screen(f"{url}#/ward", viewport=DESKTOP)
    cards = ward[".bed-card"]
    expect(cards).to_have_count(30)
    expect(ward.banner).to_have_text("No alarms")
    expect(cards.nth(2).locator("strong")).to_have_text("home2")
    expect(cards.first.locator(".heart_rate .number")).to_have_text(re.compile(r"7\d"))
    expect(cards.first.locator(".mode")).to_have_text("simulated")

    del crowd.seconds["home7"]
    ward.expect_alarm("home7: Monitor silent", "medium")
    expect(cards.first.locator(".number")).to_have_text([DASHES] * 4)
    ward.press("Acknowledge 1 silent")
    ward.expect_sound(None)

    crowd.seconds["home15"] = last_second(spo2=75)
    ward.expect_alarm("home15: Low SpO2", "high")
    expect(cards.nth(0)).to_contain_text("home15")
    expect(cards.nth(1)).to_contain_text("home7")

    health = ["97%", "1,234", "21.0 GB free", "Synced", "cardioedge 0.1.0", "None"]
    ward.tab("Devices")
    expect(ward["tbody tr"].filter(has_text="home7").locator("td").last).to_have_text("–")
    ward.page.get_by_role("searchbox").fill("home29")
    expect(ward["tbody td"]).to_have_text(["home29", "Admit…", "now", *health])
    crowd.connection.publish(topics.topic("home7", topics.STATUS), b"", retain=True)
    expect(ward[".identity small"]).to_have_text("29 devices")
    ward.press("Go to alarm")
    expect(ward[".identity strong"]).to_have_text("home15")
    expect(ward.banner.locator("strong")).to_have_text("Low SpO2")


def test_a_bed_sounds_for_its_neighbours_and_the_ward_blanks_with_its_server(rig, open_screen):
    display = rig.display()
    crowd = rig.crowd(["a", "b"])
    screen = open_screen(f"{display.url}#/bed/a")
    screen.wait_for_vitals()
    crowd.seconds["b"] = last_second(spo2=75)
    screen.expect_alarm("b: Low SpO2", "high")

    del crowd.seconds["b"]
    screen.expect_alarm("b: Monitor silent", "high")
    screen.page.get_by_role("link", name="Ward").click()
    expect(screen[".bed-card .spo2 .number"]).to_have_text([DASHES, "97"])
    display.kill()
    screen.expect_alarm("No link to the display server", "high")
    expect(screen[".bed-card .number"]).to_have_text([DASHES] * 8)
    growing = re.compile(r"seen (\d\d s|\d+ min) ago")
    expect(screen[".bed-card .state"].last).to_contain_text(growing)


def test_a_device_that_is_not_back_after_a_power_cut_is_still_an_alarm(rig, open_screen):
    port = ("--port", free_port())
    display = rig.display(*port)
    crowd = rig.crowd(["a", "b", "retired"], mode="live")
    ward = open_screen(f"{display.url}#/ward")
    names = ward[".bed-card strong"]
    expect(names).to_have_text(["a", "b", "retired"])
    del crowd.seconds["retired"]
    ward.expect_alarm("retired: Monitor silent", "medium")
    crowd.connection.publish(topics.topic("retired", topics.STATUS), b"", retain=True)
    expect(names).to_have_text(["a", "b"])

    del crowd.seconds["b"]
    ward.expect_alarm("b: Monitor silent", "medium")
    display.kill()
    display.wait()
    rig.display(*port)  # nothing is retained, as after a broker's restart
    ward.page.goto(f"{display.url}#/bed/a")
    ward.page.reload()
    ward.wait_for_vitals()
    ward.expect_alarm("b: Monitor silent", "medium")
    ward.page.get_by_role("link", name="Ward").click()
    expect(names).to_have_text(["b", "a"])
    ward.press("Acknowledge 1 silent")
    expect(names).to_have_text(["a"])
    ward.expect_sound(None)


def test_the_ward_and_a_read_only_screen_can_test_their_own_sound(rig, open_screen):
    url = rig.display("--read-only").url
    rig.crowd(["a"])
    for view in ("ward", "bed/a/screen"):
        screen = open_screen(f"{url}#/{view}")
        expect(screen.banner).to_have_text("No alarms")
        screen.page.evaluate("started.length = 0")
        screen.press("Test the sound")
        screen.wait_for("started.length > 0")
        screen.expect_sound(None)


def test_what_a_device_says_stays_text_and_bad_payloads_stop_nothing(rig, open_screen):
    url = rig.display().url
    crowd = rig.crowd(["a", "b"])
    second = last_second(spo2=75)
    alarm = replace(second.alarms.active[0], label=MARKUP, detail=MARKUP)
    crowd.seconds["a"] = dataclasses.replace(
        second,
        alarms=replace(second.alarms, active=(alarm,)),
        bedside=replace(second.bedside, person=MARKUP),
    )
    crowd.status = status(sensors={"ad8232": SensorStatus(("ecg",), MARKUP, 0)})
    screen = open_screen(f"{url}#/ward/devices")
    expect(screen["tbody tr"]).to_have_count(2)
    for topic in (topics.VITALS, topics.ALARMS, topics.STATUS, topics.WAVE, topics.REPLY):
        for payload in (b"{", b"null", b"\xff\xfe", b"[" * 50_000, b'{"time": 1}'):
            crowd.connection.publish(topics.topic("b", topic), payload)

    screen.expect_text(f"ad8232: {MARKUP}")
    screen.expect_alarm(f"a: {MARKUP}", "high")
    screen.press("Go to alarm")
    expect(screen[".identity strong"]).to_have_text(MARKUP)
    screen.wait_for_vitals()
    assert screen["img"].count() == 0
