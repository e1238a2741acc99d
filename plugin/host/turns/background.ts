// What goes on in a session after a turn has ended: subagents, jobs and goal rounds.

import { type Context, OUTERMOST } from '../dsh/context.ts'
import { isSubagent } from '../dsh/logs.ts'
import type { Agent } from '../dsh/types.ts'
import { messageOf } from '../fault.ts'
import { type Errand, KILLED } from './errand.ts'
import { waiting } from './inbox.ts'

export class Background {
  /** The subagents that have started and not ended. */
  readonly resident = new Set<string>()
  private readonly releases = new WeakMap<Agent, () => void>()

  constructor(private readonly ctx: Context) {
    ctx.on('subagent/start', ({ id }) => this.resident.add(id), OUTERMOST)
    ctx.on('subagent/end', ({ id }) => this.resident.delete(id), OUTERMOST)
    ctx.on('agent/inbox/inserted', ({ agent }) => this.release(agent))
  }

  /** Whether the errand has a turn, or something that will give it one. When it has not, its work has ended. */
  isWorking(agent: Agent, errand: Errand): boolean {
    const failed = errand.turns.at(-1)?.ending.end === 'error'
    return (
      !!errand.current ||
      [...errand.subagents.keys()].some((id) => this.resident.has(id)) ||
      this.runningJobs(agent, errand).length > 0 ||
      this.hasArmedGoal(agent, errand) ||
      // After a failed turn, a report stays in the inbox until the session is continued.
      (!failed && waiting(agent).some((message) => errand.caused(message)))
    )
  }

  /** The kinds of the errand's awaited jobs that run now. */
  runningJobs(agent: Agent, errand: Errand): string[] {
    const awaited = errand.awaitedJobs()
    // A restart leaves no trace of a job's end in the log.
    const known = new Set(
      awaited.length > 0
        ? this.ctx
            .get('jobs')
            ?.list(agent.id)
            .map(({ id }) => id)
        : [],
    )
    return awaited.filter(({ id }) => known.has(id)).map(({ kind }) => kind)
  }

  /** DSH unloads an idle subagent and kills its jobs. This keeps it until they have ended or a message comes. */
  holdForJobs(agent: Agent, errand: Errand): void {
    if (!isSubagent(agent.session.header)) return
    if (this.runningJobs(agent, errand).length === 0) this.release(agent)
    else if (agent.status === 'idle' && !this.releases.has(agent)) {
      const released = Promise.withResolvers<void>()
      try {
        agent.runMaintenance((signal) => {
          signal.addEventListener('abort', () => this.release(agent))
          this.releases.set(agent, released.resolve)
          return released.promise
        })
      } catch {
        // It is still held, and about to take a message.
      }
    }
  }

  /** Lets the rounds of a goal that an earlier try of the step left unfinished go on. */
  resumeGoal(agent: Agent, errand: Errand, id: string): void {
    const goals = this.ctx.get('goals')
    const goal = goals?.get(agent)
    if (!goals || goal?.id !== id || goal.phase === 'complete') return
    errand.goal = goal
    try {
      if (goal.activation !== 'armed') goals.resume(agent, { id, revision: goal.revision })
    } catch (error) {
      errand.goal = { ...goal, phase: 'blocked', blockedReason: { message: messageOf(error) } }
    }
  }

  /** The round under way finishes. DSH's own pause would cancel it. */
  endGoalRounds(agent: Agent, errand: Errand): void {
    if (this.hasArmedGoal(agent, errand)) this.ctx.get('goals')?.disarm(agent)
  }

  killJobs(agent: Agent, errand: Errand): void {
    for (const { id, state } of errand.jobs.values()) {
      if (state === 'running') this.ctx.get('jobs')?.kill(id, agent.id, KILLED)
    }
  }

  private release(agent: Agent): void {
    this.releases.get(agent)?.()
    this.releases.delete(agent)
  }

  private hasArmedGoal(agent: Agent, { goal: own }: Errand): boolean {
    const goal = own && this.ctx.agents.get(agent.id) === agent ? this.ctx.get('goals')?.get(agent) : undefined
    return goal?.id === own?.id && goal?.phase === 'active' && goal.activation === 'armed'
  }
}
