// Fan-out, letters between sessions, and messages within a tree of agents.

import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, tool } from './support/index.ts'
import { chain, runIn, settled, startInSession, startRun, visitsOf } from './support/runs.ts'
import { official } from './support/samples.ts'
import { enrol, received } from './support/sessions.ts'

const MODELS = ['deepseek-flash', 'deepseek-v4-pro', 'third']
const threeLanes = MODELS.map((model, index) => ({ label: 'ABC'[index], model: official(model) }))
const fanout = (more) => ({ fan: { kind: 'fanout', text: 'task', lanes: threeLanes, ...more } })
const message = (agent_id, text) => ({ name: 'agent_message', args: { agent_id, message: text } })
const spawn = (prompt) => ({ name: 'subagent', args: { description: prompt, prompt } })

const lanesOf = (dsh, { id }) => dsh.call('visit.lanes', { id, visit: 0 })
const laneStates = async (dsh, run) => (await lanesOf(dsh, run)).map(({ state }) => state)
const lastEnd = async (dsh, session) => (await dsh.events(session, 'turn/end')).at(-1)?.data.reason.kind

/** Scripts the three lanes; `undefined` keeps one waiting. Nobody answers before all have asked. */
async function runLanes(dsh, model, more, replies) {
  const session = await dsh.newSession()
  const holds = await Promise.all(MODELS.map((lane) => model.hold({ prompt: 'task', model: lane })))
  const run = await startInSession(dsh, session, fanout(more))
  await Promise.all(holds.map((held) => held.arrived()))
  await Promise.all(replies.map((reply, lane) => reply && holds[lane].release(reply)))
  return { session, run }
}

