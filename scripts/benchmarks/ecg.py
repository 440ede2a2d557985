"""Scores the live ECG code beside other libraries, with networks that never saw the patient.

python -m scripts.benchmarks.ecg [beats] [no-heart] [ventricular] [atrial] [st] [cost]
"""

import argparse
from pathlib import Path

from scripts.benchmarks import ecg_beats, ecg_cost, ecg_data, ecg_rhythm, ecg_st

PARTS = {
    "beats": ecg_beats.beats,
    "no-heart": ecg_beats.no_heart,
    "ventricular": ecg_rhythm.ventricular,
    "atrial": ecg_rhythm.atrial,
    "st": ecg_st.st_level,
    "cost": ecg_cost.cost,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default="all", choices=[*PARTS, "all"])
    parser.add_argument("--data", type=Path, default=ecg_data.DATA)
    options = parser.parse_args()
    for name in PARTS if "all" in options.parts else options.parts:
        print(f"\n== {name}", flush=True)
        PARTS[name](options.data)


if __name__ == "__main__":
    main()
