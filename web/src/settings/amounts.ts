/** Reads a number as people type or paste it: "3", "$0.30", " 1,250.5 ". It is undefined if blank, and NaN if anything else. */
export function parseAmount(text: string): number | undefined {
  const bare = text
    .normalize('NFKC')
    .trim()
    .replace(/^\$\s*/, '')
  if (bare === '') return undefined
  return /^(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)$/.test(bare) ? Number(bare.replaceAll(',', '')) : NaN
}

/** A number as a field shows it, never with an exponent. */
export const amountText = (amount?: number) =>
  amount?.toLocaleString('en', { useGrouping: false, maximumFractionDigits: 12 }) ?? ''
