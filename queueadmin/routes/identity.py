from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, path

from queueadmin.api.views import accounts as account_api
from queueadmin.identity.oidc import PROVIDER_ID
from queueadmin.web.views import accounts, api_docs, people, sign_in

pages: list[URLPattern | URLResolver] = [
    path("sign-in/", sign_in.sign_in, name="sign-in"),
    path("sign-in/oidc/", sign_in.oidc_start, name="sign-in-oidc"),
    # allauth finds the callback by this name and argument.
    path("sign-in/oidc/callback/", sign_in.oidc_finish, {"provider_id": PROVIDER_ID}, name="openid_connect_callback"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("users/<str:username>/unlock/", accounts.lift_throttle, name="unlock"),
    path("clusters/<str:name>/people/groups/", people.group, name="group-roles"),
]
api: list[URLPattern | URLResolver] = [
    path("docs/", api_docs.api_docs, name="docs"),
    path("me/", account_api.Me.as_view()),
    path("me/password/", account_api.Password.as_view()),
    path("users/", account_api.Accounts.as_view()),
    path("users/<str:username>/", account_api.OneAccount.as_view()),
    path("users/<str:username>/unlock/", account_api.Unlock.as_view()),
    path("tokens/", account_api.Tokens.as_view()),
    path("tokens/<int:pk>/revoke/", account_api.Revoke.as_view()),
    path("clusters/<str:name>/grants/", account_api.Grants.as_view()),
    path("clusters/<str:name>/groups/", account_api.Groups.as_view()),
]
