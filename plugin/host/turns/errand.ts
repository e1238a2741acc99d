// What belongs to the work that a message sets going in one session. It is read from the session's events, so it is
// the same while they happen and after a restart.

import type { GoalState, Report, Unfinished } from '../../protocol.generated.ts'
import { endedJob, textOf } from '../dsh/messages.ts'
import type { Block, Goal, Message, SessionEvent } from '../dsh/types.ts'
import { Turn } from './turn.ts'

/** Goes into the log with each job that Turnwise kills, which therefore has not finished. */
export const KILLED = 'stopped with its workflow step'
const AWAITED_KINDS = ['bash', 'pwsh', 'workflow']
const GOAL_STATES: Record<string, GoalState> = { active: 'active', blocked: 'blocked' }

export interface Job {
  id: string
  kind: string
  label: string
  /** False for a command that the model put in the background itself, such as a server. */
  awaited: boolean
  state: 'running' | 'finished' | 'cut'
}

export class Errand {
  /** Those that have ended. */
  readonly turns: Turn[] = []
  current: Turn | undefined
  /** Each subagent that was given work, and whether the session has heard of its end since. */
  readonly subagents = new Map<string, boolean>()
  readonly jobs = new Map<string, Job>()
  goal: Goal | undefined
  /** A slash command is at work, so what happens outside a turn is this errand's too. */
  inCommand = false
  private awaitsPlanApproval = false
  private readonly children = new Set<string>()

  constructor(
    /** The session is in plan mode. */
    private planning: boolean,
    private readonly parent: string | undefined,
  ) {}

  /** Whether this errand caused the message. The turn that takes it is then the errand's. */
  caused(message: Message): boolean {
    const { kind, senderSessionId = '', goalId } = message.source
    if (kind === 'goal') return !!goalId && goalId === this.goal?.id
    const job = this.jobs.get(endedJob(message) ?? '')
    return job ? job.awaited : this.subagents.has(senderSessionId)
  }

  begin(): void {
    this.current ??= new Turn()
  }

  /** Takes every event of the session, whoever's turn it is. */
  take(event: SessionEvent): void {
    const { type, data } = event
    const turn = this.current
    turn?.take(event)
    if (type === 'plan/mode') {
      this.planning = data.active
      this.awaitsPlanApproval &&= data.active
    } else if (type === 'goal/change') this.goalChanged(data.operation, data.goal)
    else if (type === 'job/settled') {
      const job = this.jobs.get(data.jobId)
      if (job) job.state = data.cause === 'teardown' || data.detail?.endsWith(KILLED) ? 'cut' : 'finished'
    }
    if (!turn) return

    if (type === 'subagent/catalog') this.children.add(data.childId)
    else if (type === 'job/registered') {
      const { jobId: id, kind, label } = data
      this.jobs.set(id, { id, kind, label, awaited: AWAITED_KINDS.includes(kind), state: 'running' })
    } else if (type === 'tool/result') this.toolEnded(turn.toolOf(data.message.toolCallId), data.message.content)
    else if (type === 'tool/ptc-dispatch') this.toolEnded(data.name, data.content)
    else if (type === 'user/message' && data.source.kind === 'subagent-settled') {
      this.subagents.set(data.source.senderSessionId ?? '', true)
    } else if (type === 'turn/end') {
      this.current = undefined
      // DSH drops a goal round that has gone stale in a turn that takes nothing.
      const dropped = turn.entries.length === 0 && turn.ending.failure?.code === 'turn-blocked'
      if (!dropped || (this.turns.length === 0 && !this.goal)) this.turns.push(turn)
    }
  }

  /** The jobs that are still to finish. */
  awaitedJobs(): Job[] {
    return [...this.jobs.values()].filter(({ awaited, state }) => awaited && state === 'running')
  }

  /** What was set going and has not come to its end. */
  unfinished(): Unfinished[] {
    const left: Unfinished[] = []
    for (const [id, ended] of this.subagents) if (!ended) left.push({ type: 'subagent', id })
    for (const { awaited, state, label } of this.jobs.values()) {
      if (awaited && state !== 'finished') left.push({ type: 'job', label })
    }
    if (this.goal && this.goal.phase !== 'complete') {
      const { id, phase, blockedReason } = this.goal
      left.push({ type: 'goal', id, state: GOAL_STATES[phase] ?? 'stopped', reason: blockedReason?.message ?? null })
    }
    if (this.awaitsPlanApproval) left.push({ type: 'plan' })
    return left
  }

  /** What has not come to its end is no longer waited for, unless the model sets it going again. */
  forgetUnfinished(): void {
    for (const [id, ended] of this.subagents) if (!ended) this.subagents.delete(id)
    for (const { id, state } of this.jobs.values()) if (state !== 'finished') this.jobs.delete(id)
    this.goal = undefined
    this.awaitsPlanApproval = false
  }

  /** What it has come to. `id` is that of its first message. */
  report(id: string): Report {
    const turns = this.current ? [...this.turns, this.current] : this.turns
    const detached = [...this.jobs.values()].filter(({ awaited, state }) => !awaited && state !== 'finished')
    return {
      ...(turns.at(-1)?.ending ?? { end: 'interrupted' }),
      turns: turns.map((turn) => turn.view(this.jobs)),
      unfinished: this.unfinished(),
      jobs: detached.map(({ label }) => label),
      toolErrors: turns.flatMap(({ toolErrors }) => toolErrors),
      model: turns.findLast(({ model }) => model)?.model,
      usage: {},
      logged: !!this.goal || turns.some((turn) => turn.took(id)),
    }
  }

  private goalChanged(operation: string, goal: Goal | undefined): void {
    const started = (this.current || this.inCommand) && (operation === 'create' || operation === 'resume')
    if (goal && (started || goal.id === this.goal?.id)) this.goal = goal
    else if (!goal && this.goal && this.goal.phase !== 'complete') this.goal = { ...this.goal, phase: 'cleared' }
  }

  /** The log tells only in a tool's result that the model has been promised a report, or has detached a job. */
  private toolEnded(tool: string, content: Block[] = []): void {
    this.awaitsPlanApproval ||= tool === 'exit_plan_mode' && this.planning
    const [, deed, id = ''] =
      /^(started subagent|message delivered to agent|started background job) (\S+)/.exec(textOf(content)) ?? []
    const job = this.jobs.get(id)
    if (job && deed === 'started background job') job.awaited = false
    else if (this.children.has(id) || (deed && tool === 'send_message' && id !== this.parent)) {
      this.subagents.set(id, false)
    }
  }
}
