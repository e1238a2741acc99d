import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { JSONRPCClient } from 'json-rpc-2.0'
import { expect, test, tool } from './support/index.ts'
import { printed } from './support/process.ts'
import { chain, settled, startRun } from './support/runs.ts'

const TASK = 'Run the greeting flow'
const flow = {
  steps: chain({
    name: { kind: 'exec', command: 'echo world' },
    greet: { kind: 'agent', text: 'Greet the {last.output}' },
    sign: { kind: 'prompt', text: 'Sign this: {last.output}' },
  }),
}

function connect(child) {
  const client = new JSONRPCClient((request) => void child.stdin.write(`${JSON.stringify(request)}\n`))
  // Parsing every line also shows that nothing else is printed into the protocol.
  createInterface(child.stdout).on('line', (line) => client.receive(JSON.parse(line)))
  return client
}

/** Each gives DSH the task as that profile's clients do, and waits for the answer. */
const profiles = {
  headless: async (child) => expect(await text(child.stdout)).toContain('It has finished'),
  async sdk(child, cwd) {
    const client = connect(child)
    await client.request('initialize', { cwd, provider: 'deepseek-official', model: 'deepseek-flash' })
    await client.request('session/prompt', { sessionId: 'task', contentBlocks: [{ type: 'text', text: TASK }] })
    await client.request('session/wait', { sessionId: 'task' })
  },
  async acp(child, cwd) {
    const client = connect(child)
    await client.request('initialize', { protocolVersion: 1, clientCapabilities: {} })
    const { sessionId } = await client.request('session/new', { cwd, mcpServers: [] })
    await client.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: TASK }] })
  },
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

test.use({ privateDsh: { start: false } })

for (const [profile, giveTask] of Object.entries(profiles)) {
  test(`an agent runs a flow to its end in the ${profile} profile`, async ({ dsh, model }) => {
    await dsh.install(profile)
    await model.on('Greet the world', 'Hello, world')
    await model.on('Sign this: Hello, world', 'Hello, world. Yours, the model')
    const cwd = dsh.folder({ '.turnwise/greeting.json': JSON.stringify(flow) })
    const onlyRun = async () => JSON.parse(await printed(await dsh.turnwise(['runs', '--json'], cwd)))
    await model.respond(TASK, async () => {
      await expect
        .poll(onlyRun, { intervals: [100], timeout: 60_000 })
        .toEqual(expect.objectContaining({ status: 'done' }))
      return 'It has finished'
    })
    await model.on(TASK, tool('pipeline_run', { pipeline_id: 'greeting', inputs: {}, wait: true }))

    const child = await dsh.spawn(profile === 'headless' ? [profile, TASK] : [profile], cwd)
    const [exited, errors] = [once(child, 'exit'), text(child.stderr)]
    await giveTask(child, cwd).finally(() => child.stdin.end())
    expect(await exited, await errors).toEqual([0, null])

    const run = await onlyRun()
    expect(run).toMatchObject({ status: 'done' })
    expect(await printed(await dsh.turnwise(['show', run.id, 'sign'], cwd))).toContain('Hello, world. Yours, the model')
  })
}

test('disabling or removing the bundle leaves no process and keeps the data', async ({ dsh }) => {
  const enable = (enabled) => dsh.rpc('pluginManager/setBundleEnabled', { name: 'dsh-turnwise', enabled })
  const answers = () => dsh.call('status.get').then(Boolean, () => false)
  await dsh.start()
  const done = await startRun(dsh, { steps: { sum: { kind: 'transform', expr: '1 + 1' } } })
  await settled(dsh, done)
  // The sandbox hides a command's process id, so it is known by a duration of its own.
  const nap = `sleep 600.${process.pid}`
  const busy = await startRun(dsh, { steps: { nap: { kind: 'exec', command: nap } } })
  const napping = () => spawnSync('pgrep', ['-f', `^${nap}`]).status === 0
  await expect.poll(napping).toBe(true)

  const { engine } = await dsh.pids()
  await enable(false)
  await expect.poll(() => isAlive(engine) || napping()).toBe(false)
  expect((await dsh.pids()).engine).toBeNull()

  await enable(true)
  await expect.poll(answers).toBe(true)
  expect((await settled(dsh, done)).output).toBe(2)
  await settled(dsh, busy, 'paused')

  const second = (await dsh.pids()).engine
  await printed(await dsh.spawn(['plugin', '--profile', 'web', 'remove', 'dsh-turnwise']))
  await dsh.restart()
  expect(isAlive(second)).toBe(false)
  expect(await answers()).toBe(false)
  expect((await dsh.pids()).engine).toBeNull()
  expect(await printed(await dsh.turnwise(['runs', '--json'], dsh.folder()))).toContain(done.id)
})
