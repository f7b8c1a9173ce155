"""Which functions are the allocator's own: not those of its adapter, its checker or its asserts."""
from collections import Counter

from ..builder.call_graph import CallGraph, call_graph
from ..builder.programs import Programs
from ..paths import FUZZ
from ..target.binding import is_of_adapter
from .sites import LOOPS, names_used
from .syntax import Function, read_functions


def adapters_among(functions: list[Function], graph: CallGraph) -> set[Function]:
    """An allocator may itself be written as target_malloc and target_free. They are an adapter's if
    most of the code is in other files, or if they pass each call on to a public function."""
    entries = [function for function in functions if is_of_adapter(function.name)]
    used = graph.reachable(function.symbol for function in entries)
    nodes = Counter(function.source for function in functions if function.symbol in used
                    for _ in function.body.walk())
    files = {each.source for each in entries if 2 * nodes[each.source] < nodes.total()}
    public = graph.public - {function.symbol for function in entries}
    return {each for each in functions if each.source in files} | {
        each for each in entries if graph.uses.get(each.symbol, set()) & public
        and not any(node.kind in LOOPS for node in each.body.walk())}


def own_functions(programs: Programs, with_adapters: bool = False) -> list[Function]:
    functions, graph = read_functions(programs, programs.files_read), call_graph(programs)
    asserted, used = (set[str]().union(*names) for names in zip(
        *map(names_used, functions), (set(), set())))
    bound = {function.symbol for member, function in programs.bound.items() if member != "check"}
    checks = {function.symbol for function in functions if function.name in asserted - used}
    checks |= {function.symbol for member, function in programs.bound.items() if member == "check"}
    kept = graph.reachable(bound, checks - bound)
    kept |= graph.reachable(graph.public, graph.reachable(checks) - kept)
    adapters = set() if with_adapters else adapters_among(functions, graph)
    written = programs.target.adapter and programs.target.adapter.resolve()
    return [function for function in functions
            if function.symbol in kept and function not in adapters
            and function.source.path != written and not function.source.path.is_relative_to(FUZZ)]
