// How long the run page takes to show a 10 MB output, and for how long it freezes meanwhile.
import { test } from '../support/index.ts'
import { settled, startRun } from '../support/runs.ts'
import { button, openPanel, tab } from '../support/views.ts'
import { report } from './report.ts'

const ROUNDS = 5

/** From a click to just after the first frame in which the selector's element has the text, and the longest frame. */
const timeClick = (target, selector, text) =>
  target.evaluate(
    async (element, [selector, text]) => {
      const frames = [performance.now()]
      element.click()
      do frames.push(await new Promise(requestAnimationFrame))
      while (!document.querySelector(selector)?.textContent.includes(text))
      await new Promise((resolve) => setTimeout(resolve))
      frames.push(performance.now())
      return { total: frames.at(-1) - frames[0], longest: Math.max(...frames.slice(1).map((at, n) => at - frames[n])) }
    },
    [selector, text],
  )

test('an output of 10 MB', async ({ dsh, page }) => {
  const run = await startRun(dsh, { steps: { say: { kind: 'exec', command: 'seq 1400000 | head -c 10000000' } } })
  await settled(dsh, run)
  await dsh.open(page)
  const panel = await openPanel(page, 'Runs')
  const dialog = page.getByRole('dialog')
  const clicks = { 'Opening the run': [], 'Opening the step': [], 'Its last part': [], 'Editing it for a fork': [] }
  const [ofRun, ofStep, last, edit] = Object.values(clicks)
  for (let round = 0; round < ROUNDS; round++) {
    ofRun.push(await timeClick(panel.getByRole('button', { name: run.id }), '.tw-value', 'Part 1 of'))
    ofStep.push(await timeClick(panel.getByRole('option'), '.tw-runs-details .tw-value-pages', 'Part 1 of'))
    last.push(await timeClick(button(panel, 'End').first(), '.tw-runs-details', '1388888'))
    await button(panel, 'Fork from here').click()
    edit.push(await timeClick(tab(dialog, 'Edit its output'), 'dialog .tw-field', 'Output'))
    await button(dialog, 'Cancel').click()
    await button(panel, 'All runs').click()
  }
  for (const [what, times] of Object.entries(clicks)) {
    report(
      what,
      times.map(({ total }) => total),
    )
    report(
      '  its longest frame',
      times.map(({ longest }) => longest),
    )
  }
})
