import { isDeepStrictEqual } from 'node:util'
import type { SandboxMode, Tokens } from '../../protocol.generated.ts'
import type { Header, Selection, SessionEvent, Shape, Usage } from './types.ts'

export const modelName = ({ provider, model }: Selection): string => `${provider}/${model}`

export const selection = (provider: string, model: string, reasoningEffort?: string): Selection => ({
  provider,
  model,
  ...(reasoningEffort ? { reasoningEffort } : {}),
})

export const tokensOf = (usage: Usage): Tokens => ({
  input: usage.inputTokens + (usage.cacheWriteTokens ?? 0),
  output: usage.outputTokens,
  cached: usage.cacheReadTokens ?? 0,
})

/** What the request that this event ends has used. */
export function usageIn({ type, data }: SessionEvent): Usage | undefined {
  if (type === 'assistant/message' || type === 'compaction/summary') return data.usage
  return type === 'assistant/attempt' ? data.stream.findLast(({ chunk }) => chunk?.usage)?.chunk?.usage : undefined
}

/** What a session's log says about it, read once and then only from where reading stopped. */
export class Facts {
  eventsRead = 0
  title?: string
  mode?: SandboxMode
  /** The folder that it works in. */
  cwd?: string
  /** Its own folder, while it is in a step's. */
  leftCwd?: string
  /** Selected, and not used yet. */
  picked?: Selection
  lastUsed?: Selection
  shape?: Shape
  /** It is in plan mode. */
  planning = false
  /** It has a message that a person sent from a page. */
  personWrote = false
  tokens = 0
  lastTurnEnd?: { seq: number; time: number }

  constructor(readonly header: Header) {
    this.cwd = header.cwd
  }

  read(events: readonly SessionEvent[]): this {
    for (const event of events) this.take(event)
    this.eventsRead += events.length
    return this
  }

  private take(event: SessionEvent): void {
    const { type, data, seq, time } = event
    const usage = usageIn(event)
    if (usage) {
      const { input, output, cached } = tokensOf(usage)
      this.tokens += input + output + cached
    } else if (type === 'session/title') this.title = data.title
    else if (type === 'sandbox/mode') this.mode = data.mode
    else if (type === 'plan/mode') this.planning = data.active
    else if (type === 'turn/end') this.lastTurnEnd = { seq, time }
    else if (type === 'session/end-seed' && data.inherited) this.personWrote = false
    else if (type === 'user/message') {
      const { kind, rpcId, turnwise } = data.source
      this.leftCwd = turnwise?.leaves ?? this.leftCwd
      this.shape = turnwise?.shape ?? this.shape
      if (kind === 'user' && rpcId && !turnwise) this.personWrote = true
    } else if (type === 'working-directory/change') {
      this.cwd = data.cwd
      this.leftCwd = undefined
    } else if (type === 'model/selection') this.picked = selection(data.provider, data.model, data.reasoningEffort)
    else if (type === 'request/header') {
      const { provider, model, reasoningEffort } = data.header.config
      const sent = selection(provider, model, reasoningEffort)
      // An effort that the provider filled in is nobody's choice.
      this.lastUsed = data.header.adapterDefaults?.reasoningEffort ? selection(provider, model) : sent
      if ([sent, this.lastUsed].some((used) => isDeepStrictEqual(used, this.picked))) this.picked = undefined
    }
  }
}
