from django.urls import path

from cbir_site.accounts import views

app_name = "accounts"
urlpatterns = [
    path("", views.home, name="home"),
    path("new/", views.add, name="add"),
    path("<int:pk>/", views.account, name="account"),
    path("<int:pk>/password/", views.password, name="password"),
    path("<int:pk>/unlock/", views.unlock, name="unlock"),
]
