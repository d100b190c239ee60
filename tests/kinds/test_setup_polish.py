"""The polish for shops whose goal is the makespan, and whose only rules are setups, waits and floors."""

import itertools

import numpy as np
import pytest

from hopsolve import JobShop
from hopsolve.compiled.noise import new_stream
from hopsolve.kinds.job_shop.ruled.compiled_timing import time_in_order
from hopsolve.kinds.job_shop.ruled.setups import order_search, polish, scales, sweep
from hopsolve.kinds.job_shop.ruled.setups.operation_search import OperationSearch
from hopsolve.kinds.job_shop.ruled.setups.order_search import OrderSearch
from hopsolve.kinds.job_shop.ruled.setups.parameters import SetupParameters
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.search.budget import Budget
from tests import shop_oracle

FAMILIES = 3
MACHINES = 4


def random_shop(rng, job_count, most_choices=2):
    """Jobs may return to a machine, some steps take no time, and a detour by a third family may be quicker."""

    def step():
        machines = rng.permutation(MACHINES)[: rng.integers(1, most_choices + 1)]
        return [[int(machine), int(rng.integers(0, 9))] for machine in machines]

    jobs = [[step() for _ in range(rng.integers(1, 6))] for _ in range(job_count)]
    jobs[0].append([[MACHINES - 1, 1]])
    return JobShop(
        jobs,
        families=[rng.integers(FAMILIES, size=len(job)).tolist() for job in jobs],
        setup_times=rng.choice([0, 1, 2, 12], (MACHINES, FAMILIES, FAMILIES)).tolist(),
        waits=[rng.choice([0, 0, 5], len(job)).tolist() for job in jobs],
        release_times=rng.choice([0, 0, 7, 40], job_count).tolist(),
        now=int(rng.integers(4)),
    )


def timed(translation, order, choices):
    arrangement = Arrangement(order.astype(np.int64), choices.astype(np.int64), np.zeros(len(order), bool))
    return time_in_order(translation.shop, translation.rules, arrangement)


def job_by_job(translation, jobs=None, choices=None):
    shop = translation.shop
    jobs = range(shop.job_count) if jobs is None else jobs
    order = np.concatenate([np.arange(shop.job_starts[job], shop.job_starts[job + 1]) for job in jobs])
    return timed(translation, order, shop.choice_starts[:-1] if choices is None else choices)


def begin(kind, translation, rng, **tuning):
    start = job_by_job(translation)
    return kind(translation.shop, translation.rules, start, SetupParameters(**tuning), new_stream(rng))


def polished(translation, seconds):
    random = new_stream(np.random.default_rng(0))
    start = job_by_job(translation)
    search = polish.SetupPolish(translation.shop, translation.rules, SetupParameters(), random)
    return [start, *search.improve(start, Budget(work=seconds), is_seeded=False)]


@pytest.mark.parametrize("seed", range(20))
def test_sweeps_keep_the_times_of_a_fresh_timing(seed):
    rng = np.random.default_rng(seed)
    translation = RuledTranslation(random_shop(rng, 8))
    count = translation.shop.operation_count
    search = begin(OperationSearch, translation, rng)
    for progress in np.linspace(0, 1, 20):
        search.run(1, progress)
        timetable = timed(translation, search._forwards.order, search._state.choices[:count])
        assert (timetable.starts + search._backwards.ends[:count]).max() == timetable.makespan
        assert search.best().makespan == search.cost <= timetable.makespan


@pytest.mark.parametrize("seed", range(20))
def test_a_cold_sweep_never_raises_the_soft_makespan(seed):
    """It would if a move were weighed wrongly. The allowance is for the tables' rounding."""
    rng = np.random.default_rng(seed)
    translation = RuledTranslation(random_shop(rng, 12))
    search = begin(OperationSearch, translation, rng, softness=(0.5, 0.5), sweep_temperature=(1e-9, 1e-9))
    search.run(0, 0.0)
    lengths = [search._soft_makespan]
    for _ in range(30):
        search.run(1, 0.0)
        lengths.append(search._soft_makespan)
    assert np.diff(lengths).max() < 0.05 * search._heat.softness
    assert lengths[-1] < lengths[0]


