/** Sums up a benchmark's times, in milliseconds. */
export function spread(times: number[]) {
  const sorted = times.toSorted((a, b) => a - b)
  const [median, p95, worst] = [0.5, 0.95, 1].map((share) => sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(1))
  return `median ${median} ms, 95th percentile ${p95} ms, worst ${worst} ms`
}
