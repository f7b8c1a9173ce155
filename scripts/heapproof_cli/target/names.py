"""What the names of functions and of their parameters suggest."""
import re

# For each role, how strongly each verb suggests it.
VERBS = {
    "malloc": {"malloc": 3, "memalign": 3, "alloc": 2, "allocate": 2} | dict.fromkeys(
        "take get acquire obtain new reserve request grab push lease borrow".split(), 1),
    "free": {"free": 3, "dealloc": 3, "deallocate": 3}
    | dict.fromkeys("release give put return delete dispose discard recycle drop".split(), 2),
    "calloc": {"calloc": 1},
    "realloc": {"realloc": 1, "reallocate": 1},
    "usable_size": {"usable": 1},
    "check": dict.fromkeys("check validate verify valid invariants".split(), 1),
    "init": dict.fromkeys("init initialize initialise create setup embed".split(), 2)
    | dict.fromkeys("new make open start construct".split(), 1),
    "add": {"add": 1},
}
ALL_VERBS = {verb for verbs in VERBS.values() for verb in verbs}
# A function with one of these does something else, whatever its signature.
OTHER_WORK = set(
    "destroy deinit fini shutdown close remove dump print walk stat stats info reset clear rewind "
    "restore pop mark owns contains is has can size count num trace hook lock unlock debug test "
    "all trim shrink resize grow search find peek at to from of max min unsafe range dup copy "
    "equal upstream corrupt corrupted error errors".split())
# Allocators with these names may demand that the last block is freed first.
STACK_WORDS = {"stack", "lifo", "obstack", "push", "ring", "fifo"}
# With these, a free may be a release of all that was made since.
ARENA_WORDS = STACK_WORDS | set("arena bump linear region scratch frame mark marker pos".split())
# What a checker's name may say besides. Any other word may make it a question of another kind.
HEAP_WORDS = set("heap pool arena mem memory allocator is do all integrity consistency sanity "
                 "state structure list lists blocks".split())

ALIGNMENT = re.compile(r"align|^bound")
OLD_SIZE = re.compile(r"old|prev|cur|orig|^osize")
NEW_SIZE = re.compile(r"new|^nsize")
BYTES = re.compile(r"size|bytes|len|sz|amount|capacity|^n$|^$")
OTHER_UNIT = re.compile(r"order|page|word|cell|unit|index|idx|class|type|kind|level|^id$")
BLOCK_SIZE = re.compile(r"(block|blk|chunk|slot|obj(ect)?|elem(ent)?|item|node)_?(size|sz|bytes)")
BLOCK_COUNT = re.compile(
    r"count|cnt|num|blocks|chunks|slots|objects|items|elements|nelem|nmemb|^n$")
NO_OPTION = re.compile(r"flag|wait|timeout|option|^line")
LABEL = re.compile(r"name|file|func|label|^tag$")
BLOCK = re.compile(r"^(p|pv|ptr|pointer|block|blk|old.*|obj(ect)?)$")
MEMORY = re.compile(r"mem|buf|base|start|begin|pool|region|arena|heap|storage|area")
ADDRESS = re.compile(r"base|start|begin|addr")
END = re.compile(r"end|limit|top")


def words_in(name: str) -> list[str]:
    """pvPortMalloc is pv, port, malloc, and so is a name without any mark, such as kmalloc."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]
    joined = re.compile(r"(.+?)((?:m|c|re|de)?alloc|memalign|free|init|usable)")
    parts = (None if word in ALL_VERBS else joined.fullmatch(word) for word in words)
    return [each for word, match in zip(words, parts)
            for each in (match.groups() if match else [word])]


def strength(name: str, role: str) -> int | None:
    """How strongly the name suggests the role: 0 if it says nothing, None if it says otherwise."""
    words = words_in(name)
    if role == "reset":
        return 1 if words[-1:] == ["reset"] else None
    if "usable" in words:
        return VERBS[role].get("usable")
    # In init_malloc, the second verb is only the name of what is set up.
    if role == "init" and len(words) > 1 and words[-1] in ("malloc", "alloc"):
        return 2 if VERBS[role].get(words[-2]) == 2 else None
    # The last verb counts, as in free_list_alloc. A weak one yields, as in alloc_new.
    weights = [(max(verbs.get(word, 0) for verbs in VERBS.values()) > 1, place)
               for place, word in enumerate(words) if word in ALL_VERBS]
    if not weights:
        return None if OTHER_WORK & set(words[1:] or words) else 0
    places = [place for _, place in weights if words[place] in ("calloc", "realloc", "check")]
    place = max(places) if places and max(places) > max(weights)[1] else max(weights)[1]
    is_question = role != "check" and words[place - 1:place] in (["is"], ["has"], ["can"], ["on"])
    if is_question or OTHER_WORK & set(words[place + 1:]):
        return None
    return VERBS[role].get(words[place])


def shared_words(name: str, other: str) -> int:
    return len((set(words_in(name)) & set(words_in(other))) - ALL_VERBS)
