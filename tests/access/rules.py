"""How a table says who may reach an address."""

from typing import NamedTuple

STUDENT, TEACHER, CURATOR = {"student"}, {"teacher"}, {"curator"}
STUDENTS = STUDENT | {"classmate"}
STAFF = TEACHER | {"colleague"} | CURATOR
AUTHOR_OR_CURATOR = TEACHER | CURATOR
SIGNED_IN = STUDENTS | STAFF
ANYONE = SIGNED_IN | {"anonymous"}
NOBODY = set()


class Rule(NamedTuple):
    """Addresses by name, the roles that they admit, and what to put in their paths and forms.

    Words in `path` and `data` that name one of the school's things stand for its id.
    """

    section: str
    names: str
    admitted: set
    path: str = ""
    data: dict = {}
    methods: str = "GET POST"
