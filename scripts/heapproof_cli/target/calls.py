"""Matches a function's parameters to the operands of a role. A function that is bound by its name
and one whose role is a guess both go through fit()."""
from dataclasses import dataclass, field, replace

from . import names
from .signatures import Function, Value

RESOURCE = "memory_resource"
POINTER, NUMBER = Value("void *"), Value("uintptr_t")
POINTER_OPERANDS = ("block", "memory", "output", "mark")
SETTING_UP = ("init", "add")


@dataclass(frozen=True)
class Shape:
    """One way in which a function may play a role."""

    role: str
    written: str  # its operands, in the usual order. One with a ? may be absent
    result: Value | None = None  # if the function's name settles the role

    @property
    def operands(self) -> list[str]:
        return self.written.replace("?", "").split()

    @property
    def needed(self) -> list[str]:
        return [word for word in self.written.split() if "?" not in word]


GUESSES = {role: Shape(role, written) for role, written in {
    "malloc": "size?", "calloc": "count size", "realloc": "block old_size? size",
    "free": "block size?", "usable_size": "block", "check": "", "init": "memory? size?",
    "add": "memory size?", "reset": "",
}.items()}


@dataclass
class Call:
    function: Function
    strength: int = 0  # of its name
    # For each parameter, an operand such as size or &block, or a constant. None takes the default.
    arguments: list[str | None] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    success: str = "{} != 0"  # for a role that returns bool

    @property
    def result(self) -> Value:
        return self.function.result or Value("void")

    @property
    def parameters(self) -> tuple[Value, ...]:
        return self.function.parameters or ()

    def takes(self, *operands: str) -> bool:
        return any(operand in self.arguments for operand in operands)


def is_handle(value: Value, handle: Value | None) -> bool:
    """A plain void * is told from a block by its name."""
    if handle is None or value.points_to != handle.points_to or value.is_bytes != handle.is_bytes:
        return False
    return value.is_pointer and (bool(handle.points_to) or value.name == handle.name)


def returns_handle(call: Call, handle: Value | None) -> bool:
    result = call.result
    return handle is not None and (result.is_pointer or result.c_type == "struct") and (
        (result.points_to, result.is_bytes) == (handle.points_to, handle.is_bytes))


def pointer_operand(call: Call, value: Value, shape: Shape, handle: Value | None) -> str | None:
    name, sets_up = value.name.lower(), shape.role in SETTING_UP
    if shape.result:
        return next((operand for operand in shape.operands
                     if operand in POINTER_OPERANDS and not call.takes(operand)), None)
    if is_handle(value, handle) and not call.takes("handle", "&handle"):
        if value.is_output:
            return "&handle"
        if shape.role != "init" or not value.is_bytes:  # a void * that init gets is the pool itself
            return "handle"
    if value.points_to == RESOURCE:
        return "&upstream"
    if value.is_output:
        return "&block" if value.is_bytes and not sets_up and not call.takes("&block") else None
    if value.is_bytes and names.LABEL.search(name):
        return '"heapproof"'
    if sets_up and call.takes("memory"):
        return "end" if names.END.search(name) and not call.takes("end") else None
    if sets_up:
        is_memory = value.is_bytes or (not value.size and names.MEMORY.search(name))
        return "memory" if is_memory else None
    return "block" if value.is_bytes and not call.takes("block") else None


def named_operand(call: Call, value: Value, shape: Shape) -> str | None:
    """For a number whose name says what it is."""
    name, role = value.name.lower(), shape.role
    aligning = [each for each in call.parameters if names.ALIGNMENT.search(each.name.lower())]
    if aligning == [value] and (not shape.result or "alignment" in shape.operands):
        return "alignment"
    if "0" not in shape.operands and (value.c_type == "bool" or names.NO_OPTION.search(name)):
        return "0"
    if shape.result:
        return None
    if role in SETTING_UP and not names.BYTES.search(name):  # an address, given as a number
        if call.takes("memory") and names.END.search(name):
            return "end"
        if not call.takes("memory") and names.ADDRESS.search(name):
            return "memory"
    if role in SETTING_UP and names.BLOCK_SIZE.search(name):
        return "BLOCK_SIZE"
    has_block_size = any(names.BLOCK_SIZE.search(each.name.lower()) for each in call.parameters)
    return "BLOCK_COUNT" if has_block_size and names.BLOCK_COUNT.search(name) else None


def may_be_an_option(first: Value, second: Value, is_guess: bool) -> bool:
    """As the second is in calloc(size_t size, int bank). Where the function's name settles its
    role, only another type casts doubt on that."""
    amounts = (names.BYTES, names.BLOCK_COUNT, names.OLD_SIZE, names.NEW_SIZE)
    is_enough = "size" in first.name.lower() and not names.OLD_SIZE.search(first.name.lower())
    return is_enough and not any(each.search(second.name.lower()) for each in amounts) and (
        is_guess or first.c_type != second.c_type)


