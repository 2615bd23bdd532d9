"""Hatchling, behind a check of the Python and the processor. An installer runs this first, so a
system with no wheels gets one line of advice instead of the resolver's error."""

from hatchling.build import *  # noqa: F403

from aimemory_site.bootstrap import refuse_unsupported_system

refuse_unsupported_system()
