// Messages within a tree of agents, and the limits of a tree.

import { expect, test, tool } from './support/index.ts'
import { lanesOf, settled, startInSession } from './support/runs.ts'
import { lastEnd, received } from './support/sessions.ts'
import { withSettings } from './support/settings.ts'
import { spawn } from './support/tools.ts'

const message = (agent_id, text) => ({ name: 'agent_message', args: { agent_id, message: text } })

test.use({ privateDsh: { start: false } })

const configured = (config) => ({ patch: [{ id: 'turnwise', config }] })

test('a 1x9x9 tree: messages arrive once and in order, also across a crash, and wake nobody else', async ({
  dsh,
  model,
}) => {
  test.slow()
  await dsh.start()
  const root = await dsh.newSession()
  const nine = (prefix) => Array.from({ length: 9 }, (_, index) => `${prefix}${index}`)
  await model.on('grow', { tools: nine('branch-').map(spawn) })
  for (const branch of nine('')) await model.on(`branch-${branch}`, { tools: nine(`leaf-${branch}`).map(spawn) })
  await dsh.prompt(root, 'grow')
  const idOf = async (task) => (await model.request(task)).session
  const [branch, leaf, sibling, cousin, cold] = await Promise.all(
    ['branch-0', 'leaf-00', 'leaf-01', 'leaf-10', 'leaf-88'].map(idOf),
  )
  await expect.poll(() => received(dsh, root, 'subagent-settled'), { timeout: 180_000 }).toHaveLength(9)
  await dsh.turn(root, 'all quiet')
  expect(new Set((await model.requests()).map(({ session }) => session)).size).toBe(91)
  expect((await model.request('leaf-00')).system).toContain('depth 2')

  // Everything below the root is cold by now.
  const { id: after } = (await model.requests()).at(-1)
  const targets = [sibling, cousin, cold, root.id]
  const numbers = ['note 1', 'note 2', 'note 3']
  const notes = numbers.flatMap((text) => [sibling, cousin, cold, 'root'].map((to) => message(to, text)))
  await model.on({ session: leaf }, { tools: notes })
  const busy = await model.hold({ session: cold })
  await dsh.call('message.send', { from: root.id, to: leaf, text: 'write to them' })
  await busy.arrived()
  await model.request({ session: leaf, after }, 2)
  await dsh.kill()
  await dsh.start()

  for (const target of targets) await expect.poll(() => received(dsh, target)).toEqual(numbers)
  await expect.poll(() => lastEnd(dsh, cold)).toBe('completed')
  await dsh.turn(root, 'anything else?')
  const paid = new Set((await model.requests({ after })).map(({ session }) => session))
  expect(paid).toEqual(new Set([leaf, ...targets]))
  expect(await received(dsh, branch, 'subagent-settled')).toHaveLength(9)
  expect(await received(dsh, root, 'subagent-settled')).toHaveLength(9)
  expect((await model.request({ session: cousin, after })).latest).toContain(`Agent ${leaf} sent a message`)

  const stranger = await dsh.newSession()
  for (const to of [leaf, 'parent', 'root', stranger.id]) {
    await expect(dsh.call('message.send', { from: stranger.id, to, text: 'hi' })).rejects.toThrow(/agent_message/)
  }
})

