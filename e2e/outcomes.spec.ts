// How a turn ends its step, and the conditions that read it.

import { expect, test, tool } from './support/index.ts'
import { chain, outputOf, settled, startInSession, visitsOf } from './support/runs.ts'
import { FLASH, official, prompt } from './support/samples.ts'

const read = tool('read', { file_path: 'a.txt' })

test('a cut reply is continued and joined, and a failed turn fails its step', async ({ dsh, model }) => {
  const session = await dsh.newSession()
  await model.on('long', { text: 'cut sh', maxTokens: true })
  await model.on('cut off', 'ort')
  await model.on('bad', { status: 400 })
  const run = await startInSession(dsh, session, chain({ long: prompt('long'), bad: prompt('bad'), no: prompt('no') }))

  await settled(dsh, run, 'error')
  expect(await visitsOf(dsh, run)).toMatchObject([
    { state: 'done' },
    { state: 'failed', error: { message: expect.stringContaining('Scripted failure') } },
  ])
  expect(await model.prompts({ session: session.id })).toEqual(['long', expect.stringContaining('cut off'), 'bad'])
  expect((await outputOf(dsh, run, 'long')).text).toBe('cut short')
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

test('early failures are seen by last_failed, end the run if last, and are gone on a fresh start', async ({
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

test('a failed tool call is seen by tool_failed, and a long reply keeps its closing marker', async ({ dsh, model }) => {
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

test('an inner loop counts anew each time, and a bad or runaway pattern is refused', async ({ dsh, model }) => {
  const session = await dsh.newSession()
  await model.always('round', 'a'.repeat(40))
  const run = await startInSession(dsh, session, {
    outer: { kind: 'loop', max: 2, again: 'inner', exit: 'runaway' },
    inner: { kind: 'loop', max: 2, again: 'body', exit: 'outer' },
    body: prompt('round', { next: 'inner' }),
    runaway: { kind: 'branch', if: { regex: '^(a+)+\\1(?!a|$)' } },
  })
  await settled(dsh, run, 'error')
  expect(await model.prompts({ session: session.id })).toHaveLength(4)
  expect((await visitsOf(dsh, run)).at(-1).error.code).toBe('pattern-too-slow')
  await expect(startInSession(dsh, session, { bad: { kind: 'branch', if: { regex: '(' } } })).rejects.toThrow(/bad/)
})

test('the judge is asked on every visit, reads through emphasis and needs a whole word', async ({ dsh, model }) => {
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
