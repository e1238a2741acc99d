import type { Block, Message, Source } from './types.ts'

export const textBlock = (text: string): Block => ({ type: 'text', text })

/** A message of Turnwise's. Unless `source` says otherwise, it reads as the user's. */
export const ownMessage = (id: string, content: Block[], source: Source = { kind: 'user', rpcId: id }): Message => ({
  id,
  role: 'user',
  content,
  source: { turnwise: {}, ...source },
})

/** The id that its sender knows it by. */
export const sentId = (message: Message): string => message.source.rpcId ?? message.id
