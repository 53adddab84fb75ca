// What this browser can do for a model. The page and the worker both ask.

/** The embedded build needs 64-bit WebAssembly. */
export function canRunModels() {
  try {
    const wide = { address: 'i64', initial: 1n }
    return Boolean(new WebAssembly.Memory(wide as unknown as WebAssembly.MemoryDescriptor))
  } catch {
    return false
  }
}

interface WithGPU {
  gpu?: { requestAdapter(): Promise<{ features: ReadonlySet<string>; info?: { isFallbackAdapter?: boolean } } | null> }
}

/** An adapter that is only software would be slower than WebAssembly. The build needs JSPI and half floats. */
export async function hasGPU() {
  if (!('Suspending' in WebAssembly)) return false
  const adapter = await (navigator as WithGPU).gpu?.requestAdapter().catch(() => null)
  return Boolean(adapter?.features.has('shader-f16') && !adapter.info?.isFallbackAdapter)
}

/** About one for each real core. Threads share memory, which only an isolated page may. */
export function threadCount() {
  const logical = crossOriginIsolated ? navigator.hardwareConcurrency || 1 : 1
  return Math.min(logical, Math.max(2, logical >> 1), 8)
}
