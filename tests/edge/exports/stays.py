import csv

STAY_S = 180
FORMULA = '=HYPERLINK("x"); +1 für Anna'


def record_until(bed, writer, time):
    """Runs a simulated patient on, and logs each second as the daemon does."""
    done = len(bed.seconds)
    bed.until(time)
    for second in bed.seconds[done:]:
        writer.add(second.entries, second.frame)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
