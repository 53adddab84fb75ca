// The JSON-RPC methods that Ambit calls, with a real server's defaults and refusals.
import { getCompiledTransactionMessageDecoder, isAddress, isSignature } from "@solana/kit";
import { parseJsonWithBigInts } from "@solana/rpc-spec-types";

import { base58, decodeTransaction, feeOf } from "./chain.js";
import { readHolding, token2022Program, tokenAmount, tokenProgram } from "./tokens.js";

export const memoProgram = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr";
const maxTransactionBytes = 1232;
// How many slots back statuses are known without searchTransactionHistory.
const statusCache = 300n;

class Refusal {
  constructor(code, message, data) {
    Object.assign(this, { code, message, data });
  }
}

function need(condition, what) {
  if (!condition) throw new Refusal(-32602, `Invalid params: ${what}`);
}

function address(text) {
  need(typeof text === "string" && isAddress(text), "address");
  return text;
}

function signature(text) {
  need(typeof text === "string" && isSignature(text), "signature");
  return text;
}

function decoded(decode, text) {
  const bytes = Buffer.from(String(text), "base64");
  need(bytes.length <= maxTransactionBytes, "too large");
  try {
    return decode(bytes);
  } catch {
    need(false, "cannot be deserialized");
  }
}

function inContext(chain, { commitment, minContextSlot = 0n }, value) {
  need([undefined, "processed", "confirmed", "finalized"].includes(commitment), "commitment");
  const slot = chain.slotAt(commitment);
  if (slot < minContextSlot) throw new Refusal(-32016, "Minimum context slot has not been reached", { contextSlot: slot });
  return { context: { slot }, value };
}

function encodeAccount(chain, account, encoding) {
  need(encoding === "base64" || encoding === "jsonParsed", "encoding");
  if (!account?.lamports) return null;
  const { executable, lamports, programAddress: owner } = account;
  const [space, held] = [account.data.length, encoding === "jsonParsed" && readHolding(account)];
  if (!held) return { data: [Buffer.from(account.data).toString("base64"), "base64"], executable, lamports, owner, space };
  const info = {
    isNative: held.isNative.__option === "Some", mint: held.mint, owner: held.owner,
    state: held.state === 2 ? "frozen" : "initialized", tokenAmount: tokenAmount(chain.vm, held),
  };
  const program = owner === tokenProgram ? "spl-token" : "spl-token-2022";
  return { data: { parsed: { info, type: "account" }, program, space }, executable, lamports, owner, space };
}

const statusOf = (err) => (err ? { Err: err } : { Ok: null });
const isFinal = (chain, entry) => entry.slot <= chain.slotAt("finalized");
const levelOf = (chain, entry) => (isFinal(chain, entry) ? "finalized" : "confirmed");

function visible(chain, commitment) {
  need(commitment !== "processed", "the method does not support a commitment below confirmed");
  return chain.history.filter((entry) => entry.slot <= chain.slotAt(commitment));
}

function memoOf({ instructions, staticAccounts }) {
  const memos = instructions.filter((call) => staticAccounts[call.programAddressIndex] === memoProgram);
  return memos.map(({ data }) => `[${data.length}] ${Buffer.from(data)}`).join("; ") || null;
}

function simulation({ err, logs }, more) {
  const unreported = { fee: null, loadedAddresses: null, postBalances: null, postTokenBalances: null, preBalances: null, preTokenBalances: null };
  return { err, logs, accounts: null, replacementBlockhash: null, returnData: null, ...unreported, ...more };
}

