from django.urls import path

from retrieval.demo import views

app_name = "demo"
urlpatterns = [
    path("samples/<slug:key>.jpg", views.sample, name="sample"),
    path("samples/<slug:key>/search/", views.search, name="search"),
    path("remove/", views.remove, name="remove"),
]
