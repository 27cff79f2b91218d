from cbir_site.models import User
from retrieval.models import Image
from teaching.models.submissions import Submission


def is_shared_with(user: User, image: Image) -> bool:
    return not image.case_id and Submission.objects.shared_with(user).filter(image=image).exists()
