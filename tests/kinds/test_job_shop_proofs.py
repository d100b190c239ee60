"""The bound, the contradictions and the exact search of shops with rules."""

from hopsolve import JobShop
from hopsolve.kinds.job_shop.ruled import spans
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation


def test_spans_pass_through_calendars_waits_and_precedences():
    problem = JobShop(
        [[[0, 3], [1, 2]], [[[0, 4], [1, 9]]], [[1, 1]]],
        waits=[[1, 0], [0], [0]],
        breaks=[[0, 2, 5], [0, 27, 29]],
        downtime=[[1, 8, 10], [1, 22, 24]],
        precedences=[[0, 1]],
        deadlines=[None, 30, None],
    )
    translation = RuledTranslation(problem)
    times = spans.earliest_times(translation.shop, translation.rules)
    assert times.starts.tolist() == [0, 10, 12, 0]
    assert times.ends.tolist() == [6, 12, 16, 1]
    assert spans.latest_ends(translation.shop, translation.rules).tolist() == [19, 24, 30, NEVER]
