"""Arguments that travel as lists and are passed as numpy arrays."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import Any

_MARK = "@array"


def marked(arguments: Mapping[str, Any], roles: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: {_MARK: value} if roles.get(name) == "array" else value
        for name, value in arguments.items()
    }


def with_arrays(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: import_module("numpy").array(value[_MARK])
        if type(value) is dict and _MARK in value
        else value
        for name, value in arguments.items()
    }
