import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from './support/index.ts'
import { chain, settled, startRun } from './support/runs.ts'

test.use({ privateDsh: {} })

test('a reply that comes while DSH and its engine sleep counts, and the sleep is not working time', async ({
  dsh,
  model,
}) => {
  const held = await model.hold('Take your time')
  await model.on('Go on', 'Finished')
  const steps = chain({
    first: { kind: 'agent', text: 'Take your time', tools: [], timeout: '10s', retry: 2 },
    second: { kind: 'agent', text: 'Go on', tools: [] },
  })
  const run = await startRun(dsh, { budget: { time: '12s' }, steps })
  await held.arrived()

  const pids = Object.values(await dsh.pids()).filter((pid) => pid !== null)
  expect(pids).toHaveLength(2)
  for (const pid of pids) process.kill(pid, 'SIGSTOP')
  try {
    await held.release('Here it is')
    await sleep(13_000)
  } finally {
    for (const pid of pids) process.kill(pid, 'SIGCONT')
  }
  expect((await settled(dsh, run)).output).toMatchObject({ output: 'Finished' })
  expect(await model.requests()).toHaveLength(2)
})