const methods = {
  getGenesisHash: (chain) => chain.genesis,
  getBalance: (chain, who, config = {}) => inContext(chain, config, chain.vm.getBalance(address(who)) ?? 0n),
  getLatestBlockhash: (chain, config = {}) => inContext(chain, config, chain.latest),
  getMinimumBalanceForRentExemption: (chain, size) => chain.vm.minimumBalanceForRentExemption(size),

  getEpochInfo: (chain, { commitment } = {}) => ({
    absoluteSlot: chain.slotAt(commitment), blockHeight: chain.heightAt(commitment), epoch: chain.vm.getClock().epoch,
    slotIndex: chain.slotAt(commitment), slotsInEpoch: 432_000, transactionCount: chain.history.length,
  }),

  getFeeForMessage(chain, text, config = {}) {
    const message = decoded(getCompiledTransactionMessageDecoder().decode, text);
    return inContext(chain, config, chain.knows(message.lifetimeToken) ? feeOf(message) : null);
  },

  getMultipleAccounts: (chain, addresses, config = {}) =>
    inContext(chain, config, addresses.map((who) => encodeAccount(chain, chain.vm.getAccount(address(who)), config.encoding))),

  getTokenAccountsByOwner(chain, owner, { mint, programId }, config = {}) {
    address(owner);
    const program = mint ? chain.vm.getAccount(address(mint)).programAddress : programId;
    need([tokenProgram, token2022Program].includes(program), "unknown mint or token program");
    const owned = chain.vm.getProgramAccounts(program).filter((account) => {
      const held = readHolding({ ...account, exists: true });
      return held?.owner === owner && (!mint || held.mint === mint);
    });
    return inContext(chain, config, owned.map((account) => ({ account: encodeAccount(chain, { ...account, exists: true }, config.encoding), pubkey: account.address })));
  },

  getSignaturesForAddress(chain, who, { before, commitment, limit = 1000n } = {}) {
    need(address(who) && limit >= 1n && limit <= 1000n, "limit");
    const all = visible(chain, commitment).reverse();
    const start = before ? all.findIndex((entry) => entry.signature === signature(before)) + 1 : 0;
    if (before && start === 0) throw new Refusal(-32020, "Transaction not found");
    const found = all.slice(start).filter((entry) => entry.message.staticAccounts.includes(who));
    return found.slice(0, Number(limit)).map((entry) => ({
      blockTime: entry.time, confirmationStatus: levelOf(chain, entry), err: entry.err,
      memo: memoOf(entry.message), signature: entry.signature, slot: entry.slot,
    }));
  },

  getSignatureStatuses(chain, signatures, { searchTransactionHistory } = {}) {
    const statuses = signatures.map((text) => {
      const entry = chain.find(signature(text));
      const age = entry && chain.slotAt("processed") - entry.slot;
      if (!entry || (age > statusCache && !searchTransactionHistory)) return null;
      const { err, slot } = entry;
      return { confirmationStatus: levelOf(chain, entry), confirmations: isFinal(chain, entry) ? null : age, err, slot, status: statusOf(err) };
    });
    return inContext(chain, { commitment: "processed" }, statuses);
  },

  getTransaction(chain, text, { commitment, encoding = "json", maxSupportedTransactionVersion: newest } = {}) {
    need(signature(text) && encoding === "json", "encoding");
    const entry = visible(chain, commitment).find((entry) => entry.signature === text);
    if (!entry) return null;
    const { message, before, after, err } = entry;
    if (message.version !== "legacy" && !(message.version <= newest)) throw new Refusal(-32015, "Transaction version is not supported");
    return {
      blockTime: entry.time, slot: entry.slot, version: message.version,
      meta: {
        err, fee: feeOf(message), status: statusOf(err), logMessages: entry.logs, rewards: [], loadedAddresses: { readonly: [], writable: [] },
        preBalances: before.lamports, postBalances: after.lamports, preTokenBalances: before.tokens, postTokenBalances: after.tokens,
      },
      transaction: {
        signatures: [entry.signature],
        message: {
          accountKeys: message.staticAccounts, addressTableLookups: [], recentBlockhash: message.lifetimeToken,
          header: {
            numRequiredSignatures: message.header.numSignerAccounts,
            numReadonlySignedAccounts: message.header.numReadonlySignerAccounts,
            numReadonlyUnsignedAccounts: message.header.numReadonlyNonSignerAccounts,
          },
          instructions: message.instructions.map((call) => ({ accounts: call.accountIndices ?? [], data: base58(call.data ?? []), programIdIndex: call.programAddressIndex })),
        },
      },
    };
  },

  simulateTransaction(chain, text, config = {}) {
    const { accounts: wanted, replaceRecentBlockhash: replace = false, sigVerify: verify = false } = config;
    need(config.encoding === "base64" && !(replace && verify), "encoding, or sigVerify with replaceRecentBlockhash");
    const outcome = chain.simulate(decoded(decodeTransaction, text), { replace, verify });
    const accounts = wanted?.addresses.map((who) => encodeAccount(chain, outcome.accounts?.find((account) => account.address === who), wanted.encoding));
    return inContext(chain, config, simulation(outcome, { accounts: accounts ?? null, replacementBlockhash: replace ? chain.latest : null }));
  },

  sendTransaction(chain, text, { encoding, preflightCommitment = "finalized", skipPreflight } = {}) {
    need(encoding === "base64", "encoding");
    const transaction = decoded(decodeTransaction, text);
    const unverified = new Refusal(-32003, "Transaction signature verification failure");
    if (!transaction.signature) throw unverified;
    if (!skipPreflight) {
      // A finalized block does not know a fresh blockhash yet.
      const outcome = preflightCommitment === "finalized" ? { err: "BlockhashNotFound", logs: [] } : chain.simulate(transaction, { verify: true });
      if (outcome.err === "SignatureFailure") throw unverified;
      if (outcome.err) throw new Refusal(-32002, "Transaction simulation failed", simulation(outcome));
    }
    if (chain.dropping > 0n) chain.dropping--;
    else chain.execute(transaction, true);
    return transaction.signature;
  },
};

export function answer(chain, body) {
  let request = { id: null };
  try {
    try {
      request = { id: null, ...parseJsonWithBigInts(body) };
    } catch {
      throw new Refusal(-32700, "Parse error");
    }
    if (request.jsonrpc !== "2.0") throw new Refusal(-32600, "Invalid request");
    if (!Object.hasOwn(methods, request.method)) throw new Refusal(-32601, "Method not found");
    return { jsonrpc: "2.0", result: methods[request.method](chain, ...(request.params ?? [])), id: request.id };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { jsonrpc: "2.0", error, id: request.id };
  }
}
