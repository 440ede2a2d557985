"""The rhythm rules on scripted beats, at the edges of each definition."""

from itertools import accumulate

import pytest

from edge.alarms.limits import Limits
from edge.alarms.rhythm import RhythmRules
from edge.alarms.verdict import Holds
from edge.readings import Reading, absent
from edge.signals.ecg.findings import Beat, EcgFindings, Peek
from edge.signals.findings import PulseFindings
from edge.signals.pipeline import Findings

LAG_S = 0.8
SINUS = [("N", 0.8)] * 20


def first_seen(script, start=0.0, seconds=None, pulse=lambda time: PulseFindings(), noisy_from=999):
    """When each condition first holds, for a script of (label, interval before it)."""
    times = accumulate((interval for _, interval in script), initial=start)
    beats = [
        Beat(time + interval, label, interval, 1.0)
        for time, (label, interval) in zip(times, script, strict=False)
    ]
    rules, seen = RhythmRules(), {}

    def between(low, high):
        return tuple(beat for beat in beats if low < beat.time <= high)

    for now in range(1, seconds or int(beats[-1].time) + 2):
        peek = Peek(between(now - LAG_S, now - 0.1), now - 0.1)
        ecg = EcgFindings(
            Reading(75),
            between(now - 1 - LAG_S, now - LAG_S),
            now - LAG_S,
            attached=True,
            noisy=now >= noisy_from,
            peek=lambda peek=peek: peek,
        )
        for kind, verdict in rules.step(Findings(now, ecg, pulse(now)), Limits()).items():
            if isinstance(verdict, Holds):
                seen.setdefault(kind, now)
    return seen


@pytest.mark.parametrize("start", [0.0, 0.25, 0.5, 0.75])
def test_a_pause_is_asystole_from_4_s_wherever_the_seconds_fall(start):
    assert "asystole" in first_seen([*SINUS, ("N", 4.1), *SINUS], start)
    assert "asystole" not in first_seen([*SINUS, ("N", 3.9), *SINUS], start)


def test_asystole_does_not_wait_for_the_detectors_lag():
    assert first_seen(SINUS, 0.5, seconds=30)["asystole"] == 21  # the last beat is at 16.5 s


@pytest.mark.parametrize(
    ("labels", "interval", "expected"),
    [
        ("VVVVV", 0.55, True),
        ("VVNVV", 0.45, True),
        ("VVVV", 0.4, False),
        ("VVVVVVV", 0.65, False),
        ("VNVNVNV", 0.45, False),
    ],
)
def test_ventricular_tachycardia_is_five_beats_over_100(labels, interval, expected):
    seen = first_seen([*SINUS, *((label, interval) for label in labels), ("N", 1.0), *SINUS])
    assert ("ventricular_tachycardia" in seen) == expected


def test_two_couplets_around_a_sinus_beat_are_no_run():
    couplet = [("V", 0.45), ("V", 0.4)]
    assert first_seen([*SINUS, *couplet, ("N", 0.9), *couplet, *SINUS]) == {}


@pytest.mark.parametrize(
    ("rate", "beats", "expected"),
    [
        (143, 17, {"extreme_tachycardia"}),
        (138, 60, set()),
        (170, 10, set()),
        (39, 4, {"extreme_bradycardia"}),
        (41, 20, set()),
        (35, 2, set()),
    ],
)
def test_extreme_rates(rate, beats, expected):
    assert set(first_seen([*SINUS, *[("N", 60 / rate)] * beats, *SINUS])) == expected


def test_artefact_hides_asystole_only_until_the_pulse_stops_too():
    def stopping(now):
        if now > 18:
            return PulseFindings(absent("no_pulse"))
        return PulseFindings(Reading(60), pulses=(now - 0.5,) if now <= 16 else ())

    assert "asystole" not in first_seen(SINUS, seconds=30, noisy_from=16)
    assert first_seen(SINUS, seconds=30, noisy_from=16, pulse=stopping)["asystole"] <= 21


def test_a_flat_ecg_with_a_good_pulse_is_a_technical_alarm():
    def beating(now):
        return PulseFindings(Reading(60), pulses=(now - 0.5,), good=True)

    assert set(first_seen(SINUS, seconds=40, pulse=beating)) == {"ecg_unreadable"}
