import { EditorPage, middleOf } from './support/editor.ts'
import { expect, test } from './support/index.ts'

const CHAIN = `# Greets twice
steps:
  first:
    kind: prompt
    text: Hello # politely
    next: second
  second: { kind: prompt, text: "Again: {up.first.text}", next: third }
  third: { kind: fail, message: No }
`

test('a newcomer draws Prompt, Model, Branch and Checkpoint, and runs them', async ({ dsh, model, page }) => {
  const editor = new EditorPage(page, dsh, await dsh.open(page))
  await page.getByRole('button', { name: 'Open right sidebar' }).click()
  await page.getByText('Draw steps and run them in this session').click()

  await editor.add('prompt')
  await page.keyboard.type('Reply with the password')
  await editor.add('model')
  await editor.field('Model').selectOption('deepseek-official/deepseek-v4-pro')
  await editor.add('branch')
  await page.keyboard.type('FLOW-OK')
  await editor.add('checkpoint')
  await page.keyboard.type('Go on?')
  await editor.add('prompt')
  await page.keyboard.type('And now goodbye')

  await model.on('the password', 'It is FLOW-OK')
  await editor.button('Start').dblclick()
  await editor.expectRun('waiting')
  await expect(editor.card('prompt')).toContainText('It is FLOW-OK')
  await expect(editor.card('prompt')).toContainText('deepseek-flash')
  await expect(editor.link('branch', 'then', 'checkpoint').locator('.tw-wire-taken')).toBeAttached()

  await editor.button('Continue').click()
  await editor.expectRun('done')
  const requests = await model.requests({ session: editor.session.id })
  expect(requests.map((request) => [request.prompt, request.model])).toEqual([
    ['Reply with the password', 'deepseek-flash'],
    ['And now goodbye', 'deepseek-v4-pro'],
  ])
  await editor.card('prompt').dblclick()
  await page.keyboard.type(' again')
  await expect(editor.card('prompt')).toContainText('Reply with the password again')
  await editor.button('Reset').click()
  await expect(editor.card('prompt')).not.toHaveAttribute('data-state')
})

test('what is added, dragged, linked and chosen from the menu is there after a reload', async ({ dsh, page }) => {
  const editor = await EditorPage.open(page, dsh)
  await editor.add('prompt')
  await page.keyboard.press('Escape')
  await page.keyboard.press('Escape')
  await editor.add('shell')
  await page.keyboard.type('echo hi')
  await page.keyboard.press('Control+Enter')
  await expect(editor.inspector).toBeHidden()

  const before = (await editor.saved()).steps.exec.at
  const grip = await middleOf(editor.card('exec'))
  await editor.drag(grip, { x: grip.x - 120, y: grip.y - 60 })
  await expect(editor.inspector).toBeHidden()
  await editor.drag(await middleOf(editor.port('prompt')), await middleOf(editor.card('exec')))
  await editor.port('exec').click()
  await editor.card('prompt').click()

  await test.step('a link dropped on empty canvas asks for a step', async () => {
    const outlet = await middleOf(editor.port('exec', 'error'))
    await editor.drag(outlet, { x: outlet.x + 60, y: outlet.y + 160 })
    await editor.pick('fail')
    await page.keyboard.press('Escape')
  })
  await test.step('the + on a link puts a step into it', async () => {
    await editor.link('prompt', 'next', 'exec').getByLabel('Insert a step here').click()
    await editor.pick('checkpoint')
    await page.keyboard.press('Escape')
  })
  await editor.link('exec', 'next', 'prompt').getByLabel('Remove link').click()
  await editor.card('exec').click({ button: 'right' })
  await page.getByRole('menuitem', { name: 'Set as start' }).click()

  const flow = await editor.saved()
  expect(flow).toMatchObject({
    start: 'exec',
    steps: {
      prompt: { next: 'checkpoint' },
      checkpoint: { next: 'exec' },
      exec: { command: 'echo hi', error: 'fail' },
    },
  })
  expect(flow.steps.exec.next).toBeUndefined()
  expect(flow.steps.exec.at[0]).toBeLessThan(before[0] - 64)
  await page.reload()
  await expect(editor.card('exec')).toContainText('Start')
  await expect(editor.root.locator('[data-step]')).toHaveCount(4)
  await expect(editor.root.locator('.tw-wire')).toHaveCount(3)
  expect(await editor.saved()).toEqual(flow)
})

