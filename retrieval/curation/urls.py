from django.urls import path

from retrieval.curation.views import bulk, editor, lists, panels, tools

app_name = "curation"
urlpatterns = [
    path("", lists.home, name="home"),
    path("bulk/", bulk.edit, name="bulk"),
    path("bulk/<uuid:token>/undo/", bulk.undo, name="undo"),
    path("second-look/", lists.doubts, name="second_look"),
    path("second-look/<uuid:token>/", lists.confirm, name="confirm"),
    path("wordings/", panels.wordings, name="wordings"),
    path("preview/", panels.preview, name="preview"),
    path("cases/<uuid:token>/", editor.edit, name="edit"),
    path("cases/<uuid:token>/similar/", panels.similar, name="similar"),
    path("cases/<uuid:token>/comments/", panels.comment, name="comment"),
    path("cases/<uuid:token>/comments/delete/", panels.delete_comment, name="delete_comment"),
    path("cases/<uuid:token>/history/", panels.earlier_versions, name="history"),
    path("cases/<uuid:token>/strike/", tools.strike, name="strike"),
    path("cases/<uuid:token>/join/", tools.join, name="join"),
    path("cases/<uuid:token>/erase/", tools.erase, name="erase"),
]
