import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/index.ts'
import { settled } from './support/runs.ts'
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
  expect(items.find(({ id }) => id === 'flow-queue').note).toContain('outboxPumpMs')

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
