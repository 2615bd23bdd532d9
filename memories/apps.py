from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class MemoriesConfig(AppConfig):
    name = "memories"
    verbose_name = _("Memories")

    def ready(self) -> None:
        from django.contrib.auth.models import User
        from django.db.models.signals import m2m_changed, post_delete, post_save

        from memories.models import AuditEntry, Token
        from memories.sql.database import keep_spare_after

        for model in (User, Token, AuditEntry):
            post_save.connect(keep_spare_after, model)
        post_delete.connect(keep_spare_after, User)
        m2m_changed.connect(keep_spare_after, User.groups.through)
