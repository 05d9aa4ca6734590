from allauth.account.views import LoginView
from allauth.socialaccount import views as social
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path

from pirboard.dashboard.web.api import api
from pirboard.dashboard.web.views import (
    accounts,
    administration,
    fleet,
    github,
    matrix,
    overview,
    pulls,
    registered,
    runs,
    schedules,
    starting,
    tests,
    worker_api,
)

sign_in = LoginView.as_view(template_name="web/sign_in.html")

urlpatterns: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="overview"),
    path("matrix/", matrix.matrix, name="matrix"),
    path("matrix/rerun/", starting.rerun_filter, name="rerun-filter"),
    path("tests/<int:pk>/", tests.test, name="test"),
    path("tests/<int:pk>/rerun/", starting.rerun_test, name="rerun-test"),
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
    path("", include("pirboard.dashboard.web.history_urls")),
    path("", include("pirboard.dashboard.web.insight_urls")),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.password, name="password"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke-api-token"),
    path("admin/", administration.people, name="people"),
    path("admin/people/<int:pk>/", administration.set_role, name="set-role"),
    path("admin/tokens/", administration.tokens, name="tokens"),
    path("admin/tokens/revoke/", administration.revoke_worker, name="revoke-worker"),
    path("admin/checks/", github.options, name="check-options"),
    path("admin/record/", administration.actions, name="actions"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/", sign_in, name="account_login"),  # allauth's name for it
    path("sign-in/link/", accounts.LinkView.as_view(), name="sign-in-link"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("health/", fleet.health, name="health"),
    path("health/<slug:part>/", fleet.health, name="health"),
    path("api/v1/", api.urls),
    path("worker/presence", worker_api.presence),
    path("worker/claim", worker_api.claim),
    path("worker/jobs/<int:job>/tree", worker_api.tree),
    path("worker/jobs/<int:job>/report", worker_api.report),
    path("worker/jobs/<int:job>/finish", worker_api.finish),
]

if settings.GITHUB_CLIENT_ID:
    urlpatterns += [
        path("sign-in/", include("allauth.socialaccount.providers.github.urls")),
        path("sign-in/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
        path("sign-in/name/", social.signup, name="socialaccount_signup"),
    ]
