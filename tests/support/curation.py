"""Sending the case editor's form as a browser would."""

import json

from django.urls import reverse


def edit_url(case):
    return reverse("curation:edit", args=[case.token])


def fields_of(response):
    values = {field.name: field.value() for field in response.context["form"]}
    return {name: "" if value is None else value for name, value in values.items()}


def open_editor(client, case):
    return fields_of(client.get(edit_url(case)))


def send(client, case, opened=None, **changes):
    """Save the form as it was `opened`, by default just now, with some fields changed."""
    changes = {
        name: json.dumps(value) if isinstance(value, list | dict) else value
        for name, value in changes.items()
    }
    response = client.post(edit_url(case), (opened or open_editor(client, case)) | changes)
    case.refresh_from_db()
    return response


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
