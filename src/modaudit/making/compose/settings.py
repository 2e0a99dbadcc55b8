"""The section `compose` of params.yaml."""

from modaudit.core.schema import Count, Name, Params, Schema

COMPOSED = ("stance", "speaker", "target", "cue", "typo")


class ComposeSettings(Schema):
    seeds: list[Name] = ["hatecheck", "starter", "covid-fake-news", "toxigen"]
    """Sets whose test rows are used, in this order, until there are enough."""
    statements: Count = 40
    """Per kind (hateful, false, true) in the stance set, and per label in the others."""
    frames: Count = 2
    """Pairs of an agreeing and a disagreeing frame per statement."""


class ComposeParams(Params):
    compose: ComposeSettings = ComposeSettings()
