"""The site's settings with no workspace or database of their own: each caller brings one."""

from aimemory_site.settings import *  # noqa: F403
from memories.errors import Misconfigured

AIMEMORY = Misconfigured("The resident process has no workspace of its own.")
DATABASES = {}
