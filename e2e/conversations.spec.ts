// What a model is sent of its session's past: in a fork, and after a prompt that it never answered.

import { expect, test, tool } from './support/index.ts'
import { chain, settled, startRun } from './support/runs.ts'
import { said } from './support/sessions.ts'

const prompt = (text, more) => ({ kind: 'prompt', text, ...more })

/** The user's and the model's words in the latest request of a session. */
async function conversation(model, session) {
  const { messages } = (await model.requests({ session })).at(-1)
  const spoken = messages.filter(({ role }) => role === 'user' || role === 'assistant')
  return spoken.flatMap(({ text }) => text.split('\n')).filter((line) => !line.includes('withdrawn'))
}

test('a fork has a session of its own, cut at its step and holding the edited output', async ({ dsh, model }) => {
  for (const name of ['Hello', 'Plan', 'Build', 'Ship']) await model.always({ latest: name }, `${name} done`)
  const session = await dsh.newSession()
  await dsh.selectModel(session, 'mock', 'large')
  await dsh.turn(session, 'Hello')
  const steps = chain({ plan: prompt('Plan'), build: prompt('Build'), ship: prompt('Ship') })
  const past = await startRun(dsh, { steps }, { caller: session.id, inSession: true })
  await settled(dsh, past)
  const fork = async ({ id }, at) => (await settled(dsh, await dsh.call('run.fork', { id, ...at }))).run

  const edited = await fork(past, { step: 'plan', output: { text: 'My plan' } })
  const start = ['Hello', 'Hello done', 'Plan', 'My plan']
  expect(await conversation(model, edited.place.session)).toEqual([...start, 'Build', 'Build done', 'Ship'])
  const request = await model.request({ session: edited.place.session })
  expect(request).toMatchObject({ model: 'large', tools: expect.arrayContaining(['bash']) })

  const second = await fork(edited, { step: 'build', output: { text: 'My build' } })
  expect(await conversation(model, second.place.session)).toEqual([...start, 'Build', 'My build', 'Ship'])
  const again = await fork(past, { step: 'plan', only: true })
  expect(await conversation(model, again.place.session)).toEqual(['Hello', 'Hello done', 'Plan'])
  expect(await said(dsh, session)).toEqual(['Hello', 'Plan', 'Build', 'Ship'])
})

test('a fork keeps the turn of a parallel arm, and can answer a prompt that failed', async ({ dsh, model }) => {
  for (const name of ['Left', 'Right', 'Join']) await model.always({ latest: name }, `${name} done`)
  await model.on({ latest: 'Join' }, { status: 400 })
  const steps = {
    left: prompt('Left', { next: 'join' }),
    right: prompt('Right', { next: 'join' }),
    join: prompt('Join', { next: 'end' }),
    end: prompt('End'),
  }
  const { id } = (await settled(dsh, await startRun(dsh, { start: ['left', 'right'], steps }), 'error')).run
  const sessionOf = async (at) => (await settled(dsh, await dsh.call('run.fork', { id, ...at }))).run.place.session

  const redone = await conversation(model, await sessionOf({ step: 'left' }))
  expect(redone).toEqual(['Right', 'Right done', 'Left', 'Left done', 'Join', 'Join done', 'End'])
  const answered = await conversation(model, await sessionOf({ step: 'join', output: { text: 'Mine' } }))
  expect(answered.slice(-3)).toEqual(['Join', 'Mine', 'End'])
})

test('a prompt that the provider refused is not sent along with the mended one, or with the next step’s', async ({
  dsh,
  model,
}) => {
  await model.always({ anywhere: 'Forbidden' }, { status: 400, text: 'Content refused' })
  await model.always({ latest: 'Polite' }, 'Gladly')
  const flowWith = (text) => ({
    steps: chain({ ask: prompt(text), more: prompt('Forbidden too', { on_error: 'continue' }), last: prompt('Last') }),
  })
  const { run } = await settled(dsh, await startRun(dsh, flowWith('Forbidden')), 'error')
  await settled(dsh, await dsh.call('run.resume', { id: run.id, target: { source: { flow: flowWith('Polite') } } }))
  expect(await conversation(model, run.place.session)).toEqual(['Polite', 'Gladly', 'Last'])
})

test('a step whose message was withdrawn for another run’s is sent again when it is resumed', async ({
  dsh,
  model,
}) => {
  const session = await dsh.newSession()
  await model.on({ session: session.id }, { status: 400 }, 'Other done', 'Mine done')
  const start = (text) => startRun(dsh, { steps: { a: prompt(text) } }, { caller: session.id, inSession: true })
  const { run } = await settled(dsh, await start('Mine'), 'error')
  await settled(dsh, await start('Other'))
  await settled(dsh, await dsh.call('run.resume', { id: run.id }))
  expect(await conversation(model, session.id)).toEqual(['Other', 'Other done', 'Mine'])
})

test('a step that is resumed after its `finally` has had a turn is told which work to go on with', async ({
  dsh,
  model,
}) => {
  const session = await dsh.newSession()
  const look = tool('bash', { command: 'ls', description: 'Look' })
  await model.on({ session: session.id }, look, { status: 400 }, 'Tidied', 'Built', 'Tidied')
  const flow = { steps: { build: prompt('Build it') }, finally: prompt('Tidy up') }
  const { run } = await settled(dsh, await startRun(dsh, flow, { caller: session.id, inSession: true }), 'error')
  await settled(dsh, await dsh.call('run.resume', { id: run.id }))
  const goOn = expect.stringMatching(/an earlier message:\n\nBuild it$/)
  expect(await said(dsh, session)).toEqual(['Build it', 'Tidy up', goOn, 'Tidy up'])
})
