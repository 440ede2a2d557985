from datetime import UTC, datetime

from edge.display.delay import Delay
from edge.mqtt.messages import WaveMessage


def wave(tick, wall, boot="a"):
    time = datetime.fromtimestamp(1e9 + wall, UTC)
    return WaveMessage(time=time, simulated=False, mode="live", boot=boot, tick=tick, blocks=[])


def settled():
    delay = Delay()
    assert not any(delay.too_long(wave(second, second), second) for second in range(10))
    return delay


def test_what_a_slow_link_held_up_is_not_shown_as_new():
    delay = settled()
    late = [delay.too_long(wave(second, second), now=20) for second in range(10, 21)]
    assert late == [True] * 7 + [False] * 4


def test_a_clock_step_a_sleep_or_a_restart_is_no_delay():
    assert not settled().too_long(wave(10, 10 - 86400), now=10)
    assert not settled().too_long(wave(10, 600), now=600)
    assert not settled().too_long(wave(0, 0, boot="b"), now=60)


def test_slow_clocks_never_add_up_to_a_delay():
    delay = settled()
    week = range(10, 7 * 86400, 600)
    assert not any(delay.too_long(wave(t * 0.9998, t * 0.9998), t) for t in week)
