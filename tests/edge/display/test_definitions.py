from edge.alarms.catalogue import ALARMS
from edge.display.advice import ADVICE, SENSORS_OFF
from edge.display.definitions import ALARMS_OF_VITAL


def test_every_alarm_says_what_to_do():
    assert ADVICE.keys() == ALARMS.keys()


def test_the_display_names_only_alarms_that_exist():
    assert set(SENSORS_OFF).union(*ALARMS_OF_VITAL.values()) <= ALARMS.keys()
