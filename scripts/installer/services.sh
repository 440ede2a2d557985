# shellcheck shell=bash disable=SC2154
# The units. In a system that is not running, such as an image being built, they are only enabled.

UNITS=/etc/systemd/system
HARDENING=hardening.conf

is_running() { [[ -d /run/systemd/system ]]; }

add_unit() {
    install -m 0644 "$checkout/systemd/$1.service" "$UNITS/"
    # A browser needs what this forbids, to build its own sandbox.
    [[ $1 == cardioedge-kiosk ]] ||
        install -D -m 0644 "$checkout/systemd/$HARDENING" "$UNITS/$1.service.d/$HARDENING"
    systemctl --quiet enable "$1"
}

remove_unit() {
    [[ -e $UNITS/$1.service ]] || return 0
    ! is_running || systemctl stop "$1"
    systemctl --quiet disable "$1"
    rm -f "$UNITS/$1.service" "$UNITS/$1.service.d/$HARDENING"
    [[ ! -d $UNITS/$1.service.d ]] || rmdir --ignore-fail-on-non-empty "$UNITS/$1.service.d"
}

start_services() {
    local units=(cardioedge cardioedge-display) unit
    [[ $role == device ]] || units[0]=cardioedge-collector
    if [[ $kiosk == yes ]]; then units+=(cardioedge-kiosk); else remove_unit cardioedge-kiosk; fi
    step "Starting ${units[*]}"
    for unit in "${units[@]}"; do add_unit "$unit"; done
    [[ $role == collector ]] || install -D -m 0644 <(say i2c-dev) /etc/modules-load.d/cardioedge.conf
    if [[ -e $BROKER/mosquitto.conf && ! -L $BROKER_LINK ]] && ! has_own_broker; then
        ln -s "$BROKER/mosquitto.conf" "$BROKER_LINK"
        systemctl --quiet enable mosquitto
        units=(mosquitto "${units[@]}")
    fi
    is_running || return 0
    systemctl daemon-reload
    systemctl restart "${units[@]}" ||
        fail "A service did not start. The cause is in: journalctl -e -u 'cardioedge*' -u mosquitto"
}

remove_services() {
    local unit
    for unit in cardioedge{-kiosk,-display,-collector,}; do remove_unit "$unit"; done
    rm -f /etc/modules-load.d/cardioedge.conf
    ! is_running || systemctl daemon-reload
    [[ -L $BROKER_LINK ]] || return 0
    rm "$BROKER_LINK"
    ! is_running || systemctl try-restart mosquitto
}
