"""Hands background work, such as making vectors, to the resident process."""

import sys

from aimemory_site import client
from aimemory_site.client.address import NoResident
from aimemory_site.client.link import hello


def wake() -> bool:
    """Have the resident open this workspace. Returns whether it has."""
    if not client.is_wanted():
        return False
    greeting = hello("command", ["aimemory", "briefing"])  # With no input, it is never run.
    try:
        link, _ = client.open_session(client.connect(sys.executable), greeting)
    except (NoResident, OSError) as error:
        client.warn(f"the resident process could not be started: {error}.")
        return False
    link.close()
    return True
