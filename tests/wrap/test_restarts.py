from tests.store.engines import recorded, visit


def test_a_wrapped_agent_outside_tmux_is_recorded_once_and_stays_forgotten(product, wrap_agent):
    wrapped, agent = wrap_agent()

    def say(text):
        agent.order(f"say {text}")
        wrapped.wait_for_output(text)

    def said():
        return [line for line in recorded(product).get("api", ()) if line.startswith("zebra")]

    say("zebra one")
    visit(product)
    say("zebra two")
    visit(product)
    assert said() == ["zebra one", "zebra two"]
    product.run("forget", "api")
    product.run("stop")
    say("zebra three")
    visit(product)
    assert said() == ["zebra three"]
