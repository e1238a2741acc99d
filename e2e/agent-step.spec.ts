import { existsSync, mkdtempSync, readdirSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/index.ts'
import { chain, settled, startRun } from './support/runs.ts'
import { ask } from './support/samples.ts'

test('keeps to its tools, and reads the workspace’s instructions unless it is lean', async ({ dsh, model }) => {
  const session = await dsh.newSession({ files: { 'AGENTS.md': 'House rule 42.', 'a.txt': 'alpha' } })
  const tools = [
    { name: 'read', args: { file_path: 'a.txt' } },
    { name: 'bash', args: { command: 'touch escaped.txt', description: 'Touch' } },
    { name: 'subagent', args: { description: 'Help', prompt: 'Do it for me' } },
  ]
  await model.on('Look around', { tools }, 'Looked.')
  const steps = chain({
    lean: {
      kind: 'agent',
      text: 'Look around',
      context: 'lean',
      tools: ['read'],
      persona: 'You only look.',
      model: 'mock/large',
    },
    full: { kind: 'agent', text: 'Know the house' },
  })
  await settled(dsh, await startRun(dsh, { steps }, { caller: session.id }))

  const lean = await model.request('Look around', 2)
  expect(lean).toMatchObject({ tools: ['read'], model: 'large', system: expect.stringContaining('You only look.') })
  expect(lean.latest).toContain('alpha')
  expect(existsSync(join(session.cwd, 'escaped.txt'))).toBe(false)
  expect(await model.requests('Do it for me')).toEqual([])
  expect(JSON.stringify(lean)).not.toContain('House rule 42.')
  expect(JSON.stringify(await model.request('Know the house'))).toContain('House rule 42.')
  expect(await model.requests({ session: session.id })).toEqual([])
})

test('needs no caller, is a plain call with no tools, and times out', async ({ dsh, model }) => {
  await model.on('Name a colour', 'Teal')
  await model.on('Use Teal', 'Used.')
  await model.hold('Take your time')
  const steps = chain({
    plain: { kind: 'agent', text: 'Name a colour', tools: [], max_tokens: 77 },
    alone: { kind: 'agent', text: 'Use {last.output}' },
    slow: { kind: 'agent', text: 'Take your time', timeout: '500ms' },
  })
  const { run } = await settled(dsh, await startRun(dsh, { steps }), 'error')
  expect(run.reason).toMatchObject({ code: 'timeout', message: expect.stringContaining('slow') })
  expect(await model.request('Name a colour')).toMatchObject({ tools: [], maxTokens: 77, messages: [{}] })
  expect((await model.request('Use Teal')).tools).toContain('bash')
})

for (const kind of ['agent', 'prompt']) {
  test(`works in its own folder, and may write only where its session may: ${kind}`, async ({ dsh, model }) => {
    const session = await dsh.newSession({ files: { 'sub/a.txt': '' } })
    // The sandbox lets anything be written under the system's temporary folder, where a checkout may lie too.
    const outside = mkdtempSync('/var/tmp/turnwise-outside-')
    const write = (file_path) => ({ name: 'write', args: { file_path, content: 'x' } })
    const touch = (file) => ({ name: 'bash', args: { command: `touch ${file}`, description: 'Touch' } })
    for (const name of ['inner', 'outer', 'plain']) {
      await model.on({ latest: `Write ${name}` }, { tools: [write(`${name}-tool`), touch(`${name}-shell`)] })
    }
    const steps = chain({
      inner: { kind, text: 'Write inner', cwd: '{input.folder}' },
      outer: { kind, text: 'Write outer', cwd: outside },
      plain: { kind, text: 'Write plain' },
      lost: { kind, text: 'Write nothing', cwd: 'absent' },
    })
    const options = { caller: session.id, origin: 'agent', inputs: [{ folder: 'sub' }] }
    const { run } = await settled(dsh, await startRun(dsh, { steps }, options), 'error')

    expect(run.reason).toMatchObject({ code: 'no-folder', message: expect.stringContaining('absent') })
    expect(readdirSync(join(session.cwd, 'sub')).sort()).toEqual(['a.txt', 'inner-shell', 'inner-tool'])
    expect(readdirSync(session.cwd).sort()).toEqual(['plain-shell', 'plain-tool', 'sub'])
    expect(readdirSync(outside)).toEqual([])
    rmdirSync(outside)
  })
}

test.describe('typed output', () => {
  const schema = { type: 'object', properties: { score: { type: 'integer' } }, required: ['score'] }

  for (const [name, tools] of [
    ['a plain model call', []],
    ['a subagent', undefined],
  ]) {
    test(`the reply of ${name} is repaired until it meets the schema`, async ({ dsh, model }) => {
      await model.on({ anywhere: 'rate it' }, 'Nine, I think', '{"score": "9"}', '{"score": 9}')
      const run = await startRun(dsh, { steps: { rate: ask('rate it', { schema, repairs: 2, tools }) } })
      expect((await settled(dsh, run)).output.data).toEqual({ score: 9 })
      expect(await model.requests()).toHaveLength(3)
    })
  }

  test('a wrong leaf under a schema that branches at each level is only invalid data', async ({ dsh, model }) => {
    const branch = (op: string) => ({ properties: { args: { items: { $ref: '#' } }, op: { const: op } } })
    const terms = { oneOf: ['add', 'sub', 'mul', 'div', 'neg'].map(branch) }
    const reply = `${'{"op":"add","args":['.repeat(10)}{"op":"pow"}${']}'.repeat(10)}`
    await model.always({ anywhere: 'write a term' }, reply)
    const run = await startRun(dsh, { steps: { term: ask('write a term', { schema: terms, repairs: 0 }) } })
    expect((await settled(dsh, run, 'error')).run.reason.code).toBe('invalid-data')
  })

  test('repairs are bounded', async ({ dsh, model }) => {
    await model.always({ anywhere: 'rate it' }, 'No idea')
    const run = await startRun(dsh, { steps: { rate: ask('rate it', { schema, repairs: 1 }) } })
    expect((await settled(dsh, run, 'error')).run.reason.code).toBe('invalid-data')
    expect(await model.requests()).toHaveLength(2)
  })
})
