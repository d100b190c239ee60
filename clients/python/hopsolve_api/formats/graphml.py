"""GraphML graphs."""

from contextlib import suppress
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.source import library
from hopsolve_api.formats.tables import headings
from hopsolve_api.problems import MaxCut, Tsp, fields
from hopsolve_api.problems.base import Problem

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"


def read(text: str, reading: Reading) -> list[Problem[Any]]:
    if "<!ENTITY" in text:
        raise InputError("the file declares XML entities, which GraphML does not need")
    with library("GraphML"):
        from networkx.readwrite.graphml import GraphMLReader

        # read_graphml would return the first graph and drop the others.
        graphs = list(GraphMLReader()(string=text.lstrip().replace("<graphml>", f'<graphml xmlns="{_NAMESPACE}">', 1)))
    if not graphs or not all(graphs):
        raise InputError("the file holds no graph, or one without nodes")
    if len(graphs) == 1:
        return [_problem(graphs[0], reading)]
    return [_problem(graph, reading._replace(name=f"{reading.name}#{at}")) for at, graph in enumerate(graphs, 1)]


def _problem(graph: Any, reading: Reading) -> Problem[Any]:
    labels = _labels(graph, reading)
    defaults = graph.graph.get("edge_default")
    defaults = defaults if isinstance(defaults, dict) else {}
    edges = [(first, second, defaults | data) for first, second, data in graph.edges(data=True)]
    if not edges:
        raise InputError("the graph has no edges")
    attributes = list(dict.fromkeys(key for *_, data in edges for key in data if key != "id"))
    found = headings.match([str(key) for key in attributes], {"value": headings.VALUE})
    weight = attributes.pop(found["value"]) if found else None
    for unused in attributes:
        reading.note(f"The edge attribute {unused!r} was not used.")
    if missing := sum(weight not in data for *_, data in edges):
        reading.note(f"An edge without a weight weighs 1; the graph has {missing:,} of them.")
    weighed = graph.__class__()
    weighed.add_nodes_from(graph)
    weighed.add_weighted_edges_from((*ends, _weight(data.get(weight, 1), ends)) for *ends, data in edges)
    is_cut = weight is None or headings.parse(str(weight)).key in headings.WEIGHT
    if reading.settle("this graph", ("maxcut", "tsp"), "maxcut" if is_cut else None) == "tsp":
        return Tsp(arcs=Tsp.from_networkx(weighed).arcs, node_count=len(labels), labels=labels, name=reading.name)
    if graph.is_directed():
        reading.note("A cut ignores directions, so edges in both directions add up.")
    return MaxCut(len(labels), MaxCut.from_networkx(weighed).edges, labels=labels, name=reading.name)


def _weight(value: Any, ends: list[str]) -> float:
    """Some programs declare every attribute as text."""
    with suppress(ValueError):
        value = float(value) if isinstance(value, str) else value
    return fields.number(value, f"the weight of the edge from {ends[0]!r} to {ends[1]!r}")


def _labels(graph: Any, reading: Reading) -> list[str]:
    """Drawing programs number the nodes, and keep the names that people see in an attribute."""
    attributes = list(dict.fromkeys(key for _, data in graph.nodes(data=True) for key in data))
    labels = list(graph)
    for key in attributes:
        if str(key).lower() in ("label", "name"):
            names = [data.get(key) for _, data in graph.nodes(data=True)]
            if None not in names and len(set(map(str, names))) == len(names):
                labels = list(map(str, names))
                attributes.remove(key)
                break
    for unused in attributes:
        reading.note(f"The node attribute {unused!r} was not used.")
    return labels
