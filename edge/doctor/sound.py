"""Whether anything at the bedside can sound an alarm."""

from pathlib import Path

from edge.doctor.finding import Finding
from edge.mqtt.settings import is_loopback
from edge.settings import Settings

KIOSK_UNIT = "etc/systemd/system/multi-user.target.wants/cardioedge-kiosk.service"
FIT_A_BUZZER = "fit a buzzer and set pin under [buzzer]"


def check_sound(settings: Settings, root: Path = Path("/")) -> Finding:
    if (pin := settings.buzzer.pin) is not None:
        return Finding("ok", "sound", f"a buzzer is set on GPIO{pin}: try Test the sound")
    kiosk = (root / KIOSK_UNIT).is_symlink()
    elsewhere = settings.display.names or not is_loopback(settings.display.host)
    if settings.mqtt.enabled and (kiosk or elsewhere or settings.mqtt.ward_file):
        seen = "alarms sound only on a screen that is open and has a speaker"
        return Finding("warning", "sound", f"{seen}: {FIT_A_BUZZER}")
    advice = f"{FIT_A_BUZZER}, or install with --kiosk, or open the display to a tablet"
    return Finding("fault", "sound", f"nothing here is set up to sound an alarm: {advice}")
