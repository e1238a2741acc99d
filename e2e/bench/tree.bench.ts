// How the agent tree view keeps up with 128 agents: 8 leads with 15 workers each.
import { expect, test } from '../support/index.ts'
import { delegate } from '../support/tools.ts'
import { report } from './report.ts'

const ROUNDS = 5
const numbered = (name, count) => Array.from({ length: count }, (_, index) => `${name}-${index}`)

/** From a click to just after the first frame that has this many rows. */
const timeClick = (button, rows) =>
  button.evaluate(async (element, rows) => {
    const clicked = performance.now()
    element.click()
    do await new Promise(requestAnimationFrame)
    while (document.querySelectorAll('.tw-tree-row').length !== rows)
    await new Promise((resolve) => setTimeout(resolve))
    return performance.now() - clicked
  }, rows)

test('a tree of 128 agents', async ({ dsh, model, page }) => {
  const session = await dsh.open(page)
  const leads = numbered('Lead', 8)
  await model.on('Build it', delegate(...leads))
  for (const lead of leads) await model.on(`Be ${lead}.`, delegate(...numbered(`Worker of ${lead}`, 15)))
  await model.always('Be Worker', { hold: true })
  await dsh.turn(session, 'Build it')
  await model.requests('Be Worker', 120)
  await expect(page.getByRole('button', { name: 'Agent tree: 128 subagents · 120 running' })).toBeVisible()

  const button = (name) => page.getByRole('button', { name })
  report('From the click to the whole tree', [await timeClick(button(/^Agent tree: /), 129)])
  const expansions = []
  for (let round = 0; round < ROUNDS; round++) {
    await timeClick(button('Collapse all'), 9)
    expansions.push(await timeClick(button('Expand all'), 129))
  }
  report('Expanding 120 rows', expansions)

  const frames = await page.getByRole('tree', { name: 'Agent tree' }).evaluate(async (tree) => {
    const times = []
    while (times.length <= 100) {
      tree.scrollTop += 50
      times.push(await new Promise(requestAnimationFrame))
    }
    return times.slice(1).map((time, index) => time - times[index])
  })
  report('A frame while scrolling', frames)
})
