"""Tiny random job shops with every rule, a check and a brute force, written apart from the product.

A shop is a dict of `JobShop`'s arguments with whole times. A plan maps each `(job, step)` to its `(machine, start)`.
Both the check and the brute force step through time, one unit after another.

    shop, best = solved(seed)  # `best` is `None` if no plan exists
    problem = JobShop(**view.shop(shop))  # for any view of `VIEWS`
    optimum = view.objective(shop, best.objective)
"""

import heapq
import math
import random
from functools import cache
from itertools import count, pairwise
from typing import NamedTuple

_MACHINES = 3
_FAMILIES = 3
_LAST_MOMENT = 150  # no sensible plan of these shops lasts so long


def _per_job(shop, field, job, default):
    value = shop[field][job] if field in shop else None
    return default if value is None else value


def _per_step(shop, field, job, step):
    return shop[field][job][step] if field in shop else 0


def _is_in(shop, field, machine, time):
    """Whether the unit from `time` to `time + 1` lies in a break, or in downtime."""
    rows = shop.get(field, ())
    return any(own == machine and start <= time and (end is None or time < end) for own, start, end in rows)


def _works(shop, machine, time):
    return not _is_in(shop, "breaks", machine, time) and not _is_in(shop, "downtime", machine, time)


def _setup(shop, machine, first_family, second_family):
    if "setup_times" not in shop:
        return 0
    times = shop["setup_times"]
    matrix = times[machine] if isinstance(times[0][0], list) else times
    return matrix[first_family][second_family]


def _places(shop, field):
    return {(job, step): (machine, start) for job, step, machine, start in shop.get(field, ())}


def _fixed(shop):
    begun = {key: place for key, place in _places(shop, "previous").items() if place[1] < shop.get("now", 0)}
    return _places(shop, "pinned") | begun


def goal(shop):
    has_due_dates = any(due is not None for due in shop.get("due_dates", ()))
    return shop.get("minimize", "weighted_tardiness" if has_due_dates else "makespan")


def _objective(shop, job_ends, moves):
    total = moves * shop.get("move_cost", 0)
    name = goal(shop)
    if name == "makespan":
        return total + max(job_ends)
    for job, end in enumerate(job_ends):
        due = 0 if name == "weighted_completion" else _per_job(shop, "due_dates", job, math.inf)
        total += _per_job(shop, "weights", job, 1) * max(0, end - due)
    return total


def _end(shop, machine, start, work):
    """Return when work ends, or `None` if the machine cannot do it from this start."""
    if work > 0 and not _works(shop, machine, start):
        return None
    time = start
    while work > 0:
        if _is_in(shop, "downtime", machine, time) or time > start + _LAST_MOMENT:
            return None
        if _works(shop, machine, time):
            work -= 1
        time += 1
    return time


def score(shop, plan):
    """Return the objective of a plan, or `None` if it breaks a rule."""
    jobs = shop["jobs"]
    fixed = _fixed(shop)
    job_ends = []
    runs = []
    for job, steps in enumerate(jobs):
        ready = _per_job(shop, "release_times", job, 0)
        for step, choices in enumerate(steps):
            machine, start = plan[job, step]
            end = _end(shop, machine, start, dict(choices)[machine])
            if end is None or start < ready or fixed.get((job, step), (machine, start)) != (machine, start):
                return None
            if start < shop.get("now", 0) and _places(shop, "previous").get((job, step)) != (machine, start):
                return None
            if end > start:
                runs.append((machine, start, end, _per_step(shop, "families", job, step)))
            ready = end + _per_step(shop, "waits", job, step)
        if end > _per_job(shop, "deadlines", job, math.inf):
            return None
        job_ends.append(end)
    for (machine, _, end, family), (next_machine, start, _, next_family) in pairwise(sorted(runs)):
        between = sum(_works(shop, machine, time) for time in range(end, start))
        if machine == next_machine and (start < end or between < _setup(shop, machine, family, next_family)):
            return None
    if any(plan[second, 0][1] < job_ends[first] for first, second in shop.get("precedences", ())):
        return None
    moves = sum(plan[key] != place for key, place in _places(shop, "previous").items())
    return _objective(shop, job_ends, moves)


class _Job(NamedTuple):
    step: int  # the one that runs, or else the next
    machine: int | None  # on which it runs
    left: int  # the work that is left of a running step, or else the wait before the next


class _Machine(NamedTuple):
    family: int | None  # of the last operation that it started
    rested: int  # the working time since that ended, as far as any setup cares


class _Moment(NamedTuple):
    time: int
    jobs: tuple
    machines: tuple
    job_ends: tuple  # `None` for an unfinished job
    moves: int
    plan: tuple


