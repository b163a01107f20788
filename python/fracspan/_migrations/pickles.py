"""The private module paths that stored pickles name, mapped to today's definitions."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# {module in the pickle: {name in the pickle: "module:name" today}}, all under `fracspan.`.
_MOVED_DEFINITIONS = {
    "_features.set": {"Column": "_features.feature_set:Column"},
    "_input.annotations": {"Annotation": "_data.annotations:Annotation"},
    "_input.matching": {"Montage": "_data.schema:ChannelSchema"},
    "_input.recording": {"Recording": "_migrations.recording:StoredRecording"},
    "_jobs.event_scores": {"EventScores": "_events.scoring:EventScores"},
    "_learning": {},
    "_learning.classify": {"Classification": "_training.classify:Classification"},
    "_learning.scores": {"Scores": "_training.metrics:Scores"},
    "sklearn._classifier_features": {"ClassifierFeatures": "sklearn._legacy:ClassifierFeatures"},
    "sklearn._view_learner": {
        "KernelLearner": "sklearn._legacy:KernelLearner",
        "PairedLearner": "sklearn._legacy:PairedLearner",
    },
}


def _create_alias_module(module_name: str, targets: dict[str, str]) -> ModuleType:
    def load_definition(name: str) -> Any:
        if name not in targets:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        target_module, _, target_name = targets[name].partition(":")
        return getattr(import_module(f"fracspan.{target_module}"), target_name)

    module = ModuleType(module_name)
    vars(module).update(__getattr__=load_definition, __path__=[])
    return module


def register_alias_modules() -> None:
    """Make the old paths importable. No definition loads until a pickle asks for it."""
    for name, targets in _MOVED_DEFINITIONS.items():
        sys.modules[f"fracspan.{name}"] = _create_alias_module(f"fracspan.{name}", targets)