def place_numbers(call: Call, shape: Shape) -> None:
    """Gives the shape's other numbers to the parameters that are left, in order."""
    role, is_guess = shape.role, not shape.result
    places = [place for place, value in enumerate(call.parameters)
              if call.arguments[place] is None and value.is_number]
    wanted = [operand for operand in shape.operands
              if operand not in POINTER_OPERANDS and not call.takes(operand, "end")]

    def name_at(place: int) -> str:
        return call.parameters[place].name.lower()

    if is_guess and (len(places) > len(wanted) or role in ("free", *SETTING_UP)):
        sized = [place for place in places if names.BYTES.search(name_at(place))]
        is_needed = role == "malloc" or call.takes("memory")  # then a rival number is a doubt
        places = (sized or (places if is_needed else []))[:len(wanted)]
    if len(places) == 2 and may_be_an_option(call.parameters[places[0]],
                                             call.parameters[places[1]], is_guess):
        call.doubts.append(f"whether {name_at(places[1])} of {call.function.name} is a size")
    if "old_size?" in shape.written and len(places) == 2:
        first, second = map(name_at, places)
        if names.OLD_SIZE.search(second) or names.NEW_SIZE.search(first):
            places.reverse()
        elif not (names.OLD_SIZE.search(first) or names.NEW_SIZE.search(second)):
            call.doubts.append(f"which size of {call.function.name} is the old one")
    for place, operand in zip(reversed(places), reversed(wanted)):
        call.arguments[place] = operand
        name = name_at(place)
        counts_blocks = role in SETTING_UP and names.BLOCK_COUNT.search(name)
        is_other_unit = counts_blocks or names.OTHER_UNIT.search(name)
        if is_guess and is_other_unit and not names.BYTES.search(name):
            call.doubts.append(f"whether {name} of {call.function.name} counts bytes")


def fill_the_rest(call: Call, shape: Shape) -> None:
    for place, value in enumerate(call.parameters):
        what = f"{value.name or f'parameter {place + 1}'} of {call.function.name}"
        if value.has_default and call.arguments[place] in (None, "0"):
            call.arguments[place] = None
        elif call.arguments[place] is None:
            call.arguments[place] = "0"
            call.doubts.append(f"what to pass as {what}")
        elif call.arguments[place] == "0" and "0" not in shape.operands:
            call.assumed.append(f"{what} may be 0")


def gives_block(call: Call, handle: Value | None) -> bool:
    if call.takes("&block"):
        return not call.result.is_pointer
    is_typed_handle = handle is not None and handle.points_to and returns_handle(call, handle)
    return call.result.is_bytes and not call.result.is_output and not is_typed_handle


def suits(call: Call, shape: Shape, handle: Value | None) -> bool:
    result, role = call.result, shape.role
    if not all(map(call.takes, shape.needed)) or any(p.c_type == "struct" for p in call.parameters):
        return False
    if shape.result:  # then nothing may be left to a guess
        is_alike = result.is_pointer == shape.result.is_pointer
        return (is_alike or shape.result not in (POINTER, NUMBER)) and not (
            call.doubts or call.assumed or result.c_type == "struct")
    if role in SETTING_UP:
        return result.c_type != "struct" or returns_handle(call, handle)
    if call.takes("block") != ("block" in shape.needed) or call.takes("&handle"):
        return False
    if role in ("malloc", "calloc", "realloc"):
        return gives_block(call, handle)
    return {"free": not result.is_pointer and result.c_type != "struct",
            "usable_size": result.is_number, "check": result.c_type == "bool",
            "reset": result.c_type == "void"}[role]


def fit(function: Function, shape: Shape, handle: Value | None = None) -> Call | None:
    if function.parameters is None:  # without debug information, the name has to be trusted
        usual = tuple(POINTER if each in POINTER_OPERANDS else NUMBER for each in shape.needed)
        function = replace(function, result=shape.result, parameters=usual)
    call = Call(function)
    for value in call.parameters:
        call.arguments.append(pointer_operand(call, value, shape, handle) if value.is_pointer
                              else named_operand(call, value, shape) if value.is_number else None)
    place_numbers(call, shape)
    fill_the_rest(call, shape)
    return call if suits(call, shape, handle) else None


def guess(function: Function, role: str, handle: Value | None) -> Call | None:
    strength = 2 if function.is_constructor else names.strength(function.name, role)
    if strength is None or (function.is_constructor and role != "init"):
        return None
    call = fit(function, GUESSES[role], handle)
    return call and replace(call, strength=strength)
