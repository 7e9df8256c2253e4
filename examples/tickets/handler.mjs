// A handler as an HTTP service. It keeps its tickets in memory, where a real one has a database.

import { createHash, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const { HOST = "127.0.0.1", PORT = "8080", TICKETS_AUTHORIZATION } = process.env;
if (!TICKETS_AUTHORIZATION) {
  console.error('Set TICKETS_AUTHORIZATION, for example to "Bearer some-secret".');
  process.exit(2);
}

// IDs come and go as strings, and are BigInts wherever there is arithmetic.
let lastId = 2n ** 63n;
const tickets = new Map();
const idsByKey = new Map();

class Refusal extends Error {
  constructor(message, path) {
    super(message);
    this.path = path;
  }
}

function store(ticket) {
  if (ticket.parent_id !== null && !tickets.has(ticket.parent_id)) {
    throw new Refusal(`there is no ticket ${ticket.parent_id}`, ["parent_id"]);
  }
  tickets.set(ticket.id, ticket);
  return { state: ticket };
}

const methods = new Map(
  Object.entries({
    create({ planned }, key) {
      // A proxy may repeat a request. Its key stays the same, so the ticket is made once.
      const id = idsByKey.get(key) ?? String(++lastId);
      if (key) idsByKey.set(key, id);
      return store({ ...planned, id });
    },
    read: ({ prior }) => ({ state: tickets.get(prior.id) ?? null }),
    update: ({ planned }) => store(planned),
    delete({ prior }) {
      tickets.delete(prior.id);
      return {};
    },
  }),
);

function answer({ method, params }, key) {
  if (!methods.has(method)) return { error: { code: -32601, message: `no method ${method}` } };
  try {
    const result = methods.get(method)(params, key);
    if (method !== "read") console.error(`${method} by ${JSON.stringify(params.provider?.author ?? "nobody")}`);
    return { result };
  } catch (error) {
    return { error: { code: 1, message: error.message, data: { path: error.path } } };
  }
}

const digest = (text) => createHash("sha256").update(text).digest();

const server = createServer(async (request, response) => {
  const { authorization = "", "idempotency-key": key } = request.headers;
  if (!timingSafeEqual(digest(authorization), digest(TICKETS_AUTHORIZATION))) {
    return response.writeHead(401).end();
  }
  const call = await json(request).catch(() => null);
  if (!call) return response.writeHead(400).end();
  response.writeHead(200, { "Content-Type": "application/json" });
  response.end(JSON.stringify({ jsonrpc: "2.0", id: call.id, ...answer(call, key) }));
});

server.listen(Number(PORT), HOST, () => console.log(`http://${HOST}:${server.address().port}/`));
process.on("SIGTERM", () => server.close());
