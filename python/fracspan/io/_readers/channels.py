"""Channels of the formats that declare signals, so that only a name can exclude one."""

from fracspan._input.source import Channel
from fracspan._input.tables.column_names import get_role_by_name


def make_channel(name: str, rate: float, length: int, unit: str | None) -> Channel:
    """Return a channel, which is excluded if its name is that of a marker, a time or a speed."""
    if name == "-":
        return Channel(name, "a placeholder", rate, length, unit=unit)
    # These formats have no id column, and `Id` is a motor current.
    role = None if name.casefold() == "id" else get_role_by_name(name)
    return Channel(name, role, rate, length, unit=unit, is_excluded_signal=role == "rpm")
