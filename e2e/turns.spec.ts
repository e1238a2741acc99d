// Whose turn it is: a step's, or a person's.

import { expect, test, tool } from './support/index.ts'
import { chain, outputOf, runIn, saveFlow, settled, startInSession, visitsOf } from './support/runs.ts'
import { prompt } from './support/samples.ts'

const states = async (dsh, run) => (await visitsOf(dsh, run)).map(({ step, state }) => `${step} ${state}`)

test("a person's turns neither complete a step nor answer its judge", async ({ dsh, model }) => {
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
  expect(await model.prompts({ session: session.id })).toEqual([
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
  await dsh.cancel(session)
  const run = await startInSession(dsh, session, { work: prompt('the step') })
  await parked.arrived()
  await dsh.cancel(session)

  await settled(dsh, run)
  expect(await model.requests({ session: session.id })).toHaveLength(3)
  expect((await model.prompts({ session: session.id }))[2]).toContain('the step')
})

test("a person's stop pauses the run, and resuming continues the turn", async ({ dsh, model }) => {
  const session = await dsh.newSession()
  const held = await model.hold('one')
  const run = await startInSession(dsh, session, chain({ one: prompt('one', { error: 'two' }), two: prompt('two') }))
  await held.arrived()
  await dsh.cancel(session)

  await settled(dsh, run, 'paused')
  expect(await states(dsh, run)).toEqual(['one interrupted'])
  expect(await model.prompts({ session: session.id })).toEqual(['one'])

  await saveFlow(dsh, session, chain({ one: prompt('one'), two: prompt('two, edited') }))
  await dsh.call('run.resume', { id: run.id })
  await settled(dsh, run)
  expect(await model.prompts({ session: session.id })).toEqual([
    'one',
    expect.stringMatching(/(继续|Continue)$/),
    'two, edited',
  ])
})

test('two sessions run the same flow at once without touching each other', async ({ dsh, model }) => {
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

  expect(await model.prompts({ session: sessions[0].id })).toEqual(['one', 'after left'])
  expect(await model.prompts({ session: sessions[1].id })).toEqual(['one', 'after right'])
})

test('a live run refuses a start, and stop, reset and time-out end its turn', async ({ dsh, model }) => {
  const session = await dsh.newSession()
  await model.always('slow', { hold: true })
  const turnsEnded = (count) => expect.poll(() => dsh.events(session, 'turn/end')).toHaveLength(count)
  const steps = chain({ one: prompt('slow'), two: prompt('never') })

  const stopped = await startInSession(dsh, session, steps)
  await model.request('slow')
  await expect(dsh.call('session.start', { session: session.id })).rejects.toMatchObject({ code: 'run-active' })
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
    .toMatchObject([{ state: 'waiting', hold: { for: 'person', session: session.id, asked: 'Which?' } }])
  await dsh.call('run.stop', { id: run.id })
})
