import { defaultSettings, publishedPrices } from '../plugin/protocol.generated.ts'
import { expect, test } from './support/index.ts'
import { settled, startRun } from './support/runs.ts'
import { savedSettings } from './support/settings.ts'
import { button, openSettings, pickFromMenu } from './support/views.ts'

const PACKAGE = {
  version: 2,
  name: 'Old review',
  entry: 'ask',
  nodes: [{ id: 'ask', kind: 'prompt', text: 'Review it' }],
  edges: [],
}

test.use({
  privateDsh: {
    patch: [
      { insert: [{ id: 'old', name: './dsh-model-interruption-notifier/index.mjs' }] },
      { id: 'workspace-changes', disabled: true },
    ],
    files: {
      'profiles/web/dsh-model-interruption-notifier/index.mjs': 'export function apply() {}',
      'profiles/web/flow-queue/packages/good.json': JSON.stringify(PACKAGE),
      'profiles/web/flow-queue/packages/cut.json': '{"version": 2, "nod',
    },
  },
})

async function enter(field, text) {
  await field.fill(text)
  await field.press('Enter')
}

test('every setting is on the plugin’s page, saves at once, and refuses a bad value in words', async ({
  dsh,
  model,
  page,
  pageErrors,
}) => {
  const session = await dsh.open(page)
  const form = await openSettings(page)
  const box = (name) => form.getByRole('textbox', { name, exact: true })
  await expect(form.locator('.tw-settings-row')).toHaveCount(Object.keys(defaultSettings).length)

  await form.getByRole('switch', { name: 'Offer pipeline tools to agents' }).click()
  await form.getByRole('combobox', { name: 'Deliver messages' }).selectOption('steer')
  await box('Continue message').fill('Go on')
  await enter(box('Time a message may wait'), '１,２００')

  for (const bad of ['0', '2.5', 'many', '']) {
    await enter(box('Levels of subagents'), bad)
    await expect(form.getByRole('alert')).toHaveText('Not saved: enter a whole number from 1 to 64.')
    await box('Levels of subagents').press('Escape')
    await expect(form.getByRole('alert')).toBeHidden()
  }
  await enter(box('Runs at once'), '3')
  await form.getByRole('button', { name: 'Reset “Runs at once”' }).click()
  await expect(box('Runs at once')).toHaveValue('16')

  for (const name of ['mock/small', 'mock/large', 'deepseek-official/third']) {
    await pickFromMenu(button(form, 'Add a fallback model'), name)
  }
  await form.getByRole('button', { name: 'Try mock/large earlier' }).click()
  await form.getByRole('button', { name: 'Remove deepseek-official/third' }).click()

  for (const [bad, why] of [
    ['(upstream', /is not a valid pattern/],
    ['upstream|', /matches every error/],
  ]) {
    await enter(box('Add a pattern'), bad)
    await expect(form.getByRole('alert')).toHaveText(why)
  }
  await enter(box('Add a pattern'), 'upstream.*500')
  await expect(box('Pattern 1')).toHaveValue('upstream.*500')

  await pickFromMenu(button(form, 'Add a model’s price'), 'mock/small')
  await enter(box('Input price of mock/small'), '0,27')
  await expect(form.getByRole('alert')).toHaveText(/enter a price of 0 or more/)
  await enter(box('Input price of mock/small'), '0.27')
  await expect(form.getByText('Not saved until it has an input and an output price.')).toBeVisible()
  expect((await savedSettings(dsh)).prices).toEqual([])
  await enter(box('Output price of mock/small'), '1.1')

  await expect
    .poll(() => savedSettings(dsh))
    .toEqual({
      ...defaultSettings,
      pipelineTools: false,
      delivery: 'steer',
      continueText: 'Go on',
      maxWaitMs: 1_200_000,
      fallbackModels: ['mock/large', 'mock/small'],
      retryPatterns: ['upstream.*500'],
      prices: [...publishedPrices, { model: 'mock/small', input: 0.27, output: 1.1 }],
    })
  await dsh.turn(session, 'Hello')
  expect((await model.request('Hello')).tools).not.toContain('pipeline_run')

  await test.step('a refused price stays refused while another is saved', async () => {
    await box('Input price of mock/small').fill('-1')
    await enter(box('Output price of mock/small'), '2')
    await expect.poll(async () => (await savedSettings(dsh)).prices.at(-1)).toMatchObject({ input: 0.27, output: 2 })
    await expect(form.getByRole('alert')).toHaveText(/enter a price of 0 or more/)
    await box('Input price of mock/small').press('Escape')
    await expect(form.getByRole('alert')).toBeHidden()
  })

  await test.step('arrow keys go through the models, and add only the one that is chosen', async () => {
    await button(form, 'Add a fallback model').press('Enter')
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key)
    await expect
      .poll(async () => (await savedSettings(dsh)).fallbackModels)
      .toEqual(['mock/large', 'mock/small', 'deepseek-official/third'])
  })

  await test.step('what could not be saved offline is saved by Enter once DSH answers again', async () => {
    await page.route('**/api/settings/mutate', (route) => route.abort(), { times: 1 })
    await enter(box('Queue length'), '77')
    await expect(form.getByRole('alert')).toBeVisible()
    await box('Queue length').press('Enter')
    await expect.poll(async () => (await savedSettings(dsh)).maxLetters).toBe(77)
    await expect(form.getByRole('alert')).toBeHidden()
    expect(pageErrors.splice(0)).toEqual([expect.stringContaining('settings/mutate')])
  })

  await test.step('keeping fewer runs asks first', async () => {
    const dialog = page.getByRole('dialog', { name: 'Keep fewer runs?' })
    for (const expr of ['1', '2']) await settled(dsh, await startRun(dsh, { steps: [{ kind: 'transform', expr }] }))
    await enter(box('Finished runs to keep'), '1')
    await button(dialog, 'Cancel').click()
    await expect(box('Finished runs to keep')).toHaveValue(String(defaultSettings.history))
    expect(await dsh.call('run.list')).toHaveLength(2)
    await enter(box('Finished runs to keep'), '1')
    await button(dialog, 'Delete older runs').click()
    await expect.poll(async () => (await savedSettings(dsh)).history).toBe(1)
  })

  await test.step('the switch-over is reported above them until it is dismissed', async () => {
    await expect(form.getByRole('status').last()).toContainText(
      /One file .* did not come in.*cut\.json: .*1 library flow/,
    )
    await form.getByRole('button', { name: 'Details' }).click()
    await expect(page.getByRole('dialog')).toContainText(/cut\.json.*Not brought in.*good\.json.*Old review/)
    await page.keyboard.press('Escape')
    await form.getByRole('button', { name: 'Dismiss' }).click()
    await expect(form.getByRole('status')).toHaveText([
      /^Remove dsh-model-interruption-notifier/,
      /^Not available in this DSH.*files changed by commands/,
    ])
    expect(await dsh.call('switch.report')).toMatchObject({ dismissed: true })
  })

  await test.step('the plugin to remove is named in the library and in the session’s tab too', async () => {
    for (const name of ['Flows', 'Session flow']) {
      await page.getByRole('button', { name, exact: true }).click()
      await expect(form).toBeHidden()
      await expect(page.getByText('Remove dsh-model-interruption-notifier')).toBeVisible()
    }
  })
})
