KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def test_the_prompt_that_an_interrupt_erased_is_masked_and_can_be_forgotten(product, agent, queue, watch):
    def stored():
        return b"".join(file.read_bytes() for file in product.paths.state.glob("store.db*"))

    agent.order("working")
    product.tmux.type_line(agent.pane, f"deploy the zeppelin with {KEY}")
    product.tmux.wait_for_screen(agent.pane, r"(?s)zeppelin.*─\n.*─\n")
    delivery = queue.wait(queue.send("api", "stop that", when="interrupt"), "delivered")
    assert delivery["reason"].endswith("deploy the zeppelin with [REDACTED]")
    assert product.request("composer")["history"] == ["deploy the zeppelin with [REDACTED]"]
    assert b"zeppelin" in stored()
    assert KEY.encode() not in stored()

    product.run("forget", "api")
    assert product.request("composer")["history"] == []
    assert b"zeppelin" not in stored()
