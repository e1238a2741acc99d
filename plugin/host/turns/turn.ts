import type { End, Failure, Outcome, Tokens } from '../../protocol.generated.ts'
import { modelName, tokensOf } from '../dsh/facts.ts'
import { sentId } from '../dsh/messages.ts'
import type { CancelCause, EndReason, LlmFailure, SessionEvent } from '../dsh/types.ts'

export interface Ending {
  end: End
  failure?: Failure
}

export type UsageByModel = Record<string, Tokens>

export function addUsage(usage: UsageByModel, model: string, more: Tokens): void {
  const { input, output, cached } = usage[model] ?? { input: 0, output: 0, cached: 0 }
  usage[model] = { input: input + more.input, output: output + more.output, cached: cached + more.cached }
}

export const failed = ({ code, message, status, providerRetryAfterMs: wait }: LlmFailure): Ending => ({
  end: 'error',
  failure: { code, message, status, retryAfterMs: wait && Math.ceil(wait) },
})

export const BLOCKED = failed({
  code: 'turn-blocked',
  message: 'DSH refused the turn. The session may be archived, or a hook may have rejected the message.',
})

const CANCELLED = 'Cancelled by Turnwise'
const INTERRUPTED = 'Turnwise was unloaded'

/** The cause goes into the log, so an abort of Turnwise's reads the same after a restart. */
export const causeOf = (end: End): CancelCause => ({
  kind: 'hook',
  reason: end === 'interrupted' ? INTERRUPTED : CANCELLED,
})

function endingOf(ended: EndReason): Ending {
  switch (ended.kind) {
    case 'completed':
      return { end: 'completed' }
    case 'max-tokens':
      return { end: 'maxTokens' }
    case 'error':
      return failed(ended.error)
    case 'blocked':
      return BLOCKED
    case 'aborted':
      if (ended.reason.reason === CANCELLED) return { end: 'cancelled' }
      return {
        end: ended.reason.kind === 'disposed' || ended.reason.reason === INTERRUPTED ? 'interrupted' : 'stopped',
      }
    default:
      return { end: 'interrupted' }
  }
}

/** One turn, put together from its events as they happen or from the log. */
export class Turn {
  readonly messages: string[] = []
  readonly texts: string[] = []
  readonly toolErrors: string[] = []
  readonly usage: UsageByModel = {}
  model?: string
  ending: Ending = { end: 'interrupted' }
  endedAt?: number
  private readonly toolNames = new Map<string, string>()

  take({ type, data, time }: SessionEvent): void {
    if (type === 'user/message') this.messages.push(sentId(data))
    else if (type === 'request/header') this.model = modelName(data.header.config)
    else if (type === 'tool/call') this.toolNames.set(data.callId, data.name)
    else if (type === 'tool/result' && data.message.isError) {
      this.toolErrors.push(this.toolNames.get(data.message.toolCallId) ?? 'unknown')
    } else if (type === 'assistant/message') {
      this.model = modelName(data.message.source)
      if (data.usage) addUsage(this.usage, this.model, tokensOf(data.usage))
      const text = data.message.content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
      if (text.trim()) this.texts.push(text.trim())
    } else if (type === 'turn/end') {
      this.ending = endingOf(data.reason)
      this.endedAt = time
    }
  }
}

export function turnsOf(events: readonly SessionEvent[]): Turn[] {
  const turns: Turn[] = []
  for (const event of events) {
    if (event.type === 'turn/start') turns.push(new Turn())
    const turn = turns.at(-1)
    if (turn && !turn.endedAt) turn.take(event)
  }
  return turns
}

/** What these turns, run for one operation, came to. */
export function outcomeOf(turns: Turn[], op: string): Outcome {
  const usage: UsageByModel = {}
  for (const turn of turns) for (const [model, tokens] of Object.entries(turn.usage)) addUsage(usage, model, tokens)
  return {
    ...(turns.at(-1)?.ending ?? { end: 'interrupted' }),
    text: turns.flatMap(({ texts }) => texts).at(-1),
    toolErrors: turns.flatMap(({ toolErrors }) => toolErrors),
    model: turns.findLast(({ model }) => model)?.model,
    usage,
    logged: turns.some(({ messages }) => messages.includes(op)),
  }
}
