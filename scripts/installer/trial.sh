#!/usr/bin/env bash
# The part of scripts/try_install that runs inside the throwaway system.
# shellcheck disable=SC2016,SC2034
set -euo pipefail
[[ -e /host-ca.crt ]] || { echo "Run scripts/try_install instead." >&2; exit 1; }
install=/src/scripts/install

check() {
    for _ in $(seq "${3:-1}"); do
        if (eval "$2") &>/tmp/check.out; then echo "ok    $1"; return; fi
        sleep 1
    done
    echo "FAIL  $1"
    cat /tmp/check.out
    journalctl --no-pager -n 40 -u 'cardioedge*' -u mosquitto
    exit 1
}
soon() { check "$1" "$2" 90; }
says() { local wanted=$1; shift; { "$@" 2>&1 || true; } | tee /dev/stderr | grep -e "$wanted"; }
fingerprint() { find /etc/cardioedge /etc/mosquitto /boot/firmware -type f | sort | xargs sha256sum; }
login() { sed -n "s/^$1 = \"\(.*\)\"/\1/p" /etc/cardioedge/cardioedge.toml; }
hear() { mosquitto_sub -h 127.0.0.1 -u "$(login username)" -P "$(login password)" -C 1 -W 5 -t "cardioedge/bed1/$1"; }
page() { python3 -c 'import urllib.request as u; u.urlopen("http://127.0.0.1:8080/")'; }
pid() { systemctl show --value -p MainPID cardioedge; }

# Debian lacks Raspberry Pi's python3-lgpio, so a package of that name is made from its wheel.
be_a_pi() {
    mkdir -p /boot/firmware /lgpio/DEBIAN
    printf 'dtoverlay=vc4-kms-v3d\n[cm4]\notg_mode=1\n' | tee /config.before >/boot/firmware/config.txt
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3-venv
    python3 -m venv /tools
    /tools/bin/pip install -q --only-binary :all: --target /lgpio/usr/lib/python3/dist-packages lgpio
    printf '%s\n' 'Package: python3-lgpio' 'Version: 0' 'Architecture: all' 'Maintainer: none' \
        'Description: stand-in' >/lgpio/DEBIAN/control
    dpkg-deb --build /lgpio /lgpio.deb
    dpkg --install /lgpio.deb
    /tools/bin/pip wheel -q --use-pep517 --wheel-dir /wheels '/src[display]' hatchling
}

with_network() {
    be_a_pi >/dev/null
    check "it installs into a system that is not running" '$install --device bed1'
    printf '%s\n' '[Unit]' 'After=multi-user.target' 'SuccessAction=poweroff' \
        'FailureAction=poweroff' '[Service]' 'StandardOutput=file:/trial.log' \
        'Environment=PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels' "ExecStart=$0 booted" \
        '[Install]' 'WantedBy=multi-user.target' >/etc/systemd/system/trial.service
    systemctl --quiet enable trial
}

broken_upgrades() {
    local line loop=/src/edge/daemon/loop.py
    cp /pyproject.good /src/pyproject.toml
    cp $loop /loop.good
    for line in 'self._systemd.notify("READY=1")' 'stopping = False'; do
        sed "s/^        $line/        raise RuntimeError/" /loop.good >$loop
        check "an upgrade that crashes at '$line' is undone" \
            'says "earlier one is running again" $install && hear vitals && page'
    done
    cp /loop.good $loop
}

booted() {
    soon "the services start at boot" 'systemctl is-active cardioedge && page'
    soon "the monitor publishes with its login" 'hear vitals'
    check "the broker refuses others" 'says "not authorised" mosquitto_sub -h 127.0.0.1 -t "#" -W 2'
    check "the settings are private" '! runuser -u nobody cat /etc/cardioedge/cardioedge.toml'
    check "the display cannot read recordings" '! runuser -u cardioedge-display ls /var/lib/cardioedge'
    check "no training library came along" '! /opt/cardioedge/current/bin/python -c "import sklearn"'
    cardioedge patient set --age 60 --sex male --chest-pain typical >/dev/null
    soon "the model runs in the hardened unit" 'hear prediction | grep "\"probability\":0\."'
    check "doctor leaves a running monitor alone" 'says "systemctl stop" cardioedge doctor'
    for _ in $(seq 8); do
        soon "it is restarted after a kill" 'systemctl is-active cardioedge && kill -KILL "$(pid)"'
        sleep 1
    done | uniq
    soon "and publishes again" 'hear vitals'
    local frozen
    frozen=$(pid)
    kill -STOP "$frozen"
    check "the watchdog replaces a frozen monitor" '[[ $(pid) != "$frozen" ]] && hear vitals' 150

    sed -i 's/^# fitted/fitted/' /etc/cardioedge/cardioedge.toml
    systemctl stop cardioedge
    check "the system's spidev is usable" 'says "spidev0.0 is missing" cardioedge doctor --seconds 1'
    fingerprint >/before
    check "it runs again" '$install && fingerprint | diff /before -'

    cardioedge broker --dir /tmp/ward --local-port 1884 --device bed1 --device bed2 >/dev/null
    mosquitto -d -c /tmp/ward/mosquitto.conf
    check "it refuses another's login" '! $install --ward /tmp/ward/clients/device-bed2.toml'
    check "it joins a ward" '$install --ward /tmp/ward/clients/device-bed1.toml &&
        says "ok *ward broker" cardioedge doctor'
    fingerprint >/before

    cp /src/pyproject.toml /pyproject.good
    sed -i 's/^dependencies = \[/&"numpy<1",/' /src/pyproject.toml
    check "a failed upgrade leaves it running" '! $install && hear vitals && cardioedge --version'
    broken_upgrades
    sed 's/^version = .*/version = "99.0"/' /pyproject.good >/src/pyproject.toml
    check "it upgrades" '$install && fingerprint | diff /before -'
    soon "the new version runs" 'hear status | grep 99.0'
    check "the patient is still there" 'says typical cardioedge patient show'
    systemd-analyze security --no-pager cardioedge{,-display}.service | grep Overall

    check "it uninstalls" '$install --uninstall && ! pgrep -f bin/cardioedge && [[ ! -e /opt/cardioedge ]]'
    check "config.txt is as it was" 'diff /config.before /boot/firmware/config.txt'
    check "the recordings stay" '[[ -s /var/lib/cardioedge/bed1.db ]]'

    rm -r /etc/cardioedge /etc/mosquitto/cardioedge
    check "it installs as a collector" '$install --collector'
    cardioedge broker --device bed2 >/dev/null
    systemctl restart mosquitto
    cardioedge run --simulate --duration 30 --data-dir /tmp/bed2 \
        --config /etc/mosquitto/cardioedge/clients/device-bed2.toml &>/dev/null
    soon "which collects" '[[ -s /var/lib/cardioedge/bed2.db ]] && page'
    echo "All passed"
}

"$1"
