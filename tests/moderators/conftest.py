import pytest
import tiny_models

from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings


@pytest.fixture
def build():
    """The moderator of a SPEC, with the keys of an entry."""
    return lambda spec, **entry: specs.build(specs.resolve("it", {"it": ModeratorSettings(spec=spec, **entry)}))


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder with one tiny model of each kind. Do not change them."""
    folder = tmp_path_factory.mktemp("models")
    for kind in ("classifier", "entailment", "decoder", "encoder_decoder"):
        getattr(tiny_models, kind)(folder / kind)
    return folder
