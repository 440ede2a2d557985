"""The report's numbers. Each rate is over the time in which it could have been seen."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from edge.alarms.catalogue import ALARMS, RANK
from edge.entries import Priority
from edge.readings import REASONS, VITALS
from edge.reports.desaturations import LOW_SPO2
from edge.reports.digest import Digest, Episode
from edge.reports.timescale import brief, duration

LEAST_FOR_A_RATE_S = 1800  # one event in five minutes is not "12 an hour"
LEAST_FOR_RHYTHM_S = 30
# Two minutes without airflow, less the wait for the alarm. That is more often a cannula off than
# an apnoea, so it is counted apart.
LONGEST_APNOEA_ALARM_S = 105
FULL_HRV_S = 240
LEAST_SHARE_EXPLAINED = 0.002
GLUCOSE_STEP_S = 15 * 60
NOT_MEASURED = REASONS["not_measured"]
COVERED = ("heart_rate", "pulse_rate", "spo2", "breathing_rate", "temperature", "activity")


@dataclass(frozen=True)
class Tile:
    label: str
    value: str = ""  # empty when not measured
    unit: str = ""
    detail: str = NOT_MEASURED


@dataclass(frozen=True)
class Coverage:
    label: str
    share: float
    measured: str
    why_not: str


@dataclass(frozen=True)
class AlarmRow:
    label: str
    priority: Priority
    technical: bool
    count: int
    total_s: float
    longest: Episode
    paused: int


def percent(share: float) -> str:
    """Rounding never turns a little into none, nor most into all."""
    if 0 < share < 0.01:
        return "<1"
    return f"{min(round(100 * share), 99 if share < 0.9995 else 100)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tiles(digest: Digest) -> list[Tile]:
    heart = "heart_rate" if digest.measured_s("heart_rate") else "pulse_rate"
    return [
        _vital(digest, heart if digest.measured_s(heart) else "heart_rate"),
        _vital(digest, "spo2"),
        _vital(digest, "breathing_rate"),
        _pressure(digest),
        _glucose(digest) if digest.glucose or not digest.beats else _beats(digest),
        _fibrillation(digest),
        _desaturations(digest),
        _apnoeas(digest),
        _hrv(digest),
        _vital(digest, "temperature", decimals=1),
    ]


def _vital(digest: Digest, name: str, decimals: int = 0) -> Tile:
    vital, series = VITALS[name], digest.series[name]
    whole = series.whole
    if not whole.count:
        return Tile(vital.label, detail=_main_reason(digest, name))
    detail = f"{whole.low:.{decimals}f} to {whole.high:.{decimals}f}"
    if name == "spo2" and digest.desaturations.low_seconds:
        detail += f"; {brief(digest.desaturations.low_seconds)} <{LOW_SPO2}"
    if series.derived_s:
        detail += f"; {percent(series.derived_s / whole.count)}% derived"
    label = f"{digest.temperature_site.capitalize()} temp." if vital.unit == "°C" else vital.label
    return Tile(f"{label}, mean", f"{whole.mean:.{decimals}f}", vital.unit, detail)


def _main_reason(digest: Digest, name: str) -> str:
    reasons = digest.series[name].absent.most_common(1)
    return REASONS.get(reasons[0][0], reasons[0][0]) if reasons else NOT_MEASURED


def _pressure(digest: Digest) -> Tile:
    readings = digest.spots["systolic"]
    if not readings:
        why = digest.cuff_declined or NOT_MEASURED
        return Tile("Blood pressure", detail=REASONS.get(why, why))
    time, systolic = readings[-1]
    diastolic = dict(digest.spots["diastolic"]).get(time)
    value = f"{systolic:.0f}" + (f"/{diastolic:.0f}" if diastolic else "")
    return Tile("Blood pressure, last", value, "mmHg", counted(len(readings), "reading"))


def _glucose(digest: Digest) -> Tile:
    if not (glucose := digest.glucose):
        readings = digest.spots["glucose"]
        if not readings:
            return Tile("Glucose")
        detail = counted(len(readings), "reading")
        return Tile("Glucose, last", f"{readings[-1][1]:.0f}", "mg/dL", detail)
    below, above = glucose.very_low + glucose.low, glucose.high + glucose.very_high
    detail = f"{percent(below)}% below, {percent(above)}% above"
    return Tile("Glucose in 70-180", percent(glucose.in_range), "% of time", detail)


def _beats(digest: Digest) -> Tile:
    beats = digest.beats
    return Tile("Beats", f"{beats.total():,}", "", f"{beats['V']:,} ventricular")


def _seconds_in(digest: Digest, episodes: list[Episode]) -> float:
    return sum(min(e.end, digest.end) - max(e.start, digest.start) for e in episodes)


def _of_kind(digest: Digest, kind: str) -> list[Episode]:
    return [episode for episode in digest.episodes if episode.kind == kind]


def _fibrillation(digest: Digest) -> Tile:
    label, readable_s = "Atrial fibrillation", digest.measured_s("heart_rate")
    episodes = _of_kind(digest, "atrial_fibrillation")
    if not episodes and readable_s < LEAST_FOR_RHYTHM_S:
        return Tile(label, detail="Too little ECG") if readable_s else Tile(label)
    seconds = _seconds_in(digest, episodes)
    detail = f"{counted(len(episodes), 'episode')}, {brief(seconds)}"
    burden = percent(seconds / max(seconds, readable_s, 1))
    return Tile(label, burden, "% of ECG", detail if episodes else "None found")


def _per_hour(label: str, count: int, seconds: float, remark: str) -> Tile:
    if not seconds:
        return Tile(label)
    basis = f"in {brief(seconds)}{remark}"
    if seconds < LEAST_FOR_A_RATE_S:
        return Tile(label, str(count), "", basis)
    rate = 3600 * count / seconds
    return Tile(label, "<0.1" if 0 < rate < 0.1 else f"{rate:.1f}", "/h", f"{count:,} {basis}")


def _desaturations(digest: Digest) -> Tile:
    dips = digest.desaturations
    return _per_hour("Desaturations ≥3%", dips.count, dips.seconds, " of SpO2")


def _apnoeas(digest: Digest) -> Tile:
    """Breathing that is derived from the heart cannot show an apnoea."""
    breathing = digest.series["breathing_rate"]
    alarms = [e for e in _of_kind(digest, "apnoea") if e.start >= digest.start]
    episodes = [e for e in alarms if e.end - e.start < LONGEST_APNOEA_ALARM_S]
    longer = len(alarms) - len(episodes)
    without_rate_s = min(_seconds_in(digest, episodes), breathing.absent.total())
    seconds = breathing.whole.count - breathing.derived_s + without_rate_s
    if breathing.derived_s and not seconds:
        return Tile("Apnoeas ≥10 s", detail="Needs a breathing sensor")
    remark = f"; +{longer} of ≥2 min" if longer else " of airflow"
    return _per_hour("Apnoeas ≥10 s", len(episodes), seconds, remark)


def _hrv(digest: Digest) -> Tile:
    """Only windows of equal length compare, so short ones count only when they are all there is."""
    windows = [measures for _, measures in digest.hrv]
    if not windows:
        return Tile("HRV")
    full = [measures for measures in windows if measures["seconds"] >= FULL_HRV_S]
    sdnn, rmssd = (median(m[name] for m in full or windows) for name in ("sdnn", "rmssd"))
    length = "5 min" if full else duration(median(m["seconds"] for m in windows))
    return Tile(f"HRV, SDNN over {length}", f"{sdnn:.0f}", "ms", f"RMSSD {rmssd:.0f} ms")


def coverage(digest: Digest) -> list[Coverage]:
    """For each vital that had a sensor: how long it was measured, and the main reasons why not."""
    rows, least_s = [], max(1.5, LEAST_SHARE_EXPLAINED * digest.span)
    has_spo2 = digest.measured_s("spo2")
    for name in COVERED:
        if name == ("pulse_rate" if has_spo2 else "spo2"):  # one row for one sensor
            continue
        series = digest.series[name]
        measured = min(series.whole.count, digest.span)
        lost = {REASONS.get(key, key): float(seconds) for key, seconds in series.absent.items()}
        if measured or lost:
            lost["No sensor"] = digest.running_s - series.whole.count - series.absent.total()
            lost["Monitor off"] = digest.span - digest.running_s
            worst = sorted(lost.items(), key=lambda pair: -pair[1])[:3]
            reasons = ", ".join(f"{why.lower()} {brief(s)}" for why, s in worst if s >= least_s)
            label = "SpO2, pulse" if name == "spo2" else VITALS[name].label
            rows.append(Coverage(label, measured / digest.span, brief(measured), reasons))
    return rows


def glucose_share(digest: Digest) -> float:
    """Of the period, how much the glucose readings cover. Under 70%, time in range is unsure."""
    times = [time for time, _ in digest.spots["glucose"]]
    steps = (
        min(after - before, GLUCOSE_STEP_S) for before, after in pairwise([*times, digest.end])
    )
    return sum(steps) / digest.span


def was_paused(digest: Digest, episode: Episode) -> bool:
    pauses = (quiet for quiet in digest.quiet if quiet.mode == "pause")
    return any(pause.start <= episode.end and pause.end > episode.start for pause in pauses)


def gravity(episode: Episode) -> tuple[bool, int, int, float]:
    """Sorts the patient's alarms before the equipment's, and the gravest and longest first."""
    order = list(ALARMS).index(episode.kind)
    technical = ALARMS[episode.kind].technical
    return technical, -RANK[episode.priority], order, episode.start - episode.end


def alarm_rows(digest: Digest) -> list[AlarmRow]:
    by_kind = defaultdict(list)
    for episode in sorted(digest.episodes, key=gravity):
        by_kind[episode.kind].append(episode)
    return [
        AlarmRow(
            ALARMS[kind].label,
            episodes[0].priority,
            ALARMS[kind].technical,
            len(episodes),
            _seconds_in(digest, episodes),
            max(episodes, key=lambda episode: episode.end - episode.start),
            sum(was_paused(digest, episode) for episode in episodes),
        )
        for kind, episodes in by_kind.items()
    ]


def one_line(digest: Digest) -> str:
    """For a terminal: each vital or the main reason that there is none, and the alarms."""
    parts = [duration(digest.span)]
    if digest.beats:
        parts.append(counted(digest.beats.total(), "beat"))
    for name in COVERED[:-1]:
        series, vital = digest.series[name], VITALS[name]
        label = vital.label if name == "spo2" else vital.label.lower()
        if series.bins:
            derived = " (derived)" if 2 * series.derived_s > series.whole.count else ""
            parts.append(f"{label} {series.whole.mean:.0f} {vital.unit}{derived}")
        elif series.absent:
            parts.append(f"no {label} ({_main_reason(digest, name).lower()})")
    if (pressure := _pressure(digest)).value:
        parts.append(f"{pressure.value} {pressure.unit}")
    elif digest.cuff_declined:
        parts.append(f"no blood pressure ({pressure.detail.lower()})")
    gravest = min(digest.episodes, key=gravity, default=None)
    parts.append(counted(len(digest.episodes), "alarm"))
    return ", ".join(parts) + (f" (gravest: {gravest.kind})" if gravest else "")
