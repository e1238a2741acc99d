import { said, toFault } from 'dsh-turnwise/client'
import type { Tone } from './status.tsx'
import { common } from './words.ts'

/** Shows a line for a moment, above any dialog. It replaces the one before. */
export function toast(text: string, tone: Tone = 'neutral'): void {
  document.querySelector('.tw-toast')?.remove()
  const box = Object.assign(document.createElement('div'), {
    className: 'tw tw-toast',
    popover: 'manual',
    role: tone === 'bad' ? 'alert' : 'status',
    textContent: text,
    onclick: () => box.remove(),
  })
  box.dataset.twTone = tone
  document.body.append(box)
  box.showPopover()
  setTimeout(() => box.remove(), tone === 'bad' ? 8000 : 2500)
}

/** Waits for the work, and tells the user if it fails. */
export async function attempt<T>(work: T | Promise<T>): Promise<T | undefined> {
  try {
    return await work
  } catch (error) {
    toast(said(toFault(error)), 'bad')
  }
}

/** It takes a promise, as some browsers allow writing only during the click or key press itself. */
export function toClipboard(text: string | Promise<string>): Promise<void> {
  const blob = Promise.resolve(text).then((ready) => new Blob([ready], { type: 'text/plain' }))
  return navigator.clipboard.write([new ClipboardItem({ 'text/plain': blob })])
}

export async function copyText(text: string | Promise<string>): Promise<void> {
  await toClipboard(text)
  toast(common('copied'))
}
