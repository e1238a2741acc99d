// What a run has made, on its page.
import { readFileSync } from 'node:fs'
import { expect, test } from './support/index.ts'
import { settled, startRun } from './support/runs.ts'
import { PIXEL } from './support/samples.ts'
import { button, openRun, pickFromMenu, stepRow, tab } from './support/views.ts'

async function downloaded(page, click: () => Promise<unknown>): Promise<string> {
  const downloading = page.waitForEvent('download')
  await click()
  return readFileSync(await (await downloading).path(), 'utf8')
}

test('rows are a table that is sorted, paged and downloaded, and written files open as text', async ({ dsh, page }) => {
  const lines = Array.from({ length: 20_000 }, (_, n) => `${n},<b>ticket ${n}</b>`)
  const markup = '<img src=x onerror="document.title = 1"> 报告'
  const steps = [
    { id: 'tickets', kind: 'read', path: 'tickets.csv' },
    { id: 'report', kind: 'write', path: 'out/report.html', text: markup },
    { id: 'draw', kind: 'exec', command: `echo ${PIXEL} | base64 -d > {run.dir}/chart.png` },
  ]
  const cwd = dsh.folder({ 'tickets.csv': ['id,title', ...lines].join('\n') })
  const run = await startRun(dsh, { steps }, { cwd })
  await settled(dsh, run)
  await dsh.open(page)
  const panel = await openRun(page, run)
  const dialog = page.getByRole('dialog')

  const files = panel.getByRole('region', { name: 'Files' })
  await button(files, 'out/report.html').click()
  await expect(dialog.locator('pre')).toHaveText(markup)
  expect(await downloaded(page, () => button(dialog, 'Download').click())).toBe(markup)
  await page.keyboard.press('Escape')
  await button(files, 'chart.png').click()
  await expect(dialog.getByRole('img', { name: 'chart.png' })).toHaveJSProperty('naturalWidth', 1)
  await page.keyboard.press('Escape')

  await stepRow(panel, 'tickets').click()
  const table = panel.getByRole('table', { name: 'rows' })
  const firstRow = table.locator('tbody tr').first().getByRole('cell')
  await expect(firstRow).toHaveText(['0', '<b>ticket 0</b>'])
  await expect(table.getByRole('row')).toHaveCount(51)
  await button(table, 'id').click()
  await expect(table.getByRole('columnheader', { name: 'id' })).toHaveAttribute('aria-sort', 'ascending')
  await button(table, 'id').click()
  await expect(firstRow.first()).toHaveText('19999')
  await button(panel, 'Last rows').click()
  await expect(firstRow.first()).toHaveText('49')
  await expect(panel).toContainText('19,951–20,000 of 20,000 rows')

  const menu = panel.getByTitle('Download all rows, in this order')
  const file = await downloaded(page, () => pickFromMenu(menu, 'CSV file'))
  expect(file.trim().split(/\r?\n/)).toEqual(['id,title', ...lines.toReversed()])
  await tab(panel, 'JSON').click()
  await expect(panel).toContainText('"title": "<b>ticket 0</b>"')
})

test('skipped steps, the steps of an item and the closing steps show what they did', async ({ dsh, page }) => {
  const text = `
steps:
  - { id: never, kind: transform, expr: "1", when: "false" }
  - id: all
    kind: each
    items: "[0, 1]"
    do:
      - { id: first, kind: transform, template: "got {item}" }
      - { id: second, kind: transform, expr: "[1][item] + 1" }
on_failure: [{ id: tell, kind: transform, template: "{error.step} broke" }, { id: hold, kind: checkpoint }]
finally: { kind: transform, template: tidied }`
  const run = await startRun(dsh, {}, { target: { source: { text } } })
  await dsh.open(page)
  const panel = await openRun(page, run)
  const details = panel.getByRole('complementary', { name: 'Details' })
  const inner = details.getByRole('listbox', { name: 'Steps' }).getByRole('option')
  await expect(panel).toContainText('The run has failed, and its closing steps are at work')
  await button(panel, 'Continue').click()
  await expect(stepRow(panel, 'Finally')).toContainText('tidied')
  await expect(stepRow(panel, 'never').getByRole('img', { name: 'Skipped' })).toBeVisible()

  await stepRow(panel, 'On failure').click()
  await expect(inner).toHaveText([/tell.*all broke/, /hold/])
  await expect(button(details, 'Fork from here')).toBeHidden()

  await stepRow(panel, 'Failed all').click()
  await details.getByRole('listbox', { name: 'Items' }).getByRole('option', { name: '[1]' }).click()
  await expect(inner).toHaveText([/first.*got 1/, /second/])
  await expect(inner.last()).toHaveAttribute('aria-selected', 'true')
})
