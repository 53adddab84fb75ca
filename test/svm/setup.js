// What tests do to a chain. Mints and token accounts are made by the real programs, with signatures unchecked.
import { randomBytes } from "node:crypto";

import { getCreateAccountInstruction, getTransferSolInstruction } from "@solana-program/system";
import * as token from "@solana-program/token";
import { AccountRole, compileTransaction, createNoopSigner, getAddressEncoder, getTransactionEncoder } from "@solana/kit";

import { decodeTransaction, randomAddress } from "./chain.js";
import { memoProgram } from "./rpc.js";
import { holdingSize, readHolding, token2022Program, tokenProgram } from "./tokens.js";

// The bank pays for all this, and is every mint's authority.
const bank = createNoopSigner("GmaDrppBC7P5ARKV8g3djiwP89vz1jLK23V2GBjuAEGB");
const bankBytes = [...getAddressEncoder().encode(bank.address)];
const systemProgram = "11111111111111111111111111111111";

function run(chain, ...instructions) {
  chain.vm.setAccount({ address: bank.address, data: new Uint8Array(), executable: false, lamports: 10n ** 19n, programAddress: systemProgram });
  const tx = compileTransaction({ version: 0, feePayer: { address: bank.address }, lifetimeConstraint: chain.latest, instructions });
  const signatures = Object.fromEntries(Object.keys(tx.signatures).map((signer) => [signer, randomBytes(64)]));
  const { err, logs, signature } = chain.execute(decodeTransaction(getTransactionEncoder().encode({ ...tx, signatures })), false);
  if (err) throw new Error(`${JSON.stringify(err)}\n${logs?.join("\n")}`);
  return signature;
}

// littleEndian lists the bytes of an integer.
const littleEndian = (size, value) => Array.from({ length: size }, (_, i) => Number((BigInt(value) >> BigInt(8 * i)) & 0xffn));
const writable = (address) => ({ address, role: AccountRole.WRITABLE });
const signing = (address) => ({ address, role: AccountRole.WRITABLE_SIGNER });
const call2022 = (data, ...accounts) => ({ programAddress: token2022Program, accounts, data: Uint8Array.from(data) });
const programOf = (chain, mint) => ({ programAddress: chain.vm.getAccount(mint).programAddress });

// Each extension's size, and the instruction that sets it up.
const extensions = {
  fee: ({ feeBasisPoints, maxFee }) => [108, [26, 0, 1, ...bankBytes, 0, ...littleEndian(2, feeBasisPoints), ...littleEndian(8, maxFee)]],
  frozen: () => [1, [28, 0, 2]],
  nonTransferable: () => [0, [32]],
  interest: () => [52, [33, 0, ...bankBytes, ...littleEndian(2, 500)]],
  delegate: () => [32, [35, ...bankBytes]],
  hook: () => [64, [36, 0, ...bankBytes, ...randomBytes(32)]],
  idleHook: () => [64, [36, 0, ...bankBytes, ...new Uint8Array(32)]],
  scaled: () => [56, [43, 0, ...bankBytes, ...new Uint8Array(Float64Array.of(2).buffer)]],
  pausable: () => [33, [44, 0, ...bankBytes]],
};

export function fund(chain, destination, amount, memo) {
  const note = memo ? [{ programAddress: memoProgram, data: Buffer.from(memo) }] : [];
  return run(chain, getTransferSolInstruction({ source: bank, destination, amount }), ...note);
}

export function drain(chain, owner) {
  run(chain, getTransferSolInstruction({ source: createNoopSigner(owner), destination: bank.address, amount: chain.vm.getBalance(owner) }));
}

export function newMint(chain, spec) {
  const [mint, programAddress] = [randomAddress(), spec.token2022 ? token2022Program : tokenProgram];
  const parts = (spec.extensions ?? []).map((name) => extensions[name](spec));
  const space = BigInt(parts.length ? parts.reduce((sum, [size]) => sum + 4 + size, holdingSize + 1) : token.getMintSize());
  const lamports = chain.vm.minimumBalanceForRentExemption(space);
  run(
    chain,
    getCreateAccountInstruction({ payer: bank, newAccount: createNoopSigner(mint), lamports, space, programAddress }),
    ...parts.map(([, data]) => call2022(data, writable(mint))),
    token.getInitializeMint2Instruction({ mint, decimals: Number(spec.decimals), mintAuthority: bank.address, freezeAuthority: bank.address }, { programAddress }),
  );
  return mint;
}

export async function tokenAccount(chain, mint, owner) {
  const [address] = await token.findAssociatedTokenPda({ mint, owner, tokenProgram: programOf(chain, mint).programAddress });
  return address;
}

export async function mintTo(chain, mint, owner, amount) {
  const [ata, program] = [await tokenAccount(chain, mint, owner), programOf(chain, mint)];
  run(chain, token.getCreateAssociatedTokenIdempotentInstruction({ payer: bank, ata, owner, mint, tokenProgram: program.programAddress }));
  const thaw = readHolding(chain.vm.getAccount(ata)).state === 2 ? [token.getThawAccountInstruction({ account: ata, mint, owner: bank }, program)] : [];
  run(chain, ...thaw, token.getMintToInstruction({ mint, token: ata, mintAuthority: bank, amount }, program));
}

// What can be done to a mint, or to an owner's account for it.
const changes = {
  freeze: ({ account, mint, program }) => [token.getFreezeAccountInstruction({ account, mint, owner: bank }, program)],
  handOver: ({ account, owner, program }) => [
    token.getSetAuthorityInstruction({ owned: account, owner: createNoopSigner(owner), authorityType: token.AuthorityType.AccountOwner, newAuthority: bank.address }, program),
  ],
  close: ({ account, owner, program }) => [token.getCloseAccountInstruction({ account, destination: bank.address, owner: createNoopSigner(owner) }, program)],
  requireMemo: ({ account, owner }) => [
    call2022([29, 8, 0], writable(account), signing(bank.address), { address: systemProgram, role: AccountRole.READONLY }, signing(owner)),
    call2022([30, 0], writable(account), signing(owner)),
  ],
  pause: ({ mint }) => [call2022([44, 1], writable(mint), signing(bank.address))],
  // To a half, without a maximum, two epochs on.
  raiseFee: ({ mint }) => [call2022([26, 5, ...littleEndian(2, 5000), ...littleEndian(8, 2n ** 64n - 1n)], writable(mint), signing(bank.address))],
};

export async function change(chain, what, mint, owner) {
  run(chain, ...changes[what]({ account: await tokenAccount(chain, mint, owner), mint, owner, program: programOf(chain, mint) }));
}

export function passEpochs(chain, epochs) {
  const clock = chain.vm.getClock();
  clock.epoch += epochs;
  chain.vm.setClock(clock);
}

export const lamports = (chain, owner) => chain.vm.getBalance(owner) ?? 0n;
export const tokens = async (chain, mint, owner) => readHolding(chain.vm.getAccount(await tokenAccount(chain, mint, owner)))?.amount ?? 0n;
export const advance = (chain, blocks) => chain.advance(blocks);
export const drop = (chain, count) => void (chain.dropping = count);
