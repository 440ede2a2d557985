"""What the user sees of each fault of the parts, through the real drivers and the whole monitor."""

import numpy as np
import pytest

from edge.entries import Event, Setting
from edge.hardware_checks import SIMULATED_CUFF_CHECK
from edge.monitor import Monitor
from edge.signals.settings import SignalSettings
from sensors.fake import Scenario, load_scenario, simulated_ticks
from sensors.settings import LED_ORDER, SensorSettings


class Watch:
    def __init__(self, scenario, seconds, *fitted, order=None, **signal_settings):
        scenario = load_scenario(scenario) if isinstance(scenario, str) else Scenario(scenario)
        monitor = Monitor(SignalSettings(**signal_settings))
        monitor.restore([SIMULATED_CUFF_CHECK, Setting(0, LED_ORDER, order)])
        settings = SensorSettings(fitted=fitted)
        ticks = list(simulated_ticks(scenario, seconds, settings, monitor.hardware.stored))
        self.status = ticks[-1].sensors
        self.seconds = [second for tick in ticks for second in monitor.advance(tick)]

    def readings(self, vital, start=0, end=np.inf):
        return [second.readings[vital] for second in self.seconds if start <= second.time < end]

    def shown(self, vital, start=0, end=np.inf):
        return [each.value for each in self.readings(vital, start, end) if each.value is not None]

    def reasons(self, vital, start=0, end=np.inf):
        return {each.reason for each in self.readings(vital, start, end)}

    def is_true_or_absent(self, vital, truth, within):
        shown = self.shown(vital)
        assert shown and max(abs(value - truth) for value in shown) <= within, shown

    @property
    def raised(self):
        entries = (entry for second in self.seconds for entry in second.entries)
        return [e.alarm for e in entries if isinstance(e, Event) and e.state == "raised"]

    @property
    def active(self):
        return {alarm.kind: alarm for alarm in self.seconds[-1].alarms.active}


def test_a_swapped_oximeter_alarms_and_says_that_the_order_is_unconfirmed():
    watch = Watch("max30102_swapped", 40, "max30102")
    assert "order unconfirmed" in watch.active["low_spo2"].detail
    assert max(watch.shown("spo2"), default=0) < 75


def test_a_swapped_oximeter_reads_true_once_confirmed():
    watch = Watch("max30102_swapped", 40, "max30102", order="swapped")
    watch.is_true_or_absent("spo2", 97, 2)
    assert watch.raised == []


def test_real_hypoxia_on_a_confirmed_oximeter_carries_no_doubt():
    watch = Watch([{"spo2": 70}], 40, "max30102", order="normal")
    assert "unconfirmed" not in watch.active["low_spo2"].detail


@pytest.mark.parametrize(
    "stall", ["max30102_stall", [{"at": 30.37, "lasts": 1.2, "i2c": "stalled"}]]
)
def test_no_pulse_interval_spans_a_stall(stall):
    watch = Watch(stall, 50, "max30102")
    assert any(np.isnan(second.frame.traces["ir"].samples).any() for second in watch.seconds[28:35])
    watch.is_true_or_absent("pulse_rate", 72, 3)
    watch.is_true_or_absent("spo2", 97, 2)
    assert watch.reasons("pulse_rate", 45) == {None} and watch.raised == []


def test_led_current_steps_give_no_false_pulse_or_saturation():
    watch = Watch("max30102_light", 90, "max30102")
    watch.is_true_or_absent("pulse_rate", 72, 3)
    watch.is_true_or_absent("spo2", 97, 2)
    assert watch.reasons("spo2", 45, 70) == watch.reasons("spo2", 85) == {None}
    assert watch.raised == []


def test_thermometer_fault_codes_are_no_reading_and_no_fever():
    watch = Watch("ds18b20_faults", 130, "ds18b20", temperature_site="armpit")
    watch.is_true_or_absent("temperature", 36.6, 0.1)
    for start in (20, 40, 60, 80, 100):
        assert watch.reasons("temperature", start + 6, start + 10) == {"sensor_fault"}
    assert set(watch.raised) == {"sensor_failed"} and watch.shown("temperature", 120)


@pytest.mark.parametrize("room", [15, 22, 28])
def test_a_probe_on_the_table_or_warming_up_is_no_hypothermia(room):
    steps = [{"room_temperature": room, "thermometer": False}, {"at": 120, "thermometer": True}]
    scenario = "ds18b20_warming" if room == 22 else steps
    watch = Watch(scenario, 600, "ds18b20", temperature_site="armpit")
    watch.is_true_or_absent("temperature", 36.6, 0.3)
    assert watch.reasons("temperature", 5, 120) == {"probe_off"}
    assert "low_temperature" not in watch.raised


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_with_both_pins_low_is_a_poor_signal(mains):
    steps = [{"mains_hz": mains}, {"at": 30, "lasts": 60, "leads": "dry"}]
    watch = Watch("ad8232_hum" if mains == 50 else steps, 110, "ad8232")
    assert watch.reasons("heart_rate", 38, 90) == {"poor_signal"}
    watch.is_true_or_absent("heart_rate", 72, 4)
    assert watch.raised == ["ecg_unreadable"] and not watch.active


