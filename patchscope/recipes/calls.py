"""Function calls as values. The same list is run for a result, and printed as the Python that reproduces it."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from types import SimpleNamespace
from typing import Any


class Name(str):
    """An argument that is a variable, or an attribute of one, such as "picture.pixels"."""

    __repr__ = str.__str__


class Call:
    """`target = function(*arguments, **options)`, for a public function of either package. None is left out."""

    def __init__(self, target: str, function: Callable[..., Any], *arguments: object, **options: object) -> None:
        self.target, self.function, self.arguments = target, function, arguments
        self.options = {name: value for name, value in options.items() if value is not None}

    def __str__(self) -> str:
        arguments = [*map(repr, self.arguments), *(f"{name}={value!r}" for name, value in self.options.items())]
        package = self.function.__module__.partition(".")[0]
        return f"{self.target} = {package}.{self.function.__qualname__}({', '.join(arguments)})"

    def evaluate(self, variables: SimpleNamespace, **more: object) -> Any:
        def value(argument: object) -> object:
            return attrgetter(argument)(variables) if isinstance(argument, Name) else argument

        options = {name: value(option) for name, option in self.options.items()}
        return self.function(*map(value, self.arguments), **options, **more)


def run(calls: Iterable[Call], **given: object) -> SimpleNamespace:
    """The variables after the calls."""
    variables = SimpleNamespace(**given)
    for call in calls:
        setattr(variables, call.target, call.evaluate(variables))
    return variables
