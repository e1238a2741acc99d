// One run of a flow under one seed of the untidy model, and the checks that hold for every such run.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import { expect } from '@playwright/test'
import type { Fault, Run, RunData, VisitView } from '../../plugin/protocol.generated.ts'
import type { Dsh } from './dsh.ts'
import { type ModelRequest, tokensBilled } from './model.ts'
import { finish } from './process.ts'
import { outputOf, startRun, visitsOf } from './runs.ts'
import { FIRST_ANSWERS, type Subject, sh, type Trial } from './trials.ts'
import type { LastingHabit, UntidyRecord } from './untidy.ts'

export type Door = 'library' | 'page' | 'session' | 'terminal'

const PATIENCE_MS = 200_000

/** How a run names a fault for which the model gave no reason. An `each` keeps its item's message, but not its code. */
const NAMES: Partial<Record<LastingHabit, RegExp>> = {
  'never-clear': /^(invalid-data|no-decision|no-verdict):|the reply is not JSON|the reply's JSON is broken/,
  'never-ends': /length limit/,
}

const isCause = ({ habit, words }: UntidyRecord['faults'][number], reason?: Fault): boolean =>
  Boolean(reason && (words ? reason.message.includes(words) : NAMES[habit]?.test(`${reason.code}: ${reason.message}`)))

export class SeededRun {
  /** How it ended: `done`, `rejected` by the flow itself, or the fault that was the cause. */
  outcome = 'wrong'
  readonly problems: string[] = []
  record: UntidyRecord = { habits: [], faults: [], hiccups: [], answers: {} }
  private readonly mark: string
  private readonly trial: Trial
  private readonly cwd: string
  private run?: Run
  private endedAt = Number.POSITIVE_INFINITY

  constructor(
    private readonly dsh: Dsh,
    readonly subject: Subject,
    readonly seed: number,
    readonly door: Door,
  ) {
    this.mark = `@${subject.name}-${seed}@`
    this.trial = subject.trial(this.mark, seed % 5 < 2)
    this.cwd = dsh.folder()
  }

  async play(): Promise<void> {
    const { dsh, mark, seed, trial, cwd } = this
    if (trial.setUp) await sh(trial.setUp, cwd)
    const record = await dsh.model.untidy({ mark, seed, jobs: trial.jobs })
    await this.noting(async () => {
      const ended = await this.runToItsEnd().finally(async () => {
        this.record = await record()
      })
      this.run = ended.run
      this.endedAt = ended.run.endedAt ?? Date.now()
      this.outcome = await this.checkOutcome(ended)
    })
  }

  /** Holds the run's books against the model's log. Call it once a late request would have come. */
  async audit(): Promise<void> {
    const { dsh, run, endedAt } = this
    if (!run) return
    const requests = await dsh.model.requests({ rule: this.mark })
    const late = requests.filter(({ at }) => at > endedAt).map(({ latest }) => latest.slice(0, 60))
    if (late.length > 0) this.problems.push(`requests after the end: ${JSON.stringify(late)}`)
    const { usage } = (await dsh.call<RunData>('run.data', { id: run.id })).run
    const billed = tokensBilled(requests)
    if (usage.tokens !== billed) this.problems.push(`tokens: ${usage.tokens} counted, ${billed} billed`)
  }

  /** What the model was told and what it cost, request by request. */
  async transcript(): Promise<string> {
    const line = (request: ModelRequest) => {
      const before = request.messages.findLast(({ role }) => role === 'assistant' || role === 'call')?.text ?? ''
      const [after, told] = [before, request.latest].map((text) => JSON.stringify(text.slice(0, 200)))
      return `${request.at} ${request.session} ${tokensBilled([request])} tokens\n  after ${after}\n  told ${told}`
    }
    const lines = (await this.dsh.model.requests({ rule: this.mark })).map(line)
    return [...lines, `${this.endedAt} ${this.run?.state} ${JSON.stringify(this.run?.reason)}`].join('\n')
  }

