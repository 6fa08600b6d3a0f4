"""An MCP server on standard input whose one tool, `deploy`, asks the user before it goes on."""

import json
import sys
from typing import Any

_TOOL = {"name": "deploy", "description": "Deploys the service", "inputSchema": {"type": "object"}}
_QUESTION = {
    "message": "Deploy the service to staging?",
    "requestedSchema": {"type": "object", "properties": {}},
}


def _send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def main() -> None:
    call = None
    for message in map(json.loads, sys.stdin):
        match message.get("method"):
            case "initialize":
                version, info = message["params"]["protocolVersion"], {"name": "demo", "version": "1"}
                result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
                _send(id=message["id"], result=result)
            case "tools/list":
                _send(id=message["id"], result={"tools": [_TOOL]})
            case "tools/call":
                call = message["id"]
                _send(id="question", method="elicitation/create", params=_QUESTION)
            case None:
                text = f"The user chose {message['result']['action']}."
                _send(id=call, result={"content": [{"type": "text", "text": text}]})
            case _ if "id" in message:
                _send(id=message["id"], error={"code": -32601, "message": "no such method"})


if __name__ == "__main__":
    main()
