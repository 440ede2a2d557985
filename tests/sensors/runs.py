"""Runs the real drivers on fake chips, and looks at what came out."""

import itertools

import numpy as np

from sensors.fake import Scenario, load_scenario
from sensors.fake.board import FakeBoard, SimulatedClock
from sensors.fake.run import on_simulated_clock
from sensors.settings import SensorSettings


def fake_board(steps=(), **settings):
    """`steps` may be a bundled scenario's name."""
    scenario = load_scenario(steps) if isinstance(steps, str) else Scenario(steps)
    return FakeBoard(scenario, scenario.settings(SensorSettings(**settings)), SimulatedClock())


def run(steps, seconds, stored=None, **settings):
    return run_board(fake_board(steps, **settings), seconds, stored)


def run_board(board, seconds, stored=None):
    return Run(packet.tick() for packet in on_simulated_clock(board, stored or {}, seconds))


def stall_once(board, after, register, seconds):
    """Holds the sampler up just before it reads this register, as a busy machine might."""
    transfer, pending = board.i2c, [True]

    def i2c(address, write, read=0):
        if pending and board.clock.now() > after and write == bytes([register]):
            pending.clear()
            board.clock.wait_until(board.clock.now() + seconds)
        return transfer(address, write, read)

    board.i2c = i2c


class Run:
    """Every run is checked against what a Tick promises."""

    def __init__(self, ticks):
        self.ticks = list(ticks)
        promised, ends = -np.inf, {}
        for tick in self.ticks:
            for block in tick.blocks:
                assert block.start >= promised - 1e-6
                assert block.samples.dtype == np.float32 and block.rate > 0
                if block.channel != "temperature":
                    assert block.start >= ends.get(block.channel, -np.inf) - 1e-6
                ends[block.channel] = block.end
            assert tick.time >= promised
            promised = tick.time

    def blocks(self, channel, start=-np.inf, end=np.inf):
        every = (block for tick in self.ticks for block in tick.blocks)
        return [b for b in every if b.channel == channel and start - 1e-6 <= b.start < end - 1e-6]

    def values(self, channel, start=-np.inf, end=np.inf):
        return np.concatenate([[], *(b.samples for b in self.blocks(channel, start, end))])

    def times(self, channel, start=-np.inf, end=np.inf):
        blocks = self.blocks(channel, start, end)
        return np.concatenate([b.start + np.arange(len(b.samples)) / b.rate for b in blocks])

    def gaps(self, channel):
        blocks = self.blocks(channel)
        pairs = itertools.pairwise(blocks)
        return [(a.end, b.start) for a, b in pairs if b.start - a.end > 1e-6]

    def faults(self, channel, start=-np.inf, end=np.inf):
        return {block.fault for block in self.blocks(channel, start, end)}

    def errors(self, chip, start=-np.inf, end=np.inf):
        return {tick.sensors[chip].error for tick in self.ticks if start <= tick.time < end}

    def error(self, chip):
        return self.ticks[-1].sensors[chip].error

    def lost(self, chip):
        return self.ticks[-1].sensors[chip].lost_samples