test('the canvas works from the keyboard, and only while it has the focus', async ({ dsh, page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  const editor = await EditorPage.open(page, dsh, CHAIN)
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  const ids = async () => Object.keys((await editor.saved()).steps)

  await editor.canvas.focus()
  await press('ArrowDown', 'ArrowDown')
  await page.locator('[data-composer-input]').click()
  await page.keyboard.type('a c l')
  await press('Backspace', 'Control+z')
  await editor.button('Rehearse').focus()
  await press('Delete', 'Backspace')
  expect((await editor.stored()).revision).toBe(1)

  await editor.canvas.focus()
  await press('Delete')
  expect((await editor.saved()).steps).toMatchObject({ first: { next: 'third' } })
  expect((await editor.stored()).document.text).toMatch(/# Greets twice[\s\S]*Hello # politely/)
  await press('Control+z')
  await editor.saved()
  expect((await editor.stored()).document.text).toBe(CHAIN)
  await press('Control+Shift+z')
  expect(await ids()).toEqual(['first', 'third'])
  await press('Control+z')

  await press('ArrowDown', 'c', 'c', 'ArrowDown', 'ArrowDown', 'Enter', 'Shift+ArrowRight')
  const { steps } = await editor.saved()
  expect(steps.first.error).toBe('third')
  expect(steps.third.at[0]).toBe(steps.second.at[0] + 16)
  await press('Control+d')
  expect(await ids()).toContain('third2')
  await press('Delete', 'f')

  await test.step('an area is selected, and copied as flow text', async () => {
    const [top, bottom] = [await middleOf(editor.card('first')), await middleOf(editor.card('second'))]
    await page.keyboard.down('Shift')
    await editor.drag({ x: top.x - 180, y: top.y }, bottom)
    await page.keyboard.up('Shift')
    await press('Control+c')
    await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toMatch(/^steps:\n {2}first:/)
    await press('Control+v')
    await expect.poll(ids).toEqual(['first', 'second', 'third', 'first2', 'second2'])
    expect((await editor.saved()).steps).toMatchObject({
      first2: { next: 'second2' },
      second2: { text: 'Again: {up.first2.text}' },
    })
  })

  const untidy = (await editor.saved()).steps.third.at
  await press('l')
  expect((await editor.saved()).steps.third.at).not.toEqual(untidy)
})

test('keys, a paste and Start wait for an edit that waits for the engine', async ({ dsh, model, page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  const editor = await EditorPage.open(page, dsh, 'steps: { ask: { kind: prompt, text: Hello } }')
  const release = await editor.holdRequests('flow.rename')
  await editor.canvas.focus()
  for (const key of ['ArrowDown', 'Control+d', 'Delete', 'ArrowDown', 'Control+c', 'Control+v'])
    await page.keyboard.press(key)
  await expect(editor.root.locator('.tw-editor-saved')).toHaveAttribute('data-state', 'saving')
  release()
  expect(Object.keys((await editor.saved()).steps)).toEqual(['ask', 'ask2'])

  await editor.canvas.focus()
  await page.keyboard.press('Control+z')
  await editor.card('ask').click()
  await editor.inspector.getByText('Links and id').click()
  const rename = await editor.holdRequests('flow.rename')
  await editor.field('Step id').fill('greet')
  await editor.button('Start').click()
  rename()
  await expect(editor.card('greet')).toHaveAttribute('data-state', 'done')
  expect(await model.prompts({ session: editor.session.id }, 1)).toEqual(['Hello'])
})

test('a run takes inputs, is rehearsed, is edited while paused, and shows output as text', async ({
  dsh,
  model,
  page,
}) => {
  const editor = await EditorPage.open(
    page,
    dsh,
    `inputs: { topic: { type: string } }
steps:
  ask: { kind: prompt, text: "Write on {{topic}}", next: more }
  more: { kind: prompt, text: Old words }`,
  )
  const dialog = page.getByRole('dialog', { name: 'Inputs' })
  await editor.button('Rehearse').click()
  await dialog.getByRole('button', { name: 'Rehearse' }).click()
  await expect(dialog).toContainText('Fill this in')
  await dialog.getByLabel('topic').fill('otters')
  await page.keyboard.press('Control+Enter')
  await expect(editor.card('ask')).toContainText('Write on otters')
  await editor.expectRun('done')
  expect(await model.requests({ session: editor.session.id })).toEqual([])

  const held = await model.hold('Write on otters')
  await editor.button('Start').click()
  await dialog.getByRole('button', { name: 'Start' }).click()
  await held.arrived()
  await editor.button('Pause').click()
  await held.release('<img src=x onerror="document.title=1"><b>bold</b>')
  await expect(editor.card('ask')).toContainText('<b>bold</b>')
  await expect(editor.root.locator('img, b')).toHaveCount(0)

  await editor.card('more').dblclick()
  await editor.field('Prompt').fill('New words')
  await editor.button('Resume').click()
  await editor.expectRun('done')

  await editor.card('more').click({ button: 'right' })
  await page.getByRole('menuitem', { name: 'Run from here' }).click()
  await dialog.getByRole('button', { name: 'Start' }).click()
  expect(await model.prompts({ session: editor.session.id }, 3)).toEqual(['Write on otters', 'New words', 'New words'])
})

test('a run says what it needs: a higher budget, then an answer, and can be stopped', async ({ dsh, model, page }) => {
  const editor = await EditorPage.open(
    page,
    dsh,
    `budget: { tokens: 100 }
steps:
  spend: { kind: prompt, text: Spend, next: ask }
  ask: { kind: prompt, text: Ask me }`,
  )
  await model.on('Spend', { text: 'Spent', usage: { input: 500, output: 100 } })
  await model.on('Ask me', {
    tools: [
      {
        name: 'ask_user_question',
        args: { questions: [{ id: 'q', question: 'Which?', options: [{ label: 'A' }, { label: 'B' }] }] },
      },
    ],
  })
  await editor.button('Start').click()
  await editor.button('Raise the budget').click()
  await page.getByRole('dialog').getByLabel('Tokens').fill('100000')
  await page.keyboard.press('Enter')
  await expect(editor.card('ask').getByRole('button', { name: 'Waiting for a person' })).toBeVisible()
  await page.setViewportSize({ width: 420, height: 800 })
  await editor.settled()
  await editor.button('Open session').click()
  await page.locator('[data-question-key]').getByRole('radio').first().click()
  await page.getByRole('button', { name: 'Open right sidebar' }).click()
  await editor.button('Stop').click()
  await editor.expectRun('stopped')
})
