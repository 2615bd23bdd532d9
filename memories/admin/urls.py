"""The admin's addresses. Only a web server imports this, so editors' servers never load it."""

from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.urls import path

from memories.admin import audit, browsing, duplicates, editing, queue, tokens, verdicts
from memories.admin.figures import usage_page
from memories.admin.site import MemorySite
from memories.admin.users import AccountAdmin

_MEMORY = "memories/memoryrecord/<memory_id>/"

admin.autodiscover()
site = admin.site
assert isinstance(site, MemorySite)
site.unregister([User, Group])  # The three groups count by name: there is nothing to edit.
site.register(User, AccountAdmin)
site.pages |= {
    "review_queue": ("review/", queue.view),
    "review": ("review/decide/", verdicts.view),
    "duplicates": ("duplicates/", duplicates.view),
    "dismiss_pair": ("duplicates/dismiss/", duplicates.dismiss),
    "usage": ("usage/", usage_page),
    "memories": ("memories/memoryrecord/", browsing.memories),
    "memory_add": ("memories/memoryrecord/add/", editing.add),
    "memory_preview": ("memories/memoryrecord/preview/", editing.preview),
    "memory_detail": (_MEMORY, browsing.detail),
    "memory_history": (f"{_MEMORY}history/", browsing.history),
    "memory_change": (f"{_MEMORY}change/", editing.change),
    "memory_delete": (f"{_MEMORY}delete/", editing.delete),
    "memory_undelete": (f"{_MEMORY}undelete/", editing.undelete),
    "memory_pin": (f"{_MEMORY}pin/", editing.pin),
    "memory_restore": (f"{_MEMORY}restore/", editing.restore),
    "audit": ("memories/auditentry/", audit.view),
    "audit_export": ("memories/auditentry/export/", audit.export),
    "tokens": ("memories/token/", tokens.view),
    "token_add": ("memories/token/add/", tokens.create),
    "token_revoke": ("memories/token/<int:token_id>/revoke/", tokens.revoke),
}

urlpatterns = [path("", site.urls)]
