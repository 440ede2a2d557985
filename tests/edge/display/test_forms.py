"""Each form, against a real daemon."""

import re

import pytest
from playwright.sync_api import expect

from tests.edge.display.screen import DASHES

MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b>'
PHONE = {"width": 360, "height": 640}


@pytest.fixture
def bedside(rig, open_screen):
    def start(*steps, speed=1):
        screen = open_screen(rig.display("--device", "bed-1").url)
        rig.daemon(*steps, options=("--speed", speed))
        screen.wait_for_vitals()
        return screen

    return start


def row(screen, label):
    return screen[".page tr"].filter(has_text=label)


def test_the_assessment_follows_the_patient_form_and_ends_with_the_stay(bedside):
    screen = bedside()
    screen.menu("Admit or discharge")
    screen.fill(person="P014")
    screen.press("Admit")
    expect(screen[".identity strong"]).to_have_text("P014")
    screen.tab("Assessment")
    screen.expect_text("Still needed: age, sex, chest pain.")
    screen.expect_text("Incomplete")

    screen.menu("Patient")
    screen.fill(cholesterol="5,2")
    screen.press("Save")
    screen.expect_text("Saved.")
    screen.tab("Assessment")
    expect(row(screen, "cholesterol").locator("td")).to_have_text(
        [re.compile("Entered"), "5.2 mmol/L", ""]  # no effect while there is no estimate
    )

    screen.menu("Patient")
    expect(screen["[name=cholesterol]"]).to_have_value("5.2")
    screen.fill(age="600", sex="Male")
    screen.fill(question1="Yes", question2="Yes", question3="Yes")
    screen.press("Save")
    expect(screen[".outcome[data-tone=bad]"]).to_contain_text("600")
    screen.fill(age="60")
    screen.press("Save")
    screen.expect_text("Saved.")
    screen.tab("Assessment")
    screen.expect_text("Of 100 people with this record")
    expect(row(screen, "60 years")).to_contain_text(re.compile(r"Entered, .*(now|ago).*point"))
    expect(row(screen, "Chest pain")).to_contain_text("Typical")
    expect(row(screen, "cholesterol")).to_contain_text("5.2 mmol/L")
    expect(row(screen, "Peak heart rate")).to_contain_text(DASHES)
    screen.press("Chest pain now")
    screen.expect_text("call the emergency number")

    screen.menu("Symptoms and notes")
    screen.fill(note=MARKUP)
    screen.press("Add the note")
    screen.expect_text("Note recorded")
    screen.menu("Handover")
    screen.expect_text("Symptom: chest pain")
    screen.expect_text(MARKUP)
    assert screen["main img"].count() == 0

    screen.menu("Admit or discharge")
    screen[".card"].filter(has_text="Discharge P014").get_by_role("checkbox").check()
    screen.press("Discharge")
    screen.expect_text("Nobody admitted")
    expect(screen[".notice.emergency"]).to_be_hidden()
    screen.menu("Handover")
    screen.expect_text("No note, symptom or change")
    screen.tab("Assessment")
    screen.expect_text("Still needed: age, sex, chest pain.")


def test_readings_and_limits_in_either_unit_system(bedside):
    screen = bedside()
    screen.menu("Enter readings")
    screen.press("°F, mg/dL")
    screen.fill(diastolic_bp="130")
    screen.press("Record as of now")
    screen.expect_text("Give the systolic pressure too.")
    screen.fill(resting_bp="128", temperature="101.3", glucose="108")
    screen.fill(consciousness="Alert", on_oxygen="No")
    screen.press("Record as of now")
    screen.expect_text("Diastolic pressure must be below")
    screen.fill(diastolic_bp="82")
    screen.press("Record as of now")
    screen.expect_text("Recorded.")
    expect(screen.number("systolic")).to_have_text("128/82")
    expect(screen.remark("systolic")).to_have_text(re.compile("just now|min ago"))
    expect(screen.number("glucose")).to_have_text("108")
    expect(screen.number("temperature")).to_have_text(re.compile(r"9[78]\.\d"))
    screen.tab("Assessment")
    expect(screen[".score[data-band]"]).to_have_text("1Low")  # for 38.5 °C

    screen.menu("Alarm limits")
    screen.fill(temperature_high="39")
    screen.press("Save")
    screen.expect_text("“Temperature, high” must be a number from 95.0 to 107.6 °F.")
    screen.fill(temperature_high="100.4", spo2_low="78")
    screen.press("Save")
    screen.expect_text("“SpO2, severe” (80) must be below “SpO2, low” (78)")
    screen.fill(spo2_low="88")
    screen.press("Save")
    screen.expect_text("Saved.")
    screen.press("°C, mmol/L")
    expect(screen[".monitor .temperature .limits"]).to_have_text("≤ 38.0")
    expect(screen[".monitor .spo2 .limits"]).to_have_text("≥ 88")
    expect(screen.number("glucose")).to_have_text("6.0")
    screen.menu("Handover")
    screen.expect_text("Limit set. SpO2, low: 88 %")
    screen.expect_text("Blood pressure 128/82 mmHg")


