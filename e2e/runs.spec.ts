import { readFileSync } from 'node:fs'
import { expect, test } from './support/index.ts'
import { chain, runIn, settled, startRun } from './support/runs.ts'
import { ask } from './support/samples.ts'
import { button, heading, openPanel, openRun, pickFromMenu, stepRow, tab } from './support/views.ts'

test('a failed run is read, resumed, forked and rehearsed from its page', async ({ dsh, model, page }) => {
  await model.respond({}, (request) => `<b>${request.prompt}</b>`)
  await model.on('polish', { status: 400 })
  const steps = chain({ outline: ask('outline {{topic}}'), draft: ask('draft'), polish: ask('polish {last.output}') })
  const run = await startRun(dsh, { name: 'Essay', steps }, { inputs: [{ topic: 'tea' }] })
  await dsh.open(page)
  const panel = await openRun(page, run)
  const details = panel.getByRole('complementary', { name: 'Details' })
  const dialog = page.getByRole('dialog')

  await button(panel, 'Show the step').click()
  await expect(details.getByRole('region', { name: 'Input' })).toContainText('polish <b>draft</b>')
  await expect(details.getByRole('alert')).toContainText('Scripted failure')
  await button(panel, 'Resume').click()
  await expect(heading(panel)).toContainText('Done')
  await expect(details.getByRole('region', { name: 'Earlier attempts' })).toContainText('Scripted failure')
  expect(await model.prompts()).toHaveLength(4)

  await stepRow(panel, 'polish').click()
  await page.keyboard.press('ArrowUp')
  await expect(details.getByRole('region', { name: 'Output' })).toContainText('<b>draft</b>')
  await button(details, 'Fork from here').click()
  await tab(dialog, 'Edit its output').click()
  await dialog.getByRole('textbox', { name: 'Value' }).first().fill('my own draft')
  await button(dialog, 'Start fork').click()
  await expect(heading(panel)).toContainText(`Forked from ${run.id}`)
  await expect(details).toContainText('<b>polish my own draft</b>')
  expect((await model.prompts()).slice(4)).toEqual(['polish my own draft'])

  await expect(stepRow(panel, 'outline')).toContainText('Kept')
  await stepRow(panel, 'outline').click()
  await button(details, 'Fork from here').click()
  await tab(dialog, 'This step alone').click()
  await dialog.getByLabel('Flow', { exact: true }).selectOption('edit')
  await dialog.locator('[data-step="outline"]').click()
  await dialog.getByRole('textbox').filter({ hasText: '{{topic}}' }).fill('sketch {{topic}}')
  await button(dialog, 'Run step').click()
  await expect(heading(panel)).toContainText('One step')
  await expect(details).toContainText('<b>sketch tea</b>')
  expect((await model.prompts()).slice(5)).toEqual(['sketch tea'])

  await button(panel, 'All runs').click()
  await panel.getByRole('button', { name: run.id }).click()
  await pickFromMenu(button(heading(panel), 'More'), 'Rehearse with these outputs')
  await expect(heading(panel)).toContainText('Rehearsal')
  await expect(details).toContainText('<b>polish <b>draft</b></b>')
  await tab(panel, 'Canvas').click()
  await expect(panel.locator('.react-flow__node')).toHaveCount(3)
  expect(await model.prompts()).toHaveLength(6)
})

test.describe(() => {
  const prices = ['deepseek-official/deepseek-flash', 'mock/small'].map((model) => ({
    model,
    input: 1000,
    output: 1000,
  }))
  test.use({ privateDsh: { patch: [{ id: 'turnwise', config: { prices } }] } })

  test('the meter is live, and a spent budget is raised from the page', async ({ dsh, model, page }) => {
    const reply = { text: 'ok', usage: { input: 500, output: 100 } }
    await model.always({}, reply)
    const held = await model.hold('second')
    const steps = chain({
      first: ask('first'),
      second: { kind: 'agent', text: 'second', model: 'mock/small' },
      third: ask('third'),
    })
    const run = await startRun(dsh, { steps }, { budget: { tokens: 1000 } })
    await dsh.open(page)
    const panel = await openRun(page, run)
    await expect(panel.getByRole('progressbar', { name: 'Tokens' })).toHaveAttribute('aria-valuenow', '60')

    await held.release(reply)
    await expect(panel).toContainText('The budget is used up')
    await button(panel, 'Raise budget').click()
    await page.getByRole('dialog').getByLabel('Tokens').fill('9000')
    await page.keyboard.press('Enter')
    await expect(heading(panel)).toContainText('Done')

    await expect(panel.locator('.tw-runs-meter')).toContainText('Cost1.8')
    await tab(panel, 'Usage').click()
    await expect(panel.getByRole('row', { name: 'mock/small' }).getByRole('cell')).toHaveText([
      'mock/small',
      '500',
      '0',
      '100',
    ])
    await expect(panel.getByRole('row', { name: 'third' }).getByRole('cell')).toHaveText(['third', '1', '600', '0.6'])

    await tab(panel, 'Timeline').click()
    await stepRow(panel, 'second').click()
    await button(panel, 'Open subagent').click()
    await expect(panel).toBeHidden()
    await expect(page.getByText('second', { exact: true }).first()).toBeVisible()
  })
})

