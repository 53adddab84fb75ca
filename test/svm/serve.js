// Runs Solana chains in LiteSVM for internal/connect/solana/solanatest.
//
// Each line of stdin is {chain, op, args} and gets one line of stdout, {result} or {error}.
// The op "rpc" answers a JSON-RPC request; the others are those of setup.js.
import { createInterface } from "node:readline";

import { parseJsonWithBigInts, stringifyJsonWithBigInts } from "@solana/rpc-spec-types";

import { Chain } from "./chain.js";
import { answer } from "./rpc.js";
import * as setup from "./setup.js";

const chains = new Map();

function perform({ chain: id, network, op, args }) {
  if (op === "close") return chains.delete(id);
  if (!chains.has(id)) chains.set(id, new Chain(network));
  const chain = chains.get(id);
  return op === "rpc" ? answer(chain, ...args) : setup[op](chain, ...args);
}

for await (const line of createInterface({ input: process.stdin })) {
  let reply;
  try {
    reply = { result: (await perform(parseJsonWithBigInts(line))) ?? null };
  } catch (error) {
    reply = { error: error.stack };
  }
  process.stdout.write(stringifyJsonWithBigInts(reply) + "\n");
}
