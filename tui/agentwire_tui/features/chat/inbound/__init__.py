"""Takes texts and button presses from the channels to a prompt or to the queue, and sends receipts."""
