// A client of relay-pty's socket: node client.js SOCKET BODY. Prints each status of its message.
const net = require("node:net");

const [path, body] = process.argv.slice(2);
const id = "node-0001";
const socket = net.createConnection(path, () => {
  socket.write(JSON.stringify({ type: "inject", id, from: "node", body, priority: 0 }) + "\n");
});

let unread = "";
socket.setEncoding("utf8");
socket.on("data", (data) => {
  const lines = (unread + data).split("\n");
  unread = lines.pop();
  for (const result of lines.map((line) => JSON.parse(line))) {
    if (result.type !== "inject_result" || result.id !== id) continue;
    console.log(result.error ? `${result.status}: ${result.error}` : result.status);
    if (result.status === "delivered" || result.status === "failed") socket.end();
  }
});
