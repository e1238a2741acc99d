import { readFileSync } from 'node:fs'
import { expect, test } from './support/index.ts'
import { settled, startRun } from './support/runs.ts'
import { button, heading, openPanel, pickFromMenu, tab } from './support/views.ts'

const greeting = (name, text = 'Greet {{who}}') =>
  `name: ${name}\ninputs:\n  who: { type: string, description: Whom to greet }\nsteps:\n  hello: { kind: agent, tools: [], text: "${text}" }\n`
const flowMenu = (panel) => button(panel, 'More for this flow')

async function writeYaml(within, text) {
  await within.getByLabel('The flow as YAML').click()
  await within.page().keyboard.press('ControlOrMeta+a')
  await within.page().keyboard.insertText(text)
}

test('a flow is made, published, compared, rehearsed, run, exported and deleted', async ({ dsh, model, page }) => {
  await dsh.open(page)
  const panel = await openPanel(page)
  const dialog = page.getByRole('dialog')
  await button(panel, 'New flow').click()
  await dialog.getByLabel('Name').fill('Welcome')
  await dialog.getByLabel('Description').fill('Says hello')
  await dialog.getByLabel('Tags').fill('manners, 礼貌')
  await button(dialog, 'Create').click()

  await button(panel, 'YAML').click()
  await writeYaml(panel, greeting('Welcome'))
  await button(panel, 'Publish').click()
  await dialog.getByLabel('Changelog').fill('The first one')
  await button(dialog, 'Publish').click()
  await expect(heading(panel)).toContainText('v0.1.0')
  await expect(button(panel, 'Publish')).toBeHidden()

  await writeYaml(panel, greeting('Welcome', 'Salute {{who}}'))
  await button(panel, 'Publish').click()
  await dialog.getByLabel('Kind of change').selectOption('minor')
  await button(dialog, 'Publish').click()
  await expect(heading(panel)).toContainText('v0.2.0')
  await tab(panel, 'Versions').click()
  await expect(panel.getByRole('list', { name: 'Versions' }).getByRole('button')).toHaveText([
    /0\.2\.0/,
    /0\.1\.0.*The first one/,
  ])
  await expect(panel.getByRole('deletion')).toContainText('Greet')
  await expect(panel.getByRole('insertion')).toContainText('Salute')

  const downloading = page.waitForEvent('download')
  await pickFromMenu(flowMenu(panel), 'Export')
  expect(readFileSync(await (await downloading).path(), 'utf8')).toBe(
    greeting('Welcome\ndescription: Says hello\ntags: [manners, 礼貌]', 'Salute {{who}}'),
  )

  await panel.getByRole('button', { name: 'The first one' }).click()
  await button(panel, 'Restore as a draft').click()
  await panel.getByRole('button', { name: '0.2.1 Draft' }).click()
  await expect(panel.getByRole('insertion')).toContainText('Greet')
  await button(panel, 'Discard draft').click()
  await button(dialog, 'Discard draft').click()
  await panel.getByRole('button', { name: 'The first one' }).click()
  await button(panel, 'Open').click()
  await expect(panel).toContainText('You are looking at version 0.1.0')
  await button(heading(panel), 'Run').click()
  await tab(dialog, 'Rehearse').click()
  await button(dialog, 'Rehearse').click()
  await expect(dialog).toContainText('Fill this in')
  await dialog.getByLabel('who').fill('Ada')
  await pickFromMenu(button(dialog, 'Pin a step'), 'hello')
  await dialog.getByRole('textbox', { name: 'Value' }).fill('Pinned hello')
  for (const outcome of ['error', 'output']) await dialog.getByLabel('What hello does').selectOption(outcome)
  await button(dialog, 'Rehearse').click()
  await panel.getByRole('option', { name: 'hello' }).click()
  await expect(panel.getByRole('region', { name: 'Input' })).toContainText('Greet Ada')
  await expect(panel.getByRole('region', { name: 'Output' })).toContainText('Pinned hello')
  expect(await model.requests()).toEqual([])

  await button(panel, 'All runs').click()
  await tab(panel, 'Library').click()
  const cards = panel.getByRole('list', { name: 'Library' }).getByRole('listitem')
  await panel.getByRole('searchbox').fill('no such flow')
  await button(panel, 'Clear the filters').click()
  await button(panel, '礼貌').click()
  await expect(cards).toHaveText([/Welcome.*Says hello/])
  await model.on('Salute Grace', 'Good day, Grace')
  await button(panel, 'Run Welcome').click()
  await dialog.getByLabel('who').fill('Grace')
  await dialog.getByText('Budget').click()
  await dialog.getByLabel('Tokens').fill('5000')
  await page.keyboard.press('Enter')
  await expect(panel.getByRole('region', { name: 'Output' })).toContainText('Good day, Grace')
  await expect(panel).toContainText('of 5K')

  await button(panel, 'welcome@0.2.0').click()
  await tab(panel, 'Runs').click()
  await expect(panel.getByRole('region', { name: 'History' }).getByRole('listitem')).toHaveCount(2)
  await pickFromMenu(flowMenu(panel), 'Delete flow')
  await button(dialog, 'Delete').click()
  await expect(panel).toContainText('No flow matches')
})

