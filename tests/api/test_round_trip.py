"""No field is lost on the wire.

The lists of fields come from the Python types and from the protos. So a field that is added to either fails here
until the other has it, an example below sets it, and it comes back as it was sent.
"""

import inspect
import json
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pytest
from google.protobuf import json_format

from hopsolve_api import (
    Anneal,
    Bits,
    Cut,
    Improvement,
    Job,
    JobShop,
    LinearAssignment,
    Matching,
    MaxCut,
    Placement,
    Problem,
    QuadraticAssignment,
    Qubo,
    Result,
    Schedule,
    Solution,
    Tour,
    Tsp,
    wire,
)  # fmt: skip
from hopsolve_api.encoding import Encoding
from hopsolve_api.jobs import JobPage, Limits, ServerInfo
from hopsolve_api.kinds import KINDS, from_dict
from hopsolve_api.options import Options
from hopsolve_api.results import Baseline, Best, Comparison, NetworkReport, Run, Verdict
from hopsolve_api.v1 import problem_pb2, service_pb2
from hopsolve_api.wire import reading

ABC = ("a", "b", "c")
XYZ = ("x", "y", "z")
SQUARE = [[0, 1.5, 2], [3, 0, 4], [5, 6, 0]]
ENTRIES = [[0, 1, 1.5], [1, 2, -2], [2, 0, 3]]

# Each problem with a solution, which need not be valid.
SOLVED = [
    (Tsp(matrix=[[0, None], [1, 0]]), Tour([1, 0])),
    (Tsp(points=[[0, 0], [1, 2]], metric="EUC_2D"), Tour([1, 0])),
    (Tsp(lat_lon=[[50, 8], [48.5, 2]]), Tour([1, 0])),
    (
        Tsp(arcs=ENTRIES, node_count=3, closed=False, start=1, end=0, fixed_edges=[[1, 2]], labels=ABC, name="tour"),
        Tour([1, 2, 0], ABC),
    ),
    (MaxCut(3, ENTRIES, labels=ABC, name="cut"), Cut([0, 1, 1], ABC)),
    (MaxCut(1, []), Cut([0])),
    (Qubo(3, ENTRIES, 0.5, labels=ABC, name="bits"), Bits([1, 0, 1], ABC)),
    (Qubo(1, []), Bits([0])),
    (
        JobShop(
            [[[[0, 1], [2, 1.5]], [1, 2]], [[1, 0]], [[2, 4]]],
            release_times=[0, 0.5, 2],
            labels=ABC,
            machine_labels=XYZ,
            name="shop",
        ),
        Schedule([[0, 1.5], [0.5], [2]], [[2, 1], [1], [2]], ABC, XYZ),
    ),
    (
        JobShop(
            [[[[0, 1], [1, 1.5]], [1, 2]], [[1, 3]], [[0, 4]]],
            due_dates=[4.5, None, 0],
            weights=[2, 0, 0.5],
            deadlines=[None, 50, None],
            minimize="weighted_completion",
            breaks=[[1, 5, 6.5], [0, -2, 0]],
            downtime=[[0, 70, None]],
            families=[[0, 2], [1], [0]],
            setup_times=[SQUARE, np.transpose(SQUARE)],
            waits=[[0.5, 0], [0], [3]],
            precedences=[[1, 2]],
            pinned=[[0, 1, 1, 20]],
            previous=[[0, 0, 0, 0], [1, 0, 1, 2.5]],
            now=1.5,
            move_cost=0.25,
        ),
        Schedule([[0, 20], [2.5], [8]], [[0, 1], [1], [0]]),
    ),
    (JobShop([[[0, 1], [1, 1]]], families=[[0, 1]], setup_times=SQUARE), Schedule([[0, 1]])),
    (JobShop([[[0, 1]]], families=[[0]], setup_times=[SQUARE]), Schedule([[0]])),
    (JobShop([[[0, 10]]], previous=[[0, 0, 0, 0]], now=0, move_cost=0), Schedule([[0]])),
    (LinearAssignment(SQUARE), Matching([])),
    (
        LinearAssignment(
            shape=(3, 3), entries=ENTRIES, maximize=True, partial=True, labels=ABC, column_labels=XYZ, name="pairs"
        ),
        Matching([[0, 1], [1, 2]], ABC, XYZ),
    ),
    (
        QuadraticAssignment(
            SQUARE, np.transpose(SQUARE), linear=np.eye(3), fixed=[[1, 2]], labels=ABC, location_labels=XYZ, name="qap"
        ),
        Placement([1, 2, 0], ABC, XYZ),
    ),
]


