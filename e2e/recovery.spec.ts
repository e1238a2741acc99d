import { CONTINUE, failureOf, OUTAGE, outcomes, said, scripted, turnEnds } from './support/failures.ts'
import { expect, test, tool } from './support/index.ts'
import { chain, settled, startRun, visitsOf } from './support/runs.ts'
import { FLASH, PRO } from './support/samples.ts'
import { withSettings } from './support/settings.ts'

const CONTEXT_FULL = { status: 400, text: 'This is past the maximum context length' }
/** The time from each turn's end to the start of the next. */
async function pauses(dsh, session) {
  const [ends, starts] = await Promise.all([dsh.events(session, 'turn/end'), dsh.events(session, 'turn/start')])
  return starts.slice(1).map(({ time }, index) => time - ends[index].time)
}

async function served(dsh, session) {
  const models = (await dsh.model.requests({ session: session.id })).map(({ model }) => model)
  return models.filter((model, index) => model !== models[index - 1])
}

const halts = (dsh, session, halted) => expect.poll(() => failureOf(dsh, session)).toMatchObject({ halted })

const interruption = async (dsh, { id }) =>
  (await dsh.rpc('session/projections', { request: { sessionId: id } })).values.modelInterruption

/** Returns once a turn that fails now has been continued, by when any earlier failure would have been too. */
async function outwaitBackoff(dsh) {
  const witness = await scripted(dsh, ...OUTAGE, 'Back')
  await dsh.turn(witness, 'Witness')
  await turnEnds(dsh, witness, 2)
}

/** Stops the turn. Its request then fails, and its agent reports an error both at once and after the turn's end. */
async function stopThenErr(dsh, session, held) {
  const strayError = async () => expect(await dsh.probe('strayError', { session: session.id })).toBe(true)
  await dsh.cancel(session)
  await Promise.all([strayError(), held.release({ status: 500 })])
  expect(await outcomes(dsh, session, 1)).toEqual(['aborted'])
  await strayError()
}

/** Runs the cases at once, so that their back-offs overlap. */
const together = (cases) => Promise.all(Object.entries(cases).map(([name, body]) => test.step(name, body)))

test('with no page open, a failed turn is continued or left alone by its kind of error', async ({ dsh, model }) => {
  const lasting = (reply, halted) => async () => {
    const session = await scripted(dsh, reply)
    await dsh.turn(session, 'Work')
    await halts(dsh, session, halted)
    await outwaitBackoff(dsh)
    expect(await model.requests({ session: session.id })).toHaveLength(1)
  }
  await together({
    'a passing fault, after about two seconds': async () => {
      const session = await scripted(dsh, ...OUTAGE, 'Back')
      await dsh.turn(session, 'Work')
      expect(await outcomes(dsh, session, 2)).toEqual(['error', 'completed'])
      expect((await model.request({ session: session.id }, 4)).prompt).toMatch(CONTINUE)
      expect((await pauses(dsh, session))[0]).toBeGreaterThan(1500)
      expect(await failureOf(dsh, session)).toBeUndefined()
    },
    'a cut stream': async () => {
      const session = await scripted(dsh, ...Array(3).fill({ text: 'Half', cut: true }), 'Whole')
      await dsh.turn(session, 'Work')
      expect(await outcomes(dsh, session, 2)).toEqual(['error', 'completed'])
    },
    'a rate limit, after its stated reset': async () => {
      const session = await scripted(dsh, { status: 429, retryAfter: 4 }, 'Back')
      await dsh.turn(session, 'Work')
      expect(await outcomes(dsh, session, 2)).toEqual(['error', 'completed'])
      expect((await pauses(dsh, session))[0]).toBeGreaterThan(3500)
    },
    'a full context, after compacting': async () => {
      const session = await fullContext(dsh)
      await dsh.turn(session, 'Work')
      expect(await outcomes(dsh, session, 3)).toEqual(['completed', 'error', 'completed'])
      await expectCompacted(dsh, session)
    },
    'a fork': async () => {
      const source = await dsh.newSession()
      await dsh.turn(source, 'Hello')
      const fork = { id: (await dsh.rpc('session/fork', { request: { sessionId: source.id } })).sessionId }
      await model.on({ session: fork.id }, ...OUTAGE, 'Back')
      await dsh.turn(fork, 'Work')
      expect((await model.request({ session: fork.id }, 4)).prompt).toMatch(CONTINUE)
    },
    'not a bad key': lasting({ status: 401 }, 'badKey'),
    'not an empty balance': lasting({ status: 402 }, 'noBalance'),
    'not an invalid request': lasting({ status: 400, text: 'upstream answered 500' }, 'invalidRequest'),
  })
})

