"""Makes a shop and its earlier plan fit each other, so that nothing in the past breaks a rule."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats import shop_arguments
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.solutions.plan_summary import due_in_words, moment_in_words
from hopsolve_api.formats.solutions.plan_times import SAVED_ROUNDING
from hopsolve_api.objectives import is_whole
from hopsolve_api.origin import Interpretation, Origin, Replanning
from hopsolve_api.problems.base import Problem, counted, named
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_records import Choice
from hopsolve_api.problems.shop_sweep import Sweep, calendar_of, time_outside
from hopsolve_api.replanning import changeovers, earlier_plan, matching, past_shop
from hopsolve_api.replanning.history import History, Place
from hopsolve_api.replanning.matching import DoneRow, Matches, choice_on


def replanned(
    problem: Problem[Any], previous: object, now: date | str | float | None, move_cost: float | None, note: Note
) -> JobShop:
    if not isinstance(problem, JobShop):
        raise InputError(f"only a job shop can be re-planned, which {problem!r} is not")
    now = _time_of(problem, now)
    with earlier_plan.source_of(previous, problem) as source:
        plan = earlier_plan.read(source, problem, note)
        matches = matching.match(problem, plan.rows)
    problem = problem.replace(previous=None, now=now, move_cost=problem.move_cost if move_cost is None else move_cost)

    for name in dict.fromkeys(row.machine for at, row in matches.earlier.items() if at not in matches.machines):
        note(f"The shop has no machine {quoted(name)}, which the earlier plan names. If it is misspelt, correct it.")
    last_done = {} if now is None else changeovers.last_done(problem, matches)
    matches = matches._replace(done=list(last_done.values()))

    problem = past_shop.without_shifts(_with_begun_jobs_released(_with_all_downtime(problem), matches))
    if now is None:
        note("It is not said what time it is now, so nothing has begun, and any operation may move.")
        problem = past_shop.with_shifts(problem, matches)
        return _fitted(problem, _unrounded(problem, matches, plan.slack), note)
    if delay := past_shop.time_before_start(matches):
        problem = past_shop.with_earlier_start(problem, matches, delay, note).replace(now=now + delay)
        matches = past_shop.delayed(matches, delay)
    problem = past_shop.with_lost_machines(past_shop.with_shifts(problem, matches), matches, problem.rules.now)
    problem = _with_running_durations(problem, matches, note)
    return _fitted_after_done_work(problem, matches, plan.slack, note)


def _fitted_after_done_work(problem: JobShop, matches: Matches, slack: float, note: Note) -> JobShop:
    """Each machine's last done step is put back, unless it would then have to be planned again."""
    rows = _not_followed(problem, matches, slack)
    wanted = list(rows.values())
    while True:
        notes: list[str] = []
        longer, found = changeovers.with_done_work(problem, matches, rows)
        fitted = _fitted(longer, _unrounded(longer, found, slack), notes.append)
        have_begun = fitted.rules.have_begun
        rows = {machine: rows[machine] for machine, operation in found.put_back.items() if have_begun[operation]}
        if len(rows) == len(found.put_back):
            break
    for text in notes:
        note(text)
    for row in wanted:
        if row.machine not in rows:
            work = f"job {quoted(row.earlier.job)} step {row.earlier.step} on machine {quoted(row.earlier.machine)}"
            note(f"No changeover is planned after {work}: it is done, but cannot have run as the earlier plan says.")
    return fitted


def _not_followed(problem: JobShop, matches: Matches, slack: float) -> dict[int, DoneRow]:
    """By machine: the last done step, if the machine has begun nothing since."""
    if not matches.done:
        return {}
    rules = _fitted(problem, _unrounded(problem, matches, slack), lambda _: None).rules
    previous = rules.previous
    return {
        row.machine: row
        for row in matches.done
        if not (rules.have_begun & (previous.machines == row.machine) & (previous.starts > row.earlier.start)).any()
    }


def _time_of(problem: JobShop, now: date | str | float | None) -> float | None:
    if now is None:
        return problem.now
    zone = None if problem.clock is None else problem.clock.zone
    options = shop_arguments.checked({"now": now, "timezone": None if zone is None else str(zone)})
    return shop_arguments.time_of_now(options, problem.clock)


def _with_all_downtime(problem: JobShop) -> JobShop:
    """The reader made breaks of the downtime that running work would meet from now. The plan may know better."""
    origin = problem.origin
    if origin is None or not origin.downtime_as_breaks or problem.breaks is None:
        return problem
    restored = set(origin.downtime_as_breaks)
    breaks = [row for row in problem.breaks.tolist() if tuple(row) not in restored]
    downtime = [] if problem.downtime is None else problem.downtime.tolist()
    problem = problem.replace(breaks=breaks, downtime=[*downtime, *origin.downtime_as_breaks])
    return problem.set_origin(replace(origin, downtime_as_breaks=()))


