import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { client, OFTEN, sample } from './support/flow-queue.ts'
import { expect, test } from './support/index.ts'
import { settled, startInSession } from './support/runs.ts'
import { savedSettings } from './support/settings.ts'
import { pipelineRoute } from './support/tools.ts'

const STORE = readFileSync(new URL('../crates/interop/tests/samples/pipeline/store.json', import.meta.url), 'utf8')

const packaged = (name) =>
  JSON.stringify({ version: 2, name, nodes: [{ id: 'a', kind: 'prompt', text: 'Hi' }], edges: [] })

test.use({ privateDsh: { start: false } })

test("the first start brings in the old plugins' work and settings, once", async ({ dsh }) => {
  const files = {
    'pipeline/pipeline.json': STORE,
    'flow-queue/packages/pkg_whole.json': packaged('Whole'),
    'flow-queue/packages/pkg_cut.json': packaged('Cut').slice(0, 40),
  }
  const patch = [
    { id: 'three-level-agent', config: { maxDepth: 3, delivery: 'steer' } },
    { id: 'model-interruption-notifier', config: { autoContinue: false } },
    { id: 'flow-queue', config: { maxCommHops: 70, outboxPumpMs: 100 } },
  ]
  await dsh.start({ files, patch })
  await expect
    .poll(() => savedSettings(dsh), { timeout: 60_000 })
    .toMatchObject({ maxDepth: 3, delivery: 'steer', autoContinue: false, maxHops: 70 })

  const report = await dsh.call('switch.report')
  const refused = report.files.filter((file) => file.refused)
  expect(refused).toMatchObject([{ file: join(dsh.home, 'flow-queue/packages/pkg_cut.json') }])
  const items = report.files.flatMap((file) => file.items)
  expect(items.map(({ id }) => id)).toEqual(expect.arrayContaining(['pgreet', 'runs', 'pkg_whole']))
  expect(items.find(({ id }) => id === 'flow-queue').note.message).toContain('outboxPumpMs')

  expect((await pipelineRoute(dsh, 'load')).doc.runs.map(({ id }) => id)).toEqual(['rqueued', 'rfailed', 'rdone'])
  const again = await dsh.call('run.again', { id: 'rqueued' })
  expect((await settled(dsh, again)).output).toEqual({ output: 'Hello Bo' })

  await dsh.call('switch.dismiss')
  await dsh.call('library.delete', { id: 'pkg_whole' })
  await dsh.restart()
  expect((await dsh.call('switch.report')).dismissed).toBe(true)
  writeFileSync(join(dsh.home, 'flow-queue/packages/pkg_late.json'), packaged('Late'))
  expect((await dsh.call('switch.report')).dismissed).toBe(false)
  const names = (await dsh.call('library.list')).filter(({ builtin }) => !builtin).map(({ name }) => name)
  expect(names).toEqual(['Greet', 'Late'])
  for (const [path, text] of Object.entries(files)) expect(readFileSync(join(dsh.home, path), 'utf8')).toBe(text)
})

const RIVAL = `
export const inject = ['tools', 'webServer']
export function apply(ctx) {
  const output = { schema: {}, render: () => [] }
  const tool = { name: 'pipeline_list', description: 'Theirs', parameters: { type: 'object' }, output, execute: () => 0 }
  ctx.tools.register(tool)
  ctx.provide('pipeline', {})
  const handler = (_request, response) => response.end('{"theirs":true}')
  ctx.effect(() => ctx.webServer.register({ kind: 'prefix', path: '/pipeline-api', handler }))
}`

test('a replaced plugin that is still enabled keeps its tools and routes', async ({ dsh, model }) => {
  const patch = [{ insert: [{ id: 'pipeline', name: join(dsh.home, 'dsh-pipeline/index.mjs') }] }]
  await dsh.start({ patch, files: { 'dsh-pipeline/index.mjs': RIVAL } })
  expect(await dsh.call('status.get')).toMatchObject({ rivals: ['dsh-pipeline'], unavailable: [] })
  expect(await pipelineRoute(dsh, 'load')).toEqual({ theirs: true })
  const offered = async (prompt) => {
    await dsh.turn(await dsh.newSession(), prompt)
    return (await model.request(prompt)).tools.filter((name) => /^pipeline_|^agent_message$/.test(name))
  }
  expect((await offered('Before')).toSorted()).toEqual(['agent_message', 'pipeline_list'])

  await dsh.restart({ patch: [{ id: 'pipeline', disabled: true }] })
  expect((await dsh.call('status.get')).rivals).toEqual([])
  expect(await pipelineRoute(dsh, 'load')).toHaveProperty('doc')
  expect(await offered('After')).toHaveLength(13)
})

test('graphs, fleets and letters come in once, and damaged files are named and left alone', async ({ dsh, model }) => {
  await dsh.start()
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
  const files = Object.fromEntries(Object.entries(old).map(([name, text]) => [`profiles/web/flow-queue/${name}`, text]))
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
