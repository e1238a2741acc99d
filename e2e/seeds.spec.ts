// The README's flow and the examples, under a model with real habits. `SEEDS` sets how many, and `SEED` the first.
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, test } from './support/index.ts'
import { settled, startRun } from './support/runs.ts'
import { approving, type Door, SeededRun } from './support/seeded.ts'
import { listen } from './support/server.ts'
import { EXAMPLES, exampleText, MAKE_VIDEO, SUBJECTS, sh, TOOLS } from './support/trials.ts'

const FIRSTS = (process.env.SEED ?? '0').split(',').map(Number)
const SEEDS = FIRSTS.flatMap((first) => Array.from({ length: Number(process.env.SEEDS ?? 2) }, (_, n) => first + n))
/** Each run has its own folder, and DSH slows down once it has sessions in hundreds of them. */
const SEEDS_FOR_ONE_DSH = 20
/** A seed's remainder picks one. */
const ADAPTERS = [
  { provider: 'deepseek-official', model: 'deepseek-flash' },
  { provider: 'mock', model: 'large' },
]
/** The last needs workers, and runs with their tests. */
const WITHOUT_MODEL = ['check-links', 'extract-audio', 'transcribe', 'transcribe-folder']
const AT_ONCE = 16
/** Longer than the model's late jobs, and than the first wait before a failed turn is continued. */
const AFTERMATH_MS = 2500

/** A terminal run is a process of its own, so only one in forty is. */
function doorOf(seed: number, subject: number): Door {
  const turn = Math.floor(seed / ADAPTERS.length) + subject * 7
  return turn % 40 === 0 ? 'terminal' : (['library', 'page', 'session'] as const)[turn % 3]
}

function tally(names: string[]): string {
  const counts = new Map<string, number>()
  for (const name of names.toSorted()) counts.set(name, (counts.get(name) ?? 0) + 1)
  return [...counts].map(([name, count]) => `${name} ${count}`).join(', ')
}

test.describe.configure({ mode: 'parallel' })

const { PATH } = process.env
test.beforeAll(() => {
  process.env.PATH = `${TOOLS}${delimiter}${PATH}`
})
test.afterAll(() => {
  process.env.PATH = PATH
})

const rounds = ADAPTERS.flatMap((adapter, index) => {
  const all = SEEDS.filter((seed) => seed % ADAPTERS.length === index)
  const starts = [...all.keys()].filter((place) => place % SEEDS_FOR_ONE_DSH === 0)
  return starts.map((start) => ({ adapter, seeds: all.slice(start, start + SEEDS_FOR_ONE_DSH) }))
})

for (const { adapter, seeds } of rounds) {
  test.describe(`${adapter.provider}, from seed ${seeds[0]}`, () => {
    const patch = [
      { id: 'agent-default-model', config: adapter },
      // An outage that lasts then takes 14 seconds of waits to be given up, not 62.
      { id: 'turnwise', config: { maxContinues: 3 } },
    ]
    test.use({ privateDsh: { patch } })

    test('every run ends with its work done or with the true cause, and its books are right', async ({ dsh }, info) => {
      test.setTimeout(240_000 + seeds.length * 20_000)
      for (const id of WITHOUT_MODEL) await publish(dsh, id, exampleText(id))
      for (const { name, text } of SUBJECTS) await publish(dsh, name, text)

      const runs = seeds.flatMap((seed) =>
        SUBJECTS.map((subject, index) => new SeededRun(dsh, subject, seed, doorOf(seed, index))),
      )
      const waiting = runs.values()
      const player = async () => {
        for (const run of waiting) await run.play()
      }
      await approving(dsh, Promise.all(Array.from({ length: AT_ONCE }, player)))
      await setTimeout(AFTERMATH_MS)
      for (const run of runs) await run.audit()

      console.log(`${adapter.provider}, ${runs.length} runs: ${tally(runs.map(({ outcome }) => outcome))}`)
      console.log(`  Started from: ${tally(runs.map(({ door }) => door))}`)
      console.log(`  Habits: ${tally(runs.flatMap(({ record }) => record.habits))}`)
      const wrong = runs.filter(({ problems }) => problems.length > 0)
      for (const run of wrong) {
        const { seed, subject, door, record, problems } = run
        console.log([`SEED=${seed} ${subject.name} (${door}): ${record.habits.join(' ')}`, ...problems].join('\n    '))
        writeFileSync(info.outputPath(`${subject.name}-${seed}.txt`), await run.transcript())
      }
      expect(wrong.length, `runs that went wrong; their requests are in ${info.outputDir}`).toBe(0)
    })
  })
}

async function publish(dsh, id: string, text: string): Promise<void> {
  await dsh.call('library.create', { id, name: text.match(/^name: (.*)$/m)?.[1] ?? id, source: { text } })
  await dsh.call('library.publish', { id })
}

test('no example is left out', () => {
  const examples = readdirSync(EXAMPLES).flatMap((file) => file.match(/^([^.]+)\.yaml$/)?.[1] ?? [])
  expect([...WITHOUT_MODEL, ...SUBJECTS.map(({ name }) => name)]).toEqual(expect.arrayContaining(examples))
})

test('the examples with no model step do their work', async ({ dsh, model }) => {
  const cwd = dsh.folder()
  const run = async (name: string, inputs: object) => {
    const target = { source: { text: exampleText(name) } }
    return settled(dsh, await startRun(dsh, name, { target, inputs: [inputs], cwd }))
  }

  const { url, seen } = await listen()
  expect((await run('check-links', { urls: [`${url}/a`, `${url}/b`] })).output).toEqual({ output: 'All links work.' })
  expect(seen.map(({ path }) => path).sort()).toEqual(['/a', '/b'])

  await sh(MAKE_VIDEO, cwd)
  const { audio } = (await run('extract-audio', { video: 'talk.mkv' })).output
  copyFileSync(audio, join(cwd, 'talk.wav'))
  // In place of words, it prints what kind of audio it was given.
  const transcriber = ['ffprobe', '-v', 'error', '-show_entries', 'stream=sample_rate,channels', '-of', 'csv=p=0']
  expect((await run('transcribe', { audio: 'talk.wav', transcriber })).output).toEqual({ transcript: '16000,1' })
  expect(await model.requests()).toEqual([])
})
