from django.urls import path

from pirboard.dashboard.web.views.history import burnup, lists, prs, tests

urlpatterns = [
    path("history/", burnup.burnup, name="history"),
    path("history/tests/", tests.tests, name="history-tests"),
    path("history/tests/<int:pk>/", tests.test, name="history-test"),
    path("history/prs/", prs.prs, name="history-prs"),
    path("history/prs/<int:number>/", prs.pr, name="history-pr"),
    path("history/commits/<slug:sha>/", prs.commit, name="history-commit"),
    path("history/tolerances/", lists.tolerances, name="history-tolerances"),
    path("history/never-run/", lists.never_run, name="history-never-run"),
    path("history/unread/", lists.unread, name="history-unread"),
]