test('a folder is imported with a report on each file, and a called flow cannot be deleted', async ({ dsh, page }) => {
  const folder = dsh.folder({
    'unit.yaml': `\uFEFF${greeting('Imported unit').replaceAll('\n', '\r\n')}`,
    'api/deploy.yaml': greeting('Deploy'),
    'web/deploy.yaml': greeting('Deploy', 'Wave'),
    'web/deploy.test.yaml': 'passes: {}',
    'deep/broken.json': '{ "steps": ',
    'gbk.yaml': new Uint8Array([0x6e, 0x3a, 0x20, 0xc1, 0xf7, 0xb3, 0xcc]),
    'README.md': 'Not a flow',
  })
  await dsh.open(page)
  const panel = await openPanel(page)
  const dialog = page.getByRole('dialog')
  async function importFrom(item, path) {
    const choosing = page.waitForEvent('filechooser')
    await pickFromMenu(button(panel, 'Import'), item)
    await (await choosing).setFiles(path)
  }

  await importFrom('A folder…', folder)
  await expect(dialog).toContainText('3 of 5 files came in')
  for (const line of [
    /gbk.yaml.*UTF-8/s,
    /broken.json.*Refused/s,
    /unit.yaml.*Added/s,
    /api.deploy.yaml.*Added.*api-deploy/s,
    /web.deploy.yaml.*Added.*web-deploy/s,
  ]) {
    await expect(dialog.getByRole('listitem').filter({ hasText: line })).toHaveCount(1)
  }
  await button(dialog, 'Done').click()
  await importFrom('Files…', `${folder}/unit.yaml`)
  await expect(dialog).toContainText('Unchanged')
  await button(dialog, 'Imported unit').click()

  const id = await heading(panel).locator('.tw-mono').textContent()
  await dsh.call('library.create', {
    name: 'Its caller',
    source: { flow: { steps: { go: { kind: 'call', flow: id } } } },
  })
  await pickFromMenu(flowMenu(panel), 'Delete flow')
  await button(dialog, 'Delete').click()
  await expect(dialog.getByRole('alert')).toContainText(/its.caller/i)

  await page.goto(`${dsh.url}/#turnwise/flow/its-caller`)
  await button(panel, 'Publish').click()
  await button(dialog, 'Publish').click()
  await expect(dialog.getByRole('alert')).toContainText('which is a draft')
})

test('a start asks for the inputs that a flow reads or hands on without declaring them', async ({
  dsh,
  model,
  page,
}) => {
  await dsh.call('library.create', { id: 'welcome', name: 'Welcome', source: { text: greeting('Welcome') } })
  const text = 'steps: [{ kind: prompt, text: "Say {input.word}" }, { kind: call, flow: welcome }]'
  await dsh.call('library.create', { id: 'both', name: 'Both', source: { text } })
  const session = await dsh.newSession()
  await dsh.call('session.save', { session: session.id, source: { text } })
  await dsh.open(page, session)
  const dialog = page.getByRole('dialog')
  const submit = async (action: string, word: string, who: string): Promise<void> => {
    await button(dialog, action).click()
    await expect(dialog.getByText('Fill this in')).toHaveCount(2)
    await dialog.getByLabel('word').fill(word)
    await dialog.getByLabel('who').fill(who)
    await button(dialog, action).click()
    await expect.poll(async () => (await model.requests(`Greet ${who}`)).length).toBe(1)
    expect(await model.requests(`Say ${word}`)).toHaveLength(1)
  }

  await button(page, 'Session flow').click()
  await page.getByRole('button', { name: 'Start', exact: true }).click()
  await submit('Start', 'hello', 'Ada')

  const panel = await openPanel(page)
  await button(panel, 'Run Both').click()
  await submit('Run', 'goodbye', 'Grace')

  await test.step("an imported pipeline's input_schema is asked for", async () => {
    const input_schema = { type: 'object', properties: { topic: { type: 'string' } }, required: ['topic'] }
    const nodes = [{ id: 'in', type: 'input' }]
    const text = JSON.stringify({ pipelines: [{ id: 'with-schema', name: 'With schema', input_schema, nodes }] })
    await dsh.call('import.files', { files: [{ name: 'pipelines.json', text }] })
    await page.goto(`${dsh.url}/#turnwise/library`)
    await button(panel, 'Run With schema').click()
    await dialog.getByLabel('topic').fill('green tea')
    await button(dialog, 'Run').click()
    await expect(panel.getByRole('region', { name: 'Output' })).toContainText('green tea')
  })
})

