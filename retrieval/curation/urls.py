from django.urls import path

from retrieval.curation.views import editor, lists

app_name = "curation"
urlpatterns = [
    path("", lists.home, name="home"),
    path("bulk/", lists.bulk_edit, name="bulk"),
    path("second-look/", lists.doubts, name="second_look"),
    path("second-look/<uuid:token>/", lists.confirm, name="confirm"),
    path("cases/<uuid:token>/", editor.edit, name="edit"),
    path("cases/<uuid:token>/similar/", editor.similar, name="similar"),
    path("cases/<uuid:token>/comments/", editor.comment, name="comment"),
    path("cases/<uuid:token>/restore/", editor.restore, name="restore"),
    path("cases/<uuid:token>/erase/", editor.erase, name="erase"),
]
