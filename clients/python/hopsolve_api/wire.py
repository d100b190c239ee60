"""Converts between the Python types and their protobuf messages.

Both use the same field names, so one walk over a message's fields serves every type.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from hopsolve_api import results
from hopsolve_api.errors import InputError
from hopsolve_api.objectives import tidy
from hopsolve_api.options import Options
from hopsolve_api.problems import PROBLEM_TYPES, from_dict, require_problem
from hopsolve_api.problems.base import Problem, Solution
from hopsolve_api.results import Encoding, Improvement, Result
from hopsolve_api.v1 import service_pb2

MAX_MESSAGE_BYTES = 512 << 20
CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]
_OBJECTIVES = ("objective", "bound")


def solve_request(problem: Problem[Any], options: Options, *, stream: bool = False) -> Any:
    request = service_pb2.StreamSolveRequest() if stream else service_pb2.SolveRequest()
    _write_problem(request.problem, problem)
    if options.initial is not None:
        problem.check(options.initial)  # so that a bad one is refused with its rule, not by protobuf
        options = replace(options, initial=problem.as_solution(options.initial))
    _write(request.options, options)
    return request


def read_solve_request(request: Any) -> tuple[Problem[Any], Options]:
    problem = read_problem(request)
    options = _read(request.options, None)
    if options["initial"] is not None:
        present = {name: value for name, value in options["initial"].items() if value is not None}
        options["initial"] = {fields(problem.solution_type)[0].name: []} | present
    return problem, Options.of({name: value for name, value in options.items() if value is not None})


def encode_request(problem: Problem[Any]) -> Any:
    request = service_pb2.EncodeRequest()
    _write_problem(request.problem, problem)
    return request


def read_problem(request: Any) -> Problem[Any]:
    kind = request.problem.WhichOneof("kind")
    if kind is None:
        raise InputError(f"problem is missing; set one of {', '.join(PROBLEM_TYPES)} in it")
    return from_dict({"kind": kind} | _read(getattr(request.problem, kind), None))


def solve_response(event: Result[Any] | Improvement[Any], *, stream: bool = False) -> Any:
    response = service_pb2.StreamSolveResponse() if stream else service_pb2.SolveResponse()
    _write(getattr(response, "result" if isinstance(event, Result) else "improvement"), event)
    return response


def read_solve_response(response: Any, problem: Problem[Any]) -> Any:
    """Return the `Result` or `Improvement`. Solutions get the problem's own labels back, not their text."""
    return next(event for event in _read(response, problem).values() if event is not None)


def encode_response(encoding: Encoding) -> Any:
    response = service_pb2.EncodeResponse()
    _write(response, replace(encoding, bias=encoding.bias[None]))
    return response


def read_encode_response(response: Any) -> Encoding:
    content = _read(response, None)
    return Encoding(**content | {"bias": content["bias"][0]})


def _write_problem(message: Any, problem: Problem[Any]) -> None:
    require_problem(problem)
    _write(getattr(message, problem.kind), problem)


def _write(message: Any, value: Any) -> None:
    message.SetInParent()
    match message.DESCRIPTOR.name:
        case "Matrix":
            message.rows, message.columns = value.shape
            message.data = np.asarray(value, "<f8").tobytes()
        case "Entries":
            message.data = np.asarray(value, "<f8").tobytes()
        case "Pair" | "Choice":
            first, second = message.DESCRIPTOR.fields
            _write_field(message, first, value[0])
            _write_field(message, second, value[1])
        case "Row" | "Job" | "Operation":
            _write_field(message, message.DESCRIPTOR.fields[0], value)
        case _:
            for field in message.DESCRIPTOR.fields:
                if (member := getattr(value, field.name, None)) is not None:
                    _write_field(message, field, member)


def _write_field(message: Any, field: Any, value: Any) -> None:
    convert: Any = {field.TYPE_STRING: str, field.TYPE_UINT32: int}.get(field.type, lambda same: same)
    if field.is_repeated and field.message_type:
        for item in value:
            _write(getattr(message, field.name).add(), item)
    elif field.is_repeated:
        if field.type == field.TYPE_STRING and len(set(map(str, value))) < len(value):
            convert = repr  # labels such as 1 and "1" must stay distinct
        getattr(message, field.name).extend(map(convert, value))
    elif field.message_type:
        _write(getattr(message, field.name), value)
    elif field.enum_type:
        setattr(message, field.name, _enum_words(field).index(value))
    else:
        setattr(message, field.name, convert(value))


def _enum_words(field: Any) -> list[str | None]:
    """The Python value of each enum number: `STOPPED_BY_TIME_LIMIT` is `"time_limit"`."""
    unspecified, *names = (value.name for value in field.enum_type.values)
    return [None, *(name.removeprefix(unspecified.removesuffix("UNSPECIFIED")).lower() for name in names)]


def _read(message: Any, problem: Problem[Any] | None) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            items = [_read_message(item, field.name, problem) for item in value] if field.message_type else value
            value = list(items) or None
        elif field.has_presence and not message.HasField(field.name):
            value = None
        elif field.message_type:
            value = _read_message(value, field.name, problem)
        elif field.enum_type:
            value = _enum_words(field)[value]
        elif field.name in _OBJECTIVES:
            value = tidy(value)
        content[field.name] = value
    if message.DESCRIPTOR.name in ("MaxCut", "Qubo"):  # other languages leave an empty list out
        table = "edges" if "edges" in content else "terms"
        content[table] = [] if content[table] is None else content[table]
    return content


def _read_message(message: Any, name: str, problem: Problem[Any] | None) -> Any:
    type_name = message.DESCRIPTOR.name
    match type_name:
        case "Matrix":
            return _read_matrix(message, name)
        case "Entries":
            return _read_entries(message, name)
        case "Pair":
            return [message.first, message.second]
        case "Row":
            return [tidy(value) for value in message.values]
        case "Job":
            return [[(c.machine, c.duration) for c in operation.choices] for operation in message.operations]
    content = _read(message, problem)
    if problem is None:
        return content
    if type_name == "Solution":
        return _solution(content, problem)
    lists = {key: content[key] or [] for key in ("history", "energy") if key in content}
    return getattr(results, type_name)(**content | lists)


def _solution(content: Mapping[str, Any], problem: Problem[Any]) -> Solution:
    solution: Solution = problem.as_solution(
        {field.name: content[field.name] or [] for field in fields(problem.solution_type)}
    )
    return solution


def _read_matrix(message: Any, name: str) -> Any:
    if message.values and message.data:
        raise InputError(f"{name} sets both values and data")
    data = message.data
    found = len(message.values) or len(data) / 8
    if found != message.rows * message.columns:
        raise InputError(f"{name} is {message.rows} by {message.columns}, but holds {tidy(found)} values")
    values = np.frombuffer(data, "<f8") if data else np.array(message.values)
    return values.reshape(message.rows, message.columns)


def _read_entries(message: Any, name: str) -> Any:
    data, arrays = message.data, (message.rows, message.columns, message.values)
    if data and any(arrays):
        raise InputError(f"{name} sets both data and the parallel arrays")
    if len(data) % 24:
        raise InputError(f"{name}.data has {len(data)} bytes; each entry takes 24")
    lengths = list(map(len, arrays))
    if len(set(lengths)) > 1:
        raise InputError(f"{name} has rows, columns and values of different lengths: {lengths}")
    return np.frombuffer(data, "<f8").reshape(-1, 3) if data else np.column_stack(list(map(np.array, arrays)))
