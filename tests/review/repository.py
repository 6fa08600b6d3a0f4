"""A real git repository."""

import subprocess


class Repository:
    def __init__(self, folder, files=None, init=()):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main", *init)
        if files:
            self.write(files)
            self.commit()

    def git(self, *arguments, may_fail=False):
        settings = ("user.name=T", "user.email=t@example.com", "protocol.file.allow=always")
        command = ["git", *(word for each in settings for word in ("-c", each)), *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, check=not may_fail, capture_output=True, text=True
        ).stdout

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "work")
