"""The TOML file of --config."""

import os
import tomllib
from typing import Any

from ruletide.errors import InputError, require


def read_job_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A TOML file's options by their Python names. `input` holds the input paths."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            options = tomllib.loads(file.read())
    except OSError as error:
        raise InputError(f"Cannot read the job file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The job file {path} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'The job file {path} is not valid TOML: {error}. Lines look like: items = "basket"') from None
    named = {name.lower().replace("-", "_"): value for name, value in options.items()}
    require(len(named) == len(options), f"The job file {path} gives one option under two spellings. Keep one.")
    return named
