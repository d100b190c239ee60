"""The size of each kind of problem, as `Limits.problem_size` counts it. It is read off the unchecked message."""

from hopsolve_api.v1 import problem_pb2


def _longest_side(*tables: problem_pb2.Matrix) -> int:
    return max(max(table.rows, table.columns) for table in tables)


def cities(problem: problem_pb2.Tsp) -> int:
    return max(problem.node_count, _longest_side(problem.matrix, problem.points, problem.lat_lon))


def nodes(problem: problem_pb2.MaxCut) -> int:
    return problem.node_count


def variables(problem: problem_pb2.Qubo) -> int:
    return problem.size


def choices_and_rules(problem: problem_pb2.JobShop) -> int:
    """A valid list of placements is no longer than the shop, so a shop that fits can also be planned again."""
    choices = sum(len(operation.choices) for job in problem.jobs for operation in job.operations)
    setup_rows = sum(map(_longest_side, problem.setup_times))
    rules = len(problem.breaks) + len(problem.downtime) + len(problem.precedences) + setup_rows
    return max(choices + rules, len(problem.pinned), len(problem.previous))


def longer_side(problem: problem_pb2.LinearAssignment) -> int:
    return max([*problem.shape, _longest_side(problem.costs)])


def locations(problem: problem_pb2.QuadraticAssignment) -> int:
    return _longest_side(problem.distance)
