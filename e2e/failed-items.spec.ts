import { expect, test } from './support/index.ts'
import { addToLibrary, settled, startRun } from './support/runs.ts'
import { callTools } from './support/tools.ts'
import { heading, openPanel, tab } from './support/views.ts'

test('items that failed inside a call show in the dock, the list, the run page and the tools', async ({
  dsh,
  page,
}) => {
  const each = { kind: 'each', items: 'range(10) | list', collect: 'settled' }
  const inner = await addToLibrary(dsh, { steps: [{ ...each, do: { kind: 'transform', expr: '[1][item] + 1' } }] })
  const outer = await addToLibrary(dsh, { steps: [{ kind: 'call', flow: inner }] })
  const session = await dsh.newSession()
  const run = await startRun(dsh, outer, { caller: session.id })
  await settled(dsh, run)
  const [status] = await callTools(dsh, session, ['pipeline_run_status', { run_id: run.id }])
  expect(status.run).toMatchObject({ state: 'done', failedItems: 9 })

  await dsh.open(page, session)
  await expect(page.locator('.tw-runs-dock')).toContainText('Done · 9 failed')
  const panel = await openPanel(page, 'Runs')
  await expect(panel).toContainText('Done · 9 failed')
  await panel.getByRole('button', { name: run.id }).click()
  await expect(heading(panel)).toContainText('Done · 9 failed')
  await expect(panel.getByRole('listbox', { name: 'Timeline' })).toContainText('9 failed')
  await expect(panel.getByRole('option').getByRole('img', { name: 'Done · 9 failed' })).toBeVisible()
  await tab(panel, 'Canvas').click()
  await expect(panel.locator('[data-step] .tw-badge')).toHaveAttribute('data-tw-tone', 'warn')
})
