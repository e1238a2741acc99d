import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { client, OFTEN, sample } from './support/flow-queue.ts'
import { expect, test, tool } from './support/index.ts'

const LONG = { timeoutMs: 120_000 }
const READY = '[[FLOW:REPORT ready]]'

/** Drops a sample into the packages folder, loads it into a new session, and patches its nodes. */
async function load(dsh, id, { vars, patches = {}, cwd } = {}) {
  const folder = join(dsh.home, 'profiles/web/flow-queue/packages')
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `${id}.json`), sample(id))
  const flow = client(dsh, await dsh.newSession({ cwd }))
  const loaded = await flow.post('packages', 'load', { id, vars })
  for (const [id, patch] of Object.entries(patches)) await flow.command('node.update', { id, patch })
  return { ...flow, loaded }
}

const sorted = (ids) => ids.split(' ').sort()

test.describe('triage', () => {
  const ASK = 'Run the tests in'
  const CHECKS = 'ask swap broke tools green'
  const triage = (dsh) => load(dsh, 'triage', { vars: { topic: 'login' } })

  test('fills variables and their defaults, and switches the model after the turn', async ({ dsh, model }) => {
    const flow = await triage(dsh)
    await model.on(ASK, 'ok\nPASS 12')
    const state = await flow.run()
    const text = 'Run the tests in ./tests and report on login. Leave {{unfilled}} and {{两}} alone.'
    expect(await model.request(ASK)).toMatchObject({ prompt: text, model: 'deepseek-flash' })
    expect(state.node).toMatchObject({
      ask: { text, status: 'completed', usedModel: 'deepseek-official/deepseek-flash' },
      swap: { modelLabel: 'Mock large' },
      human: { note: 'Look at login yourself.' },
      flaky: { condition: { value: '{{topic}}' } },
      green: { title: 'All green?' },
    })
    expect(state.visited).toEqual(sorted(`${CHECKS} tidy`))
    expect(state).toMatchObject({ run: { state: 'done', steps: 6 }, outcome: { kind: 'command' } })
    await dsh.turn(flow, 'And now?')
    expect(await model.request('And now?')).toMatchObject({ model: 'large' })
  })

  test('waits at the checkpoint, refuses to remove it, and resumes', async ({ dsh, model }) => {
    const flow = await triage(dsh)
    await model.on(ASK, 'PASS 0')
    const state = await flow.run()
    expect(state.visited).toEqual(sorted(`${CHECKS} flaky human`))
    expect(state.run).toMatchObject({ state: 'waiting', waitingNode: 'human', steps: 7 })
    await expect(flow.command('node.remove', { id: 'human' })).rejects.toMatchObject({
      code: 'run-active',
      status: 400,
    })
    await expect(flow.post('packages', 'load', { id: 'triage' })).rejects.toMatchObject({ code: 'run-active' })
    await flow.command('run.resume')
    expect((await flow.settled()).run).toMatchObject({ state: 'done', message: 'no outgoing connection' })
  })

  test('runs a prompt that is a slash command as that command', async ({ dsh, model }) => {
    const flow = await triage(dsh)
    await model.on(ASK, 'about {{topic}}')
    const state = await flow.run()
    expect(state.visited).toEqual(sorted(`${CHECKS} flaky inline`))
    expect(state).toMatchObject({ run: { state: 'done' }, outcome: { kind: 'command' } })
    expect(await dsh.events(flow, 'turn/end')).toHaveLength(1)
  })

  test('branches on a failed tool, and lends the retry its model for one turn', async ({ dsh, model }) => {
    const flow = await triage(dsh)
    await model.on(ASK, tool('read', { file_path: 'absent.txt' }), 'It broke.')
    const state = await flow.run()
    expect([state.run.state, state.visited]).toEqual(['done', sorted('ask swap broke tools retry')])
    expect(await model.request('Try once more.')).toMatchObject({ model: 'small' })
    await dsh.turn(flow, 'And now?')
    expect(await model.request('And now?')).toMatchObject({ model: 'large' })
  })

  test('follows the edge of a failed turn', async ({ dsh, model }) => {
    const flow = await triage(dsh)
    await model.on(ASK, { status: 400 })
    const state = await flow.run()
    expect([state.run.state, state.visited]).toEqual(['waiting', sorted('ask swap broke human')])
    expect(state.node.ask).toMatchObject({ status: 'failed', error: { code: 'turn-error' } })
    expect((await flow.command('run.stop')).state.run).toMatchObject({ state: 'idle', message: 'stopped' })
  })
})