test.describe('fan-out', () => {
  test('each lane has its own model, whole replies are kept, and the parent gets no turn', async ({ dsh, model }) => {
    const long = `${'x'.repeat(5000)} [[FLOW:DONE]]`
    const { session, run } = await runLanes(dsh, model, {}, ['first', long, 'third'])
    const { output } = await settled(dsh, run)
    expect(output.lanes.map(({ text }) => text)).toEqual(['first', long, 'third'])
    expect(output.text).toContain(long)
    expect((await lanesOf(dsh, run)).map((lane) => lane.model)).toEqual(MODELS.map(official))
    expect(await dsh.events(session, 'turn/start')).toEqual([])
  })

  const BAD = { status: 400 }
  for (const [collect, replies, state, lanes] of [
    ['all', ['a', BAD, 'c'], 'error', ['done', 'failed', 'done']],
    ['settled', [BAD, BAD, 'c'], 'done', ['failed', 'failed', 'done']],
    ['first', [undefined, 'b', undefined], 'done', ['cancelled', 'done', 'cancelled']],
    [2, ['a', undefined, 'c'], 'done', ['done', 'cancelled', 'done']],
    [2, ['a', BAD, BAD], 'error', ['done', 'failed', 'failed']],
  ]) {
    test(`F5: collect ${collect} with lanes ${lanes} ends as ${state}`, async ({ dsh, model }) => {
      const { run } = await runLanes(dsh, model, { collect }, replies)
      await settled(dsh, run, state)
      expect(await laneStates(dsh, run)).toEqual(lanes)
      for (const lane of await lanesOf(dsh, run)) {
        if (lane.state === 'cancelled') await expect.poll(() => lastEnd(dsh, lane.session)).toBe('aborted')
      }
    })
  }

  test('F5: a lane whose stream is cut fails with the code, well before the time-out', async ({ dsh, model }) => {
    await model.always({ model: 'third' }, { text: 'half a rep', cut: true })
    const run = await startInSession(dsh, await dsh.newSession(), fanout({ timeout: '1h', retry: 1 }))
    await settled(dsh, run, 'error')
    expect(await laneStates(dsh, run)).toEqual(['done', 'done', 'failed'])
    expect(JSON.stringify((await lanesOf(dsh, run))[2].error)).toMatch(/TRANSPORT|STREAM/i)
  })

  test('F5: at the time-out an open lane is cancelled', async ({ dsh, model }) => {
    await model.always('task', { hold: true })
    const run = await startInSession(dsh, await dsh.newSession(), fanout({ lanes: 1, timeout: '500ms' }))
    await settled(dsh, run, 'error')
    expect(await lanesOf(dsh, run)).toMatchObject([{ error: { code: 'timeout' } }])
  })

  test("stopping a run ends its lanes' own subagents too", async ({ dsh, model }) => {
    await model.on('task', { tools: [spawn('helper')] }, { hold: true })
    const helper = await model.hold({ prompt: 'helper' })
    const run = await startInSession(dsh, await dsh.newSession(), fanout({ lanes: 1 }))
    const { session } = await helper.arrived()
    await dsh.call('run.stop', { id: run.id })
    await expect.poll(() => lastEnd(dsh, session)).toBe('aborted')
  })

  test("a subagent has its caller's policy, and its list of tools binds those below it", async ({ dsh, model }) => {
    const caller = await dsh.newSession({ files: { 'a.txt': 'old' } })
    const write = tool('bash', { command: 'echo new > a.txt', description: 'Write' })
    await model.on('lead', { tools: [spawn('helper')] })
    await model.on('helper', write)
    const lead = { kind: 'agent', text: 'lead', tools: ['subagent', 'read'] }
    await settled(dsh, await startRun(dsh, { steps: { lead } }, { caller: caller.id }))
    expect(await model.request('helper', 2)).toMatchObject({
      tools: ['read', 'subagent'],
      latest: expect.stringContaining('not among'),
    })
    await dsh.call('message.send', { from: caller.id, to: (await model.request('helper')).session, text: 'wake up' })
    expect((await model.request('wake up')).tools).toEqual(['read', 'subagent'])

    await model.on('task', write)
    const lock = { kind: 'command', command: '/permission read-only' }
    await settled(dsh, await startInSession(dsh, caller, chain({ lock, ...fanout({ lanes: 1 }) })))
    expect((await model.request('task', 2)).latest).toMatch(/read-only/i)
    expect(readFileSync(join(caller.cwd, 'a.txt'), 'utf8')).toBe('old')
  })

  test('superagent-review goes ready, blocked, follow-up, pass in two sessions at once', async ({ dsh, model }) => {
    const report = (text, state) => `${text}\n[[FLOW:REPORT ${state}]]`
    const reviewed = new Set()
    await model.respond({ prompt: 'You are' }, ({ prompt }) => {
      const [task] = /task-\w+/.exec(prompt)
      if (!prompt.startsWith('You are the reviewer') || reviewed.has(task)) return report('Fine.', 'ready')
      reviewed.add(task)
      return report(`Mend ${task}.`, 'blocked')
    })
    await Promise.all(
      ['task-left', 'task-right'].map(async (task) => {
        const { id: session } = await dsh.newSession()
        await dsh.call('session.load', { session, reference: 'superagent-review', values: { task, ticket: 'log.md' } })
        const run = await dsh.call('session.start', { session })
        await runIn(dsh, run, 'waiting')
        await dsh.call('run.answer', { id: run.id, visit: 0, approve: true })
        await settled(dsh, run)

        const path = 'brief worker w_ok review r_ok round followup w_ok review r_ok deliver'
        expect((await visitsOf(dsh, run)).map(({ step }) => step.slice(3)).join(' ')).toBe(path)
        const asked = await model.requests(task)
        expect(new Set(asked.map((request) => request.session)).size).toBe(4)
        expect(asked[2].prompt).toContain(`Mend ${task}.`)
        expect(await model.requests({ session })).toHaveLength(1)
      }),
    )
  })
})