def _with(values, at, value):
    return (*values[:at], value, *values[at + 1 :])


class _Floor:
    """The shop as a game. At each moment a player may start an operation, or let a unit of time pass."""

    def __init__(self, shop):
        self.shop = shop
        self.jobs = shop["jobs"]
        self.fixed = _fixed(shop)
        self.previous = _places(shop, "previous")
        self.end = cache(lambda *arguments: _end(shop, *arguments))
        self.works = cache(lambda *arguments: _works(shop, *arguments))
        self.objective = cache(lambda *arguments: _objective(shop, *arguments))
        self.deadlines = [_per_job(shop, "deadlines", job, math.inf) for job in range(len(self.jobs))]
        self.work_from = [
            [sum(min(work for _, work in choices) for choices in steps[step:]) for step in range(len(steps) + 1)]
            for steps in self.jobs
        ]
        families = range(_FAMILIES)
        self.longest_setups = [
            [max(_setup(shop, machine, first, second) for second in families) for first in families]
            for machine in range(_MACHINES)
        ]

    def opening(self):
        jobs = tuple(_Job(0, None, _per_job(self.shop, "release_times", job, 0)) for job in range(len(self.jobs)))
        return _Moment(0, jobs, (_Machine(None, 0),) * _MACHINES, (None,) * len(jobs), 0, ())

    def _done(self, job, step):
        is_last = step + 1 == len(self.jobs[job])
        return _Job(step + 1, None, 0 if is_last else _per_step(self.shop, "waits", job, step))

    def starts(self, moment):
        """Yield the moment after each start that is allowed."""
        busy = {state.machine for state in moment.jobs}
        for job, (step, _, left) in enumerate(moment.jobs):
            if left > 0 or step == len(self.jobs[job]):
                continue
            awaited = [first for first, second in self.shop.get("precedences", ()) if second == job]
            if any(moment.job_ends[first] is None for first in awaited):
                continue
            for machine, work in self.jobs[job][step]:
                place = (machine, moment.time)
                has_moved = self.previous.get((job, step), place) != place
                has_begun = (job, step) in self.previous and not has_moved
                if self.fixed.get((job, step), place) != place:
                    continue
                if moment.time < self.shop.get("now", 0) and not has_begun:
                    continue
                machines = moment.machines
                job_ends = moment.job_ends
                if work == 0:
                    state = self._done(job, step)
                    if state.step == len(self.jobs[job]):
                        job_ends = _with(job_ends, job, moment.time)
                else:
                    family = _per_step(self.shop, "families", job, step)
                    last = machines[machine]
                    if machine in busy or self.end(machine, moment.time, work) is None:
                        continue
                    if last.family is not None and last.rested < _setup(self.shop, machine, last.family, family):
                        continue
                    state = _Job(step, machine, work)
                    machines = _with(machines, machine, _Machine(family, 0))
                jobs = _with(moment.jobs, job, state)
                plan = (*moment.plan, ((job, step), place))
                yield _Moment(moment.time, jobs, machines, job_ends, moment.moves + has_moved, plan)

    def later(self, moment):
        """Return the moment one unit later."""
        jobs = list(moment.jobs)
        job_ends = moment.job_ends
        for job, (step, machine, left) in enumerate(moment.jobs):
            if left == 0 or (machine is not None and not self.works(machine, moment.time)):
                continue
            jobs[job] = self._done(job, step) if machine is not None and left == 1 else _Job(step, machine, left - 1)
            if jobs[job].step == len(self.jobs[job]):
                job_ends = _with(job_ends, job, moment.time + 1)
        busy = {state.machine for state in moment.jobs}
        machines = list(moment.machines)
        for machine, (family, rested) in enumerate(moment.machines):
            is_resting = family is not None and machine not in busy and self.works(machine, moment.time)
            if is_resting and rested < self.longest_setups[machine][family]:
                machines[machine] = _Machine(family, rested + 1)
        return _Moment(moment.time + 1, tuple(jobs), tuple(machines), job_ends, moment.moves, moment.plan)

    def hope(self, moment):
        """Return the objective and the makespan if no job were held up again, or `None` if all is lost."""
        for (job, step), (_, start) in self.fixed.items():
            state = moment.jobs[job]
            if start < moment.time and state.step + (state.machine is not None) <= step:
                return None
        ends = list(moment.job_ends)
        for job, (step, machine, left) in enumerate(moment.jobs):
            if ends[job] is None:
                ends[job] = moment.time + left + self.work_from[job][step + (machine is not None)]
            if ends[job] > self.deadlines[job]:
                return None
        return self.objective(tuple(ends), moment.moves), max(ends)


