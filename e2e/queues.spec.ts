// What the page asks about a flow that names a queue. No job is sent.
import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'
import { button } from './support/views.ts'

test('without Temporal, a step that is given a queue can be run here', async ({ dsh, page }) => {
  const editor = await EditorPage.open(page, dsh, 'steps:\n  build: { kind: exec, command: echo $((6 * 7)) }\n')
  await editor.card('build').click()
  await editor.inspector.getByText('More settings').click()
  await editor.field('Queue of workers').click()
  await page.keyboard.type('gpu')
  await editor.button('Start').click()
  const dialog = page.getByRole('dialog')
  await expect(dialog).toContainText('of `Untitled flow` runs on the queue `gpu`')
  await button(dialog, 'Run here').click()
  await expect(editor.card('build')).toContainText('42')
})

test.describe('with the settings for workers', () => {
  const env = { TURNWISE_TEMPORAL: '127.0.0.1:0', TURNWISE_FILES: 'file:///nowhere', TURNWISE_WORKER: 'false' }
  test.use({ privateDsh: { env } })

  test('a sandboxed flow starts once a person has allowed its queues', async ({ dsh, page }) => {
    const flow = `steps:
  - { id: build, kind: exec, command: make, runs_on: "{{ 'g' ~ 'pu' }}", when: "false" }
  - { id: after, kind: transform, expr: 6 * 7 }
`
    const editor = await EditorPage.open(page, dsh, flow)
    await editor.button('Start').click()
    const dialog = page.getByRole('dialog')
    await expect(dialog).toContainText('command: make')
    await expect(button(dialog, 'Allow')).toBeDisabled()
    await dialog.getByLabel('may come to').fill('gpu cpu')
    await button(dialog, 'Allow').click()
    await expect(editor.card('after')).toContainText('42')
    expect(await dsh.call('queues.list', { session: editor.session.id })).toMatchObject([{ allowed: ['gpu', 'cpu'] }])
  })
})
