"""Every alarm, gravest first."""

from typing import NamedTuple

from edge.entries import Priority

RANK: dict[Priority, int] = {"low": 1, "medium": 2, "high": 3}


class Alarm(NamedTuple):
    label: str
    priority: Priority  # its condition may ask for another
    delay_s: int = 0  # the condition must hold this long
    clear_s: int = 3  # and be gone this long
    latches: bool = False
    technical: bool = False
    in_standby: bool = False  # taking the sensors off cannot cause it, so standby leaves it on


ALARMS = {
    "asystole": Alarm("Asystole", "high", latches=True, in_standby=True),
    "ventricular_fibrillation": Alarm(
        "Ventricular fibrillation", "high", latches=True, in_standby=True
    ),
    "ventricular_tachycardia": Alarm(
        "Ventricular tachycardia", "high", latches=True, in_standby=True
    ),
    "extreme_bradycardia": Alarm("Very slow heart rate", "high", in_standby=True),
    "extreme_tachycardia": Alarm("Very fast heart rate", "high", in_standby=True),
    "apnoea": Alarm("Breathing stopped", "high", clear_s=1),
    "fall": Alarm("Fall", "high", latches=True, in_standby=True),
    "pulse_lost": Alarm("Pulse lost", "medium", delay_s=3),
    "low_spo2": Alarm("Low SpO2", "medium", delay_s=10, clear_s=5, in_standby=True),
    "bradycardia": Alarm("Slow heart rate", "medium", delay_s=1, clear_s=5),
    "tachycardia": Alarm("Fast heart rate", "medium", delay_s=1, clear_s=5),
    "low_breathing_rate": Alarm("Slow breathing", "medium", delay_s=20, clear_s=10),
    "high_breathing_rate": Alarm("Fast breathing", "medium", delay_s=20, clear_s=10),
    "low_pressure": Alarm("Low blood pressure", "medium", latches=True, in_standby=True),
    "high_pressure": Alarm("High blood pressure", "medium", latches=True, in_standby=True),
    "low_temperature": Alarm("Low temperature", "medium", delay_s=60, clear_s=30),
    "high_temperature": Alarm("High temperature", "medium", delay_s=30, clear_s=30),
    "atrial_fibrillation": Alarm("Atrial fibrillation", "low", clear_s=10),
    "pipeline_stalled": Alarm(
        "Monitor stalled", "high", clear_s=0, technical=True, in_standby=True
    ),
    "cuff_too_long": Alarm(
        "Open the cuff's valve", "high", clear_s=0, technical=True, in_standby=True
    ),
    "no_airflow": Alarm("No airflow: check the cannula", "medium", technical=True),
    "disk_full": Alarm("Not recording", "medium", clear_s=0, technical=True, in_standby=True),
    "buzzer_failed": Alarm("Buzzer failed", "medium", technical=True, in_standby=True),
    "sensor_failed": Alarm("Sensor failed", "low", delay_s=5, technical=True),
    "leads_off": Alarm("ECG lead off", "low", delay_s=2, technical=True),
    "ecg_unreadable": Alarm("Check the ECG electrodes", "low", technical=True),
    "probe_off": Alarm("Finger probe off", "low", delay_s=5, technical=True),
    "thermometer_off": Alarm("Thermometer off", "low", delay_s=60, technical=True),
    "pulse_unreadable": Alarm("Check the finger probe", "low", delay_s=30, technical=True),
}
