import { readFileSync } from 'node:fs'
import { expect, test } from './support/index.ts'
import { chain, outputOf, settled, startInSession } from './support/runs.ts'
import { official, PIXEL, PRO, prompt } from './support/samples.ts'

test('images and files arrive, and a text-only model gets the image as a file', async ({ dsh, model }) => {
  const session = await dsh.newSession({ files: { 'notes.txt': 'the notes' } })
  const attachments = [{ name: 'shot.png', blob: await dsh.call('blob.put', { data: PIXEL }) }, 'notes.txt']
  await settled(dsh, await startInSession(dsh, session, { one: prompt('look', { attachments }) }))
  const seeing = await model.request('look')
  expect(seeing.messages.filter(({ role }) => role === 'image')).toHaveLength(1)
  const [path] = /\/[^\s"]+notes\.txt/.exec(seeing.latest)
  expect(readFileSync(path, 'utf8')).toBe('the notes')

  const blind = prompt('feel', { attachments: attachments.slice(0, 1), model: official(PRO) })
  await settled(dsh, await startInSession(dsh, await dsh.newSession(), { blind }))
  const feeling = await model.request('feel')
  expect(feeling.messages.filter(({ role }) => role === 'image')).toEqual([])
  expect(readFileSync(/\/[^\s"]+shot\.png/.exec(feeling.latest)[0], 'base64')).toBe(PIXEL)
})

test('a known slash command runs as one, with the turn that it starts; other slash text is text', async ({
  dsh,
  model,
}) => {
  const session = await dsh.newSession()
  await model.on('an outline', 'the outline')
  const steps = chain({
    known: prompt('/permission'),
    unknown: prompt('/etc/hosts is a file'),
    plan: { kind: 'command', command: 'plan an outline' },
    after: prompt('after {last.text}'),
  })
  const run = await startInSession(dsh, session, steps)
  await settled(dsh, run)
  expect((await outputOf(dsh, run, 'known')).text).toContain('workspace-write')
  expect(await model.prompts({ session: session.id })).toEqual(
    ['/etc/hosts is a file', 'an outline', 'after the outline'].map((text) => expect.stringContaining(text)),
  )
})

test('/flow runs a flow of the repository in the session, and listing it runs nothing', async ({ dsh, model }) => {
  const flow = 'inputs: {n: {type: integer}}\nsteps: {ask: {kind: prompt, text: "{input.n} times: {{task}}"}}'
  const session = await dsh.newSession({ files: { '.turnwise/again.yaml': flow } })
  const command = (line) => dsh.rpc('commands/execute', { agentId: session.id, line, submittedAttachments: [] })
  expect((await command('/flow')).result.text).toContain('again')
  expect((await command('/flow again n=many')).result).toMatchObject({
    kind: 'error',
    text: expect.stringContaining('`n`'),
  })
  expect(await model.requests()).toEqual([])
  expect(await dsh.call('run.list', { dock: session.id })).toEqual([])

  expect((await command("/flow again n=3 task=don't stop")).result.kind).toBe('success')
  expect(await model.request({ session: session.id })).toMatchObject({ prompt: "3 times: don't stop" })
  await command('/flow again n=1 task="two words"')
  expect(await model.request('1 times')).toMatchObject({ session: session.id, prompt: '1 times: two words' })
})