def test_the_soft_makespan_sums_over_all_paths():
    """The paths are each job alone, and the first job followed by the setup and the second."""
    translation = RuledTranslation(JobShop([[[0, 3]], [[0, 4]]], families=[[0], [1]], setup_times=[[0, 2], [9, 0]]))
    search = begin(OperationSearch, translation, np.random.default_rng(0))
    frozen = sweep.Heat(softness=5.0, temperature=0.0, farthest_shift=1, most_places=1, batch_share=0.0, is_frozen=True)
    assert search._sweep(frozen, 1) == pytest.approx(5 * np.log(np.exp(np.array([3, 4, 9]) / 5).sum()), abs=0.03)


@pytest.mark.parametrize("seed", range(20))
def test_heads_and_tails_give_the_makespan_of_a_fresh_timing(seed):
    rng = np.random.default_rng(seed)
    translation = RuledTranslation(random_shop(rng, 1 + seed % 9))
    search = begin(OrderSearch, translation, rng, whole_share=0.4, order_temperature=(5.0, 5.0))
    for _ in range(20):
        search.run(1, 0.0)
        current = search._state.current
        assert sorted(current.jobs) == list(range(translation.shop.job_count))
        assert job_by_job(translation, current.jobs, current.choices).makespan == current.makespan[0]
        assert search.best().makespan == search.cost <= current.makespan[0]


@pytest.mark.parametrize("seed", range(4))
def test_the_best_order_of_a_few_jobs_is_found(seed):
    rng = np.random.default_rng(seed)
    translation = RuledTranslation(random_shop(rng, 5, most_choices=1))
    search = begin(OrderSearch, translation, rng)
    search.run(300, 0.0)
    assert search.cost == min(job_by_job(translation, jobs).makespan for jobs in itertools.permutations(range(5)))


@pytest.mark.parametrize("seed", range(6))
def test_every_timetable_is_valid_and_shorter_than_the_last(seed):
    problem = random_shop(np.random.default_rng(seed), 10)
    translation = RuledTranslation(problem)
    timetables = polished(translation, 0.005)
    makespans = [problem.check(translation.schedule(timetable)) for timetable in timetables]
    assert makespans == [timetable.makespan for timetable in timetables]
    assert len(makespans) > 1
    assert np.all(np.diff(makespans) < 0)


@pytest.mark.parametrize("seed", range(30))
def test_tiny_shops_match_the_brute_force(seed):
    fields = ("jobs", "release_times", "families", "setup_times", "waits")
    shop = {name: value for name, value in shop_oracle.random_shop(seed).items() if name in fields}
    translation = RuledTranslation(JobShop(**shop))
    assert polished(translation, 0.01)[-1].makespan == shop_oracle.brute_force(shop).objective


@pytest.mark.parametrize(
    ("fields", "applies"),
    [
        ({"waits": [[1, 0], [0, 0]], "release_times": [0, 3], "now": 1}, True),
        ({"due_dates": [1, 1], "minimize": "makespan"}, True),
        ({"due_dates": [1, 1]}, False),
        ({"minimize": "weighted_completion"}, False),
        ({"deadlines": [9, None]}, False),
        ({"breaks": [[0, 1, 2]]}, False),
        ({"downtime": [[0, 8, None]]}, False),
        ({"precedences": [[0, 1]]}, False),
        ({"pinned": [[0, 0, 0, 1]]}, False),
        ({"previous": [[0, 0, 0, 1]]}, False),
    ],
)
def test_it_applies_only_where_it_knows_every_rule(fields, applies):
    translation = RuledTranslation(JobShop([[[0, 2], [1, 3]], [[1, 2], [0, 3]]], **fields))
    assert polish.applies(translation.shop, translation.rules) == applies


def test_a_flow_is_recognised_whatever_its_machines_are_called():
    rng = np.random.default_rng(0)

    def suits(routes):
        problem = JobShop([[[int(machine), 1] for machine in route] for route in routes], now=1)
        return order_search.suits(RuledTranslation(problem).shop, SetupParameters())

    line = rng.permutation(8)
    assert suits([line] * 20)
    assert suits([line[rng.random(8) < 0.7] for _ in range(20)])
    assert not suits([rng.permutation(8) for _ in range(20)])


def test_a_forbidden_change_does_not_heat_the_anneal():
    def turn(longest_setup):
        setup_times = [[0, 2, 2], [2, 0, 2], [longest_setup, 2, 0]]
        translation = RuledTranslation(JobShop([[[0, 5]]] * 3, families=[[0], [1], [2]], setup_times=setup_times))
        return scales.turn_ticks(translation.shop, translation.rules)

    assert turn(10**6) == turn(2)
