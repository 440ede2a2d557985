# shellcheck shell=bash disable=SC2154
# What the system must be, its packages, and the accounts.

require_supported_system() {
    # Not uname: a Pi 4 runs the 32-bit system on a 64-bit kernel.
    [[ $(getconf LONG_BIT) == 64 ]] || fail \
        "This is a 32-bit system, for which onnxruntime and numpy publish no packages." \
        "Write Raspberry Pi OS (64-bit) to the card, and run this again. Nothing was changed."
    local codename
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    [[ $codename == bookworm || $codename == trixie ]] || fail \
        "This needs Raspberry Pi OS or Debian, Bookworm or Trixie, not ${codename:-this system}." \
        "Nothing was changed."
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

install_packages() {
    local wanted=(python3-venv ca-certificates) missing=() package
    [[ -e $SETTINGS || -n $given_settings ]] || wanted+=(mosquitto mosquitto-clients)
    [[ $role == collector ]] || wanted+=(python3-spidev i2c-tools)
    # Only Raspberry Pi's own archive has it.
    [[ $role == collector || ! -e $BOOT_CONFIG ]] || wanted+=(python3-lgpio)
    [[ $kiosk == no ]] || wanted+=(cage chromium curl fonts-dejavu-core libpam-systemd xwayland)
    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing ${missing[*]}"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# add_account NAME GROUP...
add_account() {
    local name=$1 group
    shift
    id "$name" &>/dev/null || useradd --system --user-group --no-create-home \
        --home-dir "/var/lib/$name" --shell /usr/sbin/nologin "$name"
    for group; do
        groupadd --system --force "$group"
        usermod --append --groups "$group" "$name"
    done
}

add_accounts() {
    if [[ $role == device ]]; then add_account cardioedge i2c spi gpio; else add_account cardioedge; fi
    [[ $kiosk == no ]] || add_account cardioedge-kiosk audio video render
    install -d -o cardioedge -g cardioedge -m 0700 "$DATA"
}