@pytest.mark.parametrize("mains", [50, 60])
def test_a_chattering_pin_is_one_lead_off_episode_and_no_asystole(mains):
    steps = [{"mains_hz": mains}, {"at": 30, "lasts": 60, "leads": "chatter"}]
    watch = Watch("ad8232_chatter" if mains == 50 else steps, 110, "ad8232")
    assert watch.reasons("heart_rate", 33, 90) == {"leads_off"}
    assert watch.raised == ["leads_off"] and not watch.active


def test_an_unplugged_converter_is_a_failed_sensor_and_no_asystole_or_apnoea():
    watch = Watch("adc_unplugged", 90, "ad8232", "mpxv5004dp")
    watch.is_true_or_absent("heart_rate", 72, 4)
    assert set(watch.raised) == {"sensor_failed"} and not watch.active


def test_the_ads1115s_clock_error_reaches_neither_rate():
    watch = Watch("ads1115_clock", 120, "ad8232", "mpxv5004dp")
    for start in (30, 90):
        assert np.mean(watch.shown("heart_rate", start, start + 30)) == pytest.approx(72, abs=1)
    watch.is_true_or_absent("breathing_rate", 15, 2)
    assert watch.raised == []


def test_a_warming_bmp180_makes_no_jump_and_reads_true():
    watch = Watch("bmp180_warm", 190, "bmp180")
    assert max(abs(second.bedside.cuff_mmhg) for second in watch.seconds[3:128]) < 0.5
    assert watch.shown("systolic")[-1] == pytest.approx(120, abs=5)
    assert watch.shown("diastolic")[-1] == pytest.approx(80, abs=5)


@pytest.mark.parametrize(
    ("scenario", "part", "named"),
    [
        ("bmp280", "bmp180", "BMP280"),
        ("lgpio_empty", "ad8232", "lgpio is an empty module"),
        ("lgpio_unwritable", "ad8232", "working directory"),
        ("mpu6050_dead", "mpu6050", "0x00"),
        ([{"mpu6050_id": 0xFF}], "mpu6050", "0xff"),
    ],
)
def test_an_alarm_names_the_part_the_status_its_cause_and_the_others_go_on(scenario, part, named):
    watch = Watch(scenario, 20, part, "max30102")
    assert part in watch.active["sensor_failed"].detail and named in watch.status[part].error
    assert watch.raised == ["sensor_failed"] and watch.shown("pulse_rate", 15)


@pytest.mark.parametrize("identity", [0x70, 0x72, 0x98])
def test_a_clone_accelerometer_sees_a_fall(identity):
    watch = Watch([{"mpu6050_id": identity}, {"at": 10, "event": "fall"}], 40, "mpu6050")
    assert watch.raised == ["fall"]


def test_the_accelerometer_is_back_within_five_seconds_with_no_false_fall():
    watch = Watch("mpu6050_reset", 60, "mpu6050")
    assert "sensor_fault" in watch.reasons("activity", 30, 34)
    assert watch.reasons("activity", 38) == {None}
    assert "fall" not in watch.raised


@pytest.mark.parametrize("rate", [9, 15, 28])
@pytest.mark.parametrize(("zero", "drift"), [(0.75, 0.02), (1.25, -0.02), (1.25, 0.02)])
def test_any_zero_drift_and_a_start_in_mid_breath_leave_the_rate_true(zero, drift, rate):
    steps = [
        {"breath_zero": zero, "breathing_rate": rate, "unplugged": ["adc"]},
        {"over": 120, "breath_zero": zero + 2 * drift},
        {"at": 2.3, "unplugged": []},
    ]
    watch = Watch(steps, 120, "mpxv5004dp")
    watch.is_true_or_absent("breathing_rate", rate, 2)
    assert watch.reasons("breathing_rate", 45) == {None}


def test_drift_alone_gives_no_breaths():
    watch = Watch("mpxv5004dp_drift", 400, "mpxv5004dp")
    assert watch.reasons("breathing_rate", 45, 180) == {None}
    assert watch.shown("breathing_rate", 205) == []
    never_worn = Watch([{"cannula": False}, {"over": 300, "breath_zero": 1.1}], 300, "mpxv5004dp")
    assert never_worn.shown("breathing_rate") == [] and "apnoea" not in never_worn.raised
