// One task on several lanes.

import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'
import { lanesOf, runIn, settled, startInSession, visitsOf } from './support/runs.ts'
import { official } from './support/samples.ts'
import { lastEnd } from './support/sessions.ts'
import { spawn } from './support/tools.ts'

const MODELS = ['deepseek-flash', 'deepseek-v4-pro', 'third']
const threeLanes = MODELS.map((model, index) => ({ label: 'ABC'[index], model: official(model) }))
const fanout = (more) => ({ fan: { kind: 'fanout', text: 'task', lanes: threeLanes, ...more } })
const laneStates = async (dsh, run) => (await lanesOf(dsh, run)).map(({ state }) => state)
/** Scripts the three lanes; `undefined` keeps one waiting. Nobody answers before all have asked. */
async function runLanes(dsh, model, more, replies) {
  const session = await dsh.newSession()
  const holds = await Promise.all(MODELS.map((lane) => model.hold({ prompt: 'task', model: lane })))
  const run = await startInSession(dsh, session, fanout(more))
  await Promise.all(holds.map((held) => held.arrived()))
  await Promise.all(replies.map((reply, lane) => reply && holds[lane].release(reply)))
  return { session, run }
}

test('each lane has its own model, whole replies are kept, and the parent gets no turn', async ({ dsh, model }) => {
  const long = `${'x'.repeat(5000)} [[FLOW:DONE]]`
  const { session, run } = await runLanes(dsh, model, {}, ['first', long, 'third'])
  const { output } = await settled(dsh, run)
  expect(output.lanes.map(({ text }) => text)).toEqual(['first', long, 'third'])
  expect(output.text).toContain(long)
  expect((await lanesOf(dsh, run)).map((lane) => lane.model)).toEqual(MODELS.map(official))
  expect(await dsh.events(session, 'turn/start')).toEqual([])
})

test("a lane's long reply keeps its closing marker, and no card is running once the run ends", async ({
  dsh,
  model,
  page,
}) => {
  const editor = await EditorPage.open(
    page,
    dsh,
    `steps:
  rounds: { kind: loop, max: 5, again: fan }
  fan: { kind: fanout, text: task, next: marked }
  marked: { kind: branch, if: marker, then: approve, else: rounds }
  approve: { kind: checkpoint, reject: give_up }
  give_up: { kind: fail }`,
  )
  const long = 'x'.repeat(5000)
  for (const [click, state] of [
    ['Continue', 'done'],
    ['Reject', 'error'],
    ['Stop', 'stopped'],
  ]) {
    await model.on('task', long, `${long} [[FLOW:DONE]]`)
    await editor.button(state === 'stopped' ? 'Start over' : 'Start').click()
    await editor.expectRun('waiting')
    await editor.button(click).click()
    await editor.expectRun(state)

    const visits = await visitsOf(dsh, { id: (await editor.stored()).run })
    expect(visits.filter(({ step }) => step === 'marked').map(({ port }) => port)).toEqual(['else', 'then'])
    expect(visits.filter(({ endedAt }) => !endedAt)).toEqual([])
    await expect(editor.card('rounds')).toHaveAttribute('data-state', 'done')
    await expect(editor.root.locator('[data-state="running"], [data-state="waiting"]')).toHaveCount(0)
  }
})

const BAD = { status: 400 }
for (const [collect, replies, state, lanes] of [
  ['all', ['a', BAD, 'c'], 'error', ['done', 'failed', 'done']],
  ['settled', [BAD, BAD, 'c'], 'done', ['failed', 'failed', 'done']],
  ['first', [undefined, 'b', undefined], 'done', ['cancelled', 'done', 'cancelled']],
  [2, ['a', undefined, 'c'], 'done', ['done', 'cancelled', 'done']],
  [2, ['a', BAD, BAD], 'error', ['done', 'failed', 'failed']],
]) {
  test(`collect ${collect} with lanes ${lanes} ends as ${state}`, async ({ dsh, model }) => {
    const { run } = await runLanes(dsh, model, { collect }, replies)
    await settled(dsh, run, state)
    expect(await laneStates(dsh, run)).toEqual(lanes)
    for (const lane of await lanesOf(dsh, run)) {
      if (lane.state === 'cancelled') await expect.poll(() => lastEnd(dsh, lane.session)).toBe('aborted')
    }
  })
}

test('a lane whose stream is cut fails with the code, well before the time-out', async ({ dsh, model }) => {
  await model.always({ model: 'third' }, { text: 'half a rep', cut: true })
  const run = await startInSession(dsh, await dsh.newSession(), fanout({ timeout: '1h', retry: 1 }))
  await settled(dsh, run, 'error')
  expect(await laneStates(dsh, run)).toEqual(['done', 'done', 'failed'])
  expect(JSON.stringify((await lanesOf(dsh, run))[2].error)).toMatch(/TRANSPORT|STREAM/i)
})

test('at the time-out an open lane is cancelled', async ({ dsh, model }) => {
  await model.always('task', { hold: true })
  const run = await startInSession(dsh, await dsh.newSession(), fanout({ lanes: 1, timeout: '500ms' }))
  await settled(dsh, run, 'error')
  expect(await lanesOf(dsh, run)).toMatchObject([{ error: { code: 'timeout' } }])
})

test("stopping a run ends its lanes' own subagents too", async ({ dsh, model }) => {
  await model.on('task', { tools: [spawn('helper')] }, { hold: true })
  const helper = await model.hold({ prompt: 'helper' })
  const run = await startInSession(dsh, await dsh.newSession(), fanout({ lanes: 1 }))
  const { session } = await helper.arrived()
  await dsh.call('run.stop', { id: run.id })
  await expect.poll(() => lastEnd(dsh, session)).toBe('aborted')
})

test('each lane has its own effort', async ({ dsh, model }) => {
  const lanes = ['low', 'high'].map((effort) => ({ model: 'mock/large', effort }))
  await settled(
    dsh,
    await startInSession(dsh, await dsh.newSession(), { fan: { kind: 'fanout', text: 'Weigh', lanes } }),
  )
  expect((await model.requests('Weigh')).map(({ effort }) => effort).toSorted()).toEqual(['high', 'low'])
})

test('superagent-review goes ready, blocked, follow-up, pass in two sessions at once', async ({ dsh, model }) => {
  const report = (text, state) => `${text}\n[[FLOW:REPORT ${state}]]`
  const reviewed = new Set()
  await model.respond({ prompt: 'You are' }, ({ prompt }) => {
    const [task] = /task-\w+/.exec(prompt)
    if (!prompt.startsWith('You are the reviewer') || reviewed.has(task)) return report('Fine.', 'ready')
    reviewed.add(task)
    return report(`Mend ${task}.`, 'blocked')
  })
  await Promise.all(
    ['task-left', 'task-right'].map(async (task) => {
      const { id: session } = await dsh.newSession()
      await dsh.call('session.load', { session, reference: 'superagent-review', values: { task, ticket: 'log.md' } })
      const run = await dsh.call('session.start', { session })
      await runIn(dsh, run, 'waiting')
      await dsh.call('run.answer', { id: run.id, visit: 0, approve: true })
      await settled(dsh, run)

      const path = 'brief worker w_ok review r_ok round followup w_ok review r_ok deliver'
      expect((await visitsOf(dsh, run)).map(({ step }) => step.slice(3)).join(' ')).toBe(path)
      const asked = await model.requests(task)
      expect(new Set(asked.map((request) => request.session)).size).toBe(4)
      expect(asked[2].prompt).toContain(`Mend ${task}.`)
      expect(await model.requests({ session })).toHaveLength(1)
    }),
  )
})