/** A session whose next turn overflows the context until `/compact` has run. DSH's own try inside the turn fails. */
async function fullContext(dsh) {
  const session = await scripted(dsh, 'A long story. '.repeat(400))
  await dsh.turn(session, 'Tell me')
  await dsh.model.respond({ session: session.id }, async ({ prompt, messages }) => {
    const compacting = (await dsh.events(session, 'command/run')).length > 0
    if (!compacting) return CONTEXT_FULL
    return CONTINUE.test(prompt) || !messages.at(-1).text.includes('compaction') ? 'Finished' : 'The gist'
  })
  return session
}

async function expectCompacted(dsh, session) {
  const { prompt, messages } = (await dsh.model.requests({ session: session.id })).at(-1)
  const history = messages.map(({ text }) => text).join()
  expect(prompt).toMatch(CONTINUE)
  expect(history).toContain('The gist')
  expect(history).not.toContain('A long story')
}

test('nothing is sent after a stop, a normal end, a subagent’s failure or a person’s own message', async ({
  dsh,
  model,
}) => {
  const quiet = (arrange, expected) => async () => {
    const session = await dsh.newSession()
    await arrange(session, { session: session.id })
    await outwaitBackoff(dsh)
    expect(await said(dsh, session)).toEqual(expected)
    expect(await failureOf(dsh, session)).toBeUndefined()
  }
  await together({
    'a stop, with an error behind it': quiet(
      async (session, match) => {
        const held = await model.hold(match)
        await dsh.prompt(session, 'Work')
        await held.arrived()
        await stopThenErr(dsh, session, held)
      },
      ['Work'],
    ),
    'a retry inside the turn, and a reply cut at its length': quiet(
      async (session, match) => {
        await model.on(match, { status: 500 }, { text: 'Long', maxTokens: true })
        expect((await dsh.turn(session, 'Work')).data.reason.kind).toBe('max-tokens')
      },
      ['Work'],
    ),
    'a subagent': quiet(
      async (session, match) => {
        await model.always('Doomed child', { status: 500 })
        await model.on(match, tool('subagent', { description: 'Helper', prompt: 'Doomed child' }))
        await dsh.prompt(session, 'Delegate')
        const child = { id: (await model.request('Doomed child')).session }
        expect(await outcomes(dsh, child, 1)).toEqual(['error'])
        await outwaitBackoff(dsh)
        expect(await model.requests({ session: child.id })).toHaveLength(3)
      },
      ['Delegate'],
    ),
    'a person’s message, which also clears the projection': quiet(
      async (session, match) => {
        await model.on(match, { status: 429, retryAfter: 600, text: 'Slow down' })
        const { seq, time } = await dsh.turn(session, 'Work')
        expect(await interruption(dsh, session)).toEqual({
          seq,
          time,
          code: 'RATE_LIMIT',
          message: expect.stringContaining('Slow down'),
        })
        await expect.poll(async () => (await failureOf(dsh, session))?.continueAt).toBeGreaterThan(time + 590_000)
        await dsh.turn(session, 'Never mind')
        expect(await interruption(dsh, session)).toBeNull()
        expect(await dsh.call('recovery.confirm', { session: session.id, seq })).toBe(false)
      },
      ['Work', 'Never mind'],
    ),
    'messages queued behind a failed turn keep their order, after the continue': async () => {
      const session = await scripted(dsh, ...OUTAGE.slice(1))
      const held = await model.hold({ session: session.id })
      await dsh.prompt(session, 'Work')
      await held.arrived()
      for (const text of ['A', 'B']) await dsh.prompt(session, text)
      await held.release(OUTAGE[0])
      await expect.poll(() => said(dsh, session)).toEqual(['Work', '>', 'A', 'B'])
    },
  })
})

