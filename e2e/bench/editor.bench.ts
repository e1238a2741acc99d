// How long a 500-step flow takes to open, and a step's change of state to reach the screen.
import { EditorPage } from '../support/editor.ts'
import { test } from '../support/index.ts'
import { runIn } from '../support/runs.ts'
import { report } from './report.ts'

const STEPS = 500
const OPENINGS = 5
const CHANGES = 40

/** No step has a position, so opening includes the layout. */
const steps = Object.fromEntries(
  Array.from({ length: STEPS }, (_, index) => {
    const to = (ahead) => (index + ahead < STEPS ? `s${index + ahead}` : undefined)
    return [
      `s${index}`,
      { kind: 'checkpoint', note: `Step ${index}`, next: to(1), reject: index % 5 ? undefined : to(3) },
    ]
  }),
)

/** Resolves, in `window.painted`, to the time just after the first frame that shows the selector. */
const watchFor = (page, selector) =>
  page.evaluate((wanted) => {
    window.painted = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(wanted)) return
        observer.disconnect()
        requestAnimationFrame(() => setTimeout(() => resolve(Date.now())))
      })
      observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ['data-state'] })
    })
  }, selector)

test('a 500-step flow', async ({ dsh, page }) => {
  const openings = []
  let editor: EditorPage
  for (let round = 0; round < OPENINGS; round++) {
    editor = new EditorPage(page, dsh, await dsh.open(page))
    await dsh.call('session.save', { session: editor.session.id, source: { flow: { steps } } })
    await page.locator('.tw-foot').hover()
    await watchFor(page, '[data-step="s0"]')
    const clicked = Date.now()
    await page.mouse.down()
    await page.mouse.up()
    openings.push((await page.evaluate(() => window.painted)) - clicked)
  }
  report('From the click to the first cards, in a fresh page', openings)

  const run = await dsh.call('session.start', { session: editor.session.id })
  for (const [zoom, first] of [
    ['Default zoom', 0],
    ['Zoomed out', CHANGES],
  ]) {
    if (first) await editor.button('Fit to view').click()
    const changes = []
    for (let index = first; index < first + CHANGES; index++) {
      await editor.root.locator('.tw-runs-checkpoint').getByText(`Step ${index}`).waitFor()
      const [{ visit }] = (await runIn(dsh, run, 'waiting')).run.checkpoints
      await watchFor(page, `[data-step="s${index}"][data-state="done"]`)
      await dsh.call('run.answer', { id: run.id, visit, approve: true })
      const painted = await page.evaluate(() => window.painted)
      changes.push(painted - (await dsh.call('visit.get', { id: run.id, visit })).visit.endedAt)
    }
    report(
      `${zoom}, ${await editor.root.locator('[data-step]').count()} cards drawn: from the engine's event to the frame`,
      changes,
    )
  }
})
