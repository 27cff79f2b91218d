"""Large requests: refused before their body is read, or else kept once, in a file with no name."""

import tempfile
from contextlib import suppress
from typing import IO, Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from cbir_site.callers import is_for_api, refuse
from cbir_site.guards import interruptions


class RefuseUnreadBodies(MiddlewareMixin):
    """Stands before the CSRF check, which reads the form. The API checks its token first."""

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        declared = request.headers.get("Content-Length", "")
        size = int(declared) if declared.isdecimal() else 0
        if size > settings.MAX_BODY_BYTES:
            limit = settings.MAX_BODY_BYTES // 2**30
            response = refuse(request, 413, f"That is too large: the limit is {limit} GB.")
            response["Connection"] = "close"
            return response
        if size <= settings.SMALL_BODY_BYTES or is_for_api(request):
            return None
        if not request.user.is_authenticated:
            return interruptions.to_sign_in(request)
        if hasattr(view, "admits") and not view.admits(request.user):
            return refuse(request, 403, "Your account may not send files here.")
        return None

    def process_response(self, request: HttpRequest, answer: HttpResponseBase) -> HttpResponseBase:
        """Django closes the files that arrived whole, but not one whose sender left half way."""
        for handler in request.upload_handlers if request.method == "POST" else ():
            handler.upload_interrupted()
        return answer


class UnnamedFileUploadHandler(FileUploadHandler):
    """The file has no name, so that not even a crash can leave it behind."""

    arriving: IO[bytes] | None = None

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.arriving = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the request

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        assert self.arriving
        self.arriving.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile[bytes]:
        file, self.arriving = self.arriving, None
        assert file
        file.seek(0)
        return UploadedFile(file, self.file_name, self.content_type, file_size)

    def upload_interrupted(self) -> None:
        if self.arriving:
            with suppress(OSError):  # it is flushed first, and the disk may be full
                self.arriving.close()
