"""Whatever fails between the sensors and the page, the numbers go and the page sounds.

scripts/benchmarks/display.py measures how soon.
"""

from signal import SIGCONT, SIGSTOP
from urllib.parse import urlsplit

from playwright.sync_api import expect

from scripts.fault_run.relay import Relay
from tests.edge.display.screen import DASHES


def expect_blank(screen, label):
    screen.expect_alarm(label, "high")
    for vital in ("heart_rate", "pulse_rate", "spo2", "breathing_rate", "temperature"):
        expect(screen.number(vital)).to_have_text(DASHES)
        expect(screen.remark(vital)).to_have_text("No data")
    screen.expect_trace("ecg", drawn=False)


def expect_recovery(screen):
    screen.wait_for_vitals()
    screen.expect_trace("ecg")
    expect(screen.banner).to_have_text("No alarms")
    screen.expect_sound(None)


def test_a_frozen_daemon_broker_or_server_blanks_the_page_until_it_is_back(
    rig, mosquitto, open_screen
):
    display, daemon = rig.display(), rig.daemon()
    screen = open_screen(display.url)
    expect_recovery(screen)

    for process, label in (
        (daemon, "No data from the monitor"),
        (display, "No link to the display server"),
    ):
        process.send_signal(SIGSTOP)
        expect_blank(screen, label)
        process.send_signal(SIGCONT)
        expect_recovery(screen)

    mosquitto.stop()
    expect_blank(screen, "No link to the broker")
    mosquitto.start()
    expect_recovery(screen)

    daemon.terminate()
    expect_blank(screen, "The monitor was stopped")
    screen.pause.click()
    screen.expect_sound(None)
    expect(screen.pause).to_contain_text("Paused")
    expect(screen.banner).to_contain_text("The monitor was stopped")


def test_a_tablet_off_the_network_remembers_the_alarm_and_reconnects_by_itself(rig, open_screen):
    port = urlsplit(rig.display().url).port
    rig.daemon({"spo2": 85}, options=("--speed", 3))
    with Relay(port) as wifi:
        screen = open_screen(f"http://127.0.0.1:{wifi.port}/")
        screen.expect_alarm("Low SpO2", "medium")
        screen.page.context.set_offline(True)
        wifi.go_silent()
        expect_blank(screen, "No link to the display server")
        expect(screen.banner).to_contain_text("Last alarm: Low SpO2")

        screen.menu("Symptoms and notes")
        screen.press("Chest pain now")
        screen.expect_text("call the emergency number")
        screen.expect_text("Not sent: there is no link to the monitor.")

        screen.page.context.set_offline(False)
        screen.expect_alarm("Low SpO2", "medium")