def options_with(initial):
    anneal = Anneal(replicas=3, steps=4, start_temperature=2.5, end_temperature=0.5, shape="geometric")
    return Options(
        time_limit=1.5,
        steps=2**35,
        target=-3.5,
        seed=2**62 + 1,
        threads=5,
        device="cpu",
        baseline=False,
        polish=False,
        initial=initial,
        anneal=anneal,
    )


def result_with(solution, kind):
    return Result(
        status="feasible",
        reason="a reason",
        stopped_by="time_limit",
        objective=7,
        solution=solution,
        bound=6.5,
        seconds=0.25,
        network=NetworkReport(objective=9, neurons=2**33, replicas=8, steps=9, device="gpu", seconds=0.1, energy=[2.5]),
        baseline=Baseline(
            solver="cp_sat",
            version="9",
            settings="some settings",
            threads=2,
            status="optimal",
            stopped_by="proof",
            objective=6.75,
            solution=solution,
            bound=6,
            seconds=0.5,
            message="a message",
            outcome="start_only",
        ),
        comparison=Comparison(winner="ortools", advantage=-0.125, reason="another reason"),
        best=Best(source="ortools", status="optimal", objective=6.75, solution=solution),
        history=[Improvement(source="hopfield", seconds=0.125, objective=8, solution=solution)],
        run=Run(
            name="a name",
            kind=kind,
            hash="0123",
            version="1",
            processor="a processor",
            seed=2**62 + 1,
            threads=3,
            time_limit=1.5,
            steps=2**35,
            queue_seconds=0.75,
            setup_seconds=1.25,
        ),
    )


JOB = Job(
    id="an id",
    request_id="a request",
    name="a name",
    kind="tsp",
    state="failed",
    create_time=datetime(2020, 1, 2, 3, 4, 5, 6, UTC),
    end_time=datetime(2021, 1, 1, tzinfo=UTC),
    seconds=0.5,
    objective=7,
    baseline_objective=6.75,
    error="an error",
    result=result_with(Tour([1, 0]), "tsp"),
)
ENCODING = Encoding(
    family="spins",
    neurons=2,
    offset=0.5,
    bias=np.array([1.5, -2]),
    weights=np.array([[0, 3.0], [3, 0]]),
    description="some words",
    output_range=(-1.0, 1.0),
    meanings=np.array([[0, 1.0], [1, 0]]),
    constraint_entries=np.array([[0, 1, 2.5], [1, 0, -1]]),
    lower=np.array([-np.inf, 1]),
    upper=np.array([2, np.inf]),
    left_out=["a part"],
)
LIMITS = Limits(
    message_bytes=1, problem_size=2, time_limit=3.5, memory_bytes=4, queued_calls=5, queued_bytes=6, queued_jobs=7,
    retention_days=8.5,
)  # fmt: skip
INFO = ServerInfo(version="1", processor="a processor", cores=2, gpus=["a GPU", "a GPU"], workers=3, limits=LIMITS)


class Example(NamedTuple):
    type_name: str
    sent: object  # the message's fields by name, or the record that has them
    kind: str = ""

    def written(self):
        return wire.write(self.type_name, **members(self.sent))

    def parsed(self):
        return getattr(service_pb2, self.type_name).FromString(self.written())

    def read(self, data):
        content = wire.Reader(self.kind).read(self.type_name, data, strict=True)
        if isinstance(self.sent, Encoding):
            return Encoding.from_response(content)
        return type(self.sent)(**content)


def examples():
    for problem, solution in SOLVED:
        result = result_with(solution, problem.kind)
        yield Example("SolveRequest", {"problem": problem, "options": options_with(solution)})
        yield Example("CheckRequest", {"problem": problem, "solution": solution})
        yield Example("SolveResponse", {"result": result})
        yield Example("StreamSolveResponse", {"improvement": result.history[0], "result": None}, problem.kind)
    order = {"problem": SOLVED[0][0], "options": Options(network=False)}
    yield Example("StreamSolveRequest", order)
    yield Example("StreamSolveResponse", {"improvement": None, "result": JOB.result})
    yield Example("EncodeRequest", {"problem": order["problem"], "max_response_bytes": 1000})
    yield Example("EncodeResponse", ENCODING)
    yield Example("CheckResponse", Verdict(valid=True, objective=7, reason="a rule"))
    yield Example("GetServerInfoResponse", INFO)
    yield Example("SubmitJobRequest", order | {"request_id": "a request"})
    yield Example("GetJobRequest", {"id": "an id", "wait": True})
    yield Example("ListJobsRequest", {"state": "running", "page_size": 5, "page_token": "a token"})
    yield Example("ListJobsResponse", JobPage([JOB, JOB], "a token"))
    for method in ("WatchJob", "CancelJob", "DeleteJob"):
        yield Example(f"{method}Request", {"id": "an id"})
    for method in ("SubmitJob", "GetJob", "WatchJob", "CancelJob"):
        yield Example(f"{method}Response", {"job": JOB})


