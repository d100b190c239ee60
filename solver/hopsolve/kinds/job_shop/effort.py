"""The time and memory that a problem calls for, estimated from its size without loading a kernel."""

import numpy as np

from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters
from hopsolve.search.effort import Effort
from hopsolve_api import JobShop

# Nominal seconds to turn the best timetable into a checked schedule.
_FINISH_SECONDS = 3e-4
_FINISH_SECONDS_PER_CHOICE = 1e-6
_FINISH_SECONDS_PER_JOB = 3e-5
# Nominal seconds to encode the shop and find a first timetable.
_START_SECONDS = 3e-3
_START_SECONDS_PER_CHOICE = 1.2e-5
_USEFUL_SECONDS_PER_CUBED_CHOICE = 1e-6
_TRANSFER_SECONDS_PER_CHOICE = 1.8e-5

_SHARED_BYTES_PER_CHOICE = 1000
_NETWORK_BYTES = 1e6
_NETWORK_BYTES_PER_CHOICE = 1e5
_MOST_NETWORK_BYTES = 1.2e8  # at `Parameters.most_neurons`
_POLISH_BYTES_PER_CHOICE = 2000

_FEWEST_CHOICES_FOR_GPU = 300

# For shops with rules. A calendar is a machine with breaks or downtime, and a closure is one of those.
_RULED_FINISH_SECONDS = 3e-4  # these three add to those of a plain shop
_FINISH_SECONDS_PER_CALENDAR = 1e-4
_FINISH_SECONDS_PER_CLOSURE = 4e-8
_RULED_START_SECONDS = 5e-3  # with the proofs
_RULED_START_SECONDS_PER_CHOICE = 6e-6
_START_SECONDS_PER_CALENDAR = 2e-4
_START_SECONDS_PER_CLOSURE = 7e-7
_START_SECONDS_PER_SETUP = 1e-7  # of the matrices' entries
_START_SECONDS_PER_GAP = 1e-8  # decoding looks through a machine's gaps about once for each job
_BYTES_PER_CLOSURE = 400
_BYTES_PER_SETUP = 45
_BYTES_PER_RULED_NEURON = 8
_BYTES_PER_CALENDAR_BIN = 32  # four tables of 4 bytes, which are twice as long as the horizon


def effort(problem: JobShop) -> Effort:
    plain = _plain_effort(problem)
    return _ruled_effort(problem, plain) if problem.has_rules else plain


def _plain_effort(problem: JobShop) -> Effort:
    choices = len(problem.operations.machines)
    jobs = problem.operations.job_count
    finish = _FINISH_SECONDS + _FINISH_SECONDS_PER_CHOICE * choices + _FINISH_SECONDS_PER_JOB * jobs
    network_bytes = min(_NETWORK_BYTES + _NETWORK_BYTES_PER_CHOICE * choices, _MOST_NETWORK_BYTES)
    return Effort(
        minimum=_START_SECONDS + finish + _START_SECONDS_PER_CHOICE * choices,
        finish=finish,
        useful=_USEFUL_SECONDS_PER_CUBED_CHOICE * choices**3,
        transfer=_TRANSFER_SECONDS_PER_CHOICE * choices,
        memory=_SHARED_BYTES_PER_CHOICE * choices,
        thread_memory=network_bytes + _POLISH_BYTES_PER_CHOICE * choices,
        suits_gpu=choices >= _FEWEST_CHOICES_FOR_GPU,
    )


def _ruled_effort(problem: JobShop, plain: Effort) -> Effort:
    shop = problem.operations
    choices = len(shop.machines)
    closed_machines = [rows[:, 0] for rows in (problem.breaks, problem.downtime) if rows is not None]
    closures = sum(map(len, closed_machines))
    calendars = len(np.unique(np.concatenate([[], *closed_machines])))
    setups = 0 if problem.setup_times is None else problem.setup_times.size
    gaps = shop.job_count * int(shop.job_starts[-1]) / len(np.unique(shop.machines))

    finish = plain.finish + _RULED_FINISH_SECONDS
    finish += _FINISH_SECONDS_PER_CALENDAR * calendars + _FINISH_SECONDS_PER_CLOSURE * closures
    start = _RULED_START_SECONDS + _RULED_START_SECONDS_PER_CHOICE * choices + _START_SECONDS_PER_GAP * gaps
    start += _START_SECONDS_PER_CALENDAR * calendars + _START_SECONDS_PER_CLOSURE * closures
    start += _START_SECONDS_PER_SETUP * setups

    network = NetworkParameters()
    bins = min(network.most_bins, network.most_neurons / choices)
    network_bytes = bins * (_BYTES_PER_RULED_NEURON * choices + _BYTES_PER_CALENDAR_BIN * calendars)
    return plain._replace(
        minimum=start + finish,
        finish=finish,
        memory=plain.memory + _BYTES_PER_CLOSURE * closures + _BYTES_PER_SETUP * setups,
        thread_memory=_NETWORK_BYTES + network_bytes + _POLISH_BYTES_PER_CHOICE * choices,
        suits_gpu=False,  # this network has no kernels for it
    )
