"""The allocator's public functions of which a campaign says nothing."""
from ..target.describe import Interface
from ..target.names import strength
from ..target.signatures import Function

NEVER_CALLED, NEVER_SUCCEEDED = "never called", "never succeeded"


def seems_to_allocate_or_free(function: Function) -> bool:
    """A leading underscore marks a function as internal. A weak verb, such as get, needs a pointer
    for its result."""
    name = function.name.rpartition("::")[2]
    gives_pointer = function.result is not None and function.result.is_pointer
    return not name.startswith("_") and bool(
        (strength(name, "malloc") or 0) > (0 if gives_pointer else 1)
        or any(strength(name, role) for role in ("calloc", "realloc", "free")))


def untested(interface: Interface, succeeded: set[str], called: set[str] | None) -> dict[str, str]:
    """Takes the operations that succeeded, and the symbols that ran if coverage tells them."""
    found = {}
    for function in sorted(interface.public, key=lambda function: function.name):
        if function.symbol not in interface.bound and not seems_to_allocate_or_free(function):
            continue
        operation = interface.operations.get(function.symbol)
        if called is not None and function.symbol not in called:
            found[function.name] = NEVER_CALLED
        elif operation is not None and operation not in succeeded:
            found[function.name] = NEVER_SUCCEEDED
        elif called is None and function.symbol not in interface.bound:
            found[function.name] = "never called directly"
    return found
