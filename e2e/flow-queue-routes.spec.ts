// dsh-flow-queue's routes, as a script uses them.

import { client, OFTEN } from './support/flow-queue.ts'
import { expect, test } from './support/index.ts'

test('a graph is drawn, run, paused, saved and loaded over the routes', async ({ dsh, model }) => {
  const flow = client(dsh, await dsh.newSession())
  await expect(flow.command('run.start')).rejects.toMatchObject({ code: 'empty-graph' })
  const add = async (kind, fields) => (await flow.command('node.add', { kind, ...fields })).node.id
  const from = await add('prompt', { text: 'Read {{what}}', provider: 'mock', model: 'small' })
  const [to, spare] = await Promise.all([add('prompt', { text: 'Then this' }), add('checkpoint')])
  await flow.command('node.remove', { id: spare })
  await flow.command('node.update', { id: from, patch: { title: 'First', provider: null } })
  const { node } = await flow.command('node.attach', { id: from, name: 'a.txt', data: btoa('Attached') })
  expect(node).toMatchObject({ title: 'First', x: 60, attachments: [{ attachment: { name: 'a.txt', bytes: 8 } }] })
  await expect(flow.command('edge.add', { from, to, port: 'yes' })).rejects.toMatchObject({ code: 'invalid-port' })
  await expect(flow.command('edge.add', { from, to: from })).rejects.toMatchObject({ code: 'invalid-edge' })
  const { state } = await flow.command('edge.add', { from, to })
  expect(state).toMatchObject({ version: 2, entry: from, edges: [{ from, port: 'next', to }], run: { state: 'idle' } })

  const { id } = await flow.post('packages', 'save', { name: ' ' })
  const [newest] = await flow.get('packages')
  expect(newest).toMatchObject({ id, name: '未命名流程', nodes: 2, vars: [{ name: 'what', label: '', value: '' }] })
  expect((await flow.command('graph.clear')).state).toMatchObject({ entry: null, nodes: [] })
  await flow.post('packages', 'load', { id, vars: { what: 'the {last.text} file' } })
  for (const _ of [1, 2]) expect(await flow.post('packages', 'delete', { id })).toEqual({ id })
  await expect(flow.post('packages', 'load', { id })).rejects.toMatchObject({ code: 'invalid-package' })

  const held = await model.hold('Read the {last.text} file')
  await flow.command('run.start')
  await held.arrived()
  await flow.command('run.pause')
  await held.release()
  await expect
    .poll(async () => (await flow.state()).run, OFTEN)
    .toMatchObject({ state: 'paused', message: 'paused by user', cursor: to })
  expect(JSON.stringify((await model.request('Read the')).messages)).toContain('a.txt')
  await flow.command('run.resume')
  expect((await flow.settled()).run.state).toBe('done')
  await flow.command('graph.reset')
  expect(await flow.state()).toMatchObject({ visited: [], outcome: { kind: 'none', ok: true } })
})

test('the fleet, the catalogues and the refusals', async ({ dsh, model }) => {
  const flow = client(dsh, await dsh.newSession({ files: { 'notes.md': '' } }))
  const peer = await dsh.newSession({ cwd: flow.cwd })
  const add = async ({ id }, alias) =>
    (await flow.post('fleet', 'session.add', { targetSessionId: id, alias })).session.nodeId
  const [from, to] = [await add(flow, 'lead'), await add(peer, 'peer')]
  await expect(add(peer, 'again')).rejects.toMatchObject({ code: 'fleet-duplicate' })
  await flow.post('fleet', 'session.update', { nodeId: to, role: 'tester' })
  const { edge } = await flow.post('fleet', 'edge.add', { from, to, kind: 'wait' })
  expect(await flow.get('fleet')).toMatchObject({
    fleet: { edges: [{ id: edge.id, from, to, kind: 'wait' }] },
    sessions: [
      { nodeId: from },
      { sessionId: peer.id, alias: 'peer', role: 'tester', outbox: { pending: 0, dead: 0 } },
    ],
  })
  expect(await flow.post('fleet', 'edge.remove', { id: edge.id })).toEqual({ removed: edge.id })
  await flow.command('node.add', { kind: 'send', text: 'By node id', targetRef: to })
  await flow.run()
  expect(await model.request('By node id')).toMatchObject({ session: peer.id })
  expect(await flow.post('fleet', 'session.remove', { nodeId: to })).toEqual({ removed: to })
  expect(await flow.post('fleet', 'stop')).toMatchObject({ paused: 0 })

  expect(await flow.get('models')).toMatchObject({ default: {}, groups: expect.any(Array), failures: [] })
  expect((await flow.get('mention')).commands).toContainEqual({ name: 'compact', description: expect.any(String) })
  expect(await flow.get('mention', '&kind=file&query=notes')).toEqual({ files: [{ path: 'notes.md', kind: 'file' }] })
  expect(await flow.get('packages')).toContainEqual(
    expect.objectContaining({ id: 'superagent-review', createdAt: 0, nodes: 10, edges: 10 }),
  )

  const stranger = client(dsh, { id: 'never-made' })
  expect(await stranger.state()).toMatchObject({ sessionId: 'never-made', nodes: [] })
  expect(await stranger.get('fleet')).toMatchObject({ sessions: [] })
  await expect(client(dsh, { id: '../x' }).state()).rejects.toMatchObject({ code: 'invalid-session', status: 400 })
  await expect(flow.command('nothing')).rejects.toMatchObject({ code: 'invalid-command' })
  await expect(flow.get('command')).rejects.toMatchObject({ code: 'method-error', status: 405 })
  const broken = await dsh.fetch('/flow-queue/api/command', { method: 'POST', body: '{' })
  expect([broken.status, (await broken.json()).error.code]).toEqual([400, 'invalid-json'])
})
