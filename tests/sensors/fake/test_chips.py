"""The fakes against the real chips' documented behaviour, with no driver in between."""

import pytest

from sensors.board import I2cDevice
from sensors.fake.ds18b20 import w1_slave
from tests.sensors.runs import fake_board


@pytest.fixture
def board(request):
    board = fake_board([getattr(request, "param", {})], adc="ads1115")
    yield board
    board.close()


def wait(board, seconds):
    board.clock.wait_until(board.clock.now() + seconds)


def test_the_1_wire_file_is_the_kernels():
    assert w1_slave(588) == (
        "4c 02 4b 46 7f ff 04 10 b2 : crc=b2 YES\n4c 02 4b 46 7f ff 04 10 b2 t=36750\n"
    )
    assert w1_slave(1360, "power_on").startswith("50 05 4b 46 7f ff 0c 10 1c")


def test_a_full_max30102_has_equal_pointers_and_a_lost_count_that_a_pop_clears(board):
    chip = I2cDevice(board, 0x57)
    assert (chip.read(0), chip.read(0)) == (b"\x01", b"\x00")
    chip.write(0x08, 0x40, 0x03, 0x2F)
    wait(board, 2)
    assert list(chip.read(0x04, 3)) == [0, 31, 0]
    chip.read(0x07, 1)
    assert list(chip.read(0x04, 3)) == [0, 0, 1]


@pytest.mark.parametrize(
    ("board", "moved"),
    [({"rollover_moves_read_pointer": moved}, moved) for moved in (False, True)],
    indirect=["board"],
)
def test_max30102_rollover_either_way(board, moved):
    chip = I2cDevice(board, 0x57)
    chip.write(0x08, 0x10, 0x03)
    wait(board, 1)
    write, _, read = chip.read(0x04, 3)
    assert (write, read) == (18, 18 if moved else 0)


def test_the_max30102_lowers_a_rate_that_its_pulse_cannot_keep(board):
    chip = I2cDevice(board, 0x57)
    chip.write(0x0A, 0x3F)
    assert chip.read(0x0A) == b"\x2f"


def test_the_mpu6050_starts_asleep_and_overflows_out_of_frame(board):
    chip = I2cDevice(board, 0x68)
    for register, value in ((0x1A, 3), (0x19, 9), (0x23, 0x78), (0x6A, 0x40)):
        chip.write(register, value)
    wait(board, 1)
    assert (chip.read(0x6B), chip.read(0x72, 2)) == (b"\x40", b"\0\0")
    chip.write(0x6B, 1)
    wait(board, 1)
    assert int.from_bytes(chip.read(0x72, 2)) == 1024 and chip.read(0x3A)[0] & 0x10


def test_a_bmp180_read_early_is_stale(board):
    chip = I2cDevice(board, 0x77)
    chip.write(0xF4, 0x2E)
    assert chip.read(0xF6, 3) == b"\x80\0\0" and chip.read(0xF4)[0] & 0x20
    wait(board, 0.005)
    assert chip.read(0xF6, 3) != b"\x80\0\0"


def test_an_ads1115_gives_the_register_last_addressed_and_the_old_channel_at_first(board):
    chip = I2cDevice(board, 0x48)
    assert chip.read(1, 2) == b"\x85\x83"
    chip.write(1, 0x42, 0xA3)
    assert chip.transfer(b"", 2) == b"\x42\xa3"
    wait(board, 0.01)
    chip.write(1, 0x52, 0xA3)
    assert int.from_bytes(chip.read(0, 2)) == pytest.approx(13200, abs=900)
    wait(board, 0.01)
    assert int.from_bytes(chip.read(0, 2)) == pytest.approx(4700, abs=60)


def test_an_mcp3008_needs_its_clock_set_and_answers_the_mcp3208s_frame(board):
    spi = board.open_spi()
    garbage = spi.xfer2([0x01, 0x90, 0])
    spi.max_speed_hz = 1_000_000
    _, high, low = reply = spi.xfer2([0x01, 0x90, 0])
    assert reply != garbage and high >> 2 == 0b111110
    code = (high & 3) << 8 | low
    assert code == pytest.approx(182, abs=2)
    _, high, low = spi.xfer2([0x06, 0x40, 0])
    assert ((high & 15) << 8 | low) >> 2 == code
