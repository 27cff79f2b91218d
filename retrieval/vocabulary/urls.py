from django.urls import path

from retrieval.vocabulary import views

app_name = "vocabulary"
urlpatterns = [
    path("suggestions/", views.suggestions, name="suggestions"),
    path("<slug:kind>/", views.listing, name="listing"),
    path("<slug:kind>/new/", views.term, name="new_term"),
    path("<slug:kind>/load/", views.load, name="load"),
    path("<slug:kind>/download/", views.download, name="download"),
    path("<slug:kind>/erase/", views.erase, name="erase"),
    path("<slug:kind>/<int:pk>/", views.term, name="term"),
    path("<slug:kind>/undo/<int:pk>/", views.undo, name="undo"),
]
