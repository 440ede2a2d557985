"""One module for each sensor, named as in the `fitted` setting. Each defines `DRIVER`."""

import pkgutil
from functools import cache


@cache
def chip_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(__path__))
