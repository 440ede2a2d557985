"""One recording through the monitor, into a folder of results."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from edge.analysis.tables import Tables, beats_between
from edge.monitor import Monitor
from edge.reports.digest import Digest
from edge.reports.figures import one_line
from edge.reports.page import Heading, render
from edge.reports.strips import Excerpt, Window
from edge.reports.timescale import Elapsed
from edge.second import Second
from edge.signals.frames import RATES
from edge.signals.pipeline import DIAGNOSTIC_HIGHPASS_HZ
from edge.signals.settings import SignalSettings
from sensors.recordings import Recording, open_recording

TICK_S = 60
NO_DEFLATION = "No deflation found"


@dataclass(frozen=True)
class Options:
    channels: Mapping[str, str] = field(default_factory=dict)
    rate: float | None = None
    signals: SignalSettings = SignalSettings()


@dataclass(frozen=True)
class Result:
    summary: str
    notes: Sequence[str]


def signal_settings(config: Path | None, diagnostic_bandwidth: bool) -> SignalSettings:
    """A device's ECG bandwidth says nothing of a recording's, so only the user's word counts."""
    settings = SignalSettings()
    highpass_hz = DIAGNOSTIC_HIGHPASS_HZ if diagnostic_bandwidth else settings.ecg_highpass_hz
    if config:
        from edge.settings import load_settings

        settings = load_settings(config).signals
    return replace(settings, ecg_highpass_hz=highpass_hz)


def analyze(
    path: Path, folder: Path, options: Options, progress: Callable[[float], None] | None = None
) -> Result:
    """Writes the results into `folder`: all of them, or if anything fails, none."""
    with ExitStack() as stack:
        recording = stack.enter_context(open_recording(path, options.channels, options.rate))
        scratch = tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder.parent)
        draft = Path(stack.enter_context(scratch))
        digest = Digest(0, recording.duration)
        with Tables(draft, recording.duration) as tables:
            for second in _seconds(recording, options.signals, progress):
                tables.add(second)
                digest.cuff_declined = second.bedside.cuff_declined
                for entry in second.entries:
                    digest.add(min(entry.time, recording.duration), entry)
        digest.episodes, digest.beats = tables.episodes, tables.beat_counts
        if "cuff" in recording.channels:
            digest.cuff_declined = digest.cuff_declined or NO_DEFLATION
        digest.temperature_site = options.signals.temperature_site
        heading = Heading(
            title=path.name,
            source=", ".join(f"{key}: {name}" for key, name in recording.channels.items()),
            mode="simulated" if recording.simulated else "recording",
            notes=recording.notes,
        )
        page = render(heading, digest, Elapsed(), partial(_excerpts, recording, draft))
        (draft / "report.html").write_text(page, encoding="utf-8")
        folder.mkdir(exist_ok=True)
        for file in list(draft.iterdir()):
            file.replace(folder / file.name)
    return Result(one_line(digest), recording.notes)


def _seconds(
    recording: Recording, settings: SignalSettings, progress: Callable[[float], None] | None
) -> Iterator[Second]:
    monitor = Monitor(settings)
    for tick in recording.ticks(TICK_S):
        yield from monitor.advance(tick)
        if progress:
            progress(tick.time / recording.duration)
    yield from monitor.finish()


def _excerpts(recording: Recording, folder: Path, windows: Sequence[Window]) -> list[Excerpt]:
    """Reading the file again costs less than keeping the signal around every alarm."""
    excerpts = [Excerpt({}, beats) for beats in beats_between(folder, windows)]
    last = max((end for _, end in windows), default=0)
    for chunk in recording.chunks():
        for block in chunk.blocks:
            for (start, end), excerpt in zip(windows, excerpts, strict=True):
                if block.start < end and block.end > start:
                    grid = np.arange(start, end, 1 / RATES[block.channel])
                    empty = (block.unit, np.full(len(grid), np.nan, np.float32))
                    _, samples = excerpt.signals.setdefault(block.channel, empty)
                    inside = (grid >= block.start) & (grid < block.end)
                    positions = (grid[inside] - block.start) * block.rate
                    indices = np.arange(len(block.samples))
                    samples[inside] = np.interp(positions, indices, block.samples)
        if chunk.time >= last:
            break
    return excerpts
