"""The allocator's public functions of which a campaign says nothing."""
from ..target.describe import Interface

NEVER_CALLED, NEVER_SUCCEEDED = "never called", "never succeeded"


def untested(interface: Interface, succeeded: set[str], called: set[str] | None) -> dict[str, str]:
    """Takes the operations that succeeded, and the symbols that ran if coverage tells them."""
    found = {}
    for function in sorted(interface.public, key=lambda function: function.name):
        operation = interface.operations.get(function.symbol)
        if called is not None and function.symbol not in called:
            found[function.name] = NEVER_CALLED
        elif operation is not None and operation not in succeeded:
            found[function.name] = NEVER_SUCCEEDED
        elif called is None and function.symbol not in interface.bound:
            found[function.name] = "never called directly"
    return found
