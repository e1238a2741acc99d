export function report(what, times) {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round)
  console.log(`${what}: median ${sorted[sorted.length >> 1]} ms, worst ${sorted.at(-1)} ms, of ${sorted.length}`)
}
