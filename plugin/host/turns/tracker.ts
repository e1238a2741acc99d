import { type Chunk, type Context, type Events, OUTERMOST, type StreamRequest } from '../dsh/context.ts'
import { modelName } from '../dsh/facts.ts'
import { isSubagent, type Logs, loadedParent, parentOf } from '../dsh/logs.ts'
import type { Agent, Message, SessionEvent } from '../dsh/types.ts'
import type { Engine } from '../engine/engine.ts'
import type { Background } from './background.ts'
import { Errand } from './errand.ts'
import type { Inboxes } from './inbox.ts'
import type { Meter } from './meter.ts'
import type { ModelLocks } from './model-locks.ts'
import type { Pacing } from './pacing.ts'
import type { QuietJobs } from './quiet-jobs.ts'
import { Turn } from './turn.ts'
import type { Work } from './work.ts'

/** More than a notice quotes. */
const QUESTION_CHARS = 8000

interface Parts {
  ctx: Context
  engine: Engine
  logs: Logs
  inboxes: Inboxes
  modelLocks: ModelLocks
  meter: Meter
  pacing: Pacing
  background: Background
  quietJobs: QuietJobs
}

/** How much of a tool call's arguments is told, which is more than a watcher shows. */
const ARGUMENTS_TOLD = 1000
const REMINDER_TOOLS = ['schedule_create', 'schedule_update']
const NO_REMINDERS =
  'This turn is a step of a workflow, which cannot wait for a reminder. Finish the work now, or say what is left.'

/** Follows every turn in DSH: tells the engine of it, and ties it and its requests to the operation that caused it. */
export class Tracker {
  private readonly open = new WeakMap<Agent, { turn: Turn; op: string | null }>()
  /** The step that each agent works for: a main session until the step ends, a subagent while it is loaded. */
  private readonly serving = new WeakMap<Agent, Work>()
  /** The parent and the step of each subagent, since its agent is gone by the time that its end is told. */
  private readonly parents = new Map<string, Agent>()
  private readonly subagents = new Map<string, Work>()

  constructor(private readonly parts: Parts) {
    const { ctx, engine, modelLocks, meter } = parts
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
    ctx.on('agent/inbox/discarded', ({ agent }) => this.serving.get(agent)?.changed())
    ctx.on('agent/status', ({ agent }) => this.mayRest(agent))
    ctx.on('agent/created', ({ agent }) => {
      const parent = loadedParent(ctx, agent)
      if (parent) this.parents.set(agent.id, parent)
      const work = this.workOf(parent)
      if (work) this.serve(agent, work)
    })
    ctx.on('agent/disposed', ({ agent }) => {
      meter.release(agent)
      const work = this.serving.get(agent)
      if (work?.own === agent && !isSubagent(agent.session.header)) work.halt({ end: 'interrupted' })
    })
    ctx.on('subagent/end', ({ id }) => {
      this.mayRest(this.parents.get(id))
      this.parents.delete(id)
      this.subagents.get(id)?.changed()
      this.subagents.delete(id)
    })
    ctx.on('goal/activation-changed', ({ sessionId }) => this.mayRest(ctx.agents.get(sessionId)))
    ctx.on(
      'agent/request',
      async ({ agent, signal }, next) => {
        const config = modelLocks.apply(agent, await next())
        const turn = this.open.get(agent)?.turn
        if (turn) turn.model = modelName(config)
        const work = this.workOf(agent)
        if (work) await meter.admit(work, agent, modelName(config), signal)
        return config
      },
      OUTERMOST,
    )
    ctx.on('llm/stream', (request, next) => this.meterRequest(request, next))
    const whileAsking: Events['approval/request'] = async ({ agent, questions, toolName, reason }, next) => {
      const work = this.workOf(agent)
      if (!agent || !work) return next()
      const text =
        questions?.map(({ question }) => question).join('\n') ?? [toolName, reason].filter(Boolean).join(': ')
      const asked = [...text].slice(0, QUESTION_CHARS).join('')
      const tell = (blocked: boolean) =>
        engine.tell({ type: 'blocked', op: work.id, session: agent.id, blocked, asked })
      tell(true)
      return Promise.resolve()
        .then(next)
        .finally(() => tell(false))
    }
    ctx.on('approval/request', whileAsking, OUTERMOST)
    ctx.on('user-questions/request', whileAsking, OUTERMOST)
    ctx.tools.guard(({ agent, name }) =>
      REMINDER_TOOLS.includes(name) && this.workOf(agent) ? NO_REMINDERS : undefined,
    )
  }

  /** Makes this the agent whose replies are the step's result. */
  adopt(agent: Agent, work: Work): Errand {
    work.own = agent
    return this.serve(agent, work)
  }

  /** The step that the agent's next request is made for. A turn that someone else has caused is nobody's. */
  workOf(agent: Agent | undefined): Work | undefined {
    const work = agent && this.serving.get(agent)
    if (!agent || !work || work.finished) return undefined
    const foreign = this.open.has(agent) && !work.errands.get(agent)?.current
    return foreign ? undefined : work
  }

  /** The step whose result this agent is to give. */
  stepOf(agent: Agent): Work | undefined {
    const work = this.serving.get(agent)
    return work?.own === agent && !work.finished ? work : undefined
  }

  hasTurnOf(agent: Agent, work: Work): boolean {
    return this.open.get(agent)?.op === work.id
  }