def test_an_open_form_follows_another_screen_but_keeps_what_is_being_typed(bedside, open_screen):
    screen = bedside()
    screen.menu("Alarm limits")
    screen.fill(heart_rate_high="110")
    other = open_screen(screen.page.url)
    other.fill(spo2_low="83", heart_rate_high="130")
    other.press("Save")
    expect(screen["[name=spo2_low]"]).to_have_value("83")
    expect(screen["[name=heart_rate_high]"]).to_have_value("110")

    screen.press("Fill in the defaults")
    screen.press("Save")
    expect(other["[name=spo2_low]"]).to_have_value("90")
    expect(other["[name=heart_rate_high]"]).to_have_value("120")


def test_a_guided_cuff_reading_reaches_the_monitor_and_the_trends(bedside):
    readings = [{"at": at, "event": "cuff"} for at in range(10, 600, 60)]
    screen = bedside(*readings, speed=4)
    screen[".monitor .tile.systolic"].click()
    expect(screen[".advice"]).to_contain_text("Let it down slowly")
    expect(screen[".gauge .number"]).to_have_text(re.compile(r"^1\d\d$"))
    expect(screen[".card .tile .number"]).to_have_text(re.compile(r"^1[12]\d/[78]\d$"))

    screen.tab("Trends")
    expect(screen[".trend.heart_rate .number"]).to_have_text(re.compile(r"^(6\d|7\d)"))
    screen.press("1 week")
    expect(screen[".trend.scale .times"].first.locator("span")).to_have_count(7)
    expect(screen[".trend.systolic .dots"]).to_have_attribute("d", re.compile("M"))


def test_the_cuff_sensor_is_trusted_only_while_it_agrees_with_the_dial(bedside):
    screen = bedside({"at": 8, "over": 2, "cuff_held": 180})
    screen.menu("Blood pressure")
    expect(screen[".gauge .number"]).to_have_text(re.compile("^(179|180|181)$"))
    screen["summary"].click()
    screen.fill(dial_mmhg="200")
    screen.press("Check")
    expect(screen[".outcome[data-tone=bad]"]).to_contain_text("and the dial 200")
    screen.fill(dial_mmhg="180")
    screen.press("Check")
    screen.expect_text("trusted up to 180 mmHg")


def test_an_exercise_test_fills_the_record_unless_it_was_cut_short(bedside):
    screen = bedside({"heart_rate": 110}, speed=5)
    screen.menu("Exercise test")

    def run(outcome):
        screen.page.get_by_label("A clinician is here").check()
        screen.press("Start recording")
        expect(screen[".figure .number"].nth(1)).to_have_text(re.compile(r"^1[01]\d$"))
        screen.fill(outcome=outcome, angina="No")
        screen.press("Stop recording")

    run("Cut short for another reason")
    screen.expect_text("fills nothing")
    expect(row(screen, "Peak heart rate")).to_contain_text(DASHES)
    run("Completed")
    expect(row(screen, "Peak heart rate")).to_contain_text(re.compile(r"1[01]\d /min"))
    expect(row(screen, "Angina").locator("td").last).to_have_text("No")


def test_no_view_spills_sideways_on_a_phone_or_the_touch_screen(bedside):
    screen = bedside()
    screen.tab("Menu")
    views = screen["nav a, .menu a"].evaluate_all("links => links.map(link => link.hash)")
    assert len(views) > 10
    for viewport in (screen.page.viewport_size, PHONE):
        screen.page.set_viewport_size(viewport)
        for view in views:
            screen.page.evaluate("view => location.hash = view", view)
            expect(screen["main"]).to_have_attribute("data-view", view.rpartition("/")[2])
            expect(screen.page.get_by_text("Asking the monitor")).to_have_count(0)
            spilled = screen["body, header, footer, .page, .card"].evaluate_all(
                "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.className)"
            )
            assert not spilled, (view, viewport)