class Best(NamedTuple):
    objective: float
    makespan: int  # the least among the plans with that objective
    plan: dict


def _last_event(shop):
    """After this, waiting changes nothing but the clock."""
    moments = [shop.get("now", 0), *shop.get("due_dates", ()), *shop.get("deadlines", ())]
    for field in ("breaks", "downtime", "pinned", "previous"):
        moments += [moment for row in shop.get(field, ()) for moment in row[-2:]]
    return max(moment for moment in moments if moment is not None)


def brute_force(shop):
    """Play every game, the most hopeful first. Return the `Best`, or `None` if no plan exists."""
    floor = _Floor(shop)
    calm = _last_event(shop) + 1
    tickets = count()
    queue = [((0, 0), 0, next(tickets), floor.opening())]
    seen = set()
    while queue:
        hope, _, _, moment = heapq.heappop(queue)
        if None not in moment.job_ends:
            return Best(*hope, dict(moment.plan))
        position = (min(moment.time, calm), moment.jobs, moment.machines)
        if position in seen:
            continue
        seen.add(position)
        for following in (*floor.starts(moment), floor.later(moment)):
            if (hope := floor.hope(following)) is not None:
                heapq.heappush(queue, (hope, -len(following.plan), next(tickets), following))
    return None


def _random_game(shop, rng):
    """Return the last moment of a game in which most operations start when they can, or `None`."""
    floor = _Floor(shop)
    moment = floor.opening()
    while None in moment.job_ends:
        if moment.time > _LAST_MOMENT:
            return None
        starts = list(floor.starts(moment))
        moment = rng.choice(starts) if starts and rng.random() < 0.8 else floor.later(moment)
    return moment


def random_plan(shop, rng):
    """Return a plan that is valid or nearly so."""
    game = _random_game(shop, rng) or _random_game({"jobs": shop["jobs"]}, rng)
    return dict(game.plan)


def _random_jobs(rng):
    machines = range(rng.choice([1, 2, 2, 3, 3]))
    flexible_share = rng.choice([0, 0.3, 0.6])
    instant_share = rng.choice([0, 0, 0.2])
    jobs = [[] for _ in range(rng.randint(2, 4))]
    for _ in range(rng.randint(4, 7)):
        own = rng.sample(machines, min(len(machines), 1 + (rng.random() < flexible_share)))
        choices = [[machine, 0 if rng.random() < instant_share else rng.randint(1, 4)] for machine in own]
        rng.choice(jobs).append(choices)
    return [steps for steps in jobs if steps]


def _random_closures(rng, machine_count):
    rows = []
    for _ in range(rng.randint(1, 4)):
        touches = rows and rows[-1][2] is not None and rng.random() < 0.25
        start = rows[-1][2] if touches else rng.randint(-1, 14)
        machine = rows[-1][0] if touches else rng.randrange(machine_count)
        rows.append([machine, start, start + rng.randint(0, 4)])
    if rng.random() < 0.15:
        rows.append([rng.randrange(machine_count), rng.randint(8, 24), None])
    return rows


def _random_matrix(rng):
    """Often a detour by a third family is quicker, and sometimes a family needs a setup after itself."""
    own = rng.choice([0, 0, 0, 1])
    families = range(_FAMILIES)
    return [[own if first == second else rng.choice([0, 0, 1, 2, 4]) for second in families] for first in families]


def _add_places(shop, game, rng, share):
    """Pins and a previous plan, from a game that may have been played before some rules came."""
    if rng.random() < share:
        shop["now"] = rng.randint(0, 5)
    past = {key for key, (_, start) in game.plan if start < shop.get("now", 0) and rng.random() < 0.9}
    if rng.random() < share:
        shop["previous"] = [[*key, *place] for key, place in game.plan if key in past or rng.random() < 0.8]
        shop["move_cost"] = rng.choice([0, 0.5, 1, 1, 3, 20])
    for row in shop.get("previous", ()):
        if row[3] >= shop.get("now", 0) and rng.random() < 0.2:
            row[2] = rng.choice([row[2], rng.randrange(_MACHINES + 1)])
            row[3] = max(shop.get("now", 0), row[3] + rng.randint(-2, 3))
    if rng.random() < share:
        taken = past | _fixed(shop).keys()
        places = [(key, place) for key, place in rng.sample(game.plan, rng.randint(1, 3)) if key not in taken]
        slip = rng.choice([0, 0, 0, 1])
        shop["pinned"] = [[*key, machine, start + rng.randint(0, slip)] for key, (machine, start) in places]


