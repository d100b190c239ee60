"""The report's interactive Gantt chart: `data.py` describes a schedule, and the scripts draw it in the browser."""
