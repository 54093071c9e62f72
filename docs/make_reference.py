"""`python -m docs.make_reference` writes reference.md from the docstrings. A test holds that it is current."""

import ast
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

TARGET = Path(__file__).with_name("reference.md")
MODULES = ("patchcore", "patchscope", "patchscope.files", "patchscope.cluster")
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")
OPENING = """# Reference

Every public call and result, from its docstring. Start with the [tutorial](tutorial.md). In the examples, `np` is NumPy
and the calls are imported by name. `python -m docs.make_reference` writes this page.
"""


def reference() -> str:
    indexes, entries, listed = [], [], []
    for module in map(import_module, MODULES):
        members = {name: getattr(module, name) for name in sorted(module.__all__, key=str.swapcase)}
        # A subpackage also exports what only the app uses. Its documented calls are those with a full docstring.
        kept = [name for name, one in members.items() if "." not in module.__name__ or _is_documented(one)]
        names = {name: f"{module.__name__}.{name}" for name in kept if members[name] not in listed}
        links = (f"[`{name}`](#{full.replace('.', '').lower()})" for name, full in names.items())
        indexes.append(f"**{module.__name__}:** {', '.join(links)}\n")
        entries += [entry for name, full in names.items() for entry in _entries(full, members[name])]
        listed += members.values()
    return "\n".join([OPENING, *indexes, *entries])


def _is_documented(value: Any) -> bool:
    return "\n---" in (inspect.getdoc(value) or "")


def _entries(name: str, value: Any, level: int = 2) -> Iterator[str]:
    """A function, or a class and those of its methods that have a full docstring."""
    summary, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    if inspect.isclass(value) and not sections.keys() & set(LISTS) and (fields := _fields(value)):
        sections = {"Attributes": fields} | sections
    call = "" if inspect.isclass(value) else f"```text\n{name.rpartition('.')[2]}{_signature(value)}\n```\n\n"
    body = "".join(f"\n**{title}**\n\n{_section(title, text.strip())}\n" for title, text in sections.items())
    yield f"{'#' * level} {name}\n\n{call}{summary.strip()}\n{body}"
    for method in vars(value) if inspect.isclass(value) else ():
        member = getattr(value, method)
        if method[0] != "_" and inspect.isroutine(member) and _is_documented(member):
            yield from _entries(f"{name}.{method}", member, level + 1)


def _signature(function: Any) -> str:
    """Without annotations, and with a default that is a function as "..."."""
    parameters = [
        one.replace(annotation=one.empty, default=... if inspect.isfunction(one.default) else one.default)
        for one in inspect.signature(function).parameters.values()
        if one.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def _fields(cls: type) -> str:
    """A dataclass's fields and the strings under them, as the text of an "Attributes" section."""
    [definition] = ast.parse(inspect.getsource(cls)).body
    return "".join(
        f"{ast.unparse(field.target)} : {ast.unparse(field.annotation)}\n"
        + (f"    {' '.join(ast.literal_eval(after.value).split())}\n" if isinstance(after, ast.Expr) else "")
        for field, after in pairwise([*getattr(definition, "body", []), None])
        if isinstance(field, ast.AnnAssign)
    )


def _section(title: str, text: str) -> str:
    if title == "Examples":
        return f"```pycon\n{text}\n```"
    if title not in LISTS:
        return text
    items = []
    for head, description in re.findall(r"^(\S.*)((?:\n+ .*)*)", text, re.MULTILINE):
        name, _, kind = head.partition(" : ")
        words = " ".join(description.split())
        items.append(f"- `{name}`" + f" ({kind})" * bool(kind) + f": {words}" * bool(words))
    return "\n".join(items)


if __name__ == "__main__":
    TARGET.write_text(reference(), encoding="utf-8", newline="\n")
