import { EditorPage } from './support/editor.ts'
import { expect, test } from './support/index.ts'
import { settled, startRun } from './support/runs.ts'
import { openRun } from './support/views.ts'

test.use({ locale: 'zh-CN' })

test('a Chinese page gives problems, errors and refusals in Chinese', async ({ dsh, page }) => {
  const editor = await EditorPage.open(page, dsh, 'steps:\n  ask: { kind: prompt, text: "{up.aks.text}" }\n')
  await editor.card('ask').click()
  await expect(editor.inspector).toContainText('没有步骤 `aks`（是不是想写 `ask`？）')

  // This fault is the host half's, and the engine puts its step before it.
  const run = await startRun(dsh, { steps: { ask: { kind: 'agent', text: 'Hello', model: 'mock/absent' } } })
  const { reason } = (await settled(dsh, run, 'error')).run
  expect(reason?.message).toContain('Step `ask`: Cannot use mock/absent')
  const panel = await openRun(page, run)
  await expect(panel.getByRole('alert').first()).toContainText('步骤 `ask`：无法使用 mock/absent：它的服务商只提供')
  await expect(panel).not.toContainText('Cannot use')

  await expect(dsh.call('run.stop', { id: 'absent' })).rejects.toMatchObject({ messageZh: '没有运行 `absent`。' })
})
