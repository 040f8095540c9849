// A game that makes every call of Agones's own Node.js SDK. `tests/system/clients.rs` runs it.

import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import AgonesSDK from "@google-cloud/agones-sdk";

const sdk = new AgonesSDK();
const { alpha, beta } = sdk;
await sdk.connect();
const pings = setInterval(() => sdk.health(assert.ifError), 200);

const watch = new EventEmitter();
const changes = on(watch, "change");
sdk.watchGameServer(
  (server) => watch.emit("change", server),
  (error) => watch.emit("error", error),
);

async function sees(state) {
  for (;;) {
    const [server] = (await changes.next()).value;
    if (server.status.state === state) return server;
  }
}

const { objectMeta, status } = await sdk.getGameServer();
assert.deepEqual(status.portsList, [{ name: "default", port: 7000 }]);
await sdk.setLabel("name", objectMeta.name);
await sdk.setAnnotation("uid", objectMeta.uid);
await assert.rejects(sdk.setLabel("not valid", "x"), { code: 3 });

assert.equal(await beta.getCounterCount("rooms"), 1);
await beta.setCounterCapacity("rooms", 20);
await beta.setCounterCount("rooms", 10);
await beta.incrementCounter("rooms", 5);
await beta.decrementCounter("rooms", 2);
await assert.rejects(beta.incrementCounter("rooms", 8), /out of range/);
assert.equal(await beta.getCounterCount("rooms"), 13);
assert.equal(await beta.getCounterCapacity("rooms"), 20);

await beta.setListCapacity("names", 7);
await beta.appendListValue("names", "bo");
await beta.appendListValue("names", "cy");
await beta.deleteListValue("names", "ann");
await assert.rejects(beta.appendListValue("names", "bo"), /already exists/);
assert.equal(await beta.getListCapacity("names"), 7);
assert.equal(await beta.getListLength("names"), 2);
assert.equal(await beta.listContains("names", "ann"), false);
assert.deepEqual(await beta.getListValues("names"), ["bo", "cy"]);

await alpha.setPlayerCapacity(2);
assert.equal(await alpha.playerConnect("p1"), true);
assert.equal(await alpha.playerConnect("p2"), true);
await assert.rejects(alpha.playerConnect("p3"), /already at capacity/);
assert.equal(await alpha.playerDisconnect("p1"), true);
assert.equal(await alpha.isPlayerConnected("p2"), true);
assert.equal(await alpha.getPlayerCapacity(), 2);
assert.equal(await alpha.getPlayerCount(), 1);
assert.deepEqual(await alpha.getConnectedPlayers(), ["p2"]);

await sdk.reserve(3600);
await sees("Reserved");
await sdk.allocate();
await sees("Allocated");
await sdk.ready();
await sees("Ready");
console.log("waiting for a match");

const match = await sees("Allocated");
assert.equal(new Map(match.objectMeta.labelsMap).get("mode"), "ranked");
assert.equal(await beta.getCounterCount("rooms"), 14);
await sdk.shutdown();
await sees("Shutdown");

clearInterval(pings);
watch.on("error", () => {});
sdk.close();
// `close` leaves the watch's call open, which would keep the process alive.
process.exit(0);
