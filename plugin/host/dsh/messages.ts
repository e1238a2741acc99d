import type { Block, Mark, Message, SessionEvent, Source } from './types.ts'

export const textBlock = (text: string): Block => ({ type: 'text', text })

/** A message of Turnwise's. Unless `source` says otherwise, it reads as the user's. */
export const ownMessage = (id: string, content: Block[], source: Source = { kind: 'user', rpcId: id }): Message => ({
  id,
  role: 'user',
  content,
  source: { turnwise: {}, ...source },
})

/** A message that reads as the user's, and says in the log what Turnwise sent it for. */
export const markedMessage = (id: string, content: Block[], turnwise: Mark): Message =>
  ownMessage(id, content, { kind: 'user', rpcId: id, turnwise })

/** Whether the event records that the agent was stopped while it had no turn. */
export const recordsStop = ({ type, data }: SessionEvent): boolean =>
  type === 'agent/inbox/spliced' && data.inserted.some(({ source }) => source.turnwise?.stop)

/** The id that its sender knows it by. */
export const sentId = (message: Message): string => message.source.rpcId ?? message.id

export const textOf = (content: Block[]): string =>
  content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')

/** The job whose end this message announces. */
export const endedJob = ({ source, content }: Message): string | undefined =>
  source.kind === 'tool-jobs' ? /^background job (\S+)/.exec(textOf(content))?.[1] : undefined
