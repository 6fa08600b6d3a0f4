"""Chat calls a pane by the user's name for it, and takes that name as a tag."""

from tests.chat.chatting import only_telegram


@only_telegram
def test_a_prompt_and_its_answer_use_the_window_s_name(desk, service, agent, tmux):
    tmux("rename-window", "-t", agent.pane, "<b>auth")
    desk.start()
    agent.order("asking")
    assert service.wait("Do you want to proceed?").bold == ["<b>auth needs permission: Bash command"]
    service.say("[<b>auth] 2")
    service.wait("Answered [<b>auth]: No")
    assert agent.log("key") == ["2"]
