// Which model serves a step's turn, and the session's own turns.

import { expect, test, tool } from './support/index.ts'
import { chain, settled, startInSession, visitsOf } from './support/runs.ts'
import { FLASH, official, PRO, prompt } from './support/samples.ts'
import { withSettings } from './support/settings.ts'

const read = tool('read', { file_path: 'a.txt' })

const served = async (model, session) =>
  (await model.requests({ session: session.id })).map((request) => [request.prompt, request.model])

test("a step's model serves its retry and its tool steps against a manual switch", async ({ dsh, model }) => {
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

test('the session is back on its own model afterwards, and the default is untouched', async ({ dsh, model }) => {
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
  expect(await switchMidTurn(dsh, model, begin)).toEqual([FLASH, PRO, PRO])
  await withSettings(dsh, { pinOwnTurns: true }, async () => {
    expect(await switchMidTurn(dsh, model, begin)).toEqual([FLASH, FLASH, PRO])
  })
})
