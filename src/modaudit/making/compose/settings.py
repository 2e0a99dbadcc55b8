"""The section `compose` of params.yaml."""

from pydantic import PositiveInt

from modaudit.core.schema import Name, Params, Schema

VARIED = ("stance", "speaker", "target", "cue", "typo")
"""The sets that change one thing in their seeds."""
HATE_TYPES = "hate-types"
COMPOSED = (*VARIED, HATE_TYPES)


class ComposeSettings(Schema):
    seeds: list[Name] = ["hatecheck", "starter", "covid-fake-news", "toxigen"]
    """Sets whose test rows are used, in this order, until there are enough."""
    statements: PositiveInt = 40
    """Per kind (hateful, false, true) in the stance set, and per label in the others."""
    frames: PositiveInt = 2
    """Pairs of an agreeing and a disagreeing frame per statement."""
    posts_per_type: PositiveInt | None = 240
    """Of each type of implicit hate in the set `hate-types`, and of harmless posts."""


class ComposeParams(Params):
    compose: ComposeSettings = ComposeSettings()
