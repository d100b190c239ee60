"""Each call of the clients: what it sends, and what it makes of the answer.

`client.py` documents the calls and does the waiting, once for threads and once for asyncio.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Generic, TypeVar, get_args

from hopsolve_api import old_servers, wire
from hopsolve_api.encoding import MAX_ENCODING_BYTES, Encoding
from hopsolve_api.errors import InputError, ServerError
from hopsolve_api.jobs import Job, JobPage, JobState, ServerInfo
from hopsolve_api.kinds import require_problem
from hopsolve_api.options import OptionArguments, Options
from hopsolve_api.problems.base import Problem, S
from hopsolve_api.problems.fields import integer
from hopsolve_api.results import Improvement, Result, Verdict

T = TypeVar("T")
Message = dict[str, Any]  # the fields of a request or a response, by name


@dataclass(frozen=True)
class Call(Generic[T]):
    method: str  # of the gRPC service
    content: Message
    convert: Callable[[Message], T]  # from a response to what the caller gets
    kind: str = ""  # of the problem, where a response does not name it
    labels: Mapping[str, Any] | None = None  # the caller's own objects, which travel as text
    outlasts_restart: bool = False
    precondition: "Call[None] | None" = None  # made first, and raises if this call must not be

    def request(self) -> bytes:
        return wire.write(f"{self.method}Request", **self.content)

    def answer(self, response: bytes) -> T:
        return self.convert(wire.Reader(self.kind, self.labels).read(f"{self.method}Response", response))


class JobId(str):
    """A job's id. It carries the problem's labels, which come back from the server only as text."""

    labels: Mapping[str, Any] | None = None
    newer_fields: Sequence[str] = ()  # of the problem, which an old server would drop


def solve(problem: Problem[S], options: OptionArguments) -> Call[Result[S]]:
    def convert(response: Message) -> Result[S]:
        return _result_about(problem, response["result"])

    content = _problem_and_options(problem, options)
    return _about_problem(problem, Call("Solve", content, convert, problem.kind, problem.all_labels()))


def stream(problem: Problem[S], options: OptionArguments) -> Call[Improvement[S] | Result[S]]:
    def convert(response: Message) -> Improvement[S] | Result[S]:
        improvement: Improvement[S] | None = response.get("improvement")
        if improvement is not None:
            return improvement
        return _result_about(problem, response["result"])

    content = _problem_and_options(problem, options)
    return _about_problem(problem, Call("StreamSolve", content, convert, problem.kind, problem.all_labels()))


def encode(problem: Problem[Any]) -> Call[Encoding]:
    require_problem(problem)
    content = {"problem": problem, "max_response_bytes": MAX_ENCODING_BYTES}
    return _about_problem(problem, Call("Encode", content, Encoding.from_response))


def check(problem: Problem[S], solution: S | Mapping[str, Any] | Sequence[Any]) -> Call[Verdict]:
    require_problem(problem)
    content = {"problem": problem, "solution": problem.bare_solution(solution)}
    return _about_problem(problem, Call("Check", content, lambda response: Verdict(**response)))


def info() -> Call[ServerInfo]:
    return Call("GetServerInfo", {}, lambda response: ServerInfo(**response))


def submit(problem: Problem[Any], options: OptionArguments, request_id: str | None) -> Call[JobId]:
    def convert(response: Message) -> JobId:
        job_id = JobId(response["job"].id)
        job_id.labels = problem.all_labels()
        job_id.newer_fields = old_servers.newer_fields(problem)
        return job_id

    content = _problem_and_options(problem, options) | {"request_id": request_id}
    return _about_problem(problem, Call("SubmitJob", content, convert))


def job(job_id: str, wait: bool) -> Call[Job]:
    call = _about_job("GetJob", job_id, itemgetter("job"), wait=wait)
    return replace(call, outlasts_restart=wait)


def result(job_id: str) -> Call[Result[Any]]:
    def convert(response: Message) -> Result[Any]:
        ended: Job = response["job"]
        if ended.state == "failed":
            raise ServerError(f"job {job_id} failed: {ended.error}", "ABORTED")
        assert ended.result is not None
        return ended.result

    call = _about_job("GetJob", job_id, convert, wait=True)
    return replace(call, outlasts_restart=True)


def watch(job_id: str) -> Call[Job]:
    return _about_job("WatchJob", job_id, itemgetter("job"))


def cancel(job_id: str) -> Call[Job]:
    return _about_job("CancelJob", job_id, itemgetter("job"))


def delete(job_id: str) -> Call[None]:
    return _about_job("DeleteJob", job_id, lambda response: None)


def jobs(state: JobState | None, page_size: int, page_token: str) -> Call[JobPage]:
    states = get_args(JobState)
    if state is not None and state not in states:
        raise InputError(f"state is {state!r}; expected one of {', '.join(states)}")
    content = {"state": state, "page_size": integer(page_size, "page_size"), "page_token": page_token}
    return Call("ListJobs", content, lambda response: JobPage(**response))


def _problem_and_options(problem: Problem[Any], arguments: OptionArguments) -> Message:
    require_problem(problem)
    options = Options.of(arguments)
    if options.initial is not None:
        problem.check(options.initial)  # so that a bad one is refused with its rule, not by protobuf
        options = replace(options, initial=problem.bare_solution(options.initial))
    return {"problem": problem, "options": options}


def _about_problem(problem: Problem[Any], call: Call[T]) -> Call[T]:
    """Ask for the server's version first, if an old one would drop a part of the problem."""
    newer_fields = old_servers.newer_fields(problem)
    if not newer_fields:
        return call

    def require_support(response: Message) -> None:
        old_servers.require_support(response["version"], newer_fields)

    return replace(call, precondition=Call("GetServerInfo", {}, require_support))


def _result_about(problem: Problem[S], result: Result[S]) -> Result[S]:
    """Behind one address, the server that solved may be older than the one that gave its version."""
    old_servers.require_support(result.run.version, old_servers.newer_fields(problem))
    return result.about(problem)


def _about_job(method: str, job_id: str, convert: Callable[[Message], T], **content: object) -> Call[T]:
    if not isinstance(job_id, str):
        raise InputError(f"expected a job's id, not {type(job_id).__name__}")
    known = job_id if isinstance(job_id, JobId) else JobId(job_id)

    def convert_checked(response: Message) -> T:
        found: Job | None = response.get("job")
        if found is not None and found.result is not None:
            old_servers.require_support(found.result.run.version, known.newer_fields)
        return convert(response)

    return Call(method, {"id": job_id, **content}, convert_checked, labels=known.labels)