def _with_begun_jobs_released(problem: JobShop, matches: Matches) -> JobShop:
    """A table does not say when a done step ended, so its job's release allows for the whole wait. The plan does."""
    shop = problem.operations
    releases = shop.releases.copy()
    for job in matches.partly_done:
        earlier = matches.earlier.get(int(shop.job_starts[job]))
        if earlier is not None:
            releases[job] = min(releases[job], max(0, earlier.start))
    return problem if np.array_equal(releases, shop.releases) else problem.replace(release_times=releases)


def _with_running_durations(problem: JobShop, matches: Matches, note: Note) -> JobShop:
    """An operation that the table calls running keeps the start that the plan gave it. Its end may differ."""
    shop = problem.operations
    now = problem.rules.now
    choices = {}
    for operation, whole_duration, remaining in () if problem.origin is None else problem.origin.running:
        earlier = matches.earlier.get(operation)
        choice = choice_on(shop, operation, matches.machines.get(operation))
        if earlier is None or choice is None or earlier.start >= now:
            continue
        machine = matches.machines[operation]
        closed = calendar_of(problem.rules, machine).closed
        worked = time_outside(closed, earlier.start, now)
        duration = float(shop.durations[choice])
        name = problem.operation_name(operation)
        if operation in matches.same_progress:  # the plan was made with this status, so it is no news
            if earlier.end is not None:
                duration = max(duration, time_outside(closed, earlier.start, earlier.end))
            if remaining is not None:
                note(
                    f"The time that remains of {name} is as in the earlier plan, so it is not counted again from now. "
                    "Enter another time to change its end."
                )
            elif duration <= worked:
                note(f"By the earlier plan, {name} is over. It was marked as running then too, so that is not heeded.")
        elif remaining is not None:
            duration = worked + remaining
        elif whole_duration <= worked:
            duration = worked + whole_duration
            note(f"By the earlier plan {name} is over, but it is marked as running, so it gets its whole time again.")
        if abs(duration - shop.durations[choice]) > SAVED_ROUNDING * max(1, now):
            choices[operation] = Choice(machine, duration)
    return past_shop.with_first_choices(problem, choices)


def _unrounded(problem: JobShop, matches: Matches, slack: float) -> Matches:
    """Undo what a spreadsheet or a date has done to fractional starts."""
    starts = np.array([earlier.start for earlier in matches.earlier.values()], np.float64)
    if problem.rules.tolerance == 0 and is_whole(starts):
        return matches
    shop = problem.operations
    sweep = Sweep(shop, problem.rules)
    slack += SAVED_ROUNDING * max(1, float(starts.max(initial=0)))
    restored = dict(matches.earlier)
    for operation, earlier in sorted(matches.earlier.items(), key=lambda item: (item[1].start, item[0])):
        choice = choice_on(shop, operation, matches.machines.get(operation))
        if choice is not None and earlier.start >= 0:
            machine = matches.machines[operation]
            start = sweep.place_unrounded(operation, machine, float(shop.durations[choice]), earlier.start, slack)
            restored[operation] = earlier._replace(start=start)
    return matches._replace(earlier=restored)


def _fitted(problem: JobShop, matches: Matches, note: Note) -> JobShop:
    origin = problem.origin or Origin(Interpretation())
    now = problem.rules.now
    running = {entry.operation for entry in origin.running}
    pins = _pins(problem, leaving_out=running)
    places, reasons = _usable_places(problem, matches)
    for operation, pin in pins.items():
        if operation in places and places[operation] != pin:
            reasons[operation] = "it is pinned there"
            if min(places[operation].start, pin.start) < now:
                del places[operation]

    for operation in matches.not_begun:
        for fixed in (places, pins):
            if operation in fixed and fixed[operation].start < now:
                del fixed[operation]
                reasons[operation] = "it is marked as open, so it is still to do"

    due_before_now = {operation: place for operation, place in (places | pins).items() if place.start < now}
    history = History(problem, now, running)
    history.replay(due_before_now)
    places |= due_before_now
    for operation, reason in history.reasons.items():
        del places[operation]
        pins.pop(operation, None)
        reasons[operation] = reason
    running_pins = history.pin_running()
    reasons |= dict.fromkeys(running_pins, "it is marked as running")
    _note_displaced(matches, now, set(reasons) - places.keys() - running_pins.keys(), note)
    _note_still_open(problem, matches, history, note)

    problem = _with_interruptions(problem, history, note)
    problem = changeovers.with_idle_time_closed(problem, history, [places, pins])
    problem = _without_missed_deadlines(problem, history, note)
    problem = problem.replace(pinned=_rows(problem, pins | running_pins), previous=_rows(problem, places))
    origin = problem.origin or origin  # it now lists the interruptions
    return problem.set_origin(replace(origin, replanning=Replanning(matches.earlier, reasons, matches.gone)))


