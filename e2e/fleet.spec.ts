import { expect, test } from './support/index.ts'
import { chain, runIn, settled, startRun } from './support/runs.ts'
import { enrol } from './support/sessions.ts'
import { openFleet } from './support/views.ts'

/** A session that has had a turn, as DSH lists no others. */
async function titled(dsh, title, cwd) {
  const session = await dsh.newSession({ cwd })
  await dsh.turn(session, 'Hello')
  await dsh.rpc('session/rename', { request: { sessionId: session.id, title } })
  return session
}

function send(dsh, from, to, ...texts) {
  const steps = Object.fromEntries(texts.map((text, index) => [`send${index}`, { kind: 'send', to, text }]))
  return startRun(dsh, { steps: chain(steps) }, { caller: from.id, inSession: true }).then((run) => settled(dsh, run))
}

const items = (page, region) => page.getByRole('region', { name: region, exact: true }).getByRole('listitem')
const member = (page, name) => page.getByRole('listitem', { name, exact: true })

test('sessions of the workspace are named, linked and watched, and a dead letter is retried', async ({
  dsh,
  model,
  page,
}) => {
  const lead = await titled(dsh, 'Plan the release')
  const worker = await titled(dsh, 'Write the docs', lead.cwd)
  await titled(dsh, 'Another project')
  await dsh.open(page, lead)
  await openFleet(page)
  const dialog = page.getByRole('dialog')

  await page.getByRole('button', { name: 'Add session' }).click()
  await expect(dialog.getByRole('option')).toHaveText(['Write the docs', 'This session: Plan the release'])
  await dialog.getByLabel('Alias').fill('writer')
  await dialog.getByLabel('Role').fill('Documentation')
  await dialog.getByLabel('Role').press('Enter')
  await expect(member(page, 'writer')).toContainText(
    /Documentation.*Idle · deepseek-flash · \d+ tokens · Write the docs/,
  )

  await page.getByRole('button', { name: 'Add session' }).click()
  await dialog.getByLabel('Alias').fill('writer')
  await dialog.getByRole('button', { name: 'Add' }).click()
  await expect(dialog.getByRole('alert')).toContainText('Another session of this fleet is called `writer`')
  await dialog.getByLabel('Alias').fill('lead')
  await dialog.getByRole('button', { name: 'Add' }).click()

  await page.getByRole('button', { name: 'Add link' }).click()
  await dialog.getByLabel('Kind').selectOption('Wait')
  await dialog.getByRole('button', { name: 'Add' }).click()
  await expect(items(page, 'Links')).toHaveText([/writer.*lead.*Wait/])
  await page.getByRole('button', { name: 'Remove the link from writer to lead' }).click()

  const working = await model.hold('Draft it')
  await send(dsh, lead, 'writer', 'Draft it')
  await expect(member(page, 'writer')).toContainText('Running')
  await expect(items(page, 'Links')).toHaveText([/lead.*writer.*Send/])
  await working.release({ text: 'Drafted', usage: { input: 5000, output: 0 } })
  await expect(member(page, 'writer')).toContainText(/Idle.*5K tokens/)

  await dsh.rpc('workspace/archiveSession', { request: { sessionId: worker.id } })
  await send(dsh, lead, 'writer', 'First', 'Unwanted', 'Last')
  const waiting = items(page, 'Waiting messages')
  await expect(waiting).toHaveText([/Undeliverable.*First/, /Pending.*Unwanted/, /Pending.*Last/])
  await expect(member(page, 'writer')).toContainText(/Archived.*Queue blocked/)
  expect((await dsh.call('recovery.list')).turns).toEqual([])
  await waiting.nth(1).getByRole('button', { name: 'Drop' }).click()
  await expect(waiting).toHaveCount(2)
  await dsh.rpc('workspace/unarchiveSession', { request: { sessionId: worker.id } })
  await waiting.getByRole('button', { name: 'Retry' }).click()
  await expect(waiting).toHaveCount(0)
  expect(await model.prompts({ session: worker.id }, 4)).toEqual(['Hello', 'Draft it', 'First', 'Last'])

  await page.getByRole('button', { name: 'Actions for writer' }).click()
  await page.getByRole('menuitem', { name: 'Edit' }).click()
  await dialog.getByLabel('Alias').fill('作者')
  await dialog.getByRole('button', { name: 'Save' }).click()
  await page.getByRole('button', { name: 'Actions for 作者' }).click()
  await page.getByRole('menuitem', { name: 'Remove from fleet' }).click()
  await expect(items(page, 'Sessions')).toHaveCount(1)
  expect((await dsh.call('fleet.get', { session: lead.id })).fleet.links).toEqual([])
})

test('Stop all halts this workspace and no other', async ({ dsh, model, page }) => {
  const busyWorkspace = async () => {
    const lead = await titled(dsh, 'Lead')
    const worker = await titled(dsh, 'Worker', lead.cwd)
    await enrol(dsh, worker, worker, 'worker')
    const turn = await model.hold({ session: worker.id })
    const steps = chain({
      now: { kind: 'send', to: 'worker', text: 'Now' },
      later: { kind: 'send', to: 'worker', text: 'Then' },
      reply: { kind: 'wait', for: 'worker' },
    })
    const run = await startRun(dsh, { steps }, { caller: lead.id, inSession: true })
    await Promise.all([turn.arrived(), runIn(dsh, run, 'waiting')])
    return { lead, worker, turn, run }
  }
  const [here, elsewhere] = [await busyWorkspace(), await busyWorkspace()]
  await dsh.open(page, here.lead)
  await openFleet(page)
  await expect(member(page, 'worker')).toContainText(/Running.*1 waiting/)

  await page.getByRole('button', { name: 'Stop all' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Stop all' }).click()
  await expect(page.getByText('Runs paused: 1. Messages dropped: 1.')).toBeVisible()
  await expect(member(page, 'worker')).toContainText('Idle')
  await runIn(dsh, here.run, 'paused')

  await elsewhere.turn.release('Done')
  await settled(dsh, elsewhere.run)
  const prompts = ({ worker }) => model.prompts({ session: worker.id })
  expect(await prompts(elsewhere)).toEqual(['Hello', 'Now', 'Then'])
  expect(await prompts(here)).toEqual(['Hello', 'Now'])
})
