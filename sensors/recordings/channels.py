"""Which of a file's signals feeds which channel, and on what scale."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sensors.blocks import CHANNELS, Channel, Samples, Unit
from sensors.errors import SensorsError
from sensors.recordings.units import OWN_UNITS, conversion, split_unit

NONE = "none"  # as a name: leave this channel out
MAX_RATE = 20_000
# Slower than this, a column holds a monitor's numbers, not a waveform.
MIN_RATES: dict[Channel, float] = dict.fromkeys(CHANNELS, 10) | {
    "ecg": 40,
    "breath": 4,
    "temperature": 0.001,
}

# Patterns for names in lower case without punctuation, best first. The ECG leads are in order of
# likeness to lead II, which is how the device's electrodes are placed.
_LEADS = ("ii|2", "", "i|1", "v5|cm5", "avf", "iii|3", "v[46]", "v[23]?", "v1|mcl1?", "av[rl]")
_ACCELERATION = "(a|acc|accel|acceleration|accelerometer){0}|{0}(acc|accel|acceleration)"
_USUAL_NAMES: dict[Channel, tuple[str, ...]] = {
    "ecg": (
        *(rf"(?!\d*$)(e[ck]g)?(lead|ml|d(?=i))?({lead})" for lead in _LEADS),
        r"(raw|chest)?e[ck]g(raw|signal|value|data|adc|wave|filtered|(ch|channel)?\d+|[lr][al]{0,3})?",
    ),
    "pleth": (
        r"(raw)?(pleth|plethysmogram|plethysmograph|ppg|bvp|pulsewave)(raw|signal|wave|value|\d)?",
        r"(ppg|pleth|raw|led)?green(raw|led|value|counts?)?",
    ),
    "red": (r"(ppg|pleth|raw|led)?red(raw|led|value|counts?)?",),
    "ir": (r"(ppg|pleth|raw|led)?(ir|infrared)(raw|led|value|counts?)?",),
    "breath": (
        r"breath|(resp)?(nasal|oronasal)?(air)?flow(\d+ms)?|(resp)?nasal(pressure)?|cannula",
        r"resp|rsp|respiration|breathing",
        r"(resp)?(thor|thorax|chest|abd|abdo|abdomen)(res|effort)?",
    ),
    "cuff": (r"cuff(pressure)?",),
    "ax": (_ACCELERATION.format("x"),),
    "ay": (_ACCELERATION.format("y"),),
    "az": (_ACCELERATION.format("z"),),
    "temperature": (r"(body|skin)?temp(erature)?(body|skin)?",),
}
_LIGHT = re.compile(r"(?i)led|ppg")  # an optical chip's slots, whose colour the name does not tell
_OPTION = re.compile(r"(.*),\s*(\w+)\s*=([^,]*)", re.DOTALL)


@dataclass(frozen=True)
class Signal:
    """One column or signal, as the file describes it."""

    name: str = ""
    unit: str = ""
    rate: float | None = None
    low: float = math.nan  # of its first samples
    high: float = math.nan

    @property
    def dead(self) -> bool:
        """Lost or constant at the start, so that another lead is better."""
        return not self.low < self.high

    def starting_with(self, values: NDArray[np.floating]) -> "Signal":
        known = values[np.isfinite(values)]
        return replace(self, low=known.min(), high=known.max()) if len(known) else self

    def __str__(self) -> str:
        return self.name[:30] or f"({self.low:.4g} to {self.high:.4g})"

    @classmethod
    def from_heading(cls, heading: str) -> "Signal":
        return cls(*split_unit(heading))


@dataclass(frozen=True)
class Request:
    """The right side of `--channel`: NAME[,unit=U][,scale=K][,offset=B]."""

    name: str
    unit: str | None = None
    scale: float | None = None
    offset: float = 0.0

    def find(self, signals: Sequence[Signal]) -> int:
        """The index of the signal that has this name, or else this number."""
        heading = split_unit(self.name)
        for matches in (
            [i for i, signal in enumerate(signals) if signal.name == self.name],
            [i for i, signal in enumerate(signals) if (signal.name, signal.unit) == heading],
            [i for i, s in enumerate(signals) if plain(s.name) == plain(heading[0]) != ""],
        ):
            if len(matches) > 1:
                raise SensorsError(
                    f"several signals are called {self.name!r}; give a number: {listing(signals)}"
                )
            if matches:
                return matches[0]
        if re.fullmatch(r"\d{1,9}", self.name) and 1 <= int(self.name) <= len(signals):
            return int(self.name) - 1
        raise SensorsError(f"there is no signal {self.name!r}. It has {listing(signals)}")


@dataclass(frozen=True)
class Pick:
    """The signal that feeds a channel."""

    index: int
    unit: Unit
    scale: float
    offset: float

    def convert(self, values: NDArray[np.floating]) -> Samples:
        with np.errstate(over="ignore", invalid="ignore"):
            samples = (values * self.scale + self.offset).astype(np.float32)
        samples[np.isinf(samples)] = np.nan
        return samples


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def listing(signals: Sequence[Signal], most: int = 24) -> str:
    names = [f"{i} {signal}" for i, signal in enumerate(signals[:most], 1)]
    return ", ".join(names) + (", …" if len(signals) > most else "")


def parse_requests(channels: Mapping[str, str]) -> dict[str, Request]:
    known = (*CHANNELS, "time")
    for channel in channels:
        if channel not in known:
            raise SensorsError(f"there is no channel {channel!r}. Use one of {', '.join(known)}")
    return {channel: _parse_request(text) for channel, text in channels.items()}


def _parse_request(text: str) -> Request:
    name, unit, numbers = text, None, {}
    while match := _OPTION.fullmatch(name):
        name, key, value = match[1], match[2], match[3].strip()
        if key == "unit":
            unit = value
        elif key in ("scale", "offset"):
            try:
                numbers[key] = float(value)
            except ValueError:
                numbers[key] = math.nan
        else:
            raise SensorsError(f"{text!r}: after the name come only unit=, scale= and offset=")
    if not all(map(math.isfinite, numbers.values())) or numbers.get("scale") == 0:
        raise SensorsError(f"{text!r}: scale and offset must be numbers, and scale not 0")
    return Request(name.strip(), unit, **numbers)


def usual_rank(channel: Channel, name: str) -> int | None:
    """How good a source this name is for the channel: 0 is best, None is no source."""
    patterns = _USUAL_NAMES[channel]
    return next((i for i, p in enumerate(patterns) if re.fullmatch(p, plain(name))), None)


def has_usual_name(signal: Signal) -> bool:
    return any(usual_rank(channel, signal.name) is not None for channel in CHANNELS)


def choose(
    signals: Sequence[Signal], requests: Mapping[str, Request], also_needed: str = ""
) -> dict[Channel, Pick]:
    """The requested signals, and for each other channel the best one with a usual name."""
    picks = {
        channel: _pick(channel, request.find(signals), signals, request)
        for channel in CHANNELS
        if (request := requests.get(channel)) and request.name != NONE
    }
    taken = {pick.index for pick in picks.values()}
    for channel in CHANNELS:
        ranked = [
            (signal.dead, rank, index)
            for index, signal in enumerate(signals)
            if channel not in requests
            and index not in taken
            and (signal.rate is None or signal.rate >= MIN_RATES[channel])
            and (rank := usual_rank(channel, signal.name)) is not None
        ]
        if ranked:
            picks[channel] = _pick(channel, min(ranked)[-1], signals, Request(""))
    if not picks:
        raise SensorsError(
            f"none of its signals is a waveform with a usual name: {listing(signals)}. "
            f"Say which is which with --channel CHANNEL=NUMBER{also_needed}. "
            f"The channels are {', '.join(CHANNELS)}"
        )
    return _filtered_light_as_pleth(signals, picks)


def _filtered_light_as_pleth(
    signals: Sequence[Signal], picks: dict[Channel, Pick]
) -> dict[Channel, Pick]:
    """Light that swings about zero has lost the steady part that SpO2 needs, but not its pulse."""
    light = picks.get("ir") or picks.get("red")
    if light is None:
        return picks
    signal = signals[light.index]
    low, high = sorted(end * light.scale + light.offset for end in (signal.low, signal.high))
    if not low < -0.05 * abs(high):
        return picks
    picks = {channel: pick for channel, pick in picks.items() if channel not in ("red", "ir")}
    picks.setdefault("pleth", Pick(light.index, "", -light.scale, 0.0))
    return picks


def assumptions(signals: Sequence[Signal], picks: Mapping[Channel, Pick]) -> list[str]:
    """What a user should know of these picks before trusting the results."""
    notes = [
        f"{channel} has no known unit and was taken as {OWN_UNITS[channel]}. If it is not, add "
        f"--channel {channel}={pick.index + 1},scale=K,offset=B."
        for channel, pick in picks.items()
        if channel in ("cuff", "temperature") and not pick.unit and not signals[pick.index].dead
    ]
    pleth = signals[picks["pleth"].index].name if "pleth" in picks else ""
    if usual_rank("ir", pleth) is not None or usual_rank("red", pleth) is not None:
        notes.append(f"{pleth} was taken as a pulse wave. SpO2 needs raw counts, all above zero.")
    missing = [axis for axis in ("ax", "ay", "az") if axis not in picks]
    if 0 < len(missing) < 3:
        notes.append(f"Movement was not read: it needs {' and '.join(missing)} too.")
    if picks.keys() <= {"ax", "ay", "az", "temperature"} and any(
        _LIGHT.search(signal.name) and not signal.dead for signal in signals
    ):
        notes.append(f"No pulse was read. Name red and ir with --channel, of: {listing(signals)}.")
    return notes


def _pick(channel: Channel, index: int, signals: Sequence[Signal], request: Request) -> Pick:
    scale = request.scale or 1.0
    # A scale with no unit leads to the channel's own unit.
    stated = request.unit or (OWN_UNITS[channel] if request.scale else signals[index].unit)
    if known := conversion(channel, stated):
        factor, shift = known
        return Pick(index, OWN_UNITS[channel], scale * factor, request.offset * factor + shift)
    if request.unit:
        raise SensorsError(
            f"{request.unit!r} is no unit of {channel}. Leave it out, or give a scale"
        )
    return Pick(index, "", scale, request.offset)


def check_rate(channel: Channel, rate: float) -> None:
    if not MIN_RATES[channel] <= rate <= MAX_RATE:
        raise SensorsError(
            f"{channel} is sampled at {rate:.4g} Hz, and its waveform needs "
            f"{MIN_RATES[channel]:g} to {MAX_RATE:,}. Check the rate, or leave it out with "
            f"--channel {channel}={NONE}"
        )
