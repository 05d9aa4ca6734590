from pirboard.dashboard.web.api.endpoints import api

__all__ = ["api"]
