from django.urls import path

from retrieval.search import views

app_name = "search"
urlpatterns = [
    path("", views.home, name="home"),
    path("search/forget/<uuid:token>/", views.forget, name="forget"),
    path("search/progress/", views.progress, name="progress"),
]
