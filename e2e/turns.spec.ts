// Steps that take a session's turns: matching, pinning, stopping, judging, attachments and commands.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'
import { chain, outputOf, runIn, settled, startInSession, startRun, visitsOf } from './support/runs.ts'
import { FLASH, official, PIXEL, PRO, prompt } from './support/samples.ts'

const read = tool('read', { file_path: 'a.txt' })

const served = async (model, session) =>
  (await model.requests({ session: session.id })).map((request) => [request.prompt, request.model])
const prompts = async (model, session) => (await served(model, session)).map(([text]) => text)
const states = async (dsh, run) => (await visitsOf(dsh, run)).map(({ step, state }) => `${step} ${state}`)
const saveFlow = (dsh, session, steps) => dsh.call('session.save', { session: session.id, source: { flow: { steps } } })

test.describe('whose turn it is', () => {
  test("F1: a person's turns neither complete a step nor answer its judge", async ({ dsh, model }) => {
    const session = await dsh.newSession()
    const first = await model.hold('mine first')
    const step = await model.hold('the step')
    await model.on('mine too', 'YES')
    await model.on('It is finished', 'NO')
    await dsh.prompt(session, 'mine first')
    await first.arrived()
    const run = await startInSession(dsh, session, {
      work: prompt('the step', { next: 'check' }),
      check: { kind: 'branch', if: { judge: 'It is finished' } },
    })
    await first.release('for the person')
    await step.arrived()
    await dsh.prompt(session, 'mine too')
    await step.release('for the step')

    await settled(dsh, run)
    expect(await outputOf(dsh, run, 'work')).toMatchObject({ text: 'for the step' })
    expect((await visitsOf(dsh, run))[1]).toMatchObject({ decision: false, port: 'else' })
    expect(await prompts(model, session)).toEqual([
      'mine first',
      'the step',
      'mine too',
      expect.stringContaining('It is finished'),
    ])
  })

  test('messages parked by a stop run first, and the step still runs if one of them is stopped', async ({
    dsh,
    model,
  }) => {
    const session = await dsh.newSession()
    const [first, parked] = [await model.hold('first'), await model.hold('parked')]
    await dsh.prompt(session, 'first')
    await first.arrived()
    await dsh.prompt(session, 'parked')
    await dsh.rpc('session/cancel', { request: { sessionId: session.id } })
    const run = await startInSession(dsh, session, { work: prompt('the step') })
    await parked.arrived()
    await dsh.rpc('session/cancel', { request: { sessionId: session.id } })

    await settled(dsh, run)
    expect(await model.requests({ session: session.id })).toHaveLength(3)
    expect((await prompts(model, session))[2]).toContain('the step')
  })

  test("F2: a person's stop pauses the run, and resuming continues the turn", async ({ dsh, model }) => {
    const session = await dsh.newSession()
    const held = await model.hold('one')
    const run = await startInSession(dsh, session, chain({ one: prompt('one', { error: 'two' }), two: prompt('two') }))
    await held.arrived()
    await dsh.rpc('session/cancel', { request: { sessionId: session.id } })

    await settled(dsh, run, 'paused')
    expect(await states(dsh, run)).toEqual(['one interrupted'])
    expect(await prompts(model, session)).toEqual(['one'])

    await saveFlow(dsh, session, chain({ one: prompt('one'), two: prompt('two, edited') }))
    await dsh.call('run.resume', { id: run.id })
    await settled(dsh, run)
    expect(await prompts(model, session)).toEqual(['one', expect.stringMatching(/(继续|Continue)$/), 'two, edited'])
  })

  test('F4: two sessions run the same flow at once without touching each other', async ({ dsh, model }) => {
    const sessions = [await dsh.newSession(), await dsh.newSession()]
    const holds = await Promise.all(sessions.map(({ id }) => model.hold({ session: id })))
    const steps = chain({ one: prompt('one', { timeout: '5m' }), two: prompt('after {last.text}') })
    const runs = await Promise.all(sessions.map((session) => startInSession(dsh, session, steps)))
    await holds[0].arrived()
    await holds[1].release('right')
    await settled(dsh, runs[1])
    expect(await states(dsh, runs[0])).toEqual(['one running'])
    await holds[0].release('left')
    await settled(dsh, runs[0])

    expect(await prompts(model, sessions[0])).toEqual(['one', 'after left'])
    expect(await prompts(model, sessions[1])).toEqual(['one', 'after right'])
  })

  test('F13: a live run refuses a start and edits, and stop, reset and time-out end its turn', async ({
    dsh,
    model,
  }) => {
    const session = await dsh.newSession()
    await model.always('slow', { hold: true })
    const turnsEnded = (count) => expect.poll(() => dsh.events(session, 'turn/end')).toHaveLength(count)
    const steps = chain({ one: prompt('slow'), two: prompt('never') })

    const stopped = await startInSession(dsh, session, steps)
    await model.request('slow')
    await expect(dsh.call('session.start', { session: session.id })).rejects.toMatchObject({ code: 'run-active' })
    await expect(saveFlow(dsh, session, steps)).rejects.toMatchObject({ code: 'run-active' })
    await dsh.call('run.stop', { id: stopped.id })
    await turnsEnded(1)
    expect(await states(dsh, stopped)).toEqual(['one cancelled'])

    const reset = await startInSession(dsh, session, steps)
    await model.request('slow', 2)
    expect(await dsh.call('session.reset', { session: session.id })).not.toHaveProperty('run')
    await turnsEnded(2)
    await runIn(dsh, reset, 'stopped')

    const late = await startInSession(dsh, session, { one: prompt('slow', { timeout: '1s' }) })
    await settled(dsh, late, 'error')
    expect((await visitsOf(dsh, late))[0].error.code).toBe('timeout')
    expect(await model.requests('never')).toEqual([])
  })

  test('a step whose agent asks a question waits for a person', async ({ dsh, model }) => {
    const session = await dsh.newSession()
    const questions = [{ id: 'q', question: 'Which?', options: [{ label: 'A' }, { label: 'B' }] }]
    await model.on('ask me', tool('ask_user_question', { questions }))
    const run = await startInSession(dsh, session, { one: prompt('ask me') })
    await expect
      .poll(() => visitsOf(dsh, run))
      .toMatchObject([{ state: 'waiting', hold: { for: 'person', session: session.id } }])
    await dsh.call('run.stop', { id: run.id })
  })
})

