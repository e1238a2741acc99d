import type { End, Failure, PastTurn, Report, Tokens, Utterance, Words } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import { modelName } from '../dsh/facts.ts'
import { endedJob, sentId, textOf } from '../dsh/messages.ts'
import type { CancelCause, EndReason, LlmFailure, Message, SessionEvent } from '../dsh/types.ts'

export interface Ending {
  end: End
  failure?: Failure
}

/** The report of work that has had no turn. */
export function bareReport(ending: Ending): Report {
  return { ...ending, turns: [], unfinished: [], jobs: [], toolErrors: [], usage: {}, logged: false }
}

export type UsageByModel = Record<string, Tokens>

export function addUsage(usage: UsageByModel, model: string, more: Tokens): void {
  const { input, output, cached } = usage[model] ?? { input: 0, output: 0, cached: 0 }
  usage[model] = { input: input + more.input, output: output + more.output, cached: cached + more.cached }
}

export const failed = ({
  code,
  message,
  messageZh,
  status,
  providerRetryAfterMs: wait,
}: LlmFailure & Words): Ending => ({
  end: 'error',
  failure: { code, message, messageZh, status, retryAfterMs: wait && Math.ceil(wait) },
})

export const BLOCKED = failed({
  code: 'turn-blocked',
  ...words.turnBlocked(),
})

const CANCELLED = 'Cancelled by Turnwise'
const INTERRUPTED = 'Turnwise was unloaded'

/** The cause goes into the log, so an abort of Turnwise's reads the same after a restart. */
export function causeOf(end: End): CancelCause {
  if (end === 'stopped') return { kind: 'user' }
  return { kind: 'hook', reason: end === 'interrupted' ? INTERRUPTED : CANCELLED }
}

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

/** A turn alone does not tell whether a job was waited for, since an earlier one may have started it. */
type Entry = Exclude<Utterance, { type: 'jobEnded' }> | { type: 'jobEnded'; job: string }

/** The context that DSH adds by itself is no entry. */
function entryOf(message: Message): Entry | undefined {
  const { kind, senderSessionId: from = '', turnwise, round } = message.source
  if (kind === 'agent-message') return { type: 'message', id: sentId(message), from }
  if (kind === 'subagent-settled') return { type: 'subagentEnded', from }
  if (kind === 'tool-jobs') return { type: 'jobEnded', job: endedJob(message) ?? '' }
  if (turnwise || round || ['user', 'schedule', 'user-question-reply'].includes(kind)) {
    return { type: 'message', id: sentId(message), from: null }
  }
  return undefined
}

/** One turn, put together from its events as they happen or from the log. */
export class Turn {
  readonly entries: Entry[] = []
  readonly toolErrors: string[] = []
  model?: string
  ending: Ending = { end: 'interrupted' }
  endedAt?: number
  private readonly toolNames = new Map<string, string>()

  take({ type, data, time }: SessionEvent): void {
    if (type === 'user/message') {
      const entry = entryOf(data)
      if (entry) this.entries.push(entry)
    } else if (type === 'request/header') this.model = modelName(data.header.config)
    else if (type === 'tool/call') this.toolNames.set(data.callId, data.name)
    else if (type === 'tool/result' && data.message.isError) this.toolErrors.push(this.toolOf(data.message.toolCallId))
    else if (type === 'assistant/message') {
      const { content, source } = data.message
      this.model = modelName(source)
      const callsTools = content.some((block) => block.type === 'tool-call')
      const cut = !!data.interrupted || data.stream.some(({ chunk }) => chunk?.reason?.kind === 'max-tokens')
      this.entries.push({ type: 'reply', text: textOf(content), callsTools, cut })
    } else if (type === 'turn/end') {
      this.ending = endingOf(data.reason)
      this.endedAt = time
    }
  }

  toolOf(callId: string): string {
    return this.toolNames.get(callId) ?? 'unknown'
  }

  took(id: string): boolean {
    return this.entries.some((entry) => entry.type === 'message' && entry.id === id)
  }

  /** The model has ended its reply, and has been given nothing since. */
  hasAnswered(): boolean {
    const last = this.entries.at(-1)
    return last?.type === 'reply' && !last.callsTools
  }

  view(jobs: ReadonlyMap<string, { awaited: boolean }>): PastTurn {
    const entries = this.entries.map(
      (entry): Utterance =>
        // A job from before the errand is nothing that it waits for.
        entry.type === 'jobEnded' ? { type: 'jobEnded', awaited: !!jobs.get(entry.job)?.awaited } : entry,
    )
    return { ...this.ending, entries, foreign: false, ofOtherLetter: false }
  }
}
