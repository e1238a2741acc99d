// dsh-pipeline's routes and service, as scripts and other plugins use them.

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/index.ts'
import { settled } from './support/runs.ts'
import { pipelineRoute } from './support/tools.ts'

const PASS = 'Fine.\nREVIEW_VERDICT:{"ok":true}'
const FAIL = 'REVIEW_VERDICT: {"ok":false,"issues":[{"file":"a.ts","location":"3","message":"off by one"}]}'
const REFS = [
  { kind: 'github-mr', externalId: '7' },
  { kind: 'github-repo', externalId: 'acme/app' },
]

const text = (path) => readFileSync(new URL(path, import.meta.url), 'utf8')
/** The sample's second call names a version that does not exist, which is refused. */
function reviewSample() {
  return JSON.parse(text('../crates/interop/tests/samples/pipeline/review-combined.json').replace('9.9.9', 'latest'))
}

test('the routes run a review with no calling agent', async ({ dsh, model }) => {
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
      await test.step(`a failed review is noted on the ${naming}, and carried forward`, async () => {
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
})