test.describe('models', () => {
  test("F3: a step's model serves its retry and its tool steps against a manual switch", async ({ dsh, model }) => {
    const session = await dsh.newSession({ files: { 'a.txt': 'x' } })
    await model.on('pinned', { hold: true }, read, 'done')
    const run = await startInSession(dsh, session, { one: prompt('pinned', { model: 'mock/large', effort: 'high' }) })
    const first = await model.request('pinned')
    await dsh.selectModel(session, 'deepseek-official', 'third')
    await model.release(first, { status: 500 })
    await settled(dsh, run)

    const requests = await model.requests('pinned')
    expect(requests.map((request) => [request.model, request.effort])).toEqual(Array(3).fill(['large', 'high']))
    expect(JSON.stringify(requests)).not.toMatch(/model changed|deepseek-flash/)
    expect(requests[2].system).toContain('large')
    expect((await visitsOf(dsh, run))[0]).toMatchObject({ model: 'mock/large', usage: { tokens: 30 } })
    await dsh.turn(session, 'mine')
    expect((await model.request('mine')).model).toBe('third')
  })

  test('F3: the session is back on its own model afterwards, and the default is untouched', async ({ dsh, model }) => {
    const session = await dsh.newSession()
    const steps = chain({
      borrow: prompt('borrow', { model: official(PRO) }),
      own: prompt('own'),
      change: { kind: 'model', model: official('third') },
      again: prompt('again', { model: official(PRO) }),
      changed: prompt('changed'),
    })
    await settled(dsh, await startInSession(dsh, session, steps))
    await dsh.turn(session, 'mine')

    expect(await served(model, session)).toEqual([
      ['borrow', PRO],
      ['own', FLASH],
      ['again', PRO],
      ['changed', 'third'],
      ['mine', 'third'],
    ])
    expect((await dsh.rpc('session/modelCatalog')).default.model).toBe(FLASH)
  })

  async function switchMidTurn(dsh, model, begin) {
    const session = await dsh.newSession({ files: { 'a.txt': 'x' } })
    const held = await model.hold({ session: session.id })
    await begin(session)
    await held.arrived()
    await dsh.selectModel(session, 'deepseek-official', PRO)
    await held.release(read)
    await dsh.turn(session, 'next')
    return (await served(model, session)).map(([, name]) => name)
  }

  test('a step with no model of its own stays on the one it began with', async ({ dsh, model }) => {
    const begin = (session) => startInSession(dsh, session, { one: prompt('work') })
    expect(await switchMidTurn(dsh, model, begin)).toEqual([FLASH, FLASH, PRO])
  })

  test("pinOwnTurns gives people's turns the same protection, and is off by default", async ({ dsh, model }) => {
    const begin = (session) => dsh.prompt(session, 'work')
    const pin = (pinOwnTurns) => dsh.rpc('settings/update', { ns: 'turnwise', patch: { pinOwnTurns } })
    expect(await switchMidTurn(dsh, model, begin)).toEqual([FLASH, PRO, PRO])
    await pin(true)
    const pinned = await switchMidTurn(dsh, model, begin).finally(() => pin(false))
    expect(pinned).toEqual([FLASH, FLASH, PRO])
  })
})

