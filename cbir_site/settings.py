"""Settings. The environment variables read here are listed in docs/operators.md."""

import os
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import django_stubs_ext
import environ
from platformdirs import user_cache_path, user_data_path

from cbir_site import keys
from cbir_site.wiring import *  # noqa: F403
from retrieval.engine import libraries

django_stubs_ext.monkeypatch()  # lets annotations subscript Django's classes


def _variable(name: str) -> str:
    """Read it as it is. django-environ would take a value that starts with $ for another's name."""
    return os.environ.get(name, "")


PACKAGE_DIR = Path(__file__).resolve().parent
# The wheel carries templates and static files inside this package; a checkout, beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = Path(_variable("LOOKALIKE_DATA_DIR") or user_data_path("lookalike"))
DATA_DIR = DATA_DIR.expanduser().resolve()
with suppress(OSError):
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
if not (os.access(DATA_DIR, os.W_OK) and DATA_DIR.is_dir()):
    raise SystemExit(f"Cannot write in {DATA_DIR}. Set LOOKALIKE_DATA_DIR to another folder.")
if not libraries.can_write_in(user_cache_path()):  # a service account may have no home
    os.environ["XDG_CACHE_HOME"] = str(DATA_DIR / "cache")

# Address and security

DEBUG = False
SECRET_KEY = _variable("LOOKALIKE_SECRET_KEY") or keys.read_or_create(DATA_DIR / "secret.key")
PATIENT_KEY = _variable("LOOKALIKE_PATIENT_KEY")
PATIENT_KEY_FILE = DATA_DIR / "patient.key"

SITE_URL = _variable("LOOKALIKE_URL").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if SITE_URL:
    _host = urlsplit(SITE_URL).hostname or ""
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
BEHIND_HTTPS = SITE_URL.startswith("https://")
if BEHIND_HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# Application

INSTALLED_APPS = [
    "cbir_site",
    "retrieval",
    "teaching",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "cbir_site.guards.bodies.RefuseUnreadBodies",
    "cbir_site.guards.repeats.AnswerRepeats",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "cbir_site.access.SignInRequired",
    "cbir_site.guards.bad_text.RefuseBadText",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
CSRF_FAILURE_VIEW = "cbir_site.guards.interruptions.csrf_failure"
ROOT_URLCONF = "cbir_site.urls"
WSGI_APPLICATION = "cbir_site.wsgi.application"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "cbir_site.navigation.links",
            ],
            "builtins": ["cbir_site.templatetags.forms"],
        },
    }
]
MAX_BODY_BYTES = 4 * 2**30 + 2**20  # the largest upload, and the form around it
#: A body up to this size is held in memory. A larger one is read only for someone who may send it.
SMALL_BODY_BYTES = FILE_UPLOAD_MAX_MEMORY_SIZE = DATA_UPLOAD_MAX_MEMORY_SIZE = 2_621_440
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "cbir_site.guards.bodies.UnnamedFileUploadHandler",
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # nothing to collect, so an installed copy can be read-only

LANGUAGE_CODE = "en-gb"
TIME_ZONE = _variable("LOOKALIKE_TIME_ZONE") or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (ZoneInfoNotFoundError, ValueError, OSError):
    raise SystemExit("LOOKALIKE_TIME_ZONE must be a name such as Europe/London.") from None
USE_TZ = True

# Accounts

AUTH_USER_MODEL = "cbir_site.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_VALIDATION = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATION}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATION}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATION}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATION}.NumericPasswordValidator"},
]
SESSION_ENGINE = "cbir_site.accounts.sessions"
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "search:home"
# The pair, never the address alone: a whole campus may share one.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "cbir_site.accounts.lockouts.counted_name"
AXES_HANDLER = "cbir_site.accounts.lockouts.Handler"
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "sealed"]  # kept out of its records
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "registration/locked_out.html"
AXES_VERBOSE = AXES_ENABLE_ADMIN = False

# Database, files and work

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "lookalike.sqlite3",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # With FULL, a commit outlasts a power cut.
        # secure_delete zeroes freed pages, so that what is erased is gone.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
}
_database = _SQLITE
if _variable("DATABASE_URL"):
    if urlsplit(_variable("DATABASE_URL")).scheme not in ("postgres", "postgresql"):
        raise SystemExit("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME.")
    _database = environ.Env.db_url_config(_variable("DATABASE_URL"))
    # Without these, a request would wait for minutes on a machine that has gone silent.
    _database["OPTIONS"] = {"connect_timeout": 5, "tcp_user_timeout": 20_000} | _database.get(
        "OPTIONS", {}
    )
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

_files: dict[str, Any] = {
    "BACKEND": "django.core.files.storage.FileSystemStorage",
    "OPTIONS": {"location": DATA_DIR / "files", "file_permissions_mode": 0o600},
}
S3_BUCKET = _variable("S3_BUCKET")
if S3_BUCKET:
    _files = {
        "BACKEND": "cbir_site.s3.Bucket",
        "OPTIONS": {
            "bucket_name": S3_BUCKET,
            "endpoint_url": _variable("S3_ENDPOINT_URL") or None,
        },
    }
STORAGES = {
    "default": _files,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

REDIS_URL = _variable("REDIS_URL")
if REDIS_URL and urlsplit(REDIS_URL).scheme not in ("redis", "rediss"):
    raise SystemExit("REDIS_URL must look like redis://HOST:6379/0.")
if REDIS_URL.startswith("rediss:") and "ssl_cert_reqs=" not in REDIS_URL:
    # Celery would otherwise accept any certificate.
    REDIS_URL += ("&" if "?" in REDIS_URL else "?") + "ssl_cert_reqs=required"
_lease = _variable("LOOKALIKE_LEASE_SECONDS") or "30"
if not (_lease.isdecimal() and 0 < int(_lease) <= 86_400):
    raise SystemExit("LOOKALIKE_LEASE_SECONDS must be a whole number from 1 to 86400.")
#: A worker renews its claim on a job three times in this span; a dead one's claim then lapses.
JOB_LEASE = timedelta(seconds=int(_lease))
QUERY_LIFETIME = timedelta(hours=24)
#: The page at which a student commits to an answer before their image can be searched.
COMMITMENT_URL = "submissions:commit"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "uvicorn": {"level": "ERROR"},
    },
}
