"""The symbols that a link lacks, as one list."""
import re

from ..errors import CannotRun
from .recipe import Recipe

# The linker names an object once, and then each reference that it has.
OBJECT_OR_SYMBOL = re.compile(r"(?:^|: )(\d+\.o):|undefined references? to [`'](.+)'", re.MULTILINE)


def missing_symbols(recipe: Recipe, linker_output: str) -> CannotRun | None:
    names = dict(zip(recipe.objects, recipe.target.labels))
    users: dict[str, dict[str, None]] = {}
    user = "the harness"
    for file, symbol in OBJECT_OR_SYMBOL.findall(linker_output):
        if symbol:
            users.setdefault(symbol, {})[user] = None
        else:
            user = names.get(file, file)
    if not users:
        return None
    lines = [f"  {symbol}, for {', '.join(files)}" for symbol, files in sorted(users.items())]
    return CannotRun("\n".join([
        f"{recipe.target.name} uses {', '.join(sorted(users))}, which none of its files defines: "
        "name the missing source too, or define it in an adapter", *lines]))
