// Stop reaches all that was set going, and a resume takes it up again.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { CONTINUE, failureOf, OUTAGE, said, scripted } from './support/failures.ts'
import { expect, test, tool } from './support/index.ts'
import { chain, runIn, settled, startRun, visitsOf } from './support/runs.ts'
import { lastEnd, received } from './support/sessions.ts'
import { delegate } from './support/tools.ts'

const LIMITED = { status: 429, retryAfter: 3600 }

/** Starts a run that writes to a session, named by its id, and waits for the reply. */
function handOff(dsh, lead, worker, text, wait = {}) {
  const steps = chain({ send: { kind: 'send', to: worker.id, text }, wait: { kind: 'wait', for: worker.id, ...wait } })
  return startRun(dsh, { steps }, { caller: lead.id })
}

const countsDown = (dsh, session) => expect.poll(async () => (await failureOf(dsh, session))?.continueAt).toBeDefined()

for (const [name, state, stop] of [
  ['Stop all', 'paused', (dsh, lead) => dsh.call('fleet.stop', { session: lead.id })],
  ['a run’s Stop', 'stopped', (dsh, _, run) => dsh.call('run.stop', { id: run.id })],
]) {
  test(`${name} reaches a session by its id, and a resume continues its turn and sends the dropped letter`, async ({
    dsh,
    model,
  }) => {
    const [lead, worker] = [await dsh.newSession(), await dsh.newSession()]
    await model.on({ session: worker.id }, { hold: true }, 'One', 'Two')
    const first = await handOff(dsh, lead, worker, 'First')
    await model.request({ session: worker.id })
    const second = await handOff(dsh, lead, worker, 'Second')
    await Promise.all([runIn(dsh, first, 'waiting'), runIn(dsh, second, 'waiting')])

    for (const run of [second, first]) await stop(dsh, lead, run)
    await expect.poll(() => lastEnd(dsh, worker)).toBe('aborted')
    for (const run of [first, second]) await settled(dsh, run, state)
    expect(await said(dsh, worker)).toEqual(['First'])

    expect((await settled(dsh, await dsh.call('run.resume', { id: first.id }))).output.text).toBe('One')
    expect((await settled(dsh, await dsh.call('run.resume', { id: second.id }))).output.text).toBe('Two')
    expect(await said(dsh, worker)).toEqual(['First', '>', 'Second'])
  })
}

test('a run’s Stop leaves a person’s turn in its target alone', async ({ dsh, model }) => {
  const [lead, worker] = [await dsh.newSession(), await scripted(dsh, 'Not ready')]
  const run = await handOff(dsh, lead, worker, 'Review', { marker: 'READY' })
  await expect.poll(() => lastEnd(dsh, worker)).toBe('completed')
  const mine = await model.hold('Mine')
  await dsh.prompt(worker, 'Mine')
  await mine.arrived()
  await dsh.call('run.stop', { id: run.id })
  await mine.release('Yours')
  await expect.poll(() => dsh.events(worker, 'turn/end')).toHaveLength(2)
  expect(await lastEnd(dsh, worker)).toBe('completed')
})

test('Stop all ends a run’s command and its items’ turns, and a slow command in its target', async ({ dsh, model }) => {
  const [lead, worker] = [await dsh.newSession(), await dsh.newSession()]
  const slow = tool('bash', { command: 'sleep 600', description: 'Build', timeoutMs: 100 })
  await model.on({ session: worker.id }, slow, 'It is still running')
  await model.hold('Item')
  const steps = {
    command: { kind: 'exec', command: 'touch begun; sleep 600' },
    items: { kind: 'each', items: '[1]', do: { kind: 'prompt', text: 'Item' } },
    send: { kind: 'send', to: worker.id, text: 'Build' },
  }
  const run = await startRun(dsh, { start: Object.keys(steps), steps }, { caller: lead.id })
  await model.request('Item')
  await expect.poll(() => existsSync(join(lead.cwd, 'begun'))).toBe(true)
  await expect.poll(() => lastEnd(dsh, worker)).toBe('completed')

  await dsh.call('fleet.stop', { session: lead.id })
  await settled(dsh, run, 'paused')
  await expect.poll(() => dsh.events(worker, 'job/settled')).toHaveLength(1)
  await dsh.turn(worker, 'Last')
  expect(await dsh.events(worker, 'turn/end')).toHaveLength(2)
})

