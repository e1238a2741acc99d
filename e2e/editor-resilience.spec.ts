import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'

const ONE = 'steps: { ask: { kind: prompt, text: One } }'

/** Lets a test cut the page's socket and refuse its requests, as a lost network would. */
async function network(page) {
  const sockets = []
  let down = false
  await page.routeWebSocket(/./, (socket) => {
    if (down) return socket.close()
    sockets.push(socket, socket.connectToServer())
  })
  await page.route('**/turnwise/call', (route) => (down ? route.abort() : route.fallback()))
  return {
    async cut() {
      down = true
      await Promise.all(sockets.splice(0).map((socket) => socket.close()))
    },
    mend() {
      down = false
    },
  }
}

test('five tabs stay live, and none polls', async ({ dsh, page, context }) => {
  test.slow()
  const first = await EditorPage.open(page, dsh, ONE)
  const requests = []
  const others = []
  for (let tab = 0; tab < 4; tab++) {
    const other = new EditorPage(await context.newPage(), dsh, first.session)
    await other.page.goto(dsh.url)
    others.push(other)
  }
  for (const other of others) {
    await other.page.locator('.tw-foot').click()
    await expect(other.card('ask')).toContainText('One')
    other.page.on('request', (request) => request.url().includes('/api/turnwise/') && requests.push(request.postData()))
  }
  await first.card('ask').dblclick()
  await first.field('Prompt').fill('Two')
  for (const other of others) await expect(other.card('ask')).toContainText('Two')
  await first.button('Start').click()
  for (const other of others) await other.expectRun('done')
  // Each tab asks once for the flow that the run has.
  await expect.poll(() => requests).toEqual(others.map(() => expect.stringContaining('run.flow')))
})

test("edits made while cut off are kept, and never replace another's save unasked", async ({
  dsh,
  page,
  pageErrors,
}) => {
  const line = await network(page)
  const editor = await EditorPage.open(page, dsh, ONE)
  const storedText = async () => (await editor.stored()).document.flow.steps.ask.text
  await editor.card('ask').dblclick()

  await line.cut()
  await expect(editor.root).toContainText('The connection to DSH is lost')
  await editor.field('Prompt').fill('Offline')
  await expect(editor.root).toContainText('Your latest edits are not saved')
  await editor.root.getByRole('tab', { name: 'Fleet' }).click()
  await editor.root.getByRole('tab', { name: 'Flow' }).click()
  await expect(editor.card('ask')).toContainText('Offline')
  line.mend()
  await expect.poll(storedText).toBe('Offline')
  await expect(editor.root).not.toContainText('The connection to DSH is lost')

  await line.cut()
  await editor.field('Prompt').fill('Mine')
  await dsh.call('session.save', { session: editor.session.id, source: { text: ONE.replace('One', 'Theirs') } })
  line.mend()
  await expect(editor.root).toContainText('This flow was changed somewhere else')
  expect(await storedText()).toBe('Theirs')
  await editor.button('Keep mine').click()
  await expect.poll(storedText).toBe('Mine')

  expect(pageErrors.splice(0).filter((error) => !/ERR_FAILED|WebSocket|connection/i.test(error))).toEqual([])
})

test("a view that crashes leaves DSH's page working, and can be tried again", async ({ dsh, page, pageErrors }) => {
  await dsh.open(page)
  await page.evaluate(() => {
    const { groupBy } = Map
    Map.groupBy = () => {
      throw new Error('broken on purpose')
    }
    window.mend = () => Object.assign(Map, { groupBy })
  })
  await page.locator('.tw-foot').click()
  await expect(page.getByRole('alert').filter({ hasText: 'stopped working' })).toContainText('broken on purpose')
  await page.locator('[data-composer-input]').click()
  await page.keyboard.type('still here')
  await expect(page.locator('[data-composer-input]')).toHaveText('still here')
  await page.evaluate(() => void window.mend())
  await page.getByRole('button', { name: 'Try again' }).click()
  await expect(page.getByRole('button', { name: 'Add step' })).toBeVisible()
  expect(pageErrors.splice(0).filter((error) => !error.includes('broken on purpose'))).toEqual([])
})

test.describe(() => {
  test.use({ privateDsh: { env: { TURNWISE_ENGINE: '/nowhere/turnwise' } }, locale: 'zh-CN' })

  test('with the engine missing, DSH works and the tab says what is wrong', async ({ dsh, page }) => {
    const session = await dsh.open(page)
    await page.getByRole('button', { name: '会话流程' }).click()
    const alert = new EditorPage(page, dsh, session).root.getByRole('alert')
    await expect(alert).toContainText('无法启动位于')
    await expect(alert).toContainText('/nowhere/turnwise')
    await expect(page.locator('[data-composer-input]')).toBeEditable()
  })
})
