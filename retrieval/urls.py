from django.urls import include, path

urlpatterns = [
    path("", include("retrieval.search.urls")),
    path("", include("retrieval.viewing.urls")),
    path("", include("retrieval.operations.urls")),
    path("", include("retrieval.upload.urls")),
    path("curate/", include("retrieval.curation.urls")),
    path("vocabulary/", include("retrieval.vocabulary.urls")),
    path("transfer/", include("retrieval.transfer.urls")),
    path("demo/", include("retrieval.demo.urls")),
    path("lab/", include("retrieval.lab.urls")),
    path("accounts/tokens/", include("retrieval.tokens.urls")),
    path("api/", include("retrieval.api.urls")),
]
