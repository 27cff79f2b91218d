from django.urls import path

from retrieval.upload.views import batches, masks, queries, redaction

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
    path("upload/redact/waiting/", redaction.requests, name="redaction_requests"),
    path("upload/redact/case/<uuid:token>/dismiss/", redaction.dismiss, name="dismiss_redaction"),
    path("upload/<uuid:batch>/masks/", masks.of_batch, name="batch_masks"),
    path("upload/masks/case/<uuid:token>/", masks.of_case, name="case_masks"),
    path("upload/masks/image/<uuid:token>/", masks.of_image, name="image_masks"),
    path("upload/masks/image/<uuid:token>/original/", masks.original, name="original"),
    path("upload/masks/image/<uuid:token>/put-back/", masks.put_back, name="put_back"),
]
