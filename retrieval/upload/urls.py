from django.urls import path

from retrieval.upload.views import batches, queries, redaction

app_name = "upload"
urlpatterns = [
    path("search/upload/", queries.upload, name="query"),
    path("upload/", batches.home, name="home"),
    path("upload/case/<uuid:token>/", batches.home, name="add_to_case"),
    path("upload/<uuid:batch>/", batches.drafts, name="drafts"),
    path("upload/<uuid:batch>/file/", batches.add_file, name="add_file"),
    path("upload/<uuid:batch>/finish/", batches.finish, name="finish"),
    path("upload/<uuid:batch>/settle/", batches.settle, name="settle"),
    path("upload/redact/case/<uuid:token>/", redaction.of_case, name="redact"),
    path("upload/redact/image/<uuid:token>/", redaction.of_image, name="redact_image"),
]
