// Times the generated wrapper beside hand-written koffi calls. Prints one JSON object on each line.

import assert from "node:assert/strict";
import { tuned, usual } from "./node-by-hand.js";
import * as timed from "./timed.js";

const [ROUNDS, CALLS] = [41, 20_000];
const data = new Float32Array([1, 2, 2, 0, 3, 4, 0, 0, 1, 2, 3, 6]);
const tally = new timed.Tally();

function nanoseconds(call) {
  const start = process.hrtime.bigint();
  for (let count = 0; count < CALLS; count++) call();
  return Number(process.hrtime.bigint() - start) / CALLS;
}

/** Each figure is the lower quartile of rounds in which the sides take turns. */
function compare(name, ours, peers) {
  const calls = [ours, ...Object.values(peers)];
  const rounds = Array.from({ length: ROUNDS }, () => calls.map(nanoseconds));
  const [own, ...others] = calls.map((_, side) => rounds.map((it) => it[side]).sort((a, b) => a - b)[ROUNDS >> 2]);
  for (const [index, way] of Object.keys(peers).entries()) {
    const peer = others[index];
    console.log(
      JSON.stringify({ name: `Node, ${name}; ${way}`, ours: own, peer, unit: "ns", ratio: own / peer, goal: 1.5 }),
    );
  }
}

for (const peer of [usual, tuned]) {
  assert.deepEqual([...peer.lengths(data, 4)], [...timed.lengths({ data, shape: [4, 3] })]);
  assert.equal(peer.add(data, 4), tally.add({ data, shape: [4, 3] }));
}
compare("an array and a number", () => timed.nudge({ data, shape: [4, 3] }, 0), {
  "koffi's structs": () => usual.nudge(data, 4, 0),
  "one reused struct": () => tuned.nudge(data, 4, 0),
});
compare("the same with strides", () => timed.nudge({ data, shape: [4, 3], strides: [3, 1] }, 0), {
  "koffi's structs": () => usual.nudge(data, 4, 0),
  "one reused struct": () => tuned.nudge(data, 4, 0),
});
compare("a method", () => tally.add({ data, shape: [4, 3] }), {
  "koffi's structs": () => usual.add(data, 4),
  "one reused struct": () => tuned.add(data, 4),
});
compare("a result", () => timed.lengths({ data, shape: [4, 3] }), {
  "koffi's structs": () => usual.lengths(data, 4),
  "one reused struct": () => tuned.lengths(data, 4),
});
