# shellcheck shell=bash disable=SC2154
# The settings and the broker's logins. They are written once, and are the owner's from then on.

DATA=/var/lib/cardioedge
SETTINGS=/etc/cardioedge/cardioedge.toml
COLLECTOR_SETTINGS=/etc/cardioedge/collector.toml
BROKER=/etc/mosquitto/cardioedge
BROKER_LINK=/etc/mosquitto/conf.d/cardioedge.conf

require_fitting_options() {
    [[ $role == device || -z $device$ward$given_settings ]] ||
        fail "A collector takes none of --device, --ward and --settings."
    [[ ${device:+x}${ward:+x}${given_settings:+x} != xx* ]] ||
        fail "Give only one of --device, --ward and --settings: each names the device."
    if [[ -n $ward ]]; then
        device=$(sed -n 's/^device = "\(.*\)"\s*$/\1/p' "$ward")
        [[ -n $device ]] || fail "$ward names no device. Give its clients/device-NAME.toml."
    fi
    [[ $device =~ ^([A-Za-z0-9][A-Za-z0-9_-]{0,62})?$ ]] ||
        fail "A device's name is up to 63 letters, digits, - or _, and starts with neither - nor _."
    if [[ -e $SETTINGS ]]; then
        [[ $role == device || -e $COLLECTOR_SETTINGS ]] ||
            fail "This machine is set up as a device. Give the collector another."
        [[ -z $device ]] || grep -qx "device = \"$device\"" "$SETTINGS" ||
            fail "$SETTINGS names another device than $device, and is never overwritten." \
                "To start a new log under the new name, move that file away and run this again."
        [[ -z $given_settings || $(<"$SETTINGS") == *"$(<"$given_settings")"* ]] ||
            fail "$SETTINGS exists, and is never overwritten. Edit it, or move it away first."
    elif [[ -z $given_settings ]] && has_own_broker; then
        fail "Mosquitto is already set up here, and our logins would lock its clients out." \
            "Put a login for it under [mqtt] in a file, and give that with --settings."
    fi
}

has_own_broker() {
    grep -Eqs --exclude="${BROKER_LINK##*/}" '^\s*(listener|port|password_file|acl_file|allow_an)' \
        /etc/mosquitto/mosquitto.conf /etc/mosquitto/conf.d/*.conf
}

check_settings() {
    "$release/bin/python" -c '
import pathlib, sys
from edge.errors import UserError
from edge.settings import load_settings
try:
    load_settings(pathlib.Path(sys.argv[1]))
except UserError as error:
    sys.exit(str(error))' "$1"
}

say_if_silent() {
    "$release/bin/python" -c '
from edge.doctor.sound import check_sound
from edge.settings import load_settings
if (sound := check_sound(load_settings())).verdict != "ok":
    print(f"WARNING: {sound.detail}.")'
}

# settings_from FILE TARGET: adds what the service needs, unless the file has it.
settings_from() {
    install -d -g cardioedge -m 0750 "${2%/*}"
    install -g cardioedge -m 0640 /dev/null "$2.new"
    {
        grep -Eq '^\s*data_dir\s*=' "$1" || say "data_dir = \"$DATA\""
        say "$(<"$1")"
        [[ $role == collector ]] || grep -Eq '^\s*\[?sensors\b' "$1" || say '' '[sensors]' \
            '# List what you have fitted. The ECG and breathing sensors are read only when listed.' \
            '# fitted = ["ad8232", "max30102", "mpu6050", "mpxv5004dp", "bmp180", "ds18b20"]'
        [[ $role == collector ]] || grep -Eq '^\s*\[?buzzer\b' "$1" || say '' '[buzzer]' \
            '# Without a buzzer, alarms sound only on a screen that is open.' \
            '# pin = 18' '# button_pin = 16'
    } >>"$2.new"
    check_settings "$2.new"
    mv "$2.new" "$2"
}

add_logins() {
    "$release/bin/cardioedge" broker --dir "$BROKER" "$@" >/dev/null
}

write_settings() {
    if [[ -e $SETTINGS ]]; then
        check_settings "$SETTINGS" || fail "Put that right and run this again. No service was changed."
    elif [[ -n $given_settings ]]; then
        check_settings "$given_settings"
        settings_from "$given_settings" "$SETTINGS"
    elif [[ $role == collector ]]; then
        add_logins --collector main --screen ward
        settings_from "$BROKER/clients/collector-main.toml" "$COLLECTOR_SETTINGS"
        settings_from "$BROKER/clients/screen-ward.toml" "$SETTINGS"
    else
        device=${device:-$(uname -n | cut -d . -f 1)}
        add_logins --device "$device"
        settings_from "$BROKER/clients/device-$device.toml" "$SETTINGS"
    fi
}

join_ward() {
    check_settings "$ward"
    install -g cardioedge -m 0640 /dev/stdin "${SETTINGS%/*}/ward.toml" <<<"$(<"$ward")"
    grep -q '^ward_file' "$SETTINGS" || sed -i '/^\[mqtt\]/a ward_file = "ward.toml"' "$SETTINGS"
    grep -q '^ward_file' "$SETTINGS" || say '[mqtt]' 'ward_file = "ward.toml"' >>"$SETTINGS"
}
