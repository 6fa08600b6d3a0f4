"""An ordinary program's prompt is answered from a chat, unless it asks for a password."""

from tests.chat.chatting import only_telegram
from tests.program_prompts.asking import AskingPane


@only_telegram
def test_a_confirmation_and_a_text_are_answered_but_a_password_is_not(desk, service, tmux, sandbox):
    pane, watch = AskingPane(tmux, sandbox), desk.start()
    pane.run("read -p 'Go on? [y/N] ' a; read -p 'Port: ' b; read -p 'Tag [v1]: ' c; echo \"<$a|$b|$c>\"")
    confirm = service.wait("Go on?")
    service.press(confirm, confirm.data("Yes"))
    port = service.wait("Port:")
    service.say("80")
    service.wait("which prompt is this for")
    service.say("8080", reply_to=port)
    tag = service.wait("Tag [v1]")
    service.press(tag, tag.data("Take the default"))
    pane.sees(r"<y\|8080\|>")

    # A late answer must not run in the shell.
    watch.wait_for_pane(pane.id, state="idle")
    service.say("echo late", reply_to=port)
    service.wait("That prompt has closed")
    label = watch.pane(pane.id)["label"]
    service.say(f"[{label}] echo late")
    service.wait("Send it again")
    service.say(f"[{label}] echo meant")
    pane.sees("\nmeant")
    assert "late" not in pane.screen()

    pane.run("read -sp 'Password: ' a; echo \"<$a>\"")
    secret = watch.wait("prompt", kind="secret")
    service.say(f"[{secret['label']}] hunter2")
    assert watch.wait("delivery", status="held")["text"] == "[REDACTED]"
    tmux.keys(pane.id, "Enter")
    pane.sees("<>")
    assert not [message for message in service.messages if "Password:" in message.text]
