// The card in the corner that tells of a failed turn.

import { failureOf, OUTAGE, outcomes, said, scripted, turnEnds } from './support/failures.ts'
import { expect, test, tool } from './support/index.ts'
import { withSettings } from './support/settings.ts'

const corner = (page) => page.getByRole('status', { name: /^A turn failed/ })

test('the corner card says why, keeps out of the way, and continues once for two tabs', async ({
  dsh,
  model,
  page,
}) => {
  const shown = await dsh.open(page)
  await dsh.turn(shown, 'Hello')
  const other = await page.context().newPage()
  await dsh.open(other, shown)
  const composer = page.locator('[data-composer-input]')
  await composer.click()

  const failing = await scripted(dsh, { status: 400, text: 'No such <b>parameter</b>' }, 'Back')
  await dsh.rpc('session/rename', { request: { sessionId: failing.id, title: 'Nightly build' } })
  await dsh.turn(failing, 'Work')
  await expect(corner(page)).toContainText(/Nightly build.*No such <b>parameter<\/b>.*called the request invalid/)
  await expect(composer).toBeFocused()
  const [card, seat] = [await corner(page).boundingBox(), await page.locator('[data-composer-seat]').boundingBox()]
  expect(card.y + card.height).toBeLessThanOrEqual(seat.y)

  await model.on({ session: shown.id }, tool('ask_user_question', { questions: [{ id: 'q', question: 'Sure?' }] }))
  await dsh.prompt(shown, 'Ask me')
  await expect(page.locator('[data-question-key]')).toBeVisible()
  await expect(corner(page)).toBeHidden()
  await dsh.cancel(shown)

  const buttons = await Promise.all(
    [page, other].map((tab) => corner(tab).getByRole('button', { name: 'Confirm and continue' }).elementHandle()),
  )
  await Promise.all(buttons.map((button) => button.evaluate((element) => [element.click(), element.click()])))
  expect(await outcomes(dsh, failing, 2)).toEqual(['error', 'completed'])
  for (const tab of [page, other]) await expect(corner(tab)).toBeHidden()
  await other.close()
  await dsh.turn(failing, 'Last')
  expect(await said(dsh, failing)).toEqual(['Work', '>', 'Last'])
  expect((await model.request({ session: failing.id }, 2)).prompt).toBe('Work\nContinue')

  await withSettings(dsh, { autoContinue: false }, async () => {
    const sessions = [await scripted(dsh, ...OUTAGE), await scripted(dsh, { status: 401 })]
    for (const session of sessions) await dsh.turn(session, 'Work')
    await expect(corner(page)).toContainText(/Automatic continuing is off.*1 \/ 2/)
    await corner(page).getByRole('button', { name: 'Later' }).click()
    await expect(corner(page)).toContainText('refused the API key')
    const archiving = { request: { sessionId: sessions[1].id } }
    await dsh.rpc('workspace/archiveSession', archiving)
    await expect(corner(page), 'an archived session has no card').toBeHidden()
    await dsh.rpc('workspace/unarchiveSession', archiving)
    await expect(corner(page)).toBeVisible()
    await composer.press('Escape')
    await expect(corner(page)).toBeHidden()
    for (const session of sessions) expect(await said(dsh, session)).toEqual(['Work'])
  })
})

test.describe('in Chinese', () => {
  test.use({ locale: 'zh-CN' })

  test('a rate limit counts down, and can be cut short or called off', async ({ dsh, model, page }) => {
    const limited = { status: 429, retryAfter: 600 }
    const session = await dsh.open(page, await scripted(dsh, limited, limited))
    await dsh.turn(session, 'Work')
    const timer = page.getByRole('timer')
    await expect(timer).toHaveText(/速率限制，将在 9:\d\d 后继续/)
    await expect(timer).not.toHaveText(await timer.textContent())
    await page.keyboard.press('Escape')

    await page.getByRole('button', { name: '立即继续' }).click()
    expect((await model.request({ session: session.id }, 2)).prompt).toBe('Work\n继续')
    const [, { seq }] = await turnEnds(dsh, session, 2)
    await expect.poll(() => failureOf(dsh, session)).toMatchObject({ seq })
    await page.getByRole('button', { name: '不再继续' }).click()
    await expect(timer).toBeHidden()
    expect(await failureOf(dsh, session)).toBeUndefined()
  })
})

test('the card of a continue that goes to a fallback names the model', async ({ dsh, page }) => {
  await dsh.turn(await dsh.open(page), 'Hello')
  // The fallback has a limit too, so its countdown lasts.
  const limited = { status: 429, retryAfter: 3600 }
  await withSettings(dsh, { fallbackModels: ['deepseek-official/third'] }, async () => {
    await dsh.turn(await scripted(dsh, limited, limited), 'Work')
    await expect(corner(page)).toContainText(/Continuing in (1:00|59):.*to deepseek-official\/third/)
  })
})
