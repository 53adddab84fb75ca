// What a validator adds to the VM: blocks, blockhashes that expire, and a history.
import { randomBytes } from "node:crypto";

import { getBase58Decoder, getCompiledTransactionMessageDecoder, getTransactionDecoder } from "@solana/kit";
import { FailedTransactionMetadata, LiteSVM } from "litesvm";

import { readHolding, tokenAmount } from "./tokens.js";

const genesisHashes = {
  devnet: "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG",
  mainnet: "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d",
  testnet: "4uhcVJyU9pJkvQyS88uRDiswHXSCkY3zQawwpjk2NsNY",
};
const blockhashLife = 150n;
const finalityLag = 32n;
// Slots run ahead of heights, since some have no block.
const skippedSlots = 20_000n;

export const base58 = (bytes) => getBase58Decoder().decode(bytes);
export const randomAddress = () => base58(randomBytes(32));

export function decodeTransaction(bytes) {
  const tx = getTransactionDecoder().decode(bytes);
  const first = Object.values(tx.signatures)[0];
  return { tx, message: getCompiledTransactionMessageDecoder().decode(tx.messageBytes), signature: first && base58(first) };
}

export const feeOf = (message) => 5000n * BigInt(message.header.numSignerAccounts);

// errorOf turns the VM's description of a failure into the RPC's.
function errorOf(outcome) {
  if (!(outcome instanceof FailedTransactionMetadata)) return null;
  const [, name, rest] = /err: (\w+)(.*?), meta:/s.exec(outcome.toString());
  const [index, inner, code] = rest.match(/\w+/g) ?? [];
  if (name === "InstructionError") return { [name]: [Number(index), inner === "Custom" ? { Custom: Number(code) } : inner] };
  return name === "InsufficientFundsForRent" ? { [name]: { account_index: Number(inner) } } : name;
}

export class Chain {
  // The VM knows only its latest blockhash, so they are checked here.
  vm = new LiteSVM().withBlockhashCheck(false);
  height = 1000n;
  // The last valid height of each blockhash.
  blockhashes = new Map();
  // Transactions in blocks, oldest first.
  history = [];
  // How many of the next transactions are acknowledged and lost.
  dropping = 0n;

  constructor(network) {
    this.genesis = genesisHashes[network];
    this.advance(0n);
  }

  advance(blocks) {
    this.height += blocks;
    this.latest = { blockhash: randomAddress(), lastValidBlockHeight: this.height + blockhashLife };
    this.blockhashes.set(this.latest.blockhash, this.latest.lastValidBlockHeight);
  }

  heightAt = (commitment = "finalized") => (commitment === "finalized" ? this.height - finalityLag : this.height);
  slotAt = (commitment) => this.heightAt(commitment) + skippedSlots;
  knows = (blockhash) => this.blockhashes.get(blockhash) >= this.height;
  find = (signature) => this.history.find((entry) => entry.signature === signature);

  // simulate returns err, logs and, after a success, accounts. Only with verify do signatures count.
  simulate({ tx, message, signature }, { verify, replace }) {
    if (!replace && !this.knows(message.lifetimeToken)) return { err: "BlockhashNotFound", logs: [] };
    if (this.find(signature)) return { err: "AlreadyProcessed", logs: [] };
    const outcome = this.vm.withSigverify(verify).simulateTransaction(tx);
    const err = errorOf(outcome);
    return { err, logs: outcome.meta().logs(), accounts: err ? null : outcome.postAccounts() };
  }

  // execute puts a transaction into a block, also if it fails, provided that its fee is paid.
  execute({ tx, message, signature }, verify) {
    if (!this.knows(message.lifetimeToken) || this.find(signature)) return null;
    const keys = message.staticAccounts;
    const before = this.balances(keys);
    const outcome = this.vm.withSigverify(verify).sendTransaction(tx);
    const [err, after] = [errorOf(outcome), this.balances(keys)];
    if (err && before.lamports[0] === after.lamports[0]) return { err };
    const entry = {
      signature, message, err, before, after,
      logs: (err ? outcome.meta() : outcome).logs(),
      slot: this.slotAt("confirmed"),
      time: Math.floor(Date.now() / 1000),
    };
    this.history.push(entry);
    return entry;
  }

  balances(keys) {
    const tokens = keys.flatMap((key, accountIndex) => {
      const account = this.vm.getAccount(key);
      const held = readHolding(account);
      return held ? [{ accountIndex, mint: held.mint, owner: held.owner, programId: account.programAddress, uiTokenAmount: tokenAmount(this.vm, held) }] : [];
    });
    return { lamports: keys.map((key) => this.vm.getBalance(key) ?? 0n), tokens };
  }
}