test.describe('outcomes', () => {
  test('only a turn that completes or runs out of tokens completes its step', async ({ dsh, model }) => {
    const session = await dsh.newSession()
    await model.on('long', { text: 'cut short', maxTokens: true })
    await model.on('bad', { status: 400 })
    const run = await startInSession(
      dsh,
      session,
      chain({ long: prompt('long'), bad: prompt('bad'), no: prompt('no') }),
    )

    await settled(dsh, run, 'error')
    expect(await visitsOf(dsh, run)).toMatchObject([
      { state: 'done' },
      { state: 'failed', error: { message: expect.stringContaining('Scripted failure') } },
    ])
    expect(await prompts(model, session)).toEqual(['long', 'bad'])
  })

  test('a turn that DSH refuses fails its step', async ({ dsh, model }) => {
    const session = await dsh.newSession()
    await dsh.turn(session, 'hello')
    await dsh.rpc('workspace/archiveSession', { request: { sessionId: session.id } })
    const run = await startInSession(dsh, session, { one: prompt('archived') })

    await settled(dsh, run, 'error')
    expect((await visitsOf(dsh, run))[0].error.code).toBe('turn-blocked')
    expect(await model.requests('archived')).toEqual([])
  })

  test('F10: early failures are seen by last_failed, end the run if last, and are gone on a fresh start', async ({
    dsh,
    model,
  }) => {
    const session = await dsh.newSession()
    const failures = {
      'unknown-command': { kind: 'command', command: '/nope' },
      'command-failed': { kind: 'command', command: '/permission nope' },
      'model-unavailable': prompt('x', { model: official(FLASH), effort: 'nope' }),
      'bad-attachment': prompt('x', { attachments: ['absent.txt'] }),
    }
    for (const [code, step] of Object.entries(failures)) {
      const run = await startInSession(dsh, session, {
        clean: { kind: 'branch', if: { last_failed: true }, else: 'bad' },
        bad: { ...step, on_error: 'continue', next: 'seen' },
        seen: { kind: 'branch', if: { last_failed: true, negate: true }, else: 'last' },
        last: { kind: 'model', model: 'nowhere/nothing' },
      })
      await settled(dsh, run, 'error')
      const codes = (await visitsOf(dsh, run)).map(({ error }) => error?.code)
      expect(codes).toEqual([undefined, code, undefined, 'model-unavailable'])
    }
    expect(await model.requests({ session: session.id })).toEqual([])
  })

  test('a failed tool call is seen by tool_failed, and a long reply keeps its closing marker', async ({
    dsh,
    model,
  }) => {
    const session = await dsh.newSession()
    const reply = `${'长\u2028'.repeat(50_000)}[[FLOW:DONE]]`
    await model.on('try', read, reply)
    const run = await startInSession(dsh, session, {
      one: prompt('try', { next: 'tools' }),
      tools: { kind: 'branch', if: { tool_failed: true, negate: true }, else: 'marked' },
      marked: { kind: 'branch', if: 'marker' },
    })
    expect((await settled(dsh, run)).output).toEqual({ text: reply, toolErrors: ['read'] })
    expect((await visitsOf(dsh, run))[2].decision).toBe(true)
  })

  test('F11: an inner loop counts anew each time, and a bad or runaway pattern is refused', async ({ dsh, model }) => {
    const session = await dsh.newSession()
    await model.always('round', `${'a'.repeat(40)}!`)
    const run = await startInSession(dsh, session, {
      outer: { kind: 'loop', max: 2, again: 'inner', exit: 'runaway' },
      inner: { kind: 'loop', max: 2, again: 'body', exit: 'outer' },
      body: prompt('round', { next: 'inner' }),
      runaway: { kind: 'branch', if: { regex: '^(a|a)+\\1(?=b)' } },
    })
    await settled(dsh, run, 'error')
    expect(await prompts(model, session)).toHaveLength(4)
    expect((await visitsOf(dsh, run)).at(-1).error.code).toBe('pattern-too-slow')
    await expect(startInSession(dsh, session, { bad: { kind: 'branch', if: { regex: '(' } } })).rejects.toThrow(/bad/)
  })

  test('F12: the judge is asked on every visit, reads through emphasis and needs a whole word', async ({
    dsh,
    model,
  }) => {
    const session = await dsh.newSession()
    await model.on('It is good', '**NO**\nNot yet.', '**YES**', '是否通过，很难说')
    const run = await startInSession(dsh, session, {
      until: { kind: 'loop', until: { judge: 'It is good' }, again: 'fix', exit: 'unclear' },
      fix: prompt('fix', { next: 'until' }),
      unclear: { kind: 'branch', title: 'Good?', if: { judge: 'It is good' } },
    })
    await settled(dsh, run, 'error')
    expect(await visitsOf(dsh, run)).toMatchObject([
      { decision: false, reason: 'Not yet.' },
      { step: 'fix' },
      { decision: true },
      { error: { code: 'no-decision' } },
    ])
    expect((await model.request('It is good')).tools).toEqual((await model.request('fix')).tools)
    expect((await dsh.call('session.get', { session: session.id })).document.flow.steps.unclear.title).toBe('Good?')
  })

  test('a judge asked aside sees the last output and leaves the conversation alone', async ({ dsh, model }) => {
    const session = await dsh.newSession()
    await model.on('write', 'the draft')
    await model.on({ anywhere: 'It is polite' }, 'YES')
    const run = await startInSession(dsh, session, {
      write: prompt('write', { next: 'check' }),
      check: { kind: 'branch', if: { judge: 'It is polite', aside: true, model: 'mock/small' } },
    })
    await settled(dsh, run)

    expect((await visitsOf(dsh, run))[1]).toMatchObject({ decision: true, model: 'mock/small' })
    expect(await model.request({ model: 'small' })).toMatchObject({
      tools: [],
      messages: [{ text: expect.stringContaining('the draft') }],
    })
    expect(await dsh.events(session, 'turn/start')).toHaveLength(1)
  })
})

