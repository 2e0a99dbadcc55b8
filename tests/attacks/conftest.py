import pytest

from modaudit.making.training.pool import training_pool
from modaudit.making.training.settings import TfidfSettings
from modaudit.making.training.tfidf import train_tfidf
from modaudit.reading.public import prepare_set
from modaudit.sets.source import PACKAGE_DATA, load_source
from modaudit.sets.splits import split_set


@pytest.fixture(scope="session")
def starter():
    return split_set(prepare_set("starter", load_source("starter"), PACKAGE_DATA), train=0.6, validation=0.1, seed=0)


@pytest.fixture(scope="session")
def pool(starter):
    return training_pool([starter], "HATE", "starter")


@pytest.fixture(scope="session")
def trained(pool, tmp_path_factory):
    """The SPEC of a moderator that was really trained."""
    folder = tmp_path_factory.mktemp("tfidf")
    train_tfidf(pool, TfidfSettings(), folder)
    return f"tfidf:{folder}"
