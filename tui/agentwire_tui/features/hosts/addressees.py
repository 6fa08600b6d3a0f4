"""Takes a message's addressee out of it and puts it back, for its way between a hub and a host."""

from agentwire_tui.delivery.message import Message
from agentwire_tui.protocol.link_messages import Addressee


def addressee_of(message: Message) -> Addressee:
    return Addressee(
        agent=message.agent,
        program=message.program,
        shell=message.shell,
        job=message.job,
        prompt=message.prompt,
        question_id=message.question,
        question_row=message.question_row,
        secret=message.secret,
    )


def tie(message: Message, addressee: Addressee) -> None:
    message.agent, message.program, message.shell = (
        addressee["agent"],
        addressee["program"],
        addressee["shell"],
    )
    message.job, message.prompt, message.secret = addressee["job"], addressee["prompt"], addressee["secret"]
    message.question, message.question_row = addressee["question_id"], addressee["question_row"]


def is_asking(addressee: Addressee) -> bool:
    """Whether a text would be the answer to a program's question, or a password."""
    return addressee["secret"] or addressee["question_id"] is not None
