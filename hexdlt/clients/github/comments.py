"""Keeps one comment on a pull request up to date. See https://docs.github.com/rest/issues/comments."""

from hashlib import sha256
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from hexdlt.clients.http import JsonClient, Token
from hexdlt.clients.paging import all_pages
from hexdlt.clients.retrying import ApiError

T = TypeVar("T")

_PAGE_SIZE = 100
_RETRY_SECONDS = 60


class _User(BaseModel):
    login: str


class Comment(BaseModel):
    id: int
    html_url: str
    body: str = ""
    user: _User | None
    """None if the account has been deleted."""


class _Head(BaseModel):
    sha: str


class _PullRequest(BaseModel):
    head: _Head


class StickyComment:
    """A comment is ours if it begins with our marker and we wrote it, since anyone can copy the marker.

    Args:
        api_url: The root of the REST API.
        token: It needs to write pull requests.
        repository: The owner and the name, with a slash between them.
        number: The pull request's number.
        name: Tells this comment from those of other checks on the same pull request.
        author: The login of the token. A workflow's token cannot ask for its own.
    """

    def __init__(self, api_url: str, token: Token, repository: str, number: int, name: str, author: str) -> None:
        self._http = JsonClient("GitHub", f"{api_url.rstrip('/')}/repos/{repository}", token, None, _RETRY_SECONDS)
        self._number = number
        self._marker = f"<!-- hexdlt diff {sha256(name.encode(errors='replace')).hexdigest()[:16]} -->"
        self._author = author

    def last_commit(self) -> str:
        return self._request(_PullRequest, "GET", f"/pulls/{self._number}").head.sha

    def write(self, text: str, may_start: bool) -> Comment | None:
        """Returns the comment, or None if there was none and none may be started."""
        body = f"{self._marker}\n{text}"
        if not (own := self._written_by(self._author)):
            if not may_start:
                return None
            made = self._request(Comment, "POST", f"/issues/{self._number}/comments", body)
            # A request that was sent again, or a run beside this one, may have made a second.
            own = self._written_by(made.user.login if made.user else self._author) or [made]
        first, *others = own
        if first.body.strip() != body.strip():
            first = self._request(Comment, "PATCH", f"/issues/comments/{first.id}", body)
        for other in others:
            self._delete(other)
        return first

    def _written_by(self, login: str) -> list[Comment]:
        path = f"/issues/{self._number}/comments"

        def page_after(cursor: str | None) -> tuple[list[Comment], str | None]:
            number = int(cursor or 1)
            page = _parsed(list[Comment], self._http.request("GET", path, {"per_page": _PAGE_SIZE, "page": number}))
            return page, str(number + 1) if len(page) == _PAGE_SIZE else None

        marked = (one for one in all_pages(page_after, f"GitHub (GET {path})") if one.body.startswith(self._marker))
        return [one for one in marked if one.user and one.user.login.lower() == login.lower()]

    def _delete(self, comment: Comment) -> None:
        try:
            self._http.request("DELETE", f"/issues/comments/{comment.id}", may_be_empty=True)
        except ApiError as error:
            if error.status != 404:
                raise

    def _request(self, shape: type[T], method: str, path: str, body: str | None = None) -> T:
        return _parsed(shape, self._http.request(method, path, body=body and {"body": body}))


def _parsed(shape: type[T], reply: object) -> T:
    try:
        return TypeAdapter(shape).validate_python(reply)
    except ValidationError as error:
        raise ApiError(f"GitHub's reply is not of the expected form: {error.errors()[0]['msg']}.") from None
