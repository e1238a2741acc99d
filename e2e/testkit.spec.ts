import { expect, test, tool } from './support/index.ts'
import { tokensBilled } from './support/model.ts'

for (const [provider, name] of [
  ['deepseek-official', 'deepseek-flash'],
  ['mock', 'large'],
]) {
  test(`the scripted model plays tool calls, failures and usage as ${provider}`, async ({ dsh, model }) => {
    const session = await dsh.newSession({ files: { 'note.txt': 'from the workspace' } })
    await dsh.selectModel(session, provider, name)
    const usage = { input: 70, output: 7, cacheRead: 30 }
    await model.on(
      'read it',
      { status: 500 },
      tool('bash', { command: 'cat note.txt', description: 'Read' }),
      { text: 'half', cut: true },
      { text: 'done', usage },
    )
    await model.on('go on', { text: 'long', maxTokens: true })

    expect((await dsh.turn(session, 'read it')).data.reason.kind).toBe('completed')
    const last = await model.request({ session: session.id }, 4)
    expect(last).toMatchObject({
      provider,
      model: name,
      prompt: 'read it',
      latest: expect.stringContaining('from the workspace'),
    })
    expect((await dsh.events(session, 'assistant/message')).at(-1).data.usage).toMatchObject({
      inputTokens: 70,
      outputTokens: 7,
      cacheReadTokens: 30,
    })
    expect((await dsh.turn(session, 'go on')).data.reason.kind).toBe('max-tokens')
  })

  test(`the scripted model reasons, breaks off and bills as ${provider}`, async ({ dsh, model }) => {
    const session = await dsh.newSession()
    await dsh.selectModel(session, provider, name)
    const error = (type: string, message: string) => ({ type: 'error', error: { type, message } })
    await model.on(
      'think',
      { text: 'half', cut: true, usage: { input: 100, output: 1 } },
      { text: 'half', body: error('overloaded_error', '529 Overloaded') },
      { reasoning: 'Let me see', maxTokens: true },
    )
    await model.on('pay', { status: 402, body: error('billing_error', 'No credit'), headers: { 'request-id': 'r1' } })

    expect((await dsh.turn(session, 'think')).data.reason.kind).toBe('max-tokens')
    const thought = (await dsh.events(session, 'assistant/message')).at(-1)
    expect(thought.data.message.content).toMatchObject([{ type: 'reasoning', text: 'Let me see' }])
    expect(JSON.stringify((await dsh.turn(session, 'pay')).data.reason)).toContain('No credit')
    const requests = await model.requests({ session: session.id })
    expect(requests.map((request) => tokensBilled([request]))).toEqual([101, 0, 15, 0])
    await model.request({ purpose: 'title', anywhere: 'think' })
  })
}
