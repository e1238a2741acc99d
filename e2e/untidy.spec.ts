// The untidy model itself, with a person in place of a flow.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/index.ts'
import { type Habit, shell } from './support/untidy.ts'

const job = { asked: 'Make it', work: shell('touch made'), answer: { text: 'It is made.' } }

const lastWords = async (dsh, session): Promise<string | undefined> =>
  (await dsh.events(session, 'assistant/message')).at(-1)?.data.message.content.at(-1)?.text

for (const [provider, name] of [
  ['deepseek-official', 'deepseek-flash'],
  ['mock', 'large'],
]) {
  test(`it ends its turn early, and answers once the work is done, as ${provider}`, async ({ dsh, model }) => {
    const ways: Habit[][] = [
      ['subagent', 'nested-subagent', 'message'],
      ['goal', 'full-context'],
      ['slow-command', 'server'],
    ]
    for (const only of ways) {
      const mark = `@${only[0]}@`
      const record = await model.untidy({ mark, seed: 1, jobs: [job], only })
      const session = await dsh.newSession()
      await dsh.selectModel(session, provider, name)
      await dsh.prompt(session, `Make it ${mark}`)
      await expect.poll(() => lastWords(dsh, session)).toBe('It is made.')
      expect(existsSync(join(session.cwd, 'made'))).toBe(true)
      expect(await record()).toEqual({ habits: only, faults: [], hiccups: [], answers: { 'Make it': 'It is made.' } })
    }
    expect(await model.requests({ purpose: 'compaction' })).toMatchObject([{ rule: '@goal@', billed: { input: 10 } }])
  })
}

test('it gives the rest of a cut answer, and a clear one when asked again, whatever the words', async ({
  dsh,
  model,
}) => {
  const jobs = [{ asked: 'Count', answer: { json: { count: 3 } } }]
  await model.untidy({ seed: 1, jobs, only: ['unclear', 'cut-text'] })
  const session = await dsh.newSession()
  await dsh.turn(session, 'Count')
  expect(await lastWords(dsh, session)).not.toContain('{"count":3}')
  const parts = []
  for (let end = 'max-tokens'; end === 'max-tokens'; parts.push(await lastWords(dsh, session))) {
    end = (await dsh.turn(session, 'Eh?')).data.reason.kind
  }
  expect(parts.length).toBeGreaterThan(1)
  expect(parts.join('')).toBe('{"count":3}')
})

test('a seed gives each job the same replies in whichever order they are asked', async ({ dsh, model }) => {
  const jobs = ['One', 'Two', 'Three'].map((asked) => ({ asked, answer: { text: `Answer to ${asked}` } }))
  const replies = async (mark: string, seed: number, order: typeof jobs) => {
    const record = await model.untidy({ mark, seed, jobs })
    for (const { asked } of order) await dsh.turn(await dsh.newSession(), `${asked} ${mark}`)
    const billed = []
    for (const { asked } of jobs) billed.push((await model.request({ rule: mark, prompt: asked })).billed)
    return { billed, record: await record() }
  }
  const first = await replies('@a@', 1, jobs)
  expect(await replies('@b@', 1, jobs.toReversed())).toEqual(first)
  expect(await replies('@c@', 2, jobs)).not.toEqual(first)
})
