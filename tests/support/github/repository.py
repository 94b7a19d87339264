"""A Git repository on disk, and checkouts of it as actions/checkout makes them."""

import os
import subprocess
from pathlib import Path
from tempfile import mkdtemp

IDENTITY = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")},
}


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        environment = {"PATH": os.environ["PATH"], **IDENTITY}
        done = subprocess.run(["git", *arguments], cwd=self.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=A change")
        return self.git("rev-parse", "HEAD")

    def trial_merge(self, head, ref):
        """Merges `head` into main on no branch, as GitHub does for each pull request."""
        branch = self.git("branch", "--show-current")
        self.git("switch", "--detach", "main")
        self.git("merge", "--no-ff", "--no-edit", head)
        self.git("update-ref", ref, "HEAD")
        self.git("switch", branch)

    def checkout(self, ref, within, depth=1):
        """Fetches `ref` alone. A depth of 0 fetches all history, and every branch."""
        clone = Repository(Path(mkdtemp(dir=within)))
        clone.git("remote", "add", "origin", self.folder.as_uri())
        more = [f"--depth={depth}"] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
        clone.git("fetch", "--no-tags", "origin", f"+{ref}:refs/remotes/checked-out", *more)
        clone.git("switch", "--detach", "refs/remotes/checked-out")
        return clone
