// Finding a run again, and answering it on a small screen.
import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'
import { runIn, settled, startInSession, startRun } from './support/runs.ts'
import { enrol } from './support/sessions.ts'
import { button, heading, openFleet, openPanel, pickFromMenu, tab } from './support/views.ts'

test.use({ viewport: { width: 1366, height: 768 } })

const dockOf = (page) => page.getByRole('list', { name: 'Runs of this session' })
const textFields = (...names) => Object.fromEntries(names.map((name) => [name, { type: 'string', description: name }]))

test('a run that waits in a session with no message is found again, and has an address', async ({ dsh, page }) => {
  const hidden = await dsh.newSession()
  const steps = [{ kind: 'checkpoint', note: 'Go on?' }]
  const run = await startRun(dsh, { name: 'Out of sight', steps }, { caller: hidden.id })
  await runIn(dsh, run, 'waiting')
  await dsh.open(page)
  await expect(page.getByTitle('A run needs you')).toBeVisible()
  const panel = await openPanel(page)
  await expect(button(panel, 'Answer')).toBeVisible()
  await tab(panel, 'Runs').click()
  await panel.getByRole('button', { name: run.id }).click()
  await expect(page).toHaveURL(`${dsh.url}/#turnwise/run/${run.id}`)

  await page.reload()
  await expect(heading(panel)).toContainText('Out of sight')
  await button(panel, 'Session that started it').click()
  await expect(page).toHaveURL(`${dsh.url}/`)
  await button(dockOf(page), 'Continue').click()
  await settled(dsh, run)

  await page.goto(`${dsh.url}/#turnwise/flow/report-protocol`)
  await expect(heading(panel)).toContainText('Hand off and wait for a report')
})

test('a checkpoint is shown once, keeps what was typed, and has its buttons in view', async ({ dsh, page }) => {
  const session = await dsh.newSession()
  const form = { ...textFields(...'abcdefghijklmno'), extra: { required: false } }
  const run = await startInSession(dsh, session, {
    both: { kind: 'transform', expr: '1', next: ['long', 'short'] },
    long: { kind: 'checkpoint', note: 'A long form', form },
    short: { kind: 'checkpoint', note: 'A short one' },
  })
  await runIn(dsh, run, 'waiting')
  await dsh.open(page, session)
  const dock = dockOf(page)
  const first = page.getByRole('textbox', { name: 'a', exact: true })
  await expect(dock).toContainText('A long form')
  await expect(button(dock, 'Continue')).toBeInViewport({ ratio: 1 })

  await first.fill('typed')
  await button(dock, 'Next checkpoint').click()
  await expect(dock).toContainText('A short one')
  await button(dock, 'Next checkpoint').click()
  await expect(first).toHaveValue('typed')

  const extra = dock.getByRole('textbox', { name: 'Value' })
  await extra.fill('some words')
  for (const type of ['Number', 'Text']) await pickFromMenu(button(dock, 'Type of value'), type)
  await expect(extra).toHaveValue('some words')

  await button(page, 'Session flow').click()
  const editor = new EditorPage(page, dsh, session)
  await expect(editor.root.getByText('A long form').first()).toBeVisible()
  await expect(button(page, 'Continue')).toHaveCount(1)
  await expect(button(editor.root, 'Continue')).toBeInViewport({ ratio: 1 })
  await expect(first).toHaveValue('typed')
  await dsh.call('run.stop', { id: run.id })

  await test.step('a long alias leaves room for a short one', async () => {
    const other = await dsh.newSession({ cwd: session.cwd })
    await enrol(dsh, session, session, 'lead')
    await enrol(dsh, session, other, 'reviewer-of-the-long-documents-'.repeat(2))
    await dsh.call('fleet.link', { session: session.id, link: { from: session.id, to: other.id, kind: 'send' } })
    await page.setViewportSize({ width: 900, height: 768 })
    await openFleet(page)
    const lead = page.getByRole('region', { name: 'Links' }).getByText('lead', { exact: true })
    await expect.poll(() => lead.evaluate((name) => name.scrollWidth - name.clientWidth)).toBe(0)
  })
})