for (const [name, stop] of [
  ['Stop all', (dsh, { id }) => dsh.call('fleet.stop', { session: id })],
  ['the tree’s Stop', (dsh, { id }) => dsh.call('tree.stop', { session: id })],
  ['DSH’s own Stop', (dsh, session) => dsh.cancel(session)],
]) {
  test(`${name} calls off the countdown of a turn and of a step`, async ({ dsh }) => {
    const session = await scripted(dsh, LIMITED, LIMITED)
    await dsh.turn(session, 'Work')
    await countsDown(dsh, session)
    await stop(dsh, session)
    await expect.poll(() => failureOf(dsh, session)).toBeUndefined()

    const flow = { steps: { work: { kind: 'prompt', text: 'Step' } } }
    const run = await startRun(dsh, flow, { caller: session.id, inSession: true })
    await expect.poll(async () => (await visitsOf(dsh, run))[0]?.hold?.for).toBe('retry')
    await stop(dsh, session)
    await settled(dsh, run, 'paused')
    expect(await said(dsh, session)).toEqual(['Work', 'Step'])
  })
}

test('a subagent that is stopped while it waits for its own has stopped, for its parent and in the tree', async ({
  dsh,
  model,
  page,
}) => {
  const session = await dsh.open(page)
  await model.on('Build it', delegate('Backend'))
  await model.on('Be Backend.', delegate('Database'), 'I will report back')
  const database = await model.hold('Be Database.')
  await dsh.turn(session, 'Build it')
  await database.arrived()
  const backend = (await model.request('Be Backend.')).session
  await expect.poll(() => lastEnd(dsh, backend)).toBe('completed')
  await page.getByRole('button', { name: /^Agent tree: / }).click()

  await dsh.call('tree.stop', { session: backend })
  const heard = async () => JSON.stringify(await dsh.events(session, 'user/message'))
  await expect.poll(heard).toContain(`${backend} was stopped before it finished`)
  const row = page.getByRole('treeitem', { name: 'Backend', exact: true })
  await expect(row).toContainText('Stopped')
  await page.reload()
  await expect(row).toContainText('Stopped')
})

test('a failed turn is continued before the letter that waits behind it', async ({ dsh, model }) => {
  const [lead, worker] = [await dsh.newSession(), await dsh.newSession()]
  await model.on({ session: worker.id }, { hold: true }, ...OUTAGE.slice(1), 'One', 'Two')
  const first = await handOff(dsh, lead, worker, 'First')
  const held = await model.request({ session: worker.id })
  const second = await handOff(dsh, lead, worker, 'Second')
  await expect.poll(async () => JSON.stringify(await dsh.events(worker, 'agent/inbox/spliced'))).toContain('Second')
  await model.release(held, OUTAGE[0])

  expect((await settled(dsh, first)).output.text).toBe('One')
  expect((await settled(dsh, second)).output.text).toBe('Two')
  expect(await said(dsh, worker)).toEqual(['First', '>', 'Second'])
})

test('a wait does not take the marker of another run’s letter', async ({ dsh }) => {
  const [lead, reviewer] = [await dsh.newSession(), await scripted(dsh, 'Still reading', 'READY second', 'READY first')]
  const first = await handOff(dsh, lead, reviewer, 'First', { marker: 'READY' })
  await expect.poll(() => lastEnd(dsh, reviewer)).toBe('completed')
  const second = await handOff(dsh, lead, reviewer, 'Second', { marker: 'READY' })
  expect((await settled(dsh, second)).output.text).toBe('READY second')
  await dsh.prompt(reviewer, 'And the first?')
  expect((await settled(dsh, first)).output.text).toBe('READY first')
})

test.describe('with a DSH of its own', () => {
  test.use({ privateDsh: {} })

  test('after a restart, a resume continues the target’s turn, and a countdown is still there', async ({
    dsh,
    model,
  }) => {
    const lead = await dsh.newSession()
    const [cut, limited] = [await scripted(dsh, { hold: true }, 'One'), await scripted(dsh, LIMITED, 'Two')]
    const runs = [await handOff(dsh, lead, cut, 'First'), await handOff(dsh, lead, limited, 'Second')]
    await Promise.all([model.request({ session: cut.id }), countsDown(dsh, limited)])
    const before = await failureOf(dsh, limited)
    const delivered = async () => (await dsh.call('fleet.get', { session: lead.id })).letters.map(({ state }) => state)
    await expect.poll(delivered).toEqual(['delivered', 'delivered'])
    await dsh.restart()

    expect(await failureOf(dsh, limited)).toEqual(before)
    for (const run of runs) await dsh.call('run.resume', { id: (await settled(dsh, run, 'paused')).run.id })
    expect((await settled(dsh, runs[0])).output.text).toBe('One')
    await dsh.call('recovery.confirm', { session: limited.id, seq: before.seq })
    expect((await settled(dsh, runs[1])).output.text).toBe('Two')
    expect(await received(dsh, cut, 'user')).toEqual(['First', expect.stringMatching(CONTINUE)])
  })
})
