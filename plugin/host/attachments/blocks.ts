import { buffer } from 'node:stream/consumers'
import { need, type StoredFile } from '../dsh/context.ts'
import type { Agent, Block } from '../dsh/types.ts'
import type { Host } from '../host.ts'
import type { Demotion, FileFacts } from './wire.ts'

export interface Prepared {
  block: Block
  demotion?: Demotion
}

export const asFile = (attachment: StoredFile, demotion?: Demotion): Prepared => ({
  block: { type: 'file', attachment },
  demotion,
})

/** The answer goes to the model that asked, or to one that was picked since. */
async function takesImages({ logs, models }: Host, agent: Agent): Promise<boolean> {
  const { lastUsed, picked } = (await logs.facts(agent.id)) ?? {}
  const takers = await Promise.all([lastUsed, picked].map((model) => !model || models.takesImages(model)))
  return takers.every(Boolean)
}

/** An upload goes as an image if DSH and the session's model take it as one, and otherwise as a file. */
export async function prepare(
  host: Host,
  agent: Agent,
  { type, name }: FileFacts,
  file: StoredFile,
): Promise<Prepared> {
  if (!type.startsWith('image/')) return asFile(file)
  if (!(await takesImages(host, agent))) return asFile(file, 'text-model')
  const store = need(host.ctx, 'attachments')
  if (file.bytes > store.imageLimits.maxImageBytes) return asFile(file, 'refused')
  const data = await buffer(store.readFileStream(file))
  return store.saveImage({ data, mediaType: type, name }).then(
    (attachment) => ({ block: { type: 'image', attachment } }),
    () => asFile(file, 'refused'),
  )
}
