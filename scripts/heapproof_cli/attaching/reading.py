"""Which of an allocator's functions plays which role. What cannot be told becomes a doubt."""
from dataclasses import dataclass, field

from ..target import names
from ..target.calls import RESOURCE, Call, guess, returns_handle
from ..target.signatures import Function, Value

OPTIONAL_ROLES = ("calloc", "realloc", "usable_size", "check")


@dataclass
class Reading:
    handle: Value | None  # as malloc takes it; a C++ object is not one
    calls: dict[str, Call] = field(default_factory=dict)  # by role
    assumed: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @property
    def is_libc_like(self) -> bool:
        """With such a name go size 0, free(NULL) and any alignment."""
        return "malloc" in names.words_in(self.calls["malloc"].function.name)

    @property
    def is_by_name(self) -> bool:
        """Otherwise a role was given for a signature alone, or frees may have to be in order, or
        a reset may call for a new init."""
        is_stack = names.STACK_WORDS & set(names.words_in(self.calls["malloc"].function.full_name))
        return not is_stack and all(call.strength and role != "reset"
                                    for role, call in self.calls.items())


def handle_of(function: Function) -> Value | None:
    """If it were malloc."""
    for value in () if function.owner else function.parameters or ():
        is_other = value.is_output or value.points_to == RESOURCE or (value.is_bytes and any(
            pattern.search(value.name.lower()) for pattern in (names.LABEL, names.BLOCK)))
        if value.is_pointer and not is_other:
            return value
    return None


def best_of(calls: list[Call], what: str, reading: Reading, family: str = "") -> Call | None:
    """A rival that only adds to the name, as heap_alloc_fast does to heap_alloc, is a variant."""

    def rank(call: Call) -> tuple[int, ...]:
        return (call.strength > 0, not call.doubts, call.takes("memory"),
                names.shared_words(call.function.name, family) > 0,
                call.takes("size") or what != "allocates", call.strength)

    def words(call: Call) -> set[str]:
        return {call.function.owner, *names.words_in(call.function.name)}

    if not calls:
        return None
    best = max(calls, key=lambda call: (rank(call), -len(words(call)), -len(call.arguments),
                                        names.shared_words(call.function.name, family)))
    rivals = {call.function.full_name for call in calls if rank(call) == rank(best)
              and not words(call) >= words(best)
              and names.shared_words(call.function.name, family)
              >= names.shared_words(best.function.name, family)}
    if rivals:
        reading.doubts.append(f"whether it is {best.function.full_name} that {what}, or "
                              + " or ".join(sorted(rivals)[:6]))
    return best


def choose_malloc(functions: list[Function]) -> Reading | None:
    calls = [call for each in functions if (call := guess(each, "malloc", handle_of(each)))
             if call.takes("size") or (call.strength and (call.takes("handle") or each.owner))]
    plain = [call for call in calls if not call.takes("alignment")]
    strongest = max((call.strength for call in calls), default=0)
    reading = Reading(None)
    calls = plain if any(call.strength >= min(strongest, 2) for call in plain) else calls
    if (malloc := best_of(calls, "allocates", reading)) is None:
        return None
    reading.handle, reading.calls["malloc"] = handle_of(malloc.function), malloc
    return reading


def candidates(functions: list[Function], role: str, reading: Reading) -> list[Call]:
    """Those that belong with malloc."""
    malloc, used = reading.calls["malloc"].function, [c.function for c in reading.calls.values()]

    def belongs(call: Call) -> bool:
        function = call.function
        has_handle = call.takes("handle", "&handle") or returns_handle(call, reading.handle)
        is_kin = function.file == malloc.file or names.shared_words(function.name, malloc.name) > 0
        if reading.handle and not reading.handle.is_bytes and role not in ("free", "usable_size"):
            return has_handle
        # A pointer to another struct is the handle of another allocator.
        return has_handle or (is_kin and not (role != "init" and call.doubts and any(
            value.size for value in call.parameters)))

    calls = (guess(function, role, reading.handle) for function in functions
             if function.owner == malloc.owner and function not in used)
    return [call for call in calls if call and belongs(call)]


def is_plausible_init(call: Call, handle: Value | None) -> bool:
    """For a name that says nothing."""
    first = next((value.name.lower() for value in call.parameters if value.is_bytes), "")
    if call.takes("handle") and call.result.is_bytes:  # it allocates, as a memdup does
        return False
    if call.takes("memory"):
        return call.takes("size", "end") and not names.BLOCK.search(first)
    if handle and handle.points_to and (returns_handle(call, handle) or call.takes("&handle")):
        return not call.takes("handle")
    return not call.arguments and (call.result.c_type == "void" or call.result.is_pointer)


