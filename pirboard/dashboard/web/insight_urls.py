from django.urls import path

from pirboard.dashboard.web.views import compare, next_steps, numerics, starting

urlpatterns = [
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
    path("tests/<int:pk>/tolerance/", numerics.tolerance, name="tolerance"),
    path("tests/<int:pk>/repeat/", starting.repeat_test, name="repeat-test"),
]
