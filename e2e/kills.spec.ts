// SIGKILL for DSH at random moments. `KILLS` sets how many, and `SEED` picks the moments.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, test } from './support/index.ts'
import { chain, outputOf, settled, startInSession, visitsOf } from './support/runs.ts'

const KILLS = Number(process.env.KILLS ?? 3)
const ROUNDS = [1, 2, 3]
const random = (name, below) =>
  createHash('sha256')
    .update(`${process.env.SEED ?? 1} ${name}`)
    .digest()
    .readUInt32BE() % below

const steps = chain(
  Object.fromEntries(
    ROUNDS.flatMap((n) => [
      [`ask${n}`, { kind: 'prompt', text: `Question ${n}` }],
      [`note${n}`, { kind: 'exec', command: `echo note${n} >> ran` }],
    ]),
  ),
)

test.use({ privateDsh: {} })

test('a killed DSH loses no finished step and sends no prompt twice', async ({ dsh, model }) => {
  test.setTimeout(KILLS * 120_000)
  // A message that continues a turn does not repeat the question.
  await model.respond({}, ({ messages }) => {
    const question = messages.findLast(({ role, text }) => role === 'user' && text.includes('Question'))
    return `Answer ${question?.text.match(/Question (\d)/)[1]}`
  })

  const struck = []
  for (let kill = 0; kill < KILLS; kill++) {
    const session = await dsh.newSession()
    const run = await startInSession(dsh, session, steps)
    // Counting from a request spreads the kills over the run on a machine of any speed.
    await model.requests({ session: session.id }, random(`request ${kill}`, ROUNDS.length + 1))
    await setTimeout(random(`delay ${kill}`, 120))
    const finished = (await visitsOf(dsh, run)).filter(({ state }) => state === 'done')
    await dsh.kill()
    await dsh.start()

    const { state } = (await dsh.call('run.wait', { id: run.id })).run
    expect(['paused', 'done']).toContain(state)
    const cutOff = (await visitsOf(dsh, run)).filter(({ state }) => state === 'interrupted').map(({ step }) => step)
    struck.push(cutOff[0] ?? state)
    if (state === 'paused') await dsh.call('run.resume', { id: run.id })
    await settled(dsh, run)

    expect(await visitsOf(dsh, run)).toEqual(expect.arrayContaining(finished))
    const sent = (await dsh.events(session, 'user/message')).map(({ data }) => data.content[0].text)
    expect(sent.filter((text) => text.startsWith('Question'))).toEqual(ROUNDS.map((n) => `Question ${n}`))
    const ran = readFileSync(join(session.cwd, 'ran'), 'utf8').split('\n')
    for (const n of ROUNDS) {
      expect(await outputOf(dsh, run, `ask${n}`)).toMatchObject({ text: `Answer ${n}` })
      const times = ran.filter((line) => line === `note${n}`).length
      expect(cutOff.includes(`note${n}`) ? [1, 2] : [1]).toContain(times)
    }
  }
  console.log(`The kills struck at: ${struck.sort().join(' ')}`)
})