test("a session's flow is saved to the library and loaded into another with its variables", async ({ dsh, page }) => {
  const session = await dsh.newSession()
  const text = 'steps:\n  go: { kind: prompt, text: "Mend {{part}} by {{day}}" }\n'
  await dsh.call('session.save', { session: session.id, source: { text } })
  await dsh.open(page, session)
  const dialog = page.getByRole('dialog')
  const flowOf = async ({ id }) => (await dsh.call('session.get', { session: id })).document.flow

  await button(page, 'Session flow').click()
  await pickFromMenu(button(page, 'Flow menu'), 'Save to library')
  await dialog.getByLabel('Name').fill('Mending')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('status').filter({ hasText: 'Saved “Mending”' })).toBeVisible()

  const other = await dsh.open(page)
  await button(page, 'Session flow').click()
  await page.getByRole('list', { name: 'Start from an example' }).getByRole('button').first().click()
  await button(dialog, 'Load').click()
  await expect(page.locator('.react-flow__node').first()).toBeVisible()

  await pickFromMenu(button(page, 'Flow menu'), 'Load from library')
  await dialog.getByRole('searchbox').fill('mending')
  await button(dialog, 'Mending').click()
  await expect(dialog).toContainText("This replaces the session's current flow")
  await dialog.getByLabel('part').fill('the roof')
  await button(dialog, 'Load').click()
  await expect(page.locator('.react-flow__node')).toHaveText([/Mend the roof by \{\{day\}\}/])
  expect((await flowOf(other)).steps.go.text).toBe('Mend the roof by {{day}}')
})

test.describe(() => {
  test.use({ privateDsh: { env: { TURNWISE_SECRET_KEY: 'sesame' } } })

  test('flows by an agent or in the workspace get secrets only once a person allows it', async ({ dsh, page }) => {
    const flow = (name) => `name: ${name}\nsteps:\n  use: { kind: exec, command: "test {secret.KEY} = sesame" }\n`
    const session = await dsh.newSession({ files: { '.turnwise/repo.yaml': flow('From the repository') } })
    const asAgent = (name, args) => dsh.call('tools.call', { name, args, caller: session.id })
    const { pipeline_id: id } = await asAgent('pipeline_create', { name: 'By an agent' })
    await asAgent('pipeline_update', { pipeline_id: id, flow: flow('By an agent') })
    await dsh.open(page, session)
    const panel = await openPanel(page)
    const start = (reference) => startRun(dsh, reference, { caller: session.id })

    for (const [name, reference] of [
      ['By an agent', `${id}@0.1.0`],
      ['From the repository', 'repo'],
    ]) {
      await expect(start(reference)).rejects.toMatchObject({ code: 'secrets-not-allowed' })
      await button(panel, name).click()
      await button(panel, 'Review and allow').click()
      await expect(page.getByRole('dialog')).toContainText('test {secret.KEY} = sesame')
      await button(page.getByRole('dialog'), 'Allow secrets').click()
      await expect(button(panel, 'Review and allow')).toBeHidden()
      await settled(dsh, await start(reference))
      await button(panel, 'Library').click()
    }

    await panel.getByRole('region', { name: 'Start from an example' }).getByRole('button').first().click()
    await expect(panel.locator('.react-flow__node').first()).toBeVisible()
  })
})

test.describe('in Chinese', () => {
  test.use({ locale: 'zh-CN' })

  test('every shipped flow has Chinese words, until they are edited', async ({ dsh, page }) => {
    await dsh.call('library.addExamples', { ids: ['summarize'] })
    await dsh.open(page)
    await button(page, '会话流程').click()
    const shipped = (await dsh.call('library.examples')).length + 2
    const cards = page.getByRole('list', { name: '从示例开始' }).getByRole('listitem')
    for (const words of [cards.getByRole('button'), cards.locator('p')]) {
      await expect(words).toHaveText(Array(shipped).fill(/\p{Script=Han}/u))
    }

    await button(page, '流程').first().click()
    await page.getByRole('searchbox', { name: '搜索流程' }).fill('生成摘要')
    await button(page, '生成摘要').click()
    await dsh.call('library.update', { id: 'summarize', description: 'My own words' })
    await expect(heading(page)).toContainText(/Summarize.*My own words/)
    await dsh.call('library.delete', { id: 'summarize' })
  })
})
