"""Django's secret key: made on first use, and kept in the SQL database."""

import secrets
from functools import cache


@cache
def secret_key() -> str:
    # Settings import this module, and models cannot be imported that early.
    from memories import runtime
    from memories.models import SigningKey

    with runtime.default_workspace().database.use():
        key, _ = SigningKey.objects.get_or_create(
            pk=1, defaults={"value": secrets.token_urlsafe(48)}
        )
    return key.value