test('checkpoints are answered in any order, an optional field stays blank, and a spent time is raised', async ({
  dsh,
  page,
}) => {
  const steps = {
    left: { kind: 'checkpoint', note: 'Left?', next: 'slow' },
    right: { kind: 'checkpoint', note: 'Right?', form: { why: { type: 'string', required: false } }, next: 'slow' },
    ...chain({ slow: { kind: 'exec', command: 'sleep 1' }, after: ask('after') }),
  }
  const run = await startRun(dsh, { start: ['left', 'right'], budget: { time: '1s' }, steps })
  await dsh.open(page)
  const panel = await openRun(page, run)
  await expect(panel).toContainText(/Checkpoint 1 of 2.*Left\?/)
  await button(panel, 'Next checkpoint').click()
  await expect(panel.getByLabel('why (optional)')).toBeEmpty()
  await button(panel, 'Continue').click()
  await expect(stepRow(panel, 'Done right')).toBeVisible()
  await button(panel, 'Continue').click()

  await button(panel, 'Raise budget').click()
  await button(page.getByRole('dialog'), 'Resume').click()
  await expect(heading(panel)).toContainText('Done')
})

test('a large output is read in parts, downloaded whole, and kept or replaced in a fork', async ({ dsh, page }) => {
  const steps = chain({
    make: { kind: 'transform', expr: '{"long": "汉😀" * 50000 ~ "end", "other": "x" * 200000}' },
    use: { kind: 'transform', expr: 'last.long | length ~ " " ~ last.other' },
  })
  const run = await startRun(dsh, { steps })
  await dsh.open(page)
  const panel = await openRun(page, run)
  await stepRow(panel, 'make').click()
  const long = panel.getByRole('complementary', { name: 'Details' }).getByRole('definition').filter({ hasText: '汉😀' })
  await button(long, 'Next part').click()
  await expect(long).toContainText('Part 2 of 18')
  await button(long, 'End').click()
  await expect(long.locator('pre')).toHaveText(/^[汉😀]+end$/u)
  const downloading = page.waitForEvent('download')
  await button(long, 'Download').click()
  expect(readFileSync(await (await downloading).path(), 'utf8')).toBe(`${'汉😀'.repeat(50_000)}end`)

  const dialog = page.getByRole('dialog')
  await button(panel, 'Fork from here').click()
  await tab(dialog, 'Edit its output').click()
  await expect(dialog).toContainText('200,000 characters: too long to edit here')
  await button(dialog, 'Replace').last().click()
  await dialog.getByRole('textbox', { name: 'Value' }).fill('short')
  await button(dialog, 'Start fork').click()
  await expect(panel.getByRole('region', { name: 'Output' })).toContainText('100003 short')
})

test('a command prints live, and sub-runs link both ways', async ({ dsh, page }) => {
  const flow = { steps: { serve: { kind: 'exec', command: 'echo "<i>listening</i>"; sleep 600' } } }
  const { entry } = await dsh.call('library.create', { name: 'Server unit', source: { flow } })
  const run = await startRun(dsh, { name: 'Deploy', steps: { unit: { kind: 'call', flow: `${entry.id}@0.1.0` } } })
  await dsh.open(page)
  const panel = await openRun(page, run)
  await stepRow(panel, 'unit').click()
  await button(panel, 'Open sub-run').click()
  await stepRow(panel, 'serve').click()
  await expect(panel.getByRole('log')).toHaveText('<i>listening</i>')

  await button(panel, 'Calling run').click()
  await expect(heading(panel)).toContainText('Deploy')
  await button(panel, 'Stop').click()
  await expect(heading(panel)).toContainText('Stopped')
  await button(panel, 'Run again').click()
  await expect(heading(panel)).toContainText('Running')
  await pickFromMenu(button(heading(panel), 'More'), 'Delete run')
  await button(page.getByRole('dialog'), 'Delete').click()
  await expect(panel.getByRole('region', { name: 'History' })).toContainText(run.id)
  await expect(panel.getByRole('button', { name: 'Deploy' })).toHaveCount(1)
})

