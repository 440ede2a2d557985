"""Scripted patients, from the fake chips through Mosquitto to Chromium."""

import re

from playwright.sync_api import expect

from tests.edge.display.screen import A_NUMBER, DASHES

QUICKLY = ("--speed", 3)
DIM = re.compile("dim")


def test_asystole_sounds_outlasts_a_reload_pauses_everywhere_and_keeps_a_strip(rig, open_screen):
    url = rig.display().url
    rig.daemon({"at": 12, "rhythm": "asystole"})  # in real time, so the pause outlasts a slow run
    screen = open_screen(url)
    screen.expect_alarm("Asystole", "high")
    expect(screen.banner).to_contain_text("start CPR")
    expect(screen.number("heart_rate")).to_have_text(re.compile(f"^(0|{DASHES})$"))
    expect(screen.number("spo2")).to_have_text(DASHES)
    expect(screen[".mode"]).to_have_text("simulated")
    screen.expect_trace("ecg")

    screen.page.reload()
    screen.expect_alarm("Asystole", "high")

    # A new alarm breaks a pause, so let the last one come first.
    expect(screen[".banner"]).to_contain_text("Pulse lost")
    other = open_screen(url)
    other.expect_sound("high")
    screen.pause.click()
    for each in (screen, other):
        expect(each.pause).to_contain_text(re.compile(r"Paused [01]:\d\d"))
        each.expect_sound(None)
        expect(each.banner).to_contain_text("Asystole")
    other.page.reload()
    expect(other.pause).to_contain_text("Paused")
    other.pause.click()
    screen.expect_sound("high")

    screen.banner.click()
    screen["summary"].filter(has_text="Asystole").click()
    expect(screen[".strip path.line.ecg"]).to_have_attribute("d", re.compile("(L[^L]+){1000}"))


def test_a_latched_alarm_stays_until_reset(rig, open_screen):
    url = rig.display().url
    rig.daemon({"at": 10, "lasts": 10, "rhythm": "vt", "heart_rate": 170}, options=QUICKLY)
    screen = open_screen(url)
    expect(screen.banner).to_contain_text("then Reset")
    screen.expect_alarm("Ventricular tachycardia", "high")
    screen.press("Reset")
    expect(screen.banner).to_have_text("No alarms")
    screen.expect_sound(None)


def test_desaturation_wakes_the_night_view_and_a_personal_limit_ends_it(rig, open_screen):
    screen = open_screen(rig.display("--device", "bed-1").url)
    rig.daemon({"spo2": 86}, options=QUICKLY)
    screen.expect_alarm("Low SpO2", "medium")
    expect(screen.number("spo2")).to_have_text(re.compile("8[5-7]"))
    expect(screen[".monitor .tile.spo2 .marks"]).to_have_text("!!")
    screen.press("Night")
    expect(screen["body"]).not_to_have_class(DIM)

    screen.banner.click()
    screen.page.get_by_role("link", name="Limits…").click()
    screen.fill(spo2_low="83")
    screen.press("Save")
    expect(screen.banner).to_have_text("No alarms")
    screen.page.reload()
    expect(screen["body"]).to_have_class(DIM)

    screen.fill(spo2_severe="88", spo2_low="92")
    screen.press("Save")
    screen.expect_alarm("Low SpO2", "high")
    screen.page.reload()  # forgets the touch, which wakes the screen too
    expect(screen.banner).to_contain_text("Low SpO2")
    expect(screen["body"]).not_to_have_class(DIM)


def test_a_lead_off_is_a_chime_with_no_flat_line_and_standby_ends_it(rig, open_screen):
    url = rig.display().url
    rig.daemon({"at": 8, "leads": "off"}, options=QUICKLY)
    screen = open_screen(url)
    screen.expect_alarm("ECG lead off", "low")
    expect(screen.number("heart_rate")).to_have_text(DASHES)
    expect(screen.remark("heart_rate")).to_have_text("Lead off")
    expect(screen.number("pulse_rate")).to_have_text(A_NUMBER)
    screen.expect_trace("ecg", drawn=False)
    screen.expect_trace("pulse")
    screen.expect_trace("breath")

    screen.banner.click()
    screen.page.get_by_role("link", name="Standby…").click()
    screen.press("15 min")
    expect(screen.pause).to_contain_text(re.compile(r"Standby 1\d:\d\d"))
    expect(screen.banner).to_contain_text("Standby")
    screen.expect_sound(None)
    screen.pause.click()
    screen.expect_alarm("ECG lead off", "low")

    screen.menu("Handover")
    screen.expect_text("Standby for up to 15 min")
    expect(screen[".handover tr"].filter(has_text="ECG lead off").locator("td")).to_have_text(
        ["!ECG lead off", "2", re.compile(r"\d"), "Now"]
    )
