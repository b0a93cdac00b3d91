// Prints every decision as it is made, with its reason. It needs only the `nats` package.
// Usage: node subscriber.mjs [nats://USER:PASSWORD@HOST:PORT]
import { connect } from 'nats';

const { host, username, password } = new URL(process.argv[2] ?? process.env.BERTH_NATS_URL);
const [user, pass] = [username, password].map(decodeURIComponent);
const nats = await connect({ servers: host, user, pass, maxReconnectAttempts: -1 });
const decisions = nats.subscribe('berth.v1.decision.>');
await nats.flush();
console.error(`Listening on ${host}.`);

// A decision may come twice, and one made during a disconnection does not come at all. Positions show both.
const lastPositions = new Map();
for await (const message of decisions) {
  const { logid, source, position, previous, type, data } = message.json();
  const last = lastPositions.get(`${logid} ${source}`);
  if (Number(position) <= last) continue;
  if (Number(previous) > last) console.error(`Missed some of ${source}'s: see \`berth events --from ${last + 1}\`.`);
  lastPositions.set(`${logid} ${source}`, Number(position));
  console.log(position, type, JSON.stringify(data.reason.message));
}
