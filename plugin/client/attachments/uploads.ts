// This page's uploads. They go on when their session is left; what is staged lives in the host half.
import type { Fate, FileFacts } from '../../host/attachments/wire.ts'
import { limits } from '../../protocol.generated.ts'
import { createStore, invoke, openStream, type Result, service, toast, toFault } from '../shared/index.ts'
import { t } from './words.ts'

declare module '../shell/dsh.ts' {
  interface Services {
    fileUpload: {
      upload(
        session: string,
        data: Blob,
        name: string,
        signal: AbortSignal,
        onProgress: (progress: { loaded: number }) => void,
      ): Promise<Result<{ receiptId: string }>>
    }
  }
}

export const REMOTE = 'turnwiseAttachments'
const THUMBNAIL_PX = 80

export interface Upload extends FileFacts {
  session: string
  tray: string
  file: File
  thumbnail?: string
  loaded: number
  error?: string
}

export const uploads = createStore<Upload[]>([])

function update(id: string, change: Partial<Upload>): void {
  uploads.set(uploads.getSnapshot().map((upload) => (upload.id === id ? { ...upload, ...change } : upload)))
}

export function forget(gone: (upload: Upload) => boolean): void {
  if (uploads.getSnapshot().some(gone)) uploads.set(uploads.getSnapshot().filter((upload) => !gone(upload)))
}

async function thumbnailOf(file: File): Promise<string | undefined> {
  const image = file.type.startsWith('image/') && (await createImageBitmap(file).catch(() => undefined))
  if (!image) return
  const canvas = Object.assign(document.createElement('canvas'), { width: THUMBNAIL_PX, height: THUMBNAIL_PX })
  const side = Math.min(image.width, image.height)
  const [left, top] = [(image.width - side) / 2, (image.height - side) / 2]
  canvas.getContext('2d')?.drawImage(image, left, top, side, side, 0, 0, THUMBNAIL_PX, THUMBNAIL_PX)
  image.close()
  return canvas.toDataURL('image/webp')
}

// A browser has six connections to a server for all its tabs. Uploads take two, so that the answer can get through.
let freeLanes = 2
const waiting: (() => Promise<void>)[] = []

async function inLane(work: () => Promise<void>): Promise<void> {
  waiting.push(work)
  if (freeLanes === 0) return
  freeLanes -= 1
  while (waiting.length > 0) await waiting.shift()?.()
  freeLanes += 1
}

async function transfer({ session, tray, id, file, name }: Upload, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted()
  const thumbnail = await thumbnailOf(file)
  update(id, { thumbnail })
  const sent = await service('fileUpload')?.upload(session, file, name, signal, ({ loaded }) => update(id, { loaded }))
  if (!sent?.ok) throw new Error(sent?.error.message ?? t('failed'))
  await invoke(`${REMOTE}/stage`, { tray, id, receiptId: sent.value.receiptId, thumbnail })
}

/** Announces the file first, so that an answer given meanwhile waits for it. */
export async function start(upload: Upload): Promise<void> {
  const { tray, id, name, type, size } = upload
  const stopper = new AbortController()
  const { signal } = stopper
  update(id, { loaded: 0, error: undefined })
  try {
    let fate: Fate | undefined
    for await (const word of openStream<Fate | 'expected'>(
      `${REMOTE}/announce`,
      { tray, id, name, type, size },
      signal,
    )) {
      if (word === 'expected') void inLane(() => transfer(upload, signal).catch((error) => stopper.abort(error)))
      else fate = word
    }
    if (!fate) throw new Error(t('failed'))
    if (fate === 'full') throw new Error(t('full', { limit: limits.cardFiles }))
    if (fate === 'closed') toast(t('notSent', { name }), 'warn')
    forget((other) => other.id === id)
  } catch (error) {
    update(id, { error: toFault(signal.aborted ? signal.reason : error).message })
  }
  stopper.abort()
}

export function add(session: string, tray: string, files: Iterable<File>): void {
  for (const file of files) {
    const { name, type, size } = file
    const id = crypto.getRandomValues(new Uint32Array(2)).join('-')
    const upload = { session, tray, id, file, name, type, size, loaded: 0 }
    uploads.set([...uploads.getSnapshot(), upload])
    void start(upload)
  }
}

export async function remove(tray: string, id: string): Promise<void> {
  await invoke(`${REMOTE}/remove`, { tray, id })
  forget((upload) => upload.id === id)
}
