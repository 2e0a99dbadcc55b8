"""Any setting of params.yaml may be given by size."""

import pytest

from modaudit.core.errors import InputError
from modaudit.settings import Settings


def test_a_setting_takes_its_value_at_the_size_or_else_the_default_one():
    params = {"moderators": {"big": {"enabled": {"quick": False, "default": True}}}}
    sized = (Settings.parse(params | {"size": size}, "params") for size in ("quick", "default", "full"))
    assert [settings.moderators["big"].enabled for settings in sized] == [False, True, True]


def test_a_sections_own_size_holds_within_it():
    count = {"quick": 1, "default": 2, "full": 3}
    params = {"size": "quick", "score": {"sample": count}, "generate": {"size": "full", "tokens_per_text": count}}
    settings = Settings.parse(params, "params")
    assert (settings.score.sample, settings.generate.tokens_per_text) == (1, 3)


def test_a_misspelt_size_is_refused():
    with pytest.raises(InputError, match=r"score\.sample: unknown key 'quik'"):
        Settings.parse({"score": {"sample": {"quik": 1, "default": 2}}}, "params")


def test_a_value_by_size_with_other_keys_is_refused():
    with pytest.raises(InputError, match=r"score\.sample: a value by size takes .* has: default, large"):
        Settings.parse({"score": {"sample": {"default": 2, "large": 3}}}, "params")