EXAMPLES = list(examples())


def is_record(value):
    return is_dataclass(value) or hasattr(value, "_fields")


def members(value):
    """The fields of a dictionary, a dataclass or a named tuple."""
    if isinstance(value, dict):
        return value
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._asdict()


def comparable(value):
    """Problems and arrays cannot be compared as they are."""
    if isinstance(value, dict) or is_record(value):
        return type(value), {name: comparable(member) for name, member in members(value).items()}
    if isinstance(value, np.ndarray):
        return value.shape, value.tolist()
    if isinstance(value, list | tuple):
        return type(value), [comparable(item) for item in value]
    return type(value), value


def records_in(value):
    if is_record(value):
        yield value
    if isinstance(value, dict) or is_record(value):
        value = list(members(value).values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from records_in(item)


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for item in value if field.is_repeated else [value]:
                yield from messages_in(item)


def declared_fields(descriptor):
    for field in descriptor.fields:
        yield field.full_name
        if field.message_type is not None and field.message_type.file.package == descriptor.file.package:
            yield from declared_fields(field.message_type)


def with_plain_tables(message):
    """Move each table's `data` to its repeated fields, as a client in another language may send it."""
    for table in list(messages_in(message)):
        if isinstance(table, problem_pb2.Matrix):
            table.values.extend(np.frombuffer(table.data))
            table.ClearField("data")
        if isinstance(table, problem_pb2.Entries):
            rows, columns, values = np.frombuffer(table.data).reshape(-1, 3).T
            table.rows.extend(rows.astype(int))
            table.columns.extend(columns.astype(int))
            table.values.extend(values)
            table.ClearField("data")
    return message


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.type_name)
def test_a_message_comes_back_as_it_was_sent(example, monkeypatch):
    sent = comparable(example.sent)
    assert comparable(example.read(example.written())) == sent

    as_json = json_format.MessageToJson(with_plain_tables(example.parsed()))
    json.loads(as_json, parse_constant=pytest.fail)  # it holds no bare Infinity
    from_json = json_format.Parse(as_json, getattr(service_pb2, example.type_name)())
    assert comparable(example.read(from_json.SerializeToString())) == sent

    monkeypatch.setattr(reading, "LARGE_BYTES", 0)
    assert comparable(example.read(example.written())) == sent


def test_every_field_of_the_protos_has_an_example():
    declared = set()
    for descriptor in service_pb2.DESCRIPTOR.message_types_by_name.values():
        declared.update(declared_fields(descriptor))
    sent = set()
    for example in EXAMPLES:
        for form in (example.parsed(), with_plain_tables(example.parsed())):
            sent.update(field.full_name for message in messages_in(form) for field, _ in message.ListFields())
    assert declared - sent == set()


def test_every_field_of_the_python_types_has_an_example_that_is_not_its_default():
    declared = set()
    given = set()
    for record in records_in([example.sent for example in EXAMPLES]):
        parameters = inspect.signature(type(record)).parameters
        assert set(parameters) == set(members(record))
        for name, value in members(record).items():
            declared.add((type(record), name))
            is_empty = value is None or (hasattr(value, "__len__") and len(value) == 0)
            is_default = not isinstance(value, np.ndarray) and value == parameters[name].default
            if not is_empty and not is_default:
                given.add((type(record), name))
    assert declared - given == set()
    with_examples = {record_type for record_type, _ in declared}
    for kind in KINDS.values():
        assert {kind.problem_type, kind.problem_type.solution_type} <= with_examples


@pytest.mark.parametrize(("problem", "solution"), SOLVED, ids=lambda value: type(value).__name__)
def test_json_loses_no_field_either(problem: Problem, solution: Solution):
    assert comparable(from_dict(json.loads(json.dumps(problem.to_dict())))) == comparable(problem)
    result = result_with(solution, problem.kind)
    assert comparable(Result.from_dict(json.loads(result.to_json()), problem)) == comparable(result)


def test_labels_with_the_same_text_stay_apart():
    request = wire.write("SolveRequest", problem=MaxCut(2, [], labels=[1, "1"]))
    assert wire.Reader().read("SolveRequest", request)["problem"].labels == ("1", "'1'")
