// Editing, retrying and limiting a run from its page.
import { expect, test } from './support/index.ts'
import { addToLibrary, runIn, settled, startRun, visitsOf } from './support/runs.ts'
import { ask } from './support/samples.ts'
import { button, heading, openRun, pickFromMenu, stepRow, tab } from './support/views.ts'

async function rewrite(page, item: string, text: string): Promise<void> {
  const dialog = page.getByRole('dialog')
  await pickFromMenu(button(heading(page), 'More'), item)
  await button(dialog, 'YAML').click()
  await dialog.getByLabel('The flow as YAML').click()
  await page.keyboard.press('ControlOrMeta+a')
  await page.keyboard.insertText(text)
}

test('a run is edited at work and on resume, asks for a new input, and keeps its flow', async ({ dsh, page }) => {
  const gate = '{ id: gate, kind: checkpoint }'
  const source = { text: `steps: [${gate}]` }
  const { entry } = await dsh.call('library.create', { name: 'Kept flow', source })
  const run = await startRun(dsh, entry.id)
  await runIn(dsh, run, 'waiting')
  await dsh.open(page)
  const panel = await openRun(page, run)
  const dialog = page.getByRole('dialog')

  await rewrite(page, 'Edit while it runs…', `steps: [${gate}, { id: added, kind: transform, expr: "[1][1] + 1" }]`)
  await button(dialog, 'Apply').click()
  await expect(heading(panel)).toContainText('Edited')
  await button(panel, 'Continue').click()
  await expect(stepRow(panel, 'Failed added')).toContainText('Revision 1')

  const greeting = '{ id: added, kind: transform, template: "Hello {input.who}" }'
  await rewrite(page, 'Resume with an edited flow…', `steps: [${gate}, ${greeting}]`)
  await button(dialog, 'Resume').click()
  await dialog.getByRole('region', { name: 'The edited flow takes new inputs' }).getByLabel('who').fill('Ada')
  await button(dialog, 'Resume').click()
  await expect(stepRow(panel, 'Done added')).toContainText('Revision 2')
  await expect(stepRow(panel, 'gate')).toContainText('Original')
  const ended = await settled(dsh, run)
  expect(ended).toMatchObject({ output: { output: 'Hello Ada' }, run: { flow: { id: entry.id, name: 'Kept flow' } } })

  await tab(panel, 'Canvas').click()
  await expect(panel.locator('[data-step]')).toHaveCount(2)
  await panel.getByLabel('Revision of the flow').selectOption('Original')
  await expect(panel.locator('[data-step]')).toHaveCount(1)

  await test.step('a sub-run is mended, and its failed items retried, from its own page', async () => {
    const each = (expr) => ({
      id: 'all',
      kind: 'each',
      items: '[0, 1]',
      collect: 'settled',
      do: { kind: 'transform', expr },
    })
    const inner = await addToLibrary(dsh, { steps: [each('[1][item] + 1')] })
    const outer = await startRun(dsh, { steps: [{ kind: 'call', flow: inner }] })
    await settled(dsh, outer)
    await openRun(page, outer)
    await expect(button(panel, 'Retry failed items')).toBeVisible()
    await openRun(page, { id: (await visitsOf(dsh, outer))[0].subRun })
    await expect(button(panel, 'Retry failed items')).toBeVisible()
    await rewrite(page, 'Resume with an edited flow…', JSON.stringify({ steps: [each('7')] }))
    await button(dialog, 'Resume').click()
    await expect(stepRow(panel, '2 of 2 done')).toBeVisible()
    expect((await settled(dsh, outer)).run.failedItems).toBeUndefined()
  })
})

test('a cleared budget field lifts its limit, and a wrong one says what to type', async ({ dsh, model, page }) => {
  await model.always({}, { text: 'ok', usage: { input: 500, output: 100 } })
  const id = await addToLibrary(dsh, { budget: { tokens: 100, time: '90s' }, steps: [ask('first'), ask('second')] })
  await dsh.open(page)
  await page.goto(`${dsh.url}/#turnwise/flow/${id}`)
  const panel = page.locator('.tw-panel')
  const dialog = page.getByRole('dialog')
  const latest = async () => (await dsh.call('run.list', { flow: id }))[0]

  await button(heading(panel), 'Run').click()
  await expect(dialog.getByLabel('Working minutes')).toHaveValue('1.5')
  await dialog.getByLabel('Working minutes').fill('-5')
  await button(dialog, 'Run').click()
  await expect(dialog).toContainText('Enter a number above 0')
  await dialog.getByLabel('Working minutes').fill('')
  await button(dialog, 'Run').click()
  await button(panel, 'Raise budget').click()
  expect((await latest()).budget).toEqual({ tokens: 100 })

  await dialog.getByLabel('Tokens').fill('')
  await dialog.getByLabel('Working minutes').fill('30')
  await button(dialog, 'Resume').click()
  await expect(heading(panel)).toContainText('Done')
  expect((await latest()).budget).toEqual({ time: '30m' })
})
