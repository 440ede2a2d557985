"""What a carer does first about each alarm. Each is short enough for the banner."""

_EMERGENCY = "Go to the patient. No response: call emergency, start CPR"
_URGENT = "Go to the patient. If unwell, call emergency"
_ASK = "Check the patient. If it lasts, call their clinician"
_PRESSURE = "Measure again after a rest. If unwell, call for help"
_DEVICE = "Check the device, under Menu"

ADVICE = {
    "asystole": _EMERGENCY,
    "ventricular_fibrillation": _EMERGENCY,
    "ventricular_tachycardia": _EMERGENCY,
    "extreme_bradycardia": _URGENT,
    "extreme_tachycardia": _URGENT,
    "apnoea": "Wake the patient. No breathing: call emergency",
    "fall": "Go to the patient. If hurt, call emergency",
    "pulse_lost": "Check the patient, then the finger probe",
    "low_spo2": "Treat it as real: wake them. Still low: call for help",
    "bradycardia": _ASK,
    "tachycardia": _ASK,
    "low_breathing_rate": _ASK,
    "high_breathing_rate": _ASK,
    "low_pressure": _PRESSURE,
    "high_pressure": _PRESSURE,
    "low_temperature": _ASK,
    "high_temperature": _ASK,
    "atrial_fibrillation": "Tell their clinician today. If unwell, call for help",
    "pipeline_stalled": "Nothing is watching the patient. Check them",
    "cuff_too_long": "Let the air out, or take the cuff off",
    "no_airflow": "Check that they breathe, then refit the cannula",
    "disk_full": _DEVICE,
    "buzzer_failed": "Only screens can sound. Check the buzzer's wires",
    "sensor_failed": "Check its cable",
    "leads_off": "Clip the lead back on, or replace its electrode",
    "ecg_unreadable": "Press each electrode down, or replace it",
    "probe_off": "Put the probe back on a finger",
    "thermometer_off": "Put the thermometer back against the skin",
    "pulse_unreadable": "Try another finger, warm and still",
}

# Raised when someone takes the sensors off, so the screen offers standby beside them.
SENSORS_OFF = ("leads_off", "probe_off", "no_airflow")
