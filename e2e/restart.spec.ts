// Crashes, and a DSH that lacks something.

import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'
import { chain, runIn, settled, startInSession, startRun, visitsOf } from './support/runs.ts'
import { official, PRO } from './support/samples.ts'
import { said } from './support/sessions.ts'

test.use({ privateDsh: { start: false } })

const steps = chain({
  one: { kind: 'prompt', text: 'one' },
  two: { kind: 'prompt', text: 'two', model: official(PRO) },
  three: { kind: 'prompt', text: 'after {last.text}' },
})

test('killing DSH mid-turn pauses the run, which resumes with nothing lost or sent twice', async ({ dsh, model }) => {
  await dsh.start()
  const [session, behind] = [await dsh.newSession(), await dsh.newSession()]
  const [step, person] = [await model.hold('two'), await model.hold('busy')]
  await dsh.prompt(behind, 'busy')
  await person.arrived()
  const unsent = await startInSession(dsh, behind, { only: { kind: 'prompt', text: 'not sent yet' } })
  const run = await startInSession(dsh, session, steps)
  await step.arrived()
  await dsh.kill()
  await dsh.start()

  await settled(dsh, run, 'paused')
  await settled(dsh, unsent, 'paused')
  expect((await visitsOf(dsh, run)).map(({ state }) => state)).toEqual(['done', 'interrupted'])
  await dsh.turn(session, 'mine')
  expect((await model.request('mine')).model).toBe('deepseek-flash')

  await model.on({ model: 'deepseek-v4-pro' }, 'the rest')
  for (const paused of [run, unsent]) {
    await dsh.call('run.resume', { id: paused.id })
    await settled(dsh, paused)
  }
  const goOn = expect.stringMatching(/^继续\n.*\n\ntwo$/s)
  expect(await said(dsh, session)).toEqual(['one', 'two', 'mine', goOn, 'after the rest'])
  expect(await said(dsh, behind)).toEqual(['busy', 'not sent yet'])
})

test('when only the engine dies, turns and subagents go on, pinned, and their results count', async ({
  dsh,
  model,
}) => {
  await dsh.start()
  const session = await dsh.newSession({ files: { 'a.txt': 'x' } })
  await model.on('two', { hold: true }, 'second')
  const lane = await model.hold('lane')
  const run = await startInSession(dsh, session, steps)
  const other = await startRun(dsh, { steps: { work: { kind: 'agent', text: 'lane' } } })
  const request = await model.request('two')
  await lane.arrived()
  const watch = await dsh.watch('run.get', { id: run.id })
  await expect.poll(() => watch.items.length).toBeGreaterThan(0)
  await dsh.killEngine()

  await expect.poll(() => watch.items.at(-1)).toMatchObject({ error: { code: 'engine-unavailable' } })
  await model.release(request, tool('read', { file_path: 'a.txt' }))
  await lane.release('from the lane')
  for (const paused of [run, other]) {
    await settled(dsh, paused, 'paused')
    await dsh.call('run.resume', { id: paused.id })
    await settled(dsh, paused)
  }
  expect(await said(dsh, session)).toEqual(['one', 'two', 'after second'])
  expect((await model.requests('two')).map((seen) => seen.model)).toEqual(Array(2).fill('deepseek-v4-pro'))
  expect((await runIn(dsh, other, 'done')).output.output).toBe('from the lane')
  expect(await model.requests('lane')).toHaveLength(1)
})

test('without its engine DSH starts, and calls say what is wrong', async ({ dsh }) => {
  const program = join(dsh.folder(), 'absent')
  await dsh.start({ env: { TURNWISE_ENGINE: program } })
  const named = expect.stringContaining(program)
  const unavailable = { code: 'engine-unavailable', message: named, messageZh: named }
  await expect(dsh.call('status.get')).rejects.toMatchObject(unavailable)
  const watch = await dsh.watch('status.get')
  await expect.poll(() => watch.items).toEqual([{ ok: false, error: unavailable }])
  expect((await dsh.turn(await dsh.newSession(), 'hello')).data.reason.kind).toBe('completed')
})

test("a damaged store is reported in the engine's words and left alone, until it is moved away", async ({ dsh }) => {
  const store = join(dsh.home, 'turnwise', 'turnwise.db')
  const rubbish = 'not a database '.repeat(100)
  mkdirSync(join(store, '..'), { recursive: true })
  writeFileSync(store, rubbish)
  await dsh.start()
  await expect(dsh.call('status.get')).rejects.toMatchObject({
    code: 'engine-unavailable',
    message: expect.stringContaining(store),
  })
  expect(readFileSync(store, 'utf8')).toBe(rubbish)

  rmSync(store)
  await expect(() => dsh.call('status.get')).toPass()
  expect(existsSync(store)).toBe(true)
})

test('with a service missing DSH starts, and only that feature is unavailable', async ({ dsh }) => {
  await dsh.start({ patch: [{ id: 'subagent', disabled: true }] })
  await expect
    .poll(async () => (await dsh.call('status.get')).unavailable.map(({ feature }) => feature))
    .toEqual(['subagents', 'messages to subagents'])
  const flow = { steps: chain({ ask: { kind: 'agent', text: 'hi', tools: [] }, fan: { kind: 'agent', text: 'hi' } }) }
  const run = await startRun(dsh, flow)
  await settled(dsh, run, 'error')
  expect(await visitsOf(dsh, run)).toMatchObject([{ state: 'done' }, { error: { code: 'service-unavailable' } }])
})
