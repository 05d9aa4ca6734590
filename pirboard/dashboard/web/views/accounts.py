from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from sesame.views import LoginView


@method_decorator(login_not_required, name="dispatch")
class LinkView(LoginView):  # type: ignore[misc]  # sesame has no types
    def login_failed(self) -> HttpResponse:
        if self.request.user.is_authenticated:
            return redirect("overview")
        messages.error(self.request, "That link has been used already, or has expired.")
        return redirect("sign-in")
