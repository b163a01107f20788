"""The channels of a result table, each with the spelling, index and unit that it first had."""

from fracspan._data.schema import ChannelSchema, get_channel_scale, get_match_keys


class OutputSchemaBuilder:
    """Accumulates the channels of recordings. Merging a schema again changes nothing."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # By match key, as are the units.
        self._units: dict[str, str | None] = {}
        self._first_keys_by_count: dict[int, list[str]] = {}
        self._results: dict[tuple[ChannelSchema, bool], ChannelSchema] = {}

    def merge_schema(self, schema: ChannelSchema, shares_columns: bool) -> ChannelSchema:
        """Add `schema`, and return the schema that its recording has in the table.

        `shares_columns` means that some columns are not named after a channel. The units of a
        recording whose names are all new are then matched by index.
        """
        if (arguments := (schema, shares_columns)) not in self._results:
            self._results[arguments] = self._merge_new_schema(schema, shares_columns)
        return self._results[arguments]

    def _merge_new_schema(self, schema: ChannelSchema, shares_columns: bool) -> ChannelSchema:
        keys = get_match_keys(schema.labels)
        unit_keys = keys
        if shares_columns and self._names.keys().isdisjoint(keys):
            unit_keys = self._first_keys_by_count.get(len(keys), keys)
        channels = list(zip(keys, unit_keys, schema.labels, schema.units, strict=True))
        target_units = {}
        for key, unit_key, name, unit in channels:
            target_units[key] = unit and (self._units.get(unit_key) or unit)
            get_channel_scale(name, unit, target_units[key])  # Raises before any state changes.
        self._first_keys_by_count.setdefault(len(keys), keys)
        for key, unit_key, name, _ in channels:
            self._names.setdefault(key, name)
            self._units[key] = self._units.get(unit_key) or target_units[key]
        ordered_keys = [key for key in self._names if key in target_units]
        return ChannelSchema(
            tuple(self._names[key] for key in ordered_keys),
            tuple(target_units[key] for key in ordered_keys),
            schema.rate,
        )