test.describe('loops', () => {
  const run = async (dsh, ...replies) => {
    const flow = await load(dsh, 'loops')
    await dsh.model.on({ session: flow.id }, ...replies)
    const state = await flow.run()
    await flow.command('run.stop')
    return { ...state, turns: (await dsh.events(flow, 'turn/end')).length }
  }

  test('counts rounds up to each cap', async ({ dsh }) => {
    const state = await run(dsh, 'a', 'b', 'c', 'NO\nToo long', 'short', 'no.', '否', 'd', 'e')
    expect([state.run.state, state.turns, state.counters]).toEqual(['done', 9, { until: 2, good: 1, twice: 2 }])
    expect(state.node.risky.result).toBe('NO')
  })

  test('leaves on the marker and on a yes, in any emphasis', async ({ dsh }) => {
    for (const yes of ['Yes', '**YES**']) {
      const state = await run(dsh, '[[FLOW:DONE]]', yes, 'YES\nIt names Acme')
      expect([state.run.waitingNode, state.turns, state.counters]).toEqual(['stop', 3, {}])
      expect(state.node.risky.result).toBe('YES · It names Acme')
      expect(state.outcome).toMatchObject({ kind: 'judge', ok: true })
    }
  })

  test('fails on an unreadable answer', async ({ dsh }) => {
    const state = await run(dsh, '[[FLOW:DONE]]', 'Nope')
    expect(state.run).toMatchObject({ state: 'error', message: 'no-decision' })
    expect(state.node.good).toMatchObject({ status: 'failed', error: { code: 'no-decision' } })
  })
})

