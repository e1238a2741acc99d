import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'

test('steps that have not started are changed and added while the run works, and none is sent half typed', async ({
  dsh,
  model,
  page,
}) => {
  const editor = await EditorPage.open(
    page,
    dsh,
    'steps: [{ id: first, kind: prompt, text: First }, { id: second, kind: prompt, text: Old }]',
  )
  const [first, second] = [await model.hold('First'), await model.hold('Changed')]
  await editor.button('Start').click()
  await first.arrived()

  await test.step('a step at work keeps its settings and its place', async () => {
    await expect(editor.card('first')).toHaveAttribute('data-state', 'running')
    await editor.card('first').click()
    await page.keyboard.press('Delete')
    await expect(page.locator('.tw-toast')).toContainText('“first” is at work')
    await editor.inspector.getByRole('tab', { name: 'Settings' }).click()
    await expect(editor.field('Model for this turn')).toBeDisabled()
  })

  await editor.canvas.press('ArrowDown')
  await editor.field('Prompt').fill('Changed')
  await expect(editor.root).toContainText('The run takes your edits when')
  await page.keyboard.press('Control+Enter')
  await editor.saved()
  await expect(editor.root).not.toContainText('The run takes your edits when')
  await first.release('One')
  await second.arrived()

  await test.step('a run that ends while a step is being typed goes on with it afterwards', async () => {
    await page.keyboard.press('a')
    await editor.pick('prompt')
    await page.keyboard.type('Half')
    await editor.saved()
    await second.release('Two')
    await editor.expectRun('done')
    await page.keyboard.type(' and whole')
    await page.keyboard.press('Control+Enter')
    await expect(editor.card('prompt')).toHaveAttribute('data-state', 'done')
    await editor.saved()
    await editor.expectRun('done')
  })

  await test.step('a step that is added after the end waits to be asked for', async () => {
    await page.keyboard.press('a')
    await editor.pick('prompt')
    await page.keyboard.type('Later')
    await page.keyboard.press('Control+Enter')
    await editor.saved()
    await editor.button('Run the added steps').click()
  })
  expect(await model.prompts({ session: editor.session.id }, 4)).toEqual([
    'First',
    'Changed',
    'Half and whole',
    'Later',
  ])
})
