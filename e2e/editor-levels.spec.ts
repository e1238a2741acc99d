// The steps inside an `each` and the endings of a flow, on the canvas.
import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'

const FLOW = `steps:
  - { id: rate, kind: transform, expr: "10" }
  - id: all
    kind: each
    items: "[1, 2]"
    do:
      # About scale
      - { id: scale, kind: transform, expr: item * 10 }
      # About spare
      - { id: spare, kind: input }
      # About show
      - id: show
        kind: transform
        template: Got {up.scale} # as text
`

test('an each opens to its steps, which stay a list with their comments, and a skipped one looks skipped', async ({
  dsh,
  page,
}) => {
  const editor = await EditorPage.open(page, dsh, FLOW)
  await editor.card('all').getByLabel('Open its steps').click()
  await editor.card('spare').click()
  await page.keyboard.press('Delete')
  await editor.card('scale').click()
  await editor.inspector.getByText('Links and id').click()
  await editor.field('Step id').fill('times')
  await page.keyboard.press('Enter')
  await editor.saved()
  await editor.canvas.press('ArrowDown')
  await editor.inspector.getByText('Skipping').click()
  await editor.field('Run only if').pressSequentially('up.ra')
  await expect(page.getByRole('option', { name: /^up\.rate/ })).toBeVisible()
  await editor.field('Run only if').fill('item > 1')
  await editor.saved()
  const { text, problems } = (await editor.stored()).document
  expect(problems).toEqual([])
  expect(text).toMatch(/do:\s+# About scale\s+- id: times.*# About show\s+- id: show.*\{up\.times\}"? # as text/s)
  expect(text).not.toContain('spare')

  await test.step('the one step of an ending becomes a list when it gets another', async () => {
    await editor.button('Flow settings').click()
    await editor.inspector.getByText('At the end of a run').click()
    await editor.inspector.getByRole('group', { name: 'Finally' }).getByRole('button').click()
    await editor.add('input')
    await page.keyboard.press('Control+Enter')
    expect((await editor.saved()).finally).toEqual({ kind: 'input' })
    await page.keyboard.press('a')
    await editor.pick('transform')
    await page.keyboard.type('{err')
    await expect(page.getByRole('option', { name: /^error\.message/ })).toBeVisible()
    await page.keyboard.press('Control+a')
    await page.keyboard.type('Bye')
    await editor.saved()
    expect((await editor.stored()).document.text).toMatch(/finally:\s+- id: input.*- id: transform/s)
  })

  await editor.button('Whole flow').click()
  await editor.button('Start').click()
  await editor.expectRun('done')
  await expect(editor.root.getByRole('button', { name: /^Finally/ })).toContainText('Done')
  await editor.card('all').getByLabel('Open its steps').click()
  await expect(editor.card('show')).toHaveAttribute('data-state', 'skipped')
  await editor.button('Next item').click()
  await expect(editor.card('show')).toContainText('Got 20')
})

test('defaults, a prompt in a file and a time from a placeholder are edited in forms', async ({ dsh, model, page }) => {
  const editor = await EditorPage.open(
    page,
    dsh,
    `inputs: { limit: { type: string, default: 1m } }
defaults: { model: mock/small }
steps: [{ id: ask, kind: agent, tools: [], text_file: ask.md }]
files: { ask.md: Old words }`,
  )
  await editor.button('Flow settings').click()
  await expect(editor.field('Model')).toHaveValue('mock/small')
  await editor.field('Model').selectOption('mock/large')
  await editor.inspector.locator('[data-field="timeout"]').getByLabel('Take it from a value').click()
  await editor.field('Time limit').fill('{input.limit}')
  expect((await editor.saved()).defaults).toEqual({ model: 'mock/large', timeout: '{input.limit}' })

  await editor.card('ask').click()
  await editor.field('What the file holds').fill('Words from the carried file')
  const held = await model.hold('Words from the carried file')
  await editor.button('Start').click()
  await page.getByRole('dialog').getByRole('button', { name: 'Start' }).click()
  await held.arrived()
  await expect(editor.root).not.toContainText('The run does not have the flow')
  await held.release('Read')
  await expect(editor.card('ask')).toContainText('large')
})
