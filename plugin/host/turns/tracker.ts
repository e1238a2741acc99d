import type { Agents } from '../dsh/agents.ts'
import { type Context, type Events, OUTERMOST } from '../dsh/context.ts'
import { modelName, tokensOf } from '../dsh/facts.ts'
import { isSubagent, type Logs, loadedParent } from '../dsh/logs.ts'
import type { Agent, Message, SessionEvent } from '../dsh/types.ts'
import type { Engine } from '../engine/engine.ts'
import type { Inboxes } from './inbox.ts'
import type { Pins } from './pins.ts'
import { causeOf, Turn } from './turn.ts'
import type { Work } from './work.ts'

interface Parts {
  ctx: Context
  engine: Engine
  logs: Logs
  agents: Agents
  inboxes: Inboxes
  pins: Pins
}

/** Follows every turn in DSH: tells the engine of it, and ties it to the operation whose message it took. */
export class Tracker {
  private readonly open = new WeakMap<Agent, { turn: Turn; op: string | null }>()
  /** Whom each agent works for. Only the operation's `own` agent gives it its result. */
  private readonly serving = new WeakMap<Agent, { work: Work; own: boolean }>()
  private readonly commands = new WeakMap<Agent, Work>()

  constructor(private readonly parts: Parts) {
    const { ctx, engine, pins } = parts
    ctx.on('session/event', ({ id }, event) => {
      const agent = ctx.agents.get(id)
      if (agent) this.follow(agent, event)
    })
    ctx.on('agent/inbox/claimed', ({ agent, message }) => this.claim(agent, message))
    ctx.on('agent/inbox/inserted', ({ agent, message: { source } }) => {
      // A subagent's task reads as the user's too.
      const typed = source.kind === 'user' && (source.rpcId || !isSubagent(agent.session.header))
      if (typed && !source.turnwise) engine.tell({ type: 'personSpoke', session: agent.id })
    })
    ctx.on('agent/status', ({ agent, status }) => {
      if (status === 'idle') engine.tell({ type: 'idle', session: agent.id })
    })
    ctx.on('agent/created', ({ agent }) => {
      const work = this.workOf(loadedParent(ctx, agent))
      if (work) this.serving.set(agent, { work, own: false })
    })
    ctx.on(
      'agent/request',
      async ({ agent }, next) => {
        const config = pins.apply(agent, await next())
        const turn = this.open.get(agent)?.turn
        if (turn) turn.model = modelName(config)
        await this.workOf(agent)?.checkBudget(modelName(config))
        return config
      },
      OUTERMOST,
    )
    const whileAsking: Events['approval/request'] = async ({ agent }, next) => {
      const work = this.workOf(agent)
      if (!agent || !work) return next()
      const tell = (blocked: boolean) => engine.tell({ type: 'blocked', op: work.id, session: agent.id, blocked })
      tell(true)
      return Promise.resolve()
        .then(next)
        .finally(() => tell(false))
    }
    ctx.on('approval/request', whileAsking, OUTERMOST)
    ctx.on('user-questions/request', whileAsking, OUTERMOST)
  }

  /** All turns of this subagent are the operation's. */
  adoptSubagent(agent: Agent, work: Work): void {
    this.serving.set(agent, { work, own: true })
  }

  /** Until the operation ends, a turn that a command starts in this session is the operation's. */
  adoptCommandTurns(agent: Agent, work: Work): void {
    this.commands.set(agent, work)
  }

  /** Aborts the operation's turn, if it has one now, and the subagents that it started. */
  abort(work: Work): void {
    const { ctx, agents } = this.parts
    const serving = ctx.agents.list().filter((agent) => this.workOf(agent) === work)
    agents.abort(serving, causeOf(work.halted?.end ?? 'cancelled'))
  }

  /** A subagent that outlives the turn that started it goes on spending on that operation's account. */
  private workOf(agent: Agent | undefined): Work | undefined {
    const serving = agent && this.serving.get(agent)
    return serving?.own && serving.work.finished ? undefined : serving?.work
  }

  private claim(agent: Agent, { id, source }: Message): void {
    const { engine, inboxes, pins } = this.parts
    // What a person sends from a page has a request id, and what a command sends has none.
    const byCommand = source.kind === 'user' && !source.rpcId ? this.commands.get(agent) : undefined
    const work = inboxes.take(agent, id)?.work ?? byCommand
    const open = this.open.get(agent)
    if (!open || !work || work.finished) return
    open.op = work.id
    this.serving.set(agent, { work, own: true })
    if (!isSubagent(agent.session.header)) pins.pinTurn(agent, work.choice)
    engine.tell({ type: 'began', op: work.id })
  }

  private follow(agent: Agent, event: SessionEvent): void {
    const { engine, inboxes, pins } = this.parts
    if (event.type === 'turn/start') {
      const open = { turn: new Turn(), op: null }
      this.open.set(agent, open)
      pins.beginTurn(agent)
      // By then the turn has taken its messages.
      queueMicrotask(() => engine.tell({ type: 'turnStarted', session: agent.id, op: open.op }))
    }
    this.open.get(agent)?.turn.take(event)
    if (event.type === 'user/message') inboxes.log(agent, event.data.id)
    if (event.type === 'assistant/message' && event.data.usage) {
      this.workOf(agent)?.used(modelName(event.data.message.source), tokensOf(event.data.usage))
    }
    if (event.type === 'turn/end') this.end(agent, event)
  }

  private end(agent: Agent, event: SessionEvent): void {
    const { engine, logs, inboxes, pins } = this.parts
    const subagent = isSubagent(agent.session.header)
    // A turn that began before the plugin loaded is seen only here.
    const { turn, op } = this.open.get(agent) ?? { turn: new Turn(), op: null }
    if (!turn.endedAt) turn.take(event)
    const serving = this.serving.get(agent)
    if (serving?.own) serving.work.turns.push(turn)
    if (!subagent) this.serving.delete(agent)
    this.open.delete(agent)
    pins.endTurn(agent)
    const { end, failure = null } = turn.ending
    const title = logs.factsOf(agent.session).title ?? null
    engine.tell({ type: 'turnEnded', session: agent.id, op, subagent, title, seq: event.seq, end, failure })
    inboxes.endTurn(agent, turn)
  }
}
