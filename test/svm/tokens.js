// Reads token accounts with the token program's own client.
import { getMintDecoder, getTokenDecoder, TOKEN_PROGRAM_ADDRESS } from "@solana-program/token";

export const tokenProgram = TOKEN_PROGRAM_ADDRESS;
export const token2022Program = "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb";

export const holdingSize = 165;
const scaledAmount = 25;

export function readHolding({ exists, programAddress, data }) {
  if (!exists || ![tokenProgram, token2022Program].includes(programAddress)) return null;
  return data.length === holdingSize || data[holdingSize] === 2 ? getTokenDecoder().decode(data) : null;
}

function multiplier(mint) {
  const data = Buffer.from(mint);
  for (let at = holdingSize + 1; at + 4 <= data.length; at += 4 + data.readUInt16LE(at + 2)) {
    if (data.readUInt16LE(at) === scaledAmount) return data.readDoubleLE(at + 4 + 32);
  }
  return 1;
}

export function tokenAmount(vm, { mint, amount }) {
  const { data } = vm.getAccount(mint);
  const { decimals } = getMintDecoder().decode(data);
  const shown = multiplier(data) === 1 ? amount : BigInt(Math.trunc(Number(amount) * multiplier(data)));
  const digits = String(shown).padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  const uiAmountString = `${digits.slice(0, point)}.${digits.slice(point)}`.replace(/\.?0*$/, "");
  return { amount: String(amount), decimals, uiAmount: Number(uiAmountString), uiAmountString };
}
