// Notices, windows and the published prices, as the page has them.
import { text } from 'node:stream/consumers'
import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'
import { runIn, settled, startRun } from './support/runs.ts'
import { serve } from './support/server.ts'
import { savedSettings, withSettings } from './support/settings.ts'
import { button, openRun, openSettings, tab } from './support/views.ts'

/** A server that takes JSON, and answers with `status`. */
async function channel() {
  const state = { url: '', status: 200, posts: [] as Record<string, string>[] }
  const origin = await serve(async (request, response) => {
    state.posts.push(JSON.parse(await text(request)))
    response.writeHead(state.status).end()
  })
  state.url = `${origin}/hook`
  return state
}

/** Hours that begin in half a day. */
function closedWindow(): string {
  const hour = (new Date().getUTCHours() + 12) % 24
  return `${hour}:00-${hour}:30 UTC`
}

test('the channel of the settings takes a test, links to a run, and says when it refuses a notice', async ({
  dsh,
  page,
}) => {
  const chat = await channel()
  await withSettings(dsh, { notify: {} }, async () => {
    await dsh.open(page)
    const form = (await openSettings(page)).getByRole('group', { name: 'Notices', exact: true })
    const url = form.getByLabel('URL', { exact: true })
    await url.fill('https://chat.invalid/hook/pasted')
    await url.press('Enter')
    await expect(form.getByRole('alert')).toContainText('URL is a secret')
    expect((await savedSettings(dsh))?.notify).toEqual({})
    await url.fill(chat.url)
    await url.press('Enter')
    await button(form, 'Send a test').click()
    await expect(form.getByText('The channel has taken the test.')).toBeVisible()
    expect(chat.posts).toMatchObject([{ event: 'test' }])

    chat.status = 404
    const run = await startRun(dsh, { steps: [{ kind: 'fail', message: 'It broke' }] })
    await expect(form.getByText(/could not be sent/)).toBeVisible()
    const [, notice] = chat.posts
    expect(notice).toMatchObject({ event: 'failed', url: new URL(`/#turnwise/run/${run.id}`, page.url()).href })
    await page.goto(notice.url)
    await expect(page.locator('.tw-panel').getByText('the server answered 404 Not Found')).toBeVisible()
  })
})

test('the editor sets a channel and a window', async ({ dsh, page }) => {
  const chat = await channel()
  const editor = await EditorPage.open(page, dsh, 'steps: [{ kind: prompt, text: Work }]')
  await editor.button('Flow settings').click()
  await editor.inspector.getByText('Window', { exact: true }).click()
  await tab(editor.inspector, 'Given hours').click()
  await editor.field('Hours').fill('nights')
  await expect(editor.inspector.getByText(/is neither days nor a time/)).toBeVisible()
  await tab(editor.inspector, 'Off-peak').click()
  await editor.inspector.getByText('Notices', { exact: true }).click()
  await editor.field('Channel’s URL').fill(chat.url)
  await editor.inspector.getByRole('switch', { name: 'Is done' }).click()
  await editor.button('Send a test').click()
  await expect(editor.inspector.getByText('The channel has taken the test.')).toBeVisible()
  expect(await editor.saved()).toMatchObject({
    window: 'off-peak',
    notify: { url: chat.url, on: ['waiting', 'paused', 'failed', 'done'] },
  })
})

test('a run waits for its window until a person lets it go, and has a cost with no prices set', async ({
  dsh,
  model,
  page,
}) => {
  await model.on('Work', { text: 'Done', usage: { input: 10_000, output: 1000 } })
  const run = await startRun(dsh, { window: closedWindow(), steps: [{ kind: 'agent', text: 'Work' }] })
  await runIn(dsh, run, 'waiting')
  await dsh.open(page)
  const panel = await openRun(page, run)
  await expect(panel.getByText(/Model steps wait for their window/)).toBeVisible()
  expect(await model.requests()).toEqual([])
  await button(panel, 'Go now').click()
  const { cost = 0 } = (await settled(dsh, run)).run.usage
  // In the peak hours, or outside them.
  expect(['0.0042', '0.0021']).toContain(cost.toFixed(4))
})
