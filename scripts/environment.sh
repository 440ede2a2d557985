# Sourced by the other scripts: `use_venv EXTRAS` makes .venv if needed and installs into it.
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
export ORT_DISABLE_TELEMETRY=1

use_venv() {
    if [ ! -x "$root/.venv/bin/pip" ]; then
        python3 -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' || {
            echo "cardioedge needs Python 3.11 to 3.13; python3 is $(python3 -V)." >&2
            exit 1
        }
        python3 -m venv "$root/.venv" || {
            echo "On Debian or Ubuntu, first run: sudo apt install python3-venv" >&2
            exit 1
        }
    fi
    installed="$root/.venv/pyproject-$1.toml"
    if ! cmp -s "$root/pyproject.toml" "$installed"; then
        echo "Installing cardioedge[$1] into .venv ..." >&2
        "$root/.venv/bin/pip" install --quiet --editable "$root[$1]"
        cp "$root/pyproject.toml" "$installed"
    fi
    PATH="$root/.venv/bin:$PATH"
}
