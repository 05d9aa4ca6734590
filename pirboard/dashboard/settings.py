import hashlib
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import environ

from pirboard import paths
from pirboard.dashboard import addresses, home
from pirboard.worker.broker import embedded_url

env = environ.Env()

HOME = paths.home()
SECRET_KEY = env.str("PIRBOARD_SECRET_KEY", default="") or home.secret_key()
DEBUG = env.bool("PIRBOARD_DEBUG", default=False)
PUBLIC: bool = env.bool("PIRBOARD_PUBLIC", default=False)
SITE_URL = addresses.site_url(env.str("PIRBOARD_URL", default=""))
BROKER_URL: str = env.str("BROKER_URL", default="") or embedded_url(HOME / "broker.db")


def database(url: str) -> dict[str, Any]:
    if url:
        return addresses.postgresql(url)
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "pirboard.db",
        # With several writers, anything less gives "database is locked".
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }


DATABASES = {"default": database(env.str("DATABASE_URL", default=""))}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "pirboard.dashboard.web",
    "pirboard.dashboard.runs",
    "pirboard.dashboard.history",
    "pirboard.dashboard.catalog",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "pirboard.dashboard.web.middleware.SignInMiddleware",
]

ROOT_URLCONF = "pirboard.dashboard.web.urls"
WSGI_APPLICATION = "pirboard.dashboard.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "static/"
STATICFILES_DIRS = [("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True  # so that an installed wheel needs no collectstatic

AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "sesame.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
SESAME_ONE_TIME = True
SESAME_MAX_AGE = 24 * 3600
SESAME_TOKEN_NAME = "token"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "overview"

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SITE_URL.startswith("https://")
# Browsers share cookies between ports, and the demo may run beside a real site.
SESSION_COOKIE_NAME = f"pirboard_{hashlib.sha256(bytes(HOME)).hexdigest()[:8]}"
CSRF_COOKIE_NAME = f"{SESSION_COOKIE_NAME}_csrf"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # plotly's layout breaks without it
        "img-src": ["'self'", "data:", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "loggers": {"django": {"handlers": ["stderr"], "level": "ERROR", "propagate": False}},
}
