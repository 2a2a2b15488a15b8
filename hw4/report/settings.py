"""The report's settings: notebooks/settings.toml, and a file that overrides some of its keys."""

import datetime
import json
import math
import os
import tomllib
from dataclasses import asdict, dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from hw4 import assignment
from hw4.maxent.templates import check
from hw4.system import files
from hw4.system.errors import Hw4Error
from hw4.transitions import PLACES

NOTEBOOKS = (files.CHECKOUT or files.PACKAGE) / "notebooks"


@dataclass(frozen=True)
class Settings:
    """What the first page says, and the assignment's model. The defaults are the handout's."""

    title: str = ""
    author: str = ""
    course: str = ""
    date: str = ""
    templates: tuple[str, ...] = assignment.TEMPLATES
    cutoff: int = assignment.CUTOFF
    penalty: float = assignment.PENALTY

    def toml(self) -> str:
        """A file that gives these settings. TOML writes text, numbers and lists as JSON does."""
        values = asdict(self).items()
        return "".join(f"{key} = {json.dumps(each, ensure_ascii=False)}\n" for key, each in values)


def current(override: str | Path | None = None) -> Settings:
    """The settings as they are saved now. A build names its `override` in HW4_SETTINGS."""
    settings = Settings()
    for path in filter(None, [NOTEBOOKS / "settings.toml", override or os.getenv("HW4_SETTINGS")]):
        text = b"".join(files.read_utf8(path)).decode()
        try:
            given = {key: _checked(key, value) for key, value in tomllib.loads(text).items()}
        except (tomllib.TOMLDecodeError, Hw4Error) as error:
            raise Hw4Error(f"{path}: {error}") from None
        settings = replace(settings, **given)
    return settings


def _checked(key: str, value: Any) -> Any:
    keys = [field.name for field in fields(Settings)]
    if key not in keys:
        nearest = get_close_matches(key.lower(), keys, 1)
        advice = f"did you mean {nearest[0]}?" if nearest else f"there are {', '.join(keys)}"
        raise Hw4Error(f"there is no setting {key!r}; {advice}")
    if key == "templates":
        check(value if isinstance(value, list) else [], PLACES)
        return tuple(value)
    if key == "cutoff":
        if type(value) is not int or value < 1:
            raise Hw4Error(f"cutoff must be a whole number, 1 or more, and not {value!r}")
        return value
    if key == "penalty":
        if type(value) not in (int, float) or not 0 <= value < math.inf:
            raise Hw4Error(f"penalty must be a number, 0 or more, and not {value!r}")
        return float(value)
    if not isinstance(value, str | datetime.date):
        raise Hw4Error(f"{key} must be text in quotes, and not {value!r}")
    return " ".join(str(value).split())
