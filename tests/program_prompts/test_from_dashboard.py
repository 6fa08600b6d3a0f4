"""Real programs, answered by keys alone from the popup of the real dashboard."""

import json
import re
import shutil
import subprocess

from tests.delivery.test_ssh import ssh  # noqa: F401
from tests.program_prompts.asking import AskingPane, inquirer
from tests.support.dashboard import Dashboard
from tests.support.sshd import needs_sshd
from tests.support.waiting import wait_for

PASSWORD = "tr0ub4dor and 3"
GIT = "git -c user.name=a -c user.email=a@example.com"


class Desk:
    def __init__(self, product, folder):
        self.folder, self.pane = folder, AskingPane(product.tmux, folder)
        self.dashboard = Dashboard(product)

    def shell(self, command):
        done = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def popup(self, question):
        """Waits until the popup takes keys for this question."""

        def shown():
            popup = self.dashboard.popup()
            return popup if re.search(question, popup) and "Sending" not in self.dashboard.screen() else ""

        return wait_for(shown, 60, lambda: self.dashboard.screen() + self.pane.screen())

    def answer(self, question, *keys):
        shown = self.popup(question)
        self.dashboard.press(*keys)
        return shown

    def asking_line(self):
        return self.pane.sees(r"\n(\w[\w ]*[:?]( \(.*\))?)\s*\Z")[1]

    def take_default(self, question):
        """A popup that has only just opened by itself wants Enter twice."""
        self.answer(re.escape(question), "Enter")

        def is_answered():
            return not self.pane.screen().rstrip().endswith(question)

        wait_for(lambda: is_answered() or "enter again" in self.dashboard.screen())
        if not is_answered():
            self.dashboard.press("Enter")
            wait_for(is_answered)

    def finished(self):
        self.pane.sees(r"\$\s*\Z")
        wait_for(lambda: "╭─ ◆" not in self.dashboard.screen(), 60, self.dashboard.screen)


def answer_rm(desk):
    desk.shell("touch old.log keep.log")
    desk.pane.run("rm -i old.log keep.log")
    desk.answer(r"(?s)remove .*'old.log'\?.*1  Yes.*2  No", "1")
    desk.answer(r"(?s)'keep.log'\?", "2")
    desk.finished()
    assert desk.shell("ls *.log") == "keep.log\n"


def answer_apt(desk):
    """It only downloads, from a folder into a folder, and reads none of the machine's own lists."""
    root = desk.folder / "apt"
    for folder in (
        "repo",
        "etc/apt/preferences.d",
        "var/lib/apt/lists/partial",
        "var/cache/apt/archives/partial",
    ):
        (root / folder).mkdir(parents=True)
    entries = []
    for name, depends in (("tool", "Depends: libtool9\n"), ("libtool9", "")):
        (root / f"repo/{name}.deb").write_text(name)
        digest = desk.shell(f"sha256sum apt/repo/{name}.deb").split()[0]
        entries.append(
            f"Package: {name}\nVersion: 1\nArchitecture: all\n{depends}Filename: ./{name}.deb\n"
            f"Size: {len(name)}\nSHA256: {digest}\n"
        )
    (root / "repo/Packages").write_text("\n".join(entries))
    (root / "status").touch()
    (root / "etc/apt/sources.list").write_text(f"deb [trusted=yes] copy:{root}/repo ./\n")
    (root / "conf").write_text(
        f'Dir "{root}"; Dir::State::status "{root}/status"; APT::Sandbox::User "root";\n'
        'APT::Get::Download-Only "true"; Debug::NoLocking "true";\n'
    )
    desk.shell(f"APT_CONFIG={root}/conf apt-get update")
    desk.pane.run(f"APT_CONFIG={root}/conf apt-get install tool")
    assert "libtool9 tool" in desk.answer(r"continue\? \[Y/n\]", "1")
    desk.finished()
    assert len(list(root.glob("var/cache/apt/archives/*.deb"))) == 2


def answer_git(desk):
    desk.shell(f"git init -q repo; cd repo; seq 30 >n; git add n; {GIT} commit -qm n")
    desk.shell("cd repo; seq 30 | sed 's/^1$/first/; s/^30$/last/' >n")
    desk.pane.run("git -C repo add -p")
    assert "+first" in desk.answer(r"\(1/2\) Stage this hunk", "2")
    second = desk.answer(r"\(2/2\) Stage this hunk", "1")
    assert "+last" in second and "+first" not in second and "edit it by hand" in second
    desk.finished()
    staged = desk.shell("git -C repo diff --cached")
    assert "+last" in staged and "+first" not in staged


def answer_npm(desk):
    desk.shell("mkdir shop")
    desk.pane.run("(cd shop; npm init --offline --no-update-notifier)")
    desk.take_default("package name: (shop)")
    desk.answer(r"version: \(1.0.0\)", "2.0.0", "Enter")
    desk.answer("description:", "A shop", "Enter")
    desk.pane.sees("entry point")
    while "Is this OK" not in (question := desk.asking_line()):
        desk.take_default(question)
    desk.answer("Is this OK", "1")
    desk.finished()
    made = json.loads((desk.folder / "shop/package.json").read_text())
    assert (made["name"], made["version"], made["description"]) == ("shop", "2.0.0", "A shop")


def answer_menus_and_value(desk):
    desk.pane.run("select a in dev prod; do break; done; read -p 'Enter a value: ' b; echo \"<$a $b>\"")
    desk.answer("2  prod", "2")
    desk.answer("Enter a value:", "eu-west", "Enter")
    desk.pane.sees("<prod eu-west>")
    desk.pane.run(inquirer(desk.folder, '[List("size", "Which size?", ["small", "medium", "large"])]'))
    desk.answer(r"(?s)Which size\?.*3  large", "3")
    desk.pane.sees("'size': 'large'")
    desk.finished()


def answer_ssh(desk, command):
    desk.shell(f"ssh-keygen -q -p -a 1 -P '' -N '{PASSWORD}' -f ../ssh/user && rm ../ssh/known")
    desk.pane.run(command)
    assert "SHA256:" in desk.answer("continue connecting", "1")
    desk.answer("Enter passphrase for key", PASSWORD)
    assert "tr0ub" not in desk.popup("•" * len(PASSWORD))
    desk.dashboard.press("Enter")
    desk.pane.sees(r"me@far:~\$")
    desk.finished()


@needs_sshd
def test_each_program_is_answered_and_no_trace_of_the_password_stays(product, tmux, sandbox, ssh):  # noqa: F811
    (sandbox / "work").mkdir()
    watch = product.watch()
    desk = Desk(product, sandbox / "work")
    answer_rm(desk)
    if shutil.which("apt-get"):
        answer_apt(desk)
    answer_git(desk)
    if shutil.which("npm"):
        answer_npm(desk)
    answer_menus_and_value(desk)
    answer_ssh(desk, ssh)

    assert {prompt["kind"] for prompt in watch.of("prompt")} == {"confirm", "text", "secret", "menu"}
    assert len(watch.of("prompt")) == len(watch.of("prompt_closed"))
    assert tmux("list-buffers") == "" and "tr0ub" not in json.dumps(watch.events)
    product.run("stop")
    files = [path for path in sandbox.rglob("*") if path.is_file()]
    assert product.paths.store in files
    assert not [path for path in files if b"tr0ub" in path.read_bytes()]
