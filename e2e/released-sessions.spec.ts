import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Dsh } from './support/dsh.ts'
import { expect, test, tool } from './support/index.ts'
import { finish } from './support/process.ts'
import { addToLibrary, chain, lanesOf, runIn, settled, startRun } from './support/runs.ts'
import { said } from './support/sessions.ts'
import { button, openPanel } from './support/views.ts'

const KEPT = { loaded: true, archived: false }
const PUT_AWAY = { loaded: false, archived: true }

const statesOf = (dsh: Dsh, sessions: (string | undefined)[]) => dsh.probe<object[]>('presence', { sessions })

const expectAll = (dsh: Dsh, sessions: (string | undefined)[], state: object) =>
  expect.poll(() => statesOf(dsh, sessions), { timeout: 30_000 }).toEqual(sessions.map(() => state))

test('the session of each prompt item goes when the item ends, while the run goes on', async ({ dsh, model }) => {
  await model.always('Label', 'Labelled')
  const steps = chain({
    label: { kind: 'each', items: 'range(30) | list', concurrency: 4, do: { kind: 'prompt', text: 'Label {item}' } },
    look: { kind: 'checkpoint' },
  })
  const run = await startRun(dsh, { steps })
  await runIn(dsh, run, 'waiting')
  const sessions = (await lanesOf(dsh, run)).map(({ session }) => session)
  expect(new Set(sessions).size).toBe(30)
  await expectAll(dsh, sessions, PUT_AWAY)
  expect(await said(dsh, sessions[7] ?? '')).toEqual(['Label 7'])
  await dsh.call('run.stop', { id: run.id })
})

test('a called flow leaves its caller’s session alone, and as an item gives up its own', async ({ dsh, model }) => {
  await model.always('Work', 'Worked')
  const flow = await addToLibrary(dsh, { steps: { work: { kind: 'prompt', text: 'Work' } } })
  const steps = chain({
    once: { kind: 'call', flow },
    many: { kind: 'each', items: '[1, 2]', do: { kind: 'call', flow } },
    look: { kind: 'checkpoint' },
  })
  const run = await startRun(dsh, { steps })
  const own = (await runIn(dsh, run, 'waiting')).run.place.session
  const items = (await model.requests('Work')).map(({ session }) => session ?? '').filter((id) => id !== own)
  expect(items).toHaveLength(2)
  await expectAll(dsh, items, PUT_AWAY)
  expect(await statesOf(dsh, [own])).toEqual([KEPT])
  await dsh.call('run.stop', { id: run.id })
  await expectAll(dsh, [own], PUT_AWAY)
})

test('a run’s session comes back for a resume, a fork and a letter, and goes again', async ({ dsh, model }) => {
  await model.always('Step', 'Done')
  const cwd = dsh.folder()
  const steps = chain({
    first: { kind: 'prompt', text: 'Step one' },
    gate: { kind: 'exec', command: 'test -f ready' },
    second: { kind: 'prompt', text: 'Step two' },
  })
  const run = await startRun(dsh, { steps }, { cwd })
  const session = (await settled(dsh, run, 'error')).run.place.session ?? ''
  await expectAll(dsh, [session], PUT_AWAY)

  writeFileSync(join(cwd, 'ready'), '')
  await settled(dsh, await dsh.call('run.resume', { id: run.id }))
  await expectAll(dsh, [session], PUT_AWAY)

  const fork = await settled(dsh, await dsh.call('run.fork', { id: run.id, step: 'second' }))
  await expectAll(dsh, [session, fork.run.place.session], PUT_AWAY)

  const letter = chain({
    send: { kind: 'send', to: session, text: 'Step three' },
    wait: { kind: 'wait', for: session },
  })
  await settled(dsh, await startRun(dsh, { steps: letter }, { cwd }))
  await expectAll(dsh, [session], PUT_AWAY)
  const heard = JSON.stringify((await model.requests({ session })).at(-1)?.messages)
  expect(heard).toMatch(/Step one.*Step two.*Step three/)
})

test('a job that the model left running keeps its session until it ends', async ({ dsh, model }) => {
  const cwd = dsh.folder()
  const command = 'until test -f stop; do sleep 0.1; done'
  await model.on('Serve', tool('bash', { command, description: 'Serve', run_in_background: true }), 'Serving')
  await model.on('Other', 'Done')
  const serving = await settled(dsh, await startRun(dsh, { steps: { a: { kind: 'prompt', text: 'Serve' } } }, { cwd }))
  const later = await settled(dsh, await startRun(dsh, { steps: { a: { kind: 'prompt', text: 'Other' } } }))
  await expectAll(dsh, [later.run.place.session], PUT_AWAY)
  expect(await statesOf(dsh, [serving.run.place.session])).toEqual([KEPT])
  writeFileSync(join(cwd, 'stop'), '')
  await expectAll(dsh, [serving.run.place.session], PUT_AWAY)
})

test('a person opens a session that was put away from its run, and then it stays', async ({ dsh, model, page }) => {
  await model.always('Greet', 'Hello from the run')
  await model.on('Thanks', 'You are welcome')
  await dsh.open(page)
  const steps = chain({ greet: { kind: 'prompt', text: 'Greet' }, end: { kind: 'fail', message: 'Not yet' } })
  const run = await startRun(dsh, { name: 'Greeting', steps })
  const session = (await settled(dsh, run, 'error')).run.place.session ?? ''
  await expectAll(dsh, [session], PUT_AWAY)

  const panel = await openPanel(page, 'Runs')
  await panel.getByText('Greeting').click()
  await button(panel, 'Open session').first().click()
  await expect(page.getByText('Hello from the run')).toBeVisible()
  await expectAll(dsh, [session], KEPT)

  await settled(dsh, await dsh.call('run.resume', { id: run.id }), 'error')
  const later = await settled(dsh, await startRun(dsh, { steps: { a: { kind: 'prompt', text: 'Greet' } } }))
  await expectAll(dsh, [later.run.place.session], PUT_AWAY)
  expect(await statesOf(dsh, [session])).toEqual([KEPT])
  await page.locator('[data-composer-seat]').getByRole('textbox').fill('Thanks')
  await page.keyboard.press('Enter')
  await expect(page.getByText('You are welcome')).toBeVisible()
})

test('the session of a terminal’s run is put away by the DSH that is up', async ({ dsh, model }) => {
  await model.on('From the terminal', 'Done')
  const cwd = dsh.folder({ 'flow.yaml': 'steps: [{ kind: prompt, text: From the terminal }]' })
  const { stdout, stderr } = await finish(await dsh.turnwise(['run', 'flow.yaml'], cwd))
  expect(stdout, stderr).toContain('Done')
  await expectAll(dsh, [(await model.request('From the terminal')).session ?? ''], PUT_AWAY)
})
