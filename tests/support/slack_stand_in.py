"""An incoming webhook that answers as Slack's does: `ok`, or the name of an error, in plain text."""

from tests.support.stand_in import RefusalError, StandIn

SECRET = "made0up0webhook0secret"
PATH = f"/services/T000/B000/{SECRET}"


class SlackStandIn(StandIn):
    def __init__(self):
        super().__init__()
        self.messages = []

    def answer(self, request):
        if request.path != PATH:
            raise RefusalError(404, "no_service")
        if request.method != "POST" or request.headers["Content-Type"] != "application/json":
            raise RefusalError(400, "invalid_payload")
        if not request.body.get("text"):
            raise RefusalError(400, "no_text")
        self.messages.append(request.body["text"])
        return "ok"

    def error_body(self, request, status, message):
        # Any other error is a gateway's, which may repeat the path.
        return {410: "channel_is_archived", 429: "rate_limited"}.get(status, f"Cannot POST {request.path}")

    def take(self):
        taken, self.messages = self.messages, []
        return taken
