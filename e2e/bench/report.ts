export function report(what, times) {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round)
  console.log(`${what}: median ${sorted[sorted.length >> 1]} ms, worst ${sorted.at(-1)} ms, of ${sorted.length}`)
}

const ROUNDS = 5

export async function time(what, work) {
  const times = []
  for (let round = 0; round < ROUNDS; round++) {
    const begun = performance.now()
    await work(round)
    times.push(performance.now() - begun)
  }
  report(what, times)
}
