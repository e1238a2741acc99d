// Settings, limits and hosts that the other specs leave at their defaults.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'
import { settled, startInSession, startRun } from './support/runs.ts'

test('report-protocol makes its worker and waits through a turn that is not ready', async ({ dsh, model }) => {
  await model.on('Count the files', 'Still counting. [[FLOW:REPORT waiting]]')
  await model.on('Any news', 'Three. [[FLOW:REPORT ready]]')
  const lead = await dsh.newSession()
  const run = await startRun(dsh, 'report-protocol', { caller: lead.id, inputs: [{ task: 'Count the files' }] })
  const { session } = await model.request('Count the files')
  await dsh.prompt({ id: session }, 'Any news?')
  expect((await settled(dsh, run)).output).toEqual({ text: 'Three. [[FLOW:REPORT ready]]', state: 'ready' })
})

test('each lane has its own effort', async ({ dsh, model }) => {
  const lanes = ['low', 'high'].map((effort) => ({ model: 'mock/large', effort }))
  await settled(
    dsh,
    await startInSession(dsh, await dsh.newSession(), { fan: { kind: 'fanout', text: 'Weigh', lanes } }),
  )
  expect((await model.requests('Weigh')).map(({ effort }) => effort).toSorted()).toEqual(['high', 'low'])
})

test('P1: every flow-queue route needs a login, and both sets of routes refuse a huge body', async ({ dsh }) => {
  const json = { sessionId: 'nobody', op: 'node.add', kind: 'checkpoint' }
  const reads = ['state', 'models', 'packages', 'fleet', 'mention'].map((name) => [`${name}?sessionId=nobody`])
  for (const [path, body] of [...reads, ...['command', 'packages', 'fleet'].map((name) => [name, json])]) {
    expect((await dsh.fetch(`/flow-queue/api/${path}`, { login: false, json: body })).status, path).toBe(401)
  }
  for (const path of ['/flow-queue/api/command', '/pipeline-api/create']) {
    expect((await dsh.fetch(path, { json: { ...json, name: 'x'.repeat(25 << 20) } })).status, path).toBe(413)
  }
  expect((await dsh.call('session.get', { session: 'nobody' })).revision).toBe(0)
})

test.describe('with a DSH of its own', () => {
  test.use({ privateDsh: { start: false } })

  test('without a sandbox a command fails and does not run', async ({ dsh }) => {
    await dsh.start({ patch: [{ id: 'sandbox', disabled: true }] })
    const cwd = dsh.folder()
    const run = await startRun(dsh, { steps: { touch: { kind: 'exec', argv: ['/bin/touch', 'made'] } } }, { cwd })
    expect((await settled(dsh, run, 'error')).run.reason.code).toBe('sandbox-unavailable')
    expect(existsSync(join(cwd, 'made'))).toBe(false)
  })

  test('with `delivery: steer` a message joins the running turn', async ({ dsh, model }) => {
    await dsh.start({ patch: [{ id: 'turnwise', config: { delivery: 'steer' } }] })
    const lead = await dsh.newSession()
    const held = await model.hold({ prompt: 'Work on it' })
    const run = await startInSession(dsh, lead, { work: { kind: 'agent', text: 'Work on it' } })
    const { session } = await held.arrived()
    await dsh.call('message.send', { from: lead.id, to: session, text: 'Mind the tests' })
    await held.release(tool('glob', { pattern: '*' }))
    await model.request({ latest: 'Mind the tests' })
    await settled(dsh, run)
    expect(await dsh.events(session, 'turn/start')).toHaveLength(1)
  })

  test('another plugin that continues failed turns is left to do so', async ({ dsh, model }) => {
    const rival = 'dsh-model-interruption-notifier'
    const patch = [{ insert: [{ id: 'model-interruption-notifier', name: join(dsh.home, rival, 'index.mjs') }] }]
    await dsh.start({ patch, files: { [`${rival}/index.mjs`]: 'export function apply() {}' } })
    expect((await dsh.call('status.get')).rivals).toEqual([rival])
    await model.always('Try it', { status: 500 })
    await dsh.turn(await dsh.newSession(), 'Try it')
    await settled(
      dsh,
      await startInSession(dsh, await dsh.newSession(), { a: { kind: 'prompt', text: 'Try it' } }),
      'error',
    )
    expect((await dsh.call('recovery.list')).turns).toEqual([])
  })
})
