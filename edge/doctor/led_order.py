"""Finds out, by eye, whether a MAX30102 board has its red and infrared LEDs exchanged."""

from collections.abc import Callable
from contextlib import closing

from edge.doctor.finding import Finding
from sensors.board import Board
from sensors.chips.max30102 import BOTH_LEDS, FIRST_LED_ONLY, Max30102
from sensors.settings import SensorSettings

SUBJECT = "LED order"
ORDERS = {"normal": "as the datasheet has it", "swapped": "exchanged on this board, and corrected"}
UNCONFIRMED = Finding(
    "warning",
    SUBJECT,
    "unconfirmed, and a board with red and infrared exchanged reads like deep hypoxia: run "
    "cardioedge doctor in a terminal, where you can see the sensor",
)

# Whether the sensor glows red now, or None if nobody can tell.
Look = Callable[[], bool | None]


def known_order(order: str) -> Finding:
    return Finding("ok", SUBJECT, f"{ORDERS[order]}. With another board, add --leds")


def find_order(board: Board, sensors: SensorSettings, look: Look) -> str | Finding:
    """A key of ORDERS, or why it is not known."""
    chip = Max30102(board, sensors, {})

    def glows(mode: int) -> bool | None:
        with closing(chip.light(mode)) as steps:
            board.clock.wait_until(next(steps))
            next(steps)
            return look()

    first = glows(FIRST_LED_ONLY)
    if first is not False:
        return "normal" if first else UNCONFIRMED
    # Darkness alone is no proof: the red LED may be dead or unpowered.
    both = glows(BOTH_LEDS)
    if both is not False:
        return "swapped" if both else UNCONFIRMED
    return Finding("fault", SUBJECT, "no LED glows red: check the board's VIN, or replace it")
