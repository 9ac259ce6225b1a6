"""Django settings. What users can change comes from LAV_* variables or the dashboard."""

import sys
from pathlib import Path

from lavsite import environment
from lavsite.access.hosts import LOOPBACK_HOSTS, is_loopback
from lavsite.home import prepare_home, stored_secret

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

LAV_HOME = prepare_home()
LAV_CONFIG = environment.text("LAV_CONFIG")
LAV_UPSTREAM_URL = environment.text("LAV_UPSTREAM_URL")
LAV_UPSTREAM_KEY = environment.text("LAV_UPSTREAM_KEY")
LAV_UPSTREAM_MODEL = environment.text("LAV_UPSTREAM_MODEL")
LAV_LOCAL_MODEL = environment.text("LAV_LOCAL_MODEL")
LAV_REDIS_URL = environment.text("LAV_REDIS_URL")
LAV_DRAIN_SECONDS = environment.seconds("LAV_DRAIN_SECONDS", 300)

ALLOWED_HOSTS = [*LOOPBACK_HOSTS, *environment.hosts("LAV_ALLOWED_HOSTS")]
LAV_TOKEN = environment.text("LAV_TOKEN")
if not LAV_TOKEN and not all(map(is_loopback, ALLOWED_HOSTS)):
    LAV_TOKEN = stored_secret(LAV_HOME / "token")
SECRET_KEY = environment.text("LAV_SECRET_KEY") or stored_secret(LAV_HOME / "secret-key")

LAV_HTTPS = environment.flag("LAV_HTTPS")
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = LAV_HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if LAV_HTTPS else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
# Monitors and commands reach a worker directly, without the proxy.
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$", r"^api/"]
# HSTS for subdomains and browsers' preload lists is a choice for the domain's owner.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "verifier",
    "judge",
    "lavsite",  # after the apps whose settings the config file may name
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "lavsite.access.policy.content_security_policy",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "lavsite.urls"
ASGI_APPLICATION = "lavsite.asgi.application"

DATABASES = {"default": environment.database("LAV_DATABASE_URL", LAV_HOME)}
CHANNEL_LAYERS = {
    "default": environment.channel_layer("LAV_REDIS_URL", DATABASES["default"]["NAME"])
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 1024 * 1024
# Django would move larger bodies to a temporary file, which a full disk refuses.
FILE_UPLOAD_MAX_MEMORY_SIZE = DATA_UPLOAD_MAX_MEMORY_SIZE

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "lavsite.access.views.login_state",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE / "locale"]
FORMAT_MODULE_PATH = "lavsite.locale"
TIME_ZONE = "UTC"

LOGGING_CONFIG = "lavsite.logs.configure"
LOGGING = {
    "format": environment.choice(
        "LAV_LOG_FORMAT", ("text", "json"), "text" if sys.stderr.isatty() else "json"
    ),
    "level": environment.choice("LAV_LOG_LEVEL", ("debug", "info", "warning", "error"), "info"),
}
