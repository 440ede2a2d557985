import re
import stat
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import msgspec
import pytest
from playwright.sync_api import sync_playwright

from edge.entries import Admission, Note, Vitals
from edge.log.reading import Selection, select
from edge.log.replica import Replica
from edge.log.store import Log
from edge.log.transfer import Row
from edge.log.transfer import page as page_of_rows
from edge.reports import figures
from edge.reports.from_log import digest_of, write_report
from edge.reports.timescale import WallClock
from tests.edge.log.support import NOON
from tests.edge.reports import logs
from tests.edge.reports.logs import HOUR, alarm, with_minutes, write_log


@pytest.fixture(scope="module")
def evening(tmp_path_factory):
    glucose = [(900 * i + 1, mg_dl) for i, mg_dl in enumerate([50, 60] + [100] * 12 + [200] * 2)]
    return write_log(tmp_path_factory.mktemp("log") / "bed.db", logs.four_hours(), glucose=glucose)


def report(path, person=None):
    out = path.with_suffix(".html")
    with Log.open(path) as log:
        write_report(log, select(log, person), out, UTC)
    return out.read_text()


def words(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


def digest_between(path, start, end):
    with Log.open(path) as log:
        return digest_of(log, Selection("p07", NOON + start, NOON + end))[0]


def tiles(digest):
    return {tile.label: (tile.value, tile.detail) for tile in figures.tiles(digest)}


def test_each_rate_is_over_the_time_in_which_it_could_be_seen(evening):
    assert tiles(digest_between(evening, 0, 4 * HOUR)) == {
        "Heart rate, mean": ("60", "60 to 60"),
        "SpO2, mean": ("96", "88 to 96; 4 min <90"),
        "Breathing rate, mean": ("14", "14 to 14"),
        "Blood pressure, last": ("132/84", "1 reading"),
        "Glucose in 70-180": ("75", "12% below, 12% above"),
        "Atrial fibrillation": ("10", "1 episode, 18 min"),
        "Desaturations ≥3%": ("2.0", "8 in 4 h of SpO2"),
        "Apnoeas ≥10 s": ("1.0", "4 in 4 h of airflow"),
        "HRV, SDNN over 5 min": ("43", "RMSSD 30 ms"),
        "Temperature": ("", "Not measured"),
    }


def test_time_not_monitored_has_its_reasons(evening):
    heart = figures.coverage(digest_between(evening, 0, 6 * HOUR))[0]
    assert (heart.share, heart.why_not) == (0.5, "monitor off 2 h, lead off 60 min")


def test_a_short_time_gets_counts_not_rates_and_no_value_that_was_not_measured(evening):
    found = tiles(digest_between(evening, HOUR + 600, HOUR + 1200))
    assert found["Desaturations ≥3%"] == ("1", "in 10 min of SpO2")
    assert found["Heart rate"] == ("", "Lead off")
    assert found["Atrial fibrillation"] == ("", "Not measured")


def test_apnoeas_need_airflow_and_a_cannula_off_is_counted_apart(tmp_path):
    def apnoeas(name, derived, *entries):
        seconds = (Vitals(t, {"breathing_rate": 14.0}, {}, derived) for t in range(1, HOUR + 1))
        path = write_log(tmp_path / name, [*with_minutes(seconds), *entries])
        return tiles(digest_between(path, 0, HOUR))["Apnoeas ≥10 s"]

    assert apnoeas("a.db", {"breathing_rate": "ecg"}) == ("", "Needs a breathing sensor")
    both = (*alarm("apnoea", 100, 20), *alarm("apnoea", 900, 400))
    assert apnoeas("b.db", {}, *both) == ("1.0", "1 in 60 min; +1 of ≥2 min")


def test_the_page_has_strips_pauses_glucose_and_the_assessment(evening):
    html = report(evening)
    text = words(html)
    assert "SIMULATED" in text
    assert re.search(r"Breathing stopped · Sun 1 12:14:40 · alarm lasted 15 s · sound paused", text)
    assert "Sound paused ×1, 60 s in all" in text
    assert "over 100% of the period: mean 107. Under 54: 6% · 54-69: 6% · 70-180: 75%" in text
    assert "30% (30 to 41%" in text
    assert all(f'<g class="{name}">' in html for name in ("spo2", "glucose", "assessment"))
    assert 'class="curve ecg"' in html
    assert stat.S_IMODE(evening.with_suffix(".html").stat().st_mode) == 0o600


def test_a_collectors_copy_gives_the_same_page(evening, tmp_path):
    with Log.open(evening) as log, Replica(tmp_path / "bed.db", log.id, log.mode) as replica:
        while replica.complete < log.last_seq:
            sent = msgspec.json.encode(page_of_rows(log, replica.complete).rows)
            replica.add(msgspec.json.decode(sent, type=list[Row]))
    assert report(tmp_path / "bed.db") == report(evening)


def test_one_persons_page_holds_nothing_of_another_and_text_stays_text(tmp_path):
    first = [Vitals(time, {"heart_rate": 150.0}) for time in range(1, 100)]
    second = [Vitals(time, {"heart_rate": 60.0}) for time in range(101, 200)]
    entries = [*first, Note(50, "private"), *alarm("fall", 60, 5), Admission(100, "p08"), *second]
    path = write_log(tmp_path / "bed.db", [*entries, Note(150, "<script>x</script>")])
    html = report(path)
    assert "60 to 60" in html and "&lt;script&gt;" in html
    assert not re.search("p07|private|Fall|<script", html)
    assert "150 to 150" in report(path, "p07")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--last", "2h", "--timezone", "Europe/Berlin"], "15:00 to Sun 1 Mar 2026 17:00"),
        (["--from", "2025-01-01"], "at most 92 days"),
        (["--to", "2026-02-01"], "holds no readings"),
        (["--last", "a night"], "such as 90m"),
        (["--out", "night.pdf"], "print the page"),
    ],
)
def test_the_command(cardioedge, evening, tmp_path, options, message):
    log = ("--data-dir", evening.parent, "--device", "bed")
    result = cardioedge("report", *log, *options, check=False, cwd=tmp_path)
    assert message in result.stdout + result.stderr
    assert (tmp_path / "report.html").exists() == (result.returncode == 0) == ("2h" in options)


def test_ticks_stay_on_round_hours_when_summer_time_starts():
    zone = ZoneInfo("Europe/Berlin")
    start = datetime(2026, 3, 28, 23, 30, tzinfo=zone).timestamp()
    times, labels = zip(*WallClock(zone).ticks(start, start + 5 * HOUR), strict=True)
    assert labels == ("Sun 29 Mar", "01:00", "03:00", "04:00", "05:00")
    assert times == tuple(start + HOUR * (hour + 0.5) for hour in range(5))


def test_even_a_crowded_week_prints_on_one_page(evening, tmp_path, chromium):
    week = write_log(tmp_path / "week.db", logs.crowded_week(), glucose=logs.WEEK_OF_GLUCOSE)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for path in (evening, week):
            page.set_content(report(path))
            for paper in ("A4", "Letter"):
                assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
