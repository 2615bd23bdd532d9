from django.apps import AppConfig


class SyncConfig(AppConfig):
    name = "sync"

    def ready(self) -> None:
        from memories.sql.mirror import mirrored
        from sync.sql.conflict_rows import mirror_conflicts

        mirrored.connect(mirror_conflicts)
