/** Deals items out to at most `count` shares of about equal weight. Each share lists its items' indices in order. */
export function balance(weights: readonly number[], count: number): { indices: number[]; weight: number }[] {
  const shares = Array.from({ length: Math.min(count, weights.length) }, () => ({ indices: [] as number[], weight: 0 }))
  for (const index of [...weights.keys()].sort((a, b) => weights[b] - weights[a])) {
    const lightest = shares.reduce((best, share) => (share.weight < best.weight ? share : best))
    lightest.indices.push(index)
    lightest.weight += Math.max(weights[index], 1)
  }
  for (const share of shares) share.indices.sort((a, b) => a - b)
  return shares
}
