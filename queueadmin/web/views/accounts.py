"""Signing in, one's own tokens, and accounts."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from queueadmin.accounts.models import User
from queueadmin.accounts.tokens import DEFAULT_DAYS, MAX_DAYS, create_token, revoke_token
from queueadmin.accounts.users import change_password, save_user
from queueadmin.audit.refusals import Forbidden, Invalid
from queueadmin.web.requests import SignedIn, number, text


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})


@require_http_methods(["GET", "POST"])
def account(request: SignedIn) -> HttpResponse:
    secret = ""
    if request.method == "POST":
        days, name = number(request.POST, "days"), text(request, "name", 100)
        if not name or not days or days > MAX_DAYS:
            raise Invalid(f"A token needs a name, and a life of 1 to {MAX_DAYS} days.")
        _, secret = create_token(request.user, by=request.user, name=name, days=days, read_only="read" in request.POST)
    context = {"tokens": request.user.tokens.all(), "secret": secret, "days": DEFAULT_DAYS}
    return render(request, "account.html", context)


@require_POST
def revoke(request: SignedIn, pk: int) -> HttpResponse:
    revoke_token(pk, by=request.user)
    return redirect("account")


@require_POST
def password(request: SignedIn) -> HttpResponse:
    change_password(by=request.user, old=request.POST.get("old", ""), new=request.POST.get("new", ""))
    update_session_auth_hash(request, request.user)
    messages.success(request, "Your password is changed.")
    return redirect("account")


@require_http_methods(["GET", "POST"])
def users(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        user = save_user(
            text(request, "username", 150),
            by=request.user,
            password=request.POST.get("password") or None,
            email=text(request, "email", 254),
            **{flag: flag in request.POST for flag in ("admin", "auditor", "active")},
            new="new" in request.POST,
        )
        messages.success(request, f"Saved {user}.")
        return redirect("users")
    if not request.user.sees_everything:
        raise Forbidden("Only an admin of the whole server can manage accounts.")
    return render(request, "users.html", {"people": User.objects.order_by("username")})
