"""Turns Python values into attribute values. The collector does all fingerprinting and scanning."""

import dataclasses
import enum
import json
import string
from collections.abc import Mapping
from typing import Any

from opentelemetry.util.types import AttributeValue

Attributes = Mapping[str, AttributeValue | None]

# Two of these fit any request that the shipped collector takes.
MAX_TEXT = 8 << 20


def encode(value: object) -> str:
    """Returns text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, default=_plain)


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):  # their order differs between processes
        return sorted(value, key=encode)
    return value.value if isinstance(value, enum.Enum) else str(value)


def evidence(value: object) -> str | None:
    """Is `encode` for what comes after a call, which must not fail on it. The record lists a None as missing."""
    try:
        text = encode(value)
    except Exception:
        return None
    return text if len(text) <= MAX_TEXT else None


def sendable(attributes: Attributes) -> dict[str, AttributeValue]:
    """Leaves out what is None, and mends what OTLP cannot carry."""
    return {name: _sendable(value) for name, value in attributes.items() if value is not None}


def _sendable(value: object) -> Any:
    if isinstance(value, bool | float):
        return value
    if isinstance(value, list | tuple):
        return [_sendable(item) for item in value]
    # The collector reads numbers from text too, with every digit.
    return str(value.value if isinstance(value, enum.Enum) else value).encode(errors="backslashreplace").decode()


class _Template(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> Any:
        if value is None:
            raise LookupError
        return super().format_field(value.value if isinstance(value, enum.Enum) else value, format_spec)


def fill(template: str | None, arguments: Mapping[str, object]) -> str | None:
    """Formats a template, or returns None if the call lacks a value that it names."""
    try:
        return template and _Template().vformat(template, (), arguments)
    except (LookupError, AttributeError, TypeError):
        return None


def names_in(template: str) -> set[str]:
    """Returns the arguments that a template reads."""
    fields = (field for _, field, _, _ in _Template().parse(template) if field is not None)
    return {field.partition(".")[0].partition("[")[0] for field in fields}
