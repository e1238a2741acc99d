// A step lasts, and pays, until all that its turn set going has ended.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'
import { tokensBilled } from './support/model.ts'
import { addToLibrary, chain, outputOf, runIn, settled, startInSession, startRun, visitsOf } from './support/runs.ts'
import { prompt } from './support/samples.ts'

const delegate = tool('subagent', { description: 'Helper', prompt: 'write the file' })
const bash = (command, more = {}) => tool('bash', { command, description: 'Work', ...more })
const untilFile = (name) => `until [ -e ${name} ]; do sleep 0.05; done`
const OUTAGE = { status: 500 }
const heardOf = (words) => ({ anywhere: words })

/** The model hands the work on, and its helper's first request is held. */
async function delegates(model) {
  await model.always(heardOf('Background subagent'), 'The helper wrote it')
  await model.on('fix it', delegate, 'I will report back')
  await model.on('write the file', 'Written')
  return model.hold('write the file')
}

async function turnsEnded(dsh, session, count) {
  await expect.poll(async () => (await dsh.events(session, 'turn/end')).length).toBeGreaterThanOrEqual(count)
}

const sessionOf = async (dsh, run) => (await visitsOf(dsh, run))[0].session

async function expectAllCounted(dsh, model, run) {
  const { usage } = (await dsh.call('run.data', { id: run.id })).run
  expect(usage.tokens).toBe(tokensBilled(await model.requests()))
}

for (const place of ['prompt', 'agent', 'each', 'call']) {
  test(`a step lasts until its subagent has reported: ${place}`, async ({ dsh, model }) => {
    const helper = await delegates(model)
    const work = {
      prompt: prompt('fix it'),
      agent: { kind: 'agent', text: 'fix it' },
      each: { kind: 'each', items: '[1]', do: prompt('fix it') },
      call: {
        kind: 'call',
        flow: place === 'call' && (await addToLibrary(dsh, { steps: { inner: prompt('fix it') } })),
      },
    }[place]
    const run = await startRun(dsh, { steps: chain({ work, check: { kind: 'exec', command: 'cat made.txt' } }) })
    await helper.arrived()
    await model.requests('fix it', 2)
    await helper.release(bash('echo made > made.txt'))

    expect((await settled(dsh, run)).output.output).toBe('made')
    expect(JSON.stringify(await outputOf(dsh, run, 'work'))).toContain('"The helper wrote it"')
    await expectAllCounted(dsh, model, run)
  })
}

test("a person's turn while a step waits for its subagent is not the step's", async ({ dsh, model }) => {
  const session = await dsh.newSession()
  const helper = await delegates(model)
  const run = await startInSession(dsh, session, { work: prompt('fix it') })
  await turnsEnded(dsh, session, 1)
  await model.on('how is it going', { text: 'Slowly', usage: { input: 5000, output: 0 } })
  await dsh.turn(session, 'how is it going')
  await helper.release('Written')

  const { run: done, output } = await settled(dsh, run)
  expect(output.text).toBe('The helper wrote it')
  expect(done.usage.tokens).toBe(tokensBilled(await model.requests()) - 5000)
})

/** Lets the job that waits for `go` end while this request is under way, and then answers the request. */
async function answerAfterJob(dsh, request, cwd, reply) {
  writeFileSync(join(cwd, 'go'), '')
  await expect.poll(() => dsh.events(request.session, 'job/settled')).toHaveLength(1)
  await dsh.model.release(request, reply)
}

for (const [job, options, closing] of [
  ['its own job', { run_in_background: true }, 'failed'],
  ['a slow command', { timeoutMs: 100 }, 'Written after all'],
]) {
  test(`a subagent ends though its turn fails with the end of ${job} unread`, async ({ dsh, model }) => {
    const cwd = dsh.folder()
    await model.always(heardOf('Background subagent'), 'The helper has ended')
    await model.on('fix it', delegate, 'I will report back')
    await model.on(heardOf('Read its output with job_output'), 'Written after all')
    await model.on('write the file', bash(untilFile('go'), options), { hold: true })
    const run = await startRun(dsh, { steps: { work: prompt('fix it') } }, { cwd })
    await answerAfterJob(dsh, await model.request('write the file', 2), cwd, { status: 400 })
    expect((await settled(dsh, run)).output.text).toBe('The helper has ended')
    expect((await model.request(heardOf('Background subagent'))).latest).toContain(closing)
  })
}

for (const kind of ['prompt', 'agent']) {
  test(`a step fails with its turn, though the end of its own job is unread: ${kind}`, async ({ dsh, model }) => {
    const cwd = dsh.folder()
    await model.on('serve', bash(untilFile('go'), { run_in_background: true }), { hold: true })
    const run = await startRun(dsh, { steps: { work: { kind, text: 'serve' } } }, { cwd })
    await answerAfterJob(dsh, await model.request('serve', 2), cwd, { status: 400 })
    expect((await settled(dsh, run, 'error')).run.reason.code).toBe('turn-error')
  })
}

