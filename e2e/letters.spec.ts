// Letters between sessions: `send` and `wait`.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { EditorPage } from './support/editor.ts'
import { expect, test, tool } from './support/index.ts'
import { chain, runIn, settled, startInSession, startRun } from './support/runs.ts'
import { enrol, lastEnd, received } from './support/sessions.ts'

async function pair(dsh, files) {
  const lead = await dsh.newSession({ files })
  const worker = await dsh.newSession({ cwd: lead.cwd })
  await enrol(dsh, lead, worker, 'worker')
  return { lead, worker }
}
const send = (text, more) => ({ kind: 'send', to: 'worker', text, ...more })
const wait = (more) => ({ kind: 'wait', for: 'worker', ...more })

test('each wait of a loop follows the turn that took its letter', async ({ dsh, model }) => {
  const { lead, worker } = await pair(dsh)
  await model.on('earlier', 'old [[FLOW:REPORT ready]]')
  await dsh.turn(worker, 'earlier')
  await model.on('go', 'first [[FLOW:REPORT ready]]', 'not yet')
  await model.on('nudge', 'second [[FLOW:REPORT blocked]]')
  const run = await startInSession(dsh, lead, {
    rounds: { kind: 'loop', max: 2, again: 'send' },
    send: send('go', { next: 'wait' }),
    wait: wait({ marker: '[[FLOW:REPORT', next: 'rounds' }),
  })
  await expect.poll(() => dsh.events(worker, 'turn/end')).toHaveLength(3)
  await runIn(dsh, run, 'waiting')
  await dsh.prompt(worker, 'nudge')

  expect((await settled(dsh, run)).output).toEqual({ text: 'second [[FLOW:REPORT blocked]]', state: 'blocked' })
  expect(await received(dsh, worker, 'user')).toEqual(['earlier', 'go', 'go', 'nudge'])
})

test('a wait takes a reply that came before it began, and fails if the turn fails or is stopped', async ({
  dsh,
  model,
}) => {
  const { lead, worker } = await pair(dsh)
  await model.on('quick', 'early reply')
  const run = await startInSession(
    dsh,
    lead,
    chain({ send: send('quick'), hold: { kind: 'checkpoint' }, wait: wait() }),
  )
  await expect.poll(() => lastEnd(dsh, worker)).toBe('completed')
  await dsh.turn(worker, 'something else')
  await dsh.call('run.answer', { id: run.id, visit: 1, approve: true })
  expect((await settled(dsh, run)).output.text).toBe('early reply')

  await model.on('bad', { status: 400 })
  const failed = await startInSession(dsh, lead, chain({ send: send('bad'), wait: wait() }))
  expect((await settled(dsh, failed, 'error')).run.reason.code).toBe('target-failed')

  const held = await model.hold('slow')
  const stopped = await startInSession(dsh, lead, chain({ send: send('slow'), wait: wait() }))
  await held.arrived()
  await dsh.cancel(worker)
  expect((await settled(dsh, stopped, 'error')).run.reason.code).toBe('target-stopped')
})

test('an unknown target is refused before the run starts, unless the send creates it', async ({ dsh, model }) => {
  const lead = await dsh.newSession()
  await expect(startInSession(dsh, lead, { send: send('hello') })).rejects.toThrow(/worker/)

  await model.on('hello', 'at your service')
  const steps = chain({ send: send('hello', { create: true }), wait: wait() })
  expect((await settled(dsh, await startInSession(dsh, lead, steps))).output.text).toBe('at your service')
  await settled(dsh, await startInSession(dsh, lead, steps))
  const { fleet } = await dsh.call('fleet.get', { session: lead.id })
  const workers = fleet.members.filter(({ alias }) => alias === 'worker')
  expect(workers).toHaveLength(1)
  expect(await received(dsh, workers[0].session, 'user')).toEqual(['hello', 'hello'])
})

test('changes lists what the run wrote, and says when it could not see shell writes', async ({ dsh, model }) => {
  const write = (file_path) => tool('write', { file_path, content: 'x' })
  for (const git of [true, false]) {
    const { lead, worker } = await pair(dsh)
    if (git) execFileSync('git', ['init', '-q'], { cwd: lead.cwd })
    await model.on('before', write('before.txt'))
    await dsh.turn(lead, 'before')
    await model.on('work', write('tool.txt'), tool('bash', { command: 'echo x > shell.txt', description: 'Write' }))
    await model.on('task', write('lane.txt'))
    const work = { kind: 'prompt', text: 'work' }
    const steps = chain({ work, fan: { kind: 'fanout', text: 'task' }, send: send('review', { changes: true }) })
    await settled(dsh, await startInSession(dsh, lead, steps))

    const { prompt } = await model.request({ session: worker.id })
    const files = [...prompt.matchAll(/^- (.*)$/gm)].map(([, path]) => path)
    const written = git ? ['tool.txt', 'shell.txt', 'lane.txt'] : ['tool.txt', 'lane.txt']
    expect(files).toEqual(written.map((file) => join(lead.cwd, file)))
    expect(prompt.includes('could not be seen')).toBe(!git)
  }
})

test('report-protocol makes its worker and waits through a turn that is not ready', async ({ dsh, model }) => {
  await model.on('Count the files', 'Still counting. [[FLOW:REPORT waiting]]')
  await model.on('Any news', 'Three. [[FLOW:REPORT ready]]')
  const lead = await dsh.newSession()
  const run = await startRun(dsh, 'report-protocol', { caller: lead.id, inputs: [{ task: 'Count the files' }] })
  const { session } = await model.request('Count the files')
  await dsh.prompt({ id: session }, 'Any news?')
  expect((await settled(dsh, run)).output).toEqual({ text: 'Three. [[FLOW:REPORT ready]]', state: 'ready' })
})

test.describe('with a DSH of its own', () => {
  test.use({ privateDsh: { start: false } })

  test('a loop of send and checkpoint, with a restart and double clicks, sends exactly three', async ({
    dsh,
    page,
  }) => {
    await dsh.start()
    const [lead, worker] = [await dsh.newSession(), await dsh.newSession()]
    const run = await startInSession(dsh, lead, {
      rounds: { kind: 'loop', max: 3, again: 'send' },
      send: { kind: 'send', to: worker.id, text: 'again', next: 'approve' },
      approve: { kind: 'checkpoint', next: 'rounds' },
    })
    const asked = async () => (await runIn(dsh, run, 'waiting')).run.checkpoints[0].visit
    const answerTwice = (visit) =>
      Promise.all([1, 2].map(() => dsh.call('run.answer', { id: run.id, visit, approve: true })))
    await answerTwice(await asked())
    const second = await asked()
    await dsh.restart()

    // The loop is back at its checkpoint before a person's second click, which lands on the new button.
    const editor = await EditorPage.open(page, dsh, undefined, lead)
    await editor.button('Continue').click()
    await expect(editor.card('rounds')).toContainText('round 3')
    const third = await asked()
    await expect(editor.card('approve')).toHaveAttribute('data-state', 'waiting')
    await editor.button('Continue').hover()
    await page.mouse.down({ clickCount: 2 })
    await page.mouse.up({ clickCount: 2 })
    await answerTwice(second)
    await expect.poll(() => received(dsh, worker, 'user')).toHaveLength(3)
    expect((await dsh.call('run.data', { id: run.id })).run.checkpoints).toMatchObject([{ visit: third }])

    await editor.button('Continue').dblclick()
    await settled(dsh, run)
    await dsh.turn(worker, 'last')
    expect(await received(dsh, worker, 'user')).toEqual(['again', 'again', 'again', 'last'])
  })
})
