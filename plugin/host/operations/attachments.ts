import { readFile, stat } from 'node:fs/promises'
import { basename, extname, resolve } from 'node:path'
import { type Attachment, limits, type RunTurn } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import { need } from '../dsh/context.ts'
import type { Block, Selection } from '../dsh/types.ts'
import { CodedError, wordsOf } from '../fault.ts'
import type { Host } from '../host.ts'

const IMAGE_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.webp': 'image/webp',
  '.gif': 'image/gif',
}

async function readWhole(path: string): Promise<Uint8Array> {
  const found = await stat(path)
  if (!found.isFile()) throw new CodedError('bad-attachment', words.notAFile())
  if (found.size > limits.attachmentBytes)
    throw new CodedError('bad-attachment', words.fileTooLarge({ limit: limits.attachmentBytes / 2 ** 20 }))
  return readFile(path)
}

async function blockOf(
  { ctx, engine }: Host,
  attachment: Attachment,
  cwd: string,
  seesImages: boolean,
): Promise<Block> {
  const store = need(ctx, 'attachments')
  const asFile = async (name: string, data: Uint8Array): Promise<Block> => ({
    type: 'file',
    attachment: await store.saveFile({ data, name }),
  })
  const save = async (name: string, data: Uint8Array): Promise<Block> => {
    const mediaType = seesImages && IMAGE_TYPES[extname(name).toLowerCase()]
    // One that DSH does not take as an image, such as one past its size limit, still arrives.
    const image = mediaType && (await store.saveImage({ data, mediaType, name }).catch(() => undefined))
    return image ? { type: 'image', attachment: image } : asFile(name, data)
  }
  if (typeof attachment === 'string') return save(basename(attachment), await readWhole(resolve(cwd, attachment)))
  if ('blob' in attachment) {
    return save(attachment.name, Buffer.from(await engine.call('blob.get', { blob: attachment.blob }), 'base64'))
  }
  const held = attachment.held as Block
  if (held.type !== 'image' || seesImages) return held
  return asFile(attachment.name, (await store.readImage(held.attachment)).data)
}

/** A step's attachments as DSH takes them. For a model that cannot see images, an image goes as a file. */
export async function attachmentBlocks(host: Host, { attachments, cwd }: RunTurn, model: Selection): Promise<Block[]> {
  const seesImages = attachments.length > 0 && (await host.models.takesImages(model))
  const attach = (attachment: Attachment) =>
    blockOf(host, attachment, cwd, seesImages).catch((error) => {
      const name = typeof attachment === 'string' ? attachment : attachment.name
      throw new CodedError('bad-attachment', words.cannotAttach({ name, why: wordsOf(error) }))
    })
  return Promise.all(attachments.map(attach))
}