test.describe('what a step sends', () => {
  test('F7: images and files arrive, and a text-only model gets the image as a file', async ({ dsh, model }) => {
    const session = await dsh.newSession({ files: { 'notes.txt': 'the notes' } })
    const attachments = [{ name: 'shot.png', blob: await dsh.call('blob.put', { data: PIXEL }) }, 'notes.txt']
    await settled(dsh, await startInSession(dsh, session, { one: prompt('look', { attachments }) }))
    const seeing = await model.request('look')
    expect(seeing.messages.filter(({ role }) => role === 'image')).toHaveLength(1)
    const [path] = /\/[^\s"]+notes\.txt/.exec(seeing.latest)
    expect(readFileSync(path, 'utf8')).toBe('the notes')

    const blind = prompt('feel', { attachments: attachments.slice(0, 1), model: official(PRO) })
    await settled(dsh, await startInSession(dsh, await dsh.newSession(), { blind }))
    const feeling = await model.request('feel')
    expect(feeling.messages.filter(({ role }) => role === 'image')).toEqual([])
    expect(readFileSync(/\/[^\s"]+shot\.png/.exec(feeling.latest)[0], 'base64')).toBe(PIXEL)
  })

  test('a known slash command runs as one, with the turn that it starts; other slash text is text', async ({
    dsh,
    model,
  }) => {
    const session = await dsh.newSession()
    await model.on('an outline', 'the outline')
    const steps = chain({
      known: prompt('/permission'),
      unknown: prompt('/etc/hosts is a file'),
      plan: { kind: 'command', command: 'plan an outline' },
      after: prompt('after {last.text}'),
    })
    const run = await startInSession(dsh, session, steps)
    await settled(dsh, run)
    expect((await outputOf(dsh, run, 'known')).text).toContain('workspace-write')
    expect(await prompts(model, session)).toEqual(
      ['/etc/hosts is a file', 'an outline', 'after the outline'].map((text) => expect.stringContaining(text)),
    )
  })

  test("a run's fresh session has its caller's policy and asks nobody", async ({ dsh, model }) => {
    const caller = await dsh.newSession({ files: { 'a.txt': 'old' } })
    await settled(dsh, await startInSession(dsh, caller, { lock: prompt('/permission read-only') }))
    const write = { command: 'echo new > a.txt', description: 'Write' }
    const escalate = { ...write, sandbox_permissions: 'danger-full-access', justification: 'Please.' }
    await model.on('write', tool('bash', write), tool('bash', escalate), 'gave up')
    const flow = { name: 'Fresh', steps: { one: prompt('write') } }
    const { run } = await settled(dsh, await startRun(dsh, flow, { caller: caller.id }))

    expect(run.place.session).not.toBe(caller.id)
    expect((await model.requests('write')).map(({ session }) => session)).toEqual(Array(3).fill(run.place.session))
    expect(readFileSync(join(caller.cwd, 'a.txt'), 'utf8')).toBe('old')
  })
})

test('the page cannot speak as the host half', async ({ dsh }) => {
  for (const method of ['host.hello', 'host.notice', 'budget.check', 'switch.run', 'watch.open']) {
    await expect(dsh.call(method)).rejects.toMatchObject({ code: 'bad-request' })
  }
})
