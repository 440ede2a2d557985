# shellcheck shell=bash disable=SC2154
# Each version gets an environment of its own, so a failed upgrade can go back to the last one.

PROGRAM=/opt/cardioedge
COMMAND=/usr/local/bin/cardioedge

source_digest() (
    cd "$checkout" || exit
    {
        python3 -c 'import sys; print(sys.version_info[:2])'
        find pyproject.toml edge models sensors scripts/installer/kiosk_*.py \
            -type f -not -name '*.pyc' -print0 | sort -z | xargs -0 sha256sum
    } | sha256sum | cut -c 1-12
)

build_release() {
    release=$PROGRAM/releases/$(source_digest)
    [[ ! -e $release/complete ]] || return 0
    step "Installing cardioedge into $release"
    rm -rf "$release"
    # lgpio and spidev come from the system. All else is our own copy, which apt cannot change.
    python3 -m venv --system-site-packages "$release"
    {
        "$release/bin/pip" install --quiet --no-cache-dir --ignore-installed --prefer-binary \
            --use-pep517 "${checkout}[display]" &&
            "$release/bin/python" -c 'import edge.daemon.start, edge.display.server'
    } || {
        rm -rf "$release"
        fail "The new version could not be installed. Any earlier one is as it was."
    }
    cp "$checkout"/scripts/installer/kiosk_*.py "$release"
    sync --file-system "$release"
    touch "$release/complete"
}

switch_release() {
    ln -sfn "$1" "$PROGRAM/next"
    mv -T "$PROGRAM/next" "$PROGRAM/current"
    ln -sfn "$PROGRAM/current/bin/cardioedge" "$COMMAND"
}

remove_old_releases() {
    find "$PROGRAM/releases" -mindepth 1 -maxdepth 1 -not -path "$release" -exec rm -rf {} +
}

remove_program() {
    rm -rf "$PROGRAM" "$COMMAND"
}
