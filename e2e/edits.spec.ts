// Cells of the table in crates/machine/tests/machine/crossings, and a session's flow as a queue, on real DSH.
import { client } from './support/flow-queue.ts'
import { expect, test } from './support/index.ts'
import { addToLibrary, chain, settled, startInSession, startRun, visitsOf } from './support/runs.ts'
import { prompt } from './support/samples.ts'

const REFUSED = { status: 400 }
const queue = (...names: string[]) => chain(Object.fromEntries(names.map((name) => [name, prompt(name)])))
const asTarget = (steps: object) => ({ source: { flow: { steps } } })

test("a session's flow is a queue that takes steps while it runs, and just after it has ended", async ({
  dsh,
  model,
}) => {
  const session = await dsh.newSession()
  const save = (steps: object, options: object = {}) =>
    dsh.call('session.save', { session: session.id, source: { flow: { steps } }, ...options })
  const first = await model.hold('first')
  const run = await startInSession(dsh, session, queue('first', 'dropped'))
  await first.arrived()

  expect((await save(queue('dropped'))).notApplied.code).toBe('run-active')
  expect((await save(queue('first', 'second'))).notApplied).toBeUndefined()
  await save(queue('first', 'second', 'half'), { draft: true })
  await first.release('ok')
  await settled(dsh, run)
  expect(await model.prompts()).toEqual(['first', 'second'])

  await save(queue('first', 'second', 'third'), { goOn: true })
  await settled(dsh, run)
  await save(queue('first', 'second', 'third', 'later'))
  await settled(dsh, run)
  expect(await model.prompts()).toEqual(['first', 'second', 'third'])
  expect((await visitsOf(dsh, run)).map(({ revision }) => revision ?? 0)).toEqual([0, 1, 2])
})

test('the routes add a node to a flow that is running', async ({ dsh, model }) => {
  const session = await dsh.newSession()
  const flow = client(dsh, session)
  const first = await model.hold('first')
  const run = await startInSession(dsh, session, queue('first'))
  await first.arrived()
  const { node } = await flow.command('node.add', { kind: 'prompt', text: 'second' })
  await flow.command('edge.add', { from: 'first', to: node.id })
  await first.release('ok')
  await settled(dsh, run)
  expect(await model.prompts()).toEqual(['first', 'second'])
})

test("a resume does not undo an edit that a session's run was given elsewhere", async ({ dsh, model }) => {
  const session = await dsh.newSession()
  await model.on({}, REFUSED, REFUSED)
  const steps = (text: string) => ({ ask: { kind: 'agent', tools: [], text } })
  const run = await startInSession(dsh, session, steps('canvas'))
  await settled(dsh, run, 'error')
  await dsh.call('run.resume', { id: run.id, target: asTarget(steps('dialog')) })
  await settled(dsh, run, 'error')
  await dsh.call('run.resume', { id: run.id })
  await settled(dsh, run)
  expect(await model.prompts()).toEqual(['canvas', 'dialog', 'dialog'])
})

for (const kind of ['prompt', 'agent']) {
  test(`the failed ${kind} item of a sub-run is sent its mended text, and none of the old`, async ({ dsh, model }) => {
    const items = (task: string) => ({
      all: {
        kind: 'each',
        items: '["a", "b"]',
        collect: 'settled',
        concurrency: 1,
        do: { kind, text: `${task} {item}` },
      },
    })
    await model.on('faulty b', REFUSED)
    const flow = await addToLibrary(dsh, { steps: items('faulty') })
    const run = await startRun(dsh, { steps: { call: { kind: 'call', flow } } })
    expect((await settled(dsh, run)).run.failedItems).toBe(1)

    const [{ subRun }] = await visitsOf(dsh, run)
    await dsh.call('run.resume', { id: subRun, target: asTarget(items('mended')) })
    expect((await settled(dsh, run)).run.failedItems).toBeUndefined()
    const requests = await model.requests()
    expect(requests.map((request) => request.prompt.split('\n')[0])).toEqual(['faulty a', 'faulty b', 'mended b'])
    expect(JSON.stringify(await model.body(requests[2]))).not.toContain('faulty')
  })
}

test("raising the budget lets a called flow go on past its own, in every item's call", async ({ dsh, model }) => {
  const flow = await addToLibrary(dsh, { budget: { tokens: 1 }, steps: queue('one', 'two') })
  const each = { kind: 'each', items: '[1, 2]', concurrency: 1, do: { kind: 'call', flow } }
  const run = await startRun(dsh, { steps: { each } })
  expect((await settled(dsh, run, 'paused')).run.reason.code).toBe('budget')
  expect(await model.prompts()).toEqual(['one'])

  await dsh.call('run.resume', { id: run.id, budget: { tokens: 100_000 } })
  await settled(dsh, run)
  expect(await model.prompts()).toEqual(['one', 'two', 'one', 'two'])
})
