from django.contrib.auth.views import LoginView, LogoutView
from django.urls import URLPattern, URLResolver, path

pages: list[URLPattern | URLResolver] = [
    path("sign-in/", LoginView.as_view(template_name="sign_in.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
api: list[URLPattern | URLResolver] = []
