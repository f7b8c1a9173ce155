"""The source that is made for each target, to call its functions as members of struct target."""
import os

from ..tables import FUNCTIONS, SIMULATED_CALLS
from .binding import Binding, shape_of
from .calls import Call
from .target import Target

HEADER = '/* Written by heapproof for this target. */\n#include "target/target.h"\n'
CATCHING_HEADER = """/* Written by heapproof for this target. No exception gets past these. */
#include <cxxabi.h>
#include <errno.h>
#include <new>
#include <stddef.h>
#include <stdio.h>
#include <typeinfo>

extern "C" void fail_for_exception(const char *type, const char *what);

/* The harness jumps away from a finding, so it is told only after the handler has ended. */
template <class Call> static bool runs_out(bool may_run_out, Call call)
{
    const char *type;
    char what[200] = "";
    try {
        call();
        return false;
    } catch (const std::exception &error) {
        if (may_run_out && dynamic_cast<const std::bad_alloc *>(&error) != NULL)
            return errno = ENOMEM;
        type = typeid(error).name();
        snprintf(what, sizeof what, "%s", error.what());
    } catch (...) {
        type = abi::__cxa_current_exception_type()->name();
    }
    fail_for_exception(type, what[0] != 0 ? what : NULL);
    return true;
}
"""
# What a member returns for std::bad_alloc. From any other member, that too is a finding.
REFUSALS = {"void *": "NULL", "int": "ENOMEM", "bool": "false"}


def c_string(text: str) -> str:
    """Octal escapes keep quotes, backslashes and trigraphs text."""
    plain = b"/._-+ "
    return (
        '"'
        + "".join(
            chr(byte) if bytes([byte]).isalnum() or byte in plain else f"\\{byte:03o}"
            for byte in os.fsencode(text)
        )
        + '"'
    )


def own_names(binding: Binding, member: str) -> dict[str, Call]:
    return {f"own_{member}_{number}": bound for number, bound in enumerate(binding.ways(member))}


def declaration(name: str, bound: Call, is_library: bool) -> str:
    types = ", ".join(parameter.c_type for parameter in bound.parameters) or "void"
    if is_library:
        return f"static {bound.result.c_type} (*{name})({types});\n"
    label = c_string(f"subject_{bound.function.symbol}")
    return f"{bound.result.c_type} {name}({types}) __asm__({label});\n"


def calling(name: str, bound: Call, result: str) -> str:
    call = f"{name}({', '.join(map(str, bound.arguments))})"
    if result == "void":
        return f"{call}; return;"
    if bound.result.c_type.startswith("struct mallinfo"):
        return f"{bound.result.c_type} info = {call}; return (size_t)info.uordblks + info.hblkhd;"
    if bound.result.c_type == "void":
        return f"{call}; return {int(result == 'bool')};"
    return f"return {bound.success.format(call) if result == 'bool' else call};"


def wrapper(binding: Binding, member: str, is_library: bool) -> str:
    result, parameters = FUNCTIONS[member]
    ways = own_names(binding, member)
    first, *others = (calling(name, bound, result) for name, bound in ways.items())
    body = "".join(f"if (heapproof_choice({len(ways)}) == {number}) {{ {other} }} "
                   for number, other in enumerate(others, start=1))
    declarations = "".join(declaration(name, bound, is_library) for name, bound in ways.items())
    return f"\n{declarations}{result} call_{member}({parameters}) {{ {body}{first} }}\n"


def load_function(target: Target, binding: Binding, is_simulated: bool) -> str:
    rows = [row for row in SIMULATED_CALLS.values() if row.use not in ("", "malloc")]
    text = "".join(f'\nvoid for_{row.name}(void) __asm__("simulated_{row.simulated}");'
                   for row in rows)
    text += "\n\nstatic const struct replacement replacements[] = {\n"
    text += "".join(f'    {{"{row.name}", for_{row.name}}},\n' for row in rows)
    text += "    {NULL},\n};\n"
    text = (text if is_simulated else "") + "\nstatic void load(void)\n{\n"
    chosen = "replacements" if is_simulated else "NULL"
    text += f"    void *library = load_library({c_string(str(target.library))}, {chosen});\n"
    for member in binding.members:
        for name, bound in own_names(binding, member).items():
            text += f"    {name} = library_symbol(library, {c_string(bound.function.symbol)});\n"
    return text + "}\n"


def binding_source(target: Target, binding: Binding, is_simulated: bool) -> str:
    text, members = HEADER + "#include <heapproof/target.h>\n", []
    if kind := binding.mallinfo_member:
        text += (f"\nstruct mallinfo_of_{kind} {{ {kind} arena, ordblks, smblks, hblks, hblkhd, "
                 "usmblks, fsmblks, uordblks, fordblks, keepcost; };\n")
    for member in binding.members:
        text += wrapper(binding, member, target.library is not None)
        text += f"__typeof__(call_{member}) catching_{member};\n" if target.has_cxx else ""
        members.append(f".{member} = {'catching' if target.has_cxx else 'call'}_{member}")
    if target.library:
        text += load_function(target, binding, is_simulated)
        members.append(".load = load")
    return text + "\nconst struct target target = {\n    " + ",\n    ".join(members) + ",\n};\n"


def catching_source(binding: Binding) -> str:
    text = CATCHING_HEADER
    for member in binding.members:
        result, parameters = FUNCTIONS[member]
        call = f"call_{member}({', '.join(shape_of(member).operands)})"
        refusal = None if member == "check" else REFUSALS.get(result)
        body = f"runs_out(false, [&] {{ {call}; }});"
        if result != "void":
            body = (f"{result} result = {refusal or 0}; "
                    f"runs_out({int(bool(refusal))}, [&] {{ result = {call}; }}); return result;")
        text += f'\nextern "C" {result} call_{member}({parameters});\n'
        text += f'extern "C" {result} catching_{member}({parameters}) {{ {body} }}\n'
    return text
