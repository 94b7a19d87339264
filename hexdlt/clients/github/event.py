"""Reads the event that started a workflow, and finds the commit that the checkout is compared with."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from hexdlt.clients.folders.repository import fetched, fork_point, parents, resolved
from hexdlt.model.errors import HexdltError


class _Repository(BaseModel):
    full_name: str
    default_branch: str | None = None


class _Branch(BaseModel):
    sha: str
    repo: _Repository | None = None
    """None for a fork that has been deleted."""


class PullRequest(BaseModel):
    number: int
    base: _Branch
    head: _Branch

    @property
    def is_from_fork(self) -> bool:
        return not (self.head.repo and self.base.repo and self.head.repo.full_name == self.base.repo.full_name)


class _MergeGroup(BaseModel):
    base_sha: str


class Event(BaseModel):
    """The parts of a webhook's payload that tell what changed."""

    pull_request: PullRequest | None = None
    merge_group: _MergeGroup | None = None
    before: str | None = None
    """The commit that a push replaced. It is all zeros for a new branch."""
    repository: _Repository | None = None

    @classmethod
    def read(cls, file: Path) -> "Event":
        try:
            return cls.model_validate_json(file.read_bytes())
        except (OSError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.errors()[0]["msg"]
            raise HexdltError(f"The workflow's event cannot be read from {file}: {cause}.") from None

    def base(self) -> str:
        """Returns the commit that the change builds on, and fetches it if the checkout is too shallow to hold it."""
        if (head := resolved("HEAD")) is None:
            raise HexdltError("There is no Git repository here. Run actions/checkout first, or set working-directory.")
        if self.pull_request:
            return _base_of(self.pull_request, head)
        if self.merge_group:
            return fetched(self.merge_group.base_sha)
        if self.before and self.before.strip("0"):
            return fetched(self.before)
        if self.before and self.repository and self.repository.default_branch:
            return fork_point(f"origin/{self.repository.default_branch}")
        raise HexdltError("This event is no pull request, merge group or push. Set the input base.")


def _base_of(pull_request: PullRequest, head: str) -> str:
    if head == pull_request.head.sha:
        # Against the tip of the base branch, all that was merged there since would look as if it were undone.
        return fork_point(pull_request.base.sha)
    merged = parents(head)
    if merged[1:] == [pull_request.head.sha]:
        # GitHub's trial merge. Its first parent can be newer than the event's base.
        return fetched(merged[0])
    raise HexdltError(
        "The checkout is neither the pull request's last commit nor its merge, so the change would not be seen. "
        "Check one of them out, or set the input base."
    )