test('limits: lanes wait for a place, and backlogs, chains and old messages are cut off', async ({ dsh, model }) => {
  await dsh.start(configured({ maxActiveSubagents: 8, maxLetters: 50, maxHops: 4 }))

  await test.step("lanes past DSH's capacity wait", async () => {
    await model.on('task', ...Array(8).fill({ hold: true }))
    const run = await startInSession(dsh, await dsh.newSession(), { fan: { kind: 'fanout', text: 'task', lanes: 10 } })
    const first = await model.requests('task', 8)
    await expect
      .poll(async () => (await lanesOf(dsh, run)).filter(({ hold }) => hold?.for === 'capacity'))
      .toHaveLength(2)
    for (const request of first) await model.release(request)
    await settled(dsh, run)
    expect(await model.requests('task')).toHaveLength(10)
  })

  const root = await dsh.newSession()
  await model.on('grow', { tools: [spawn('ping'), spawn('pong')] })
  const held = await model.hold('ping')
  await dsh.prompt(root, 'grow')
  const [ping, pong] = [(await held.arrived()).session, (await model.request('pong')).session]
  const post = (text) => dsh.call('message.send', { from: root.id, to: ping, text })
  const letters = async (state) =>
    (await dsh.call('letter.list', { root: root.id })).filter((letter) => letter.state === state)

  await test.step('the backlog of a busy child is visible, capped and can be dropped', async () => {
    for (let count = 0; count < 50; count++) await post(`stale ${count}`)
    await expect(post('one too many')).rejects.toMatchObject({ code: 'queue-full' })
    const ids = (await letters('pending')).map(({ id }) => id)
    expect(await dsh.call('letter.drop', { ids })).toBe(50)
    await expect.poll(() => letters('pending')).toEqual([])
  })

  await test.step('a message that outlives maxWaitMs fails and tells its sender', async () => {
    await withSettings(dsh, { maxWaitMs: 1000 }, async () => {
      await post('too late')
      await expect.poll(() => letters('failed')).not.toEqual([])
    })
    await model.request({ session: root.id, latest: 'agent_message delivery failed:' })
    await held.release()
    await expect.poll(() => received(dsh, root, 'subagent-settled')).toHaveLength(2)
    expect(await received(dsh, ping)).toEqual([])
  })

  await test.step('ping-pong ends with a refusal', async () => {
    await model.respond('ball', ({ session, latest }) =>
      latest.includes('sent a message') ? { tools: [message(session === ping ? pong : ping, 'ball')] } : 'done',
    )
    await dsh.turn(root, 'a word from a person')
    await post('ball')
    await model.request({ latest: 'messages on in a row' })
    expect([...(await received(dsh, ping)), ...(await received(dsh, pong))]).toHaveLength(4)
  })

  await test.step("DSH's own depth limit is back once the plugin is disabled", async () => {
    await dsh.rpc('pluginManager/setBundleEnabled', { name: 'dsh-turnwise', enabled: false })
    await model.on('delegate', { tools: [spawn('middle')] })
    await model.on('middle', { tools: [spawn('bottom')] })
    await dsh.prompt(await dsh.newSession(), 'delegate')
    expect((await model.request('middle', 2)).latest).toContain('exceeds maxDepth 1')
  })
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

test('a try to wake a recipient ends after readyTimeoutMs, and a later try delivers once', async ({ dsh, model }) => {
  await dsh.start(configured({ readyTimeoutMs: 1000 }))
  const [lead, worker] = [await dsh.newSession(), await dsh.newSession()]
  await dsh.turn(worker, 'Hello')
  await settled(dsh, await startInSession(dsh, lead, { help: { kind: 'agent', text: 'Help' } }))
  const { session: helper } = await model.request('Help')
  await dsh.restart()

  const stall = (on) => Promise.all([worker.id, helper].map((session) => dsh.probe('stallWaking', { session, on })))
  await stall(true)
  await dsh.call('message.send', { from: lead.id, to: helper, text: 'Wake up' })
  await settled(dsh, await startInSession(dsh, lead, { send: { kind: 'send', to: worker.id, text: 'Wake up' } }))
  const letters = async () => [
    ...(await dsh.call('letter.list', { root: lead.id })),
    ...(await dsh.call('fleet.get', { session: lead.id })).letters,
  ]
  await expect.poll(letters).toMatchObject(Array(2).fill({ state: 'pending', error: { code: 'not-ready' } }))
  const late = await startInSession(dsh, worker, { ask: { kind: 'prompt', text: 'Too late', timeout: '200ms' } })
  expect((await settled(dsh, late, 'error')).run.reason.code).toBe('timeout')

  await stall(false)
  await expect.poll(letters).toMatchObject(Array(2).fill({ state: 'delivered' }))
  expect(await received(dsh, worker, 'user')).toEqual(['Hello', 'Wake up'])
  expect(await received(dsh, helper)).toEqual(['Wake up'])
})