  private serve(agent: Agent, work: Work): Errand {
    const { logs, quietJobs } = this.parts
    const { header } = agent.session
    // A step's own subagent may have been taken for the work of its parent's turn.
    const earlier = this.serving.get(agent)
    if (earlier && !earlier.finished && isSubagent(header)) {
      earlier.errands.delete(agent)
      earlier.subagents.delete(agent.id)
      earlier.changed()
    }
    const errand = new Errand(logs.factsOf(agent.session).planning, parentOf(header))
    this.serving.set(agent, work)
    work.errands.set(agent, errand)
    if (isSubagent(header)) {
      work.subagents.add(agent.id)
      this.subagents.set(agent.id, work)
    }
    quietJobs.follow(agent, errand)
    return errand
  }

  private claim(agent: Agent, message: Message): void {
    const { engine, inboxes, modelLocks, background } = this.parts
    const posted = inboxes.take(agent, message.id)?.work
    const work = posted ?? this.causeOf(agent, message)
    const open = this.open.get(agent)
    if (!open || !work || work.finished) return
    const first = open.op !== work.id
    open.op = work.id
    if (first && !open.turn.model && !isSubagent(agent.session.header)) modelLocks.lockTurn(agent, work.choice)
    if (posted) engine.tell({ type: 'began', op: work.id })
    if (!work.terms) return
    const errand = work.errands.get(agent) ?? this.adopt(agent, work)
    errand.begin()
    if (posted && work.terms.goal) background.resumeGoal(agent, errand, work.terms.goal)
  }

  /** The step that a message to its main session follows from. */
  private causeOf(agent: Agent, message: Message): Work | undefined {
    const work = this.stepOf(agent)
    const errand = work?.errands.get(agent)
    if (!work || !errand || work.halted) return undefined
    const { kind, rpcId, senderSessionId = '' } = message.source
    // What a person sends from a page has a request id, and what a command sends has none.
    const byCommand = errand.inCommand && kind === 'user' && !rpcId
    return byCommand || errand.caused(message) || work.subagents.has(senderSessionId) ? work : undefined
  }

  private meterRequest(request: StreamRequest, next: () => AsyncIterable<Chunk>): AsyncIterable<Chunk> {
    const { ctx, meter, pacing } = this.parts
    const agent = request.sessionId ? ctx.agents.get(request.sessionId) : ctx.agents.currentInitiator()
    // DSH names a person's session whatever its first message is, and the step does not wait for that.
    const work = request.purpose === 'session-title' ? undefined : this.workOf(agent)
    if (!agent || !work) return next()
    const model = modelName(request)
    // A turn's own request has been admitted before its messages were logged.
    if (request.sessionId && !request.purpose) {
      return meter.count(work, agent, model, pacing.pace({ work, maker: agent, model, signal: request.signal }, next))
    }
    return meter.admitAndCount(work, model, next, request.signal)
  }

  private follow(agent: Agent, event: SessionEvent): void {
    const { engine, inboxes, modelLocks } = this.parts
    const work = this.serving.get(agent)
    const errand = work?.finished ? undefined : work?.errands.get(agent)
    if (event.type === 'turn/start') {
      const open = { turn: new Turn(), op: null }
      this.open.set(agent, open)
      modelLocks.beginTurn(agent)
      if (isSubagent(agent.session.header)) errand?.begin()
      // By then the turn has taken its messages.
      queueMicrotask(() => engine.tell({ type: 'turnStarted', session: agent.id, op: open.op }))
    }
    this.open.get(agent)?.turn.take(event)
    const goal = errand?.goal?.id
    errand?.take(event)
    if (work && errand?.goal && errand.goal.id !== goal)
      engine.tell({ type: 'goalSet', op: work.id, goal: errand.goal.id })
    if (event.type === 'tool/call') this.tellOfCall(agent, event.data.name, event.data.arguments)
    if (event.type === 'user/message') inboxes.log(agent, event.data.id)
    if (event.type === 'turn/end') this.end(agent, event)
    // The notice of a job's end is sent after this event.
    if (event.type === 'job/settled' || event.type === 'goal/change') queueMicrotask(() => this.mayRest(agent))
    if (event.type === 'turn/end') work?.changed()
  }

  private tellOfCall(agent: Agent, tool: string, given: string): void {
    const work = this.workOf(agent)
    if (!work) return
    const call = { tool, arguments: given.slice(0, ARGUMENTS_TOLD), bySubagent: agent !== work.own }
    this.parts.engine.tell({ type: 'toolCalled', op: work.id, ...call })
  }

  /** The agent, or something that it waits for, has changed its state. */
  private mayRest(agent: Agent | undefined): void {
    if (!agent) return
    const { engine, background } = this.parts
    const work = this.serving.get(agent)
    const errand = work?.finished || work?.halted ? undefined : work?.errands.get(agent)
    if (errand) background.holdForJobs(agent, errand)
    work?.changed()
    if (agent.status === 'idle') engine.tell({ type: 'idle', session: agent.id })
  }

  private end(agent: Agent, event: SessionEvent): void {
    const { engine, logs, inboxes, modelLocks, meter } = this.parts
    const subagent = isSubagent(agent.session.header)
    // A turn that began before the plugin loaded is seen only here.
    const { turn, op } = this.open.get(agent) ?? { turn: new Turn(), op: null }
    if (!turn.endedAt) turn.take(event)
    this.open.delete(agent)
    modelLocks.endTurn(agent)
    meter.release(agent)
    const { end, failure = null } = turn.ending
    const title = logs.factsOf(agent.session).title ?? null
    const model = turn.model ?? null
    engine.tell({ type: 'turnEnded', session: agent.id, op, subagent, title, seq: event.seq, end, failure, model })
    inboxes.endTurn(agent, turn)
  }
}
