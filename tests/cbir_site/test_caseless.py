import pytest
from django.db.models import F

from cbir_site.caseless import Folded, fold
from cbir_site.models import User

pytestmark = pytest.mark.django_db
SAME = [
    ("Smith", "sMITH"),
    ("Ólafsdóttir", "óLAFSDÓTTIR"),
    ("Иванова", "иВАНОВА"),
    ("Οδυσσέας", "οδυσσέασ"),
    ("Weiß", "WEISS"),
    ("İpek", "ipek"),
    ("Zoe\N{COMBINING DIAERESIS}l", "ZOËL"),
    ("100%_x", "100%_X"),
]


@pytest.mark.parametrize(("stored", "typed"), SAME)
def test_letter_case_is_ignored(stored, typed):
    user = User.objects.create(username="one", last_name=stored, first_name=typed)
    User.objects.create(username="other", last_name="100 x, Jones")
    for lookup in ("iexact", "icontains", "istartswith", "iendswith"):
        assert User.objects.get(**{f"last_name__{lookup}": typed}) == user
    assert User.objects.get(last_name__icontains=typed[1:]) == user
    assert User.objects.get(last_name__iexact=F("first_name")) == user
    assert User.objects.values_list(Folded("last_name")).get(pk=user.pk) == (fold(stored),)


def test_a_part_is_not_the_whole():
    User.objects.create(username="Émile")
    assert not User.objects.filter(username__iexact="émil").exists()
    assert not User.objects.filter(username__istartswith="mile").exists()
