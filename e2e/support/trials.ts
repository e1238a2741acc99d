// For each flow of the seeded runs: its folder, the model's honest answers, and what must be true at the end.
import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect } from '@playwright/test'
import type { JsonValue, RunData } from '../../plugin/protocol.generated.ts'
import { type Habit, type Job, shell } from './untidy.ts'

export const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url))
/** The folder, in each run's own, that must be on `PATH`. A real `cargo test` is too slow for a long run. */
export const TOOLS = 'tools'
const VERSION = '1.4.0'
const FEEDBACK = 'Add -v too'
/** What the person enters at a flow's first checkpoint, by the flow's name. Later forms are left as they are. */
export const FIRST_ANSWERS: Record<string, object> = {
  'Tag a release': { version: VERSION },
  'Plan to commit': { feedback: FEEDBACK },
}
export const MAKE_VIDEO = 'ffmpeg -v error -f lavfi -i sine=d=0.2 talk.mkv'

export interface Ended extends RunData {
  cwd: string
  /** The steps that were visited, in order. */
  path: string[]
  habits: Habit[]
  /** What the model answered in the end, by the job's `asked`. */
  answers: Record<string, string>
  outputOf(step: string): Promise<unknown>
}

export interface Trial {
  /** A shell script that fills the run's folder. */
  setUp?: string
  inputs: Record<string, string | string[]>
  /** Fields of `trigger`, for a flow that a webhook or a file sets off. */
  trigger?: Record<string, JsonValue>
  jobs: Job[]
  /** The message with which the flow itself fails, given these answers. */
  rejection?: string
  /** The flow tries an item again or goes on without it, so a lasting fault need not end it. */
  leavesOutFailures?: boolean
  check(ended: Ended): void | Promise<void>
}

export interface Subject {
  name: string
  text: string
  /** Every conversation of the run must hold `mark`. A `hard` trial takes the flow's longer path, if it has one. */
  trial(mark: string, hard: boolean): Trial
}

export async function sh(script: string, cwd: string): Promise<string> {
  return (await promisify(execFile)('sh', ['-ec', script], { cwd })).stdout
}

export const exampleText = (name: string): string => readFileSync(join(EXAMPLES, `${name}.yaml`), 'utf8')

const example = (name: string, trial: Subject['trial']): Subject => ({ name, text: exampleText(name), trial })
const read = (cwd: string, name: string): string => readFileSync(join(cwd, name), 'utf8')
const firstFlowOf = (page: string): string => read(join(EXAMPLES, '..'), page).match(/```yaml\r?\n(.*?)```/s)?.[1] ?? ''

const REPOSITORY = `
  git init -q -b main
  printf '[user]\\nname = Tester\\nemail = tester@example.com\\n[commit]\\ngpgSign = false\\n' >> .git/config
  git commit -q --allow-empty -m Begin`

const RED_PROJECT = `
  echo --help > flags.txt
  mkdir ${TOOLS}
  printf '#!/bin/sh\\ngrep -x -e --verbose flags.txt || { echo no such flag; exit 101; }\\n' > ${TOOLS}/cargo
  chmod +x ${TOOLS}/cargo`

/** In a hard trial the first try has a slip, which the repair mends. */
const fixes = (asked: string, hard: boolean): Job[] => [
  {
    asked,
    work: shell(`echo ${hard ? '--verbos' : '--verbose'} > flags.txt`),
    answer: { text: 'I have added the flag to flags.txt.' },
  },
  { asked: 'The tests fail', work: shell('echo --verbose > flags.txt'), answer: { text: 'I have mended a typo.' } },
]

const tests = (hard: boolean): string[] => ['test', 'green', ...(hard ? ['repair', 'test', 'green'] : [])]

const WAITS_FOR_HELPER = 'I have started a helper, and will report back.'

const stepsPage: Subject = {
  name: 'steps-page',
  text: firstFlowOf('docs/steps.md'),
  trial: (mark, hard) => ({
    setUp: RED_PROJECT,
    inputs: { task: `Add a --verbose flag ${mark}` },
    jobs: fixes('Add a --verbose flag', hard),
    async check({ cwd, path, habits, answers, outputOf }) {
      expect(path).toEqual(['fix', ...tests(hard), 'approve'])
      const answer = answers['Add a --verbose flag']
      // Nothing tells a subagent's word on its progress from its report, so the reply to that word is kept.
      const texts = habits.includes('message') ? [answer, `${WAITS_FOR_HELPER}\n\n${answer}`] : [answer]
      expect(texts).toContain(((await outputOf('fix')) as { text: string }).text)
      expect(read(cwd, 'flags.txt')).toBe('--verbose\n')
    },
  }),
}