test('a report that comes during a failed turn is heard when the step is continued', async ({ dsh, model }) => {
  const session = await dsh.newSession()
  await model.on({ session: session.id }, delegate, OUTAGE, OUTAGE, { hold: true }, 'It is written')
  const helper = await model.hold('write the file')
  const run = await startInSession(dsh, session, { work: prompt('fix it') })
  const lastTry = await model.request({ session: session.id }, 4)
  await helper.release('Written')
  await expect.poll(async () => JSON.stringify(await dsh.events(session))).toContain('subagent-settled')
  await model.release(lastTry, OUTAGE)

  expect((await settled(dsh, run)).output.text).toBe('It is written')
  const told = JSON.stringify((await model.request({ session: session.id }, 5)).messages)
  expect(told).toContain('Background subagent')
  expect(told).not.toContain('stopped before they finished')
})

test('a wait lasts until the subagent of its target has reported', async ({ dsh, model }) => {
  const helper = await delegates(model)
  const session = await dsh.newSession()
  const target = await dsh.newSession({ cwd: session.cwd })
  const steps = chain({ ask: { kind: 'send', to: target.id, text: 'fix it' }, hear: { kind: 'wait', for: target.id } })
  const run = await startInSession(dsh, session, steps)
  await turnsEnded(dsh, target, 1)
  await helper.release('Written')
  expect((await settled(dsh, run)).output.text).toBe('The helper wrote it')
})

for (const [how, state] of [
  ['run.stop', 'stopped'],
  ['tree.stop', 'paused'],
  ['timeout', 'error'],
]) {
  test(`${how} ends a step that only waits for its subagent, and the subagent too`, async ({ dsh, model }) => {
    const session = await dsh.newSession()
    const helper = await delegates(model)
    const run = await startInSession(dsh, session, {
      work: prompt('fix it', how === 'timeout' ? { timeout: '5s' } : {}),
    })
    const { session: child } = await helper.arrived()
    await turnsEnded(dsh, session, 1)
    if (how !== 'timeout') await dsh.call(how, how === 'run.stop' ? { id: run.id } : { session: session.id })

    const { reason } = (await settled(dsh, run, state)).run
    if (how === 'timeout') expect(reason.message).toContain(child)
    await turnsEnded(dsh, child, 1)
    await dsh.turn(session, 'anything new?')
    expect(await model.prompts()).toHaveLength(4)
  })
}

test.describe(() => {
  test.use({ privateDsh: {} })

  test('a restart under a subagent pauses its step, and a restart of the engine alone loses nothing', async ({
    dsh,
    model,
  }) => {
    const session = await dsh.newSession()
    let helper = await delegates(model)
    const run = await startInSession(dsh, session, { work: prompt('fix it') })
    const { session: child } = await helper.arrived()
    await turnsEnded(dsh, session, 1)
    await dsh.restart()
    await runIn(dsh, run, 'paused')

    await model.on(
      heardOf(`the subagent ${child}`),
      tool('send_message', { agent_id: child, message: 'go on' }),
      'Soon',
    )
    helper = await model.hold({ session: child })
    await dsh.call('run.resume', { id: run.id })
    await helper.arrived()
    await turnsEnded(dsh, session, 2)
    await dsh.killEngine()
    await expect
      .poll(() => dsh.call('run.data', { id: run.id }).catch(() => {}))
      .toMatchObject({ run: { state: 'paused' } })
    await helper.release('Written')
    await dsh.call('run.resume', { id: run.id })
    expect((await runIn(dsh, run, 'done')).output.text).toBe('The helper wrote it')
    await expectAllCounted(dsh, model, run)
  })
})