  private async checkOutcome(ended: RunData): Promise<string> {
    const { trial, cwd } = this
    const { state, reason } = ended.run
    const { habits, faults, answers } = this.record
    const ending = `${state}${reason ? `, ${reason.code}: ${reason.message}` : ''}`
    const visits = await visitsOf(this.dsh, ended.run)
    const cause = faults.find((fault) => isCause(fault, reason))
    if (cause && state !== 'done') return cause.habit
    if (state === 'error' && this.agentMetHiccup(visits, reason)) return 'passing-error'
    // A fault lasts for one conversation, so the fresh agent of a `retry` may get past it.
    const isAnswered = trial.jobs.every(({ asked }) => asked in answers)
    const isSurvived = trial.leavesOutFailures && (ended.run.failedItems || isAnswered)
    if (faults.length > 0 && !isSurvived) throw new Error(`ended ${ending}, despite ${JSON.stringify(faults)}`)
    const isRight = trial.rejection ? state === 'error' && reason?.message.includes(trial.rejection) : state === 'done'
    if (!isRight) throw new Error(`ended ${ending}, with no lasting fault`)
    const path = visits.map(({ step }) => step)
    const output = (step: string) => outputOf(this.dsh, ended.run, step)
    await trial.check({ ...ended, cwd, path, habits, answers, outputOf: output })
    return trial.rejection ? 'rejected' : 'done'
  }

  /** An `agent` that has tools and no `retry` is not tried again, so a passing error is a true cause for it to fail. */
  private agentMetHiccup(visits: VisitView[], reason?: Fault): boolean {
    // Every `each` among the examples runs agents, and a lane is one too.
    const failed = visits.filter(({ kind, error }) => error && ['agent', 'each', 'fanout'].includes(kind))
    const named = this.record.hiccups.filter((words) => reason?.message.includes(words))
    return named.some((words) => failed.some(({ error }) => error?.message.includes(words)))
  }

  private async runToItsEnd(): Promise<RunData> {
    const { id } = await this.start()
    const ended = this.dsh.call<RunData>('run.wait', { id })
    const inTime = await Promise.race([ended, setTimeout(PATIENCE_MS, undefined, { ref: false })])
    if (inTime) return inTime
    await this.dsh.call('run.stop', { id })
    throw new Error('it never ended')
  }

  private async start(): Promise<{ id: string }> {
    const { dsh, subject, cwd } = this
    const { inputs, trigger } = this.trial
    // A session's flow has no trigger.
    switch (trigger && this.door === 'session' ? 'library' : this.door) {
      case 'library':
        return startRun(dsh, subject.name, { inputs: [inputs], trigger, cwd })
      case 'page':
        return startRun(dsh, subject.name, { inputs: [inputs], trigger, caller: (await dsh.newSession({ cwd })).id })
      case 'session': {
        const session = (await dsh.newSession({ cwd })).id
        await dsh.call('session.save', { session, source: { text: subject.text } })
        return dsh.call<Run>('session.start', { session, inputs })
      }
      case 'terminal': {
        writeFileSync(join(cwd, 'flow.yaml'), subject.text)
        writeFileSync(join(cwd, 'inputs.json'), JSON.stringify(inputs))
        const event = trigger ? ['--trigger', JSON.stringify(trigger)] : []
        const command = await dsh.turnwise(['run', 'flow.yaml', '--inputs', 'inputs.json', ...event, '--json'], cwd)
        void setTimeout(PATIENCE_MS, undefined, { ref: false }).then(() => command.kill())
        const { code, stdout, stderr } = await finish(command)
        expect(stdout, stderr).not.toBe('')
        const result = JSON.parse(stdout)
        expect(code, 'the exit status').toBe(result.status === 'done' ? 0 : 1)
        return result
      }
    }
  }

  private async noting(checks: () => Promise<void>): Promise<void> {
    await checks().catch((error: Error) => {
      this.problems.push(stripVTControlCharacters(error.message).replace(/\s+/g, ' ').slice(0, 400))
    })
  }
}

/** Answers every checkpoint as a person would, until `work` is over. */
export async function approving(dsh: Dsh, work: Promise<unknown>): Promise<void> {
  const isOver = work.then(() => true)
  const answered = new Set<string>()
  while (!(await Promise.race([isOver, setTimeout(200, false)]))) {
    for (const { id, flow, checkpoints } of await dsh.call<Run[]>('run.list', { states: ['waiting'] })) {
      const values = answered.has(id) ? {} : (FIRST_ANSWERS[flow.name] ?? {})
      if (checkpoints.length > 0) answered.add(id)
      for (const { run, visit } of checkpoints) await dsh.call('run.answer', { id: run, visit, approve: true, values })
    }
  }
}