const fixUntilGreen = example('fix-until-green', (mark, hard) => ({
  setUp: RED_PROJECT,
  inputs: { task: `Make it verbose ${mark}`, test: ['cargo', 'test'] },
  jobs: [
    ...fixes('Make it verbose', hard),
    { asked: 'what you changed', answer: { text: 'There is a new flag. It is --verbose.' } },
  ],
  check({ cwd, path, output, answers }) {
    expect(path).toEqual(['work', ...tests(hard), 'summary'])
    expect(read(cwd, 'flags.txt')).toBe('--verbose\n')
    expect(output).toMatchObject({ text: answers['what you changed'] })
  },
}))

const reviewBranch = example('review-branch', (mark, hard) => {
  const bug = 'half.js:1 divides by zero'
  const review = (file: string, bugs: string[]): Job => ({
    asked: `changes to ${file}`,
    work: shell(`git diff main...HEAD -- '${file}*'`),
    answer: { json: { bugs } },
  })
  return {
    setUp: `${REPOSITORY}
      git checkout -q -b change
      echo 'x => x * 2' > 'double${mark}.js'
      echo 'x => x / ${hard ? 0 : 2}' > 'half${mark}.js'
      git add '*.js'
      git commit -q -m 'Add sums'`,
    inputs: {},
    jobs: [review('double', []), review('half', hard ? [bug] : [])],
    rejection: hard ? `The review found bugs:\n${bug}` : undefined,
    check({ path, output, answers }) {
      expect(Object.keys(answers)).toHaveLength(2)
      expect(path.at(-1)).toBe(hard ? 'block' : 'pass')
      if (!hard) expect(output).toEqual({ output: 'The review found no bugs.' })
    },
  }
})

const summarize = example('summarize', (mark) => ({
  inputs: { text: `Welcome to the talk. ${mark}` },
  jobs: [{ asked: 'Welcome to the talk', answer: { text: '- A talk begins.\n- It opens with 欢迎.' } }],
  check: ({ output, answers }) => expect(output).toEqual({ summary: answers['Welcome to the talk'] }),
}))

const tagRelease = example('tag-release', (mark) => ({
  setUp: `${REPOSITORY}
    git tag v1.3.0
    git commit -q --allow-empty -m 'Add dark mode ${mark}'`,
  inputs: {},
  jobs: [{ asked: 'Add dark mode', answer: { text: '- There is a dark mode.\n- Nothing else has changed.' } }],
  async check({ cwd, answers }) {
    const notes = await sh(`git tag --list --format='%(contents)' v${VERSION}`, cwd)
    expect(notes.trim()).toBe(answers['Add dark mode'])
  },
}))

const videoSummary = example('video-summary', (mark) => ({
  setUp: MAKE_VIDEO,
  inputs: { video: 'talk.mkv', transcriber: ['sh', '-c', `grep -q WAVE "$0" && echo 'A tone sounds. ${mark}'`] },
  jobs: [{ asked: 'A tone sounds', answer: { text: '- There is one tone.\n- Nobody speaks.' } }],
  check: ({ output, answers }) =>
    expect(output).toEqual({ transcript: `A tone sounds. ${mark}`, summary: answers['A tone sounds'] }),
}))

const labelTickets = example('label-tickets', (mark) => ({
  // As Excel saves it in much of Europe.
  setUp: `printf '\\357\\273\\277id;text\\r\\n007;Charged twice ${mark}\\r\\n008;The site is down ${mark}\\r\\n' > tickets.csv`,
  inputs: { file: 'tickets.csv', save_as: 'labelled.csv' },
  jobs: [
    { asked: 'Charged twice', answer: { json: { team: 'billing', urgent: false } } },
    { asked: 'The site is down', answer: { json: { team: 'technical', urgent: true } } },
  ],
  check({ cwd }) {
    expect(read(cwd, 'labelled.csv').trimEnd().split(/\r?\n/)).toEqual([
      'id,text,team,urgent',
      `007,Charged twice ${mark},billing,false`,
      `008,The site is down ${mark},technical,true`,
    ])
  },
}))

