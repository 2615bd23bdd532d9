"""The check of the resident process. It starts none."""

import os

from aimemory_site import client
from aimemory_site.client import control
from aimemory_site.client.address import Address, NoResident
from aimemory_site.doctor.findings import OK, PROBLEM, Finding

_FIX = "Run `aimemory stop`, or set AIMEMORY_HOME to a folder of your own that you can write."


def check_resident() -> list[Finding]:
    if not client.is_wanted():
        why = "AIMEMORY_RESIDENT, DATABASE_URL or a store on S3"
        return [Finding(OK, f"Not used, because of {why}: each process works by itself.")]
    address = Address()
    try:
        if found := control.status(address):
            facts = f"Clients: {found['clients']}. Open stores: {found['stores']}."
            return [Finding(OK, f"Process {found['pid']} answers. {facts} Log: {found['log']}")]
        address.prepare()
        if not os.access(address.folder, os.W_OK):
            raise NoResident(f"{address.folder} cannot be written")
        if control.is_running(address):
            raise NoResident("it is running, but its socket is gone")
    except (NoResident, OSError) as reason:
        return [Finding(PROBLEM, f"The resident process cannot be used: {reason}.", _FIX)]
    return [Finding(OK, f"None is running. One starts at first need, in {address.folder}.")]
