from allauth.account.views import LoginView
from allauth.socialaccount import views as social
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from dashboard.api import api, workers
from dashboard.web.views import (
    accounts,
    administration,
    badges,
    campaigns,
    compare,
    fleet,
    github,
    matrix,
    next_steps,
    numerics,
    overview,
    pulls,
    registered,
    runs,
    schedules,
    search,
    starting,
    tests,
)
from dashboard.web.views.history import burnup, lists, prs
from dashboard.web.views.history import tests as history_tests

sign_in = LoginView.as_view(template_name="web/sign_in.html")

urlpatterns: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="overview"),
    path("map/", overview.suite_map, name="map"),
    path("search/", search.search, name="search"),
    path("matrix/", matrix.matrix, name="matrix"),
    path("matrix/rerun/", starting.rerun_filter, name="rerun-filter"),
    path("tests/<int:pk>/", tests.test, name="test"),
    path("tests/<int:pk>/rerun/", starting.rerun_test, name="rerun-test"),
    path("tests/<int:pk>/repeat/", starting.repeat_test, name="repeat-test"),
    path("tests/<int:pk>/tolerance/", numerics.tolerance, name="tolerance"),
    path("results/<int:pk>/", tests.result, name="result"),
    path("runs/", runs.runs, name="runs"),
    path("runs/new/", starting.new_run, name="new-run"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/cancel/", runs.cancel, name="cancel"),
    path("jobs/<int:pk>/", runs.job, name="job"),
    path("pulls/", pulls.pulls, name="pulls"),
    path("pulls/<int:number>/", pulls.pull, name="pull"),
    path("checks/<int:pk>/", pulls.check, name="check"),
    path("checks/<int:pk>/again/", pulls.again, name="check-again"),
    path("checks/<int:pk>/approve/", pulls.approve, name="approve"),
    path("github/webhook/", github.webhook, name="webhook"),
    path("workers/", fleet.workers, name="workers"),
    path("schedules/", schedules.schedules, name="schedules"),
    path("schedules/<int:pk>/", schedules.change, name="schedule"),
    path("registered/", registered.registered, name="registered"),
    path("registered/remove/", registered.remove, name="unregister"),
    path("campaigns/", campaigns.campaigns, name="campaigns"),
    path("campaigns/new/", campaigns.edit, name="new-campaign"),
    path("campaigns/<int:pk>/", campaigns.campaign, name="campaign"),
    path("campaigns/<int:pk>/edit/", campaigns.edit, name="edit-campaign"),
    path("campaigns/<int:pk>/remove/", campaigns.remove, name="remove-campaign"),
    path("campaigns/<int:pk>/rerun/", starting.rerun_campaign, name="rerun-campaign"),
    path("campaigns/<int:pk>/files/<int:file>/", campaigns.claim, name="claim"),
    path("campaigns/<int:pk>/table.md", campaigns.export, {"kind": "md"}, name="campaign-markdown"),
    path("campaigns/<int:pk>/files.csv", campaigns.export, {"kind": "csv"}, name="campaign-csv"),
    path("campaigns/<int:pk>/badge.svg", badges.of_campaign, name="campaign-badge"),
    path("badges/<slug:mode>.svg", badges.of_mode, name="badge"),
    path("blockers/", next_steps.blockers, name="blockers"),
    path("blockers/<int:pk>/", next_steps.blocker, name="blocker"),
    path("ready/", next_steps.ready, name="ready"),
    path("ready/patch/", next_steps.patch, name="ready-patch"),
    path("flaky/", next_steps.flaky, name="flaky"),
    path("compare/", compare.compare, name="compare"),
    path("numerics/", numerics.ranking, name="numerics"),
    path("numerics/across/", numerics.across, name="across"),
    path("numerics/precision/", numerics.precision, name="precision"),
    path("numerics/<slug:name>/", numerics.ranking, name="numerics"),
    path("history/", burnup.burnup, name="history"),
    path("history/tests/", history_tests.tests, name="history-tests"),
    path("history/tests/<int:pk>/", history_tests.test, name="history-test"),
    path("history/prs/", prs.prs, name="history-prs"),
    path("history/prs/<int:number>/", prs.pr, name="history-pr"),
    path("history/commits/<slug:sha>/", prs.commit, name="history-commit"),
    path("history/tolerances/", lists.tolerances, name="history-tolerances"),
    path("history/never-run/", lists.never_run, name="history-never-run"),
    path("history/unread/", lists.unread, name="history-unread"),
    path("favicon.ico", login_not_required(RedirectView.as_view(url="/static/web/icon.svg"))),
    path("language/", login_not_required(set_language), name="language"),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.password, name="password"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke-api-token"),
    path("admin/", administration.people, name="people"),
    path("admin/people/<int:pk>/", administration.set_role, name="set-role"),
    path("admin/tokens/", administration.tokens, name="tokens"),
    path("admin/tokens/revoke/", administration.revoke_worker, name="revoke-worker"),
    path("admin/checks/", github.options, name="check-options"),
    path("admin/checks/retry/", github.try_again, name="github-retry"),
    path("admin/record/", administration.actions, name="actions"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/", sign_in, name="account_login"),  # allauth's name for it
    path("sign-in/link/", accounts.LinkView.as_view(), name="sign-in-link"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("health/", fleet.health, name="health"),
    path("health/<slug:part>/", fleet.health, name="health"),
    path("api/v1/", api.urls),
    path("worker/presence", workers.presence),
    path("worker/claim", workers.claim),
    path("worker/jobs/<int:job>/tree", workers.tree),
    path("worker/jobs/<int:job>/report", workers.report),
    path("worker/jobs/<int:job>/finish", workers.finish),
]

if settings.GITHUB_CLIENT_ID:
    urlpatterns += [
        path("sign-in/", include("allauth.socialaccount.providers.github.urls")),
        path("sign-in/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
        path("sign-in/name/", social.signup, name="socialaccount_signup"),
    ]
