"""Limits, with their values from the Rust constants that data/limits.toml names."""

import re
from datetime import timedelta

from ..constants import Value, value_of
from ..markdown import table
from ..project import SourceError, read_data

PLACEHOLDER = re.compile(r"\{(?P<name>[A-Z_0-9]+)(?:@(?P<hint>[\w./-]+))?(?::(?P<unit>\w+))?\}")
SIZES = [(1 << 20, "MiB"), (1 << 10, "KiB"), (1, "bytes")]
TIMES = [
    (timedelta(days=1), "days"),
    (timedelta(hours=1), "h"),
    (timedelta(minutes=1), "min"),
    (timedelta(seconds=1), "s"),
    (timedelta(milliseconds=1), "ms"),
]


def render() -> list[str]:
    data = read_data("limits")
    failures = []

    def fill(placeholder: re.Match[str]) -> str:
        try:
            value = value_of(placeholder["name"], placeholder["hint"] or "")
            return show(value, placeholder["unit"] or "")
        except SourceError as error:
            failures.append(f"{placeholder[0]} in scripts/reference/data/limits.toml: {error}")
            return ""

    blocks = ["# Limits", data["intro"]]
    for group in data["groups"]:
        rows = table(["What", "Limit", "Beyond it"], group["limits"])
        blocks += [f"## {group['title']}", group.get("intro", ""), rows]
    blocks = [PLACEHOLDER.sub(fill, block) for block in blocks]
    if failures:
        raise SourceError(*dict.fromkeys(failures))
    return blocks


def show(value: Value, unit: str) -> str:
    if isinstance(value, int) and unit == "":
        return f"{value:,}"
    if isinstance(value, int) and unit == "bytes":
        return next(f"{value // size:,} {name}" for size, name in SIZES if value % size == 0)
    if isinstance(value, int) and unit == "seconds":
        return show_time(timedelta(seconds=value))
    if isinstance(value, timedelta) and unit == "":
        return show_time(value)
    if isinstance(value, timedelta) and unit == "rate":
        return f"{timedelta(seconds=1) // value:,}"
    raise SourceError(f"the value {value} cannot be shown with the unit '{unit}'")


def show_time(time: timedelta) -> str:
    """In the largest unit that divides it. A single day reads better as 24 h."""
    for length, name in TIMES:
        if not time % length and (name != "days" or time > length):
            return f"{time // length:,} {name}"
    return f"{time / timedelta(milliseconds=1):g} ms"
