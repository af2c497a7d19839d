"""A bare git repository, a colleague's clone of it, and a loop that deploys its branch."""

import os
import subprocess
import threading
from contextlib import contextmanager

IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "user1"), ("EMAIL", "user1@example.com"))
}


def git(folder, *arguments):
    variables = os.environ | IDENTITY | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(["git", "-C", folder, *arguments], env=variables, check=True, capture_output=True).stdout


class Remote:
    def __init__(self, folder, path, content):
        self.bare, self.clone, self.path = folder / "remote.git", folder / "clone", path
        for each, flags in ((self.bare, ["--bare"]), (self.clone, [])):
            each.mkdir(parents=True)
            git(each, "init", "--initial-branch=main", *flags)
        self._push(path, content)

    def connector_table(self, url):
        return {"type": "git", "url": url, "repository": str(self.bare), "branch": "main", "path": self.path}

    def commit(self, content, path=None):
        git(self.clone, "pull", "--ff-only", self.bare, "main")
        self._push(path or self.path, content)

    def _push(self, path, content):
        (self.clone / path).parent.mkdir(parents=True, exist_ok=True)
        (self.clone / path).write_bytes(content)
        git(self.clone, "add", "--all")
        git(self.clone, "commit", "--message=By hand")
        git(self.clone, "push", self.bare, "main")

    def show(self, path=None):
        return git(self.bare, "cat-file", "blob", f"main:{path or self.path}")

    def subjects(self):
        """Newest first."""
        return git(self.bare, "log", "--format=%s", "main").decode().splitlines()

    @contextmanager
    def syncing(self, deploy):
        """Calls `deploy` with each new content of the file."""
        stop = threading.Event()

        def loop(deployed):
            while not stop.wait(0.3):
                if (content := self.show()) != deployed:
                    deploy(deployed := content)

        thread = threading.Thread(target=loop, args=(self.show(),), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
