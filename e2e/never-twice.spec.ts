// What a run costs is measured in requests that reach the scripted model.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'
import { chain, runIn, settled, startRun, visitsOf } from './support/runs.ts'
import { ask, prompt } from './support/samples.ts'

const REFUSED = { status: 400 }
const spends = (tokens, reply = { text: 'ok' }) => ({ ...reply, usage: { input: tokens - 10, output: 10 } })
const prompts = async (model) => (await model.requests()).map((request) => request.prompt)
const echo = (model) => model.respond({}, (request) => `<${request.prompt}>`)
const article = () => ({
  steps: chain({ outline: ask('outline'), draft: ask('draft {last.output}'), polish: ask('polish {last.output}') }),
})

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
    expect(await prompts(model)).toEqual(['outline', 'draft <outline>', 'draft <outline>', 'polish <draft <outline>>'])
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
      expect((await prompts(model)).slice(4)).toEqual(['item b'])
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
    expect(await prompts(model)).toEqual(['before', 'outline', 'draft ok', 'polish ok', 'polish ok', 'after'])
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
    expect((await prompts(model)).slice(3)).toEqual(['rewrite <outline>', 'polish <rewrite <outline>>'])
    expect((await settled(dsh, run)).output.output).toBe('<polish <draft <outline>>>')
  })

  test('a fork with an edited output runs only what follows the step', async ({ dsh, model }) => {
    const run = await finished(dsh, model)
    await settled(dsh, await dsh.call('run.fork', { id: run.id, step: 'draft', output: { output: 'mine' } }))
    expect((await prompts(model)).slice(3)).toEqual(['polish mine'])
  })

  test("one step runs alone on a past run's data", async ({ dsh, model }) => {
    const run = await finished(dsh, model)
    await settled(dsh, await dsh.call('run.fork', { id: run.id, step: 'draft', only: true }))
    expect((await prompts(model)).slice(3)).toEqual(['draft <outline>'])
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

test.describe('typed output', () => {
  const schema = { type: 'object', properties: { score: { type: 'integer' } }, required: ['score'] }

  for (const [name, tools] of [
    ['a plain model call', []],
    ['a subagent', undefined],
  ]) {
    test(`the reply of ${name} is repaired until it meets the schema`, async ({ dsh, model }) => {
      await model.on({ anywhere: 'rate it' }, 'Nine, I think', '{"score": "9"}', '{"score": 9}')
      const run = await startRun(dsh, { steps: { rate: ask('rate it', { schema, repairs: 2, tools }) } })
      expect((await settled(dsh, run)).output.data).toEqual({ score: 9 })
      expect(await model.requests()).toHaveLength(3)
    })
  }

  test('repairs are bounded', async ({ dsh, model }) => {
    await model.always({ anywhere: 'rate it' }, 'No idea')
    const run = await startRun(dsh, { steps: { rate: ask('rate it', { schema, repairs: 1 }) } })
    expect((await settled(dsh, run, 'error')).run.reason.code).toBe('invalid-data')
    expect(await model.requests()).toHaveLength(2)
  })
})

test.describe('budgets', () => {
  async function pausedByBudget(dsh, run) {
    const paused = (await settled(dsh, run, 'paused')).run
    expect(paused.reason.code).toBe('budget')
    return paused
  }

  for (const kind of ['prompt', 'agent']) {
    test(`the budget is checked inside the turn of a step of kind ${kind}`, async ({ dsh, model }) => {
      const look = spends(600, tool('bash', { command: 'true', description: 'Look' }))
      await model.on({}, look, look, spends(600))
      const run = await startRun(dsh, { budget: { tokens: 1000 }, steps: { work: { kind, text: 'look twice' } } })
      expect((await pausedByBudget(dsh, run)).usage.tokens).toBe(1200)
      expect(await model.requests()).toHaveLength(2)

      await dsh.call('run.resume', { id: run.id, budget: { tokens: 5000 } })
      expect((await settled(dsh, run)).run.usage.tokens).toBe(1800)
      const requests = await model.requests()
      expect(requests).toHaveLength(3)
      expect(requests[2].messages.filter(({ role }) => role === 'result')).toHaveLength(2)
    })
  }

  test('a sub-run spends from the budget of its caller', async ({ dsh, model }) => {
    const { entry } = await dsh.call('library.create', { name: 'Budgeted unit', source: { flow: article() } })
    await model.always({}, spends(600))
    const call = { kind: 'call', flow: `${entry.id}@${entry.latest}` }
    const run = await startRun(dsh, { steps: chain({ before: ask('before'), call }) }, { budget: { tokens: 1000 } })
    await pausedByBudget(dsh, run)
    expect(await prompts(model)).toEqual(['before', 'outline'])

    await dsh.call('run.resume', { id: run.id, budget: { tokens: 5000 } })
    expect((await settled(dsh, run)).run.usage.tokens).toBe(2400)
    expect((await visitsOf(dsh, run)).map((visit) => visit.usage.tokens)).toEqual([600, 1800])
    expect(await model.requests()).toHaveLength(4)
  })

  test('the runs of a batch share one budget', async ({ dsh, model }) => {
    await model.always({}, spends(600))
    const runs = await dsh.call('run.start', {
      target: { source: { flow: { queue: { limit: 1, group: 'batch' }, steps: { one: ask('line {{n}}') } } } },
      inputs: [{ n: 1 }, { n: 2 }, { n: 3 }, { n: 4 }],
      origin: 'page',
      cwd: dsh.folder(),
      budget: { tokens: 1000 },
    })
    for (const run of runs.slice(2)) await pausedByBudget(dsh, run)
    expect(await prompts(model)).toEqual(['line 1', 'line 2'])

    await dsh.call('run.resume', { id: runs[2].id, budget: { tokens: 5000 } })
    for (const run of runs) await runIn(dsh, run, 'done')
    expect(await model.requests()).toHaveLength(4)
  })

  test('a time budget pauses the run before its next step', async ({ dsh, model }) => {
    const steps = chain({ slow: { kind: 'exec', command: 'sleep 0.3' }, after: ask('after') })
    const run = await startRun(dsh, { steps, budget: { time: '200ms' } })
    await pausedByBudget(dsh, run)
    expect(await model.requests()).toEqual([])

    await dsh.call('run.resume', { id: run.id, budget: { time: '10m' } })
    await settled(dsh, run)
    expect(await model.requests()).toHaveLength(1)
  })

  test('a cost budget with an unpriced model is refused', async ({ dsh, model }) => {
    for (const step of [ask('hello', { model: 'mock/small' }), prompt('hello')]) {
      await expect(startRun(dsh, { steps: { step }, budget: { cost: 1 } })).rejects.toMatchObject({
        code: 'unpriced-model',
      })
    }
    expect(await model.requests()).toEqual([])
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
  expect(await prompts(model)).toEqual(['build', 'ship'])
})

test('a flow in .turnwise/ is listed without running, and /flow runs it in the session', async ({ dsh, model }) => {
  const text = 'name: Greet\nsteps:\n  hello: { kind: prompt, text: "Greet {{who}}" }\n'
  const session = await dsh.newSession({ files: { '.turnwise/greet.yaml': text } })
  const entries = await dsh.call('library.list', { cwd: session.cwd })
  expect(entries.filter((entry) => entry.file)).toMatchObject([{ id: 'greet', name: 'Greet' }])
  expect(await dsh.call('run.list', { dock: session.id })).toEqual([])

  await dsh.call('command.flow', { session: session.id, line: 'greet who="Ada Lovelace"' })
  await settled(dsh, (await dsh.call('run.list', { dock: session.id }))[0])
  expect(await model.requests()).toMatchObject([{ session: session.id, prompt: 'Greet Ada Lovelace' }])
})

test.describe(() => {
  const prices = [{ model: 'mock/small', input: 1000, output: 1000 }]
  test.use({ privateDsh: { patch: [{ id: 'turnwise', config: { prices } }] } })

  test('a checkpoint and a spent cost budget survive a crash, and a double click counts once', async ({
    dsh,
    model,
  }) => {
    await model.always({}, spends(600))
    const gate = { kind: 'checkpoint', note: 'Ship?', form: { tag: { type: 'string' } } }
    const gated = await startRun(dsh, { steps: chain({ build: ask('build'), gate, ship: ask('ship {last.tag}') }) })
    const [{ visit }] = (await runIn(dsh, gated, 'waiting')).run.checkpoints
    const paid = ask('paid', { model: 'mock/small' })
    const costly = await startRun(dsh, { steps: chain({ a: paid, b: paid, c: paid }), budget: { cost: 1 } })
    expect((await settled(dsh, costly, 'paused')).run.usage.cost).toBeCloseTo(1.2)

    await dsh.kill()
    await dsh.start()

    const answer = { id: gated.id, visit, approve: true, values: { tag: 'v1' } }
    await expect(dsh.call('run.answer', { ...answer, values: {} })).rejects.toMatchObject({ code: 'invalid-input' })
    await Promise.all([dsh.call('run.answer', answer), dsh.call('run.answer', answer)])
    await settled(dsh, gated)
    await dsh.call('run.answer', answer)
    await expect(dsh.call('run.answer', { ...answer, approve: false })).rejects.toMatchObject({
      code: 'already-answered',
    })

    await dsh.call('run.resume', { id: costly.id, budget: { cost: 2 } })
    expect((await settled(dsh, costly)).run.usage.cost).toBeCloseTo(1.8)
    expect(await prompts(model)).toEqual(['build', 'paid', 'paid', 'ship v1', 'paid'])
  })
})
