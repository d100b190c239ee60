"""Small shops with dates, and what a spreadsheet does to their plans."""

import csv
from datetime import datetime

from hopsolve_api import JobShop
from hopsolve_api.origin import Clock, Interpretation, Origin

MONDAY = datetime(2027, 1, 4, 6)


def dated(jobs, zero=MONDAY, unit_seconds=60, **fields):
    """The jobs are A, B, C and so on, and the machines Saw, Mill and Paint."""
    fields = {"labels": "ABCDEF"[: len(jobs)], "machine_labels": ["Saw", "Mill", "Paint"]} | fields
    fields["labels"] = list(fields["labels"])
    return JobShop(jobs, **fields).set_origin(Origin(Interpretation(), clock=Clock(unit_seconds, zero)))


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def save_rows(file, rows, without=()):
    with file.open("w", newline="") as stream:
        headings = [heading for heading in rows[0] if heading not in without]
        writer = csv.DictWriter(stream, headings, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def resave(file, date_format="%d/%m/%Y %H:%M", without=()):
    """With ten digits, and with dates in the computer's own style and without seconds."""
    rows = rows_of(file)
    for row in rows:
        for heading in ("start", "end"):
            row[heading] = f"{float(row[heading]):.10g}"
        for heading in row.keys() & {"starts at", "ends at"}:
            row[heading] = datetime.fromisoformat(row[heading]).strftime(date_format)
    save_rows(file, rows[::-1], without)
