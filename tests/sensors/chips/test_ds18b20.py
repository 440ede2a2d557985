import shutil

import pytest

from tests.sensors.runs import fake_board, run, run_board

ALONE = {"fitted": ("ds18b20",)}
FAULTS = ["power_on", "failed_conversion", "loose_wire", "empty", "bad_crc", "held_low"]


@pytest.mark.parametrize("fault", [*({"ds18b20": f} for f in FAULTS), {"unplugged": ["ds18b20"]}])
def test_a_fault_is_no_reading_and_the_probe_comes_back(fault):
    result = run([{"temperature": 36.75}, {"at": 10, "lasts": 10, **fault}], 25, **ALONE)
    assert set(result.values("temperature")) == {36.75}
    assert not result.blocks("temperature", 10, 20)
    assert all("check the data wire" in error for error in result.errors("ds18b20", 12, 20))
    assert result.error("ds18b20") is None


@pytest.mark.parametrize("chosen", [None, "28-0000000000aa"])
def test_of_two_probes_only_the_chosen_is_read(chosen):
    board = fake_board(ds18b20_id=chosen, **ALONE)
    [patients] = board.w1_devices.iterdir()
    shutil.copytree(patients, board.w1_devices / "28-000000000001")
    (board.w1_devices / "28-000000000001/w1_slave").write_text("")
    result = run_board(board, 3)
    if chosen:
        assert result.values("temperature") == pytest.approx([36.6] * 2, abs=0.04)
    else:
        assert "set ds18b20_id" in result.error("ds18b20")
