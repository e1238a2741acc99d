import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/index.ts'
import { chain, runIn, settled, startRun, visitsOf } from './support/runs.ts'
import { article, ask, prompt } from './support/samples.ts'

const REFUSED = { status: 400 }
const echo = (model) => model.respond({}, (request) => `<${request.prompt}>`)
test.describe('resume', () => {
  test('a 20-step run with one failure costs one more request', async ({ dsh, model }) => {
    const steps = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`s${n + 1}`, prompt(`task ${n + 1}.`)]))
    await model.on('task 13.', REFUSED)
    const run = await startRun(dsh, { steps: chain(steps) })
    await settled(dsh, run, 'error')
    expect(await model.requests()).toHaveLength(13)

    await dsh.call('run.resume', { id: run.id })
    expect((await settled(dsh, run)).run.finished).toBe(20)
    expect(await model.requests()).toHaveLength(21)
  })

  test('a stopped run keeps its finished steps', async ({ dsh, model }) => {
    await echo(model)
    const held = await model.hold('draft')
    const run = await startRun(dsh, article())
    await held.arrived()
    await dsh.call('run.stop', { id: run.id })
    await settled(dsh, run, 'stopped')

    await dsh.call('run.resume', { id: run.id })
    expect((await settled(dsh, run)).output.output).toBe('<polish <draft <outline>>>')
    expect(await model.prompts()).toEqual(['outline', 'draft <outline>', 'draft <outline>', 'polish <draft <outline>>'])
  })

  test('a fanout runs only its failed lane again', async ({ dsh, model }) => {
    await model.on({ model: 'small' }, REFUSED)
    const lanes = [{ model: 'mock/large' }, { model: 'mock/small' }, { model: 'deepseek-official/third' }]
    const run = await startRun(dsh, { steps: { vote: { kind: 'fanout', text: 'vote', lanes } } })
    await settled(dsh, run, 'error')
    expect(await model.requests()).toHaveLength(3)

    await dsh.call('run.resume', { id: run.id })
    expect((await settled(dsh, run)).output.lanes).toHaveLength(3)
    expect((await model.requests()).slice(3).map((request) => request.model)).toEqual(['small'])
  })

  for (const [collect, state] of [
    ['all', 'error'],
    ['settled', 'done'],
  ]) {
    test(`an each that ended ${state} runs only its failed items again`, async ({ dsh, model }) => {
      await echo(model)
      await model.on('item b', REFUSED)
      const each = { kind: 'each', items: '["a", "b", "c", "d"]', do: ask('item {item}'), collect }
      const count = { kind: 'transform', expr: 'last.results | select | map(attribute="output") | join' }
      const run = await startRun(dsh, { steps: chain({ each, count }) })
      await settled(dsh, run, state)
      const [visit] = await visitsOf(dsh, run)
      expect(await dsh.call('visit.lanes', { id: run.id, visit: visit.id, state: 'failed' })).toMatchObject([
        { index: 1 },
      ])

      await dsh.call('run.resume', { id: run.id })
      expect((await settled(dsh, run)).output).toBe('<item a><item b><item c><item d>')
      expect((await model.prompts()).slice(4)).toEqual(['item b'])
    })
  }

  test('a call resumes inside its sub-run', async ({ dsh, model }) => {
    const { entry } = await dsh.call('library.create', { name: 'Resumed unit', source: { flow: article() } })
    await model.always({}, 'ok')
    await model.on('polish', REFUSED)
    const call = { kind: 'call', flow: `${entry.id}@${entry.latest}` }
    const run = await startRun(dsh, { steps: chain({ before: ask('before'), call, after: ask('after') }) })
    await settled(dsh, run, 'error')
    const { subRun } = (await visitsOf(dsh, run))[1]

    await dsh.call('run.resume', { id: run.id })
    await settled(dsh, run)
    await settled(dsh, { id: subRun })
    expect(await model.prompts()).toEqual(['before', 'outline', 'draft ok', 'polish ok', 'polish ok', 'after'])
  })
})

