import { execFileSync } from 'node:child_process'
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, setting, test, tool } from './support/index.ts'
import { finish } from './support/process.ts'
import { chain, settled, startInSession } from './support/runs.ts'

const examples = fileURLToPath(new URL('../examples', import.meta.url))

const turnwise = async (dsh, cwd, ...args) => finish(await dsh.turnwise(args, cwd))

async function run(dsh, cwd, ...args) {
  const done = await turnwise(dsh, cwd, ...args, '--json')
  expect(done.stdout, done.stderr).not.toBe('')
  return JSON.parse(done.stdout)
}

function folderWithChain(dsh, length, step) {
  const steps = chain(Object.fromEntries(Array.from({ length }, (_, n) => [`s${n + 1}`, step(n + 1)])))
  return dsh.folder({ 'flow.json': JSON.stringify({ steps }) })
}

// The command starts a DSH of its own, so most tests need no other.
test.use({ privateDsh: { start: false } })

test('a dry run costs no request, and resuming after one failure in 20 steps costs one more', async ({
  dsh,
  model,
}) => {
  const cwd = folderWithChain(dsh, 20, (n) => ({ kind: 'prompt', text: `Task ${n}.`, model: 'mock/small' }))
  expect((await turnwise(dsh, cwd, 'run', 'flow.json', '--dry-run')).stdout).toContain('> Task 20.')
  expect(await model.requests()).toEqual([])

  await model.on('Task 12.', { status: 400 })
  await model.on('Task 20.', 'All done')
  const failed = await run(dsh, cwd, 'run', 'flow.json')
  expect(failed).toMatchObject({ status: 'error' })
  expect(await model.requests()).toHaveLength(12)

  expect(await run(dsh, cwd, 'resume', failed.id)).toMatchObject({ status: 'done', output: { text: 'All done' } })
  const requests = await model.requests()
  expect(requests).toHaveLength(21)
  expect(new Set(requests.map((request) => `${request.model} ${request.session}`)).size).toBe(1)
})

test("a budget pauses a run at the web profile's prices, and Ctrl-C leaves it resumable", async ({ dsh, model }) => {
  await dsh.start({
    patch: [{ id: 'turnwise', config: { prices: [{ model: 'mock/small', input: 1000, output: 1000 }] } }],
  })
  expect(await dsh.call('run.list')).toEqual([])
  const cwd = folderWithChain(dsh, 3, (n) => ({ kind: 'agent', text: `Task ${n}.`, model: 'mock/small' }))
  await model.on('Task 1.', { text: 'Costly', usage: { input: 2000, output: 1 } })
  const paused = await run(dsh, cwd, 'run', 'flow.json', '--max-cost', '1')
  expect(paused).toMatchObject({ status: 'paused', error: expect.stringContaining('budget') })
  expect(await model.requests()).toHaveLength(1)

  const held = await model.hold('Task 3.')
  const resumed = await dsh.turnwise(['resume', paused.id, '--max-cost', '10', '--json'], cwd)
  await held.arrived()
  resumed.kill('SIGINT')
  const interrupted = await finish(resumed)
  expect([interrupted.code, JSON.parse(interrupted.stdout).status]).toEqual([130, 'paused'])

  expect(await run(dsh, cwd, 'resume', paused.id)).toMatchObject({ status: 'done' })
  expect(await model.requests()).toHaveLength(4)
  expect(await dsh.call('run.list')).toMatchObject([{ id: paused.id, state: 'done', origin: 'cli' }])
})

test("a session's failed flow, resumed from the terminal, goes on in the running DSH", async ({ dsh, model }) => {
  await dsh.start()
  const session = await dsh.newSession()
  await model.on('Second', { status: 400 })
  const steps = chain({ a: { kind: 'prompt', text: 'First' }, b: { kind: 'prompt', text: 'Second' } })
  const failed = await startInSession(dsh, session, steps)
  await settled(dsh, failed, 'error')
  expect(await run(dsh, session.cwd, 'resume', failed.id)).toMatchObject({ status: 'done' })
  expect((await model.requests()).map((request) => request.session)).toEqual(Array(3).fill(session.id))
})

test("installed in the sdk profile, an agent works in the command's folder and cannot approve", async ({
  dsh,
  model,
}) => {
  await dsh.install('sdk')
  const cwd = dsh.folder({ 'note.txt': 'kumquat', 'flow.yaml': 'steps: { a: { kind: prompt, text: Look around } }' })
  // The sandbox may hide the checkout.
  copyFileSync(setting('TESTKIT_ENGINE'), join(cwd, 'turnwise'))
  const command = 'cat note.txt; env | grep -c TURNWISE_PASS; TURNWISE_HOME=store ./turnwise approve any'
  await model.on('Look around', tool('bash', { command, description: 'Look' }), 'Seen')
  expect(await turnwise(dsh, cwd, 'run', 'flow.yaml')).toMatchObject({ code: 0, stdout: 'Seen\n' })
  const [, second] = await model.requests()
  expect(second.latest).toContain('kumquat0')
  expect(second.latest).toContain('person-required')
})

test('the video example composes published units with real ffmpeg', async ({ dsh, model }) => {
  const cwd = dsh.folder()
  const sources = ['testsrc=d=1:s=32x32', 'sine=d=1'].flatMap((source) => ['-f', 'lavfi', '-i', source])
  execFileSync('ffmpeg', ['-v', 'error', ...sources, "it's a talk.mkv"], { cwd })
  for (const args of [
    ['import', examples],
    ...['extract-audio', 'transcribe', 'summarize'].map((id) => ['publish', id]),
  ]) {
    expect(await turnwise(dsh, cwd, ...args)).toMatchObject({ code: 0 })
  }

  // In place of words, it prints what kind of audio it was given.
  const transcriber = ['ffprobe', '-v', 'error', '-show_entries', 'stream=sample_rate,channels', '-of', 'csv=p=0']
  await model.on('16000,1', 'One second of a tone.')
  const inputs = ['-i', "video=it's a talk.mkv", '-i', `transcriber=${JSON.stringify(transcriber)}`]
  expect(await run(dsh, cwd, 'run', 'video-summary', ...inputs)).toMatchObject({
    status: 'done',
    output: { transcript: '16000,1', summary: 'One second of a tone.' },
  })
  expect(await model.requests()).toHaveLength(1)
})
