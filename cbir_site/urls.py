from django.contrib.auth.views import LoginView
from django.urls import include, path

from cbir_site import admin, views

handler500 = "cbir_site.outages.server_error"

urlpatterns = [
    path("accounts/sign-in/", LoginView.as_view(redirect_authenticated_user=True), name="login"),
    path("accounts/sign-out/", views.sign_out, name="logout"),
    path("accounts/resume/", views.resume, name="resume"),
    path("accounts/session/", views.session, name="session"),
    path("accounts/password/", views.ChangePassword.as_view(), name="password_change"),
    path("admin/", admin.site.urls),
    path("", include("retrieval.urls")),
    path("", include("teaching.urls")),
]
