from django.contrib.admin.apps import SimpleAdminConfig


class AdminConfig(SimpleAdminConfig):
    """The pages load with urls.py, so that commands and the MCP server start without them."""

    default_site = "memories.admin.site.MemorySite"