test('the cap, the text, retry patterns and fallback models apply to turns and steps at once', async ({
  dsh,
  model,
}) => {
  const settings = {
    maxContinues: 2,
    continueText: 'Carry on',
    retryPatterns: ['upstream.*500'],
    fallbackModels: [`deepseek-official/${PRO}`, 'mock/small'],
  }
  const work = async (step, ...replies) => {
    const session = await scripted(dsh, ...replies)
    const flow = { steps: { work: { kind: 'prompt', text: 'Work', ...step } } }
    await settled(dsh, await startRun(dsh, flow, { caller: session.id, inSession: true }))
    expect(await said(dsh, session)).toEqual(['Work', 'Carry on'])
    return served(dsh, session)
  }
  await withSettings(dsh, settings, () =>
    together({
      'a pattern retries an invalid request, on each fallback in turn, up to the cap': async () => {
        const session = await dsh.newSession()
        await model.always({ session: session.id }, { status: 400, text: 'upstream answered 500' })
        await dsh.turn(session, 'Work')
        await halts(dsh, session, 'usedUp')
        expect(await said(dsh, session)).toEqual(['Work', 'Carry on', 'Carry on'])
        expect(await served(dsh, session)).toEqual([FLASH, PRO, 'small'])
        const [first, second] = await pauses(dsh, session)
        expect([first > 1500, second > 3500]).toEqual([true, true])
      },
      'a session is back on its own model after a fallback': async () => {
        const session = await scripted(dsh, ...OUTAGE)
        await dsh.turn(session, 'Work')
        await turnEnds(dsh, session, 2)
        await dsh.turn(session, 'More')
        expect(await served(dsh, session)).toEqual([FLASH, PRO, FLASH])
      },
      'a step uses the fallbacks of the settings': async () => expect(await work({}, ...OUTAGE)).toEqual([FLASH, PRO]),
      'unless it names its model': async () =>
        expect(await work({ model: 'deepseek-official/third' }, ...OUTAGE)).toEqual(['third']),
      'or has its own': async () =>
        expect(await work({ model: 'deepseek-official/third', fallback: ['mock/large'] }, ...OUTAGE)).toEqual([
          'third',
          'large',
        ]),
    }),
  )
})

