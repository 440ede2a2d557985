"""Under sudo, the checks run as the service does, since root is permitted everything."""

import os
import pwd
import resource
from contextlib import suppress
from pathlib import Path

REAL_TIME_LIMIT = 50  # LimitRTPRIO= in the unit


def become_owner_of(data_dir: Path) -> str | None:
    """Takes on the folder's owner and works in it, for good. Returns that user, if it changed."""
    if os.geteuid() != 0 or not data_dir.is_dir() or data_dir.stat().st_uid == 0:
        return None
    try:
        owner = pwd.getpwuid(data_dir.stat().st_uid)
    except KeyError:
        return None
    with suppress(ValueError):  # a container may forbid it
        resource.setrlimit(resource.RLIMIT_RTPRIO, (REAL_TIME_LIMIT, REAL_TIME_LIMIT))
    os.chdir(data_dir)
    os.initgroups(owner.pw_name, owner.pw_gid)
    os.setgid(owner.pw_gid)
    os.setuid(owner.pw_uid)
    return owner.pw_name
