import { type Assembly, type Context, OUTERMOST } from '../dsh/context.ts'
import { isSubagent, type Logs, loadedParent } from '../dsh/logs.ts'
import type { Agent, Shape } from '../dsh/types.ts'
import { dropMessages } from './steps.ts'

const PERSONA = 'deployment:persona-prefix'
const TOOL_SECTION = /^tool:(.+)/
const LEAN_SECTION = /^(harness:identity$|deployment:persona-prefix$|tools?:)/
const NOT_LEAN = ['agent-instructions', 'skill-catalog', 'time-context', 'tmux-context']
/** DSH has one or the other, by platform. */
const SHELLS = ['bash', 'pwsh']

const covers = (names: string[], name: string): boolean =>
  names.includes(name) || (SHELLS.includes(name) && names.some((other) => SHELLS.includes(other)))

/** Gives subagents their persona, tools and context. A shape is logged with its task, so it holds after a restart. */
export class Shapes {
  private readonly given = new WeakMap<Agent, { shape: Shape; onUnknown?(names: string[]): void }>()

  /** The tools that an agent of a step gets only if its list names them. */
  onRequest: string[] = []

  constructor(
    private readonly ctx: Context,
    logs: Logs,
  ) {
    const restore = (agent: Agent) => {
      if (!isSubagent(agent.session.header)) return
      const { shape } = logs.factsOf(agent.session)
      if (shape) this.give(agent, shape)
    }
    for (const agent of ctx.agents.list()) restore(agent)
    ctx.on('agent/created', ({ agent }) => restore(agent))
    ctx.tools.guard(({ agent, name }) =>
      this.allows(agent, name) ? undefined : `The tool "${name}" is not among those that this agent may use.`,
    )
    ctx.on(
      'system-prompt/assemble',
      async (_assembly, { agent }, next) =>
        agent && isSubagent(agent.session.header) ? this.fit(agent, await next()) : next(),
      OUTERMOST,
    )
    dropMessages(ctx, (agent, { kind }) => !!this.given.get(agent)?.shape.lean && NOT_LEAN.includes(kind))
  }

  /** `onUnknown` hears of listed tools that the agent turns out not to have. */
  give(agent: Agent, shape: Shape, onUnknown?: (names: string[]) => void): void {
    // A preset may offer every tool through one that runs code.
    if (shape.tools && !this.given.get(agent)?.shape.tools) agent.ctx.get('tools').presentAs('native')
    this.given.set(agent, { shape, onUnknown })
  }

  /** Every list from the agent up to its root must have the tool. */
  allows(agent: Agent | undefined, name: string): boolean {
    if (!agent) return true
    const shape = this.given.get(agent)?.shape
    const own = shape?.tools ? covers(shape.tools, name) : !shape || !this.onRequest.includes(name)
    return own && this.allows(loadedParent(this.ctx, agent), name)
  }

  private fit(agent: Agent, assembly: Assembly): Assembly {
    const { shape, onUnknown } = this.given.get(agent) ?? {}
    const offered = assembly.tools.map(({ name }) => name)
    const unknown = shape?.tools?.filter((name) => !covers(offered, name)) ?? []
    if (unknown.length > 0) onUnknown?.(unknown)
    const wanted = (section: string): boolean => {
      const tool = TOOL_SECTION.exec(section)?.[1]
      return tool ? this.allows(agent, tool) : !shape?.lean || LEAN_SECTION.test(section)
    }
    const sections = assembly.sections
      .filter(({ name }) => wanted(name))
      .map((section) =>
        section.name === PERSONA && shape?.persona
          ? { name: PERSONA, text: shape.persona, interpolate: false }
          : section,
      )
    return { ...assembly, sections, tools: assembly.tools.filter(({ name }) => this.allows(agent, name)) }
  }
}
