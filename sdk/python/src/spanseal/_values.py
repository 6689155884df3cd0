"""Turns Python values into attribute values. The collector does all fingerprinting and scanning."""

import contextlib
import dataclasses
import enum
import json
import re
import string
from collections.abc import Mapping, Sequence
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
    """Notes each piece of text that it fills in, under each name that led to it."""

    def __init__(self) -> None:
        self.pieces: list[dict[str, str]] = []
        self._fields: list[str] = []  # a format may hold further fields

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        self._fields.append(field_name)
        return super().get_field(field_name, args, kwargs)

    def format_field(self, value: object, format_spec: str) -> Any:
        if value is None:
            raise LookupError
        text = super().format_field(value.value if isinstance(value, enum.Enum) else value, format_spec)
        field = self._fields.pop()
        self.pieces.append(dict.fromkeys([field, *_names(field)], _sendable(text).strip(" '")))
        return text


def derive(templates: Mapping[str, str], arguments: Mapping[str, object]) -> str | None:
    """Fills each template whose values the call has. The collector sees where they came from, and masks secrets."""
    values, formatter = {}, _Template()
    for name, template in templates.items():
        with contextlib.suppress(LookupError, AttributeError, TypeError):
            values[name] = _sendable(formatter.vformat(template, (), arguments))
    return encode({"values": values, "from": formatter.pieces}) if values else None


def names_in(template: str) -> set[str]:
    """Returns the arguments that a template reads."""
    return {_names(field)[0] for _, field, _, _ in _Template().parse(template) if field is not None}


def _names(field: str) -> list[str]:
    return re.split(r"[.\[]", field.replace("]", ""))