test('a step’s failed turn is continued by its run, and nothing else races it', async ({ dsh, model }) => {
  const run = (session, step) => {
    const steps = chain({
      work: { kind: 'prompt', text: 'Work', ...step },
      after: { kind: 'prompt', text: 'After {last.text}' },
    })
    return startRun(dsh, { steps }, { caller: session.id, inSession: true })
  }
  const attemptsOf = async (started) => (await visitsOf(dsh, started))[0].attempts ?? []
  await together({
    'by default': async () => {
      const session = await scripted(dsh, ...OUTAGE, 'Result')
      const started = await run(session)
      await settled(dsh, started)
      expect(await attemptsOf(started)).toMatchObject([{ error: { message: expect.stringContaining('Overloaded') } }])
      await outwaitBackoff(dsh)
      expect(await said(dsh, session)).toEqual(['Work', '>', 'After Result'])
    },
    'under the step’s own cap, and no further': async () => {
      const session = await dsh.newSession()
      await model.always({ session: session.id }, OUTAGE[0])
      const started = await run(session, { retry: { attempts: 3, backoff: '10ms' } })
      await settled(dsh, started, 'error')
      expect(await attemptsOf(started)).toHaveLength(2)
      await outwaitBackoff(dsh)
      expect(await said(dsh, session)).toEqual(['Work', '>', '>'])
    },
    'not after a bad key, whatever the step asks': async () => {
      const session = await scripted(dsh, { status: 401 })
      await settled(dsh, await run(session, { retry: { attempts: 3, backoff: '10ms' } }), 'error')
      expect(await model.requests({ session: session.id })).toHaveLength(1)
    },
    'after a rate limit’s reset': async () => {
      const session = await scripted(dsh, { status: 429, retryAfter: 3 }, 'Result')
      await settled(dsh, await run(session, { retry: { backoff: '10ms' } }))
      expect((await pauses(dsh, session))[0]).toBeGreaterThan(2500)
    },
    'after compacting': async () => {
      const session = await fullContext(dsh)
      const steps = { work: { kind: 'prompt', text: 'Work' } }
      await settled(dsh, await startRun(dsh, { steps }, { caller: session.id, inSession: true }))
      await expectCompacted(dsh, session)
    },
    'a stop, with an error behind it, pauses the run': async () => {
      const session = await dsh.newSession()
      const held = await model.hold({ session: session.id })
      const started = await run(session, { retry: { backoff: '10ms' } })
      await held.arrived()
      await stopThenErr(dsh, session, held)
      await outwaitBackoff(dsh)
      await settled(dsh, started, 'paused')
      expect(await said(dsh, session)).toEqual(['Work'])
    },
    'a command is run again': async () => {
      const flaky = {
        kind: 'exec',
        command: 'echo x >> tries; test $(wc -l < tries) -ge 3',
        retry: { attempts: 3, backoff: '10ms' },
      }
      const started = await startRun(dsh, { steps: { flaky } })
      await settled(dsh, started)
      expect((await attemptsOf(started)).map(({ error }) => error.code)).toEqual(['exit-status', 'exit-status'])
    },
    'an agent moves to its fallback': async () => {
      await model.on('Look it up', ...OUTAGE, 'Found')
      const look = { kind: 'agent', text: 'Look it up', fallback: ['mock/small'], retry: { backoff: '10ms' } }
      const { output } = await settled(dsh, await startRun(dsh, { steps: { look } }))
      expect(output.output).toBe('Found')
      expect((await model.requests('Look it up')).map((request) => request.model)).toEqual([
        FLASH,
        FLASH,
        FLASH,
        'small',
      ])
    },
  })
})

test.describe('after a restart', () => {
  test.use({ privateDsh: {} })

  test('a step’s wait is kept, a failure that a person was asked about is not continued, and the saved language picks the message', async ({
    dsh,
  }) => {
    const [own, stepped] = [await scripted(dsh, { status: 401 }), await scripted(dsh, ...OUTAGE, 'Result')]
    const flow = { steps: { work: { kind: 'prompt', text: 'Work', retry: { backoff: '4s' } } } }
    const started = await startRun(dsh, flow, { caller: stepped.id, inSession: true })
    await expect.poll(async () => (await visitsOf(dsh, started))[0]?.attempts).toHaveLength(1)
    await dsh.turn(own, 'Work')
    expect((await dsh.call('recovery.list')).text).toBe('继续')
    await dsh.restart({ patch: [{ id: 'locale', config: { preference: 'en' } }] })
    await settled(dsh, started, 'paused')
    await dsh.call('run.resume', { id: started.id })
    await Promise.all([settled(dsh, started), outwaitBackoff(dsh)])
    expect((await dsh.model.request({ session: stepped.id }, 4)).prompt).toBe('Work\nContinue')
    expect(await said(dsh, stepped)).toEqual(['Work', '>'])
    expect((await pauses(dsh, stepped))[0]).toBeGreaterThan(3500)
    expect(await said(dsh, own)).toEqual(['Work'])
    expect(await interruption(dsh, own)).toMatchObject({ code: 'AUTH' })
  })
})
