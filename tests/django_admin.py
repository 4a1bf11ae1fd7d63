"""Django's admin on loopback, with twelve groups. Run as a program, it prints its port and serves."""

import sys
from itertools import count
from wsgiref.simple_server import WSGIRequestHandler, make_server

USER, PASSWORD = "clerk", "hush pass&wörd=1"
GROUPS = 12
urlpatterns = []


def serve():
    import django
    from django.conf import settings

    apps = "admin", "auth", "contenttypes", "sessions", "messages"
    processors = ["django.template.context_processors.request"] + [
        f"django.contrib.{app}.context_processors.{app}" for app in ("auth", "messages")
    ]
    settings.configure(
        SECRET_KEY="for tests",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        INSTALLED_APPS=[f"django.contrib.{app}" for app in apps],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
    )
    django.setup()
    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.contrib.sessions.models import Session
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", verbosity=0)
    User.objects.create_superuser(USER, password=PASSWORD)
    Group.objects.bulk_create(Group(name=f"Group {number}") for number in range(GROUPS))
    application, requests, last = get_wsgi_application(), count(), [-1]

    def with_ending_sessions(environ, start_response):
        """/end-sessions?N ends them all after N more requests."""
        number = next(requests)
        if environ["PATH_INFO"] == "/end-sessions":
            last[0] = number + int(environ["QUERY_STRING"])
            start_response("200 OK", [])
            return []
        if number == last[0]:
            Session.objects.all().delete()
        return application(environ, start_response)

    class Quiet(WSGIRequestHandler):
        def log_message(self, *_):
            pass

    server = make_server("127.0.0.1", 0, with_ending_sessions, handler_class=Quiet)
    sys.stdout.write(f"{server.server_port}\n")
    sys.stdout.flush()
    server.serve_forever()


if __name__ == "__main__":
    serve()
