from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm, UsernameField
from django.db.models import Q, QuerySet

from cbir_site.caseless import Folded
from cbir_site.models import Role, User


def _role_field() -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        choices=Role.choices,
        coerce=Role,
        initial=Role.STUDENT,
        help_text="Staff upload cases and teach. Curators also publish, and manage accounts.",
    )


class AccountFilter(forms.Form):
    name = forms.CharField(required=False, max_length=150, label="Name, username or email")
    role = forms.ChoiceField(required=False, choices=[("", "Any"), *Role.choices])
    state = forms.ChoiceField(
        required=False, choices=[("", "Any"), ("active", "Active"), ("inactive", "Inactive")]
    )

    def accounts(self) -> QuerySet[User]:
        if not self.is_valid():
            return User.objects.none()
        asked = self.cleaned_data
        found = User.objects.with_role(Role(asked["role"])) if asked["role"] else User.objects.all()
        if asked["state"]:
            found = found.filter(is_active=asked["state"] == "active")
        for word in asked["name"].split():
            fields = ("username", "first_name", "last_name", "email")
            found = found.filter(Q(*[(f"{f}__icontains", word) for f in fields], _connector=Q.OR))
        return found.prefetch_related("groups").order_by(Folded("username"), "pk")


class NewAccountForm(UserCreationForm[User]):
    role = _role_field()
    field_order = ["username", "first_name", "last_name", "email", "role"]

    class Meta(UserCreationForm.Meta):
        model = User
        fields = ["username", "first_name", "last_name", "email"]  # type: ignore[assignment]
        help_texts = {"username": "Letters, digits and @ . + - _"}


class AccountForm(forms.ModelForm[User]):
    role = _role_field()
    field_order = ["username", "first_name", "last_name", "email", "role"]

    class Meta:
        model = User
        fields = ["username", "first_name", "last_name", "email", "is_active"]
        field_classes = {"username": UsernameField}
        help_texts = {
            "username": "",
            "is_active": "An inactive account cannot sign in or use the API. Its work is kept.",
        }

    def __init__(self, data: Any, *, instance: User) -> None:
        super().__init__(data, instance=instance, initial={"role": instance.role})

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        others = User.objects.exclude(pk=self.instance.pk).filter(username__iexact=username)
        if "username" in self.changed_data and others.exists():
            raise forms.ValidationError("Another account has that username.")
        return username