def _pins(problem: JobShop, leaving_out: set[int]) -> dict[int, Place]:
    pinned = problem.rules.pinned
    operations = set(np.flatnonzero(pinned.are_given).tolist()) - leaving_out
    return {at: Place(int(pinned.machines[at]), float(pinned.starts[at])) for at in operations}


def _usable_places(problem: JobShop, matches: Matches) -> tuple[dict[int, Place], dict[int, str]]:
    """Return the places of the earlier plan that the shop still has, and why each other one is lost."""
    places = {}
    reasons = {}
    for operation, earlier in matches.earlier.items():
        machine = matches.machines.get(operation)
        if machine is None:
            reasons[operation] = f"machine {quoted(earlier.machine)} is gone"
        elif choice_on(problem.operations, operation, machine) is None:
            reasons[operation] = f"it can no longer run on machine {quoted(earlier.machine)}"
        elif earlier.start < 0:
            reasons[operation] = "it lay before the start of this plan"
        else:
            places[operation] = Place(machine, earlier.start)
    return places, reasons


def _note_displaced(matches: Matches, now: float, displaced: set[int], note: Note) -> None:
    count = sum(operation in displaced and earlier.start < now for operation, earlier in matches.earlier.items())
    if count:
        fix = "Mark as done or running whatever did take place."
        note(f"Planned again: {counted(count, 'operation')} that cannot have run as the earlier plan says. {fix}")


def _note_still_open(problem: JobShop, matches: Matches, history: History, note: Note) -> None:
    over = [at for at, end in history.ends.items() if at in matches.marked_open and end <= problem.rules.now]
    if over:
        which = f"{counted(len(over), 'operation')}, such as {problem.operation_name(over[0])}"
        fix = "Give the status Not begun to whatever did not take place."
        note(f"Taken as finished by the earlier plan, though still marked as open: {which}. {fix}")


def _with_interruptions(problem: JobShop, history: History, note: Note) -> JobShop:
    """Downtime that meets running work becomes a break, so that the work pauses and resumes."""
    if problem.downtime is None:
        return problem
    breaks = [] if problem.breaks is None else problem.breaks.tolist()
    downtime = []
    interruptions = []
    for machine, start, end in problem.downtime.tolist():
        if start < end and history.interrupts_work(int(machine), start, end):
            interruptions.append((int(machine), start, end))
            span = f"from {moment_in_words(problem, start)} to {moment_in_words(problem, end)}"
            text = f"The work on machine {named(problem.machine_labels, int(machine))} pauses {span}, and then resumes."
            if problem.user_rows is not None:
                text += " To plan it afresh on any machine, give it the status Not begun."
            note(text)
        else:
            downtime.append([machine, start, end])
    if not interruptions:
        return problem
    origin = replace(problem.origin or Origin(Interpretation()), downtime_as_breaks=interruptions)
    return problem.replace(breaks=[*breaks, *interruptions], downtime=downtime).set_origin(origin)


def _without_missed_deadlines(problem: JobShop, history: History, note: Note) -> JobShop:
    """A deadline that the past has already broken becomes a due date."""
    rules = problem.rules
    shop = problem.operations
    job_of = shop.job_of_each()
    is_missed = rules.deadlines <= rules.now
    for operation, end in history.ends.items():
        job = job_of[operation]
        if end > rules.deadlines[job] + rules.tolerance:
            is_missed[job] = True
        elif operation + 1 == shop.job_starts[job + 1]:
            is_missed[job] = False  # it was finished in time
    if problem.now is None or not is_missed.any():
        return problem
    for job in np.flatnonzero(is_missed).tolist():
        deadline = due_in_words(problem, rules.deadlines[job])
        note(f"It is too late for the deadline of job {named(problem.labels, job)}, {deadline}, so it is a due date.")
    return problem.replace(
        deadlines=np.where(is_missed, np.inf, rules.deadlines),
        due_dates=np.where(is_missed, np.minimum(rules.due_dates, rules.deadlines), rules.due_dates),
        minimize=problem.goal,
    )


def _rows(problem: JobShop, places: Mapping[int, Place]) -> list[list[float]]:
    """In the form of `pinned`."""
    shop = problem.operations
    job_of = shop.job_of_each().tolist()
    firsts = shop.job_starts.tolist()
    return [[job_of[at], at - firsts[job_of[at]], *places[at]] for at in sorted(places)]
