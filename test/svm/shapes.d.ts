// Lets the compiler hold recorded calls against the RPC's published types: fits(rpc.method(params))(result).
import type { SolanaRpcApi } from "@solana/rpc-api";

// Wire is a type as JSON has it: without bigints, and without the brands of strings such as addresses.
type Wire<T> = T extends bigint | number ? number
  : T extends string ? (Exclude<keyof T, keyof string> extends never ? T : string)
  : T extends object ? { [K in keyof T]: Wire<T[K]> }
  : T;

export declare const rpc: SolanaRpcApi;
export declare function fits<T>(call: T): (result: Wire<T>) => void;
