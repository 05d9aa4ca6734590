from datetime import datetime
from typing import Literal

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dashboard.accounts import people
from dashboard.accounts.links import sign_in_link
from dashboard.accounts.models import Action, ApiToken, Role, role_of
from dashboard.api.auth import Token
from dashboard.api.common import Fields, Page, Paged, Text, current_repository, platform_named
from dashboard.pulls.github import syncing
from dashboard.pulls.models import Options, Setback
from dashboard.runs.jobs import workers
from dashboard.runs.models import Platform
from dashboard.web.access import actor
from dashboard.web.forms.accounts import InviteForm, WorkerForm
from dashboard.web.forms.errors import cleaned
from dashboard.web.forms.pulls import OptionsForm, WheelsForm

router = Router(tags=["Administration"], auth=Token(Role.ADMINISTRATOR))


class RoleIn(Schema):
    role: Literal["none", "viewer", "maintainer", "administrator"]

    def chosen(self) -> Role:
        return Role[self.role.upper()]


class PersonIn(RoleIn):
    name: str


class PersonOut(Schema):
    id: int
    username: str
    role: str
    last_login: datetime | None

    @staticmethod
    def resolve_role(user: User) -> str:
        return role_of(user).name.lower()


class InvitedOut(Schema):
    person: PersonOut
    link: str = Field(description="It signs them in once, when they open it and click.")


@router.get("/people", response=Page[PersonOut])
def list_people(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(people.current().order_by("id"))


@router.post("/people", response=InvitedOut)
def invite(request: HttpRequest, asked: PersonIn) -> Fields:
    cleaned(form := InviteForm({"name": asked.name, "role": asked.chosen().value}))
    user = form.save(actor(request))
    return {"person": user, "link": sign_in_link(user)}


@router.put("/people/{int:person}", response=PersonOut)
def set_role(request: HttpRequest, person: int, asked: RoleIn) -> User:
    user = get_object_or_404(people.current(), id=person)
    people.set_role(user, asked.chosen(), actor(request))
    return user


@router.post("/people/{int:person}/link", response=InvitedOut)
def make_link(request: HttpRequest, person: int) -> Fields:
    """For a lost invitation or a forgotten password. Earlier links stop working."""
    user = get_object_or_404(people.current(), id=person)
    return {"person": user, "link": people.new_link(user, actor(request))}


@router.delete("/people/{int:person}", response={204: None})
def remove_person(request: HttpRequest, person: int) -> None:
    """Sessions, links and tokens end. The name stays on runs and claims, and in the record."""
    people.remove(get_object_or_404(people.current(), id=person), actor(request))


class WorkerIn(Schema):
    name: Text


class SecretOut(Schema):
    token: str


@router.post("/worker-tokens", response=SecretOut)
def make_worker_token(request: HttpRequest, asked: WorkerIn) -> Fields:
    cleaned(form := WorkerForm(asked.model_dump()))
    return {"token": form.save(actor(request))}


@router.post("/worker-tokens/revoke", response={204: None})
def revoke_worker_token(request: HttpRequest, asked: WorkerIn) -> None:
    workers.revoke(asked.name, actor(request))


class TokenOut(Schema):
    id: int
    name: str
    user: str = Field(validation_alias="user.username")
    created_at: datetime


@router.get("/tokens", response=Page[TokenOut])
def list_api_tokens(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(ApiToken.objects.live().select_related("user"))


@router.delete("/tokens/{int:token}", response={204: None})
def revoke_api_token(request: HttpRequest, token: int) -> None:
    get_object_or_404(ApiToken.objects.live(), id=token).revoke(actor(request))


class Wheels(Schema):
    wheel_template: str
    pull_wheel_template: str


class CheckOptions(Schema):
    platform: str = Field(description="Empty for the best that is online.")
    posting: bool
    recent_days: int | None = Field(None, description="Left out, it stays as it is.")
    drafts: bool | None = Field(None, description="Left out, it stays as it is.")
    other_branches: bool | None = Field(None, description="Left out, it stays as it is.")
    wheels: dict[str, Wheels] = Field({}, description="By platform. One left out stays as it is.")


@router.get("/options", response=CheckOptions)
def get_options(request: HttpRequest) -> Fields:
    options = Options.of(current_repository())
    wheels = {platform.name: platform for platform in Platform.objects.all()}
    platform = options.platform.name if options.platform else ""
    return OptionsForm.initial_of(options) | {"platform": platform, "wheels": wheels}


@router.put("/options", response=CheckOptions)
def set_options(request: HttpRequest, asked: CheckOptions) -> Fields:
    chosen = platform_named(asked.platform).id if asked.platform else None
    options = Options.of(current_repository())
    data = OptionsForm.initial_of(options) | asked.model_dump(exclude_none=True)
    cleaned(form := OptionsForm(data | {"platform": chosen}))
    with transaction.atomic():
        form.save(options, actor(request))
        for name, wheels in asked.wheels.items():
            platform = platform_named(name)
            cleaned(own := WheelsForm(wheels.model_dump(), initial=vars(platform)))
            own.save(platform, actor(request))
    return get_options(request)


class SetbackOut(Schema):
    number: int = Field(description="The pull request's, or 0 if it concerns them all.")
    task: str
    problem: str
    failures: int
    retry_at: datetime | None = Field(description="Null once it has stopped.")


@router.get("/setbacks", response=Page[SetbackOut])
def list_setbacks(request: HttpRequest, asked: Query[Paged]) -> Fields:
    """What has failed with GitHub."""
    return asked.of(Setback.objects.filter(repository=current_repository()))


@router.delete("/setbacks", response={204: None})
def retry_setbacks(request: HttpRequest) -> None:
    """Try everything again now."""
    syncing.try_again(current_repository(), actor(request))


class ActionOut(Schema):
    at: datetime
    actor: str
    verb: str
    subject: str


@router.get("/record", response=Page[ActionOut])
def list_actions(request: HttpRequest, asked: Query[Paged]) -> Fields:
    return asked.of(Action.objects.all())