const planToCommit = example('plan-to-commit', (mark) => {
  const task = `Add a --verbose flag ${mark}`
  const review = (asked: string, text: string): Job => ({ asked, work: shell('git status'), answer: { text } })
  return {
    // Git sees only flags.txt, and not the files that a terminal run is started with.
    setUp: `${REPOSITORY}
      printf '*\\n!flags.txt\\n' > .git/info/exclude`,
    inputs: { task },
    jobs: [
      {
        asked: 'Mend what these reviews',
        work: shell('printf "%s\\n" --verbose -v > flags.txt'),
        answer: { text: 'I have added -v.' },
      },
      { asked: 'Write a short plan', answer: { text: 'I will add --verbose to flags.txt.' } },
      { asked: FEEDBACK, answer: { text: 'I will add --verbose and -v to flags.txt.' } },
      {
        asked: 'Carry out the plan',
        work: shell('echo --verbose > flags.txt'),
        answer: { text: 'The flag is there.' },
      },
      review('Report bugs', 'The short flag is missing.'),
      review('Report untested cases', 'Every case has a test.'),
      review('Report needless code', 'All of it is needed.'),
    ],
    async check({ cwd, path, answers, outputOf }) {
      const planning = ['plan', 'approve', 'agreed']
      expect(path).toEqual(['status', 'dirty', ...planning, ...planning, 'work', 'review', 'mend', 'stage', 'commit'])
      const { text } = (await outputOf('review')) as { text: string }
      for (const brief of ['bugs', 'untested cases', 'needless code'])
        expect(text).toContain(answers[`Report ${brief}`])
      expect(await sh('git log --format=%s', cwd)).toBe(`${task}\nBegin\n`)
      expect(await sh('git show HEAD:flags.txt', cwd)).toBe('--verbose\n-v\n')
    },
  }
})

const research = example('research', (mark) => {
  const questions = [`Who uses it? ${mark}`, `What does it cost? ${mark}`]
  return {
    setUp: `echo 'Schools use it for nothing.' > notes.txt`,
    inputs: { questions },
    jobs: [
      // The summary's prompt holds the questions too, so its job comes first.
      { asked: 'Sum up these findings', answer: { text: 'It is free for schools. The findings agree.' } },
      { asked: 'Who uses it?', work: shell('cat notes.txt'), answer: { text: 'Schools do, says notes.txt.' } },
      { asked: 'What does it cost?', work: shell('cat notes.txt'), answer: { text: 'Nothing, says notes.txt.' } },
    ],
    check({ cwd, answers }) {
      const [summary, users, cost] = read(cwd, 'report.md').split('\n## ')
      expect(summary).toBe(`# Report\n\n${answers['Sum up these findings']}\n`)
      expect(users).toContain(`${questions[0]}\n\n`)
      expect(users).toContain(answers['Who uses it?'])
      expect(cost).toContain(`${questions[1]}\n\n`)
      expect(cost).toContain(answers['What does it cost?'])
    },
  }
})

const nightlyCheck = example('nightly-check', (mark) => {
  const cause = 'flags.txt lacks --verbose.'
  return {
    setUp: 'echo --help > flags.txt',
    inputs: { test: ['sh', '-c', `grep -x -e --verbose flags.txt || { echo 'no such flag ${mark}'; exit 1; }`] },
    jobs: [{ asked: 'The nightly tests fail', work: shell('cat flags.txt'), answer: { text: cause } }],
    rejection: cause,
    check: ({ path }) => expect(path).toEqual(['test', 'failed', 'diagnose', 'red']),
  }
})

/** The workspace is a clone that has not yet fetched the pull request. Git's names stand in for the commits' ids. */
export const reviewPullRequest = example('review-pull-request', (mark) => ({
  setUp: `mkdir .origin && cd .origin
    ${REPOSITORY}
    cd .. && git init -q && git remote add origin .origin && cd .origin
    git checkout -q -b change
    echo 'x => x / 0' > half.js
    git add half.js
    git commit -q -m 'Add half'
    git update-ref refs/pull/7/head HEAD`,
  inputs: {},
  trigger: {
    body: {
      action: 'opened',
      number: 7,
      pull_request: { title: `Halve ${mark}`, base: { ref: 'main', sha: 'origin/main' }, head: { sha: 'FETCH_HEAD' } },
    },
  },
  jobs: [{ asked: '+x => x / 0', answer: { text: 'half.js:1 divides by zero.' } }],
  check: ({ cwd, answers }) => expect(read(cwd, 'reviews/7.md')).toBe(`${answers['+x => x / 0']}\n`),
}))

const watchInbox = example('watch-inbox', (mark) => ({
  setUp: `mkdir inbox; echo 'We ship on Friday. ${mark}' > 'inbox/周一 call.txt'`,
  inputs: {},
  trigger: { path: 'inbox/周一 call.txt' },
  jobs: [{ asked: 'We ship on Friday', answer: { text: 'Decided: to ship on Friday.' } }],
  check: ({ cwd, answers }) => expect(read(cwd, 'summaries/周一 call.md')).toBe(`${answers['We ship on Friday']}\n`),
}))

