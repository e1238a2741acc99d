// Who may call the routes and the page's requests.

import { hostOnlyMethods } from '../plugin/protocol.generated.ts'
import { expect, test } from './support/index.ts'
import { settled } from './support/runs.ts'
import { Stream } from './support/stream.ts'
import { pipelineRoute } from './support/tools.ts'

const PIPELINE_ROUTES =
  'load get create update publish delete delete-version import run run-status dock-runs delete-run clear-runs'

/** Sends every route a request that would be carried out, expects this status of each, and that nothing changed. */
async function expectRefusals(dsh, status, send) {
  const { id: sessionId } = await dsh.newSession()
  const pipeline_id = `guarded-${status}`
  const pipelines = (id) => [{ id, nodes: [{ config: { template: 'Hi' } }] }]
  await pipelineRoute(dsh, 'import', { config: { pipelines: pipelines(pipeline_id) } })
  const { run_id } = await pipelineRoute(dsh, 'run', { pipeline_id, inputs: {} })
  await settled(dsh, { id: run_id })
  const stored = () =>
    Promise.all([
      dsh.call('library.list'),
      dsh.call('run.list', { flow: pipeline_id }),
      dsh.call('session.get', { session: sessionId }),
      dsh.call('fleet.get', { session: sessionId }),
    ])
  const before = await stored()

  const fields = { pipeline_id, run_id, version: '0.1.0', name: 'Stranger', config: { pipelines: pipelines('more') } }
  for (const [path, json] of [
    ...PIPELINE_ROUTES.split(' ').map((name) => [`/pipeline-api/${name}`, fields]),
    ...['state', 'models', 'packages', 'fleet', 'mention'].map((name) => [
      `/flow-queue/api/${name}?sessionId=${sessionId}`,
    ]),
    ['/flow-queue/api/command', { sessionId, op: 'node.add', kind: 'checkpoint' }],
    ['/flow-queue/api/packages', { sessionId, op: 'delete', id: pipeline_id }],
    ['/flow-queue/api/fleet', { sessionId, op: 'session.add', targetSessionId: sessionId }],
  ]) {
    expect(await send(path, json), path).toBe(status)
  }
  expect(await stored()).toEqual(before)
}

test('without a login every route refuses, and nothing changes', async ({ dsh }) => {
  await expectRefusals(dsh, 401, async (path, json) => (await dsh.fetch(path, { json, login: false })).status)
  const refusal = await dsh.fetch('/flow-queue/api/packages', { login: false })
  expect(await refusal.json()).toMatchObject({ ok: false, error: { code: 'forbidden' } })
})

test('while DSH cannot check who is calling every route refuses, and nothing changes', async ({ dsh }) => {
  await expectRefusals(dsh, 403, (path, json) => dsh.probe('unchecked', { url: dsh.url + path, json }))
})

test("the page's requests and live queries need a login too", async ({ dsh }) => {
  const args = { request: { method: 'status.get' } }
  for (const method of ['turnwise/call', 'turnwiseAttachments/stage', 'turnwiseAttachments/remove']) {
    const json = { type: 'client-request', rpcId: 'stranger', method, payload: { args } }
    expect((await dsh.fetch(`/api/${method}`, { json, login: false })).status, method).toBe(401)
  }
  await expect(Stream.open(dsh.url, '', 'turnwise/watch', args)).rejects.toThrow('401')
})

test('the page cannot speak as the host half', async ({ dsh }) => {
  for (const method of hostOnlyMethods) {
    await expect(dsh.call(method)).rejects.toThrow('The page cannot call')
  }
})

test('both sets of routes refuse a huge body', async ({ dsh }) => {
  for (const path of ['/flow-queue/api/command', '/pipeline-api/create']) {
    expect((await dsh.fetch(path, { json: { name: 'x'.repeat(25 << 20) } })).status, path).toBe(413)
  }
})
