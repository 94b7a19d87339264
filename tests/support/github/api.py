"""GitHub's REST API for one pull request's comments, after https://docs.github.com/rest/issues/comments."""

import itertools

from tests.support.stand_in import RefusalError, StandIn

REPOSITORY, NUMBER = "spokewise/data", 7
BOT = "github-actions[bot]"
TOKEN, READ_ONLY_TOKEN, PERSONAL_TOKEN = "ghs_writes", "ghs_only_reads", "ghp_of_a_person"
MAX_BODY = 65_536
_LOGINS = {TOKEN: BOT, READ_ONLY_TOKEN: BOT, PERSONAL_TOKEN: "ada"}


class GitHubStandIn(StandIn):
    def __init__(self):
        super().__init__()
        self.head = None
        self.is_rate_limited = False
        self.comments = []
        self._ids = itertools.count(2**32)

    def comment(self, login, body):
        """With no login, the comment is of an account that has been deleted."""
        number = next(self._ids)
        link = f"{self.url}/{REPOSITORY}/pull/{NUMBER}#issuecomment-{number}"
        self.comments.append({"id": number, "html_url": link, "body": body, "user": login and {"login": login}})
        return self.comments[-1]

    def bodies(self):
        return [one["body"] for one in self.comments]

    def writes(self):
        return [request.method for request in self.requests if request.method != "GET"]

    def error_body(self, request, status, message):
        return {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status)}

    def answer(self, request):
        def refuse(status, message):
            raise RefusalError(status, self.error_body(request, status, message))

        def body():
            text = request.body.get("body") if isinstance(request.body, dict) else None
            if request.headers["Content-Type"] != "application/json" or not text or len(text) > MAX_BODY:
                refuse(422, "Validation Failed")
            return text

        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not request.headers.get("User-Agent"):
            refuse(403, "Request forbidden by administrative rules")
        if token not in _LOGINS:
            refuse(401, "Bad credentials")
        if self.is_rate_limited:
            refuse(403, "You have exceeded a secondary rate limit")
        if token == READ_ONLY_TOKEN and request.method != "GET":
            refuse(403, "Resource not accessible by integration")
        by_id = {str(one["id"]): one for one in self.comments}
        match request.method, request.path.removeprefix(f"/repos/{REPOSITORY}/").split("/"):
            case "GET", ["pulls", number] if number == str(NUMBER):
                return {"number": NUMBER, "head": {"sha": self.head}}
            case "GET", ["issues", number, "comments"] if number == str(NUMBER):
                size = min(int(request.query.get("per_page", 30)), 100)
                start = size * (int(request.query.get("page", 1)) - 1)
                return self.comments[start : start + size]
            case "POST", ["issues", number, "comments"] if number == str(NUMBER):
                # A stand-in gives any status but 200 by raising it.
                raise RefusalError(201, self.comment(_LOGINS[token], body()))
            # Whoever may write can edit and delete the comments of others too.
            case "PATCH", ["issues", "comments", number] if number in by_id:
                by_id[number]["body"] = body()
                return by_id[number]
            case "DELETE", ["issues", "comments", number] if number in by_id:
                self.comments.remove(by_id[number])
                raise RefusalError(204, "")
        return refuse(404, "Not Found")
