"""Finds in a Git repository the revisions that a commit or a pull request is compared with."""

import os
import subprocess

from hexdlt.model.errors import HexdltError


class GitError(HexdltError):
    """Git refused a command."""


def resolved(revision: str) -> str | None:
    """Returns the hash of a commit, or None if the repository lacks it."""
    try:
        return _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        return None


def parents(revision: str) -> list[str]:
    """Reads the commit itself, since a shallow clone hides the parents of its oldest commits from `rev-parse`."""
    header = _git("cat-file", "commit", revision).partition("\n\n")[0]
    return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]


def fetched(revision: str) -> str:
    """Returns the hash of a commit, branch or tag, which is fetched from `origin` if the repository lacks it."""
    if known := resolved(revision):
        return known
    # A depth would cut the history of a clone that has all of it.
    _fetch(["--depth=1"] * _is_shallow(), revision.removeprefix("origin/"))
    return _git("rev-parse", "--verify", "FETCH_HEAD^{commit}")


def merge_base(one: str, other: str) -> str:
    return _git("merge-base", "--end-of-options", one, other)


def fork_point(revision: str) -> str:
    """Returns the commit at which HEAD left `revision`. A shallow clone cannot tell, so it gets their history first."""
    base = fetched(revision)
    if _is_shallow():
        _fetch(["--unshallow"], base, _git("rev-parse", "HEAD"))
    return merge_base(base, "HEAD")


def committed_tree() -> str:
    """Returns the tree of HEAD, which is the empty tree before the first commit."""
    return _git("rev-parse", "HEAD^{tree}") if resolved("HEAD") else _git("mktree")


def staged_tree() -> str:
    return _git("write-tree")


def leave_hook_environment() -> None:
    """Unsets what Git tells a hook. With GIT_DIR set, Git takes any folder that it runs in for the top of the tree."""
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        os.environ.pop(name, None)


def _is_shallow() -> bool:
    return _git("rev-parse", "--is-shallow-repository") == "true"


def _fetch(options: list[str], *revisions: str) -> None:
    try:
        _git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "--", "origin", *revisions)
    except GitError as error:
        advice = "If it exists, check out with fetch-depth: 0, so that nothing has to be fetched."
        raise GitError(f"{revisions[0]} could not be fetched. {error} {advice}") from None


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], input=b"", capture_output=True, check=True)
    except FileNotFoundError:
        raise HexdltError("git is not installed.") from None
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"git {arguments[0]} failed: {cause.rstrip('.') or 'it found nothing'}.") from None
    return done.stdout.decode(errors="replace").strip()