/** Each round ends with a few words, until `last`, in which the model ends the goal. */
async function worksInRounds(model, { last, ending = { action: 'complete' }, onRound = () => {} }) {
  await model.respond({}, async (request) => {
    const all = request.messages.map(({ text }) => text).join('\n')
    const round = Number([...all.matchAll(/Round: (\d+)\//g)].at(-1)?.[1] ?? 0)
    const result = request.messages.findLast(({ role }) => role === 'result')?.text ?? ''
    if (/<goal_(complete|blocked)>/.test(all)) return 'The goal has ended'
    if (round === 0) return result ? 'Started' : tool('create_goal', { objective: 'Keep at it' })
    await onRound(round)
    if (round < last) return { text: `Round ${round} is over`, usage: { input: 400, output: 0 } }
    if (!request.messages.some(({ role, text }) => role === 'call' && text.includes('get_goal')))
      return tool('get_goal')
    const { id, revision } = JSON.parse(result).goal
    return tool('update_goal', { goal_id: id, revision, ...ending })
  })
}

for (const step of [prompt('fix it'), { kind: 'command', command: '/goal Keep at it' }]) {
  test(`the rounds of a goal are waited for and held to the budget: ${step.kind}`, async ({ dsh, model }) => {
    await worksInRounds(model, { last: 6 })
    const run = await startRun(dsh, { budget: { tokens: 1000 }, steps: { work: step } })
    const paused = (await settled(dsh, run, 'paused')).run
    expect(paused.reason.code).toBe('budget')
    expect(paused.usage.tokens).toBeLessThan(1400)

    await dsh.call('run.resume', { id: run.id, budget: { tokens: 100_000 } })
    expect((await settled(dsh, run)).output.text).toBe('The goal has ended')
    await expectAllCounted(dsh, model, run)
  })
}

test('a pause lets the round under way finish and starts no other', async ({ dsh, model }) => {
  const started = []
  let pauses = 1
  const onRound = (round) => round === 2 && pauses-- > 0 && dsh.call('run.pause', { id: started[0].id })
  await worksInRounds(model, { last: 4, onRound })
  const run = await startRun(dsh, { steps: { work: prompt('fix it') } })
  started.push(run)
  await settled(dsh, run, 'paused')
  const ends = await dsh.events(await sessionOf(dsh, run), 'turn/end')
  expect(ends.map(({ data }) => data.reason.kind)).toEqual(['completed', 'completed', 'completed'])

  await dsh.call('run.resume', { id: run.id })
  expect((await settled(dsh, run)).output.text).toBe('The goal has ended')
})

test('a blocked goal fails its step, and is not the business of a later one', async ({ dsh, model }) => {
  await worksInRounds(model, { last: 3, ending: { action: 'blocked', blocked_reason: 'No network' } })
  const run = await startRun(dsh, {
    steps: chain({ work: prompt('fix it', { on_error: 'continue' }), later: prompt('hi') }),
  })
  await settled(dsh, run)
  expect(await visitsOf(dsh, run)).toMatchObject([
    { error: { code: 'goal-blocked', message: expect.stringContaining('No network') } },
    { state: 'done' },
  ])
})

for (const kind of ['prompt', 'agent']) {
  test(`a slow command is waited for: ${kind}`, async ({ dsh, model }) => {
    const cwd = dsh.folder()
    const slow = bash(`${untilFile('go')}; echo built > out.txt`, { timeoutMs: 100 })
    await model.always(heardOf('Read its output with job_output'), 'Built')
    await model.on('build', slow, 'Still running')
    const steps = chain({ work: { kind, text: 'build' }, check: { kind: 'exec', command: 'cat out.txt' } })
    const run = await startRun(dsh, { steps }, { cwd })
    await model.requests('build', 2)
    await turnsEnded(dsh, await sessionOf(dsh, run), 1)
    writeFileSync(join(cwd, 'go'), '')

    expect((await settled(dsh, run)).output.output).toBe('built')
    expect(Object.values(await outputOf(dsh, run, 'work'))).toContain('Built')
  })

  test(`a slow command is killed and named at the time-out: ${kind}`, async ({ dsh, model }) => {
    await model.on('build', bash('sleep 600', { timeoutMs: 100 }), 'Still running')
    const run = await startRun(dsh, { steps: { work: { kind, text: 'build', timeout: '5s' } } })
    expect((await settled(dsh, run, 'error')).run.reason.message).toContain('`sleep 600`')
    const session = await sessionOf(dsh, run)
    await expect.poll(() => dsh.events(session, 'job/settled')).toHaveLength(1)
    expect(await dsh.events(session, 'turn/start')).toHaveLength(1)
  })

  test(`an agent's shell reads and writes the run's folder: ${kind}`, async ({ dsh, model }) => {
    await model.respond({}, ({ prompt, messages }) =>
      messages.some(({ role }) => role === 'result') ? 'Copied' : bash(`cp '${prompt}/in' '${prompt}/out'`),
    )
    const steps = chain({
      put: { kind: 'exec', command: 'echo kept > {run.dir}/in' },
      work: { kind, text: '{run.dir}' },
      get: { kind: 'exec', command: 'cat {run.dir}/out' },
    })
    expect((await settled(dsh, await startRun(dsh, { steps }))).output.output).toBe('kept')
  })
}

test("the model's own background job is listed, and its end starts no turn", async ({ dsh, model }) => {
  const session = await dsh.newSession()
  await model.on('serve', bash(untilFile('stop'), { run_in_background: true }), 'It is up')
  const run = await startInSession(dsh, session, { work: prompt('serve') })
  expect((await settled(dsh, run)).output).toMatchObject({ text: 'It is up', jobs: [untilFile('stop')] })

  writeFileSync(join(session.cwd, 'stop'), '')
  await expect.poll(() => dsh.events(session, 'job/settled')).toHaveLength(1)
  await dsh.turn(session, 'anything new?')
  expect(await dsh.events(session, 'turn/start')).toHaveLength(2)
  expect(JSON.stringify((await model.request('anything new?')).messages)).toContain('Read its output with job_output')
})

for (const [job, options, text] of [
  ['its own job', { run_in_background: true }, 'Before'],
  ['a slow command', { timeoutMs: 100 }, 'After'],
]) {
  test(`when ${job} ends during a reply, the text is "${text}"`, async ({ dsh, model }) => {
    const cwd = dsh.folder()
    await model.on(heardOf('Read its output with job_output'), 'After')
    await model.on('build', bash(untilFile('go'), options), { hold: true })
    const run = await startRun(dsh, { steps: { work: { kind: 'agent', text: 'build' } } }, { cwd })
    await answerAfterJob(dsh, await model.request('build', 2), cwd, 'Before')
    expect((await settled(dsh, run)).output.output).toBe(text)
  })
}

test('compaction counts against the budget', async ({ dsh, model }) => {
  await model.always({}, 'word '.repeat(20_000))
  await model.always({ purpose: 'compaction' }, { text: 'In short', usage: { input: 703_000, output: 0 } })
  const compact = { kind: 'command', command: '/compact' }
  const steps = chain({ one: prompt('one'), two: prompt('two'), compact, three: prompt('three') })
  const run = await startRun(dsh, { budget: { tokens: 100_000 }, steps })
  expect((await settled(dsh, run, 'paused')).run.usage.tokens).toBeGreaterThan(703_000)
  await expectAllCounted(dsh, model, run)
})

test('a wide step passes its budget by one request at most', async ({ dsh, model }) => {
  await model.always({}, { text: 'ok', usage: { input: 100, output: 0 } })
  const work = {
    kind: 'each',
    items: 'range(128) | list',
    concurrency: 128,
    do: { kind: 'agent', tools: [], text: 'hi' },
  }
  const run = await startRun(dsh, { budget: { tokens: 1050 }, steps: { work } })
  expect((await settled(dsh, run, 'paused')).run.usage.tokens).toBe(1100)

  await dsh.call('run.resume', { id: run.id, budget: { tokens: 20_000 } })
  expect((await settled(dsh, run)).run.usage.tokens).toBe(12_800)
})

test('a step sets no reminder, and its agent is not offered the tools that change the library', async ({
  dsh,
  model,
}) => {
  await model.on('later', tool('schedule_create', { prompt: 'Look', title: 'Look', after_seconds: 60 }), 'I cannot')
  const named = { kind: 'agent', text: 'named', tools: ['pipeline_delete'] }
  const steps = chain({ remind: prompt('later'), plain: { kind: 'agent', text: 'plain' }, named })
  const run = await startRun(dsh, { steps })
  await settled(dsh, run)
  expect((await outputOf(dsh, run, 'remind')).toolErrors).toEqual(['schedule_create'])
  const offered = (await model.request('plain')).tools.filter((name) => name.startsWith('pipeline_'))
  expect(offered.sort()).toEqual(
    ['catalog', 'get', 'list', 'run', 'run_status', 'runs'].map((name) => `pipeline_${name}`),
  )
  expect((await model.request('named')).tools).toEqual(['pipeline_delete'])
})

test('a plan that is not approved fails its step', async ({ dsh, model }) => {
  await model.on('fix it', tool('exit_plan_mode', { plan: 'no heading' }), 'Please switch modes')
  const run = await startRun(dsh, {
    steps: chain({ mode: { kind: 'command', command: '/plan' }, work: prompt('fix it') }),
  })
  expect((await settled(dsh, run, 'error')).run.reason.code).toBe('plan-not-approved')
})

test('the changed files have their true paths after the session has moved', async ({ dsh, model }) => {
  const session = await dsh.newSession({ files: { 'sub/keep': '' } })
  const target = await dsh.newSession({ cwd: session.cwd })
  const write = tool('write', { file_path: 'new.txt', content: 'x' })
  await model.on({ session: session.id }, tool('working_directory', { cd: 'sub' }), write, 'Moved')
  const steps = chain({ work: prompt('move'), tell: { kind: 'send', to: target.id, text: 'look', changes: true } })
  await settled(dsh, await startInSession(dsh, session, steps))
  const listed = (await model.request({ session: target.id })).prompt.match(/^- .*/gm)
  expect(listed).toEqual([`- ${join(session.cwd, 'sub', 'new.txt')}`])
})
