from memories.models.access import LoginAttempt, SentForm, SigningKey, Token
from memories.models.audit import AuditEntry
from memories.models.mirror import MemoryRecord, MirrorState
from memories.models.usage import Recall, RecalledMemory

__all__ = [
    "AuditEntry",
    "LoginAttempt",
    "MemoryRecord",
    "MirrorState",
    "Recall",
    "RecalledMemory",
    "SentForm",
    "SigningKey",
    "Token",
]
