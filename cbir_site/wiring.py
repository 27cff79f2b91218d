"""What is connected to what, where a lower layer needs a higher one. `cbir_site.hooks` reads it."""

#: Each takes a student, and returns the ids of published cases to keep from them for a while.
WITHHOLDING_RULES = ["teaching.assignments.withholding.withheld"]

#: Each takes a user and an image, and says whether to show pixels that are otherwise hidden.
SHARING_RULES = [
    "teaching.assignments.withholding.shows_question",
    "teaching.submissions.sharing.is_shared_with",
]

#: Each returns features that every key image gets, besides those of T, C and F.
FEATURE_PROVIDERS = ["retrieval.learning.features.standard"]

#: Each gets something that a default method needs, such as a model, if it can.
SEARCH_PREPARERS = ["retrieval.learning.training.fetch_model_on_first_use"]

#: The kinds of job that must be over before every default method can find a new case.
SEARCH_JOB_KINDS = ["features", "refit"]
