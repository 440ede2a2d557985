"""The parts under examination: the real ones, or the fake ones of a scenario."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from edge.entries import Mode
from sensors.blocks import Tick
from sensors.board import Board, PiBoard
from sensors.errors import SensorsError
from sensors.fake import load_scenario, simulated_ticks
from sensors.fake.board import FakeBoard, Stopwatch
from sensors.sampler import start_live
from sensors.settings import SensorSettings

SILENT_S = 30


class RealBench:
    mode: Mode = "live"

    def __init__(self, sensors: SensorSettings, root: Path = Path("/")) -> None:
        self.sensors, self.root = sensors, root

    def board(self) -> AbstractContextManager[Board]:
        return nullcontext(PiBoard(self.sensors, self.root))

    def ticks(
        self, sensors: SensorSettings, seconds: float, stored: Mapping[str, object]
    ) -> Iterator[Tick]:
        with closing(start_live(sensors, seconds, stored)) as sampler:
            try:
                while tick := sampler.read(SILENT_S):
                    yield tick
            except EOFError:
                return
        raise SensorsError(f"the sampler said nothing for {SILENT_S} s")


class FakeBench:
    mode: Mode = "simulated"
    root = Path("/")

    def __init__(self, sensors: SensorSettings, scenario: str) -> None:
        self._scenario = load_scenario(scenario)
        self.sensors = self._scenario.settings(sensors)

    def board(self) -> AbstractContextManager[Board]:
        board = FakeBoard(self._scenario, self.sensors, Stopwatch())
        board.world.make_until(0.0)
        return closing(board)

    def ticks(
        self, sensors: SensorSettings, seconds: float, stored: Mapping[str, object]
    ) -> Iterator[Tick]:
        return simulated_ticks(self._scenario, seconds, sensors, stored)


Bench = RealBench | FakeBench
