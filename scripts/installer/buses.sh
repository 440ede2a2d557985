# shellcheck shell=bash disable=SC2034
# Turns I2C, SPI and 1-Wire on and off, with one marked block in the Pi's boot configuration.

BOOT_CONFIG=/boot/firmware/config.txt
BLOCK_START='# cardioedge: start' BLOCK_END='# cardioedge: end'
buses_changed=no

without_block() {
    awk -v start="$BLOCK_START" -v end="$BLOCK_END" '
        index($0, start) == 1 { inside = 1 }
        inside { held = held $0 "\n" }
        !inside { print }
        index($0, end) == 1 { inside = 0; held = "" }
        END { printf "%s", held }  # a block with no end is not ours to delete
    ' "$1"
}

# A Pi with half of this file may not boot, so it is replaced whole.
replace_file() {
    printf '%s\n' "$2" >"$1.new"
    sync "$1.new"
    mv "$1.new" "$1"
}

enable_buses() {
    if [[ ! -e $1 ]]; then
        say "There is no $1, so this is no Raspberry Pi and its buses are left alone."
        return
    fi
    ! grep -q "^$BLOCK_START" "$1" || return 0
    step "Turning on I2C, SPI and 1-Wire in $1"
    # [all] ends any section for another model. An idle core clock would halve I2C's speed.
    local lines=("$BLOCK_START" '[all]' 'dtparam=i2c_arm=on'
        'dtparam=i2c_arm_baudrate=400000' 'dtparam=spi=on' 'core_freq_min=500')
    grep -q '^dtoverlay=w1-gpio' "$1" || lines+=('dtoverlay=w1-gpio')
    replace_file "$1" "$(cat "$1")"$'\n'"$(say "${lines[@]}" "$BLOCK_END")"
    buses_changed=yes
}

disable_buses() {
    ! grep -qs "^$BLOCK_START" "$1" || replace_file "$1" "$(without_block "$1")"
}
