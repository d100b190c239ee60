import numpy as np
import pytest

from hopsolve_api import InputError, JobShop, LinearAssignment, MaxCut, Qubo, Tsp
from hopsolve_api.options import Options

JOBS = [[[0, 3]]]
MAKERS = [
    lambda time: JobShop([[[0, time]]]),
    lambda time: JobShop([[[time, 3]]]),
    lambda time: JobShop(JOBS, release_times=np.array([time])),
    lambda time: JobShop(JOBS, deadlines=np.array([time])),
    lambda time: JobShop(JOBS * 2, due_dates=np.ma.array([time, time], mask=[False, True])),
    lambda time: JobShop(JOBS, downtime=[[0, 0, time]]),
    lambda time: JobShop(JOBS, now=time),
    lambda time: JobShop(JOBS).check([[time]]),
    lambda time: LinearAssignment(np.full((2, 2), time)),
    lambda time: Tsp(matrix=np.full((3, 3), time)),
    lambda time: MaxCut(2, [[0, 1, time]]),
    lambda time: Qubo(2, [[0, 1, 1]], offset=time),
    lambda time: Options(time_limit=time),
    lambda time: Options(seed=time),
]


@pytest.mark.parametrize("time", [np.datetime64(2, "ns"), np.timedelta64(2, "ns"), np.timedelta64(2, "h")], ids=str)
@pytest.mark.parametrize("make", MAKERS)
def test_a_numpy_time_is_no_number(make, time):
    with pytest.raises(InputError, match=r"a NumPy (datetime|timedelta)64; expected a plain number"):
        make(time)
