"""The marks of a shop's rules, in the picture and in the report's chart."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from hopsolve_api import JobShop
from hopsolve_api.origin import Clock, Interpretation, Origin, RunningOperation, UserRows
from hopsolve_api.plots import report, shop_marks
from hopsolve_api.plots.chart import data, markup
from tests.test_plots import Page, artist, drawn, panel, points, texts

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

MARKUP = "</script><img src=x>"
STARTS = [[0, 180], [60]]


def week(zone=None):
    """From 18:00 on the evening before summer time. The second step of WO-1 pauses for the night."""
    problem = JobShop(
        [[[0, 60], [1, 120]], [[1, 45]]],
        due_dates=[240, 600],
        breaks=[[1, 240, 720], [1, 1000, None]],
        downtime=[[0, 100, 200], [1, 160, 170]],
        families=[[0, 0], [1]],
        setup_times=[[0, 30], [30, 0]],
        pinned=[[1, 0, 1, 60]],
        previous=[[0, 0, 0, 0], [0, 1, 1, 120]],
        now=30,
        labels=["WO-1", "WO-2"],
        machine_labels=["Saw", "Lathe"],
    )
    cells = [["WO-1", "10", "Cut"], ["WO-1", "20", MARKUP], ["WO-2", "10", "Bore"]]
    rows = UserRows("operations", ["Order", "Step", "Description"], cells, {"job": 0, "step": 1})
    return problem.set_origin(Origin(Interpretation(), rows, Clock(60, datetime(2027, 3, 27, 18), zone)))


def chart_of(problem, starts):
    problem.check(starts)
    return data.shop_chart(problem, problem.as_solution(starts))


def page_with(*charts, outdated=()):
    rows = []
    for number, chart in enumerate(charts):
        answer = report.Answer("plan.csv", [], is_outdated=number in outdated)
        rows.append(report.Row(["shop"], None, None, None, answer, lambda chart=chart: chart))
    return report.page("", ["problem"], rows)


def spans(picture, gid):
    return [(box.x0, box.x1) for box in (path.get_extents() for path in artist(picture, gid).get_paths())]


def minutes_of(stretches, owner):
    pieces = zip(*(values.tolist() for values in stretches), strict=True)
    return [minute for whose, start, end in pieces if whose == owner for minute in range(int(start), int(end))]


@pytest.mark.parametrize("seed", range(20))
def test_work_and_setups_cover_the_right_working_minutes(seed):
    random = np.random.default_rng(seed)
    closed = [[0, int(start), int(start + random.integers(1, 5))] for start in random.integers(0, 60, 10)]
    working = [minute for minute in range(200) if not any(start <= minute < end for _, start, end in closed)]
    durations = random.integers(1, 8, 4).tolist()
    setup = int(random.integers(1, 6))
    problem = JobShop(
        [[[0, duration]] for duration in durations],
        breaks=[*closed, [0, 200, None]],
        families=[[0]] * 4,
        setup_times=[[setup]],
    )
    firsts = np.cumsum([0, *(duration + setup + random.integers(2) for duration in durations[:-1])])
    starts = [[working[first]] for first in firsts]
    problem.check(starts)
    timing = problem.timing(problem.as_solution(starts))
    for job, first in enumerate(firsts):
        assert minutes_of(shop_marks.work(problem, timing), job) == working[first : first + durations[job]]
        assert minutes_of(shop_marks.setups(problem, timing), job) == working[max(first - setup, 0) : first]


def test_rounding_makes_no_pause():
    problem = JobShop([[[0, 0.2]]], breaks=[[0, 0.3, 1]])
    assert len(shop_marks.work(problem, problem.timing(problem.as_solution([[0.1]]))).owners) == 1


def test_the_picture_has_the_rules_and_names_the_goal():
    picture = drawn(week(), STARTS, [[0, 200], [60]])
    assert sorted(spans(picture, "operations")) == [(0, 60), (60, 105), (180, 240), (720, 780)]
    assert spans(picture, "pause") == [(180, 780)]
    assert spans(picture, "break") == [(240, 720)]
    assert spans(picture, "downtime") == [(100, 200), (160, 170)]
    assert spans(picture, "setup") == [(140, 160), (170, 180)]
    assert spans(picture, "late") == [(0, 60), (180, 240), (720, 780)]
    assert artist(picture, "due, missed").get_offsets()[:, 0].tolist() == [240]
    assert artist(picture, "due, met").get_offsets()[:, 0].tolist() == [600]
    assert points(picture, "now")[0][0] == 30
    assert {"WO-1", "break", "downtime", "setup", "pause", "due, missed", "now"} <= set(texts(picture))
    assert panel(picture, "progress").get_ylabel() == "weighted tardiness\nand moves"
    assert not any("makespan" in text for text in texts(picture))


def test_both_charts_follow_the_wall_clock_into_summer_time():
    problem = week(ZoneInfo("Europe/Berlin"))
    end = json.loads(chart_of(problem, STARTS))["operations"]["ends"][1]
    assert datetime.fromtimestamp(end, UTC) == datetime(2027, 3, 28, 8, tzinfo=UTC)
    ticks = {tick.get_text(): tick.get_position()[0] for tick in panel(drawn(problem, STARTS)).get_xticklabels()}
    assert ticks["06:00"] == 11 * 60


def test_what_a_table_calls_running_has_begun():
    problem = week()
    problem.set_origin(replace(problem.origin, running=[RunningOperation(2, 45, None)]))
    assert json.loads(chart_of(problem, STARTS))["operations"]["begun"] == [0, 2]


def test_a_far_due_date_and_a_machine_that_is_gone_leave_the_chart_whole():
    problem = JobShop([[[0, 5]], [[0, 5]]], due_dates=[1e9, 14], previous=[[0, 0, 3, 1]], breaks=[[0, 12, None]])
    chart = json.loads(chart_of(problem, [[0], [5]]))
    assert (chart["first"], chart["last"]) == (0, 14)
    assert chart["breaks"] == {"owners": [0], "starts": [12], "ends": [14]}
    assert chart["moves"] == {"operations": [0], "rows": [None], "starts": [1]}


def test_a_page_keeps_names_as_data_and_allows_only_its_own_script():
    chart = chart_of(week(), STARTS)
    source = page_with(chart, chart)
    parsed = Page(source)
    assert parsed.values("src") == []
    first, second, script = re.findall(r"<script[^>]*>(.*?)</script>", source, re.DOTALL)
    assert json.loads(first) == json.loads(second) == json.loads(chart)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    (policy,) = (content for content in parsed.values("content") if "default-src 'none'" in content)
    assert policy.endswith(f"; script-src 'sha256-{digest}'")


def test_damaged_or_foreign_data_make_no_chart():
    chart = chart_of(week(), STARTS)
    assert "script" not in page_with("", chart[:-20], chart.replace('"version":1', '"version":2'))


def test_a_full_page_leaves_out_the_outdated_charts_first(monkeypatch):
    chart = chart_of(week(), STARTS)
    monkeypatch.setattr(report, "_CHART_ROOM", len(chart))
    _, outdated, current = page_with(chart, chart, outdated=[0]).split("<figure")
    assert "no room for its Gantt chart" in outdated
    assert "class=gantt" in current


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_scripts_in_a_browser_of_another_time_zone(tmp_path):
    wide = JobShop([[[job, 1], [job * 7 % 60, 1]] for job in range(60)], labels=[str(59 - job) for job in range(60)])
    wide_chart = chart_of(wide, [[2 * job, 2 * job + 1] for job in range(60)])
    parts = [
        *(files(markup.__package__).joinpath(name).read_text("utf-8") for name in markup.SCRIPTS[:-1]),
        f"const WEEK_DATA = {chart_of(week(), STARTS)}; const WIDE_DATA = {wide_chart};",
        Path(__file__).with_name("gantt_chart.test.js").read_text("utf-8"),
    ]
    file = tmp_path / "all.js"
    file.write_text("\n".join(parts), "utf-8")
    run = subprocess.run(["node", file], capture_output=True, text=True, env=os.environ | {"TZ": "Europe/Berlin"})
    assert run.returncode == 0, run.stdout + run.stderr
