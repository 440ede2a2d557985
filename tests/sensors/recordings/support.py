import numpy as np

from sensors.recordings import open_recording


def blocks_of(path, channels=None, rate=None, seconds=1e5):
    """Each channel's blocks."""
    found = {}
    with open_recording(path, channels, rate) as recording:
        for tick in recording.ticks(seconds):
            for block in tick.blocks:
                found.setdefault(block.channel, []).append(block)
    return found


def samples(blocks):
    return np.concatenate([block.samples for block in blocks])


def times(blocks):
    return np.concatenate([b.start + np.arange(len(b.samples)) / b.rate for b in blocks])


def wave(count):
    return np.round(np.sin(np.arange(count) / 9), 4)


def write_rows(path, header, *columns, separator=","):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([*filter(None, [header]), *rows]) + "\n")
    return path
