import hashlib
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from dashboard import home, variables
from runner import paths

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries `templates` and `static` inside the package, and a checkout beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

HOME = paths.home()
SECRET_KEY = env.str("PIRBOARD_SECRET_KEY", default="") or home.secret_key()
DEBUG = env.bool("PIRBOARD_DEBUG", default=False)
PUBLIC: bool = env.bool("PIRBOARD_PUBLIC", default=False)
SITE_URL = variables.site_url("PIRBOARD_URL")
BROKER_URL: str = env.str("BROKER_URL", default="")
LEASE_SECONDS = variables.number("PIRBOARD_LEASE_SECONDS", default=30, lowest=5, highest=3600)
LOG_DAYS = variables.number("PIRBOARD_LOG_DAYS", default=90, lowest=0, highest=36500)
GITHUB_URL = variables.site_url("PIRBOARD_GITHUB_URL") or "https://github.com"
GITHUB_API = variables.github_api(GITHUB_URL)
GITHUB_REPO = variables.github_repo()
GITHUB_TOKEN: str = env.str("PIRBOARD_GITHUB_TOKEN", default="").strip()
GITHUB_WEBHOOK_SECRET: str = env.str("PIRBOARD_GITHUB_WEBHOOK_SECRET", default="")
GITHUB_CLIENT_ID: str = env.str("PIRBOARD_GITHUB_CLIENT_ID", default="")


def database(url: str) -> dict[str, Any]:
    if url:
        return variables.postgresql(url)
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "pirboard.db",
        # With several writers, anything less gives "database is locked".
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; "
            # Its cache holds 2 MB, so each page would read its indexes from the file again.
            "PRAGMA mmap_size=2147418112; PRAGMA temp_store=MEMORY",
        },
    }


# Without this, each request would connect anew and load the schema again.
KEPT_OPEN = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DATABASES = {"default": database(env.str("DATABASE_URL", default="")) | KEPT_OPEN}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# In the database, so that all processes count sign-in attempts together.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

INSTALLED_APPS = [
    "dashboard.commands",
    "dashboard.web",
    "dashboard.reported",
    "dashboard.watch",
    "dashboard.pulls",
    "dashboard.campaigns",
    "dashboard.runs",
    "dashboard.history",
    "dashboard.catalog",
    "dashboard.accounts",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",  # so that the API's docs need no CDN
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "dashboard.web.middleware.limit_bodies",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "dashboard.web.submissions.forms_act_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "dashboard.web.middleware.english_for_programs",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "dashboard.web.access.RoleMiddleware",
]

ROOT_URLCONF = "dashboard.urls"
WSGI_APPLICATION = "dashboard.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.web.access.rights",
                "dashboard.web.per_request.asked",
            ],
        },
    }
]

STATIC_URL = "static/"
STATICFILES_DIRS = [ASSETS / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True  # so that an installed wheel needs no collectstatic

AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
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

ACCOUNT_ADAPTER = "dashboard.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*"]
ACCOUNT_UNIQUE_EMAIL = False
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_USERNAME_BLACKLIST = ["owner"]
ACCOUNT_RATE_LIMITS = {"login": "30/m/ip", "login_failed": "10/m/ip,5/5m/key"}
ALLAUTH_TRUSTED_PROXY_COUNT = variables.number("PIRBOARD_PROXIES", default=0, lowest=0, highest=9)
SOCIALACCOUNT_ADAPTER = "dashboard.accounts.adapters.GitHubAdapter"
SOCIALACCOUNT_QUERY_EMAIL = False
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {"github": {"OAUTH_PKCE_ENABLED": True}}
if GITHUB_CLIENT_ID:
    INSTALLED_APPS.append("allauth.socialaccount.providers.github")  # slow to import
    secret = env.str("PIRBOARD_GITHUB_CLIENT_SECRET", default="")
    SOCIALACCOUNT_PROVIDERS["github"]["APP"] = {"client_id": GITHUB_CLIENT_ID, "secret": secret}
if GITHUB_URL != "https://github.com":
    SOCIALACCOUNT_PROVIDERS["github"]["GITHUB_URL"] = GITHUB_URL

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *env.list("PIRBOARD_HOSTS", default=[])]
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^worker/", "^health/"]  # these may come from beside the proxy
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Browsers share cookies between ports, and the demo may run beside a real site.
SESSION_COOKIE_NAME = f"pirboard_{hashlib.sha256(bytes(HOME)).hexdigest()[:8]}"
CSRF_COOKIE_NAME = f"{SESSION_COOKIE_NAME}_csrf"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # plotly's layout breaks without it
        "img-src": ["'self'", "data:", "blob:"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "form-action": ["'self'", GITHUB_URL] if GITHUB_CLIENT_ID else ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_SAMESITE = "Lax"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "loggers": {"django": {"handlers": ["stderr"], "level": "ERROR", "propagate": False}},
}
