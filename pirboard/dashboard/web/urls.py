from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from pirboard.dashboard.web.views import (
    accounts,
    matrix,
    overview,
    registered,
    runs,
    starting,
    tests,
    workers,
)

urlpatterns = [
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
    path("registered/", registered.registered, name="registered"),
    path("registered/remove/", registered.remove, name="unregister"),
    path("", include("pirboard.dashboard.web.history_urls")),
    path("sign-in/", LoginView.as_view(template_name="web/sign_in.html"), name="sign-in"),
    path("sign-in/link/", accounts.LinkView.as_view(), name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("worker/offer", workers.offer),
    path("worker/jobs/<int:job>/claim", workers.claim),
    path("worker/jobs/<int:job>/tree", workers.tree),
    path("worker/jobs/<int:job>/report", workers.report),
    path("worker/jobs/<int:job>/finish", workers.finish),
]
