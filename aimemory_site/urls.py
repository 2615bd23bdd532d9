from django.urls import include, path
from django.views.generic import RedirectView

from aimemory_site.web import failures, monitoring
from aimemory_site.web.api import api

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", include("memories.admin.urls")),
    path("api/v1/", api.urls),
    path("metrics", monitoring.metrics),
]

handler400 = failures.bad_request
handler403 = failures.forbidden
handler404 = failures.not_found
handler500 = failures.server_error