test.describe('send and wait', () => {
  async function pair(dsh, files) {
    const lead = await dsh.newSession({ files })
    const worker = await dsh.newSession({ cwd: lead.cwd })
    await enrol(dsh, lead, worker, 'worker')
    return { lead, worker }
  }
  const send = (text, more) => ({ kind: 'send', to: 'worker', text, ...more })
  const wait = (more) => ({ kind: 'wait', for: 'worker', ...more })

  test('F6: each wait of a loop follows the turn that took its letter', async ({ dsh, model }) => {
    const { lead, worker } = await pair(dsh)
    await model.on('earlier', 'old [[FLOW:REPORT ready]]')
    await dsh.turn(worker, 'earlier')
    await model.on('go', 'first [[FLOW:REPORT ready]]', 'not yet')
    await model.on('nudge', 'second [[FLOW:REPORT blocked]]')
    const run = await startInSession(dsh, lead, {
      rounds: { kind: 'loop', max: 2, again: 'send' },
      send: send('go', { next: 'wait' }),
      wait: wait({ marker: '[[FLOW:REPORT', next: 'rounds' }),
    })
    await expect.poll(() => dsh.events(worker, 'turn/end')).toHaveLength(3)
    await runIn(dsh, run, 'waiting')
    await dsh.prompt(worker, 'nudge')

    expect((await settled(dsh, run)).output).toEqual({ text: 'second [[FLOW:REPORT blocked]]', state: 'blocked' })
    expect(await received(dsh, worker, 'user')).toEqual(['earlier', 'go', 'go', 'nudge'])
  })

  test('a wait takes a reply that came before it began, and fails if the turn fails or is stopped', async ({
    dsh,
    model,
  }) => {
    const { lead, worker } = await pair(dsh)
    await model.on('quick', 'early reply')
    const run = await startInSession(
      dsh,
      lead,
      chain({ send: send('quick'), hold: { kind: 'checkpoint' }, wait: wait() }),
    )
    await expect.poll(() => lastEnd(dsh, worker)).toBe('completed')
    await dsh.turn(worker, 'something else')
    await dsh.call('run.answer', { id: run.id, visit: 1, approve: true })
    expect((await settled(dsh, run)).output.text).toBe('early reply')

    await model.on('bad', { status: 400 })
    const failed = await startInSession(dsh, lead, chain({ send: send('bad'), wait: wait() }))
    expect((await settled(dsh, failed, 'error')).run.reason.code).toBe('target-failed')

    const held = await model.hold('slow')
    const stopped = await startInSession(dsh, lead, chain({ send: send('slow'), wait: wait() }))
    await held.arrived()
    await dsh.rpc('session/cancel', { request: { sessionId: worker.id } })
    expect((await settled(dsh, stopped, 'error')).run.reason.code).toBe('target-stopped')
  })

  test('an unknown target is refused before the run starts, unless the send creates it', async ({ dsh, model }) => {
    const lead = await dsh.newSession()
    await expect(startInSession(dsh, lead, { send: send('hello') })).rejects.toThrow(/worker/)

    await model.on('hello', 'at your service')
    const steps = chain({ send: send('hello', { create: true }), wait: wait() })
    expect((await settled(dsh, await startInSession(dsh, lead, steps))).output.text).toBe('at your service')
    await settled(dsh, await startInSession(dsh, lead, steps))
    const { fleet } = await dsh.call('fleet.get', { session: lead.id })
    const workers = fleet.members.filter(({ alias }) => alias === 'worker')
    expect(workers).toHaveLength(1)
    expect(await received(dsh, workers[0].session, 'user')).toEqual(['hello', 'hello'])
  })

  test('changes lists what the run wrote, and says when it could not see shell writes', async ({ dsh, model }) => {
    const write = (file_path) => tool('write', { file_path, content: 'x' })
    for (const git of [true, false]) {
      const { lead, worker } = await pair(dsh)
      if (git) execFileSync('git', ['init', '-q'], { cwd: lead.cwd })
      await model.on('before', write('before.txt'))
      await dsh.turn(lead, 'before')
      await model.on('work', write('tool.txt'), tool('bash', { command: 'echo x > shell.txt', description: 'Write' }))
      await model.on('task', write('lane.txt'))
      const work = { kind: 'prompt', text: 'work' }
      const steps = chain({ work, ...fanout({ lanes: 1 }), send: send('review', { changes: true }) })
      await settled(dsh, await startInSession(dsh, lead, steps))

      const { prompt } = await model.request({ session: worker.id })
      const files = [...prompt.matchAll(/^- (.*)$/gm)].map(([, path]) => path)
      const written = git ? ['tool.txt', 'shell.txt', 'lane.txt'] : ['tool.txt', 'lane.txt']
      expect(files).toEqual(written.map((file) => join(lead.cwd, file)))
      expect(prompt.includes('could not be seen')).toBe(!git)
    }
  })
})