const bestOfThree = example('best-of-three', (mark, hard) => {
  const attempt = (aim: string, flags: string): Job => ({
    asked: `Aim for the ${aim}`,
    work: shell(`printf '%s\\n' ${flags} > flags.txt`),
    answer: { text: 'The flag is there.' },
  })
  return {
    setUp: `${REPOSITORY}
      echo --help > flags.txt`,
    inputs: { task: `Add a flag ${mark}`, test: ['grep', '-qx', '-e', '--verbose', 'flags.txt'] },
    jobs: [
      { asked: 'Which of these attempts', answer: { json: { best: 1, reason: 'It is the shortest' } } },
      attempt('smallest', hard ? '--verbos' : '--verbose'),
      attempt('clearest', '--verbose -v'),
      attempt('most careful', '--verbose -v -q'),
    ],
    leavesOutFailures: true,
    async check({ cwd, outputOf }) {
      const { results } = (await outputOf('attempts')) as { results: unknown[] }
      const written = [hard ? undefined : '--verbose\n', '--verbose\n-v\n', '--verbose\n-v\n-q\n']
      expect(read(cwd, 'flags.txt')).toBe(written[results.findIndex(Boolean)])
    },
  }
})

const migration = example('migration', (mark, hard) => {
  const edit = (file: string, text: string): Job => ({
    asked: `only this file: ${file}`,
    work: shell(`echo '${text}' > ${file}`),
    answer: { text: 'It uses the new API.' },
  })
  return {
    setUp: 'echo old > a.js; echo old > b.js',
    inputs: { files: '*.js', change: `Use the new API ${mark}`, check: ['grep', '-qx', 'new'] },
    jobs: [edit('a.js', 'new'), edit('b.js', hard ? 'broken' : 'new')],
    leavesOutFailures: true,
    check({ cwd }) {
      const report = read(cwd, 'migration.md')
      for (const file of ['a.js', 'b.js'])
        expect(read(cwd, file)).toBe(report.includes(`Left out ${file}`) ? 'old\n' : 'new\n')
      if (hard) expect(report).toContain('Left out b.js')
    },
  }
})

const readme: Subject = {
  name: 'readme',
  text: firstFlowOf('README.md'),
  trial(mark, hard) {
    const files = ['src/a.js', 'src/b.js']
    const edit = (file: string, text: string): Job => ({
      asked: `Change only ${file}`,
      work: shell(`echo '${text}' > ${file}`),
      answer: { text: 'It uses async/await.' },
    })
    return {
      setUp: `mkdir src ${TOOLS}
        echo old | tee ${files.join(' ')}
        printf '#!/bin/sh\\n! grep -r broken src\\n' > ${TOOLS}/npm
        chmod +x ${TOOLS}/npm`,
      inputs: { change: `Use async/await ${mark}` },
      jobs: [edit('src/a.js', 'new'), edit('src/b.js', hard ? 'broken' : 'new')],
      leavesOutFailures: true,
      async check({ cwd, path, outputOf }) {
        expect(path).toEqual(['find', 'migrate', 'checkpoint', 'apply'])
        const { results } = (await outputOf('migrate')) as { results: unknown[] }
        expect(files.map((file) => read(cwd, file))).toEqual(results.map((result) => (result ? 'new\n' : 'old\n')))
        if (hard) expect(results[1]).toBeNull()
      },
    }
  },
}

/** No example has a judge or a verdict. */
const gates: Subject = {
  name: 'gates',
  text: `
inputs: { task: { type: string } }
steps:
  work: { kind: prompt, text: "{input.task}", next: judge }
  judge: { kind: branch, if: { judge: The notes are written }, then: review, else: unwritten }
  review: { kind: agent, text: "Review notes.txt, which was written for: {input.task}", verdict: true, next: aside }
  aside: { kind: branch, if: { judge: "It names a fault in: {input.task}", aside: true }, then: faulty, else: fine }
  unwritten: { kind: fail, message: The judge said no }
  faulty: { kind: fail, message: The judge found a fault }
  fine: { kind: transform, template: Fine }
`,
  trial: (mark, hard) => ({
    inputs: { task: `Write the notes ${mark}` },
    jobs: [
      { asked: 'It names a fault', answer: { decision: false } },
      {
        asked: 'Review notes.txt',
        work: shell('cat notes.txt'),
        answer: { verdict: hard ? { ok: false, issues: [{ message: 'They are too short' }] } : { ok: true } },
      },
      { asked: 'The notes are written', answer: { decision: true } },
      { asked: 'Write the notes', work: shell('echo Notes > notes.txt'), answer: { text: 'They are in notes.txt.' } },
    ],
    rejection: hard ? 'They are too short' : undefined,
    check({ cwd, path }) {
      expect(path).toEqual(['work', 'judge', 'review', ...(hard ? [] : ['aside', 'fine'])])
      expect(read(cwd, 'notes.txt')).toBe('Notes\n')
    },
  }),
}

export const SUBJECTS: Subject[] = [
  stepsPage,
  fixUntilGreen,
  reviewBranch,
  summarize,
  tagRelease,
  videoSummary,
  labelTickets,
  planToCommit,
  research,
  nightlyCheck,
  reviewPullRequest,
  watchInbox,
  gates,
  bestOfThree,
  migration,
  readme,
]
