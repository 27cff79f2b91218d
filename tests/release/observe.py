"""Prints what a site holds, as its users see it. Any release can run this."""

import hashlib
import json
import os
from pathlib import Path

from django.db import connection
from django.test import Client

from cbir_site.models import User

client = Client(SERVER_NAME="localhost")


def cases(token):
    def get(path):
        response = client.get(f"/api{path}", headers={"Authorization": f"Bearer {token}"})
        assert response.status_code == 200, (path, response.content)
        return response

    described = {}
    for listed in get("/cases?limit=100").json()["items"]:
        case = described[listed["reference"]] = get(f"/cases/{listed['id']}").json()
        for image in case["images"]:
            picture = get(f"/images/{image['id']}/display.png").content
            image["picture"] = hashlib.sha256(picture).hexdigest()
    return described


def tables():
    def cell(value):
        return bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)

    rows = {}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            names = [column[0] for column in cursor.description]
            every = [dict(zip(names, map(cell, row), strict=True)) for row in cursor.fetchall()]
            rows[table] = {row[names[0]]: row for row in every}
    return rows


def as_user(username, path):
    client.force_login(User.objects.get(username=username))
    return client.get(path, follow=True)


seen = {"tables": tables()}
if saved := os.environ.get("BOOKMARKS"):
    bookmarks = json.loads(Path(saved).read_text())
    seen["gradebook"] = as_user("staff", bookmarks["gradebook"]).text
    seen["cases"] = cases(bookmarks["token"])
    if os.environ.get("VISIT"):
        seen["pages"] = {
            f"{path} as {username}": as_user(username, path).status_code
            for username, paths in bookmarks["pages"].items()
            for path in paths
        }
else:
    from retrieval.tokens.service import issue

    seen["cases"] = cases(issue(User.objects.create_superuser("observer"), "observing"))
print(json.dumps(seen))