def random_shop(seed):
    """Return a shop with 4 to 7 operations and any combination of rules. About one in five has no valid plan."""
    rng = random.Random(seed)
    jobs = _random_jobs(rng)
    machine_count = 1 + max(machine for steps in jobs for choices in steps for machine, _ in choices)
    share = rng.choice([0.2, 0.5, 0.8])  # of the rules that it has
    shop = {"jobs": jobs}
    if rng.random() < share:
        shop["release_times"] = [rng.choice([0, rng.randint(0, 6)]) for _ in jobs]
    if rng.random() < 0.6:
        shop["due_dates"] = [None if rng.random() < 0.15 else rng.randint(-2, 18) for _ in jobs]
    if rng.random() < 0.6:
        shop["weights"] = [rng.choice([0, 0.3, 1, 1, 2, 5]) for _ in jobs]
    if rng.random() < 0.5:
        goals = ["makespan", "weighted_completion"] + ["weighted_tardiness"] * ("due_dates" in shop)
        shop["minimize"] = rng.choice(goals)
    for field in ("breaks", "downtime"):
        if rng.random() < share:
            shop[field] = _random_closures(rng, machine_count)
    if rng.random() < share:
        shop["families"] = [[rng.randrange(_FAMILIES) for _ in steps] for steps in jobs]
        matrices = [_random_matrix(rng) for _ in range(_MACHINES)]
        shop["setup_times"] = matrices if rng.random() < 0.4 else matrices[0]
    if rng.random() < share:
        shop["waits"] = [[rng.choice([0, 0, 1, 3]) for _ in steps] for steps in jobs]
    if rng.random() < share and len(jobs) > 1:
        order = rng.sample(range(len(jobs)), len(jobs))
        shop["precedences"] = [sorted(rng.sample(order, 2), key=order.index) for _ in range(rng.randint(1, 2))]

    is_stale = rng.random() < 0.2
    game = _random_game({field: shop[field] for field in shop if not (is_stale and field == "downtime")}, rng)
    if game is not None:
        _add_places(shop, game, rng, share)
        if rng.random() < share:
            shop["deadlines"] = [None if rng.random() < 0.4 else end + rng.randint(-2, 6) for end in game.job_ends]
    return {field: value for field, value in shop.items() if value != []}


@cache
def solved(seed):
    """Return a random shop, which must not be changed, and its `Best` or `None`."""
    shop = random_shop(seed)
    return shop, brute_force(shop)


class View(NamedTuple):
    """The same shop on another clock, where the moment `t` is `shift + factor * t`."""

    factor: float = 1
    shift: int = 0

    def moment(self, time):
        return None if time is None else self.shift + self.factor * time

    def _lengths(self, value):
        return [self._lengths(item) for item in value] if isinstance(value, list) else self.factor * value

    def shop(self, shop):
        seen = dict(shop)
        if self.shift:
            seen.setdefault("release_times", [0] * len(shop["jobs"]))
        seen["jobs"] = [
            [[[machine, self.factor * work] for machine, work in choices] for choices in steps]
            for steps in shop["jobs"]
        ]
        for field, value in seen.items():
            if field in ("release_times", "due_dates", "deadlines"):
                seen[field] = [self.moment(time) for time in value]
            elif field in ("breaks", "downtime"):
                seen[field] = [[machine, self.moment(start), self.moment(end)] for machine, start, end in value]
            elif field in ("pinned", "previous"):
                seen[field] = [[*row[:3], self.moment(row[3])] for row in value]
            elif field in ("setup_times", "waits", "move_cost"):
                seen[field] = self._lengths(value)
            elif field == "now":
                seen[field] = self.moment(value)
        return seen

    def schedule(self, shop, plan):
        """Return a plan as `problem.check` and `initial` take it."""
        places = [[plan[job, step] for step in range(len(steps))] for job, steps in enumerate(shop["jobs"])]
        return {
            "starts": [[self.moment(start) for _, start in steps] for steps in places],
            "machines": [[machine for machine, _ in steps] for steps in places],
        }

    def objective(self, shop, objective):
        weights = shop.get("weights", [1] * len(shop["jobs"]))
        shifts = {"makespan": 1, "weighted_completion": sum(weights), "weighted_tardiness": 0}[goal(shop)]
        return self.factor * objective + shifts * self.shift


VIEWS = {
    "whole": View(),
    "tenths": View(0.1),
    "thirds": View(1 / 3),
    "minutes": View(1 / 60),
    "irrational": View(math.pi),
    "unix": View(60, 1_800_000_000),
}
