import { expect, test, tool } from './support/index.ts'
import { delegate } from './support/tools.ts'

const treeOf = (page) => page.getByRole('tree', { name: 'Agent tree' })
const row = (page, name) => treeOf(page).getByRole('treeitem', { name, exact: true })
const names = (page) =>
  treeOf(page)
    .getByRole('treeitem')
    .evaluateAll((rows) =>
      rows
        .slice(1)
        .map((item) => item.ariaLabel)
        .sort(),
    )
const shows = (page, expected) => expect.poll(() => names(page)).toEqual(expected)
const openTree = (page) => page.getByRole('button', { name: /^Agent tree: / }).click()

test('the tree shows each agent live, and filters, folds, opens and stops them', async ({ dsh, model, page }) => {
  const session = await dsh.open(page)
  await model.on('Build it', delegate('Backend', 'Frontend'))
  await model.on('Be Backend.', delegate('Api', 'Database'))
  await model.on('Be Frontend.', delegate('Forms', 'Styles'))
  await model.on('Be Api.', { text: 'Done', usage: { input: 1000, output: 200, cacheRead: 300 } })
  await model.on('Be Styles.', { status: 401 })
  const [database, forms] = [await model.hold('Be Database.'), await model.hold('Be Forms.')]
  await dsh.turn(session, 'Build it')
  await Promise.all([database.arrived(), forms.arrived()])
  const { sessionId: fork } = await dsh.rpc('session/fork', { request: { sessionId: session.id } })

  await openTree(page)
  const everyone = ['Api', 'Backend', 'Database', 'Forms', 'Frontend', 'Styles']
  await shows(page, everyone)
  await expect(row(page, 'Api')).toContainText(/Done · Level 2 · deepseek-flash.*1\.5K/)
  await expect(row(page, 'Backend')).toContainText(/Level 1 · deepseek-flash · 2 subagents.*Σ 1\.\dK/)
  await expect(row(page, 'Styles')).toContainText('Failed')
  await expect(page.getByText(/^6 subagents · 2 running · [\d.]+K tokens$/)).toBeVisible()

  const filter = page.getByRole('combobox', { name: 'Show' })
  await filter.selectOption('Running')
  await shows(page, ['Backend', 'Database', 'Forms', 'Frontend'])
  await filter.selectOption('Failed')
  await shows(page, ['Frontend', 'Styles'])
  await filter.selectOption('All')
  await page.getByRole('button', { name: 'Collapse all' }).click()
  await shows(page, ['Backend', 'Frontend'])
  await row(page, 'Backend').press('ArrowRight')
  await shows(page, ['Api', 'Backend', 'Database', 'Frontend'])
  await page.getByRole('searchbox', { name: 'Find by name or model' }).fill('form')
  await shows(page, ['Forms', 'Frontend'])

  await page.reload()
  await shows(page, everyone)
  await expect(row(page, 'Api')).toContainText(/Done · Level 2 · deepseek-flash.*1\.5K/)
  await page.getByRole('button', { name: 'Stop Backend' }).click()
  await page
    .getByRole('dialog', { name: 'Stop Backend and its 2 subagents?' })
    .getByRole('button', { name: 'Stop' })
    .click()
  await expect(row(page, 'Database')).toContainText('Stopped')
  await expect(row(page, 'Forms')).toContainText('Running')
  await forms.release('The forms are ready')
  await expect(row(page, 'Forms')).toContainText('Done')

  await row(page, 'Forms').click()
  await expect(page.getByText('The forms are ready').first()).toBeVisible()
  await openTree(page)
  await expect(row(page, 'Forms')).toHaveAttribute('aria-selected', 'true')
  await shows(page, everyone)

  await dsh.open(page, { id: fork })
  await expect(page.getByText('Build it').first()).toBeVisible()
  await expect(page.getByRole('button', { name: /^Agent tree: / })).toBeHidden()
})

test('a backlog of messages to a busy agent is visible and can be cancelled', async ({ dsh, model, page }) => {
  const session = await dsh.open(page)
  await model.on('Delegate', delegate('Worker'))
  const busy = await model.hold('Be Worker.')
  await dsh.turn(session, 'Delegate')
  const worker = (await busy.arrived()).session
  await model.on('Pester', tool('agent_message', { agent_id: worker, message: 'Note <i>1</i>' }))
  await dsh.turn(session, 'Pester')
  for (let n = 2; n <= 50; n++) await dsh.call('message.send', { from: session.id, to: worker, text: `Note ${n}` })

  await openTree(page)
  await expect(row(page, 'Worker')).toContainText('50 waiting')
  await page.getByRole('tab', { name: 'Messages (50)' }).click()
  const waiting = page.getByRole('region', { name: 'Waiting messages' })
  await expect(waiting.getByRole('listitem').first()).toContainText(/Main.*Worker.*Pending.*Note <i>1<\/i>/)
  await waiting.getByRole('button', { name: 'Drop', exact: true }).first().click()
  await expect(page.getByRole('tab', { name: 'Messages (49)' })).toBeVisible()
  await waiting.getByRole('button', { name: 'Drop all' }).click()
  await expect(page.getByRole('dialog', { name: 'Drop 49 waiting messages?' })).toBeVisible()
  await dsh.call('message.send', { from: session.id, to: worker, text: 'The one that counts' })
  await page.getByRole('dialog').getByRole('button', { name: 'Drop all' }).click()
  await expect(waiting.getByRole('listitem')).toHaveCount(1)

  await busy.release('Done')
  const { messages } = await model.request({ session: worker, prompt: 'The one that counts' })
  expect(JSON.stringify(messages)).not.toContain('Note')
  await expect(waiting).toBeHidden()
  await expect(page.getByRole('region', { name: 'Recent messages' }).getByRole('listitem').first()).toContainText(
    /Delivered.*The one that counts/,
  )
})
