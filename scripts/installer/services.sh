# shellcheck shell=bash disable=SC2154
# The units. In a system that is not running, such as an image being built, they are only enabled.

UNITS=/etc/systemd/system
HARDENING=hardening.conf
KIOSK=(cardioedge-kiosk cardioedge-kiosk-server)
SETTLE_S=30  # longer than the monitor's watchdog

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

add_services() {
    local unit
    for unit in "${units[@]}"; do add_unit "$unit"; done
    [[ $role == collector ]] || install -D -m 0644 <(say i2c-dev) /etc/modules-load.d/cardioedge.conf
    if [[ -e $BROKER/mosquitto.conf && ! -L $BROKER_LINK ]] && ! has_own_broker; then
        ln -s "$BROKER/mosquitto.conf" "$BROKER_LINK"
        systemctl --quiet enable mosquitto
        units=(mosquitto "${units[@]}")
    fi
}

run_ids() { systemctl show --value --property InvocationID "${units[@]}"; }

# A service that has started may still crash or freeze, and systemd then quietly starts it again.
services_stay_up() {
    local started unit
    systemctl daemon-reload && systemctl restart "${units[@]}" || return
    started=$(run_ids)
    for _ in $(seq "$SETTLE_S"); do
        sleep 1
        for unit in "${units[@]}"; do systemctl --quiet is-active "$unit" || return; done
        [[ $(run_ids) == "$started" ]] || return
    done
}

# go_back RELEASE SAVED_UNITS
go_back() {
    local cause="The cause is in: journalctl -e -u 'cardioedge*' -u mosquitto"
    [[ -n $1 ]] || fail "A service did not start. $cause"
    step "A service did not stay up. Going back to what was installed"
    switch_release "$1"
    cp -a "$2/." "$UNITS"
    services_stay_up || fail "The earlier version does not stay up either. $cause"
    fail "The new version did not stay up, so the earlier one is running again. $cause"
}

start_release() {
    local units=(cardioedge cardioedge-display) earlier saved=$PROGRAM/earlier-units
    [[ $role == device ]] || units[0]=cardioedge-collector
    earlier=$(readlink "$PROGRAM/current" || true)
    rm -rf "$saved"
    mkdir "$saved"
    find "$UNITS" -mindepth 1 -maxdepth 1 -name 'cardioedge*' -exec cp -a -t "$saved" {} +
    step "Starting ${units[*]}, and watching them for $SETTLE_S s"
    add_services
    switch_release "$release"
    ! is_running || services_stay_up || go_back "$earlier" "$saved"
    rm -r "$saved"
}

# Apart from the rest, since a screen that is unplugged is no reason to undo an upgrade.
set_up_kiosk() {
    local unit
    for unit in "${KIOSK[@]}"; do
        if [[ $kiosk == yes ]]; then add_unit "$unit"; else remove_unit "$unit"; fi
    done
    is_running || return 0
    systemctl daemon-reload
    [[ $kiosk == no ]] || systemctl restart "${KIOSK[@]}" ||
        fail "The kiosk did not start. The cause is in: journalctl -e -u 'cardioedge-kiosk*'"
}

remove_services() {
    local unit
    for unit in "${KIOSK[@]}" cardioedge{-display,-collector,}; do remove_unit "$unit"; done
    rm -f /etc/modules-load.d/cardioedge.conf
    ! is_running || systemctl daemon-reload
    [[ -L $BROKER_LINK ]] || return 0
    rm "$BROKER_LINK"
    ! is_running || systemctl try-restart mosquitto
}