test('10,000 visits and 10,000 items draw only the rows in view, and failed items are retried', async ({
  dsh,
  model,
  page,
}) => {
  await model.on('odd one', { status: 400 })
  const steps = {
    gate: { kind: 'checkpoint', next: 'tick' },
    tick: { kind: 'transform', expr: '1', next: 'round' },
    round: { kind: 'loop', max: 4999, again: 'tick', exit: 'many' },
    ...chain({
      many: { kind: 'each', items: 'range(10000) | list', do: { kind: 'transform', template: 'item {item}' } },
      few: { kind: 'each', items: '["even", "odd"]', do: ask('{item} one'), collect: 'settled' },
    }),
  }
  const run = await startRun(dsh, { steps })
  await dsh.open(page)
  const panel = await openRun(page, run)
  await button(panel, 'Continue').click()
  await settled(dsh, run)
  await expect(stepRow(panel, 'few')).toHaveAttribute('aria-posinset', '10003')
  await stepRow(panel, 'many').click()
  const items = panel.getByRole('listbox', { name: 'Items' })
  await items.getByRole('option', { name: 'item 0' }).click()
  await page.keyboard.press('End')
  await expect(items.getByRole('option', { name: 'item 9999' })).toBeVisible()
  expect(await panel.getByRole('option').count()).toBeLessThan(100)

  await expect(panel).toContainText('1 item failed in few')
  await button(panel, 'Show').click()
  await expect(items.getByRole('option')).toHaveText([/Scripted failure/])
  await button(panel, 'Retry failed items').click()
  await expect(stepRow(panel, 'few')).toContainText('2 of 2 done')
  expect(await model.requests()).toHaveLength(3)
})

test('the history is filtered and paged, and a run in it resumes with a mended flow', async ({ dsh, page }) => {
  const steps = { divide: { kind: 'transform', expr: 'input.box.n + 1' } }
  const { entry } = await dsh.call('library.create', { name: 'Counted', source: { flow: { steps } } })
  const inputs = [{ box: {} }, ...Array.from({ length: 30 }, (_, n) => ({ box: { n } }))]
  const target = { reference: `${entry.id}@0.1.0` }
  const runs = await dsh.call('run.start', { target, inputs, origin: 'page', cwd: dsh.folder() })
  await dsh.open(page)
  const panel = await openPanel(page, 'Runs')
  const rows = panel.getByRole('region', { name: 'History' }).getByRole('listitem')

  await panel.getByLabel('Flow', { exact: true }).selectOption({ label: 'Counted' })
  await expect(rows).toHaveCount(25)
  await button(panel, 'Older').click()
  await expect(rows).toHaveCount(6)
  await expect(button(panel, 'Older')).toBeDisabled()
  await panel.getByLabel('State').selectOption({ label: 'Failed' })
  await expect(rows).toHaveText([new RegExp(runs[0].id)])

  await rows.click()
  const mended = { steps: { divide: { kind: 'transform', expr: '"mended"' } } }
  await dsh.call('library.update', { id: entry.id, source: { flow: mended } })
  await pickFromMenu(button(heading(panel), 'More'), 'Resume with an edited flow…')
  await page.getByRole('dialog').getByLabel('Flow', { exact: true }).selectOption('library')
  await button(page.getByRole('dialog'), 'Resume').click()
  await expect(panel.getByRole('region', { name: 'Output' })).toContainText('mended')
  await button(panel, 'All runs').click()
  await expect(panel).toContainText('No run matches')
})

test('checkpoints are answered from the dock, with a notification for those who asked', async ({
  dsh,
  model,
  page,
}) => {
  // Headless Chromium has no notification centre to read from.
  await page.addInitScript(() => {
    window.notified = []
    window.Notification = class {
      static permission = 'granted'
      static requestPermission = async () => 'granted'
      constructor(title) {
        window.notified.push(title)
      }
    }
  })
  const notified = () => page.evaluate(() => window.notified)
  await model.on('write', 'Release <b>notes</b>')
  const gate = { kind: 'checkpoint', note: 'Ship it?', show: '{last.output}', form: { tag: { type: 'string' } } }
  const flow = { name: 'Release', steps: chain({ write: ask('write'), gate }) }
  const session = await dsh.open(page)
  const dock = page.getByRole('list', { name: 'Runs of this session' })
  await expect(dock).toHaveCount(0)

  const first = await startRun(dsh, flow, { caller: session.id })
  await expect(dock).toContainText('Release <b>notes</b>')
  await button(dock, 'Continue').click()
  await expect(dock).toContainText('Fill this in')
  await dock.getByLabel('tag').fill('v2')
  await button(dock, 'Continue').dblclick()
  expect((await settled(dsh, first)).output).toEqual({ tag: 'v2' })
  expect(await notified()).toEqual([])

  await dock.getByRole('button', { name: first.id }).click()
  const panel = page.locator('.tw-panel')
  await button(panel, 'All runs').click()
  await panel.getByRole('switch', { name: 'Notify me' }).click()
  await dsh.open(page, session)
  await expect(dock).toContainText(first.id)
  const second = await startRun(dsh, flow, { caller: session.id })
  await runIn(dsh, second, 'waiting')
  await expect(dock.getByRole('listitem')).toHaveText([new RegExp(second.id), new RegExp(first.id)])
  await expect.poll(notified).toEqual(['Release: Needs you'])
  await button(dock, 'Reject').click()
  await expect.poll(notified).toEqual(['Release: Needs you', 'Release: Failed'])

  await button(page, 'Hide finished').click()
  await expect(dock).toHaveCount(0)
  await settled(dsh, first)
})
