// `turnwise eval` with model steps and a judge, and its view on the page.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Dsh } from './support/dsh.ts'
import { expect, test, tool } from './support/index.ts'
import { finish } from './support/process.ts'
import { openPanel, tab } from './support/views.ts'

const manual = readFileSync(new URL('../docs/evals.md', import.meta.url), 'utf8')
const sample = (language: string): string => manual.split(`\`\`\`${language}\n`)[1]?.split('```')[0] ?? ''
const FILES = { 'label.yaml': sample('yaml'), 'cases.csv': sample('csv') }

async function evaluate(dsh: Dsh, cwd: string, args: string[]) {
  const { code: status, stdout: out, stderr: said } = await finish(await dsh.turnwise([...args, '--json'], cwd))
  expect(out, said).not.toBe('')
  return {
    status,
    said,
    lines: out
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  }
}

const usage = { input: 1000, output: 10, cacheRead: 0 }
const label = (label: string) => ({ text: JSON.stringify({ label }), usage })

test("the manual's eval is paid for once, and shown on the page", async ({ dsh, model, page }) => {
  await model.always('Label this ticket', label('bug'))
  await model.respond('Is something broken?', ({ prompt }) => label(prompt.includes('How do I') ? 'question' : 'bug'))
  const cwd = dsh.folder(FILES)
  const [, ...args] = [...sample('console').matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word)
  const first = await evaluate(dsh, cwd, args)
  expect(first.status).toBe(1)
  expect(first.lines).toMatchObject([
    { variant: 'ask=Label this ticket.', passed: 2, total: 3, tokens: 3030, against: { worse: 1, significant: false } },
    { variant: 'ask=Is something broken?', passed: 3, total: 3, paid: { tokens: 3030 }, differing: [3] },
  ])

  // The first repeat comes from the cache and the second does not, and both count in full.
  const again = await evaluate(dsh, cwd, [...args, '--repeat', '2', '--min-pass', '60%'])
  expect(again.status, again.said).toBe(0)
  expect(again.lines[1]).toMatchObject({ passed: 6, tokens: 6060, hits: 3, paid: { tokens: 3030 } })
  expect(await model.requests()).toHaveLength(12)

  await dsh.open(page)
  await tab(await openPanel(page), 'Evals').click()
  await page.getByRole('button', { name: again.lines[0].eval }).click()
  await expect(page.getByRole('table', { name: 'Variants' }).getByRole('row').nth(1)).toContainText('4/666.7%')
  await expect(page.getByText('too small to tell from chance')).toBeVisible()
  await expect(page.getByRole('img', { name: 'Quality against cost' }).locator('circle')).toHaveCount(2)
  const grid = page.getByRole('table', { name: 'Cases' })
  await tab(page, 'Variants differ (1)').click()
  await expect(grid.getByRole('row')).toHaveCount(2)
  await grid.getByRole('button', { name: 'Wrong answer' }).first().click()
  await expect(page.getByRole('dialog')).toContainText('How do I export my data?')
})

test('models are compared under one judge, whose cost and silence are told apart', async ({ dsh, model }) => {
  const flow = 'steps: [{ kind: agent, tools: [], model: deepseek-official/third, text: "Name {input.thing}" }]'
  const cwd = dsh.folder({ 'name.yaml': flow, 'cases.csv': 'thing\na\nb\nc\n' })
  await model.respond('Name ', ({ model, prompt }) =>
    model === 'small' && prompt === 'Name c' ? { status: 400 } : { text: `${model} says ${prompt.at(-1)}`, usage },
  )
  const verdict = (text: string) => ({ text, usage: { input: 5, output: 2, cacheRead: 0 } })
  await model.always({ anywhere: 'large says' }, verdict('YES'))
  await model.always({ anywhere: 'small says a' }, verdict('NO\nIt is vague.'))
  await model.always({ anywhere: 'small says b' }, verdict('Hard to say.'))
  const args = ['eval', 'name.yaml', '--cases', 'cases.csv', '--judge', 'It names {input.thing}']
  const held = await evaluate(dsh, cwd, [...args, '--vary', 'model=mock/large,mock/small', '--max-tokens', '1'])
  expect(held.said).toContain('unfinished')

  const { status, lines } = await evaluate(dsh, cwd, ['eval', '--resume', held.lines[0].eval, '--max-tokens', '99999'])
  expect(status).toBe(1)
  expect(lines).toMatchObject([
    { passed: 3, tokens: 3030, cost: null, judge: { tokens: 21 }, unfinished: 0 },
    { passed: 0, wrong: 1, unjudged: 1, failed: 1, against: { better: 0, worse: 2 } },
  ])
  const judges = await model.requests({ anywhere: 'Condition: It names' })
  expect(new Set(judges.map(({ model }) => model))).toEqual(new Set(['deepseek-flash']))
})

test('agents work in copies, and a second eval replays their changes there', async ({ dsh, model }) => {
  const flow = 'steps: [{ kind: agent, text: "Append {input.word}" }, { kind: exec, command: cat notes.txt }]'
  const cwd = dsh.folder({ 'append.yaml': flow, 'cases.csv': 'word\nred\nblue\n', 'notes.txt': 'mine ' })
  for (const word of ['red', 'blue']) {
    await model.on(
      `Append ${word}`,
      tool('bash', { command: `echo ${word} >> notes.txt`, description: 'Append' }),
      'Done',
    )
  }
  const args = ['eval', 'append.yaml', '--cases', 'cases.csv', '--expect', 'output.output == "mine " ~ input.word']
  expect((await evaluate(dsh, cwd, args)).lines).toMatchObject([{ passed: 2, hits: 0 }])
  expect((await evaluate(dsh, cwd, args)).lines).toMatchObject([{ passed: 2, hits: 2, paid: { tokens: 0 } }])
  expect(readFileSync(join(cwd, 'notes.txt'), 'utf8')).toBe('mine ')
  const { messages } = await model.request('Append red')
  expect(JSON.stringify(messages), 'the skill is for agents that can write flows').not.toContain('turnwise-flows')
})
