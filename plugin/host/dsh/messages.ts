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

export const textOf = (content: Block[]): string =>
  content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')

/** The job whose end this message announces. */
export const endedJob = ({ source, content }: Message): string | undefined =>
  source.kind === 'tool-jobs' ? /^background job (\S+)/.exec(textOf(content))?.[1] : undefined
