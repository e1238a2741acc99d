// The editor loses nothing that was typed or drawn, and says what is wrong where it can be seen.
import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'
import { button, openPanel } from './support/views.ts'

test.use({ viewport: { width: 1366, height: 768 } })

const LOOP = `inputs: { word: { type: string }, unread: { type: string } }
start: try
steps:
  # Asks again
  again: { kind: loop, until: { contains: "{up.try.output} {{word}}" }, again: try, exit: check }
  try: { kind: exec, command: date, next: again }
  check: { kind: branch, if: { marker: "{up.try.output}" }, then: post }
  post: { kind: fetch, url: "http://127.0.0.1/" }
`

test('a flow is pasted, renamed and undone whole, on the canvas and as YAML', async ({ dsh, page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  const editor = await EditorPage.open(page, dsh, LOOP)
  const text = () => editor.saved().then(async () => (await editor.stored()).document.text)

  await test.step('cards can be read, and the minimap lies beside them', async () => {
    const shownSize = (element) =>
      (Number.parseFloat(getComputedStyle(element).fontSize) * element.getBoundingClientRect().width) /
      element.offsetWidth
    expect(await editor.card('try').locator('.tw-step-body').evaluate(shownSize)).toBeGreaterThanOrEqual(11)
    await editor.button('Minimap').click()
    const cards = await editor.root.locator('.react-flow').boundingBox()
    const map = await editor.root.getByRole('img', { name: 'Minimap' }).boundingBox()
    expect(map.x).toBeGreaterThanOrEqual(cards.x + cards.width)
    await editor.button('Minimap').click()
  })

  await test.step('one history serves both views', async () => {
    await editor.card('check').click()
    await page.keyboard.press('Delete')
    expect((await editor.saved()).steps.again.exit).toBe('post')
    await editor.button('YAML').click()
    await editor.yaml.press('Control+a')
    await page.keyboard.type('x')
    await editor.button('YAML').click()
    await expect(editor.root).toContainText('The YAML cannot be read as a flow')
    await editor.button('Undo').click()
    await expect(editor.link('again', 'exit', 'post')).toBeAttached()
    await editor.button('YAML').click()
    await editor.yaml.press('Control+z')
    expect(await text()).toBe(LOOP)
    await expect(editor.yaml).toContainText('check:')
    await editor.button('YAML').click()
  })

  await test.step('an empty canvas takes a paste from its menu, with the same Start', async () => {
    await editor.canvas.press('Control+a')
    await page.keyboard.press('Control+x')
    await editor.root.getByText('Draw a flow').click({ button: 'right' })
    await page.getByRole('menuitem', { name: 'Paste' }).click()
    await expect(editor.card('try')).toContainText('Start')
    expect(await page.evaluate(() => navigator.clipboard.readText())).not.toContain('unread')
  })

  await test.step('conditions follow a paste, a new id and a new name of an input', async () => {
    await editor.canvas.press('Control+v')
    expect((await editor.saved()).steps).toMatchObject({
      again2: { until: { contains: '{up.try2.output} {{word}}' } },
      check2: { if: { marker: '{up.try2.output}' } },
    })
    await page.keyboard.press('Delete')
    await page.keyboard.press('ArrowDown')
    await page.keyboard.press('Enter')
    await editor.inspector.getByText('Links and id').click()
    await editor.field('Step id').fill('post')
    await expect(editor.inspector.getByRole('alert')).toHaveText('“post” is already in use')
    await editor.field('Step id').fill('now')
    await editor.button('Flow settings').click()
    await editor.field('Name').first().fill('my word')
    await page.keyboard.press('Enter')
    await expect(page.locator('.tw-toast')).toContainText('A name has letters, digits')
    await editor.field('Name').first().fill('sign')
    await page.keyboard.press('Enter')
    expect((await editor.saved()).steps).toMatchObject({
      again: { until: { contains: '{up.now.output} {{sign}}' } },
      check: { if: { marker: '{up.now.output}' } },
    })
  })
})

test('forms keep what was typed, show what is sent, and say what is wrong', async ({ dsh, page }) => {
  const editor = await EditorPage.open(
    page,
    dsh,
    `budget: { tokens: 100, time: 5m }
steps:
  - { kind: fetch, url: "http://127.0.0.1/", body: { kept: 1 } }
  - { kind: branch, if: { judge: It works, aside: true } }
  - { kind: call }
  - { kind: each, do: { kind: input } }`,
  )
  const { inspector } = editor
  const stored = async (id) => (await editor.saved()).steps[id]

  await editor.card('fetch').click()
  await expect(editor.field('Method')).toHaveValue('POST')
  await expect(editor.card('fetch')).toContainText('POST')
  await inspector.getByRole('tab', { name: 'No body' }).click()
  await expect(editor.field('Method')).toHaveValue('GET')
  await inspector.getByRole('tab', { name: 'With a body' }).click()
  await editor.field('Method').selectOption('GET')
  expect(await stored('fetch')).toMatchObject({ method: 'GET', body: { kept: 1 } })

  await editor.canvas.press('ArrowDown')
  await editor.field('Condition').selectOption('always')
  await editor.field('Condition').selectOption('judge')
  expect((await stored('branch')).if).toEqual({ judge: 'It works', aside: true })

  for (const required of ['Flow', 'List']) {
    await editor.canvas.press('ArrowDown')
    await expect(editor.field(required)).toHaveAttribute('aria-invalid', 'true')
    await expect(inspector).toContainText('Not filled in yet')
  }

  await editor.button('Flow settings').click()
  await editor.field('Tokens').fill('')
  await editor.field('Working time').fill('-5')
  await expect(inspector.locator('[data-field="budget.time"]')).toContainText('must be more than 0')
  await editor.field('Working time').fill('30')
  expect((await editor.saved()).budget).toEqual({ time: '30m' })

  await editor.button('YAML').click()
  await editor.yaml.fill('steps: [{ kind: input }]\nbudget: { time: 30 }')
  await expect(editor.root.locator('.tw-problem-lines')).toContainText('add a unit, as in 30s')
  await editor.yaml.fill('steps: [{ kind: input }]\ninputs:\n  topic: { type: strng }\nname: Typo')
  await expect(editor.root.locator('.tw-problem-lines')).toContainText('did you mean `string`?')
  await editor.button('Line 3').click()
  await page.keyboard.type('my_')
  await expect(editor.yaml).toContainText('my_topic:')
})

test('a flow in a session with no message is found again, and its paused run ends only when that is confirmed', async ({
  dsh,
  page,
}) => {
  const name = `Drawn ${Date.now()}`
  const hidden = await dsh.newSession()
  await dsh.call('session.save', { session: hidden.id, source: { text: `name: ${name}\nsteps: [kind: checkpoint]` } })
  await dsh.open(page)
  await button(await openPanel(page), 'Flows in sessions').click()
  await button(page.getByRole('dialog'), name).click()

  const editor = new EditorPage(page, dsh, hidden)
  await editor.button('Start').click()
  await editor.expectRun('waiting')
  await editor.button('Pause').click()
  await editor.button('Reset').click()
  await button(page.getByRole('dialog'), 'Cancel').click()
  await editor.expectRun('paused')
  await editor.button('Reset').click()
  await button(page.getByRole('dialog'), 'Reset').click()
  await expect(editor.card('checkpoint')).not.toHaveAttribute('data-state')
})
