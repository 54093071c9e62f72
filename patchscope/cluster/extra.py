"""The libraries of the extra `cluster`, which are imported when they are first needed."""

from importlib import import_module
from types import ModuleType

from patchcore import InputError


def library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(f'This needs {name}. In Patchscope\'s folder, run: pip install ".[cluster]"') from error
