from bs4 import BeautifulSoup
from django.test import Client

from tests.support.archive import PASSWORD


class Browser(Client):
    """Sends forms as a page gives them, hidden fields included."""

    def __init__(self, user=None):
        super().__init__(enforce_csrf_checks=True, headers={"Accept": "text/html"})
        if user:
            self.sign_in(user)

    def sign_in(self, user):
        form = self.form("/accounts/sign-in/")
        assert self.send(form, username=user.username, password=PASSWORD).status_code == 302

    def form(self, page, selector="main form"):
        page = self.get(page) if isinstance(page, str) else page
        form = BeautifulSoup(page.content, "html.parser").select_one(selector)
        hidden = {field["name"]: field.get("value", "") for field in form.select("[type=hidden]")}
        path = page.wsgi_request.path
        return form.get("action", path), hidden, f"http://testserver{path}"

    def send(self, form, headers=None, **typed):
        action, hidden, referrer = form
        return self.post(action, hidden | typed, headers={"Referer": referrer} | (headers or {}))

    def twin(self):
        """The same browser, before an answer has changed its cookies."""
        twin = Browser()
        twin.cookies.load({name: cookie.value for name, cookie in self.cookies.items()})
        return twin