test.describe('with a DSH of its own', () => {
  test.use({ privateDsh: { start: false } })
  const configured = (config) => ({ patch: [{ id: 'turnwise', config }] })

  test('a 1x9x9 tree: messages arrive once and in order, also across a crash, and wake nobody else', async ({
    dsh,
    model,
  }) => {
    test.slow()
    await dsh.start()
    const root = await dsh.newSession()
    const nine = (prefix) => Array.from({ length: 9 }, (_, index) => `${prefix}${index}`)
    await model.on('grow', { tools: nine('branch-').map(spawn) })
    for (const branch of nine('')) await model.on(`branch-${branch}`, { tools: nine(`leaf-${branch}`).map(spawn) })
    await dsh.prompt(root, 'grow')
    const idOf = async (task) => (await model.request(task)).session
    const [branch, leaf, sibling, cousin, cold] = await Promise.all(
      ['branch-0', 'leaf-00', 'leaf-01', 'leaf-10', 'leaf-88'].map(idOf),
    )
    await expect.poll(() => received(dsh, root, 'subagent-settled'), { timeout: 180_000 }).toHaveLength(9)
    await dsh.turn(root, 'all quiet')
    expect(new Set((await model.requests()).map(({ session }) => session)).size).toBe(91)
    expect((await model.request('leaf-00')).system).toContain('depth 2')

    // Everything below the root is cold by now.
    const { id: after } = (await model.requests()).at(-1)
    const targets = [sibling, cousin, cold, root.id]
    const numbers = ['note 1', 'note 2', 'note 3']
    const notes = numbers.flatMap((text) => [sibling, cousin, cold, 'root'].map((to) => message(to, text)))
    await model.on({ session: leaf }, { tools: notes })
    const busy = await model.hold({ session: cold })
    await dsh.call('message.send', { from: root.id, to: leaf, text: 'write to them' })
    await busy.arrived()
    await model.request({ session: leaf, after }, 2)
    await dsh.kill()
    await dsh.start()

    for (const target of targets) await expect.poll(() => received(dsh, target)).toEqual(numbers)
    await expect.poll(() => lastEnd(dsh, cold)).toBe('completed')
    await dsh.turn(root, 'anything else?')
    const paid = new Set((await model.requests({ after })).map(({ session }) => session))
    expect(paid).toEqual(new Set([leaf, ...targets]))
    expect(await received(dsh, branch, 'subagent-settled')).toHaveLength(9)
    expect(await received(dsh, root, 'subagent-settled')).toHaveLength(9)
    expect((await model.request({ session: cousin, after })).latest).toContain(`Agent ${leaf} sent a message`)

    const stranger = await dsh.newSession()
    for (const to of [leaf, 'parent', 'root', stranger.id]) {
      await expect(dsh.call('message.send', { from: stranger.id, to, text: 'hi' })).rejects.toThrow(/agent_message/)
    }
  })

  test('limits: lanes wait for a place, and backlogs, chains and old messages are cut off', async ({ dsh, model }) => {
    await dsh.start(configured({ maxActiveSubagents: 8, maxLetters: 50, maxHops: 4 }))

    await test.step("lanes past DSH's capacity wait", async () => {
      await model.on('task', ...Array(8).fill({ hold: true }))
      const run = await startInSession(dsh, await dsh.newSession(), fanout({ lanes: 10 }))
      const first = await model.requests('task', 8)
      await expect
        .poll(async () => (await lanesOf(dsh, run)).filter(({ hold }) => hold?.for === 'capacity'))
        .toHaveLength(2)
      for (const request of first) await model.release(request)
      await settled(dsh, run)
      expect(await model.requests('task')).toHaveLength(10)
    })

    const root = await dsh.newSession()
    await model.on('grow', { tools: [spawn('ping'), spawn('pong')] })
    const held = await model.hold('ping')
    await dsh.prompt(root, 'grow')
    const [ping, pong] = [(await held.arrived()).session, (await model.request('pong')).session]
    const post = (text) => dsh.call('message.send', { from: root.id, to: ping, text })
    const letters = async (state) =>
      (await dsh.call('letter.list', { root: root.id })).filter((letter) => letter.state === state)

    await test.step('T2: the backlog of a busy child is visible, capped and can be dropped', async () => {
      for (let count = 0; count < 50; count++) await post(`stale ${count}`)
      await expect(post('one too many')).rejects.toMatchObject({ code: 'queue-full' })
      const ids = (await letters('pending')).map(({ id }) => id)
      expect(await dsh.call('letter.drop', { ids })).toBe(50)
      await expect.poll(() => letters('pending')).toEqual([])
    })

    await test.step('a message that outlives maxWaitMs fails and tells its sender', async () => {
      const waitAtMost = (maxWaitMs) => dsh.rpc('settings/update', { ns: 'turnwise', patch: { maxWaitMs } })
      await waitAtMost(1000)
      await post('too late')
      await expect.poll(() => letters('failed')).not.toEqual([])
      await waitAtMost(600_000)
      await model.request({ session: root.id, latest: 'agent_message delivery failed:' })
      await held.release()
      await expect.poll(() => received(dsh, root, 'subagent-settled')).toHaveLength(2)
      expect(await received(dsh, ping)).toEqual([])
    })

    await test.step('T2: ping-pong ends with a refusal', async () => {
      await model.respond('ball', ({ session, latest }) =>
        latest.includes('sent a message') ? { tools: [message(session === ping ? pong : ping, 'ball')] } : 'done',
      )
      await dsh.turn(root, 'a word from a person')
      await post('ball')
      await model.request({ latest: 'messages on in a row' })
      expect([...(await received(dsh, ping)), ...(await received(dsh, pong))]).toHaveLength(4)
    })

    await test.step("T3: DSH's own depth limit is back once the plugin is disabled", async () => {
      await dsh.rpc('pluginManager/setBundleEnabled', { name: 'dsh-turnwise', enabled: false })
      await model.on('delegate', { tools: [spawn('middle')] })
      await model.on('middle', { tools: [spawn('bottom')] })
      await dsh.prompt(await dsh.newSession(), 'delegate')
      expect((await model.request('middle', 2)).latest).toContain('exceeds maxDepth 1')
    })
  })

  test('a loop of send and checkpoint, with a restart and double clicks, sends exactly three', async ({ dsh }) => {
    await dsh.start()
    const [lead, worker] = [await dsh.newSession(), await dsh.newSession()]
    const run = await startInSession(dsh, lead, {
      rounds: { kind: 'loop', max: 3, again: 'send' },
      send: { kind: 'send', to: worker.id, text: 'again', next: 'approve' },
      approve: { kind: 'checkpoint', next: 'rounds' },
    })
    for (const round of [1, 2, 3]) {
      const [{ visit }] = (await runIn(dsh, run, 'waiting')).run.checkpoints
      if (round === 2) await dsh.restart()
      const click = () => dsh.call('run.answer', { id: run.id, visit, approve: true })
      await Promise.all([click(), click()])
    }
    await settled(dsh, run)
    await expect.poll(() => received(dsh, worker, 'user')).toHaveLength(3)
    await dsh.turn(worker, 'last')
    expect(await received(dsh, worker, 'user')).toEqual(['again', 'again', 'again', 'last'])
  })
})