def is_plausible_free(call: Call) -> bool:
    """For a name that says nothing. What returns a size only measures, as a strlen does."""
    return not call.doubts and call.result.c_type not in ("uint32_t", "uint64_t")


def choose_setup(functions: list[Function], reading: Reading) -> None:
    family = reading.calls["malloc"].function.name
    inits = [call for call in candidates(functions, "init", reading)
             if call.strength or (not call.doubts and is_plausible_init(call, reading.handle))]
    for call in inits:
        if call.takes("memory") and not call.takes("size", "end", "BLOCK_COUNT"):
            call.doubts.append(f"how much memory {call.function.name} needs")
    constructors = [call for call in inits if call.function.is_constructor]
    if constructor := best_of(constructors, "constructs it", reading):
        reading.calls["constructor"] = constructor
    if not (constructor and constructor.takes("memory")):
        # After a constructor that is told a size, only its name makes a method an init.
        methods = [call for call in inits if not call.function.is_constructor
                   and (call.strength or not (constructor and constructor.takes("size")))]
        if init := best_of(methods, "sets it up", reading, family):
            reading.calls["init"] = init
    if not any(call.takes("memory") for call in reading.calls.values()):
        adding = [call for call in candidates(functions, "add", reading) if call.strength]
        if add := best_of(adding, "takes its memory", reading, family):
            reading.calls["add"] = add


def choose_others(functions: list[Function], reading: Reading) -> None:
    malloc = reading.calls["malloc"]
    family = malloc.function.name
    frees = [call for call in candidates(functions, "free", reading)
             if not call.function.is_empty and (call.strength or is_plausible_free(call))]
    for_aligned = [call for call in frees if names.ALIGNMENT.search(call.function.name.lower())]
    plain = [call for call in frees if call not in for_aligned]
    if free := best_of(plain or for_aligned, "frees", reading, family):
        reading.calls["free"] = free
    # These are left out, and so named as untested, unless they are beyond doubt.
    sure = {role: candidates(functions, role, reading) for role in OPTIONAL_ROLES}
    sure["memalign"] = [malloc] if malloc.takes("alignment") else [
        call for call in candidates(functions, "malloc", reading) if call.takes("alignment")]
    sure["free_aligned"] = for_aligned if plain else []
    # Not arena_stats_reset, which adds a word to the name of arena_alloc.
    sure["reset"] = [] if free else [
        call for call in candidates(functions, "reset", reading) if not call.assumed
        and set(names.words_in(call.function.name)[:-1]) <= set(names.words_in(family))]
    usual = {*names.words_in(family), *names.VERBS["check"], *names.HEAP_WORDS}
    sure["check"] = [call for call in sure["check"]
                     if set(names.words_in(call.function.name)[1:]) <= usual]
    for role, calls in sure.items():
        trial = Reading(None)
        best = best_of([c for c in calls if not c.doubts and (c.strength or c is malloc)], role,
                       trial, family)
        if best and not trial.doubts and (role != "realloc" or not best.takes("alignment")):
            reading.calls[role] = best
    if "memalign" not in reading.calls:
        reading.calls.pop("free_aligned", None)
    elif for_aligned and plain and "free_aligned" not in reading.calls:
        del reading.calls["memalign"]


def conclude(reading: Reading) -> None:
    calls, handle = reading.calls, reading.handle
    for call in calls.values():
        reading.assumed += [text for text in call.assumed if text not in reading.assumed]
        reading.doubts += [text for text in call.doubts if text not in reading.doubts]
    malloc = calls["malloc"]
    if not malloc.takes("size") and not any(call.takes("BLOCK_SIZE") for call in calls.values()):
        reading.doubts.append(f"how large the blocks of {malloc.function.name} are")
    if handle and "init" not in calls and handle.size:
        reading.assumed.append(f"a zeroed {handle.points_to} is ready for use")
    elif handle and ("init" not in calls or (calls["init"].takes("handle") and not handle.size)):
        reading.doubts.append(f"where the {handle.name} of {malloc.function.name} comes from")
    if "reset" in calls:
        reading.assumed.append(f"{calls['reset'].function.name} frees every block")
    if "free" not in calls:
        reading.assumed.append("it has no free")


def read_allocator(functions: list[Function]) -> Reading | None:
    """None if no function could be a malloc."""
    functions = [function for function in functions if function.parameters is not None
                 and (function.is_constructor or function.name.isidentifier())]
    reading = choose_malloc(functions)
    if reading:
        choose_setup(functions, reading)
        choose_others(functions, reading)
        conclude(reading)
    return reading