test.describe('fanout', () => {
  const fanout = (dsh, every = LONG) => load(dsh, 'fanout', { vars: { plan: 'the move' }, patches: { every } })
  const statuses = (node) => node.children.map((child) => child.status).sort()
  const HELD = { hold: true }

  test('collects all, k of n and the first, and cancels the rest', async ({ dsh, model }) => {
    const flow = await fanout(dsh, { timeoutMs: 5000 })
    expect(flow.loaded.nodes).toMatchObject([
      { timeoutMs: 1000, targets: [{ label: 'A' }, { label: 'B' }, { label: 'model' }] },
      {},
      { timeoutMs: 9_000_000 },
      {},
      { timeoutMs: 600_000, k: 1 },
      {},
    ])
    const long = `${'x'.repeat(500)}${READY}${'y'.repeat(500)}`
    await model.on('Give one risk of the move.', 'cost', HELD)
    await model.on({ prompt: 'Give one risk', model: 'large' }, { status: 400 })
    await model.on('Review the move.', long, 'no', HELD)
    await model.on('Name the change', HELD, 'The big move')
    const { node, run, outcome } = await flow.run()
    expect([node.every.result, statuses(node.every)]).toEqual(['1/3 done', ['done', 'failed', 'timeout']])
    expect([node.two.result, statuses(node.two)]).toEqual(['2/3 done', ['cancelled', 'done', 'done']])
    expect(node.two.children.map((child) => child.summary)).toContain(long)
    expect([node.race.result, statuses(node.race), run.state]).toEqual(['1/2 done', ['cancelled', 'done'], 'done'])
    expect(outcome).toMatchObject({ kind: 'dispatch', ok: true })
    expect(outcome.text).toMatch(/^## [XY] \(inherit\) done\nThe big move$/m)
    expect(await dsh.events(flow, 'turn/start')).toEqual([])
    const late = node.every.children.find((child) => child.status === 'timeout')
    await expect.poll(() => dsh.events(late.childId, 'turn/end'), OFTEN).toHaveLength(1)
  })

  test('reports a missed quorum', async ({ dsh, model }) => {
    const flow = await fanout(dsh)
    await model.on('Review the move.', READY, { status: 400 }, { status: 400 })
    const { node } = await flow.run({ id: 'two' })
    expect(node.two).toMatchObject({ status: 'failed', result: '1/3 done', error: { code: 'dispatch-failed' } })
  })

  test('holds when no lane can start', async ({ dsh, model }) => {
    const flow = await fanout(dsh)
    await model.always('Give one risk', { status: 400 })
    const { node, run, outcome } = await flow.run()
    expect([node.every.error.code, run.waitingNode, outcome.ok]).toEqual(['dispatch-failed', 'hold', false])
    expect(outcome.text).toContain('\n\n## B (mock/large) failed\n')
    await flow.command('run.stop')
  })
})

test.describe('handoff', () => {
  const CHECK = 'Please check my notes.'
  const BRIEF = { timeoutMs: 300 }
  const handoff = async (dsh, { report = LONG, quiet = LONG } = {}) => {
    const peer = await dsh.newSession()
    const to = { targetRef: peer.id }
    const patches = { tell: to, thanks: to, report: { ...to, ...report }, quiet: { ...to, ...quiet } }
    return { ...(await load(dsh, 'handoff', { patches, cwd: peer.cwd })), peer }
  }
  const hops = async (flow) => (await flow.get('fleet')).fleet.hops

  test('sends with its changes and waits for a new report, not an old one', async ({ dsh, model }) => {
    const flow = await handoff(dsh)
    expect(await flow.get('packages')).toContainEqual(
      expect.objectContaining({ id: 'handoff', nodes: 10, edges: 9, vars: [] }),
    )
    expect([flow.loaded.nodes.length, flow.loaded.edges.length, flow.loaded.entry]).toEqual([9, 8, null])
    expect(flow.loaded.nodes[0]).toMatchObject({ id: 'report', marker: '[[FLOW:REPORT' })
    await model.on('Earlier', `${READY} old`)
    await dsh.turn(flow.peer, 'Earlier')
    await model.on('Write notes.txt.', tool('write', { file_path: 'notes.txt', content: 'Notes' }), 'Written.')
    await model.on(CHECK, `Looked.\n${READY} fine`)
    const { node, run } = await flow.run()
    expect((await model.request(CHECK)).prompt).toMatch(
      /^Please check my notes.\n\n<flow-changes .*count="1">\n- .*notes.txt/,
    )
    expect([node.report.result, node.report.target, run.state]).toEqual([`${READY} fine`, flow.peer.id, 'done'])
    expect(await hops(flow)).toBe(2)
    expect(await flow.post('fleet', 'reset-hops')).toEqual({ hops: 0 })
    expect(await hops(flow)).toBe(0)
  })

  test('fails the run when the last wait times out', async ({ dsh, model }) => {
    const flow = await handoff(dsh, { quiet: BRIEF })
    await model.on(CHECK, READY)
    const held = await model.hold('Thanks, wrap up.')
    const { node, run } = await flow.run()
    expect([node.quiet.error.code, run.state, run.message]).toEqual(['wait-timeout', 'error', 'wait-timeout'])
    expect((await model.request(CHECK)).prompt).toContain('method="handoff-only"')
    await held.arrived()
    await held.release()
  })

  test('lets last-failed see a send with no target', async ({ dsh, model }) => {
    const flow = await handoff(dsh)
    await model.on(CHECK, '[[FLOW:REPORT blocked]] why')
    const { node, run } = await flow.run()
    expect([node.lost.error.code, run.waitingNode, await hops(flow)]).toEqual(['no-target', 'alarm', 1])
    await flow.command('run.stop')
  })

  test('follows the edge of a wait that timed out', async ({ dsh }) => {
    const flow = await handoff(dsh, { report: BRIEF })
    const { node, run, visited } = await flow.run()
    expect([node.report.error.code, run.waitingNode]).toEqual(['wait-timeout', 'alarm'])
    expect(visited).toEqual(sorted('work tell report okay lost seen alarm'))
    await flow.command('run.stop')
  })
})
