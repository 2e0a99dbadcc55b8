"""Import TextAttack without its downloads."""

import logging
import os
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from modaudit.core.errors import InputError
from modaudit.core.files import cache_folder, write_text


def require_extra() -> None:
    if not all(map(find_spec, ("textattack", "greenlet"))):
        raise InputError("Attacks need the extra `attack`. In a clone: pip install '.[attack]'.")


def import_textattack() -> Any:
    require_extra()
    import nltk
    from huggingface_hub import constants  # noqa: F401 - fixes the hub's cache before TextAttack moves it
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    home = cache_folder() / "textattack"
    # The marker says that the downloads are done. The import fails without a list of stop words.
    write_text(home / "post_install_check_3", "")
    write_text(home / "nltk" / "corpora" / "stopwords" / "english", "\n".join(sorted(ENGLISH_STOP_WORDS)))
    nltk.data.path.insert(0, str(home / "nltk"))
    environment = dict(os.environ)
    os.environ["TA_CACHE_DIR"] = str(home)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            textattack = import_module("textattack")
    finally:
        # It points HF_HOME and XDG_CACHE_HOME at its own folder.
        os.environ.clear()
        os.environ.update(environment)
    textattack.shared.logger.setLevel(logging.ERROR)
    return textattack
