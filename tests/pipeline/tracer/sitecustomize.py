"""Python imports this at start-up. In a stage, it records the project's files and the params that are read."""

import atexit
import json
import os
import sys
from pathlib import Path, PurePath

files, params, keys = set(), set(), {}


def note_opened(event, arguments):
    if event == "open" and isinstance(arguments[0], str):
        files.add(arguments[0])


def noting_fspath(path):
    """Arrow and the tokenizers open files in native code, which no audit hook sees."""
    if sys._getframe(1).f_globals.get("__name__") not in ("pathlib", "pathlib._local", "glob", "os", "posixpath"):
        files.add(str(path))
    return str(path)


def name_sections(section, prefix=""):
    keys[id(section)] = prefix
    for name, value in section.__dict__.items():
        if isinstance(value, Schema):
            name_sections(value, f"{prefix}{name}.")
    return section


def noting_getattribute(section, name):
    value = object.__getattribute__(section, name)
    if id(section) in keys and name in type(section).model_fields and not isinstance(value, Schema):
        params.add(keys[id(section)] + name)
    return value


def write_trace():
    found = (Path(name).absolute() for name in list(files))
    inside = [path.relative_to(Path.cwd()) for path in found if path.is_relative_to(Path.cwd()) and path.is_file()]
    trace = {"command": " ".join(sys.orig_argv[1:]), "files": list(map(str, inside)), "params": list(params)}
    folder = Path(os.environ["STAGE_TRACES"])
    folder.mkdir(exist_ok=True)
    (folder / f"{os.getpid()}.json").write_text(json.dumps(trace))


if any(argument.startswith("stages/") for argument in sys.orig_argv[1:2]):
    from modaudit.core.schema import Params, Schema

    parse, loaded = Params.parse.__func__, []

    def noting_parse(model, *arguments):
        loaded.append(name_sections(parse(model, *arguments)))  # Kept, so that no other object gets its id.
        return loaded[-1]

    Params.parse = classmethod(noting_parse)
    Schema.__getattribute__ = noting_getattribute
    PurePath.__fspath__ = noting_fspath
    sys.addaudithook(note_opened)
    atexit.register(write_trace)
