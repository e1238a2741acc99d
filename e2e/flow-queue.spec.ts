import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'

const sample = (name) =>
  readFileSync(new URL(`../crates/interop/tests/samples/flow-queue/${name}.json`, import.meta.url), 'utf8')
const OFTEN = { intervals: [20, 50, 100], timeout: 60_000 }
const LONG = { timeoutMs: 120_000 }
const READY = '[[FLOW:REPORT ready]]'

/** A script's view of one session, through dsh-flow-queue's routes alone. */
function client(dsh, session) {
  const value = async (response) => {
    const { ok, value, error } = await response.json()
    if (!ok) throw Object.assign(new Error(error.message), { code: error.code, status: response.status })
    return value
  }
  const get = (route, query = '') => dsh.fetch(`/flow-queue/api/${route}?sessionId=${session.id}${query}`).then(value)
  const post = (route, op, fields = {}) =>
    dsh.fetch(`/flow-queue/api/${route}`, { json: { sessionId: session.id, op, ...fields } }).then(value)
  const command = (op, fields) => post('command', op, fields)
  const state = async () => {
    const state = await get('state')
    const visited = state.nodes.filter((node) => node.status !== 'idle').map((node) => node.id)
    return { ...state, visited: visited.sort(), node: Object.fromEntries(state.nodes.map((node) => [node.id, node])) }
  }
  const settled = async () => {
    await expect.poll(async () => (await state()).run.state, OFTEN).not.toBe('running')
    return state()
  }
  const run = (fields) => command('run.start', fields).then(settled)
  return { ...session, get, post, command, state, settled, run }
}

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

  test('fills variables and their defaults (F15), and switches the model after the turn', async ({ dsh, model }) => {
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

  test('waits at the checkpoint, refuses edits there, and resumes', async ({ dsh, model }) => {
    const flow = await triage(dsh)
    await model.on(ASK, 'PASS 0')
    const state = await flow.run()
    expect(state.visited).toEqual(sorted(`${CHECKS} flaky human`))
    expect(state.run).toMatchObject({ state: 'waiting', waitingNode: 'human', steps: 7 })
    await expect(flow.command('node.remove', { id: 'ask' })).rejects.toMatchObject({ code: 'run-active', status: 400 })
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

  test('branches on a failed tool, and lends the retry its model for one turn (F3)', async ({ dsh, model }) => {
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

  test('leaves on the marker and on a yes, in any emphasis (F12)', async ({ dsh }) => {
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

  test('collects all, k of n and the first, and cancels the rest (F5)', async ({ dsh, model }) => {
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

  test('reports a missed quorum (F5)', async ({ dsh, model }) => {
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

  test('sends with its changes and waits for a new report, not an old one (F6)', async ({ dsh, model }) => {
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

  test('lets last-failed see a send with no target (F10)', async ({ dsh, model }) => {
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

test('a graph is drawn, run, paused, saved and loaded over the routes', async ({ dsh, model }) => {
  const flow = client(dsh, await dsh.newSession())
  await expect(flow.command('run.start')).rejects.toMatchObject({ code: 'empty-graph' })
  const add = async (kind, fields) => (await flow.command('node.add', { kind, ...fields })).node.id
  const from = await add('prompt', { text: 'Read {{what}}', provider: 'mock', model: 'small' })
  const [to, spare] = await Promise.all([add('prompt', { text: 'Then this' }), add('checkpoint')])
  await flow.command('node.remove', { id: spare })
  await flow.command('node.update', { id: from, patch: { title: 'First', provider: null } })
  const { node } = await flow.command('node.attach', { id: from, name: 'a.txt', data: btoa('Attached') })
  expect(node).toMatchObject({ title: 'First', x: 60, attachments: [{ attachment: { name: 'a.txt', bytes: 8 } }] })
  await expect(flow.command('edge.add', { from, to, port: 'yes' })).rejects.toMatchObject({ code: 'invalid-port' })
  await expect(flow.command('edge.add', { from, to: from })).rejects.toMatchObject({ code: 'invalid-edge' })
  const { state } = await flow.command('edge.add', { from, to })
  expect(state).toMatchObject({ version: 2, entry: from, edges: [{ from, port: 'next', to }], run: { state: 'idle' } })

  const { id } = await flow.post('packages', 'save', { name: ' ' })
  const [newest] = await flow.get('packages')
  expect(newest).toMatchObject({ id, name: '未命名流程', nodes: 2, vars: [{ name: 'what', label: '', value: '' }] })
  expect((await flow.command('graph.clear')).state).toMatchObject({ entry: null, nodes: [] })
  await flow.post('packages', 'load', { id, vars: { what: 'the {last.text} file' } })
  for (const _ of [1, 2]) expect(await flow.post('packages', 'delete', { id })).toEqual({ id })
  await expect(flow.post('packages', 'load', { id })).rejects.toMatchObject({ code: 'invalid-package' })

  const held = await model.hold('Read the {last.text} file')
  await flow.command('run.start')
  await held.arrived()
  await flow.command('run.pause')
  await held.release()
  await expect
    .poll(async () => (await flow.state()).run, OFTEN)
    .toMatchObject({ state: 'paused', message: 'paused by user', cursor: to })
  expect(JSON.stringify((await model.request('Read the')).messages)).toContain('a.txt')
  await flow.command('run.resume')
  expect((await flow.settled()).run.state).toBe('done')
  await flow.command('graph.reset')
  expect(await flow.state()).toMatchObject({ visited: [], outcome: { kind: 'none', ok: true } })
})

test('the fleet, the catalogues and the refusals', async ({ dsh, model }) => {
  const flow = client(dsh, await dsh.newSession({ files: { 'notes.md': '' } }))
  const peer = await dsh.newSession({ cwd: flow.cwd })
  const add = async ({ id }, alias) =>
    (await flow.post('fleet', 'session.add', { targetSessionId: id, alias })).session.nodeId
  const [from, to] = [await add(flow, 'lead'), await add(peer, 'peer')]
  await expect(add(peer, 'again')).rejects.toMatchObject({ code: 'fleet-duplicate' })
  await flow.post('fleet', 'session.update', { nodeId: to, role: 'tester' })
  const { edge } = await flow.post('fleet', 'edge.add', { from, to, kind: 'wait' })
  expect(await flow.get('fleet')).toMatchObject({
    fleet: { edges: [{ id: edge.id, from, to, kind: 'wait' }] },
    sessions: [
      { nodeId: from },
      { sessionId: peer.id, alias: 'peer', role: 'tester', outbox: { pending: 0, dead: 0 } },
    ],
  })
  expect(await flow.post('fleet', 'edge.remove', { id: edge.id })).toEqual({ removed: edge.id })
  await flow.command('node.add', { kind: 'send', text: 'By node id', targetRef: to })
  await flow.run()
  expect(await model.request('By node id')).toMatchObject({ session: peer.id })
  expect(await flow.post('fleet', 'session.remove', { nodeId: to })).toEqual({ removed: to })
  expect(await flow.post('fleet', 'stop')).toMatchObject({ paused: 0 })

  expect(await flow.get('models')).toMatchObject({ default: {}, groups: expect.any(Array), failures: [] })
  expect((await flow.get('mention')).commands).toContainEqual({ name: 'compact', description: expect.any(String) })
  expect(await flow.get('mention', '&kind=file&query=notes')).toEqual({ files: [{ path: 'notes.md', kind: 'file' }] })
  expect(await flow.get('packages')).toContainEqual(
    expect.objectContaining({ id: 'superagent-review', createdAt: 0, nodes: 10, edges: 10 }),
  )

  const stranger = client(dsh, { id: 'never-made' })
  expect(await stranger.state()).toMatchObject({ sessionId: 'never-made', nodes: [] })
  expect(await stranger.get('fleet')).toMatchObject({ sessions: [] })
  await expect(client(dsh, { id: '../x' }).state()).rejects.toMatchObject({ code: 'invalid-session', status: 400 })
  await expect(flow.command('nothing')).rejects.toMatchObject({ code: 'invalid-command' })
  await expect(flow.get('command')).rejects.toMatchObject({ code: 'method-error', status: 405 })
  const broken = await dsh.fetch('/flow-queue/api/command', { method: 'POST', body: '{' })
  expect([broken.status, (await broken.json()).error.code]).toEqual([400, 'invalid-json'])
  const anonymous = await dsh.fetch('/flow-queue/api/packages', { login: false })
  expect([anonymous.ok, (await anonymous.json()).error.code]).toEqual([false, 'forbidden'])
})

test.describe(() => {
  test.use({ privateDsh: {} })

  test('graphs, fleets and letters come in once, and damaged files are named and left alone', async ({
    dsh,
    model,
  }) => {
    const lead = await dsh.newSession()
    const [peer, stuck] = [await dsh.newSession({ cwd: lead.cwd }), await dsh.newSession({ cwd: lead.cwd })]
    const content = [{ type: 'text', text: 'Letter had' }]
    await dsh.rpc('session/prompt', {
      request: { requestId: 'flow-queue-send-ob_had', sessionId: peer.id, mode: 'queue', content },
    })
    await expect.poll(() => dsh.events(peer, 'turn/end'), OFTEN).toHaveLength(1)

    const letter = (to, id, status) =>
      JSON.stringify({ id: `ob_${id}`, from: lead.id, to: to.id, text: `Letter ${id}`, status })
    const members = [peer, stuck].map(({ id }, n) => ({ nodeId: `fs_${n}`, sessionId: id, alias: 'twin' }))
    const old = {
      [`sessions/${lead.id}.json`]: JSON.stringify({
        ...JSON.parse(sample('loops')),
        run: { state: 'paused', cursor: 'trim' },
      }),
      [`sessions/${peer.id}.json`]: JSON.stringify({ version: 1, nodes: [{ id: 'a', text: 'Old queue' }] }),
      [`fleet/${lead.cwd.replace(/[^\w-]/g, '_')}.json`]: JSON.stringify({
        version: 1,
        sessions: members,
        edges: [{ id: 'fe_1', from: 'fs_0', to: 'fs_1' }],
      }),
      [`outbox/${peer.id}.jsonl`]: `${letter(peer, 'had', 'pending')}\r\n\r\n${letter(peer, 'off', 'cancelled')}\n${letter(peer, 'due', 'pending')}\n`,
      [`outbox/${stuck.id}.jsonl`]: letter(stuck, 'dead', 'dead'),
      'packages/superagent-review.json': sample('fanout'),
      'packages/cut.json': sample('loops').slice(0, 300),
      'sessions/zeroed.json': '\0'.repeat(64),
      'sessions/newer.json': '{"version":3,"nodes":[]}',
      'outbox/torn.jsonl': '{"id":"ob_1","te',
    }
    const files = Object.fromEntries(
      Object.entries(old).map(([name, text]) => [`profiles/web/flow-queue/${name}`, text]),
    )
    await dsh.restart({ files })
    await expect.poll(async () => (await dsh.call('switch.report')).files, OFTEN).toHaveLength(10)
    const report = (await dsh.call('switch.report')).files
    const refused = report.filter((file) => file.refused).map(({ file }) => file.split(/[\\/]/).pop())
    expect(refused.sort()).toEqual(['cut.json', 'newer.json', 'torn.jsonl', 'zeroed.json'])
    expect(JSON.stringify(report)).toContain('its run had reached `trim`')

    const flow = client(dsh, lead)
    expect((await flow.state()).nodes).toHaveLength(8)
    expect((await client(dsh, peer).state()).nodes).toMatchObject([{ kind: 'prompt', text: 'Old queue' }])
    expect((await flow.post('packages', 'load', { id: 'superagent-review' })).entry).toBe('every')
    expect(await flow.get('fleet')).toMatchObject({
      fleet: { edges: [{ id: 'fe_1', from: 'fs_0', to: 'fs_1', kind: 'send' }] },
      sessions: [{ alias: 'twin' }, { nodeId: 'fs_1', outbox: { dead: 1 } }],
    })
    await model.request('Letter due')
    expect(await flow.post('fleet', 'outbox.retry', { targetSessionId: stuck.id })).toEqual({ revived: 1 })
    await model.request('Letter dead')

    await dsh.restart()
    await dsh.turn(peer, 'Last')
    const heard = (await model.request('Last')).messages.filter(({ role }) => role === 'user').map(({ text }) => text)
    expect(heard).toEqual(['Letter had', 'Letter due', 'Last'])
    expect((await flow.state()).entry).toBe('every')
    for (const [name, text] of Object.entries(files)) expect(readFileSync(join(dsh.home, name), 'utf8')).toBe(text)
  })
})
