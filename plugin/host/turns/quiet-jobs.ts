import type { Context } from '../dsh/context.ts'
import { isSubagent } from '../dsh/logs.ts'
import type { MessageFilter } from '../dsh/message-filter.ts'
import { endedJob } from '../dsh/messages.ts'
import type { Agent, Message } from '../dsh/types.ts'
import type { Errand } from './errand.ts'
import { aroundSteps } from './steps.ts'

/**
 * Keeps the end of a job that no step waits for from costing a request. The model still hears of it with whatever it
 * is sent next.
 */
export class QuietJobs {
  private readonly latest = new WeakMap<Agent, Errand>()
  /** The jobs that earlier steps left running. */
  private readonly left = new WeakMap<Agent, Set<string>>()

  constructor(ctx: Context, messageFilter: MessageFilter) {
    messageFilter.keepFromWaking((agent, message) => this.isQuiet(agent, message))
    aroundSteps(ctx, async ({ agent, messages }, next) => {
      const answered = this.latest.get(agent)?.current?.hasAnswered()
      if (!answered || !messages.every((message) => this.isQuiet(agent, message))) return next()
      // A message in its inbox would keep a subagent loaded.
      if (!isSubagent(agent.session.header)) void this.putBack(agent, messages)
      return { kind: 'enter', messages: [] }
    })
  }

  follow(agent: Agent, errand: Errand): void {
    this.latest.set(agent, errand)
  }

  /** The errand's step has ended. */
  leave(agent: Agent, errand: Errand): void {
    if (this.latest.get(agent) === errand) this.latest.delete(agent)
    const running = [...errand.jobs.values()].filter(({ state }) => state === 'running').map(({ id }) => id)
    if (running.length > 0) this.left.set(agent, new Set([...(this.left.get(agent) ?? []), ...running]))
  }

  private isQuiet(agent: Agent, message: Message): boolean {
    const id = endedJob(message)
    if (!id) return false
    const job = this.latest.get(agent)?.jobs.get(id)
    return job ? !job.awaited || job.state === 'cut' : !!this.left.get(agent)?.has(id)
  }

  /** Before the agent is idle, a message in its inbox would start another turn. */
  private async putBack(agent: Agent, messages: Message[]): Promise<void> {
    await agent.whenIdle()
    for (const message of messages) agent.inject(message)
  }
}
