from django.contrib.auth.views import LoginView
from django.urls import include, path

from cbir_site.accounts import signing_in

handler500 = "cbir_site.outages.server_error"

urlpatterns = [
    path("accounts/sign-in/", LoginView.as_view(redirect_authenticated_user=True), name="login"),
    path("accounts/sign-out/", signing_in.sign_out, name="logout"),
    path("accounts/resume/", signing_in.resume, name="resume"),
    path("accounts/session/", signing_in.session, name="session"),
    path("accounts/password/", signing_in.ChangePassword.as_view(), name="password_change"),
    path("accounts/", include("cbir_site.accounts.urls")),
    path("", include("retrieval.urls")),
    path("", include("teaching.urls")),
]