test.describe('fork and rehearse', () => {
  async function finished(dsh, model) {
    await echo(model)
    const run = await startRun(dsh, article())
    await settled(dsh, run)
    return run
  }

  test('a fork of an edited flow runs only the step and what follows it', async ({ dsh, model }) => {
    const run = await finished(dsh, model)
    const flow = article()
    flow.steps.draft.text = 'rewrite {last.output}'
    const fork = await dsh.call('run.fork', { id: run.id, step: 'draft', target: { source: { flow } } })
    await settled(dsh, fork)
    expect((await model.prompts()).slice(3)).toEqual(['rewrite <outline>', 'polish <rewrite <outline>>'])
    expect((await settled(dsh, run)).output.output).toBe('<polish <draft <outline>>>')
  })

  test('a fork with an edited output runs only what follows the step', async ({ dsh, model }) => {
    const run = await finished(dsh, model)
    await settled(dsh, await dsh.call('run.fork', { id: run.id, step: 'draft', output: { output: 'mine' } }))
    expect((await model.prompts()).slice(3)).toEqual(['polish mine'])
  })

  test("one step runs alone on a past run's data", async ({ dsh, model }) => {
    const run = await finished(dsh, model)
    await settled(dsh, await dsh.call('run.fork', { id: run.id, step: 'draft', only: true }))
    expect((await model.prompts()).slice(3)).toEqual(['draft <outline>'])
  })

  test("a rehearsal on a past run's outputs costs nothing", async ({ dsh, model }) => {
    const run = await finished(dsh, model)
    const dry = await startRun(dsh, article(), { rehearsal: { fromRun: run.id } })
    expect((await settled(dsh, dry)).output.output).toBe('<polish <draft <outline>>>')
    expect(await model.requests()).toHaveLength(3)
  })

  test('a dry run shows its prompts, commands and path, and calls nothing', async ({ dsh, model }) => {
    const cwd = dsh.folder()
    const steps = {
      ...chain({
        plan: prompt('plan {{task}}'),
        write: { kind: 'exec', command: 'touch ran; echo {last.text}' },
        post: { kind: 'fetch', url: `${dsh.url}/never-asked` },
        vote: { kind: 'fanout', text: 'vote', lanes: 2 },
        // biome-ignore lint/suspicious/noThenProperty: a port of the flow
        good: { kind: 'branch', if: { judge: 'It is good' }, then: 'ship', else: 'mend' },
      }),
      ship: ask('ship'),
      mend: ask('mend'),
    }
    const rehearsal = { pins: { plan: [{ output: { text: 'pinned' } }], good: [{ answer: false }] } }
    const run = await startRun(dsh, { steps }, { cwd, inputs: [{ task: 'tea' }], rehearsal })
    await settled(dsh, run)

    const visits = await visitsOf(dsh, run)
    const inputOf = async (visit) => (await dsh.call('visit.get', { id: run.id, visit: visit.id })).input
    expect(visits.map((visit) => visit.step)).toEqual(['plan', 'write', 'post', 'vote', 'good', 'mend'])
    expect(await inputOf(visits[0])).toMatchObject({ text: 'plan tea' })
    expect((await inputOf(visits[1])).command).toContain('pinned')
    expect(await model.requests()).toEqual([])
    expect(existsSync(join(cwd, 'ran'))).toBe(false)
  })
})

test('a checkpoint that times out fails its run, and resuming pays for no step twice', async ({ dsh, model }) => {
  const steps = chain({ build: ask('build'), gate: { kind: 'checkpoint', timeout: '50ms' }, ship: ask('ship') })
  const run = await startRun(dsh, { steps })
  expect((await settled(dsh, run, 'error')).run.reason.code).toBe('timeout')

  steps.gate.timeout = '1h'
  await dsh.call('run.resume', { id: run.id, target: { source: { flow: { steps } } } })
  const [{ visit }] = (await runIn(dsh, run, 'waiting')).run.checkpoints
  await dsh.call('run.answer', { id: run.id, visit, approve: true })
  await settled(dsh, run)
  expect(await model.prompts()).toEqual(['build', 'ship'])
})
