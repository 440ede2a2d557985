#!/usr/bin/env python3
"""The same as `cardioedge train`. Moves to the repository's .venv if a library is missing."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"

if __name__ == "__main__":
    if not all(map(find_spec, ("click", "msgspec", "skl2onnx"))):
        python = VENV / "bin" / "python"
        if python.exists() and Path(sys.prefix).resolve() != VENV.resolve():
            os.execv(python, [str(python), *sys.argv])
        sys.exit(
            "Training needs its libraries. Install them with:\n"
            f"  python3 -m venv {VENV} && {VENV}/bin/pip install -e '{ROOT}[train]'"
        )
    sys.path.insert(0, str(ROOT))
    from edge.cli import main

    main(["train", *sys.argv[1:]], prog_name="cardioedge")
