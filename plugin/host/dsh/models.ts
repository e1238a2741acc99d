import type { ModelChoice } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import { CodedError, wordsOf } from '../fault.ts'
import { type Context, need } from './context.ts'
import { type Facts, modelName, selection } from './facts.ts'
import { isSubagent, type Logs } from './logs.ts'
import type { Agent, Selection } from './types.ts'

/** DSH's public `selectModel` also rewrites the user's default model; this internal one does not. */
export const canSelect = (ctx: Context): boolean => !!ctx.get('sessionController')?.agents?.selectForNextRequest

export const chosen = ({ route, effort }: ModelChoice, inherited: Selection): Selection =>
  route
    ? selection(route.provider, route.model, route.effort)
    : selection(inherited.provider, inherited.model, effort ?? inherited.reasoningEffort)

/** Which model a session is on, and which models there are. */
export class Models {
  private readonly checked = new Set<string>()

  constructor(
    private readonly ctx: Context,
    private readonly logs: Logs,
  ) {
    ctx.on('llm/adapters-updated', () => this.checked.clear())
    ctx.on('app-boot/config-reload', () => this.checked.clear())
  }

  /** The user's default. */
  standard(): Selection {
    return need(this.ctx, 'agentDefaultModel').currentSelection()
  }

  /** The model of the session's next turn. */
  own({ header, picked, lastUsed }: Facts): Selection {
    const agent = this.ctx.agents.get(header.id)
    const { provider, model, reasoningEffort } = agent && !this.followsSelections(agent) ? agent.options : {}
    return picked ?? lastUsed ?? (provider && model ? selection(provider, model, reasoningEffort) : this.standard())
  }

  async inherited(session: string | undefined): Promise<Selection> {
    const facts = session && (await this.logs.facts(session))
    return facts ? this.own(facts) : this.standard()
  }

  /** The model that a choice comes to, checked against the catalogue unless it is simply inherited. */
  async resolve(choice: ModelChoice, session: string | undefined): Promise<Selection> {
    const model = chosen(choice, await this.inherited(session))
    if (choice.route || choice.effort) await this.check(model)
    return model
  }

  /** Whether DSH itself moves this agent to a selected model. If not, a model lock has to. */
  followsSelections(agent: Agent): boolean {
    return !isSubagent(agent.session.header) && canSelect(this.ctx)
  }

  select(agent: Agent, model: Selection): void {
    if (this.followsSelections(agent)) this.ctx.get('sessionController')?.agents?.selectForNextRequest?.(agent, model)
    else agent.session.append('model/selection', model)
  }

  async takesImages({ provider, model }: Selection): Promise<boolean> {
    return (await this.ctx.llm.resolveModelInfo(provider, model)).inputModalities?.includes('image') ?? true
  }

  private async check(model: Selection): Promise<void> {
    const key = JSON.stringify(model)
    if (this.checked.has(key)) return
    try {
      const offered = (await this.ctx.llm.listModels(model.provider)).map(({ id }) => id)
      if (!offered.includes(model.model)) {
        const why =
          offered.length > 0 ? words.providerOffers({ models: offered.join(', ') }) : words.providerOffersNone()
        throw new CodedError('model-unavailable', why)
      }
      await this.ctx.llm.resolveCallConfig(model)
    } catch (error) {
      throw new CodedError('model-unavailable', words.cannotUseModel({ model: modelName(model), why: wordsOf(error) }))
    }
    this.checked.add(key)
  }
}
