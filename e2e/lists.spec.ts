import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'

const LIST = `# About the flow
steps:
  # About one
  - kind: prompt
    text: One # after one
    next: "2" # why it leads there
  # About two
  - { id: "2", kind: prompt, text: Two }
  # About three
  - kind: prompt
    text: Three
  - kind: transform # the last
    constants: { id: 7312345678901234567, scale: 2.0 }
`

test('a list is drawn as a chain, and stays a list with its comments when it is edited there', async ({
  dsh,
  page,
}) => {
  const editor = await EditorPage.open(page, dsh, LIST)
  await expect(editor.link('2', 'next', 'prompt2')).toBeAttached()
  await editor.card('prompt2').dblclick()
  await editor.field('Prompt').fill('Third')
  await expect.poll(async () => (await editor.stored()).document.text).toContain('Third')
  const edited = (await editor.stored()).document.text
  for (const kept of LIST.match(/# .*|7312345678901234567|2\.0/g) ?? []) expect(edited).toContain(kept)
  expect(edited).toMatch(/# About one\s+- id: prompt\n.*# About two\s+- id: "2".*# About three\s+- id: prompt2/s)

  await editor.card('2').click()
  await page.keyboard.press('Delete')
  await expect(editor.link('prompt', 'next', 'prompt2')).toBeAttached()
  await editor.saved()
  const { text, problems } = (await editor.stored()).document
  expect(problems).toEqual([])
  expect(text).toMatch(/# About one\s+- id: prompt\n.*# About three\s+- id: prompt2/s)
  expect(text).not.toContain('About two')
})

test('a card that nothing leads to keeps the flow from running until it is set aside', async ({ dsh, page }) => {
  const editor = await EditorPage.open(page, dsh, 'steps: { a: { kind: input }, b: { kind: input } }')
  await expect(editor.card('b')).toContainText('No step leads to another')
  await editor.card('b').getByText('Input', { exact: true }).dblclick()
  await editor.inspector.getByRole('switch', { name: 'Keep it aside, unconnected' }).click()
  await expect(editor.card('b')).not.toContainText('No step leads to another')
  await editor.button('Start').click()
  await editor.expectRun('done')
})
