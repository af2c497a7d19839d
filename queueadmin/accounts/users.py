"""Creating and changing local accounts."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record
from queueadmin.audit.refusals import Forbidden, Invalid, action


@action
def save_user(
    name: str,
    *,
    by: User | None,
    password: str | None = None,
    email: str | None = None,
    admin: bool | None = None,
    auditor: bool | None = None,
    active: bool | None = None,
    new: bool = False,
) -> User:
    """Create the account or change what is given. With no `by`, the server's own command is acting."""
    if by and not by.is_superuser:
        raise Forbidden("Only an admin of the whole server can manage accounts.")
    if by and by.username == name and False in (admin, active):
        raise Forbidden("You cannot lock yourself out. Ask another admin.")
    user = User.objects.filter(username=name).first() or User(username=name)
    if new and user.pk:
        raise Invalid(f"There is an account named {name} already.")
    given = {"email": email, "is_superuser": admin, "is_auditor": auditor, "is_active": active}
    changed = {field: value for field, value in given.items() if value not in (None, getattr(user, field))}
    for field, value in changed.items():
        setattr(user, field, value)
    try:
        user.full_clean(exclude=["password"])
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from error
    verb = "changed" if user.pk else "created"
    if password is not None or not user.pk:
        user.set_password(password)
    user.save()
    record(
        Act.USER_SAVED, f"Account {name} {verb}", by=by or SYSTEM, password_set=password is not None, changed=changed
    )
    return user


@action
def change_password(*, by: User, old: str, new: str) -> None:
    if not by.check_password(old):
        raise Forbidden("That is not your current password.")
    try:
        validate_password(new, by)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from error
    by.set_password(new)
    by.save()
    record(Act.USER_SAVED, f"{by} changed their password", by=by)
