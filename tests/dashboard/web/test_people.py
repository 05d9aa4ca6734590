"""Invitations, links, and removing an account."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from dashboard.accounts import people
from dashboard.accounts.links import sign_in_link
from dashboard.accounts.models import Action, ApiToken, Role, grant, role_of
from dashboard.accounts.owner import owner
from dashboard.campaigns.models import Claim
from runner import SetupError
from tests.support.signing_in import use_link
from tests.support.world import result

PASSWORD = dict.fromkeys(["new_password1", "new_password2"], "a long one")


@pytest.fixture(autouse=True)
def quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def administrator(signed_in):
    return signed_in(Role.ADMINISTRATOR)


def shown_link(administrator, path, **values):
    return administrator.post(path, values, follow=True).context["new"]["link"]


def api_of(user):
    return Client(headers={"Authorization": f"Bearer {ApiToken.objects.issue(user, 'script')}"})


def works(link):
    return Client().get(link).status_code == 200


def test_an_invited_person_sets_a_password_and_is_given_a_role(world, administrator):
    link, guest = shown_link(administrator, "/admin/", name="li", role=1), Client()
    assert "is taken" in administrator.post("/admin/", {"name": "LI", "role": 3}).text
    assert "is taken" in administrator.post("/admin/", {"name": "ｏｗｎｅｒ", "role": 3}).text
    assert use_link(guest, link).url == "/account/password/"
    guest.post("/account/password/", PASSWORD)
    guest.post("/sign-out/")
    guest.post("/sign-in/", {"login": "li", "password": "a long one"})
    assert (guest.get("/").status_code, guest.get("/runs/new/").status_code) == (200, 403)
    administrator.post(f"/admin/people/{User.objects.get(username='li').id}/", {"role": 2})
    assert guest.get("/runs/new/").status_code == 200


def test_only_a_click_uses_a_link_up(world):
    link, preview, person = sign_in_link(), Client(enforce_csrf_checks=True), Client()
    assert [ask(link).status_code for ask in (preview.head, preview.get, preview.post)] == [
        200,
        200,
        403,
    ]
    assert preview.get("/").status_code == 302
    use_link(person, link)
    assert person.get("/").context["user"].username == "owner"
    late = Client()
    assert "has been used already" in late.post(link, follow=True).text
    assert late.get("/").status_code == 302


def test_a_new_link_voids_the_earlier_ones(world, administrator):
    first = shown_link(administrator, "/admin/", name="li", role=0)
    li = User.objects.get(username="li")
    second = shown_link(administrator, f"/admin/people/{li.id}/link/")
    third = api_of(administrator.user).post(f"/api/v1/people/{li.id}/link").json()["link"]
    renumbered = [f"{first}&n=2", second.replace("n=1", "n=2")]
    assert not any(map(works, [first, second, *renumbered]))
    assert works(third) and works(sign_in_link(li))
    assert role_of(User.objects.get(id=li.id)) == Role.NONE


def test_a_link_stands_in_for_a_forgotten_password_once(world, administrator):
    li, guest = User.objects.create_user("li", password="forgotten"), Client()
    use_link(guest, shown_link(administrator, f"/admin/people/{li.id}/link/"))
    assert guest.post("/account/password/", PASSWORD).status_code == 302
    assert "old_password" in guest.post("/account/password/", PASSWORD).context["form"].errors
    assert User.objects.get(id=li.id).check_password("a long one")


@pytest.mark.parametrize("by_api", [False, True])
def test_a_removed_account_has_no_way_in_and_keeps_its_name(community, administrator, by_api):
    claim, browser = Claim.objects.first(), Client()
    user = claim.user
    grant(user, Role.MAINTAINER, None)
    browser.force_login(user)
    user.socialaccount_set.create(provider="github", uid="7")
    api, link = api_of(user), sign_in_link(user)

    def ways_in():
        answers = browser.get("/"), api.get("/api/v1/runs")
        return [*(answer.status_code == 200 for answer in answers), works(link)]

    assert all(ways_in())
    if by_api:
        assert api_of(administrator.user).delete(f"/api/v1/people/{user.id}").status_code == 204
    else:
        administrator.post(f"/admin/people/{user.id}/remove/")
    assert str(Action.objects.first()) == f"administrator removed the account {user}"
    assert Claim.objects.get(id=claim.id).user.username == user.username
    assert user not in administrator.get("/admin/").context["page"]
    assert administrator.post(f"/admin/people/{user.id}/link/").status_code == 404
    assert not user.socialaccount_set.exists()
    # Nothing old comes back with a new invitation.
    assert people.invite(user.username, Role.VIEWER, administrator.user) == user
    assert not any(ways_in())


def test_an_administrator_cannot_change_themselves_or_the_owner(administrator):
    api = api_of(administrator.user)
    for user in (administrator.user, owner()):
        for action in ("", "link/", "remove/"):
            page = administrator.post(f"/admin/people/{user.id}/{action}", {"role": 0}, follow=True)
            assert "Neither your own account" in page.text and not page.context["new"]
        assert api.delete(f"/api/v1/people/{user.id}").status_code == 400
        assert role_of(User.objects.get(id=user.id)) == Role.ADMINISTRATOR


def test_two_administrators_cannot_remove_each_other(administrator):
    other = people.invite("other", Role.ADMINISTRATOR, administrator.user)
    people.remove(User.objects.get(id=other.id), administrator.user)
    with pytest.raises(SetupError, match="no longer an administrator"):
        people.remove(administrator.user, other)


def test_the_record_is_in_the_readers_language_and_english_in_the_api(world, signed_in):
    chinese = signed_in(Role.ADMINISTRATOR, headers={"Accept-Language": "zh-hans"})
    world.run(result(outcome="fail", enabled=False))
    chinese.post("/admin/", {"name": "li", "role": 2})
    chinese.post("/matrix/rerun/?state=blocked")
    page = chinese.get("/admin/record/").text
    assert "邀请了 li" in page and "li 为维护者" in page
    table = page.partition("<tbody>")[2]
    assert [word for word in ("started", "blocked", "All registered") if word in table] == []
    newest, role, *_ = chinese.get("/api/v1/record").json()["items"]
    assert (role["verb"], role["subject"]) == ("set the role of", "li to maintainer")
    assert newest["verb"] == "started" and newest["subject"].endswith("tests, blocked")
