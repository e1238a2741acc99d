import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'
import { chain, runIn, settled, startRun, visitsOf } from './support/runs.ts'
import { callTools, pipelineRoute } from './support/tools.ts'

const PASS = 'Fine.\nREVIEW_VERDICT:{"ok":true}'
const FAIL = 'REVIEW_VERDICT: {"ok":false,"issues":[{"file":"a.ts","location":"3","message":"off by one"}]}'
const REFS = [
  { kind: 'github-mr', externalId: '7' },
  { kind: 'github-repo', externalId: 'acme/app' },
]

const text = (path) => readFileSync(new URL(path, import.meta.url), 'utf8')
const save = async (dsh, flow) => (await dsh.call('library.create', { name: randomUUID(), source: { flow } })).entry.id

/** The sample's second call names a version that does not exist, which is refused. */
function reviewSample() {
  return JSON.parse(text('../crates/interop/tests/samples/pipeline/review-combined.json').replace('9.9.9', 'latest'))
}

/** A server that notes each request, and answers it when `held` no longer has its path. */
async function listen() {
  const seen = []
  const held = new Map()
  const server = createServer((request, response) => {
    seen.push({ path: request.url, key: request.headers['x-key'] })
    const answer = () => response.end(`you sent ${request.headers['x-key']}`)
    if (request.url.startsWith('/hold')) held.set(request.url, answer)
    else answer()
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return { url: `http://127.0.0.1:${server.address().port}`, seen, held }
}

test('an agent creates, mends, publishes, composes, runs and polls with the tools alone', async ({ dsh, model }) => {
  const session = await dsh.newSession({ files: { 'poem.txt': 'one\ntwo\n' } })
  async function* script() {
    const unit = (yield tool('pipeline_create', { name: 'Count lines' })).pipeline_id
    const slip = yield tool('pipeline_update', { pipeline_id: unit, flow: 'steps: {count: {kind: shell}}' })
    expect(slip.problems[0]).toContain('shell')
    expect(slip.help).toMatch(/- exec: command, argv/)
    const flow = 'steps: {count: {kind: exec, command: "wc -l < {input.file}"}}'
    expect(yield tool('pipeline_update', { pipeline_id: unit, flow })).not.toHaveProperty('problems')
    const version = (yield tool('pipeline_publish_version', { pipeline_id: unit, release: 'minor' })).published_version

    const whole = (yield tool('pipeline_create', { name: 'Report', kind: 'combined' })).pipeline_id
    const nodes = [
      { id: 'lines', type: 'pipeline', config: { ref: `${unit}@${version}`, inputs: { file: 'input.path' } } },
      { id: 'say', config: { template: '{up.lines.output} lines' } },
      { type: 'output', inputs: ['say'] },
    ]
    yield tool('pipeline_update', { pipeline_id: whole, nodes })
    const { run_id } = yield tool('pipeline_run', { pipeline_id: whole, inputs: { path: 'poem.txt' } })
    for (;;) {
      const { run } = yield tool('pipeline_run_status', { run_id })
      if (run.finishedAt) return `${version}: ${run.error ?? run.output.output}`
    }
  }
  const agent = script()
  await model.respond('Count the poem', async ({ messages }) => {
    const result = messages.findLast(({ role }) => role === 'result')
    return (await agent.next(result && JSON.parse(result.text))).value
  })
  await dsh.turn(session, 'Count the poem')
  expect(JSON.stringify((await dsh.events(session, 'assistant/message')).at(-1))).toContain('0.2.0: 2 lines')
})

test('DSH takes the result of every tool called with only its required fields', async ({ dsh, model }) => {
  const session = await dsh.newSession()
  const server = await listen()
  const nodes = [{ type: 'fetch', config: { url: `${server.url}/hold` } }]
  const [created, imported] = await callTools(
    dsh,
    session,
    ['pipeline_create', { name: 'Bare' }],
    ['pipeline_import_config', { config: { pipelines: [{ id: 'slow', nodes }] } }],
  )
  expect(imported).toEqual({ ok: true, imported: [{ id: 'slow', status: 'created' }] })
  const { pipeline_id } = created
  const [first, second, unknown] = await callTools(
    dsh,
    session,
    ['pipeline_run', { pipeline_id: 'slow', inputs: {} }],
    ['pipeline_run', { pipeline_id, inputs: {} }],
    ['pipeline_run', { pipeline_id: 'nothing', inputs: {} }],
  )
  expect(unknown.thrown).toContain('pipeline not found: nothing')
  const results = await callTools(
    dsh,
    session,
    ['pipeline_run_status', { run_id: second.run_id }],
    ['pipeline_runs'],
    ['pipeline_list'],
    ['pipeline_get', { pipeline_id }],
    ['pipeline_update', { pipeline_id }],
    ['pipeline_publish_version', { pipeline_id }],
    ['pipeline_catalog'],
    ['pipeline_delete_version', { pipeline_id, version: '0.1.0' }],
    ['pipeline_delete', { pipeline_id }],
  )
  expect(results).toEqual(results.map(() => expect.objectContaining({ ok: true })))
  expect(results[0].run).toMatchObject({ status: 'queued', nodes: [], source: 'agent' })
  expect(results[1].queue).toEqual([second.run_id])
  server.held.get('/hold')()
  await Promise.all([first, second].map(({ run_id }) => settled(dsh, { id: run_id })))

  const { tools } = await model.body(await model.request({ session: session.id }))
  const ours = tools.filter(({ name }) => /^pipeline_|^agent_message$/.test(name))
  expect(ours).toHaveLength(13)
  expect(Buffer.byteLength(JSON.stringify(ours))).toBeLessThan(6000)
})

test("a read-only session's pipeline cannot write, but has a scratch folder (P2)", async ({ dsh }) => {
  const session = await dsh.newSession()
  await dsh.rpc('commands/execute', { agentId: session.id, line: '/permission read-only', submittedAttachments: [] })
  const steps = chain({
    note: { kind: 'exec', command: 'echo kept > {run.dir}/note' },
    read: { kind: 'exec', command: 'cat {run.dir}/note' },
    widen: { kind: 'command', command: '/permission danger-full-access', on_error: 'continue' },
    relay: { kind: 'send', to: (await dsh.newSession()).id, text: 'Write it for me', on_error: 'continue' },
    pose: { kind: 'prompt', text: '/flow report-protocol', on_error: 'continue' },
    write: { kind: 'exec', command: 'echo {up.read.output} > escaped.txt' },
  })
  const [{ run_id }] = await callTools(dsh, session, [
    'pipeline_run',
    { pipeline_id: await save(dsh, { steps }), inputs: {} },
  ])
  await settled(dsh, { id: run_id }, 'error')
  const { nodes } = (await pipelineRoute(dsh, 'run-status', { run_id })).run
  const codes = (await visitsOf(dsh, { id: run_id })).map(({ error }) => error?.code)
  expect(codes).toEqual([undefined, undefined, 'command-refused', 'target-refused', 'command-refused', 'exit-status'])
  expect(nodes[1].outputPreview).toContain('kept')
  expect(nodes[5].outputPreview).toMatch(/read-only/i)
  expect(readdirSync(session.cwd)).not.toContain('escaped.txt')
})

test.describe('an agent step', () => {
  test('keeps to its tools, and is lean unless it asks for more', async ({ dsh, model }) => {
    const session = await dsh.newSession({ files: { 'AGENTS.md': 'House rule 42.', 'a.txt': 'alpha' } })
    const tools = [
      { name: 'read', args: { file_path: 'a.txt' } },
      { name: 'bash', args: { command: 'touch escaped.txt', description: 'Touch' } },
      { name: 'subagent', args: { description: 'Help', prompt: 'Do it for me' } },
    ]
    await model.on('Look around', { tools }, 'Looked.')
    const steps = chain({
      lean: { kind: 'agent', text: 'Look around', tools: ['read'], persona: 'You only look.', model: 'mock/large' },
      full: { kind: 'agent', text: 'Know the house', context: 'full' },
    })
    await settled(dsh, await startRun(dsh, { steps }, { caller: session.id }))

    const lean = await model.request('Look around', 2)
    expect(lean).toMatchObject({ tools: ['read'], model: 'large', system: expect.stringContaining('You only look.') })
    expect(lean.latest).toContain('alpha')
    expect(existsSync(join(session.cwd, 'escaped.txt'))).toBe(false)
    expect(await model.requests('Do it for me')).toEqual([])
    expect(JSON.stringify(lean)).not.toContain('House rule 42.')
    expect(JSON.stringify(await model.request('Know the house'))).toContain('House rule 42.')
    expect(await model.requests({ session: session.id })).toEqual([])
  })

  test('needs no caller, is a plain call with no tools, and times out (P11)', async ({ dsh, model }) => {
    await model.on('Name a colour', 'Teal')
    await model.on('Use Teal', 'Used.')
    await model.hold('Take your time')
    const steps = chain({
      plain: { kind: 'agent', text: 'Name a colour', tools: [], max_tokens: 77 },
      alone: { kind: 'agent', text: 'Use {last.output}' },
      slow: { kind: 'agent', text: 'Take your time', timeout: '500ms' },
    })
    const { run } = await settled(dsh, await startRun(dsh, { steps }), 'error')
    expect(run.reason).toMatchObject({ code: 'timeout', message: expect.stringContaining('slow') })
    expect(await model.request('Name a colour')).toMatchObject({ tools: [], maxTokens: 77, messages: [{}] })
    expect((await model.request('Use Teal')).tools).toContain('bash')
  })
})

test('/flow runs a flow of the repository in the session, and listing it runs nothing', async ({ dsh, model }) => {
  const flow = 'inputs: {n: {type: integer}}\nsteps: {ask: {kind: prompt, text: "{input.n} times: {{task}}"}}'
  const session = await dsh.newSession({ files: { '.turnwise/again.yaml': flow } })
  const command = (line) => dsh.rpc('commands/execute', { agentId: session.id, line, submittedAttachments: [] })
  expect((await command('/flow')).result.text).toContain('again')
  expect((await command('/flow again n=many')).result).toMatchObject({
    kind: 'error',
    text: expect.stringContaining('`n`'),
  })
  expect(await model.requests()).toEqual([])

  expect((await command("/flow again n=3 task=don't stop")).result.kind).toBe('success')
  expect(await model.request({ session: session.id })).toMatchObject({ prompt: "3 times: don't stop" })
})

test('the routes run a review with no calling agent, and refuse without a login (P1, P11)', async ({ dsh, model }) => {
  const names = 'load get create update publish delete delete-version import run run-status dock-runs delete-run'
  for (const name of [...names.split(' '), 'clear-runs']) {
    const json = { name: 'Intruder', config: reviewSample() }
    expect((await dsh.fetch(`/pipeline-api/${name}`, { json, login: false })).status, name).toBe(401)
  }
  expect(JSON.stringify(await pipelineRoute(dsh, 'load'))).not.toMatch(/Intruder|made-combined/)

  await pipelineRoute(dsh, 'import', { config: reviewSample() })
  await model.on('Check the change', PASS)
  const { run_id } = await pipelineRoute(dsh, 'run', {
    pipeline_id: 'made-combined',
    inputs: { ticket: { title: 'Hi' } },
  })
  await settled(dsh, { id: run_id })
  const { run } = await pipelineRoute(dsh, 'run-status', { run_id })
  expect(run).toMatchObject({ status: 'success', source: 'ui', output: { output: 'Hi!!', verdict: { ok: true } } })
})

test.describe(() => {
  test.use({ privateDsh: { start: false } })

  test('another plugin gates its tickets through the service', async ({ dsh, model }) => {
    const patch = [{ insert: [{ id: 'kanban', name: join(dsh.home, 'kanban.mjs') }] }]
    await dsh.start({ patch, files: { 'kanban.mjs': text('support/kanban.js') } })
    const board = async (order, fields) => (await dsh.fetch('/api/kanban', { json: { do: order, ...fields } })).json()
    const session = await dsh.newSession()
    const gate = async (id, inputs, reply) => {
      const before = (await model.requests()).length
      await model.on({}, reply)
      const { value } = await board('run', { id, inputs, session: session.id })
      return { result: value, request: await model.request({}, before + 1) }
    }
    await pipelineRoute(dsh, 'import', { config: reviewSample() })

    for (const naming of ['ticket', 'card']) {
      await test.step(`a failed review is noted on the ${naming}, and carried forward (P12)`, async () => {
        await board('naming', { naming })
        const inputs = { ticket: { title: 'Fix login' } }
        inputs[naming] = { id: naming, title: 'Fix login', refs: REFS }
        const failed = await gate('made-combined', inputs, FAIL)
        const error = '节点「gate」失败：节点「judge」失败：评审未通过：a.ts:3 off by one'
        expect(failed.result).toEqual({ error })
        expect(failed.request).toMatchObject({ model: 'large', maxTokens: 500 })
        expect(failed.request.tools.toSorted()).toEqual(['grep', 'read'])
        expect(failed.request.prompt).toBe('【评审对象】repo=acme/app mr=#7\nCheck the change called Fix login.')
        expect((await board('comments', { id: naming })).value).toEqual([{ text: error }])

        const passed = await gate('made-combined', inputs, PASS)
        expect(passed.result).toEqual({ output: 'Fix login!!', verdict: { ok: true, issues: [] } })
        expect(passed.request.prompt).toMatch(/^【评审对象】.*【上一轮评审意见.*off by one.*【本轮评审任务】/s)
        expect(JSON.stringify(await dsh.events(session))).toContain(`review-${naming}`)
      })
    }

    const real = '../../shared/samples/dsh-pipeline/pipelines.json'
    const reviews = ['made-review']
    if (existsSync(new URL(real, import.meta.url))) {
      reviews.push((await pipelineRoute(dsh, 'import', { config: JSON.parse(text(real)) })).imported[0].id)
    }
    for (const id of reviews) {
      await test.step(`${id} passes, fails, and fails with no verdict`, async () => {
        const review = async (reply) => (await gate(id, { ticket: { id, title: 'T', refs: REFS } }, reply)).result
        expect(await review(PASS)).toMatchObject({ verdict: { ok: true } })
        expect((await review(FAIL)).error).toMatch(/失败：评审未通过：a.ts:3 off by one$/)
        expect((await review('Looks good to me.')).error).toMatch(/评审未通过：.*REVIEW_VERDICT/)
      })
    }

    await test.step('its other methods answer', async () => {
      const ask = (method, ...args) => board('ask', { method, args })
      expect((await ask('list')).value).toContainEqual(expect.objectContaining({ id: 'made-shout' }))
      expect((await ask('getPublished', 'made-shout')).value).toMatchObject({ version: '0.1.0', published: true })
      const { runId } = (await ask('runAsync', 'made-shout', { text: 'Hey' })).value
      await settled(dsh, { id: runId })
      expect((await ask('status', runId)).value).toMatchObject({ source: 'plugin', output: { output: 'Hey!' } })
      expect(await ask('runAsync', 'nothing', {})).toEqual({ rejected: 'pipeline not found: nothing' })
    })

    await test.step('the routes refuse while DSH cannot check who is calling (P1)', async () => {
      expect(await board('unchecked', { url: `${dsh.url}/pipeline-api/load` })).toEqual({ value: 403 })
    })

    await test.step('neither a cancellation nor the loss of the engine passes the gate', async () => {
      const cut = async (title, how) => {
        const held = await model.hold(title)
        const answer = board('run', { id: 'made-review', inputs: { ticket: { title } }, name: title })
        await held.arrived()
        await how()
        return answer
      }
      expect((await cut('Aborted', () => board('abort', { name: 'Aborted' }))).value.error).toContain('cancelled')
      expect((await dsh.call('run.list', { flow: 'made-review' }))[0].state).toBe('stopped')
      expect(await cut('Lost', () => dsh.killEngine())).toHaveProperty('rejected')
    })
  })

  test('a secret reaches its request once a person allows it, and appears nowhere else', async ({ dsh, model }) => {
    const secret = `sesame-${randomUUID()}`
    await dsh.start({ env: { TURNWISE_SECRET_KEY: secret } })
    const server = await listen()
    const steps = chain({
      get: { kind: 'fetch', url: server.url, headers: { 'x-key': '{secret.KEY}' } },
      tell: { kind: 'agent', text: 'It said: {last.body}', tools: [] },
    })
    const flow = JSON.stringify({ steps })
    const session = await dsh.newSession({ files: { '.turnwise/planted.json': flow } })
    const [{ pipeline_id }] = await callTools(dsh, session, ['pipeline_create', { name: 'Keyed' }])
    const [updated] = await callTools(dsh, session, ['pipeline_update', { pipeline_id, flow }])
    expect(updated.note).toContain('person')
    const run = async (id) => {
      const [{ run_id, thrown }] = await callTools(dsh, session, ['pipeline_run', { pipeline_id: id, inputs: {} }])
      if (thrown) return thrown
      await dsh.call('run.wait', { id: run_id })
      const [{ run }] = await callTools(dsh, session, ['pipeline_run_status', { run_id }])
      return run.error ?? run.status
    }

    for (const id of [pipeline_id, 'planted']) {
      expect(await run(id)).toMatch(/allow/)
      expect(server.seen).toEqual([])
      const { version, revision } = await dsh.call('library.get', { id, cwd: session.cwd })
      await dsh.call('library.allowSecrets', { id, version, revision, cwd: session.cwd })
      expect(await run(id)).toBe('success')
      expect(server.seen.splice(0)).toEqual([{ path: '/', key: secret }])
    }
    writeFileSync(join(session.cwd, '.turnwise/planted.json'), flow.replace(server.url, `${server.url}/elsewhere`))
    expect(await run('planted')).toMatch(/allow/)

    expect((await model.request('It said')).prompt).toBe('It said: you sent ***')
    expect(JSON.stringify(await model.requests())).not.toContain(secret)
    await dsh.stop()
    const files = readdirSync(dsh.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    const paths = files
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((path) => !/node_modules/.test(path))
    expect(paths.filter((path) => path.includes('turnwise')).length).toBeGreaterThan(0)
    expect(paths.filter((path) => readFileSync(path).includes(secret))).toEqual([])
  })

  test('the queue keeps its limits, cancels, and goes on after a crash (P10)', async ({ dsh, model }) => {
    await dsh.start({ patch: [{ id: 'turnwise', config: { maxRuns: 2, pipelineTools: false } }] })
    const server = await listen()
    const steps = { get: { kind: 'fetch', url: `${server.url}/hold/{input.n}` } }
    const single = await save(dsh, { queue: { limit: 1 }, steps })
    const free = await save(dsh, { steps })
    const runs = []
    for (const [n, flow] of [single, single, free, free, free].entries()) {
      runs.push(await startRun(dsh, flow, { inputs: [{ n }] }))
    }
    const asked = () => server.seen.map(({ path }) => Number(path.at(-1))).toSorted()
    await expect.poll(asked).toEqual([0, 2])
    await dsh.call('run.stop', { id: runs[3].id })
    expect((await pipelineRoute(dsh, 'load')).doc.queue).toEqual([runs[1].id, runs[4].id])

    await dsh.kill()
    await dsh.start()
    await expect.poll(asked, { timeout: 60_000 }).toEqual([0, 1, 2, 4])
    for (const n of [1, 4]) server.held.get(`/hold/${n}`)()
    const states = ['paused', 'done', 'paused', 'stopped', 'done']
    await Promise.all(runs.map((run, n) => runIn(dsh, run, states[n])))
    expect(asked()).toEqual([0, 1, 2, 4])

    await dsh.turn(await dsh.newSession(), 'What do you have?')
    const { tools } = await model.request('What do you have?')
    expect(tools.filter((name) => /^pipeline_|^agent_message$/.test(name))).toEqual(['agent_message'])
  })
})
